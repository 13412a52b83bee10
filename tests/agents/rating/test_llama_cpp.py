"""Both protocols against a real llama.cpp server. Opt-in: see docs/rating.md."""

import os

import pytest

from tests.agents.rating.helpers import lessons, metric, rate_all

URL = os.environ.get("TEST_LLAMA_URL")
pytestmark = [
    pytest.mark.skipif(not URL, reason="set TEST_LLAMA_URL to a running llama-server"),
    pytest.mark.timeout(1800),
]


@pytest.mark.parametrize("protocol", ["compact", "study"])
async def test_a_real_server_gives_whole_replies_and_reuses_the_prefix(protocol):
    model = f"llama-{protocol}"
    rated = await rate_all(
        lessons(2),
        openai_base_url=URL,
        model=model,
        protocol=protocol,
        model_concurrency=1,
        model_timeout=900,
    )
    for text in (each.texts["description"] for each in rated):
        assert (text.status, text.note) == ("rated", "")
        assert [answer.question for answer in text.answers] == list(range(1, 25))
        assert (text.overall is not None) == (protocol == "compact")
    assert metric("model_tokens_total", model=model, kind="output") > 0
    assert metric("model_tokens_total", model=model, kind="cached") > 500
