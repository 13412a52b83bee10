"""Settings of scoring."""

from streams.settings import BaseGroup


class ScoringSettings(BaseGroup):
    rule: str = "default"
    """The scoring rule: `default`, `study`, `study-percent`, `study-strict`, `point-table`, or the
    path of a rule file, such as `neutrality calibrate` writes."""
