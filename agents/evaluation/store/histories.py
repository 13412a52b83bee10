"""Each object's key and history."""

import json
from collections.abc import Collection, Mapping, Sequence

from pydantic import TypeAdapter

from agents.evaluation.history import History, Place
from agents.evaluation.store.connection import Database, among, insert, select, upsert

_HISTORY = TypeAdapter(History)


def add_ids(db: Database, ids: Collection[str]) -> dict[int, str]:
    """Each of these ids, by its key."""
    insert(db, "objects (id)", [(object_id,) for object_id in ids])
    return {key: object_id for object_id, key in keys_of(db, ids).items()}


def keys_of(db: Database, ids: Collection[str]) -> dict[str, int]:
    named = f"objects WHERE id IN ({','.join('?' * len(ids))})"
    return dict(sorted(map(tuple, select(db, "id, key", named, *ids)), key=lambda row: row[1]))


def read(db: Database, keys: Sequence[int]) -> dict[int, tuple[str, History]]:
    """The id and the history of each object that has one."""
    these = f"histories JOIN objects ON key = object WHERE object {among(keys)}"
    rows = select(db, "object, id, facts", these)
    return {key: (object_id, _HISTORY.validate_json(facts)) for key, object_id, facts in rows}


def write(
    db: Database, histories: Mapping[int, History], present: Mapping[int, Place | None]
) -> None:
    rows = [
        (key, json.dumps(present[key]), _HISTORY.dump_json(history).decode())
        for key, history in histories.items()
    ]
    upsert(db, "histories", ("object", "place", "facts"), rows)
