"""Settings of evaluation."""

from streams.settings import BaseGroup


class EvaluationSettings(BaseGroup):
    pass
