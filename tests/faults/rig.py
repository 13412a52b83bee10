"""Three brokers, the workers, a model and a webhook, and the faults that can befall them."""

import asyncio
import sqlite3
from contextlib import closing

import psutil
from aiokafka.admin import AIOKafkaAdminClient

from agents.evaluation.store.connection import store_path
from streams.broker.node import Node, free_port, new_cluster_id
from streams.cluster import through_outages
from streams.topics import Topic
from tests.conftest import MAVEN_URL
from tests.support.kafka import eventually
from tests.support.service import Service


def three_nodes(folder):
    cluster_id = new_cluster_id()
    ports = {id: (free_port(), free_port()) for id in (1, 2, 3)}
    voters = ",".join(f"{id}@127.0.0.1:{controller}" for id, (_, controller) in ports.items())
    nodes = {}
    for id, (port, controller) in ports.items():
        overrides = {
            "node.id": id,
            "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
            "controller.quorum.voters": voters,
            "offsets.topic.replication.factor": 3,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        }
        nodes[id] = Node(folder / f"kafka-{id}", port, MAVEN_URL, overrides, cluster_id)
    return nodes


async def start_nodes(nodes):
    await asyncio.gather(*(asyncio.to_thread(node.launch) for node in nodes))
    await asyncio.gather(*(asyncio.to_thread(node.wait_until_serving) for node in nodes))


def kill_nodes(nodes):
    for node in nodes:
        if process := node.process():
            process.kill()
            process.wait()


class Rig:
    """Each fault is a method. It returns once its cause is over, not once all has recovered."""

    def __init__(self, cluster, nodes, model, draw, layout, outage_seconds, environment):
        self.cluster, self.nodes, self.model, self.draw = cluster, nodes, model, draw
        self.outage_seconds = outage_seconds
        self._environment = environment
        self.workers = [self._new_worker(agents) for agents in layout]
        self.store = store_path(cluster.settings.data_dir)
        self._backup = self.store.with_name("backup.sqlite")

    def _new_worker(self, agents):
        """Each has a disk of its own, so that a shared cache cannot hide a repeated call."""
        folder = self.cluster.settings.data_dir
        if "evaluation" not in agents:
            folder /= f"worker-{self.draw.getrandbits(32)}"
        folder.mkdir(parents=True, exist_ok=True)
        return Service(*agents, **self._environment, NEUTRALITY_DATA_DIR=folder)

    def worker_of(self, agent):
        return self.draw.choice([each for each in self.workers if agent in each.agents])

    async def all_ready(self):
        for worker in self.workers:
            await eventually(worker.is_ready, timeout=180)

    async def kill(self, agent):
        worker = self.worker_of(agent)
        worker.kill()
        worker.start()

    async def terminate(self, agent):
        worker = self.worker_of(agent)
        await worker.stop()
        worker.start()

    async def join_and_leave(self):
        async with self._new_worker(["enrichment", "rating", "scoring"]) as extra:
            await asyncio.sleep(3)
            await extra.stop()

    async def kill_all_brokers(self):
        kill_nodes(self.nodes.values())
        await start_nodes(self.nodes.values())

    async def leader_failover(self):
        """The leader stays dead until scores flow again without it."""
        leader = await through_outages(self._leader)
        kill_nodes([self.nodes[leader]])

        async def has_successor():
            return await through_outages(self._leader) not in (leader, -1)

        async def scored():
            return sum(
                [(await each.metrics())("records_total", stage="scoring") for each in self.workers]
            )

        async def scores_flow():
            return await scored() > before

        await eventually(has_successor, timeout=120)
        before = await scored()
        await eventually(scores_flow, timeout=180)
        await start_nodes([self.nodes[leader]])

    async def _leader(self):
        async with self.cluster.connect(AIOKafkaAdminClient) as admin:
            [topic] = await admin.describe_topics([self.cluster.topic_name(Topic.ENRICHED)])
        return min(topic["partitions"], key=lambda each: each["partition"])["leader"]

    async def model_outage(self):
        self.model.outage = self.draw.choice(["503", "quota", "500", "disconnect"])
        await asyncio.sleep(self.outage_seconds)
        self.model.outage = None

    async def full_disk(self):
        """With a file size limit of 0, every write to the store fails as on a full disk."""
        worker = self.worker_of("evaluation")
        process = psutil.Process(worker.process.pid)
        soft, hard = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, hard))
        await asyncio.sleep(5)
        if worker.process.poll() is None:
            process.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))
        else:
            assert worker.process.returncode != 0
            worker.start()

    async def delete_store(self):
        self._remove_store()

    async def restore_backup(self):
        with closing(sqlite3.connect(self.store)) as live:
            live.execute("VACUUM INTO ?", [str(self._backup)])
        await asyncio.sleep(3)
        worker = self.worker_of("evaluation")
        await worker.stop()
        self._remove_store()
        self._backup.rename(self.store)
        worker.start()

    def _remove_store(self):
        for file in self.store.parent.glob(f"{self.store.name}*"):
            file.unlink()
