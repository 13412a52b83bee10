"""Sends a file's objects, deletions and editorial scores to Kafka."""

from contextlib import aclosing
from itertools import chain, islice
from pathlib import Path

from neutrality.files.events import Kind, read_events
from neutrality.files.in_order import in_order
from neutrality.files.problems import Problems
from neutrality.files.row import Place
from neutrality.files.tally import Tally
from schemas.incoming import Deletion, EditorialScore, Incoming, LearningObject
from streams.broker.shared import open_cluster
from streams.publisher import open_publisher
from streams.settings import KafkaSettings
from streams.topics import Topic

_IN_FLIGHT = 500
_KINDS: dict[type[Incoming], tuple[Topic, str]] = {
    LearningObject: (Topic.LEARNING_OBJECTS, "learning objects"),
    Deletion: (Topic.LEARNING_OBJECTS, "deletions"),
    EditorialScore: (Topic.EDITORIAL_SCORES, "editorial scores"),
}


async def publish_file(
    settings: KafkaSettings, path: Path, problems: Problems, kind: Kind | None
) -> None:
    events = read_events(path, problems, kind)
    first = list(islice(events, 1))  # so that a wrong file fails before a broker starts
    if not first:
        return
    async with open_cluster(settings) as cluster, open_publisher(cluster) as publisher:

        async def send(item: tuple[Place, Incoming]) -> None:
            place, event = item
            topic, name = _KINDS[type(event)]
            message = event.model_dump_json(exclude_unset=True).encode()
            with problems.at(place):
                await publisher.send_bytes(topic, event.id.encode(), message)
                tally.count(name)

        with Tally("Sent") as tally:
            async with aclosing(in_order(chain(first, events), send, _IN_FLIGHT)) as sent:
                async for _ in sent:
                    pass
