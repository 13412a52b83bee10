"""Tunes the threshold on one half of some labelled pairs, and measures it on the other."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from agents.similarity.candidates import Index
from agents.similarity.document import Document
from agents.similarity.matching import verify
from agents.statistics import Estimate, share
from schemas.errors import UserError


class Pair(NamedTuple):
    first: Document
    second: Document
    is_same: bool
    source: str = ""
    """Pairs that are variants of one source stay on one side."""


@dataclass(frozen=True)
class Outcome:
    """Of one threshold on some pairs."""

    pairs: int
    same: int
    merged: int
    rightly_merged: int

    @property
    def precision(self) -> Estimate:
        return share(self.rightly_merged, self.merged, "no pair was merged")

    @property
    def recall(self) -> Estimate:
        return share(self.rightly_merged, self.same, "no pair is labelled as the same")


@dataclass(frozen=True)
class Tuning:
    threshold: float
    meets_criterion: bool
    """If not, the threshold is the one with the best precision."""
    tuned_on: Outcome
    held_back: Outcome
    held_back_at_present: Outcome
    """With the threshold that is in use."""
    candidate_recall: Estimate
    """The share of the held-back same pairs that the index proposes, whatever the threshold."""


def tune(pairs: Sequence[Pair], least_precision: float, present: float) -> Tuning:
    """The criterion is the highest recall with at least this precision. Raises UserError."""
    tuning, held_back = split(pairs)
    if len({pair.is_same for pair in tuning}) < 2 or not held_back:
        raise UserError(
            "Tuning needs more pairs: both labels, and texts that do not all hang together."
        )
    threshold, meets_criterion = _best_threshold(tuning, least_precision)
    return Tuning(
        threshold,
        meets_criterion,
        measure(tuning, threshold),
        measure(held_back, threshold),
        measure(held_back, present),
        candidate_recall(held_back),
    )


def split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Two halves that share no text and no source, whatever the order of the pairs."""
    nodes: dict[str, int] = {}

    def node(name: str) -> int:
        return nodes.setdefault(name, len(nodes))

    edges = [(node(pair.first.content), node(pair.second.content)) for pair in pairs]
    edges += [(node(p.first.content), node(f"source {p.source}")) for p in pairs if p.source]
    graph = coo_array((np.ones(len(edges)), np.reshape(edges, (-1, 2)).T), (len(nodes),) * 2)
    labels = connected_components(graph, directed=False)[1]
    families = defaultdict(list)
    for pair in pairs:
        families[labels[node(pair.first.content)]].append(pair)

    def lot(family: list[Pair]) -> tuple[int, bytes]:
        name = min(pair.first.content + pair.second.content for pair in family)
        return -len(family), hashlib.sha256(name.encode()).digest()

    halves: tuple[list[Pair], list[Pair]] = [], []
    for family in sorted(families.values(), key=lot):
        min(halves, key=len).extend(family)
    return halves


def measure(pairs: Sequence[Pair], threshold: float) -> Outcome:
    merged = [p.is_same for p in pairs if not verify(p.first, p.second, threshold).doubt]
    return Outcome(len(pairs), sum(pair.is_same for pair in pairs), len(merged), sum(merged))


def candidate_recall(pairs: Sequence[Pair]) -> Estimate:
    """With every pair's first text in one index, each second text looks for its own."""
    index, numbers = Index(), dict[int, int]()
    for pair in pairs:
        if pair.first.fingerprint not in numbers:
            index.add(numbers.setdefault(pair.first.fingerprint, len(numbers)), pair.first.keys)
    found = [
        numbers[pair.first.fingerprint] in index.candidates(pair.second.keys)
        for pair in pairs
        if pair.is_same
    ]
    return share(sum(found), len(found), "no pair is labelled as the same")


def _best_threshold(pairs: Sequence[Pair], least_precision: float) -> tuple[float, bool]:
    matches = [verify(pair.first, pair.second, 0) for pair in pairs]
    similarities = np.array([0 if each.doubt else max(0, each.similarity) for each in matches])
    is_same = np.array([pair.is_same for pair in pairs])
    steps, step_of = np.unique(-similarities, return_inverse=True)
    values = -steps[steps < 0]  # falling; a threshold of 0 would merge everything
    if not len(values):
        return 1.0, False
    right = np.bincount(step_of, is_same).cumsum()[: len(values)]
    precision = right / np.bincount(step_of).cumsum()[: len(values)]
    enough = precision >= least_precision
    best = int(np.argmax(right * enough if enough.any() else precision))
    # Midway to the next lower similarity leaves room on both sides.
    below = values[best + 1] if best + 1 < len(values) else 0
    return float(values[best] + below) / 2, bool(enough.any())
