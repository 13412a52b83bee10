"""What alerts find and cost, in a sample that may have weights, and how two methods differ in it.

Alerts are rare, and a bootstrap knows nothing of a case that it has not seen. So every interval
here is put together from Wilson's, by Zou and Donner's method of variance estimates recovery.
"""

from collections.abc import Sequence
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.statistics.bootstrap import Estimate
from agents.statistics.confusion import Floats
from agents.statistics.shares import Z, wilson
from agents.statistics.weights import covariance, effective_size, strata

Flags = NDArray[np.bool_]


class _Share(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def below(self) -> float:
        return self.value - self.low

    @property
    def above(self) -> float:
        return self.high - self.value


class AlertSample:
    """Items of which `due` should raise an alert. The methods take those that did raise one."""

    def __init__(self, due: Sequence[bool], weights: Sequence[float]) -> None:
        self._due = np.array(due, dtype=bool)
        self._all = np.ones(len(due), dtype=bool)
        self._weights = np.array(weights, dtype=float)
        self._strata = strata(self._weights)
        self._is_weighted = len(set(weights)) > 1

    def figures(self, raised: Sequence[bool]) -> dict[str, Estimate]:
        """`recall`, `precision`, and `rate`, which is the share of all items that alert."""
        flags = np.array(raised, dtype=bool)
        shares = {
            name: self._share(part, whole) if whole.any() else None
            for name, (part, whole) in self._fractions(flags).items()
        }
        if self._is_weighted and self._due.any() and not self._due.all():
            shares |= self._from_both_classes(flags)
        return {
            name: Estimate(*found) if found else Estimate(reason=_IF_EMPTY[name])
            for name, found in shares.items()
        }

    def share(self, flags: Sequence[bool]) -> Estimate:
        """Of all items."""
        if not len(flags):
            return Estimate(reason=_IF_EMPTY["rate"])
        return Estimate(*self._share(np.array(flags, dtype=bool), self._all))

    def differences(self, first: Sequence[bool], second: Sequence[bool]) -> dict[str, Estimate]:
        """The first method's figures minus the second's: Newcombe's interval for paired shares."""
        ours, theirs = self.figures(first), self.figures(second)
        fractions = [self._fractions(np.array(each, dtype=bool)) for each in (first, second)]
        found = {}
        for name in ours:
            a, b = _defined(ours[name]), _defined(theirs[name])
            if not a or not b:
                found[name] = Estimate(reason=_IF_EMPTY[name])
                continue
            correlation = self._correlation(fractions[0][name], fractions[1][name])
            gap = a.value - b.value
            found[name] = Estimate(
                gap,
                gap - _reach(a.below, b.above, correlation),
                gap + _reach(a.above, b.below, correlation),
            )
        return found

    def _fractions(self, raised: Flags) -> dict[str, tuple[Flags, Flags]]:
        return {
            "recall": (raised, self._due),
            "precision": (self._due, raised),
            "rate": (raised, self._all),
        }

    def _value(self, part: Flags, whole: Flags) -> float:
        return float(self._weights[part & whole].sum() / self._weights[whole].sum())

    def _influence(self, part: Flags, whole: Flags) -> Floats:
        """How far each item moves the share."""
        weights = self._weights * whole
        return np.asarray(weights * (part - self._value(part, whole)) / weights.sum())

    def _variance(self, part: Flags, whole: Flags) -> float:
        influence = self._influence(part, whole)
        return max(0.0, covariance(influence, influence, self._strata))

    def _share(self, part: Flags, whole: Flags) -> _Share:
        """Wilson's interval at the effective size, as Korn and Graubard propose."""
        value, size = self._value(part, whole), effective_size(self._weights[whole])
        if self._is_weighted and 0 < value < 1 and (variance := self._variance(part, whole)):
            size = min(size, value * (1 - value) / variance)
        return _Share(value, *wilson(value, size))

    def _from_both_classes(self, raised: Flags) -> dict[str, _Share | None]:
        """A few heavy false alerts stand against many light right ones: each has its own spread."""
        right, false = self._share(raised, self._due), self._share(raised, ~self._due)
        due = self._value(self._due, self._all)
        unsure = Z * sqrt(self._variance(self._due, self._all))  # about 0 if drawn by gold label
        right, false = _times(right, due, unsure), _times(false, 1 - due, unsure)
        rate = right.value + false.value
        low, high = rate - hypot(right.below, false.below), rate + hypot(right.above, false.above)
        precision = None
        if rate:
            limits = _least_share(right, false), 1 - _least_share(false, right)
            precision = _Share(right.value / rate, *limits)
        return {"precision": precision, "rate": _Share(rate, max(low, 0.0), min(high, 1.0))}

    def _correlation(self, first: tuple[Flags, Flags], second: tuple[Flags, Flags]) -> float:
        spread = sqrt(self._variance(*first) * self._variance(*second))
        if spread < 1e-15:
            return 0.0
        a, b = self._influence(*first), self._influence(*second)
        shared = covariance(a, b, self._strata)
        # Newcombe takes half a case off, since few disagreements overstate the correlation.
        half_a_case = 0.5 * sqrt(_case(a) * _case(b))
        return min(shared, max(0.0, shared - half_a_case)) / spread


_IF_EMPTY = {
    "recall": "no gold label is low",
    "precision": "nothing raises an alert",
    "rate": "there are no items",
}


def _defined(estimate: Estimate) -> _Share | None:
    value, low, high, _ = estimate
    return None if value is None or low is None or high is None else _Share(value, low, high)


def _case(influence: Floats) -> float:
    """What a typical one of the items that make up a variance adds to it."""
    return float((influence**4).sum() / (influence**2).sum())


def _reach(first: float, second: float, correlation: float) -> float:
    return sqrt(max(0.0, first**2 + second**2 - 2 * correlation * first * second))


def _times(share: _Share, factor: float, unsure: float) -> _Share:
    value, added = share.value * factor, share.value * unsure
    low = max(0.0, value - hypot(share.below * factor, added))
    return _Share(value, low, value + hypot(share.above * factor, added))


def _least_share(part: _Share, rest: _Share) -> float:
    """The lower limit of part / (part + rest), from that of part / rest."""
    if not part.low:
        return 0.0
    product, constant = part.value * rest.value, part.low * (2 * part.value - part.low)
    ratio = constant / (product + sqrt(product**2 - constant * (rest.value**2 - rest.above**2)))
    return ratio / (1 + ratio)
