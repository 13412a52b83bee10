"""Plain shares, such as coverage and the precision and recall of the alert."""

from math import sqrt
from statistics import NormalDist

from agents.statistics.bootstrap import Estimate
from agents.statistics.confusion import Confusion
from schemas.levels import ALERT_LEVEL

Z = NormalDist().inv_cdf(0.975)


def share(part: float, whole: float, if_empty: str = "there are no items") -> Estimate:
    """With Wilson's interval: alerts are rare, and a bootstrap would call 3 of 3 certain."""
    if not whole:
        return Estimate(reason=if_empty)
    return Estimate(part / whole, *wilson(part / whole, whole))


def wilson(value: float, size: float) -> tuple[float, float]:
    centre = value * size + Z**2 / 2
    reach = Z * sqrt(max(0.0, value * (1 - value)) * size + Z**2 / 4)
    low, high = ((centre + sign * reach) / (size + Z**2) for sign in (-1, 1))
    return low if value else 0.0, high if value < 1 else 1.0


def alert_quality(confusion: Confusion, level: float = ALERT_LEVEL) -> dict[str, Estimate]:
    """Precision and recall of "`level` or less", for labels that are numbers."""
    is_low = confusion.values <= level
    raised, due = is_low[confusion.predicted], is_low[confusion.gold]
    right, all_raised, all_due = (
        float(confusion.counts[cells].sum()) for cells in (raised & due, raised, due)
    )
    return {
        "alert_precision": share(right, all_raised, f"no prediction is {level:g} or less"),
        "alert_recall": share(right, all_due, f"no gold label is {level:g} or less"),
    }
