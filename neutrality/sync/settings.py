"""Settings of the edu-sharing poller."""

from streams.settings import BaseGroup


class SyncSettings(BaseGroup):
    pass
