"""Binds enrichment to its topics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import structlog
from pydantic_core import from_json

from agents.enrichment.enricher import open_enricher
from agents.enrichment.metrics import BAD_FIELDS
from agents.enrichment.settings import EnrichmentSettings
from schemas.base import Event, from_epoch_ms
from schemas.incoming import Deletion, EditorialScore, LearningObject, read_object
from schemas.stamps import Stamp
from streams.cluster import Cluster
from streams.records import Output, Record
from streams.stage import Results, Stage
from streams.topics import Topic

log = structlog.get_logger()


class Arrival(Event):
    """What a platform sent, with the stamp that it gets on entry."""

    sent: LearningObject | Deletion
    stamp: Stamp


def decode(record: Record) -> Arrival:
    sent = _deletion_of(record.key) if record.is_tombstone else read_object(record.json())
    stamp = record.stamp().stating(sent.modified_at)
    if "modified_at" in sent.bad_fields:
        stamp = stamp.stating_wrongly()
    return Arrival(id=sent.id, sent=sent, stamp=stamp)


def _deletion_of(key: bytes | None) -> Deletion:
    if not key:
        raise ValueError("a tombstone needs the object's id as its key")
    is_json = key.startswith(b'"')  # as a JSON serialiser writes a key
    return Deletion(id=from_json(key) if is_json else key.decode())


@asynccontextmanager
async def open_stage(
    settings: EnrichmentSettings, cluster: Cluster
) -> AsyncIterator[Stage[Arrival]]:
    async with open_enricher(settings) as enricher:

        async def handle(arrival: Arrival) -> Results:
            sent, stamp = arrival.sent, arrival.stamp
            for field, reason in sent.bad_fields.items():
                log.warning("bad field", field=field, reason=reason)
                BAD_FIELDS.inc()
            if isinstance(sent, Deletion):
                stamped = sent.model_copy(update={"stamp": stamp, "version": stamp.version})
                return [Output(Topic.ENRICHED, stamped)]
            enriched = await enricher.enrich(sent, stamp)
            if sent.editorial_score is None:
                return [Output(Topic.ENRICHED, enriched)]
            score = EditorialScore(
                id=sent.id,
                score=sent.editorial_score,
                origin="object",
                rated_at=from_epoch_ms(stamp.time),
                object_stamp=stamp,
            )
            # The score goes first, so that evaluation knows it before it decides on an alert.
            return [Output(Topic.EDITORIAL_SCORES, score), Output(Topic.ENRICHED, enriched)]

        yield Stage(
            "enrichment", Topic.LEARNING_OBJECTS, decode, handle, settings.enrichment_concurrency
        )
