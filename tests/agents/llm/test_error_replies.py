import json

import pytest
from pydantic import SecretStr

from agents.llm.error_replies import translate
from agents.llm.errors import Busy, ContextExceeded, Filtered, OutOfQuota, Rejected
from schemas.errors import Fault


def error(message, code=None, **fields):
    return {"error": {"message": message, "code": code, **fields}}


AZURE_FILTER = {"code": "ResponsibleAIPolicyViolation"}
ERRORS = {
    "Azure's filter": (400, error("Blocked", innererror=AZURE_FILTER), Filtered),
    "LiteLLM's filter": (
        400,
        error("litellm.ContentPolicyViolationError: Blocked", "400"),
        Filtered,
    ),
    "a filter in a 500": (500, error("Blocked by the content management policy"), Filtered),
    "a filter in a 200": (200, error("Blocked", "content_filter"), Filtered),
    "a guardrail": (400, error({"error": "Blocked: Violated guardrail policy"}, "400"), Filtered),
    "OpenRouter's moderation": (403, error("Blocked. Your input was flagged", 403), Filtered),
    "a provider's filter behind OpenRouter": (
        400,
        error("Provider returned error", 400, metadata={"raw": "Blocked: content_filter"}),
        Filtered,
    ),
    "Gemini's filter": (200, {"promptFeedback": {"blockReason": "Blocked"}}, Filtered),
    "a filter that is down": (500, error("Blocked", "content_filter_error"), Fault),
    "a missing fallback": (400, error("Blocked. content_policy_fallbacks=None"), Rejected),
    "an echo of the text": (
        422,
        {"detail": [{"msg": "Blocked", "input": "content_filter"}]},
        Rejected,
    ),
    "a 404 in a 200": (200, error("Blocked", 404), Rejected),
    "a wrong key in a 200": (200, error("Blocked", "invalid_api_key"), Rejected),
    "a 429 in a 200": (200, error("Blocked", "429"), Busy),
    "an error in the choice": (200, {"choices": [error("Blocked", 503)]}, Busy),
    "a bare error in a 200": (200, {"error": "Blocked"}, Fault),
    "vLLM's flat error": (200, {"object": "error", "message": "Blocked", "code": 404}, Rejected),
    "Gemini's list": (400, [error("Blocked", 400)], Rejected),
    "LiteLLM's budget": (400, error("Blocked", "400", type="budget_exceeded"), OutOfQuota),
    "a parameter in a 500": (500, error("Blocked: litellm.UnsupportedParamsError"), Rejected),
    "vLLM's context": (400, error("Blocked: maximum context length is 4096"), ContextExceeded),
    "llama.cpp's context": (
        400,
        error("Blocked: request exceeds the available context size"),
        ContextExceeded,
    ),
    "LiteLLM's context": (400, error("Blocked: ContextWindowExceededError"), ContextExceeded),
    "a rate limit on tokens": (429, error("Blocked: exceeds the context limit"), Busy),
}


@pytest.mark.parametrize(("status", "body", "kind"), ERRORS.values(), ids=ERRORS)
def test_an_error_is_classed_by_what_it_says_and_keeps_the_servers_words(status, body, kind):
    translated = translate(status, json.dumps(body), None, None)
    assert type(translated) is kind
    assert "Blocked" in str(translated)


@pytest.mark.parametrize("status", [200, 502])
@pytest.mark.parametrize("body", ["<p>\x1b[2J\nsk-own</p>", '{"error": "\\u001b sk-own"}'])
def test_the_words_are_one_printable_line_without_the_key(status, body):
    said = str(translate(status, body, None, SecretStr("sk-own")))
    assert said.isprintable()
    assert "[key]" in said


@pytest.mark.parametrize(
    "body", ["", "null", "[]", "[" * 100_000, '{"error": [1]}', '{"error": 5}']
)
def test_any_body_gives_an_error(body):
    assert type(translate(200, body, None, None)) is Fault
