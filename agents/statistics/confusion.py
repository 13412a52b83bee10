"""A confusion matrix that keeps only its occupied cells, so that decimals fit as well as levels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Label = float | str
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

MOST_DECIMAL_CLASSES = 25
"""With more distinct labels than this, decimals are measurements and no longer classes."""


@dataclass(frozen=True, eq=False)
class Confusion:
    """Cell `i` holds `counts[i]` pairs of `labels[gold[i]]` and `labels[predicted[i]]`."""

    labels: tuple[Label, ...]
    """Ascending. All are numbers, or all are names of categories."""
    gold: Indices
    predicted: Indices
    counts: Floats
    weights: Floats | None = None
    """The sampling weight of each pair in a cell. None if all pairs weigh the same."""

    @classmethod
    def from_matrix(cls, counts: ArrayLike, labels: Sequence[Label] | None = None) -> Self:
        """Rows are gold labels and columns predictions. The labels default to 0, 1, 2 and so on."""
        matrix = np.asarray(counts, dtype=float)
        names = range(len(matrix)) if labels is None else labels
        return cls.from_cells(
            (names[row], names[column], matrix[row, column])
            for row, column in np.argwhere(matrix).tolist()
        )

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[Label, Label]]) -> Self:
        """Count (gold, predicted) pairs. Their order has no effect on any result."""
        return cls.from_cells((*pair, count) for pair, count in sorted(Counter(pairs).items()))

    @classmethod
    def from_weighted(cls, pairs: Iterable[tuple[Label, Label, float]]) -> Self:
        """Count (gold, predicted, weight) triples."""
        cells = sorted(Counter(pairs).items())
        return cls.from_cells(
            ((gold, predicted, count) for (gold, predicted, _), count in cells),
            [weight for (_, _, weight), _ in cells],
        )

    @classmethod
    def from_cells(
        cls, cells: Iterable[tuple[Label, Label, float]], weights: Sequence[float] = ()
    ) -> Self:
        """From (gold, predicted, count). A pair may come in several cells."""
        cells = list(cells)
        labels = sorted({label for gold, predicted, _ in cells for label in (gold, predicted)})
        index = {label: position for position, label in enumerate(labels)}
        return cls(
            tuple(labels),
            np.array([index[cell[0]] for cell in cells], dtype=np.intp),
            np.array([index[cell[1]] for cell in cells], dtype=np.intp),
            np.array([cell[2] for cell in cells], dtype=float),
            np.array(weights, dtype=float) if len(set(weights)) > 1 else None,
        )

    def with_constant(self, guess: Label) -> Self:
        """The same cells, with one prediction for all."""
        cells = zip(self.gold.tolist(), self.counts.tolist(), strict=True)
        guessed = self.from_cells((self.labels[gold], guess, count) for gold, count in cells)
        return replace(guessed, weights=self.weights)

    def merged(self) -> Self:
        """With one cell for each pair and weight, which makes resampling quicker."""
        weights = np.ones(len(self.counts)) if self.weights is None else self.weights
        cells = np.column_stack([self.gold, self.predicted, weights])
        _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        counts = np.bincount(cell, self.counts).astype(float)
        kept = None if self.weights is None else weights[first]
        return type(self)(self.labels, self.gold[first], self.predicted[first], counts, kept)

    def weigh(self, counts: Floats) -> Floats:
        """Counts of the cells times their weights, scaled so that `self.counts` still sum to n."""
        if self.weights is None:
            return counts
        return np.asarray(counts * (self.weights / np.average(self.weights, weights=self.counts)))

    @property
    def n(self) -> int:
        return round(float(self.counts.sum()))

    @cached_property
    def is_numeric(self) -> bool:
        return not any(isinstance(label, str) for label in self.labels)

    @cached_property
    def is_continuous(self) -> bool:
        many = self.is_numeric and len(self.labels) > MOST_DECIMAL_CLASSES
        return many and bool((self.values % 1).any())

    @cached_property
    def values(self) -> Floats:
        """The labels as an array, if they are numbers."""
        return np.array(self.labels, dtype=float)

    def gold_counts(self) -> Floats:
        """How often each of `labels` is the gold label, with the weights."""
        return np.bincount(self.gold, self.weigh(self.counts), len(self.labels)).astype(float)

    def matrix(self) -> Floats:
        """The plain counts, gold by row. Its size is the square of the number of labels."""
        matrix = np.zeros((len(self.labels), len(self.labels)))
        np.add.at(matrix, (self.gold, self.predicted), self.counts)
        return matrix
