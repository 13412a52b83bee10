"""Finds dead letters, and sends their originals again."""

from collections.abc import AsyncIterator, Collection

from neutrality.files.terminal import printable
from schemas.base import Event
from schemas.dead_letters import DeadLetter
from schemas.errors import UserError
from schemas.stamps import Stamp
from streams.cluster import Cluster
from streams.follower import follow, read_all
from streams.publisher import Publisher
from streams.topics import Topic


async def open_letters(
    cluster: Cluster, ids: Collection[str] = (), stage: str | None = None
) -> AsyncIterator[DeadLetter]:
    """The letters that have not been replayed, oldest first, each once. No `ids` means all."""
    missing = set(ids)
    seen = {record.json()["id"] async for record in read_all(cluster, Topic.REPLAYS)}
    async for record in read_all(cluster, Topic.DEAD_LETTERS):
        letter = DeadLetter.model_validate_json(record.value)
        is_wanted = (not ids or letter.id in missing) and stage in (None, letter.stage)
        if is_wanted and letter.id not in seen:
            seen.add(letter.id)
            missing.discard(letter.id)
            yield letter
    if missing:
        raise UserError(f"There is no dead letter {min(missing)}, or it has been replayed.")


def headline(letter: DeadLetter) -> str:
    columns = (letter.id, letter.stage, letter.object_id or "-", letter.reason)
    return "\t".join(map(printable, columns))


async def original_of(cluster: Cluster, letter: DeadLetter) -> tuple[bytes | None, bytes]:
    """The key and the value, from the letter or else from where the record still is."""
    if letter.original is not None:
        return letter.key, letter.original
    topic = Topic(letter.topic)
    async with follow(cluster, [topic]) as follower:
        ends = await follower.ends(topic)
    place = (topic, letter.partition)
    async with follow(cluster, [topic], {**ends, place: letter.offset}) as follower:
        async for records in follower.poll_until(ends):
            for record in records:
                if (record.partition, record.offset) == (letter.partition, letter.offset):
                    return record.key, record.value
    raise UserError(f"The original of {letter.id} has been trimmed from its topic.")


async def send_again(cluster: Cluster, publisher: Publisher, letter: DeadLetter) -> None:
    """Send the original with its first arrival, so that it cannot outrank a newer version."""
    key, value = await original_of(cluster, letter)
    stamp = letter.stamp or Stamp(letter.timestamp, letter.partition, letter.offset)
    await publisher.send_bytes(Topic(letter.topic), key, value, stamp)
    await publisher.send(Topic.REPLAYS, Event(id=letter.id))
