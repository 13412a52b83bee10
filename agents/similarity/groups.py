"""Forms groups that cannot chain. Items are numbers, and are placed one at a time.

An item joins a group only if it is the same material as the representative and as the other
members. If a member stands in the way, the item starts a group, but needs no alert: it is
still a verified copy of an item that has one. So which items alert depends only on the items
that have alerted, and a rebuilt store, which knows those, arrives at no new alert.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from agents.similarity.candidates import Index
from agents.similarity.document import Document
from agents.similarity.matching import Match, verify

MOST_WITNESSES = 16
"""In a larger group, a newcomer is compared with the members least like the representative."""


class Placement(NamedTuple):
    representative: int
    cover: int
    """The item whose alert stands for this one. Often that is the representative."""
    similarity: float = 1
    """To the representative, like `closeness`."""
    closeness: float = 1


class Witness(NamedTuple):
    closeness: float
    item: int
    document: Document


@dataclass
class Group:
    document: Document
    """The representative's."""
    cover: int
    """The representative's."""
    witnesses: list[Witness] = field(default_factory=list)


class Dispute(NamedTuple):
    """An item that was compared with the one to be placed, and is not the same material."""

    item: int
    match: Match


@dataclass
class Groups:
    """To go on from stored groups, pass what the new items' keys and fingerprints find there."""

    threshold: float
    index: Index = field(default_factory=Index)
    """Of the representatives."""
    by_fingerprint: dict[int, Placement] = field(default_factory=dict)
    load: Callable[[int], Group] | None = None
    _groups: dict[int, Group] = field(default_factory=dict)

    def place(
        self, item: int, document: Document, has_alerted: bool = False
    ) -> tuple[Placement, list[Dispute]]:
        """One that has alerted may be what others are folded under, so it joins no near copy."""
        if twin := self.by_fingerprint.get(document.fingerprint):
            return twin, []
        disputes: list[Dispute] = []
        placed = Placement(item, item) if has_alerted else self._choose(item, document, disputes)
        if placed.representative == item:
            self._groups[item] = Group(document, placed.cover)
            self.index.add(item, document.keys)
        else:
            witnesses = self._group(placed.representative).witnesses
            witnesses.append(Witness(placed.closeness, item, document))
            witnesses[:] = sorted(witnesses)[:MOST_WITNESSES]
        if len(document.shingles):  # two items without a text are no copies
            self.by_fingerprint[document.fingerprint] = placed
        return placed, disputes

    def _choose(self, item: int, document: Document, disputes: list[Dispute]) -> Placement:
        def same_as(other: int, its_document: Document) -> Match | None:
            match = verify(document, its_document, self.threshold)
            if match.doubt:
                disputes.append(Dispute(other, match))
            return None if match.doubt else match

        found = self.index.candidates(document.keys)
        matches = {
            other: match
            for other in sorted({*found, *(self._group(each).cover for each in found)})
            if (match := same_as(other, self._group(other).document))
        }
        best_first = sorted(matches, key=lambda other: -matches[other].closeness)
        cover = next((other for other in best_first if self._group(other).cover == other), None)
        if cover is None:
            return Placement(item, item)
        for other in best_first:
            if all(same_as(each.item, each.document) for each in self._group(other).witnesses):
                return Placement(other, cover, matches[other].similarity, matches[other].closeness)
        return Placement(item, cover)

    def _group(self, representative: int) -> Group:
        if representative not in self._groups and self.load:
            self._groups[representative] = self.load(representative)
        return self._groups[representative]
