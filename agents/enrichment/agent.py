"""Binds enrichment to its topics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agents.enrichment.enricher import open_enricher
from agents.enrichment.settings import EnrichmentSettings
from schemas.base import Event, Version, from_epoch_ms
from schemas.incoming import Deletion, EditorialScore, LearningObject, read_object, stamp
from streams.cluster import Cluster
from streams.records import Output, Record
from streams.stage import Results, Stage
from streams.topics import Topic


class Arrival(Event):
    """What a platform sent, with the version that it gets on entry."""

    sent: LearningObject | Deletion
    version: Version
    entered_at: int


def decode(record: Record) -> Arrival:
    data = record.json()
    if isinstance(data, dict):
        data.pop("version", None)  # a producer's own field, whatever its form
    sent = read_object(data)
    version = stamp(sent.modified_at, record.timestamp, record.offset)
    return Arrival(id=sent.id, sent=sent, version=version, entered_at=record.timestamp)


@asynccontextmanager
async def open_stage(
    settings: EnrichmentSettings, cluster: Cluster
) -> AsyncIterator[Stage[Arrival]]:
    async with open_enricher(settings) as enricher:

        async def handle(arrival: Arrival) -> Results:
            sent, version = arrival.sent, arrival.version
            if isinstance(sent, Deletion):
                return [Output(Topic.ENRICHED, sent.model_copy(update={"version": version}))]
            enriched = await enricher.enrich(sent, version, arrival.entered_at)
            if sent.editorial_score is None:
                return [Output(Topic.ENRICHED, enriched)]
            score = EditorialScore(
                id=sent.id,
                score=sent.editorial_score,
                origin="object",
                rated_at=from_epoch_ms(version.time),
            )
            # The score goes first, so that evaluation knows it before it decides on an alert.
            return [Output(Topic.EDITORIAL_SCORES, score), Output(Topic.ENRICHED, enriched)]

        yield Stage(
            "enrichment", Topic.LEARNING_OBJECTS, decode, handle, settings.enrichment_concurrency
        )
