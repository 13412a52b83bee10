"""What evaluation keeps of each record. Times are epoch milliseconds.

A fact never changes, and an object's verdict is worked out from its set of facts. That is why
neither the order of reading nor a repeat can change a result.

The store and the state log hold each fact as a JSON array. Add a field only at the end, and give
it a default.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from schemas.incoming import Origin
from schemas.stamps import Stamp

DELETED = "deleted"
LATENCY_BOUNDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 10800, float("inf"))
"""In seconds. Histories hold a count for each, so changing them changes the format."""
Place = tuple[int, int, int]
"""A score's Kafka timestamp, partition and offset."""


class TextFact(NamedTuple):
    """What became of the description, or of the full text."""

    digest: str = ""
    """Empty if there is no such text."""
    level: int | None = None
    value: float | None = None
    chars_read: int = 0
    unread: tuple[str, ...] = ()


class ScoreFact(NamedTuple):
    """A score or a deletion. An object that is rated again keeps its stamp."""

    key: Place
    stamp: Stamp
    status: str
    entered_at: int = 0
    content: str = ""
    """A hash of both texts."""
    heading: str = ""
    """A hash of the title and the publisher."""
    level: int | None = None
    value: float | None = None
    texts: tuple[TextFact, ...] = ()
    """In the order of `TEXT_KINDS`."""
    rater: str = ""
    rule: str = ""
    disciplines: tuple[str, ...] = ()
    fingerprint: int = 0
    """The same for identical copies. 0 for an object with too little text to have any."""
    retry: int = 0

    @property
    def scored_at(self) -> int:
        return self.key[0]

    @property
    def view(self) -> tuple[str, str]:
        """What an editor sees of this version."""
        return self.content, self.heading

    @property
    def unread(self) -> tuple[str, ...]:
        if causes := [cause for text in self.texts for cause in text.unread]:
            return tuple(dict.fromkeys(causes))
        return () if self.status == "scored" else (self.status,)

    @property
    def method(self) -> tuple[str, str]:
        return self.rater, self.rule

    def is_at_most(self, level: int) -> bool:
        return self.level is not None and self.level <= level

    def calls_for_alert(self, alert_level: int) -> bool:
        if self.is_at_most(alert_level) or self.status == "refused":
            return True
        return any("refused" in text.unread for text in self.texts)


class EditorialFact(NamedTuple):
    stamp: Stamp
    """For a score inside a learning object, that object's."""
    score: int
    editor: str = ""
    origin: Origin = "direct"
    content: str = ""
    """The hash of the texts that the editor saw, if the score names it."""
    heading: str = ""
    comment: str = ""

    @property
    def key(self) -> tuple[str, int, int, int]:
        return self.origin, self.stamp.partition, self.stamp.offset, self.score

    @property
    def rated_at(self) -> int:
        return self.stamp.time


class AlertFact(NamedTuple):
    """An alert that is on its topic."""

    key: str
    """The alert's id."""
    raised_at: int
    cause: str


class CopyFact(NamedTuple):
    """A decision on an identical copy has been this object's verdict, so its platform knows it."""

    content: str
    score: int

    @property
    def key(self) -> tuple[str, int]:
        return self


@dataclass(frozen=True, slots=True)
class History:
    """The facts about one object."""

    scores: list[ScoreFact] = field(default_factory=list)
    shadow_scores: list[ScoreFact] = field(default_factory=list)
    editorial_scores: list[EditorialFact] = field(default_factory=list)
    alerts: list[AlertFact] = field(default_factory=list)
    copy_decisions: list[CopyFact] = field(default_factory=list)
    totals: dict[str, int] = field(default_factory=dict)
    """What the object has added to the counters, by facts that may since have been pruned: its
    alerts by cause, its versions by the bound of their latency, and that latency's sum."""

    def merged(self, other: "History") -> "History":
        """With the facts of an earlier or later state of this history."""
        larger = {name: max(n, self.totals.get(name, 0)) for name, n in other.totals.items()}
        return self._with(other, self.totals | larger)

    def extended(self, news: "History") -> "History":
        """With the facts of new records, which add to the totals unless they are repeats."""
        totals = defaultdict(int, self.totals)
        raised = {each.key for each in self.alerts}
        for cause in {a.key: a.cause for a in news.alerts if a.key not in raised}.values():
            totals[cause] += 1
        versions = {each.stamp[:3] for each in self.scores}
        for score in sorted(news.scores, key=lambda each: each.key):
            if score.entered_at and score.stamp[:3] not in versions:
                versions.add(score.stamp[:3])
                ms = max(0, score.scored_at - score.entered_at)  # the two clocks may differ
                totals[f"{LATENCY_BOUNDS[bisect_left(LATENCY_BOUNDS, ms / 1000)]} s"] += 1
                totals["ms"] += ms
        return self._with(news, dict(totals))

    def _with(self, other: "History", totals: dict[str, int]) -> "History":
        return History(
            _union(self.scores, other.scores),
            _union(self.shadow_scores, other.shadow_scores),
            _union(self.editorial_scores, other.editorial_scores),
            _union(self.alerts, other.alerts),
            _union(self.copy_decisions, other.copy_decisions),
            totals,
        )


Fact = TypeVar("Fact", bound=ScoreFact | EditorialFact | AlertFact | CopyFact)


def _union(known: list[Fact], news: list[Fact]) -> list[Fact]:
    if not news:
        return known
    by_key = {each.key: each for each in [*news, *known]}
    return [by_key[key] for key in sorted(by_key)]
