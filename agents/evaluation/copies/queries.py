"""What the review page asks about copies and topics. `db` comes from `connection.reading`."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agents.evaluation.copies import decided, index
from agents.evaluation.copies.index import Space
from agents.evaluation.store.connection import Database, among, select
from agents.similarity import vectors
from agents.similarity.document import Document
from agents.similarity.matching import Evidence, evidence, is_worth_showing, verify

LEAST_TERM_COSINE = 0.25
LEAST_EMBEDDING_COSINE = 0.5


class Related(NamedTuple):
    id: str
    title: str
    publisher: str
    url: str
    level: int | None
    editorial: int | None
    """An editor's score for that item's present texts. It says nothing about any other item."""


class Copy(NamedTuple):
    item: Related
    in_group: bool
    evidence: Evidence


class Copies(NamedTuple):
    members: int = 1
    """The size of the item's group."""
    found: Sequence[Copy] = ()
    """The group first, then other copies, then disputed candidates."""


class Suggestion(NamedTuple):
    item: Related
    similarity: float


def copies(db: Database, object_id: str, limit: int = 10) -> Copies:
    """Identical copies among all objects, and near ones among the alerted and the decided."""
    if not (found := _find(db, object_id)):
        return Copies()
    key, document = found
    ((representative, cover, threshold),) = select(
        db,
        "representative, cover, coalesce(members.threshold, criterion.threshold)",
        "criterion LEFT JOIN members ON object = ?",
        key,
    )
    twins = _first(db, "decided WHERE fingerprint = ?", document.fingerprint, 1)
    group = _first(db, "members WHERE representative = ?", representative, limit + 1)
    others = {representative, cover, *twins, *group} - {None}
    if len(others) <= limit and len(document.shingles):
        others.update(_first(db, "verdicts WHERE fingerprint = ?", document.fingerprint, limit))
        for space in (Space.LOW, Space.UNRATED, Space.DECIDED):
            others.update(index.look_up(db, space, document.keys).candidates(document.keys))

    documents = index.documents_of(db, others - {key})
    matches = {other: verify(document, each, threshold) for other, each in documents.items()}
    members = {representative, *group}
    shown = sorted(
        (k for k, each in matches.items() if k in members or is_worth_showing(each, threshold)),
        key=lambda k: (k not in members, bool(matches[k].doubt), -matches[k].closeness, k),
    )[:limit]
    related = _related(db, {other: documents[other] for other in shown})
    return Copies(
        members=group_sizes(db, [object_id]).get(object_id, 1),
        found=[
            Copy(related[k], k in members, evidence(document, documents[k], matches[k]))
            for k in shown
        ],
    )


def same_topic(db: Database, object_id: str, limit: int = 5) -> list[Suggestion]:
    """Decided items on the item's topic, without its copies. By its embedding, if it has one."""
    if not (found := _find(db, object_id)):
        return []
    key, document = found
    embedding = decided.embeddings_of(db, [key]).get(key)
    if embedding is None:
        space, keys, least = Space.TERMS, vectors.term_keys(document.terms), LEAST_TERM_COSINE
    else:
        space, keys, least = Space.EMBEDDINGS, vectors.dense_keys(embedding), LEAST_EMBEDDING_COSINE
    candidates = index.look_up(db, space, keys).candidates(keys, 3 * limit)
    documents = index.documents_of(db, set(candidates) - {key})
    if embedding is None:
        cosines = {k: vectors.term_cosine(document.terms, m.terms) for k, m in documents.items()}
    else:
        theirs = decided.embeddings_of(db, list(documents))
        cosines = {k: float(embedding @ v) for k, v in theirs.items() if len(v) == len(embedding)}

    ((threshold,),) = select(db, "threshold", "criterion")
    best = [
        other
        for other in sorted(cosines, key=lambda other: -cosines[other])
        if cosines[other] >= least
        and not is_worth_showing(verify(document, documents[other], threshold), threshold)
    ][:limit]
    related = _related(db, {other: documents[other] for other in best})
    return [Suggestion(related[other], round(cosines[other], 4)) for other in best]


def group_sizes(db: Database, object_ids: Iterable[str]) -> dict[str, int]:
    """The size of each object's group, for those that are not alone."""
    size = "(SELECT count(*) FROM members WHERE representative = own.representative)"
    source = """objects CROSS JOIN members AS own ON own.object = key
                WHERE id IN (SELECT value FROM json_each(?))"""
    rows = select(db, f"id, {size}", source, json.dumps(list(object_ids)))
    return {object_id: n for object_id, n in rows if n > 1}


def _find(db: Database, object_id: str) -> tuple[int, Document] | None:
    keys = [key for (key,) in select(db, "key", "objects WHERE id = ?", object_id)]
    return next(iter(index.documents_of(db, keys).items()), None)


def _first(db: Database, source: str, value: int | None, most: int) -> list[int]:
    rows = select(db, "object", f"(SELECT object FROM {source} LIMIT ?)", value, most)
    return [key for (key,) in rows]


def _related(db: Database, documents: dict[int, Document]) -> dict[int, Related]:
    rows = select(
        db,
        "key, id, publisher, json_extract(verdicts.event, '$.level'), score",
        f"""objects CROSS JOIN details ON details.object = key
            CROSS JOIN verdicts ON verdicts.object = key
            LEFT JOIN decided ON decided.object = key WHERE key {among(list(documents))}""",
    )
    return {
        key: Related(object_id, documents[key].title, publisher, documents[key].url, *levels)
        for key, object_id, publisher, *levels in rows
    }
