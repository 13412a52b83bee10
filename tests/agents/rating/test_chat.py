import json

import pytest

from agents.rating.chat import Requests
from agents.rating.completion import Usage
from agents.rating.protocols import load_protocol
from agents.rating.settings import Price
from neutrality.settings import Settings


def body(**given):
    settings = Settings(**given)
    return json.loads(Requests(settings, load_protocol(settings)).build("Text").body)


def test_openai_is_told_to_cache_the_fixed_part_alone():
    request = body()
    [system] = request["messages"][0]["content"]
    assert system["prompt_cache_breakpoint"] == request["prompt_cache_options"]
    assert request["prompt_cache_options"] == {"mode": "explicit"}
    assert request["messages"][1] == {"role": "user", "content": "Text"}


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "gpt-5.4"},
        {"openai_base_url": "http://localhost:1/v1"},
        {"request_options": {"prompt_cache_options": None}},
    ],
)
def test_others_get_a_plain_system_message(settings):
    request = body(**settings)
    assert request["messages"][0]["content"].startswith("Du prüfst")
    assert "prompt_cache_options" not in request


def test_tokens_written_to_the_prefix_cache_cost_a_quarter_more():
    details = {"cache_write_tokens": 1000}
    usage = Usage(prompt_tokens=1100, completion_tokens=10, prompt_tokens_details=details)
    assert usage.cost(Price(2, 1, 10)) == 1000 * 2.5 + 100 * 2 + 10 * 10
