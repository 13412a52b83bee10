"""Sends stored objects through rating again, after a change of model, prompt or rule."""

from collections.abc import Iterable
from itertools import islice

from schemas.base import now_ms
from schemas.rated import unrated
from schemas.scored import NeutralityScore
from streams.cluster import Cluster
from streams.publisher import open_publisher
from streams.records import Output
from streams.topics import Topic


async def rate_again(cluster: Cluster, scores: Iterable[NeutralityScore]) -> int:
    """Returns how many objects were sent. No page is fetched again."""
    sent, rest = 0, iter(scores)
    async with open_publisher(cluster) as publisher:
        while batch := list(islice(rest, 500)):
            now = {"entered_at": now_ms(), "retry": 0}
            await publisher.send_all(
                Output(Topic.ENRICHED, unrated(score, score.texts).model_copy(update=now))
                for score in batch
            )
            sent += len(batch)
    return sent
