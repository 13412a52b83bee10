"""`neutrality run` as a process of its own."""

import os
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from streams.broker.node import free_port
from tests.support.kafka import eventually


class Service:
    """Some agents in one process. `module` is what is run in place of the product's command."""

    def __init__(self, *agents, module="neutrality", **environment):
        self.agents = agents
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = deque(maxlen=200)
        self.process = None
        self._command = [sys.executable, "-m", module, "run", *agents]
        root = Path(__file__).parents[2]
        own = {"NEUTRALITY_PORT": self.port, "PYTHONPATH": root, **environment}
        self._environment = {name: str(value) for name, value in own.items()}

    async def __aenter__(self):
        self.start()
        try:
            await eventually(self.is_ready, timeout=90)
        except BaseException:
            self.kill()
            raise
        return self

    async def __aexit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(
            self._command, env=os.environ | self._environment, stderr=subprocess.PIPE, text=True
        )
        self._reader = threading.Thread(
            target=self._keep_log, args=[self.process.stderr], daemon=True
        )
        self._reader.start()
        return self

    def _keep_log(self, stderr):
        with stderr:
            for line in stderr:
                self.log.append(line)

    def kill(self):
        self.process.kill()
        self.process.wait()

    async def stop(self):
        """SIGTERM, which must end it cleanly."""
        self.process.terminate()
        await eventually(lambda: self.process.poll() is not None, timeout=90)
        assert self.process.returncode == 0, self.last_words()

    def last_words(self):
        self._reader.join(timeout=1)
        return f"{self.agents}, exit status {self.process.poll()}:\n" + "".join(self.log)[-4000:]

    async def get(self, path):
        async with httpx.AsyncClient(verify=False, timeout=30) as client:
            return await client.get(self.url + path)

    async def is_ready(self):
        assert self.process.poll() is None, self.last_words()
        try:
            return (await self.get("/readyz")).is_success
        except httpx.TransportError:
            return False

    async def metrics(self):
        """A function that sums a metric's samples with the given labels."""
        families = text_string_to_metric_families((await self.get("/metrics")).text)
        samples = [sample for family in families for sample in family.samples]
        return lambda name, **labels: sum(
            sample.value
            for sample in samples
            if sample.name == f"neutrality_{name}" and labels.items() <= sample.labels.items()
        )
