"""Keeps track of what editors have decided, and of the vectors that suggestions need.

`update` is on the path of every score, and only marks the work. The rest runs in the background.
"""

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from agents.evaluation.copies import index
from agents.evaluation.copies.index import Space
from agents.evaluation.store.connection import Database, among, insert, select, upsert
from agents.evaluation.verdict import Decision, Verdict, settled_by_copy
from agents.similarity import vectors
from agents.similarity.document import Document
from agents.similarity.settings import GroupingSettings


def update(db: Database, verdicts: Mapping[int, Verdict | None]) -> list[int]:
    """Note the objects' own decisions. Returns the fingerprints whose copies get another one."""
    decided = {key: each for key, each in verdicts.items() if each and each.decision}
    wanted = {key: each.rating.fingerprint for key, each in decided.items()}
    known = _fingerprints(db, "decided", list(verdicts))
    touched = {*wanted.values(), *known.values()}
    if not touched:
        return []
    before = _on_copies(db, touched)
    removed = _replace(db, "decided", known, wanted)
    index.remove(db, removed, Space.DECIDED, Space.TERMS, Space.EMBEDDINGS)
    rows = [
        (key, decision.score, decision.decided_at, json.dumps(decision))
        for key, each in decided.items()
        if (decision := each.decision)
    ]
    upsert(db, "decided", ("object", "score", "decided_at", "decision"), rows)
    after = _on_copies(db, touched)
    return [each for each in touched if before.get(each) != after.get(each)]


def settle(db: Database, verdicts: Mapping[int, Verdict | None]) -> dict[int, Verdict | None]:
    """The verdicts, with the decisions on their identical copies."""
    found = _on_copies(db, (each.rating.fingerprint for each in verdicts.values() if each))
    return {
        key: verdict and settled_by_copy(verdict, found.get(verdict.rating.fingerprint))
        for key, verdict in verdicts.items()
    }


def _on_copies(db: Database, fingerprints: Iterable[int]) -> dict[int, Decision]:
    """The decision that settles identical copies: of several, the lowest, and then the first."""
    lowest = """json((SELECT decision FROM decided
                      WHERE fingerprint = wanted.value AND score IS NOT NULL
                      ORDER BY score, decided_at, decision LIMIT 1))"""
    wanted = json.dumps(list(set(fingerprints) - {0}))
    rows = select(db, f"wanted.value, {lowest}", "json_each(?) AS wanted", wanted)
    return {fingerprint: Decision(*decision) for fingerprint, decision in rows if decision}


def want_embeddings(db: Database, verdicts: Mapping[int, Verdict | None]) -> None:
    """For the objects that editors are to look at, or have decided on."""
    wanted = {
        key: each.rating.fingerprint
        for key, each in verdicts.items()
        if each and (each.alert == "open" or (each.decision and each.decision.given_on == each.id))
    }
    _replace(db, "embeddings", _fingerprints(db, "embeddings", list(verdicts)), wanted)


def set_criterion(db: Database, settings: GroupingSettings) -> None:
    """The vectors of two models cannot be compared, so a new model starts afresh."""
    if select(db, "embeddings_model", "criterion") != [[settings.embeddings_model]]:
        db.execute("UPDATE embeddings SET vector = NULL WHERE vector IS NOT NULL")
        db.execute(f"DELETE FROM indexed WHERE space = {Space.EMBEDDINGS:d}")
    db.execute("DELETE FROM criterion")
    insert(db, "criterion", [(settings.copy_threshold, settings.embeddings_model)])


def index_some(db: Database, most: int = 20) -> bool:
    """Make some more decided objects findable, and say whether there were any."""
    documents = _next(db, "decided WHERE is_indexed IS NOT 1", most)
    if documents:
        index.add(db, Space.DECIDED, {key: each.keys for key, each in documents.items()})
        terms = {key: vectors.term_keys(each.terms) for key, each in documents.items()}
        index.add(db, Space.TERMS, terms)
        _index_embeddings(db, list(documents))
        db.execute(f"UPDATE decided SET is_indexed = 1 WHERE object {among(list(documents))}")
    return bool(documents)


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


def _fingerprints(db: Database, table: str, keys: Sequence[int]) -> dict[int, int]:
    return dict(
        map(tuple, select(db, "object, fingerprint", f"{table} WHERE object {among(keys)}"))
    )


def _replace(db: Database, table: str, known: dict[int, int], wanted: dict[int, int]) -> list[int]:
    """Put the wanted objects and fingerprints in place of the known. Returns the removed."""
    removed = [key for key, _ in known.items() - wanted.items()]
    if removed:
        db.execute(f"DELETE FROM {table} WHERE object {among(removed)}")
    insert(db, f"{table} (object, fingerprint)", list(wanted.items() - known.items()))
    return removed
