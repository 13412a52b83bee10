"""Streams a workload through every fault in a seeded order, and then checks the outcome."""

import asyncio
import random
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

import krippendorff
import numpy as np
import pytest

from neutrality.cli.dead_letters.letters import open_letters
from neutrality.settings import Settings
from streams.cluster import Cluster
from streams.publisher import open_publisher
from streams.set_up import set_up_topics
from streams.topics import Topic
from tests.faults.rig import Rig, kill_nodes, start_nodes, three_nodes
from tests.faults.workload import POISON, make_workload
from tests.support.channels import webhook
from tests.support.kafka import events, latest
from tests.support.model_server import ModelServer, long_tailed

STAGES = ("enrichment", "rating", "scoring")
VERDICT = {"window": "all", "text": "verdict"}


@dataclass(frozen=True)
class Form:
    objects: int
    layout: tuple
    """The agents of each process."""
    mean_delay: float
    outage_seconds: float
    module: str = "neutrality"


SHORT = Form(600, (STAGES, STAGES, ("evaluation", "alerting")), mean_delay=0.4, outage_seconds=6)
LONG = Form(
    10_000,
    (*[(stage,) for stage in STAGES] * 2, ("evaluation",), ("alerting",)),
    mean_delay=2,
    outage_seconds=30,
)


async def run_scenario(seed, form, folder):
    """Raises AssertionError if anything is lost or wrong. Returns the counts of repeats."""
    nodes, load = three_nodes(folder), make_workload(seed, form.objects)
    shared = {
        "brokers": ",".join(f"127.0.0.1:{node.port}" for node in nodes.values()),
        "partitions": 4,
        "session_seconds": 5,
        "drain_seconds": form.mean_delay * 5,
        "digest_seconds": 0.01,
    }
    cluster = Cluster(Settings(data_dir=folder / "data", **shared))
    calls, delay_of = Counter(), long_tailed(form.mean_delay, seed)

    def delay(text):
        calls[text] += not model.outage  # a call that an outage turns away costs nothing
        return 0 if model.outage else delay_of(text)

    with ModelServer(delay) as model, webhook() as hook:
        environment = {f"NEUTRALITY_{name.upper()}": value for name, value in shared.items()} | {
            "OPENAI_BASE_URL": model.url,
            "NEUTRALITY_NOTIFY": hook.url,
            "NEUTRALITY_FETCH": "false",
            "module": form.module,
        }
        draw = random.Random(seed)
        rig = Rig(cluster, nodes, model, draw, form.layout, form.outage_seconds, environment)
        try:
            await start_nodes(nodes.values())
            await set_up_topics(cluster)
            for worker in rig.workers:
                worker.start()
            await _stream_through_faults(rig, load, form)
            await _check_scores(cluster, load)
            await _check_verdicts(cluster, load)
            await _check_agreement(rig, load)
            notifications = await _check_alerts(cluster, load, hook)
            await _check_that_no_worker_idles(rig)
        except AssertionError:
            for worker in rig.workers:
                print(worker.last_words())
            raise
        finally:
            for worker in rig.workers:
                if worker.process:
                    worker.kill()
            kill_nodes(nodes.values())
    asked = [count for text, count in calls.items() if "#L" in text]
    return {"texts": len(asked), "repeated calls": sum(asked) - len(asked), **notifications}


async def _stream_through_faults(rig, load, form):
    firsts = sorted({agents[0] for agents in form.layout})
    faults = [
        *(partial(rig.kill, agent) for agent in firsts),
        *(partial(rig.terminate, agent) for agent in firsts),
        rig.join_and_leave,
        rig.kill_all_brokers,
        rig.leader_failover,
        rig.model_outage,
        rig.full_disk,
        rig.delete_store,
        rig.restore_backup,
    ]
    rig.draw.shuffle(faults)
    shares = np.array_split(np.arange(len(load.messages)), len(faults))
    async with open_publisher(rig.cluster) as publisher:

        def send(index):
            topic, value = load.messages[index]
            return publisher.send_bytes(topic, None, value)  # with no key, order is lost too

        async def trickle(indexes, over):
            for index in indexes:
                await send(index)
                await asyncio.wait([over], timeout=1)

        for fault, share in zip(faults, shares, strict=True):
            await rig.all_ready()
            print(getattr(fault, "func", fault).__name__, *getattr(fault, "args", ()), flush=True)
            # A burst is in flight when the fault strikes, and more keeps coming while it lasts.
            await asyncio.gather(*map(send, share[:-25]))
            await asyncio.sleep(rig.draw.uniform(0, form.mean_delay * 2))
            striking = asyncio.create_task(fault())
            await asyncio.gather(striking, trickle(share[-25:], striking))
    await rig.all_ready()


async def _check_scores(cluster, load):
    """Every object has its latest score, and every poison message a dead letter."""

    async def wrong():
        newest = {}
        for event in sorted(await events(cluster, Topic.SCORES), key=lambda e: e["version"]):
            newest[event["id"]] = event
        found = {
            id: "deleted" if "deleted" in e else (e["texts"]["description"]["text"], e["level"])
            for id, e in newest.items()
        }
        truth = {id: (load.texts[id], load.levels[id]) for id in load.texts}
        truth |= dict.fromkeys(load.deleted, "deleted")
        return {id: found.get(id) for id in truth.keys() | found if found.get(id) != truth.get(id)}

    await _until_none(wrong, "objects without their latest score")

    async def unkept():
        letters = [letter async for letter in open_letters(cluster)]
        assert {letter.object_id for letter in letters} <= {
            None,
            "0",
            "no rater",
            "refusal",
            "cut_off",
        }
        kept = {each for letter in letters for each in (letter.object_id, letter.original)}
        return {"refusal", "cut_off", *(value for _, value in POISON)} - kept

    await _until_none(unkept, "poison messages without a dead letter")


async def _check_verdicts(cluster, load):
    """The verdict topic ends with each object's level, and no low one is out of sight."""

    async def wrong():
        found = await latest(cluster, Topic.VERDICTS)
        levels = {id: each["level"] if each else "deleted" for id, each in found.items()}
        truth = load.levels | dict.fromkeys(load.deleted, "deleted")
        differing = [id for id in truth.keys() | found if levels.get(id, "") != truth.get(id)]
        unseen = [
            id
            for id, each in found.items()
            if each and (each["level"] or 0) <= 2
            if not each["queue"] and each["editorial_score"] is None
        ]
        return sorted(differing + unseen)

    await _until_none(wrong, "wrong verdicts")


async def _check_agreement(rig, load):
    gold, level = np.array(load.pairs).T
    from_scratch = {
        "agreement_pairs": len(gold),
        "agreement_mae": np.abs(gold - level).mean(),
        "agreement_alpha_interval": krippendorff.alpha([gold, level]),
    }

    async def wrong():
        metric = await rig.worker_of("evaluation").metrics()
        served = {name: metric(name, **VERDICT) for name in from_scratch}
        return [(n, v) for n, v in served.items() if v != pytest.approx(from_scratch[n], abs=1e-9)]

    await _until_none(wrong, f"metrics that differ from {from_scratch}")


async def _check_alerts(cluster, load, hook):
    def notified():
        links = (re.findall(r"/item\?id=(\w+)", each["message"]) for each in hook.messages)
        return Counter(id for ids in links for id in ids)

    async def missing():
        return (load.must_alert | {"refusal"}) - notified().keys()

    await _until_none(missing, "alerts that never arrived")
    alerts = {each["alert_id"]: each["id"] for each in await events(cluster, Topic.ALERTS)}
    repeats = notified() - Counter(alerts.values())
    return {"alerts": len(alerts), "repeated notifications": repeats.total()}


async def _check_that_no_worker_idles(rig):
    """New objects reach every partition, so each agent of each worker must finish some."""

    async def finished():
        metrics = {worker: await worker.metrics() for worker in rig.workers}
        return {
            (worker.port, agent): metric("records_total", stage=agent)
            for worker, metric in metrics.items()
            for agent in worker.agents
        }

    async def idle():
        return [key for key, count in (await finished()).items() if count <= before[key]]

    before, last = await finished(), make_workload(0, 0)
    for n in range(60):
        last.publish(random.Random(n), f"last{n}")
    async with open_publisher(rig.cluster) as publisher:
        for topic, value in last.messages:
            await publisher.send_bytes(topic, None, value)
    await _until_none(idle, "workers that are alive but idle")
    assert all([(await worker.get("/healthz")).is_success for worker in rig.workers])


async def _until_none(find, what):
    """Wait while the list of what is wrong keeps changing."""
    last, unchanged = None, 0
    while found := await find():
        unchanged = unchanged + 1 if repr(found) == last else 0
        assert unchanged < 60, f"{len(found)} {what}: {str(found)[:500]}"
        last = repr(found)
        await asyncio.sleep(1.5)
