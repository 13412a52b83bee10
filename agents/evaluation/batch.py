"""Turns records into facts."""

import codecs
from collections import defaultdict

from agents.evaluation.history import DELETED, AlertFact, EditorialFact, History, Place, ScoreFact
from agents.evaluation.store import state_log
from agents.evaluation.store.scores import Details, details_of, fact_of
from schemas.alerts import Alert
from schemas.base import epoch_ms
from schemas.incoming import Deletion, EditorialScore
from schemas.scored import NeutralityScore
from schemas.stamps import UNKNOWN_PARTITION, Stamp, stamp_of_version
from streams.records import Record
from streams.topics import Topic

_LATEST_TIME = 2**47  # in the year 6429


class Batch:
    """Facts that are stored in one transaction, with the offsets that they lead up to."""

    def __init__(self) -> None:
        self.news: defaultdict[str, History] = defaultdict(History)
        self.details: defaultdict[str, dict[Place, Details]] = defaultdict(dict)
        self.logged: set[str] = set()
        """The objects whose whole history comes from the state log."""
        self.offsets: dict[tuple[Topic, int], int] = {}

    def add(self, record: Record) -> None:
        """Raises ValueError for a record that cannot be read. Its offset still counts."""
        self.offsets[record.topic, record.partition] = record.offset + 1
        if record.topic is Topic.STATE:
            self._add_state(state_log.read(record))
        elif record.topic is Topic.ALERTS:
            self.add_alert(Alert.model_validate(record.json()))
        elif record.topic is Topic.EDITORIAL_SCORES:
            self._add_editorial(EditorialScore.model_validate(record.json()), record)
        else:
            self._add_score(record.event_or_deletion(NeutralityScore), record)

    def add_alert(self, alert: Alert) -> None:
        fact = AlertFact(alert.alert_id, epoch_ms(alert.raised_at), alert.cause)
        self.news[alert.id].alerts.append(fact)

    def _add_editorial(self, event: EditorialScore, record: Record) -> None:
        stamp = record.stamp().stating(event.rated_at)
        if event.origin == "object":
            stamp = event.object_stamp or stamp._replace(partition=UNKNOWN_PARTITION)
        _check_range(stamp)
        seen = event.content, event.heading_hash
        fact = EditorialFact(stamp, event.score, event.editor, event.origin, *seen, event.comment)
        self.news[event.id].editorial_scores.append(fact)

    def _add_score(self, event: NeutralityScore | Deletion, record: Record) -> None:
        place = record.timestamp, record.partition, record.offset
        if isinstance(event, Deletion):
            fact = ScoreFact(
                place, event.stamp or stamp_of_version(event.version, record.timestamp), DELETED
            )
        else:
            fact = fact_of(event, place)
        _check_range(fact.stamp, fact.entered_at)
        if record.topic is Topic.SHADOW_SCORES:
            self.news[event.id].shadow_scores.append(fact._replace(texts=(), disciplines=()))
            return
        self.news[event.id].scores.append(fact)
        if isinstance(event, NeutralityScore):
            sent = record.value.removeprefix(codecs.BOM_UTF8)
            self.details[event.id][place] = details_of(event, sent)

    def _add_state(self, entry: state_log.State | state_log.Checkpoint) -> None:
        if isinstance(entry, state_log.Checkpoint):
            self.offsets |= {(topic, partition): end for topic, partition, end in entry.offsets}
            return
        self.news[entry.id] = entry.history
        self.logged.add(entry.id)
        self.details[entry.id] = {place: details_of(score) for place, score in entry.scores}


def _check_range(stamp: Stamp, entered_at: int = 0) -> None:
    times = stamp.arrived_at, entered_at
    if min(*times, stamp.stated_from, stamp.stated_until) < 0 or max(times) >= _LATEST_TIME:
        raise ValueError("version, stamp or entered_at is out of range")
