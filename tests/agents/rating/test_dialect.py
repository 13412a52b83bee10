"""Imitations of servers, whose errors follow those in their trackers."""

import pytest

from agents.rating.chat import Requests
from agents.rating.protocols import load_protocol
from neutrality.settings import Settings
from schemas.errors import UserError
from tests.agents.rating.helpers import TEXT, lessons, rate, rate_all, statuses
from tests.support.model_server import compact_reply, completion, error


def answer(body, thinking=0):
    if body.get("max_tokens", body.get("max_completion_tokens")) < thinking + 100:
        return completion("", "length")
    return completion(compact_reply(4))


def reject(message):
    return error(400, "invalid_request_error", message)


def openai(efforts):
    def imitate(body):
        effort = body.get("reasoning_effort", "medium")
        if "max_tokens" in body:
            return reject("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "chat_template_kwargs" in body:
            return reject("Unknown parameter: 'chat_template_kwargs'.")
        if effort not in (*efforts, "medium"):
            return reject(f"Unsupported value: 'reasoning_effort' does not support '{effort}'.")
        if "temperature" in body and effort != "none":
            return reject("'temperature' is only supported when reasoning_effort is 'none'.")
        return answer(body, {"none": 0, "minimal": 0, "low": 1500, "medium": 3000}[effort])

    return imitate


def ollama(body):
    return answer(body, 0 if body.get("reasoning_effort") == "none" else 1500)


def academic_cloud(body):
    return answer(body, 0 if "chat_template_kwargs" in body else 1500)


def always_thinking(body):
    if body.keys() & {"reasoning_effort", "chat_template_kwargs"}:
        return reject("Provider returned error")
    return answer(body, 3000)


def litellm(body):
    if unknown := sorted(body.keys() & {"store", "reasoning_effort"}):
        return error(500, "500", f"litellm.UnsupportedParamsError: does not support {unknown}")
    return answer(body)


def without_format(*kinds):
    def imitate(body):
        if body.get("response_format", {}).get("type") in kinds:
            return reject("This response_format type is unavailable now")
        return answer(body)

    return imitate


def older_gateway(body):
    if "max_completion_tokens" in body:
        return reject("Unrecognized request argument supplied: max_completion_tokens")
    return answer(body)


OFF = {"reasoning_effort": "none", "max_tokens": 600}
SERVERS = {
    "Azure deployment": (
        "prod",
        openai(["none"]),
        {"max_completion_tokens": 600, "reasoning_effort": "none", "temperature": 0},
    ),
    "gpt-5": ("openai/gpt-5", openai(["minimal"]), {"reasoning_effort": "minimal"}),
    "o3": ("o3", openai(["low"]), {"reasoning_effort": "low", "max_completion_tokens": 2648}),
    "no effort of none": ("gpt-5.1-codex", openai(["low"]), {"temperature": None}),
    "Ollama": ("qwen3:8b", ollama, OFF),
    "AcademicCloud": (
        "qwen3",
        academic_cloud,
        {"chat_template_kwargs": {"enable_thinking": False}},
    ),
    "always thinking": ("r1", always_thinking, {"max_tokens": 4696}),
    "LiteLLM": ("gpt-6-luna", litellm, {"store": None, "reasoning_effort": None}),
    "no schema": ("m", without_format("json_schema"), {"response_format": {"type": "json_object"}}),
    "no format": ("m", without_format("json_schema", "json_object"), {"response_format": None}),
    "older gateway": ("gpt-4o", older_gateway, {"max_tokens": 600}),
}


@pytest.mark.parametrize(("model", "imitate", "learned"), SERVERS.values(), ids=SERVERS)
async def test_a_backlog_is_rated_in_the_way_that_the_server_takes(server, model, imitate, learned):
    server.imitate = imitate
    assert statuses(await rate_all(lessons(40), model=model, model_concurrency=8)) == {"rated"}
    assert {name: server.last_body.get(name) for name in learned} == learned

    server.bodies.clear()
    await rate_all(lessons(40), model=model)
    assert not server.bodies


async def test_a_model_without_a_system_role_gets_the_prompt_before_the_text(server):
    server.imitate = lambda body: (
        reject("System role not supported") if len(body["messages"]) > 1 else answer(body)
    )
    assert (await rate(f'{TEXT} "}}]}}')).overall == 4
    [message] = server.last_body["messages"]
    assert message["content"].startswith("Du prüfst")
    assert message["content"].endswith(f'\n\n{{"text":"{TEXT} \\"}}]}}"}}')


async def test_the_operators_choice_of_thinking_stays_and_gets_room(server):
    server.imitate = openai(["none", "low"])
    assert (await rate(request_options={"reasoning_effort": "low"})).overall == 4
    assert {body["reasoning_effort"] for body in server.bodies} == {"low"}


async def test_a_rejected_option_of_the_operator_is_named(server):
    server.imitate = openai(["none"])
    with pytest.raises(UserError, match=r"NEUTRALITY_REQUEST_OPTIONS.*'minimal'"):
        await rate(request_options={"reasoning_effort": "minimal"})


async def test_room_that_the_server_refuses_is_taken_back(server):
    server.imitate = lambda body: (
        reject("max_tokens is too large") if body["max_tokens"] > 4096 else answer(body, 9000)
    )
    with pytest.raises(UserError, match="thinking used up the token limit"):
        await rate(model="r1")


async def test_a_text_cannot_change_the_parameters(server):
    server.imitate = lambda body: (
        reject(body["messages"][-1]["content"]) if TEXT in str(body["messages"]) else answer(body)
    )
    assert (await rate(f"response_format {TEXT}")).status == "failed"
    assert {body["response_format"]["type"] for body in server.bodies} == {"json_schema"}


@pytest.mark.parametrize(
    ("protocol", "model", "key"),
    [
        ("compact", "gpt-6-luna", "0d1d4808b78b489f"),
        ("compact", "qwen3:8b", "71215dbfdc512a90"),
        ("study", "gpt-6-luna", "21df1e58c958129a"),
        ("study", "qwen3:8b", "f26f33173a4b09e1"),
    ],
)
def test_the_cache_keys_are_those_of_release_0_1(protocol, model, key):
    settings = Settings(protocol=protocol, model=model, openai_base_url="http://localhost:11434/v1")
    assert Requests(settings, load_protocol(settings)).key("Text").hex().startswith(key)
