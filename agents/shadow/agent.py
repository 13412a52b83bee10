"""Tries another model or rule on a share of the objects. Its scores never raise an alert."""

import zlib
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from agents.rating.rater import open_rater, rate_object
from agents.scoring.rules import load_rule
from agents.scoring.score import score
from agents.shadow.settings import ShadowSettings
from schemas.incoming import Deletion
from schemas.rated import RatedObject, unrated
from streams.cluster import Cluster
from streams.records import Output
from streams.stage import Results, Stage
from streams.topics import Topic


def is_shadowed(id: str, share: float) -> bool:
    """By id, so that every worker and every version of an object gets the same answer."""
    return zlib.crc32(id.encode()) < share * 2**32


@asynccontextmanager
async def open_stage(
    settings: ShadowSettings, cluster: Cluster
) -> AsyncIterator[Stage[RatedObject | Deletion]]:
    """A stage of its own, so that a slow or broken shadow model never holds up the live one."""
    rule = load_rule(settings.shadow_rule or settings.rule)
    async with AsyncExitStack() as stack:
        rater = None
        if settings.shadow_model or settings.shadow_protocol:
            other = {
                "model": settings.shadow_model or settings.model,
                "protocol": settings.shadow_protocol or settings.protocol,
            }
            opening = open_rater(settings.model_copy(update=other), cluster)
            rater = await stack.enter_async_context(opening)

        async def handle(event: RatedObject | Deletion) -> Results:
            if isinstance(event, Deletion) or not is_shadowed(event.id, settings.shadow_share):
                return []
            rated = await rate_object(rater, unrated(event, event.texts)) if rater else event
            return [Output(Topic.SHADOW_SCORES, score(rated, rule))]

        yield Stage(
            name="shadow",
            topic=Topic.RATED,
            decode=lambda record: record.event_or_deletion(RatedObject),
            handle=handle,
            concurrency=settings.rating_concurrency,
        )
