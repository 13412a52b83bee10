"""Raises the alerts in the store's outbox.

1. Note which alerts are due, and then where the editorial scores end.
2. Wait until the store holds everything up to there. Later alerts wait for the next round, so
   a steady backlog cannot put these off for ever.
3. Publish those that are still due: an editor's score may have come in.
4. Record them as raised. After a crash before this step, the agent finds them on their topic.
"""

import asyncio
from datetime import UTC, datetime

import structlog

from agents.evaluation.facts import Batch, unpack
from agents.evaluation.standing import alert_id, is_low
from agents.evaluation.store.writer import Due, Writer
from agents.similarity.document import document_of
from schemas.alerts import Alert
from schemas.scored import NeutralityScore
from streams.follower import Follower, Offsets
from streams.publisher import Publisher
from streams.records import Output
from streams.topics import Topic

_MOST_IN_A_ROUND = 50_000
_MOST_AT_ONCE = 200

log = structlog.get_logger()


class AlertRounds:
    def __init__(self, store: Writer, follower: Follower, publisher: Publisher) -> None:
        self._store = store
        self._follower = follower
        self._publisher = publisher
        self._due: list[Due] = []
        self._ends: Offsets = {}

    async def advance(self) -> None:
        """Take one step. Call it only when the store holds all that the follower has returned."""
        if not self._due:
            self._due = await self._store.due(_MOST_IN_A_ROUND)
            self._ends = await self._follower.ends(Topic.EDITORIAL_SCORES)
        if not self._due or not await self._follower.has_reached(self._ends):
            return
        due, self._due = self._due[:_MOST_AT_ONCE], self._due[_MOST_AT_ONCE:]
        events = await self._store.still_due(due)
        alerts = await asyncio.to_thread(lambda: [alert_for(unpack(each)) for each in events])
        await self._publisher.send_all(Output(Topic.ALERTS, alert) for alert in alerts)
        raised = Batch()
        for alert in alerts:
            raised.add_alert(alert)
            log.info("alert raised", id=alert.id, cause=alert.cause, verdict=alert.level)
        await self._store.write(raised)


def alert_for(score: NeutralityScore) -> Alert:
    return Alert(
        id=score.id,
        alert_id=alert_id(score.id, document_of(score).content),
        cause="low_level" if is_low(score.level) else "refused",
        level=score.level,
        title=score.title,
        url=score.url,
        publisher=score.publisher,
        disciplines=score.disciplines,
        findings=score.findings,
        rater=score.rater,
        raised_at=datetime.now(UTC),
    )
