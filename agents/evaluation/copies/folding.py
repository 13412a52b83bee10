"""Keeps one queue entry and one alert for each group of copies, in the store.

Only objects that call for an alert are grouped, so an ordinary one costs next to nothing. Each
has a row in `members`, in one of three states:

- `waiting` to be placed. It has a queue entry of its own, and no alert yet.
- `grouped`, alone or with others.
- `settled`: an editor has scored an identical copy. It has no queue entry and no alert.

Call these functions inside a transaction.
"""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from agents.evaluation.copies import decided, index
from agents.evaluation.copies.index import Space
from agents.evaluation.facts import History
from agents.evaluation.standing import QueueName, Standing, alert_id
from agents.evaluation.store.database import Database, among, insert, select
from agents.similarity.groups import MOST_WITNESSES, Group, Groups, Placement, Witness

_MOST_IN_A_STEP = 200
_ENTRY = "coalesce(representative, object)"
_HAS_TWIN = "EXISTS (SELECT * FROM decided WHERE decided.fingerprint = members.fingerprint)"


class _Member(NamedTuple):
    """The columns of `members` that follow from an object's own facts."""

    object: int
    name: QueueName | None
    fingerprint: int
    disciplines: str
    level: int
    value: float
    alert_id: str
    has_alerted: bool


def note(
    db: Database,
    ids: Mapping[int, str],
    standings: Mapping[int, Standing],
    histories: Mapping[int, History],
) -> None:
    """Bring the groups up to date with objects that have new facts, and no queue entries now.

    A deleted object has no standing.
    """
    calling = {
        key: _member(key, ids[key], standing, histories[key])
        for key, standing in standings.items()
        if standing.alert == "open"
    }
    known = f"members WHERE object {among(list(ids))}"
    leaving = [
        key
        for key, name, fingerprint, is_folded in select(
            db, "object, name, fingerprint, cover != object AND NOT has_alerted", known
        )
        if not (now := calling.get(key))
        or (now.name, now.fingerprint) != (name, fingerprint)
        or (is_folded and now.has_alerted)  # as a restored backup finds out
    ]
    changed = _release(db, leaving)
    db.execute(f"DELETE FROM members WHERE object {among(leaving)}")
    _upsert(db, _Member._fields, list(calling.values()))
    fingerprints = decided.note(db, list(ids), standings)
    changed += _release(db, _wrongly_settled(db, fingerprints))
    _show(db, [*calling, *changed])


def place_some(db: Database, threshold: float, caught_up: bool) -> None:
    """Place the next few waiting objects.

    Those that have alerted go first, for the others to fold under. While evaluation catches up,
    only they are placed, since the backlog may hold the alert of any other.
    """
    next_ones = f"""(SELECT * FROM members
                     WHERE state = 'waiting' AND has_alerted >= {not caught_up:d}
                     ORDER BY has_alerted DESC, object LIMIT {_MOST_IN_A_STEP}) AS members"""
    rows = select(db, f"object, name, has_alerted, {_HAS_TWIN}", next_ones)
    if not rows:
        return
    rows.sort(key=lambda row: (-row[2], row[0]))
    settled = [key for key, _, _, is_settled in rows if is_settled]
    db.execute(f"UPDATE members SET state = 'settled' WHERE object {among(settled)}")
    for name in {row[1] for row in rows}:
        items = {key: alerted for key, on, alerted, settled in rows if on == name and not settled}
        _place(db, name, items, threshold)
    _show(db, [key for key, *_ in rows])


def any_waiting(db: Database) -> bool:
    query = "SELECT EXISTS (SELECT * FROM members WHERE state = 'waiting')"
    return bool(db.execute(query).fetchone()[0])


def _member(key: int, object_id: str, standing: Standing, history: History) -> _Member:
    score = standing.score
    wanted = alert_id(object_id, score.content)
    has_alerted = any(each.alert_id == wanted for each in history.alerts)
    disciplines = json.dumps(["", *json.loads(score.disciplines)])
    return _Member(
        key, standing.queue, score.fingerprint, disciplines, *standing.rank, wanted, has_alerted
    )


def _wrongly_settled(db: Database, fingerprints: Sequence[int]) -> list[int]:
    """The members that are settled and no longer should be, or the reverse."""
    found = (
        f"members WHERE fingerprint {among(fingerprints)} AND (state = 'settled') != {_HAS_TWIN}"
    )
    return [key for (key,) in select(db, "object", found)] if fingerprints else []


def _upsert(db: Database, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    updates = ", ".join(f"{column} = excluded.{column}" for column in columns[1:])
    insert(db, f"members ({', '.join(columns)})", rows, f"(object) DO UPDATE SET {updates}")


def _place(db: Database, name: str, items: Mapping[int, bool], threshold: float) -> None:
    """`items` says of each whether it has alerted."""
    space = Space[name.upper()]
    materials = index.documents_of(db, items)
    groups = Groups(
        threshold,
        index.look_up(db, space, (key for each in materials.values() for key in each.keys)),
        _twins(db, name, [each.fingerprint for each in materials.values()]),
        partial(_load_group, db),
    )
    placed = {key: groups.place(key, materials[key], alerted)[0] for key, alerted in items.items()}
    leading = [key for key, placement in placed.items() if placement.representative == key]
    index.add(db, space, {key: materials[key].keys for key in leading})
    rows = [(key, "grouped", threshold, *placement) for key, placement in placed.items()]
    _upsert(db, ("object", "state", "threshold", *Placement._fields), rows)


def _twins(db: Database, name: str, fingerprints: Sequence[int]) -> dict[int, Placement]:
    one_each = """json_each(?) AS wanted CROSS JOIN members ON object = (
                      SELECT object FROM members
                      WHERE fingerprint = wanted.value AND state = 'grouped' AND name = ?)"""
    columns = f"fingerprint, {', '.join(Placement._fields)}"
    rows = select(db, columns, one_each, json.dumps(list(set(fingerprints))), name)
    return {fingerprint: Placement(*fields) for fingerprint, *fields in rows}


def _load_group(db: Database, representative: int) -> Group:
    ((cover,),) = select(db, "cover", "members WHERE object = ?", representative)
    outermost = f"""(SELECT * FROM members WHERE representative = ?1 AND object != ?1
                     GROUP BY closeness, fingerprint ORDER BY closeness LIMIT {MOST_WITNESSES})"""
    others = select(db, "closeness, object", outermost, representative)
    materials = index.documents_of(db, [representative, *(key for _, key in others)])
    witnesses = [Witness(closeness, key, materials[key]) for closeness, key in others]
    return Group(materials[representative], cover, witnesses)


def _release(db: Database, keys: Sequence[int]) -> list[int]:
    """Have these members placed again, with all that are folded under them.

    Returns those whose entries change by that.
    """
    if not keys:
        return []
    given = among(keys)
    covered = f"SELECT object FROM members WHERE cover {given}"
    affected = f"""members WHERE object {given} OR cover {given} OR representative {given}
                   OR representative IN ({covered})"""
    rows = select(db, f"object, {_ENTRY}", affected)
    released = among([key for key, _ in rows])
    index.remove(db, [key for key, _ in rows], Space.LOW, Space.UNRATED)
    db.execute(
        f"""UPDATE members SET state = 'waiting', representative = NULL, cover = NULL
            WHERE object {released}"""
    )
    return list({key for row in rows for key in row})


def _show(db: Database, keys: Sequence[int]) -> None:
    """Write the queue entries and due alerts of these members, and of their groups.

    An entry is under every discipline of its group, and where the worst member would be.
    """
    if not keys:
        return
    given = among(keys)
    these = f"FROM members WHERE object {given}"
    db.execute(
        f"DELETE FROM queue WHERE object IN (SELECT object {these} UNION SELECT {_ENTRY} {these})"
    )
    # A unary + keeps SQLite from choosing the index of that column.
    db.execute(
        f"""INSERT INTO queue
            SELECT {_ENTRY} AS entry, name, discipline.value, min(level), min(members.value)
            FROM members, json_each(disciplines) AS discipline
            WHERE representative IN (SELECT representative {these})
                OR (object {given} AND +state = 'waiting')
            GROUP BY entry, discipline.value"""
    )
    db.execute(f"DELETE FROM outbox WHERE object {given}")
    is_due = "+cover = object AND NOT has_alerted"
    db.execute(f"INSERT INTO outbox SELECT object, alert_id {these} AND {is_due}")
