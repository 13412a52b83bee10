"""Plain shares, such as coverage and the precision and recall of the alert."""

from math import sqrt
from statistics import NormalDist

from agents.statistics.bootstrap import Estimate
from agents.statistics.confusion import Confusion
from schemas.levels import ALERT_LEVEL

_Z = NormalDist().inv_cdf(0.975)


def share(part: float, whole: float, if_empty: str = "there are no items") -> Estimate:
    """With Wilson's interval: alerts are rare, and a bootstrap would call 3 of 3 certain."""
    if not whole:
        return Estimate(reason=if_empty)
    centre = part + _Z**2 / 2
    reach = _Z * sqrt(part * (whole - part) / whole + _Z**2 / 4)
    low, high = ((centre + sign * reach) / (whole + _Z**2) for sign in (-1, 1))
    return Estimate(part / whole, low if part else 0.0, high if part < whole else 1.0)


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
