"""What evaluation keeps of each record. Times are epoch milliseconds.

A fact never changes, and all else is worked out from an object's set of facts. That is why
neither the order of arrival nor a replay can change a result. The fields of each fact are its
table's columns, and begin with those that order it: of two facts, the greater is the later.
"""

import json
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from agents.similarity.document import document_of
from schemas.alerts import Alert
from schemas.base import epoch_ms
from schemas.incoming import Deletion, EditorialScore
from schemas.scored import NeutralityScore
from streams.records import Record
from streams.topics import Topic

DELETED = "deleted"
_LABEL_CHARS = 200


class ScoreFact(NamedTuple):
    """A score or a deletion. A re-rated object keeps its version, so the later record wins."""

    version_time: int
    version_offset: int
    scored_at: int
    kafka_partition: int
    kafka_offset: int
    status: str
    entered_at: int = 0
    content: str = ""
    """A hash of the texts."""
    level: int | None = None
    value: float | None = None
    description_level: int | None = None
    full_text_level: int | None = None
    refused: bool = False
    """Whether the rater refused any text."""
    rater: str = ""
    rule: str = ""
    disciplines: str = "[]"
    """A JSON array."""
    fingerprint: int = 0
    """The same for identical copies."""


class EditorialFact(NamedTuple):
    rated_at: int
    arrived_at: int
    kafka_partition: int
    kafka_offset: int
    score: int
    editor: str
    origin: str
    content: str = ""
    """The hash of the texts that the editor saw, if the score names it."""


class AlertFact(NamedTuple):
    """An alert that is on its topic."""

    raised_at: int
    alert_id: str
    cause: str


class Details(NamedTuple):
    """All that holds an object's texts. Only that of its latest score is kept."""

    title: str
    publisher: str
    event: bytes
    """The score, as zlib-compressed JSON."""


@dataclass
class History:
    """The facts about one object, each kind under its table's name."""

    scores: set[ScoreFact] = field(default_factory=set)
    shadow_scores: set[ScoreFact] = field(default_factory=set)
    editorial_scores: set[EditorialFact] = field(default_factory=set)
    alerts: set[AlertFact] = field(default_factory=set)


class Batch:
    """Facts that are stored in one transaction, with the offsets that they lead up to."""

    def __init__(self) -> None:
        self.news: defaultdict[str, History] = defaultdict(History)
        self.details: dict[tuple[str, ScoreFact], Details] = {}
        self.offsets: dict[tuple[Topic, int], int] = {}

    def add(self, record: Record) -> None:
        """Raises ValueError for a record that cannot be read. Its offset still counts."""
        self.offsets[record.topic, record.partition] = record.offset + 1
        if record.topic is Topic.ALERTS:
            self.add_alert(Alert.model_validate(record.json()))
        elif record.topic is Topic.EDITORIAL_SCORES:
            self._add_editorial(EditorialScore.model_validate(record.json()), record)
        else:
            self._add_score(record.event_or_deletion(NeutralityScore), record)

    def add_alert(self, alert: Alert) -> None:
        fact = AlertFact(epoch_ms(alert.raised_at), alert.alert_id, alert.cause)
        self.news[alert.id].alerts.add(fact)

    def _add_editorial(self, event: EditorialScore, record: Record) -> None:
        rated_at = record.stamp().stating(event.rated_at).time
        fact = EditorialFact(
            rated_at, *_place(record), event.score, event.editor, event.origin, event.content
        )
        self.news[event.id].editorial_scores.add(fact)

    def _add_score(self, event: NeutralityScore | Deletion, record: Record) -> None:
        fact = _score_fact(event, record)
        if max(map(abs, (*event.version, fact.entered_at))) >= 2**62:
            raise ValueError("version or entered_at is out of range")
        if record.topic is Topic.SHADOW_SCORES:
            self.news[event.id].shadow_scores.add(fact)
            return
        self.news[event.id].scores.add(fact)
        if isinstance(event, NeutralityScore):
            packed = zlib.compress(event.model_dump_json().encode(), level=1)
            self.details[event.id, fact] = Details(event.title, event.publisher, packed)


def unpack(event: bytes) -> NeutralityScore:
    return NeutralityScore.model_validate_json(zlib.decompress(event))


def _score_fact(event: NeutralityScore | Deletion, record: Record) -> ScoreFact:
    if isinstance(event, Deletion):
        return ScoreFact(*event.version, *_place(record), status=DELETED)
    material = document_of(event)
    levels = {kind: text.level for kind, text in event.texts.items()}
    disciplines = sorted({name[:_LABEL_CHARS] for name in event.disciplines if name})
    return ScoreFact(
        *event.version,
        *_place(record),
        status=event.status,
        entered_at=event.entered_at,
        content=material.content,
        level=event.level,
        value=None if event.value is None else round(event.value, 6),
        description_level=levels.get("description"),
        full_text_level=levels.get("full_text"),
        refused="refused" in (event.status, *(text.status for text in event.texts.values())),
        rater=event.rater[:_LABEL_CHARS],
        rule=event.rule[:_LABEL_CHARS],
        disciplines=json.dumps(disciplines, ensure_ascii=False),
        fingerprint=material.fingerprint,
    )


def _place(record: Record) -> tuple[int, int, int]:
    return record.timestamp, record.partition, record.offset
