"""Each object's verdict, and the list of their changes."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agents.evaluation.history import History
from agents.evaluation.store import cursors
from agents.evaluation.store.connection import Database, among, insert, select
from agents.evaluation.verdict import Verdict
from schemas.levels import ALERT_LEVEL


class _Row(NamedTuple):
    """The columns of `verdicts`, which schema.sql describes."""

    object: int
    change: int
    event: str | None = None
    fingerprint: int | None = None
    queue: str | None = None
    disciplines: str | None = None
    level: int | None = None
    value: float | None = None
    unraised_alert: str | None = None
    retry_at: int | None = None
    editorial: int | None = None
    reviewed_at: int | None = None
    audited_at: int | None = None


class Change(NamedTuple):
    number: int
    id: str
    event: str | None
    """The verdict as JSON. None for a deletion."""


def alert_level(db: Database) -> int:
    found = db.execute("SELECT level FROM alert_level").fetchone()
    return int(found[0]) if found else ALERT_LEVEL


def set_alert_level(db: Database, level: int) -> None:
    """With another level, all verdicts are to be worked out anew."""
    if level != alert_level(db):
        cursors.put(db, "recomputed", 0)
    db.execute("DELETE FROM alert_level")
    insert(db, "alert_level", [(level,)])


def write(
    db: Database,
    verdicts: Mapping[int, Verdict | None],
    histories: Mapping[int, History],
    caught_up: bool,
) -> None:
    """Before it has caught up, a store cannot know what was last published, so all is a change."""
    # From the clock, so that a reader's cursor misses nothing in a rebuilt or restored store.
    (last,) = db.execute("SELECT ifnull(max(change), 0) FROM verdicts").fetchone()
    first = max(last + 1, time.time_ns() // 1000)
    rows = [
        _row(key, change, verdict, histories[key]) if verdict else _Row(key, change)
        for change, (key, verdict) in enumerate(verdicts.items(), first)
        if histories[key].scores
    ]
    numbered = f"iif({caught_up:d} AND event IS excluded.event, change, excluded.change)"
    others = (f"{column} = excluded.{column}" for column in _Row._fields[2:])
    update = f"(object) DO UPDATE SET change = {numbered}, {', '.join(others)}"
    insert(db, f"verdicts ({', '.join(_Row._fields)})", rows, on_conflict=update)


def has_alerted(verdict: Verdict, history: History) -> bool:
    """Whether the open alert is on its topic."""
    return verdict.alert_id in {each.key for each in history.alerts}


def _row(key: int, change: int, verdict: Verdict, history: History) -> _Row:
    rating, queue, pair, audit = verdict.rating, verdict.queue, verdict.pair, verdict.audit
    is_paired = pair and pair.rating and pair.rating.content == rating.content
    level, value = verdict.rank if queue else (None, None)
    return _Row(
        key,
        change,
        verdict.event().model_dump_json(),
        rating.fingerprint or None,
        queue,
        queue and json.dumps(["", *rating.disciplines]),
        level,
        value,
        unraised_alert=None if has_alerted(verdict, history) else verdict.alert_id,
        retry_at=verdict.retry_at,
        editorial=pair.given.score if pair and is_paired else None,
        reviewed_at=max((each.given.rated_at for each in verdict.reviews), default=None),
        audited_at=audit.given.rated_at if audit else None,
    )


def changes(db: Database, after: int, most: int) -> list[Change]:
    """Each object's latest change, if it came after that one. Oldest first."""
    page = """(SELECT * FROM verdicts WHERE change > ? ORDER BY change LIMIT ?)
              CROSS JOIN objects ON key = object"""
    return sorted(Change(*row) for row in select(db, "change, id, event", page, after, most))


def with_fingerprints(db: Database, fingerprints: Sequence[int]) -> list[int]:
    rows = select(db, "object", f"verdicts WHERE fingerprint {among(fingerprints)}")
    return [key for (key,) in rows]


def due_for_retry(db: Database, now: int, most: int) -> list[int]:
    due = "(SELECT object FROM verdicts WHERE retry_at <= ? AND retry_at IS NOT retried LIMIT ?)"
    return [key for (key,) in select(db, "object", due, now, most)]


def mark_retried(db: Database, keys: Sequence[int], now: int) -> None:
    db.execute(
        f"UPDATE verdicts SET retried = retry_at WHERE object {among(keys)} AND +retry_at <= ?",
        (now,),
    )
