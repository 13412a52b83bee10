import asyncio

from agents.scoring.agent import open_stage
from neutrality.settings import Settings
from streams.runner import run_stage
from streams.topics import Topic
from tests.support.answers import answers
from tests.support.kafka import events, send


async def test_scores_and_deletions_go_on_and_what_the_rule_cannot_score_is_kept(cluster):
    await send(
        cluster,
        Topic.RATED,
        {
            "id": "a",
            "rater": "m",
            "version": [7, 1],
            "texts": {"full_text": {"answers": answers(3)}},
        },
        {"id": "b", "rater": "builtin", "texts": {"description": {"overall": 4}}},
        {"id": "c", "deleted": True},
    )
    async with open_stage(Settings(rule="study"), cluster) as stage:
        running = asyncio.create_task(run_stage(stage, cluster))
        try:
            scores = {each["id"]: each for each in await events(cluster, Topic.SCORES, 2)}
            (letter,) = await events(cluster, Topic.DEAD_LETTERS, 1)
        finally:
            running.cancel()
            await asyncio.wait([running])
    assert [scores["a"][name] for name in ("value", "level", "version")] == [3.75, 4, [7, 1]]
    assert scores["c"]["deleted"]
    assert "needs the 24 answers" in letter["reason"]
