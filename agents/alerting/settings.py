"""Settings of alerting."""

from streams.settings import BaseGroup


class AlertingSettings(BaseGroup):
    pass
