"""Both protocols against a real llama.cpp server. Opt-in: see docs/rating.md."""

import os

import pytest

from tests.agents.rating.helpers import lessons, metric, rate_all

URL = os.environ.get("TEST_LLAMA_URL")
pytestmark = [
    pytest.mark.skipif(not URL, reason="set TEST_LLAMA_URL to a running llama-server"),
    pytest.mark.timeout(1800),
]


async def rate(objects, **settings):
    return await rate_all(objects, openai_base_url=URL, model_timeout=1500, **settings)


@pytest.mark.parametrize("protocol", ["compact", "study"])
async def test_a_real_server_gives_a_whole_reply(protocol):
    [rated] = await rate(lessons(1), model="small", protocol=protocol)
    text = rated.texts["description"]
    assert (text.status, text.note) == ("rated", "")
    assert [answer.question for answer in text.answers] == list(range(1, 25))
    assert (text.overall is not None) == (protocol == "compact")


async def test_the_fixed_part_hits_the_prefix_cache():
    await rate(lessons(2, start=1), model="cached", model_concurrency=1)
    assert metric("model_tokens_total", model="cached", kind="cached") > 1000
