"""`python -m benchmarks.stream [PART...]` runs the named parts, or all, on one new broker."""

import asyncio
import os
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from benchmarks.stream import operations, peers
from benchmarks.stream.rig import open_rig
from neutrality.logs import configure_logs
from streams.broker.node import Node, free_port
from tests.conftest import MAVEN_URL, foreign_settings

PARTS = {
    part.__name__: part
    for part in (
        peers.instant_model,
        peers.slow_model,
        peers.same_latency,
        operations.alert_latency,
        operations.scaling,
        operations.memory,
        operations.repeated_calls,
        operations.start_up,
    )
}


def main(names: list[str]) -> None:
    if unknown := set(names) - PARTS.keys():
        sys.exit(f"There is no part {min(unknown)}. The parts are: {', '.join(PARTS)}.")
    configure_logs("error")
    sys.stdout.reconfigure(line_buffering=True)
    for name in foreign_settings():
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        node = Node(Path(folder, "kafka"), free_port(), MAVEN_URL)
        node.launch()
        try:
            node.wait_until_serving()
            for name in names or PARTS:
                asyncio.run(PARTS[name](partial(open_rig, f"127.0.0.1:{node.port}", Path(folder))))
        finally:
            node.stop()


main(sys.argv[1:])
