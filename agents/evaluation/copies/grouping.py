"""Groups the copies among the objects that have an open alert, in the table `members`.

An ordinary object is not grouped, and so costs next to nothing. A member waits without a
representative until it is placed. Each function returns the objects whose group it has changed.
"""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from agents.evaluation.copies import index
from agents.evaluation.copies.index import Space
from agents.evaluation.history import History
from agents.evaluation.store.connection import Database, among, select, upsert
from agents.evaluation.store.verdicts import has_alerted
from agents.evaluation.verdict import Verdict
from agents.similarity.groups import MOST_WITNESSES, Group, Groups, Placement, Witness
from schemas.verdicts import QueueName

_MOST_IN_A_STEP = 200


class _Member(NamedTuple):
    object: int
    name: QueueName | None
    fingerprint: int
    has_alerted: bool


def update(
    db: Database, verdicts: Mapping[int, Verdict | None], histories: Mapping[int, History]
) -> list[int]:
    """An alert about an earlier text stays alone: the present text's copies say nothing of it."""
    members = {
        key: _Member(key, each.queue, each.rating.fingerprint, has_alerted(each, histories[key]))
        for key, each in verdicts.items()
        if each and each.alert == "open" and not each.alert_is_held_over
    }
    known = f"members WHERE object {among(list(verdicts))}"
    leaving = [
        key
        for key, name, fingerprint, is_folded in select(
            db, "object, name, fingerprint, cover != object AND NOT has_alerted", known
        )
        if not (now := members.get(key))
        or (now.name, now.fingerprint) != (name, fingerprint)
        or (is_folded and now.has_alerted)  # as a restored backup finds out
    ]
    changed = _release(db, leaving)
    db.execute(f"DELETE FROM members WHERE object {among(leaving)}")
    upsert(db, "members", _Member._fields, list(members.values()))
    return changed


def place_some(db: Database, threshold: float, caught_up: bool) -> list[int]:
    """Place the next few members that wait.

    Those that have alerted go first, for the others to fold under. While evaluation catches up,
    only they are placed, since the backlog may hold the alert of any other.
    """
    next_ones = f"""(SELECT * FROM members INDEXED BY members_to_place
                     WHERE representative IS NULL AND has_alerted >= {not caught_up:d}
                     ORDER BY has_alerted DESC, object LIMIT {_MOST_IN_A_STEP})"""
    rows = select(db, "object, name, has_alerted", next_ones)
    rows.sort(key=lambda row: (-row[2], row[0]))
    for name in {row[1] for row in rows}:
        _place(db, name, {key: alerted for key, on, alerted in rows if on == name}, threshold)
    return [key for key, *_ in rows]


def any_waiting(db: Database) -> bool:
    query = "SELECT EXISTS (SELECT * FROM members WHERE representative IS NULL)"
    return bool(db.execute(query).fetchone()[0])


def _place(db: Database, name: str, items: Mapping[int, bool], threshold: float) -> None:
    """`items` says of each whether it has alerted."""
    space = Space[name.upper()]
    documents = index.documents_of(db, items)
    groups = Groups(
        threshold,
        index.look_up(db, space, (key for each in documents.values() for key in each.keys)),
        _twins(db, name, [each.fingerprint for each in documents.values()]),
        partial(_load_group, db),
    )
    placed = {key: groups.place(key, documents[key], alerted)[0] for key, alerted in items.items()}
    leading = [key for key, placement in placed.items() if placement.representative == key]
    index.add(db, space, {key: documents[key].keys for key in leading})
    rows = [(key, threshold, *placement) for key, placement in placed.items()]
    upsert(db, "members", ("object", "threshold", *Placement._fields), rows)


def _twins(db: Database, name: str, fingerprints: Sequence[int]) -> dict[int, Placement]:
    one_each = """json_each(?) AS wanted CROSS JOIN members ON object = (
                      SELECT object FROM members INDEXED BY members_placed
                      WHERE fingerprint = wanted.value AND name = ? AND representative IS NOT NULL
                  )"""
    columns = f"fingerprint, {', '.join(Placement._fields)}"
    rows = select(db, columns, one_each, json.dumps(list(set(fingerprints))), name)
    return {fingerprint: Placement(*fields) for fingerprint, *fields in rows}


def _load_group(db: Database, representative: int) -> Group:
    ((cover,),) = select(db, "cover", "members WHERE object = ?", representative)
    outermost = f"""(SELECT * FROM members WHERE representative = ?1 AND object != ?1
                     GROUP BY closeness, fingerprint ORDER BY closeness LIMIT {MOST_WITNESSES})"""
    others = select(db, "closeness, object", outermost, representative)
    documents = index.documents_of(db, [representative, *(key for _, key in others)])
    witnesses = [Witness(closeness, key, documents[key]) for closeness, key in others]
    return Group(documents[representative], cover, witnesses)


def _release(db: Database, keys: Sequence[int]) -> list[int]:
    """Have these members placed again, with all that are folded under them."""
    if not keys:
        return []
    given = among(keys)
    covered = f"SELECT object FROM members WHERE cover {given}"
    affected = f"""members WHERE object {given} OR cover {given} OR representative {given}
                   OR representative IN ({covered})"""
    rows = select(db, "object, coalesce(representative, object)", affected)
    released = [key for key, _ in rows]
    index.remove(db, released, Space.LOW, Space.UNRATED)
    db.execute(
        f"UPDATE members SET representative = NULL, cover = NULL WHERE object {among(released)}"
    )
    return list({key for row in rows for key in row})
