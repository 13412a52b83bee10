"""The index in the store: objects by key, in a separate space for each kind of look-up."""

import json
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

from agents.evaluation.store import scores
from agents.evaluation.store.connection import Database, among, insert, select
from agents.similarity.candidates import MOST_PER_KEY, Index
from agents.similarity.document import Document, document_of


class Space(IntEnum):
    LOW = 1
    """The shingles of the representatives on the list `low`."""
    UNRATED = 2
    """The same for the refusals."""
    DECIDED = 3
    """The shingles of what editors have decided."""
    TERMS = 4
    """The nouns of what editors have decided."""
    EMBEDDINGS = 5
    """The embeddings of what editors have decided."""


def add(db: Database, space: Space, keys: Mapping[int, Sequence[int]]) -> None:
    """Triggers keep `postings` in step with `indexed`."""
    insert(db, "indexed", [(item, space, json.dumps(each)) for item, each in keys.items()])


def remove(db: Database, objects: Sequence[int], *spaces: Space) -> None:
    numbers = among([space.value for space in spaces])
    db.execute(f"DELETE FROM indexed WHERE object {among(objects)} AND space {numbers}")


def look_up(db: Database, space: Space, keys: Iterable[int]) -> Index:
    """The part of the index that these keys lead to."""
    newest = f"""SELECT object FROM postings WHERE space = {space:d} AND key = wanted.value
                 ORDER BY object DESC LIMIT {MOST_PER_KEY}"""
    columns = f"wanted.value, json((SELECT json_group_array(object) FROM ({newest})))"
    rows = select(db, columns, "json_each(?) AS wanted", json.dumps(list(set(keys))))
    return Index({key: sorted(items) for key, items in rows})


def documents_of(db: Database, objects: Iterable[int]) -> dict[int, Document]:
    return {key: document_of(score) for key, score in scores.present(db, objects).items()}
