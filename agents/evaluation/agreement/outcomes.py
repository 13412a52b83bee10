"""What the alerts find. The alert level says what alerts, and the editors' scale what is low."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from agents.statistics import Estimate
from agents.statistics.rare_levels import share_with_few_cases
from schemas.levels import is_low


class Outcomes(NamedTuple):
    """Counts of the objects that editors have scored."""

    scored: int
    low: int
    alerts: int
    caught: int
    """Those that are low, and alert."""

    @classmethod
    def of(cls, counted: Iterable[tuple[int, bool, int]]) -> Self:
        """From editorial scores, each with whether it alerts and how often it occurs."""
        cells = [(is_low(score), alerts, n) for score, alerts, n in counted]
        return cls(
            scored=sum(n for _, _, n in cells),
            low=sum(n for low, _, n in cells if low),
            alerts=sum(n for _, alerts, n in cells if alerts),
            caught=sum(n for low, alerts, n in cells if low and alerts),
        )

    @property
    def shares(self) -> dict[str, Estimate]:
        none_is_low = "no editorial score is low"
        return {
            "low_share": share_with_few_cases(self.low, self.scored),
            "alert_precision": share_with_few_cases(self.caught, self.alerts, "nothing alerts"),
            "alert_recall": share_with_few_cases(self.caught, self.low, none_is_low),
            "missed_share": share_with_few_cases(self.low - self.caught, self.low, none_is_low),
        }
