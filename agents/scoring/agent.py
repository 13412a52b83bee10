"""Binds scoring to its topics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agents.scoring.rules import load_rule
from agents.scoring.score import score
from agents.scoring.settings import ScoringSettings
from schemas.incoming import Deletion
from schemas.rated import RatedObject
from streams.cluster import Cluster
from streams.records import Output
from streams.stage import Results, Stage
from streams.topics import Topic

# Scoring itself never waits: the records in flight wait for Kafka to confirm their scores.
_IN_FLIGHT = 256


@asynccontextmanager
async def open_stage(
    settings: ScoringSettings, cluster: Cluster
) -> AsyncIterator[Stage[RatedObject | Deletion]]:
    rule = load_rule(settings.rule)

    async def handle(event: RatedObject | Deletion) -> Results:
        return [Output(Topic.SCORES, event if isinstance(event, Deletion) else score(event, rule))]

    yield Stage(
        name="scoring",
        topic=Topic.RATED,
        decode=lambda record: record.event_or_deletion(RatedObject),
        handle=handle,
        concurrency=_IN_FLIGHT,
    )
