import asyncio

import pytest

from neutrality.settings import Settings
from schemas.errors import UserError
from streams.cluster import Cluster
from tests.agents.rating.helpers import TEXT, lesson, rate, rate_all, statuses
from tests.support.kafka import eventually
from tests.support.model_server import compact_reply, completion, error

LONG = f"{TEXT}\n" * 68 + "Nur wir haben recht. #L1"


def limited(context, overflow, chars_per_token=3):
    """A server that reads the start of a prompt that exceeds its context, or rejects it."""

    def imitate(body):
        prompt = "".join(each["content"] for each in body["messages"])
        tokens = int(len(prompt) / chars_per_token)
        if tokens > context:
            if overflow == "reject":
                return error(400, 400, "the request exceeds the available context size")
            tokens = context // 2 + 2 if overflow == "halve" else context
            prompt = prompt[: int(tokens * chars_per_token)]
        usage = {"prompt_tokens": tokens, "completion_tokens": 100}
        return completion(compact_reply(1 if "#L1" in prompt else 4), usage=usage)

    return imitate


@pytest.mark.parametrize(
    "limits",
    [
        (2048, "cut"),
        (2048, "cut", 4.4),
        (4096, "cut", 2.2),
        (4096, "halve", 2.2),
        (2777, "cut"),
        (3000, "halve"),
        (1500, "cut", 4),
        (2048, "reject"),
    ],
    ids=str,
)
async def test_slant_past_the_servers_context_is_found_and_a_replay_is_free(server, limits):
    server.imitate = limited(*limits)
    rated = await rate(LONG, model="small")
    assert (rated.status, rated.overall, rated.chars_read) == ("rated", 1, len(LONG))
    server.bodies.clear()
    assert await rate(LONG, model="small") == rated
    assert not server.bodies


async def test_a_reply_that_the_context_has_no_room_for_is_asked_in_parts(server):
    def imitate(body):
        if len(body["messages"][-1]["content"]) < 4000:
            return limited(4096, "cut")(body)
        return completion('{"bef', "length", {"prompt_tokens": 4060, "completion_tokens": 36})

    server.imitate = imitate
    assert (await rate(LONG, model="small")).overall == 1


@pytest.mark.parametrize("chars_per_token", [2.2, 3, 4.4, 6])
async def test_a_server_that_reads_all_gets_whole_texts_and_few_more_calls(server, chars_per_token):
    server.imitate = limited(100_000, "cut", chars_per_token)
    texts = [LONG[: 1000 + n * 1237 % 4800] for n in range(200)]
    rated = await rate_all([lesson(text) for text in texts], model="large")
    assert statuses(rated) == {"rated"}
    assert 200 <= len(server.bodies) <= 210


@pytest.mark.parametrize("overflow", ["cut", "reject"])
@pytest.mark.parametrize("text", [TEXT, LONG], ids=["short", "long"])
async def test_a_context_too_small_for_the_prompt_is_named(server, text, overflow):
    server.imitate = limited(1024, overflow)
    with pytest.raises(UserError, match="OLLAMA_CONTEXT_LENGTH"):
        await rate(text, model="small")


async def test_a_text_is_rated_whole_once_such_a_context_is_raised(server):
    server.imitate = limited(1024, "cut")
    rating = asyncio.create_task(rate(LONG, Cluster(Settings()), model="small"))
    await eventually(lambda: len(server.bodies) > 8)
    server.imitate = limited(8192, "cut")
    rated = await rating
    assert (rated.overall, rated.parts) == (1, ())
