"""The tables of facts."""

from collections.abc import Mapping, Sequence

from agents.evaluation.facts import AlertFact, EditorialFact, History, ScoreFact
from agents.evaluation.store.database import Database, among, insert, select

_TABLES: dict[str, type[ScoreFact | EditorialFact | AlertFact]] = {
    "scores": ScoreFact,
    "shadow_scores": ScoreFact,
    "editorial_scores": EditorialFact,
    "alerts": AlertFact,
}


def read(db: Database, keys: Sequence[int]) -> dict[int, History]:
    histories = {key: History() for key in keys}
    for table, fact in _TABLES.items():
        columns = ", ".join(("object", *fact._fields))
        for key, *fields in select(db, columns, f"{table} WHERE object {among(keys)}"):
            getattr(histories[key], table).add(fact(*fields))
    return histories


def extend(db: Database, histories: Mapping[int, History], news: Mapping[int, History]) -> None:
    """Add the new facts to the store and to `histories`."""
    for table in _TABLES:
        rows = []
        for key, new in news.items():
            if facts := getattr(new, table):
                getattr(histories[key], table).update(facts)
                rows += [(key, *fact) for fact in facts]
        insert(db, table, rows)
