from neutrality.cli.dead_letters.letters import open_letters, send_again
from streams.follower import read_all
from streams.publisher import open_publisher
from streams.topics import Topic


async def test_a_dead_letter_keeps_its_first_stamp_however_often_it_is_replayed(cluster):
    async def records():
        return [record async for record in read_all(cluster, Topic.LEARNING_OBJECTS)]

    async with open_publisher(cluster) as publisher:
        await publisher.send_bytes(Topic.LEARNING_OBJECTS, b"a", b"not JSON")
        for _ in range(2):
            await publisher.send(*(await records())[-1].dead_letter("test", "unreadable"))
            [letter] = [each async for each in open_letters(cluster)]
            await send_again(cluster, publisher, letter)
    first, *replayed = await records()
    assert first.stamp()[:3] == (first.timestamp, first.partition, first.offset)
    assert [each.stamp() for each in replayed] == [first.stamp()] * 2
    assert all(each.timestamp > first.timestamp for each in replayed)
