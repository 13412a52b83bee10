"""One Kafka process in KRaft mode, with all of its files in one folder."""

import base64
import os
import socket
import subprocess
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from schemas.errors import UserError
from streams.broker.downloads import java, kafka_jars

_JVM_OPTIONS = (
    "-Xms128m",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # starts faster, and leaves the cores to the agents
    "-Djava.net.preferIPv4Stack=true",
    f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties')}",
)
_START_SECONDS = 120
_STOP_SECONDS = 30
_given_ports: set[int] = set()


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


def free_port(other_than: int = 0) -> int:
    """Never the same twice: the system may offer a port again before its taker has bound it."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = int(server.getsockname()[1])
        if port != other_than and port not in _given_ports:
            _given_ports.add(port)
            return port


@dataclass(frozen=True)
class Node:
    folder: Path
    """An absolute path."""
    port: int
    maven_url: str
    overrides: Mapping[str, object] = field(default_factory=dict)
    """Kafka settings that differ from a lone node's."""
    cluster_id: str = field(default_factory=new_cluster_id)
    """Used on the first start only."""

    @property
    def log_file(self) -> Path:
        return self.folder / "kafka.log"

    @property
    def _config_file(self) -> Path:
        return self.folder / "server.properties"

    def process(self) -> psutil.Process | None:
        """The process that runs on this folder, whoever started it."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int((self.folder / "pid").read_text()))
            if str(self._config_file) in process.cmdline():  # pids are reused
                return process
        return None

    def is_serving(self) -> bool:
        if not self.process() or b"Kafka Server started" not in self.log_file.read_bytes():
            return False
        return f"://127.0.0.1:{self.port}," in self._config_file.read_text()

    def launch(self) -> None:
        """Start the process, and return without waiting for it."""
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except OSError as error:
            raise UserError(
                f"Port {self.port} is taken, so the local Kafka cannot start: "
                "stop what uses it, or set NEUTRALITY_KAFKA_PORT."
            ) from error
        class_path = os.pathsep.join(map(str, kafka_jars(self.maven_url)))
        jvm = [str(java()), *_JVM_OPTIONS, "-cp", class_path]
        self.folder.mkdir(parents=True, exist_ok=True)
        self._config_file.write_text(self._properties())
        with self.log_file.open("wb") as log:
            if not (self.folder / "data" / "meta.properties").exists():
                tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={self.cluster_id}"]
                command = [*jvm, *tool, f"--config={self._config_file}"]
                if subprocess.run(command, cwd=self.folder, stdout=log, stderr=log).returncode:
                    raise self._failure()
            # In a session of its own, Ctrl-C does not reach it before the agents have drained.
            process = subprocess.Popen(
                [*jvm, "kafka.Kafka", str(self._config_file)],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(str(process.pid))

    def wait_until_serving(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            time.sleep(0.05)
            if self.is_serving():
                return
            if not self.process() or time.monotonic() > deadline:
                self.stop()
                raise self._failure()

    def stop(self) -> None:
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                deadline = time.monotonic() + _STOP_SECONDS
                while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                    if time.monotonic() > deadline:
                        process.kill()
                    time.sleep(0.05)

    def _failure(self) -> UserError:
        return UserError(f"The local Kafka did not start: its log is {self.log_file}.")

    def _properties(self) -> str:
        controller = f"127.0.0.1:{free_port(other_than=self.port)}"
        properties = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://127.0.0.1:{self.port},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": "data",
            "log.flush.interval.ms": 1000,  # no replica covers for a power cut
            "log.flush.scheduler.interval.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8_000_000,
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "offsets.retention.minutes": 10 * 365 * 24 * 60,  # a long stop must not redo all work
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            **self.overrides,
        }
        return "".join(f"{name}={value}\n" for name, value in properties.items())
