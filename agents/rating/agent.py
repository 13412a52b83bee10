"""Binds rating to its topics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from agents.rating.rater import Rater, open_rater, rate_object
from agents.rating.settings import RatingSettings
from schemas.enriched import EnrichedObject
from schemas.incoming import Deletion
from streams.cluster import Cluster
from streams.records import Output, Record
from streams.stage import KeepForReplay, Results, Stage
from streams.topics import Topic


@asynccontextmanager
async def open_stage(
    settings: RatingSettings, cluster: Cluster
) -> AsyncIterator[Stage[EnrichedObject | Deletion]]:
    async with open_rater(settings, cluster) as rater:
        yield Stage(
            "rating", Topic.ENRICHED, _decode, partial(_handle, rater), settings.rating_concurrency
        )


def _decode(record: Record) -> EnrichedObject | Deletion:
    return record.event_or_deletion(EnrichedObject)


async def _handle(rater: Rater, event: EnrichedObject | Deletion) -> Results:
    if isinstance(event, Deletion):
        return [Output(Topic.RATED, event)]
    rated = await rate_object(rater, event)
    problems = "; ".join(
        f"{kind} {text.status}: {text.note}"
        for kind, text in rated.texts.items()
        if text.status in ("refused", "failed")
    )
    output = Output(Topic.RATED, rated)
    # The first try has left its dead letter, and one is enough.
    return [output, KeepForReplay(problems)] if problems and not event.retry else [output]
