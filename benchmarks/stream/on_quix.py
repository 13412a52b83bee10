"""One stage on Quix Streams: `python -m benchmarks.stream.on_quix STAGE CHECKPOINT_SECONDS`.

Quix Streams processes synchronously, so a sink starts each record on an event loop beside it. The
checkpoint waits for all of them before it commits, which is what makes this lose nothing.
"""

import asyncio
import sys
import threading
from concurrent.futures import Future
from importlib import import_module

from quixstreams import Application
from quixstreams.sinks import BaseSink

from neutrality.cli.start import start
from streams.cluster import Cluster
from streams.records import Record


class StageSink(BaseSink):
    def __init__(self, cluster, stage, loop, producer) -> None:
        super().__init__()
        self._cluster, self._stage, self._loop, self._producer = cluster, stage, loop, producer
        self._started: list[Future] = []
        self._room = threading.Semaphore(stage.concurrency + 200)

    def add(self, value, key, timestamp, headers, topic, partition, offset) -> None:
        self._room.acquire()
        record = Record(self._stage.topic, partition, offset, timestamp, key, value)
        self._started.append(asyncio.run_coroutine_threadsafe(self._work(record), self._loop))

    async def _work(self, record: Record) -> None:
        for topic, event in await self._stage.handle(self._stage.decode(record)):
            self._producer.produce(
                self._cluster.topic_name(topic), event.model_dump_json(), event.id
            )
        self._room.release()

    def flush(self) -> None:
        for future in self._started:
            future.result()
        self._started.clear()
        self._producer.flush()


def main(name: str, checkpoint_seconds: float) -> None:
    settings = start()
    cluster = Cluster(settings)
    loop = asyncio.new_event_loop()
    opening = import_module(f"agents.{name}.agent").open_stage(settings, cluster)
    stage = loop.run_until_complete(opening.__aenter__())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    app = Application(
        settings.brokers,
        consumer_group=cluster.group_name(name),
        auto_offset_reset="earliest",
        auto_create_topics=False,
        commit_interval=checkpoint_seconds,
        loglevel="ERROR",
        producer_extra_config={"compression.type": "lz4"},
    )
    topic = app.topic(cluster.topic_name(stage.topic), value_deserializer="bytes")
    app.dataframe(topic).sink(StageSink(cluster, stage, loop, app.get_producer()))
    app.run()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
