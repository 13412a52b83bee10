"""The product with its safeguards off: the same worker on Faust's own consumer.

It uses stock Faust as carefully as it can be used, with `noack` and an ack after the confirmed
send. Run it as `python -m tests.support.stock_faust run AGENT...`.
"""

import asyncio
import tempfile

import faust

from neutrality import service
from neutrality.cli import main
from streams.progress import tracked
from streams.publisher import open_publisher
from streams.records import Record
from streams.worker import Worker


async def run_stage(stage, cluster):
    app = faust.App(
        cluster.group_name(stage.name),
        broker=[f"kafka://{server}" for server in cluster.servers],
        broker_commit_interval=1,
        broker_heartbeat_interval=0.4,
        broker_session_timeout=cluster.settings.session_seconds,
        broker_rebalance_timeout=cluster.settings.session_seconds,
        datadir=tempfile.mkdtemp(dir=cluster.settings.data_dir),
        key_serializer="raw",
        value_serializer="raw",
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    with tracked(stage.name, cluster.settings.stall_seconds) as progress:
        async with open_publisher(cluster) as publisher:
            worker = Worker(stage, publisher, progress)

            @app.agent(app.topic(cluster.topic_name(stage.topic)))
            async def agent(stream):
                async for event in stream.noack().events():
                    record = Record.of(stage.topic, event.message)
                    in_ms = record._replace(timestamp=round(record.timestamp * 1000))
                    worker.submit(in_ms, event.ack)

            await app.start()
            progress.consuming = True
            try:
                await asyncio.shield(worker.failure)
            finally:
                await app.stop()


if __name__ == "__main__":
    service.run_stage = run_stage
    main()
