"""What the weights of a stratified sample mean for its uncertainty.

A weight says how many items of the catalogue a drawn item stands for. Items with one weight were
drawn with one probability, so they are taken as a stratum, whose size the design has fixed.
"""

import numpy as np

from agents.statistics.confusion import Floats, Indices


def strata(weights: Floats, counts: Floats | None = None) -> Indices:
    """Each cell's stratum, from 0 up. One item shows no spread, so those that are alone pool."""
    _, by_weight = np.unique(weights, return_inverse=True)
    is_alone = np.bincount(by_weight, counts)[by_weight] < 2
    return np.unique(np.where(is_alone, -1, by_weight), return_inverse=True)[1]


def effective_size(weights: Floats) -> float:
    """Kish's: the size of a random sample that would be as informative."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0.0


def tail(weights: Floats, counts: Floats) -> float:
    """The share of resamples that lies beyond each end of a 95% interval.

    A few heavy strata make the spread itself unsure, so this is less than 2.5%: Hesterberg's
    expanded percentile, with Satterthwaite's degrees of freedom.
    """
    from scipy.special import ndtr, stdtrit  # slow to import

    stratum = strata(weights, counts)
    shares, sizes = np.bincount(stratum, counts * weights**2), np.bincount(stratum, counts)
    freedom = shares.sum() ** 2 / (shares**2 / np.maximum(sizes - 1, 1)).sum()
    return float(ndtr(stdtrit(freedom, 0.025)))


def covariance(first: Floats, second: Floats, stratum: Indices) -> float:
    """Of two sums over the items, from one draw of the sample to the next."""
    sizes = np.bincount(stratum)
    centred = first - (np.bincount(stratum, first) / sizes)[stratum]
    return float((centred * second * (sizes / np.maximum(sizes - 1, 1))[stratum]).sum())
