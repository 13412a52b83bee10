"""A worse model and `rerate` fire a rule in a real Prometheus, and a backfill does not."""

import asyncio
import random
import re
import sys
from pathlib import Path

from schemas.base import DAY_MS, now_ms
from streams.topics import Topic
from tests.deploy.files import RULE_FILES, RULES, needs_prometheus
from tests.deploy.test_prometheus import PANELS, SELECTOR, prometheus, queries_of
from tests.support.channels import webhook
from tests.support.evaluation import Log, batch_of, editorial, open_evaluation, score
from tests.support.kafka import eventually, send
from tests.support.model_server import ModelServer
from tests.support.service import Service

OBJECTS = 240
# The editors' score, the first model's level and the second's. The MAE goes from 0.65 to 1.10, and
# the alerts triple.
LEVELS = [
    *[(1, 1, 1), (2, 2, 2), (4, 3, 2), (4, 3, 2), (4, 3, 2), (4, 3, 2)],
    *[(5, 4, 3)] * 5,
    *[(5, 4, 4)] * 4,
    *[(4, 4, 4)] * 5,
]
WARNINGS = 'ALERTS{alertname=~"Neutrality(Switch|Levels|Agreement).*"}'


def text(n, level):
    letters = random.Random(n).choices("abcdefghiklmnoprstu   ", k=200)
    return f"Das Arbeitsblatt {''.join(letters)} #L{level}"


async def fill_last_week(cluster):
    """With the first model's levels. Each text names the level that the second will give it."""
    log, at, events = Log(), now_ms() - 5 * DAY_MS, []
    for n in range(OBJECTS):
        gold, first, second = LEVELS[n % len(LEVELS)]
        events.append(score(f"old-{n}", first, at, text(n, second), entered_at=at))
        events += [editorial(f"old-{n}", gold, at)] if n < OBJECTS / 2 else []
    batch = batch_of(log.record(event, at) for event in events)
    batch.offsets.clear()  # these records were never in Kafka
    async with open_evaluation(cluster.settings, cluster=await cluster.identity()) as evaluation:
        await evaluation.intake.write(batch)


def impatient_rules():
    """The shipped rules, but each waits for two seconds. test_rules.py tests the true times."""
    for file in map(Path, RULE_FILES):
        Path(file.name).write_text(re.sub(r"(?m)^( +for:) \w+$", r"\1 2s", file.read_text()))
    return [Path(file).name for file in RULE_FILES]


@needs_prometheus
async def test_a_switch_to_a_worse_model_fires_and_a_backfill_does_not(cluster):
    await fill_last_week(cluster)
    with ModelServer() as model, webhook() as alertmanager:
        async with (
            Service(OPENAI_BASE_URL=model.url, NEUTRALITY_MODEL="worse") as service,
            prometheus(service, alertmanager, impatient_rules()) as values,
        ):
            backfill = [
                score(f"new-{n}", LEVELS[n % len(LEVELS)][1], text=text(-n, 4))
                for n in range(OBJECTS)
            ]
            await send(cluster, Topic.SCORES, *backfill)
            last_day = "sum(level:neutrality_levels:last_day)"
            await eventually(lambda: values(f"{last_day} == {OBJECTS}"), timeout=120)
            await asyncio.sleep(3)
            assert await values(f"count_over_time({WARNINGS}[1h])") == []

            rerate = await asyncio.create_subprocess_exec(
                sys.executable, "-m", "neutrality", "rerate", "--pairs-only"
            )
            assert await rerate.wait() == 0

            def sent():
                alerts = [alert for message in alertmanager.messages for alert in message]
                return {each["labels"]["alertname"]: each["annotations"] for each in alerts}

            names = {"NeutralitySwitchLoweredAgreement", "NeutralitySwitchChangedAlerts"}
            await eventually(lambda: names <= sent().keys(), timeout=180)
            assert "above that of model-a" in sent()["NeutralitySwitchLoweredAgreement"]["summary"]
            await eventually(lambda: values(f"neutrality_switch_objects == {OBJECTS / 2}"))
            for when, error, alerts in (("before", 0.65, 12), ("after", 1.1, 36)):
                assert await values(f'neutrality_switch_{when}_mae{{window="7d"}}') == [error]
                alerting = f'neutrality_switch_{when}_alerting_objects{{window="7d"}}'
                assert await values(alerting) == [alerts]
            assert await values('neutrality_rater_mae{rater="model-a",window="7d"}') == [0.65]
            assert await values(last_day) == [OBJECTS]

            assert await values(queries_of(PANELS["Did the switch help?"])[0]) == [2]  # "No"
            queries = [query for panel in PANELS.values() for query in queries_of(panel)]
            queries += [each for rule in RULES for each in SELECTOR.findall(rule["expr"])]
            assert [each for each in queries if "_switch_" in each and not await values(each)] == []
