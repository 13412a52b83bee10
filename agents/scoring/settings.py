"""Settings of scoring."""

from streams.settings import BaseGroup


class ScoringSettings(BaseGroup):
    pass
