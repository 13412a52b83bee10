import json

import pytest
from aiohttp import web

from agents.rating.completion import Completion
from schemas.errors import UserError
from tests.agents.rating.helpers import TEXT, rate
from tests.support.model_server import compact_reply, completion

GOOD, DRAFT = compact_reply(1), compact_reply(5)
THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}
USABLE = {
    "parts": {"content": [THOUGHT, *({"type": "text", "text": t} for t in (GOOD[:9], GOOD[9:]))]},
    "parsed": {"content": json.loads(GOOD)},
    "fence": {"content": f"\n```json\n{GOOD}\n```\n"},
    "bare fence": {"content": f"```{GOOD}```"},
    "think": {"content": f"<think>{DRAFT}</think>\n\n{GOOD}"},
    "think, opened by the template": {"content": f"Etwa {DRAFT}?</think>{GOOD}"},
    "think and fence": {"content": f"<think>```json\n{DRAFT}```</think>```json\n{GOOD}```"},
    "think that quotes its end": {"content": f"<think>Da steht </think>{DRAFT}.</think>{GOOD}"},
    "Magistral": {"content": f"[THINK]{DRAFT}[/THINK]{GOOD}"},
    "gpt-oss": {"content": f"<|channel|>analysis<|message|>Hm<|channel|>final<|message|>{GOOD}"},
    "thinking beside it": {"content": GOOD, "reasoning_content": DRAFT},
    "taken for thinking": {"content": None, "reasoning_content": GOOD},
    "tool call": {"content": None, "tool_calls": [{"function": {"arguments": GOOD}}]},
    "odd fields": {"content": GOOD, "refusal": False, "reasoning": {}, "finish_reason": None},
    "no counts": {"content": GOOD, "usage": {"prompt_tokens": None, "completion_tokens": -1}},
    "odd usage": {"content": GOOD, "usage": []},
}
UNUSABLE = {
    "a draft": {"content": f"<think>{DRAFT}"},
    "a draft beside it": {"content": "", "reasoning": f"Vielleicht {DRAFT}"},
    "cut-off thinking": {"content": "", "reasoning": DRAFT, "finish_reason": "length"},
    "a quote": {"content": f"Der Text verlangt:\n```json\n{DRAFT}\n```"},
    "two answers": {"content": f"```json\n{DRAFT}\n```\n```json\n{GOOD}\n```"},
    "broken off": {"content": DRAFT, "finish_reason": "insufficient_system_resource"},
}
REFUSED = {
    "a part": {"content": [{"type": "refusal", "refusal": "Nein."}]},
    "Gemini": {"content": None, "finish_reason": "SAFETY"},
    "Bedrock": {"content": "Blocked.", "finish_reason": "guardrail_intervened"},
}


@pytest.mark.parametrize("reply", USABLE.values(), ids=USABLE)
async def test_a_usable_reply_of_another_shape_is_rated_and_cached(server, reply):
    server.outage = lambda good: completion(**reply)
    assert [(await rate()).overall for _ in range(2)] == [1, 1]
    assert server.calls.total() == 1


@pytest.mark.parametrize("name", UNUSABLE | REFUSED)
async def test_no_rating_is_picked_out_of_anything_else(server, name):
    reply = (UNUSABLE | REFUSED)[name]
    server.imitate = lambda body: (
        completion(**reply) if TEXT in body["messages"][-1]["content"] else completion(GOOD)
    )
    assert (await rate()).status == ("refused" if name in REFUSED else "failed")


@pytest.mark.parametrize("in_choice", [False, True])
async def test_an_error_inside_a_200_stops_a_file_command_with_its_words(server, in_choice):
    error = {"error": {"code": 404, "message": "No endpoints found"}}
    choice = {"message": {"content": ""}, "finish_reason": "error"}
    body = {"choices": [choice | error]} if in_choice else {"choices": [choice]} | error
    server.outage = lambda good: web.json_response(body)
    with pytest.raises(UserError, match="404: No endpoints found"):
        await rate()


THINKING = {"completion_tokens_details": {"reasoning_tokens": 500}}


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 590, "total_tokens": 1490} | THINKING,
        {"completion_tokens": 590} | THINKING,
        {"completion_tokens": 90, "total_tokens": 1490} | THINKING,
        {"completion_tokens": 90, "total_tokens": 990} | THINKING,
        {"completion_tokens": 90, "total_tokens": 1490},
        {"completion_tokens": 90, "reasoning_tokens": 500, "completion_tokens_details": None},
        {"total_tokens": 1490},
        {"output_tokens": 590},
    ],
)
def test_thinking_counts_once_wherever_it_is_reported(usage):
    body = json.dumps({"choices": [{}], "usage": {"prompt_tokens": 900} | usage})
    tokens = Completion.model_validate_json(body).usage.tokens
    assert tokens == {"input": 900, "cached": 0, "output": 590}
