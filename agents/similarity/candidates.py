"""Chooses the few items that are worth comparing with one, in a time that has a bound."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

MOST_CANDIDATES = 8
MOST_PER_KEY = 100
"""Of the items that share a key, only the newest are read. A key that common says little."""


class Index:
    """Items by key, in memory."""

    def __init__(self, known: dict[int, list[int]] | None = None) -> None:
        self._items = known or {}

    def add(self, item: int, keys: Iterable[int]) -> None:
        for key in keys:
            self._items.setdefault(key, []).append(item)

    def candidates(self, keys: Sequence[int], most: int = MOST_CANDIDATES) -> list[int]:
        """The items that share the most keys, with a rare key counting for more."""
        weights: defaultdict[int, float] = defaultdict(float)
        for key in keys:
            if items := self._items.get(key):
                # Next to 0 for a full list, which may not reach back to the right item.
                weight = min(len(items), MOST_PER_KEY) ** -0.5 - (MOST_PER_KEY + 1) ** -0.5
                for item in items[-MOST_PER_KEY:]:
                    weights[item] += weight
        return sorted(weights, key=weights.__getitem__, reverse=True)[:most]
