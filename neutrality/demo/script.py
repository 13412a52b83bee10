"""The demo, step by step."""

import asyncio
import shutil
from functools import partial

from filelock import FileLock, Timeout
from prometheus_client import REGISTRY
from rich.live import Live

from neutrality.demo import screen
from neutrality.demo.platform import (
    EDITORIAL_SCORES,
    SAMPLE,
    play_platform,
    serve_site,
)
from neutrality.service import choose_agents, serve
from neutrality.settings import Settings
from schemas.errors import UserError
from schemas.scored import NeutralityScore
from streams.broker.node import free_port
from streams.broker.shared import local_node
from streams.cluster import Cluster
from streams.follower import follow, read_all
from streams.tasks import until_first
from streams.topics import Topic

# These get their defaults, so that the demo stays on loopback, needs no sign-in, and cannot reach
# a real cluster, repository or editor.
_NOT_TAKEN_OVER = (
    "kafka_",
    "brokers",
    "topic_prefix",
    "sync_",
    "routes",
    "public_url",
    "fetch",
    "host",
    "api_token",
    "editors",
    "proxy_header",
    "trusted_proxies",
)


async def run_demo(given: Settings, exit_when_done: bool) -> None:
    folder = given.data_dir / "demo"
    try:
        lock = FileLock(given.data_dir / "demo.lock").acquire(timeout=0)
    except Timeout:
        raise UserError("The demo is already running.") from None
    with lock:
        async with serve_site(screen.show_alert) as site_port:
            settings = _demo_settings(given, site_port)
            agents = choose_agents(settings)
            local_node(settings).stop()
            shutil.rmtree(folder, ignore_errors=True)
            screen.console.print("Starting Apache Kafka and the agents ...")
            show = partial(_show, site_port=site_port, exit_when_done=exit_when_done)
            await serve(settings, agents, show)


def _demo_settings(given: Settings, site_port: int) -> Settings:
    defaults = {
        name: field.get_default(call_default_factory=True)
        for name, field in Settings.model_fields.items()
        if name.startswith(_NOT_TAKEN_OVER)
    }
    own = {
        "data_dir": given.data_dir / "demo",
        "kafka_port": given.kafka_port if "kafka_port" in given.model_fields_set else free_port(),
        "partitions": 2,
        "fetch_allow": "127.0.0.1",
        "notify": f"json://127.0.0.1:{site_port}/webhook",
        "digest_seconds": 0,
    }
    return Settings.model_validate(dict(given) | defaults | own)


async def _show(settings: Settings, cluster: Cluster, site_port: int, exit_when_done: bool) -> None:
    screen.show_intro(settings.local_url, len(SAMPLE))
    await until_first(play_platform(cluster, site_port), _show_results(settings, cluster))
    if not exit_when_done:
        screen.show_addresses(settings.local_url)
        screen.console.print("The service keeps running. Press Ctrl-C to stop.")
        await asyncio.Event().wait()


async def _show_results(settings: Settings, cluster: Cluster) -> None:
    """Returns once every score is shown, every pair counted and every alert delivered."""
    scores: dict[str, NeutralityScore] = {}
    with Live(console=screen.console) as footer:
        async with follow(cluster, [Topic.SCORES]) as follower:
            while True:
                for record in await follower.poll(timeout=0.2):
                    score = NeutralityScore.model_validate_json(record.value)
                    if not scores:
                        screen.show_rater(score.rater, settings.uses_model)
                    scores[score.id] = score
                    screen.show_score(score, settings.alert_level)
                figures = _figures()
                footer.update(screen.agreement_line(figures))
                pairs = [
                    id for id in scores.keys() & EDITORIAL_SCORES if scores[id].level is not None
                ]
                if (
                    scores.keys() >= {each.id for each in SAMPLE}
                    and figures.get("neutrality_agreement_pairs", 0) >= len(pairs)
                    and await _all_delivered(cluster)
                ):
                    break
    screen.console.line(not screen.console.is_terminal)


def _figures() -> dict[str, float]:
    """The totals that /metrics serves."""
    return {
        sample.name: sample.value
        for family in REGISTRY.collect()
        for sample in family.samples
        if sample.labels == {"window": "all", "text": "verdict"}
    }


async def _all_delivered(cluster: Cluster) -> bool:
    waiting = {record.json()["alert_id"] async for record in read_all(cluster, Topic.ALERTS)}
    async for record in read_all(cluster, Topic.DELIVERIES):
        waiting -= set(record.json()["alert_ids"])
    return not waiting
