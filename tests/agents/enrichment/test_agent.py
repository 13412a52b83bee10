import asyncio
import json

import pytest

from agents.enrichment.agent import open_stage
from agents.enrichment.settings import EnrichmentSettings
from schemas.base import epoch_ms
from streams.records import Record
from streams.runner import run_stage
from streams.topics import Topic
from tests.support.kafka import events, send

ARRIVED = 1_700_000_000_000


async def outputs(message, key=None):
    value = json.dumps(message).encode() if message else b""
    record = Record(Topic.LEARNING_OBJECTS, 0, 7, ARRIVED, key, value, is_tombstone=not message)
    async with open_stage(EnrichmentSettings(fetch=False), cluster=None) as stage:
        return await stage.handle(stage.decode(record))


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ({}, ARRIVED),
        ({"modified_at": "2020-01-01T00:00:00Z"}, 1_577_836_800_000),
        ({"modified_at": "2999-01-01T00:00:00Z"}, ARRIVED),
        ({"version": [ARRIVED * 2, 0]}, ARRIVED),
        ({"version": "1.0", "stamp": "approved"}, ARRIVED),
        ({"modified_at": "2020-01-01"}, 1_577_923_199_999),
        ({"modified_at": "31.12.2025"}, ARRIVED),
    ],
)
async def test_the_version_is_stamped_on_entry(deleted, fields, time):
    [(topic, event)] = await outputs({"id": "a", "deleted": deleted, **fields})
    assert (topic, event.version) == (Topic.ENRICHED, (time, ARRIVED))


@pytest.mark.parametrize("key", [b"a", b'"a"'])
async def test_a_tombstone_is_a_deletion(key):
    [(_, event)] = await outputs(None, key)
    assert (event.id, event.deleted, event.stamp) == ("a", True, (ARRIVED, 0, 7, 0, 0))


@pytest.mark.parametrize(
    ("field", "given", "kept"),
    [
        ("editorial_score", 4.5, None),
        ("disciplines", ["Physik", None, {"uri": "x"}, "Kunst"], ("Physik", "Kunst")),
        ("disciplines", {"name": "Physik"}, ()),
        ("title", "Lang " * 1000, ("Lang " * 800).strip()),
        ("publisher", ["Verlag"], ""),
        ("url", "https://example.org/" + "a" * 4000, ""),
        ("full_text", {"de": "Text"}, ""),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_bad_field_is_reported_and_the_rest_goes_on(field, given, kept):
    [(_, event)] = await outputs({"id": "a", "description": "Ein Text.", field: given})
    assert (getattr(event, field), event.description) == (kept, "Ein Text.")
    assert list(event.bad_fields) == [field]


async def test_an_object_with_a_text_is_rated_if_it_is_unclear_whether_it_is_deleted():
    sent = {"id": "a", "description": "Text", "deleted": "perhaps", "modified_at": "gestern"}
    [(_, event)] = await outputs(sent)
    assert (event.description, set(event.bad_fields)) == ("Text", {"deleted", "modified_at"})


async def test_an_embedded_score_goes_out_first():
    first, second = await outputs({"id": "a", "editorial_score": 0, "modified_at": 1_577_836_800})

    assert (first.topic, second.topic) == (Topic.EDITORIAL_SCORES, Topic.ENRICHED)
    assert (first.event.id, first.event.score, first.event.origin) == ("a", 0, "object")
    assert epoch_ms(first.event.rated_at) == second.event.version.time == 1_577_836_800_000
    assert second.event.entered_at == ARRIVED


async def test_on_kafka_bad_input_is_set_aside_and_the_stream_goes_on(cluster):
    node = {"ref": {"id": "n"}, "properties": {"ccm:oeh_quality_neutralness": ["4"]}}
    bad = (b"{", [], {"title": "no id"}, {"id": "x", "deleted": "perhaps"})
    await send(cluster, Topic.LEARNING_OBJECTS, *bad, node, {"id": "d", "deleted": True})

    async with open_stage(cluster.settings, cluster) as stage:
        running = asyncio.create_task(run_stage(stage, cluster))
        enriched = await events(cluster, Topic.ENRICHED, at_least=2)
        letters = await events(cluster, Topic.DEAD_LETTERS, at_least=len(bad))
        running.cancel()
        await asyncio.wait([running])

    assert {each["id"]: each.get("deleted") for each in enriched} == {"n": None, "d": True}
    assert [each["score"] for each in await events(cluster, Topic.EDITORIAL_SCORES)] == [4]
    assert [each["stage"] for each in letters] == ["enrichment"] * len(bad)
    assert {each["object_id"] for each in letters} == {None, "x"}
