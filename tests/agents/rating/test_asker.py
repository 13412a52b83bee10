import asyncio

import pytest

from agents.rating.asker import MOST_FAILURES
from neutrality.settings import Settings
from schemas.errors import UserError
from streams.cluster import Cluster
from tests.agents.rating.helpers import TEXT, lesson, lessons, rate, rate_all, statuses
from tests.support.kafka import eventually
from tests.support.model_server import completion

SPOILT = [f"{TEXT} {n} #bad:prose" for n in range(3 * MOST_FAILURES)]


@pytest.mark.parametrize("bad", ["prose", "empty", "cut_off", "incomplete"])
async def test_a_worker_pauses_while_no_reply_is_usable_and_fails_nothing(server, bad):
    server.outage = bad
    rating = asyncio.create_task(rate_all(lessons(20), Cluster(Settings())))
    await eventually(lambda: server.calls.total() > 80)
    assert not rating.done()
    server.outage = None
    assert statuses(await rating) == {"rated"}


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (["Neutral."], "NEUTRALITY_MODEL.*Invalid JSON"),
        (["<think>Also", "length"], "NEUTRALITY_REQUEST_OPTIONS.*thinking used up"),
    ],
)
async def test_a_file_command_stops_and_names_the_setting(server, reply, named):
    server.outage = lambda good: completion(*reply)
    with pytest.raises(UserError, match=named):
        await rate()


async def test_a_moment_of_unusable_replies_does_not_stop_a_file_command(server):
    server.script.extend(["prose"] * 6)
    assert (await rate()).overall == 4


async def test_a_set_up_that_rates_nothing_but_the_probe_is_wrong(server):
    with pytest.raises(UserError, match="no usable reply"):
        await rate_all([lesson(text) for text in SPOILT])


async def test_many_bad_texts_fail_once_the_set_up_has_rated_one(server):
    rated = await rate_all([lesson(), *(lesson(text) for text in SPOILT)])
    assert (statuses(rated[:1]), statuses(rated[1:])) == ({"rated"}, {"failed"})


async def test_retries_of_failed_texts_pause_nothing(server):
    assert statuses(await rate_all([lesson(text, retry=1) for text in SPOILT])) == {"failed"}
