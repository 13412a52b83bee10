import asyncio
import time

import pytest

from agents.rating.rater import open_rater, rate_object
from neutrality.settings import Settings
from schemas.errors import UserError
from streams.broker.node import free_port
from streams.cluster import Cluster
from tests.agents.rating.helpers import TEXT, lesson, lessons, metric, rate, rate_all, statuses
from tests.support.kafka import eventually
from tests.support.model_server import ModelServer, error

OUTAGES = ["500", "503", "quota", "html", "no_choices", "disconnect", "400", "401", "404"]


@pytest.mark.parametrize("outage", OUTAGES)
async def test_a_worker_waits_out_an_outage_and_fails_nothing(server, outage):
    server.outage = outage
    rating = asyncio.create_task(rate_all(lessons(2), Cluster(Settings())))
    await eventually(lambda: server.calls.total() > 20)
    assert not rating.done()
    server.outage = None
    assert statuses(await rating) == {"rated"}


async def test_a_hang_is_given_up_and_asked_again(server):
    server.script.extend(["hang"] * 3)
    assert (await rate(model="hanging", model_timeout=0.1)).overall == 4
    assert metric("model_errors_total", model="hanging", kind="timeout") >= 3


async def test_a_text_that_always_hangs_fails_in_the_end(server):
    rated = await rate(f"{TEXT} #bad:hang", model_timeout=0.04)
    assert (rated.status, rated.note[-22:]) == ("failed", "no reply within 0.32 s")


async def test_a_server_that_is_down_is_waited_for(server):
    port = free_port()
    rating = asyncio.create_task(rate(openai_base_url=f"http://127.0.0.1:{port}/v1", model="down"))
    await eventually(lambda: metric("model_errors_total", model="down", kind="unreachable") > 8)
    with ModelServer(port=port):
        assert (await rating).overall == 4


@pytest.mark.parametrize("bad", ["500", "400", "html", "disconnect"])
async def test_a_lone_text_that_the_server_cannot_take_fails_in_the_end(server, bad):
    text = f"{TEXT} #bad:{bad}"
    rated = await rate(text)
    assert rated.status == "failed"
    assert "while others passed" in rated.note
    assert server.calls[text] <= 8


async def test_a_model_slower_than_the_time_limit_gets_more_time(server):
    server.delay = lambda text: 0.25
    assert (await rate(model_timeout=0.1)).overall == 4


@pytest.mark.parametrize(("outage", "said"), [("401", "Incorrect API key"), ("404", "not exist")])
async def test_a_file_command_stops_at_a_wrong_key_or_model(server, outage, said):
    server.outage = outage
    with pytest.raises(UserError, match=f"Check OPENAI_API_KEY.*{outage}.*{said}"):
        await rate_all([lesson(full_text=TEXT * 100)])


async def test_retry_after_holds_back_other_calls_too(server):
    arrivals = []
    server.delay = lambda text: arrivals.append(time.monotonic()) or 0
    server.script.append("429")
    assert statuses(await rate_all(lessons(3), model_concurrency=1)) == {"rated"}
    assert min(arrivals[1:]) - arrivals[0] >= 1


async def test_concurrency_falls_to_what_the_server_takes_and_grows_again(server):
    server.capacity, server.delay = 8, lambda text: 0.1
    async with open_rater(Settings(model="busy", model_concurrency=64)) as rater:

        async def rate_these(objects):
            rated = await asyncio.gather(*(rate_object(rater, each) for each in objects))
            assert statuses(rated) == {"rated"}
            return metric("model_concurrency", model="busy")

        lowered = await rate_these(lessons(100))
        assert lowered < 32
        server.capacity, server.delay = 1000, None
        assert await rate_these(lessons(100, start=100)) == pytest.approx(lowered + 10)


async def test_an_outage_halves_the_concurrency_only_once(server):
    server.script.extend([lambda good: error(429, "rate_limit_exceeded")] * 160)
    await rate_all(lessons(32), model="paused")
    assert metric("model_concurrency", model="paused") >= 4


async def test_256_calls_are_in_flight_at_once(server):
    server.outage = "hang"
    async with open_rater(Settings()) as rater:
        calls = asyncio.gather(*(rate_object(rater, each) for each in lessons(300)))
        await eventually(lambda: server.in_flight >= 256)
        await asyncio.sleep(0.2)
        calls.cancel()
        await asyncio.gather(calls, return_exceptions=True)
    assert server.most_in_flight == 256
