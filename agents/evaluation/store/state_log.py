"""The compacted topic from which a lost store is rebuilt, as Kafka Streams has for its stores.

Each object has one record, with its history and the scores that the store keeps whole. One more
record, the checkpoint, has the offsets up to which all those records are current. A store reads
the log before any other topic, and goes on from the checkpoint.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from agents.evaluation.history import History, Place
from agents.evaluation.store import cursors, scores
from agents.evaluation.store.connection import FORMAT, Database, among, select
from schemas.base import Id, Model
from schemas.errors import UserError
from schemas.scored import NeutralityScore
from streams.follower import Offsets
from streams.records import Record
from streams.topics import Topic

CHECKPOINT_KEY = b"\tcheckpoint"  # no id has a control character


class State(Model):
    id: Id
    history: History
    scores: list[tuple[Place, NeutralityScore]]


class Checkpoint(Model):
    offsets: list[tuple[Topic, int, int]]


class Unlogged(NamedTuple):
    records: dict[bytes, bytes]
    last: int
    """The number of the last change among them."""
    checkpoint: bytes | None
    """Given if these are all."""


def read(record: Record) -> State | Checkpoint:
    """Raises ValueError, or UserError for a newer release's record."""
    data = record.json()
    written_as = data.get("format") if isinstance(data, dict) else None
    if isinstance(written_as, int) and written_as > FORMAT:
        raise UserError(f"The topic {Topic.STATE} is from a newer release (format {written_as}).")
    return (Checkpoint if record.key == CHECKPOINT_KEY else State).model_validate(data)


def mark_changed(db: Database, keys: Iterable[int]) -> None:
    changed = "SELECT value FROM json_each(?)"
    db.execute(f"REPLACE INTO unlogged (object) {changed}", (to_json(list(keys)).decode(),))


def start_anew(db: Database, ends: Offsets) -> None:
    cursors.store_offsets(db, ends)
    db.execute("REPLACE INTO unlogged (object) SELECT object FROM histories")


def unlogged_among(db: Database, keys: Sequence[int]) -> set[int]:
    return {key for (key,) in select(db, "object", f"unlogged WHERE object {among(keys)}")}


def unlogged(db: Database, most: int) -> Unlogged:
    """The records of the objects that have changed, oldest change first."""
    first = """(SELECT * FROM unlogged ORDER BY change LIMIT ?)
               CROSS JOIN histories USING (object) CROSS JOIN objects ON key = object"""
    rows = select(db, "change, object, id, facts", first, most)
    kept = scores.read(db, [key for _, key, _, _ in rows])
    records = {}
    for _, key, object_id, facts in rows:
        record = _record(object_id, facts, list(kept[key].items()))
        if len(record) > Topic.STATE.max_bytes:  # the held-back scores can be done without
            record = _record(object_id, facts, list(kept[key].items())[:1])
        records[object_id.encode()] = record
    last = max((change for change, *_ in rows), default=0)
    return Unlogged(records, last, _checkpoint(cursors.offsets(db)) if len(rows) < most else None)


def mark_logged(db: Database, last: int, ends: dict[int, int]) -> None:
    """`ends` are the log's offsets after our records, which the store need not read again."""
    db.execute("DELETE FROM unlogged WHERE change <= ?", (last,))
    cursors.store_offsets(db, {(Topic.STATE, partition): end for partition, end in ends.items()})


def _record(object_id: str, facts: str, kept: list[tuple[Place, scores.Details]]) -> bytes:
    """A `State`, put together from what the store holds, so that no score is parsed anew."""
    whole = (b"[%s,%s]" % (to_json(place), scores.json_of(each.event)) for place, each in kept)
    parts = FORMAT, to_json(object_id), facts.encode(), b",".join(whole)
    return b'{"format":%d,"id":%s,"history":%s,"scores":[%s]}' % parts


def _checkpoint(offsets: Offsets) -> bytes:
    read_up_to = [(*place, end) for place, end in offsets.items() if place[0] is not Topic.STATE]
    return to_json({"format": FORMAT, "offsets": sorted(read_up_to)})
