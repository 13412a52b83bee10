"""Agreement between gold labels and predictions: the one statistics code of the product.

Everything works on counted pairs, so its cost depends on the number of distinct pairs alone.
"""

from agents.statistics.alerts import AlertSample
from agents.statistics.baseline import Guess, against_constant, best_constant
from agents.statistics.bootstrap import RESAMPLES, Estimate, compare, compare_weighted, estimate
from agents.statistics.confusion import Confusion, Label
from agents.statistics.formulas import METRICS, measure
from agents.statistics.shares import alert_quality, share
from agents.statistics.weights import effective_size

RELIABLE_ALPHA = 0.667
"""Krippendorff's least alpha from which to draw tentative conclusions."""

__all__ = [
    "METRICS",
    "RELIABLE_ALPHA",
    "RESAMPLES",
    "AlertSample",
    "Confusion",
    "Estimate",
    "Guess",
    "Label",
    "against_constant",
    "alert_quality",
    "best_constant",
    "compare",
    "compare_weighted",
    "effective_size",
    "estimate",
    "measure",
    "share",
]
