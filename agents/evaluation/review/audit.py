"""The blind audit's sample: each day, for each editor, a few of all objects.

The draw looks at no level and no alert, or the missed share would be biased. It is seeded, so an
editor cannot reload until an item looks interesting, and nothing about it has to be stored.
"""

from random import Random
from typing import NamedTuple

from agents.evaluation.store.connection import Database
from schemas.base import DAY_MS

_TRIES_PER_ITEM = 20

# No row for an object that is deleted, or has no score yet.
_CANDIDATE = """
    SELECT id, audited_at FROM objects JOIN verdicts ON object = key
    WHERE key = ? AND event IS NOT NULL
"""


class Drawn(NamedTuple):
    id: str
    done: bool


def sample(db: Database, editor: str, now: int, size: int) -> list[Drawn]:
    """Up to `size` objects that were not audited before this day (UTC)."""
    day = now // DAY_MS
    (count,) = db.execute("SELECT ifnull(max(key), 0) FROM objects").fetchone()
    draws = (draw(f"{day} {attempt} {editor}", count) for attempt in range(size * _TRIES_PER_ITEM))
    found: dict[str, bool] = {}
    for key in draws:
        for object_id, audited_at in db.execute(_CANDIDATE, (key,)):
            if audited_at is None or audited_at >= day * DAY_MS:
                found[object_id] = audited_at is not None
        if len(found) == size:
            break
    return [Drawn(*each) for each in found.items()]


def draw(seed: str, count: int) -> int:
    """A number from 1 to `count`, each as likely as any other.

    This is reservoir sampling in jumps: when `count` grows, the result stays or becomes one of the
    new numbers. So the day's sample holds still while objects arrive.
    """
    random, chosen = Random(seed).random, 1
    while (following := int(chosen / (1 - random())) + 1) <= count:
        chosen = following
    return chosen
