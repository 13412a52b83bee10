"""Keeps track of what editors have decided, and of the vectors that suggestions need.

`note` is on the path of every score, and only marks the work. The rest runs in the background.
Call these functions inside a transaction.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from agents.evaluation.copies import index
from agents.evaluation.copies.index import Space
from agents.evaluation.standing import Standing
from agents.evaluation.store.database import Database, among, insert, select
from agents.similarity import vectors
from agents.similarity.document import Document
from agents.similarity.settings import GroupingSettings


def note(db: Database, keys: Sequence[int], standings: Mapping[int, Standing]) -> list[int]:
    """Returns the fingerprints that have gained or lost a decided object."""
    judged = {(key, each.score.fingerprint) for key, each in standings.items() if each.judged}
    calling = {(key, each.score.fingerprint) for key, each in standings.items() if each.alert}
    _replace(db, "embeddings", keys, judged | calling, None)
    added, removed = _replace(db, "decided", keys, judged, False)
    if removed:
        index.remove(db, list(removed), Space.DECIDED, Space.TERMS, Space.EMBEDDINGS)
    return [*added.values(), *removed.values()]


def set_criterion(db: Database, settings: GroupingSettings) -> None:
    """The vectors of two models cannot be compared, so a new model starts afresh."""
    if select(db, "embeddings_model", "criterion") != [[settings.embeddings_model]]:
        db.execute("UPDATE embeddings SET vector = NULL WHERE vector IS NOT NULL")
        db.execute(f"DELETE FROM indexed WHERE space = {Space.EMBEDDINGS:d}")
    values = settings.copy_threshold, settings.embeddings_model
    db.execute("UPDATE criterion SET threshold = ?, embeddings_model = ?", values)


def index_some(db: Database, most: int) -> bool:
    materials = _next(db, "decided WHERE NOT is_indexed", most)
    if materials:
        index.add(db, Space.DECIDED, {key: each.keys for key, each in materials.items()})
        terms = {key: vectors.term_keys(each.terms) for key, each in materials.items()}
        index.add(db, Space.TERMS, terms)
        _index_embeddings(db, list(materials))
        db.execute(f"UPDATE decided SET is_indexed = 1 WHERE object {among(list(materials))}")
    return bool(materials)


def without_embedding(db: Database, most: int) -> dict[int, Document]:
    return _next(db, "embeddings WHERE vector IS NULL", most)


def add_embeddings(
    db: Database, found: Sequence[tuple[int, Document, vectors.Dense | None]]
) -> None:
    """None is for a text that the server refuses. A text that has changed since is left out."""
    db.executemany(
        "UPDATE embeddings SET vector = ? WHERE object = ? AND fingerprint = ?",
        [
            (b"" if vector is None else vector.astype("<f2").tobytes(), key, each.fingerprint)
            for key, each, vector in found
        ],
    )
    _index_embeddings(db, [key for key, _, _ in found])


def embeddings_of(db: Database, keys: Sequence[int]) -> dict[int, vectors.Dense]:
    rows = select(db, "object, hex(vector)", f"embeddings WHERE object {among(keys)}")
    return {
        key: np.frombuffer(bytes.fromhex(vector), "<f2").astype(np.float32)
        for key, vector in rows
        if vector
    }


def _index_embeddings(db: Database, keys: Sequence[int]) -> None:
    decided = [key for (key,) in select(db, "object", f"decided WHERE object {among(keys)}")]
    found = embeddings_of(db, decided)
    index.add(db, Space.EMBEDDINGS, {key: vectors.dense_keys(each) for key, each in found.items()})


def _next(db: Database, source: str, most: int) -> dict[int, Document]:
    """The newest first: editors are looking at those."""
    rows = select(db, "object", f"(SELECT object FROM {source} ORDER BY object DESC LIMIT {most})")
    return index.documents_of(db, [key for (key,) in rows])


def _replace(
    db: Database, table: str, keys: Sequence[int], wanted: set[tuple[int, int]], to_do: bool | None
) -> tuple[dict[int, int], dict[int, int]]:
    """Leave the `wanted` objects and fingerprints among `keys`. Returns the added and removed."""
    rows = select(db, "object, fingerprint", f"{table} WHERE object {among(keys)}")
    known = {(key, fingerprint) for key, fingerprint in rows}
    added, removed = dict(wanted - known), dict(known - wanted)
    if removed:
        db.execute(f"DELETE FROM {table} WHERE object {among(list(removed))}")
    insert(db, table, [(*each, to_do) for each in added.items()])
    return added, removed
