"""Takes a batch of facts into the store's tables."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from agents.evaluation.copies import folding
from agents.evaluation.facts import Batch, History
from agents.evaluation.points import points_of
from agents.evaluation.standing import Standing, standing_of
from agents.evaluation.store import histories, totals
from agents.evaluation.store.database import Database, among, insert, select

Row = tuple[Any, ...]

_DERIVED = ("standings", "queue", "outbox", "points")


def take_in(db: Database, batch: Batch) -> None:
    """Call it inside a transaction, with at most 30,000 objects."""
    # 1. Find each object's key and facts.
    insert(db, "objects (id)", [(object_id,) for object_id in batch.news])
    named = f"objects WHERE id IN ({','.join('?' * len(batch.news))})"
    ids: dict[int, str] = dict(map(tuple, select(db, "key, id", named, *batch.news)))
    known = histories.read(db, list(ids))
    news = {key: batch.news[ids[key]] for key in sorted(ids)}

    # 2. Count what is new, and add it.
    changes: Counter[tuple[str, str]] = Counter()
    for key, new in news.items():
        totals.count(changes, known[key], new)
    totals.add(db, changes)
    histories.extend(db, known, news)

    # 3. Work out everything else about these objects again.
    _replace_details(db, batch, ids, known)
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    standings = {key: standing for key in news if (standing := standing_of(known[key]))}
    for key, standing in standings.items():
        for table, row in _derive(standing):
            rows[table].append((key, *row))
    for table in _DERIVED:
        db.execute(f"DELETE FROM {table} WHERE object {among(list(ids))}")
        insert(db, table, rows[table])

    # 4. What calls for an alert reaches the queue and the outbox by way of its group.
    folding.note(db, ids, standings, known)


def _replace_details(
    db: Database, batch: Batch, ids: Mapping[int, str], known: Mapping[int, History]
) -> None:
    outdated, rows = [], []
    for key, object_id in sorted(ids.items()):
        latest = max(known[key].scores, default=None)
        if latest in batch.news[object_id].scores:
            outdated.append(key)
            if details := batch.details.get((object_id, latest)):  # a deletion has none
                rows.append((key, *details))
    db.execute(f"DELETE FROM details WHERE object {among(outdated)}")
    insert(db, "details", rows)


def _derive(standing: Standing) -> Iterator[tuple[str, Row]]:
    """One object's rows in the derived tables, without its key."""
    score, editorial = standing.score, standing.editorial
    gold = (editorial.score, editorial.rated_at) if editorial else (None, None)
    yield (
        "standings",
        (
            score.status,
            score.level,
            score.value,
            score.content,
            *gold,
            standing.alert,
            score.fingerprint,
        ),
    )
    for point in points_of(standing):
        yield "points", point
    if standing.queue and not standing.alert:
        for discipline in ("", *json.loads(score.disciplines)):
            yield "queue", (standing.queue, discipline, *standing.rank)
