"""Sends stored objects through rating again, after a change of model, prompt or rule."""

import time
from collections.abc import Iterable
from itertools import islice

from schemas.enriched import EnrichedObject
from schemas.rated import RatedObject
from schemas.scored import NeutralityScore
from streams.cluster import Cluster
from streams.publisher import open_publisher
from streams.records import Output
from streams.topics import Topic


def unrated(done: RatedObject | NeutralityScore) -> EnrichedObject:
    """The object as the rater got it, with its version, so that a newer one still wins."""
    texts = {str(kind): each.text for kind, each in done.texts.items()}
    return EnrichedObject.model_validate(done.material() | texts)


async def rate_again(cluster: Cluster, scores: Iterable[NeutralityScore]) -> int:
    """Returns how many objects were sent. No page is fetched again."""
    sent, rest = 0, iter(scores)
    async with open_publisher(cluster) as publisher:
        while batch := list(islice(rest, 500)):
            now = {"entered_at": time.time_ns() // 1_000_000}
            await publisher.send_all(
                Output(Topic.ENRICHED, unrated(score).model_copy(update=now)) for score in batch
            )
            sent += len(batch)
    return sent
