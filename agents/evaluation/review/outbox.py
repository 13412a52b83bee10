"""Decides which alerts are due, and raises them.

An open alert is due unless it is on its topic, or a copy's alert stands for it. A round:

1. Note which alerts are due, and then where the editorial scores end.
2. Wait until the store holds everything up to there. Later alerts wait for the next round, so
   a steady backlog cannot put these off for ever.
3. Publish those that are still due: an editor's score may have come in.
4. Record them as raised. After a crash before this step, the agent finds them on their topic.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from agents.evaluation.store import histories, scores, verdicts
from agents.evaluation.store.connection import Database, among, select
from agents.evaluation.store.writer import Writer
from agents.evaluation.verdict import verdict_of
from schemas.alerts import Alert
from streams.follower import Follower, Offsets
from streams.publisher import Publisher
from streams.records import Output
from streams.topics import Topic

_MOST_IN_A_ROUND = 50_000
_MOST_AT_ONCE = 200

Due = tuple[int, str]
"""An object's key, and the id of its alert."""


def refresh(db: Database, keys: Sequence[int]) -> None:
    db.execute(f"DELETE FROM outbox WHERE object {among(keys)}")
    db.execute(
        f"""INSERT INTO outbox SELECT object, unraised_alert
            FROM verdicts LEFT JOIN members USING (object)
            WHERE object {among(keys)} AND unraised_alert IS NOT NULL
                AND (members.object IS NULL OR cover = members.object)"""
    )


def any_due(db: Database) -> bool:
    return bool(db.execute("SELECT EXISTS (SELECT * FROM outbox)").fetchone()[0])


def due(db: Database, most: int = _MOST_IN_A_ROUND) -> list[Due]:
    return sorted(
        map(tuple, select(db, "object, alert_id", "(SELECT * FROM outbox LIMIT ?)", most))
    )


def alerts(db: Database, noted: Sequence[Due]) -> list[Alert]:
    """Those of these alerts that nothing has made needless since."""
    rows = select(db, "object, alert_id", f"outbox WHERE object {among([k for k, _ in noted])}")
    still_due = dict(set(noted) & {(key, alert_id) for key, alert_id in rows})
    known, whole = histories.read(db, list(still_due)), scores.present(db, still_due)
    found, alert_level = [], verdicts.alert_level(db)
    for key in sorted(still_due):
        verdict, score = verdict_of(*known[key], alert_level), whole[key]
        assert verdict and verdict.alerting
        rating = verdict.alerting
        found.append(
            Alert(
                **score.model_dump(include={"id", "title", "url", "publisher", "disciplines"}),
                alert_id=still_due[key],
                cause="low_level" if rating.is_at_most(alert_level) else "refused",
                level=rating.level,
                findings=score.findings,
                rater=rating.rater,
                raised_at=datetime.now(UTC),
            )
        )
    return found


class AlertRounds:
    def __init__(self, store: Writer, follower: Follower, publisher: Publisher) -> None:
        self._store = store
        self._follower = follower
        self._publisher = publisher
        self._due: list[Due] = []
        self._ends: Offsets = {}

    async def advance(self) -> list[Alert]:
        """Take one step, and return the alerts that it has published, for the caller to record.

        Call it only when the store holds all that the follower has returned.
        """
        if not self._due:
            self._due = await self._store.run(due)
            self._ends = await self._follower.ends(Topic.EDITORIAL_SCORES)
        if not self._due or not await self._follower.has_reached(self._ends):
            return []
        noted, self._due = self._due[:_MOST_AT_ONCE], self._due[_MOST_AT_ONCE:]
        raised = await self._store.run(alerts, noted)
        await self._publisher.send_all(Output(Topic.ALERTS, alert) for alert in raised)
        return raised
