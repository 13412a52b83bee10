"""A real Prometheus, with the shipped rules, scrapes the running service."""

import copy
import math
import re
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import yaml

from streams.broker.node import free_port
from streams.topics import Topic
from tests.deploy.files import CONFIG, DASHBOARD, RULE_FILES, RULES, needs_prometheus, promtool
from tests.support.channels import webhook
from tests.support.kafka import eventually, send
from tests.support.model_server import ModelServer
from tests.support.service import Service

TEXT = "Das Arbeitsblatt übt das Rechnen mit Brüchen und enthält alle Lösungen."
LEVELS = [1, 2, 3, 4, 5] * 6
SELECTOR = re.compile(r"\b(?:up|process_\w+|(?:level:)?neutrality_[\w:]+)(?:\{.*?\})?")
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}


def queries_of(panel):
    [window] = DASHBOARD["templating"]["list"]
    return [
        each["expr"]
        .replace("$window", window["current"]["value"])
        .replace("$__rate_interval", "5m")
        for each in panel["targets"]
    ]


@asynccontextmanager
async def prometheus(service, alertmanager, rule_files=RULE_FILES):
    """Yields a function from a query to its values. Only addresses and intervals are changed."""
    config = copy.deepcopy(CONFIG) | {"rule_files": rule_files}
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    [job] = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{service.port}"]}]
    config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [alertmanager.address]
    Path("prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = [
        "prometheus",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=tsdb",
        f"--web.listen-address={address}",
        "--log.level=warn",
    ]

    async def is_ready():
        try:
            return (await client.get("/-/ready")).is_success
        except httpx.TransportError:
            return False

    async def values(query):
        reply = await client.get("/api/v1/query", params={"query": query})
        assert reply.is_success, f"{query}: {reply.text}"
        return [float(each["value"][1]) for each in reply.json()["data"]["result"]]

    with subprocess.Popen(command) as process:
        try:
            async with httpx.AsyncClient(base_url=f"http://{address}", timeout=30) as client:
                await eventually(is_ready)
                yield values
        finally:
            process.kill()


async def send_traffic(cluster):
    """Objects of every level, on which two editors and the model agree, and one dead letter."""
    objects = [
        {"id": str(n), "description": f"{n} {TEXT} #L{level}", "disciplines": "Mathematik"}
        for n, level in enumerate(LEVELS)
    ]
    unread = {"id": "short", "description": "Zu kurz."}
    await send(cluster, Topic.LEARNING_OBJECTS, *objects, unread, b"no JSON")
    scores = [
        {"id": str(n), "score": level, "editor": editor, "origin": "audit"}
        for n, level in enumerate(LEVELS)
        for editor in "ab"
    ]
    await send(cluster, Topic.EDITORIAL_SCORES, *scores)


@needs_prometheus
async def test_the_dashboard_and_the_rules_get_their_data(cluster):
    with ModelServer() as model, webhook() as hook, webhook() as alertmanager:
        model.script.append("503")
        service = Service(
            OPENAI_BASE_URL=model.url,
            NEUTRALITY_DAILY_BUDGET=5,
            NEUTRALITY_NOTIFY=hook.url,
            NEUTRALITY_SHADOW_RULE="point-table",
            NEUTRALITY_SHADOW_SHARE=1,
        )
        async with service, prometheus(service, alertmanager) as values:

            async def shown(title):
                return (await values(queries_of(PANELS[title])[0]))[0]

            await eventually(lambda: values("neutrality_alerts_raised_total"))
            assert await shown("Are there enough pairs?") == 0
            for title in ("Does the model agree with the editors?", "Does it beat guessing?"):
                assert math.isnan(await shown(title))

            await send_traffic(cluster)
            await eventually(lambda: values(f"neutrality_shadow_pairs == {len(LEVELS)}"))
            assert await shown("Are there enough pairs?") == len(LEVELS)
            assert await shown("Does the model agree with the editors?") == 1
            assert await shown("Does it beat guessing?") == -2  # "Yes"
            assert await shown("Is the shadow better?") == 2  # "No"

            await eventually(lambda: values("neutrality_editors_pairs > 0"))
            await eventually(lambda: values("level:neutrality_levels:month_before"))
            queries = [query for panel in PANELS.values() for query in queries_of(panel)]
            queries += [each for rule in RULES for each in SELECTOR.findall(rule["expr"])]
            empty = {query for query in queries if all(map(math.isnan, await values(query)))}
            empty = {each for each in empty if "_switch_" not in each}  # see test_switch.py
            assert empty == {'neutrality_lag_records{stage="sync"}'}  # it does not run here
            promtool("check", "metrics", stdin=(await service.get("/metrics")).text)

            # The notice has been firing since before the dead letter.
            assert await values('ALERTS{alertname="NeutralityTooFewPairs",alertstate="firing"}')
            await eventually(lambda: alertmanager.messages)
            sent = [alert for message in alertmanager.messages for alert in message]
            assert {alert["labels"]["alertname"] for alert in sent} == {"NeutralityDeadLetters"}
            assert "--stage enrichment" in sent[0]["annotations"]["action"]


def test_no_panel_shows_undefined_as_a_number():
    for panel in PANELS.values():
        assert not any("vector(0)" in query for query in queries_of(panel))
        if panel["type"] != "timeseries":  # a graph has a gap there
            mapping = panel["fieldConfig"]["defaults"]["mappings"][0]["options"]
            assert (mapping["match"], mapping["result"]["text"]) == ("nan", "undefined")
            assert all(target["instant"] for target in panel["targets"])  # never an older value
