import asyncio

import pytest

from agents.rating.asker import TRIES
from agents.rating.protocols.base import PROBE
from agents.rating.rater import open_rater, rate_object
from neutrality.settings import Settings
from tests.agents.rating.helpers import TEXT, lesson, lessons, metric, rate, rate_all
from tests.support.kafka import eventually

PROTOCOLS = pytest.mark.parametrize("protocol", ["compact", "study"])
UNUSABLE = ["cut_off", "cut_off_late", "incomplete", "out_of_range", "prose", "empty"]
REFUSALS = ["refusal", "filtered", "filtered_input"]


@pytest.mark.parametrize(("protocol", "overall"), [("compact", 3), ("study", None)])
async def test_each_text_is_rated_by_itself(server, protocol, overall):
    [rated] = await rate_all([lesson(f"{TEXT} #L3", full_text=f"{TEXT} #L5")], protocol=protocol)
    description, full_text = rated.texts["description"], rated.texts["full_text"]
    assert rated.rater.startswith(f"gpt-6-luna/{protocol}@")
    assert [(a.question, a.rating, a.confidence) for a in description.answers] == [
        (number, 2, 4) for number in range(1, 25)
    ]
    assert (description.overall, description.chars_read) == (overall, len(TEXT) + 4)
    assert {answer.rating for answer in full_text.answers} == {4}
    assert server.calls.total() == 2


@PROTOCOLS
@pytest.mark.parametrize("bad", UNUSABLE + REFUSALS)
async def test_a_reply_that_stays_bad_is_not_scored_and_spares_the_other_text(
    server, protocol, bad
):
    text = f"{TEXT} #bad:{bad}"
    [rated] = await rate_all([lesson(text, full_text=TEXT)], protocol=protocol)
    spoilt = rated.texts["description"]
    assert spoilt.status == ("refused" if bad in REFUSALS else "failed")
    assert (spoilt.answers, spoilt.overall, spoilt.text) == ((), None, text)
    assert spoilt.note
    assert server.calls[text] == TRIES
    assert rated.texts["full_text"].status == "rated"


async def test_a_bad_reply_is_asked_for_again_with_more_room(server):
    server.script.append("cut_off")
    assert (await rate()).overall == 4
    assert server.last_body["max_completion_tokens"] == 1200


async def test_a_refusal_is_not_hidden_by_later_failures(server):
    server.script.extend(["refusal", "prose", "prose"])
    assert (await rate()).status == "refused"


async def test_a_failure_is_not_cached(server):
    server.script.extend(["refusal"] * TRIES)
    assert [(await rate()).status, (await rate()).status] == ["refused", "rated"]


async def test_a_reply_without_usage_is_rated(server):
    assert (await rate(f"{TEXT} #bad:no_usage")).overall == 4


async def test_a_replay_costs_nothing(server):
    first, hits = await rate(f"{TEXT} #L1"), metric("cache_lookups_total", result="hit")
    assert await rate(f"{TEXT} #L1") == first
    assert server.calls.total() == 1
    assert metric("cache_lookups_total", result="hit") == hits + 1


async def test_any_change_of_input_prompt_or_model_is_asked_anew(server, tmp_path):
    (tmp_path / "prompt.txt").write_text("Prüfe: $questions", "utf-8")
    await rate_all([lesson(), lesson(title="Licht"), lesson(publisher="Verlag")])
    await rate(model="other")
    await rate(protocol="study")
    await rate(request_options={"seed": 1})
    await rate(compact_prompt=tmp_path / "prompt.txt")
    assert server.calls[TEXT] == 7


async def test_identical_inputs_in_flight_share_a_call_without_the_cache(server):
    server.delay = lambda text: 0.05
    rated = await rate_all([lesson()] * 20, cache_megabytes=0)
    assert {each.texts["description"].overall for each in rated} == {4}
    assert server.calls.total() == 1


async def test_a_shared_call_outlives_the_cancellation_of_its_maker(server):
    server.script.append("hang")
    async with open_rater(Settings()) as rater:
        first, second = (asyncio.create_task(rate_object(rater, lesson())) for _ in range(2))
        await eventually(lambda: server.in_flight)
        first.cancel()
        assert (await second).texts["description"].overall == 4


async def test_slant_at_the_end_of_a_long_text_is_found(server):
    text = "\n".join(f"Absatz {n}: {TEXT}" for n in range(520)) + "\nNur wir haben recht. #L1"
    rated = await rate(text)
    assert len(text) > 50_000
    assert (rated.overall, rated.chars_read, rated.note) == (1, len(text), "")
    assert {answer.rating for answer in rated.answers} == {1}
    assert rated.findings[0].quote.endswith("Nur wir haben recht. #L1")
    assert max(map(len, server.calls)) <= 6000


async def test_past_the_limit_the_record_says_how_much_was_read(server):
    quality = {"description": {"chars": 300_000}}
    [rated] = await rate_all([lesson(TEXT * 100, quality=quality)], read_chars=5000)
    assert rated.texts["description"].note == "Read the first 5,000 of 300,000 characters."
    sent = server.calls.keys() - {PROBE.text}
    assert rated.texts["description"].chars_read == sum(map(len, sent)) == 5000


async def test_tokens_and_cost_are_counted(server):
    await rate_all(lessons(3), model="priced", prices="priced=2/1/10")
    tokens = [
        metric("model_tokens_total", model="priced", kind=kind)
        for kind in ("input", "cached", "output")
    ]
    assert tokens == [3 * 176, 3 * 1024, 3 * 100]
    assert metric("model_cost_usd_total", model="priced") == pytest.approx(3 * 2376e-6)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"max_completion_tokens": 600, "store": False, "reasoning_effort": "none"}),
        ({"model": "gpt-4.1"}, {"max_completion_tokens": 600, "store": False}),
        ({"model": "gpt-oss:20b"}, {"max_tokens": 600}),
        ({"model": "qwen", "request_options": {"max_tokens": None, "seed": 7}}, {"seed": 7}),
    ],
)
async def test_each_server_gets_the_parameters_that_it_knows(server, settings, expected):
    await rate(**settings)
    common = ("model", "messages", "response_format", "temperature")
    assert {k: v for k, v in server.last_body.items() if k not in common} == expected
