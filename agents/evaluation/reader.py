"""All that the web layer and the commands may ask of evaluation. `db` comes from `reading`."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agents.evaluation.agreement.pairs import special_cases
from agents.evaluation.agreement.summary import MAIN_METRICS, Agreement, Switch, daily, summarise
from agents.evaluation.copies import decided
from agents.evaluation.copies.queries import copies, group_sizes, same_topic
from agents.evaluation.editorial import Review
from agents.evaluation.history import EditorialFact, History, ScoreFact
from agents.evaluation.review import audit, queue
from agents.evaluation.settings import ALL_TIME
from agents.evaluation.store import histories, scores, verdicts
from agents.evaluation.store.connection import Database, reading, select
from agents.evaluation.store.scores import newest_method
from agents.evaluation.store.verdicts import alert_level
from agents.evaluation.verdict import Verdict, verdict_of
from schemas.errors import UserError
from schemas.scored import NeutralityScore
from schemas.verdicts import VerdictEvent
from streams import progress

__all__ = [
    "ALL_TIME",
    "MAIN_METRICS",
    "Agreement",
    "Database",
    "EditorialFact",
    "ScoreFact",
    "Switch",
    "alert_level",
    "audit",
    "copies",
    "daily",
    "group_sizes",
    "newest_method",
    "queue",
    "reading",
    "same_topic",
    "special_cases",
    "summarise",
]


@dataclass(frozen=True)
class Item:
    """Everything about one object."""

    score: NeutralityScore
    verdict: Verdict
    history: History


def has_caught_up() -> bool:
    """Whether this process's evaluation agent has read what Kafka held at its start."""
    return "evaluation" in progress.caught_up()


def verdict(db: Database, object_id: str) -> VerdictEvent | None:
    """None if the object has no score yet, or is deleted."""
    named = "objects JOIN verdicts ON object = key WHERE id = ? AND event IS NOT NULL"
    found = db.execute(f"SELECT event FROM {named}", (object_id,)).fetchone()
    return VerdictEvent.model_validate_json(found[0]) if found else None


def changed_verdicts(db: Database, after: int, most: int) -> tuple[list[VerdictEvent], int]:
    """The verdicts that have changed since a cursor, oldest change first, and the next cursor."""
    changes = verdicts.changes(db, after, most)
    found = [
        VerdictEvent.model_validate_json(event) if event else VerdictEvent(id=id, status="deleted")
        for _, id, event in changes
    ]
    return found, changes[-1].number if changes else after


def score_of(db: Database, object_id: str) -> NeutralityScore | None:
    """The score that counts, with the editors' decision in place of what the object brought."""
    named = "objects JOIN details ON details.object = key JOIN verdicts ON verdicts.object = key"
    columns = "details.event, json_extract(verdicts.event, '$.editorial_score')"
    for event, decision in db.execute(f"SELECT {columns} FROM {named} WHERE id = ?", (object_id,)):
        return scores.unpack(event).model_copy(update={"editorial_score": decision})
    return None


def scores_of(db: Database, ids: Iterable[str]) -> dict[str, NeutralityScore]:
    keys = histories.keys_of(db, list(ids))
    found = scores.present(db, keys.values())
    return {object_id: found[key] for object_id, key in keys.items() if key in found}


def item(db: Database, object_id: str) -> Item | None:
    keys = list(histories.keys_of(db, [object_id]).values())
    for key, (_, history) in histories.read(db, keys).items():
        if found := decided.settle(db, {key: verdict_of(object_id, history, alert_level(db))})[key]:
            return Item(scores.present(db, [key])[key], found, history)
    return None


def all_scores(db: Database) -> Iterator[NeutralityScore]:
    """Of every object that is not deleted."""
    return (scores.unpack(event) for (event,) in db.execute("SELECT event FROM details"))


def pairs(db: Database) -> Iterator[tuple[NeutralityScore, int]]:
    """Each object whose present texts an editor has scored, with that score."""
    rows = db.execute(
        """SELECT details.event, editorial FROM verdicts CROSS JOIN details USING (object)
           WHERE editorial IS NOT NULL"""
    )
    return ((scores.unpack(event), editorial) for event, editorial in rows)


def not_yet_stored(db: Database, sent: Iterable[tuple[str, int]]) -> set[str]:
    """Of editorial scores, given as id and `rated_at`, the ids of those that are still in Kafka."""
    # The store's time is the broker's if that is earlier, and the two clocks may differ.
    missing = """json_each(?) AS sent WHERE NOT EXISTS (
                     SELECT * FROM objects JOIN verdicts ON object = objects.key
                     WHERE objects.id = json_extract(sent.value, '$[0]')
                         AND reviewed_at > json_extract(sent.value, '$[1]') - 60000)"""
    rows = select(db, "json_extract(sent.value, '$[0]')", missing, json.dumps(list(sent)))
    return {object_id for (object_id,) in rows}


class Exported(NamedTuple):
    """What an export says about one object."""

    verdict: VerdictEvent
    score: bytes
    """The score that counts, as JSON: parsing all of it would be most of an export's work."""
    scored_at: int
    """0 outside Kafka."""
    pair: Review | None = None
    is_pair_present: bool = False
    """Whether the pair is about the present texts, title and publisher."""
    audit: Review | None = None


@contextmanager
def reading_at(path: Path) -> Iterator[Database]:
    """Like `reading`, for a file that a user has named. Raises UserError, whatever is wrong."""
    try:
        with reading(path) as db:
            yield db
    except sqlite3.Error as error:
        raise UserError(f"Cannot read the store at {path}: {error}.") from error


def count_verdicts(db: Database) -> int:
    count: int = db.execute("SELECT count(event) FROM verdicts").fetchone()[0]
    return count


def all_exported(db: Database) -> Iterator[Exported]:
    """Every object that has a verdict, in the order in which the store first heard of them."""
    rows = db.execute(
        """SELECT object, reviewed_at, verdicts.event, details.event, json_extract(place, '$[0]')
           FROM verdicts CROSS JOIN details USING (object) CROSS JOIN histories USING (object)
           WHERE verdicts.event IS NOT NULL ORDER BY verdicts.object"""
    )
    level = alert_level(db)
    while page := rows.fetchmany(100):
        reviewed = histories.read(db, [key for key, at, *_ in page if at is not None])
        for key, _, event, score, at in page:
            found = Exported(VerdictEvent.model_validate_json(event), scores.json_of(score), at)
            yield (
                _with_reviews(found, verdict_of(*reviewed[key], level))
                if key in reviewed
                else found
            )


def exported_alone(score: NeutralityScore, alert_level: int) -> Exported:
    """By the same rules, for an object with no history but this score and the one it brought."""
    fact = scores.fact_of(score, (0, 0, 0))
    history = History(scores=[fact])
    if score.editorial_score is not None:
        given = EditorialFact(fact.stamp, score.editorial_score, origin="object")
        history.editorial_scores.append(given)
    found = verdict_of(score.id, history, alert_level)
    assert found  # only a deletion has none
    return _with_reviews(Exported(found.event(), score.model_dump_json().encode(), 0), found)


def _with_reviews(exported: Exported, found: Verdict | None) -> Exported:
    if not found or not (pair := found.pair) or not pair.rating:
        return exported
    is_present = pair.rating.view == found.rating.view
    return exported._replace(pair=pair, is_pair_present=is_present, audit=found.audit)
