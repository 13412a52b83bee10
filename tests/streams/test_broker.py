import http.server
import os
import socket
import subprocess
import sys
import threading

import psutil
import pytest

from neutrality.settings import Settings
from schemas.errors import UserError
from streams.broker.downloads import java, kafka_jars
from streams.broker.node import Node, free_port
from streams.broker.shared import local_node, open_cluster, watch_local_broker
from streams.cluster import Cluster
from streams.set_up import set_up_topics
from streams.topics import Topic
from tests.conftest import MAVEN_URL
from tests.streams.test_runner import SINK, SOURCE, instant, running, stage
from tests.support.kafka import events, send

HOLD_THE_BROKER = """
import asyncio
from neutrality.settings import Settings
from streams.broker.shared import open_cluster

async def main():
    async with open_cluster(Settings()):
        print("up", flush=True)
        await asyncio.sleep(300)

asyncio.run(main())
"""


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setenv("NEUTRALITY_KAFKA_PORT", str(free_port()))
    monkeypatch.setenv("NEUTRALITY_MAVEN_URL", MAVEN_URL)
    monkeypatch.setenv("NEUTRALITY_PARTITIONS", "1")
    settings = Settings()
    yield settings
    local_node(settings).stop()


async def test_the_local_broker_keeps_its_data_outlives_a_kill_and_stops_last(settings):
    node = local_node(settings)
    with subprocess.Popen([sys.executable, "-c", HOLD_THE_BROKER], stdout=subprocess.PIPE) as first:
        try:
            assert first.stdout.readline() == b"up\n"
            async with open_cluster(settings) as cluster:
                await send(cluster, Topic.ALERTS, {"id": "kept"})
            listening = [c for c in node.process().net_connections() if c.status == "LISTEN"]
            assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
            with pytest.raises(UserError, match="in use on another port"):
                async with open_cluster(settings.model_copy(update={"kafka_port": free_port()})):
                    pass
        finally:
            first.kill()
    left_over = node.process()
    async with open_cluster(settings):
        assert node.process() == left_over
    assert node.process() is None
    async with open_cluster(settings) as cluster:
        assert await events(cluster, Topic.ALERTS) == [{"id": "kept"}]
        node.process().kill()
        with pytest.raises(UserError, match="The local Kafka has stopped"):
            await watch_local_broker(settings)


async def test_a_taken_port_is_named(settings):
    with (
        socket.create_server(("127.0.0.1", settings.kafka_port)),
        pytest.raises(UserError, match=f"Port {settings.kafka_port} is taken"),
    ):
        async with open_cluster(settings):
            pass


def test_a_reused_pid_is_not_taken_for_the_broker(settings):
    node = local_node(settings)
    node.folder.mkdir(parents=True)
    (node.folder / "pid").write_text(str(os.getpid()))
    node.stop()
    assert node.process() is None
    assert psutil.Process().is_running()


@pytest.mark.parametrize(
    ("status", "cause"), [(200, "checksum"), (404, "HTTP 404"), (0, "Connect")]
)
def test_a_failed_download_is_one_sentence_and_caches_nothing(tmp_path, status, cause):
    class Mirror(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"not the jar")

    with http.server.HTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        port = mirror.server_port if status else free_port()
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        with pytest.raises(UserError, match=f"Cannot download .*{cause}.*NEUTRALITY_MAVEN_URL"):
            kafka_jars(f"http://127.0.0.1:{port}", tmp_path)
        mirror.shutdown()
    assert not list(tmp_path.glob("*.jar"))


def test_a_java_that_is_too_old_is_not_used(tmp_path, monkeypatch):
    old = tmp_path / "java"
    old.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0\"' >&2\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CJDK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CJDK_INDEX_URL", f"https://127.0.0.1:{free_port()}/index.json")
    with pytest.raises(UserError, match="needs Java 17 or newer, and downloading it failed"):
        java()


async def test_a_cluster_with_tls_and_sasl(tmp_path):
    key, certificate, both = (tmp_path / name for name in ("key.pem", "cert.pem", "both.pem"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=kafka -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    both.write_text(key.read_text() + certificate.read_text())
    port, controller = free_port(), f"127.0.0.1:{free_port()}"
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    secured = {
        "listeners": f"SASL_SSL://127.0.0.1:{port},CONTROLLER://{controller}",
        "listener.security.protocol.map": "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
        "controller.quorum.voters": f"1@{controller}",
        "inter.broker.listener.name": "SASL_SSL",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{login} username="worker" password="right" user_worker="right";'
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": both,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificate,
        "listener.name.sasl_ssl.ssl.client.auth": "required",
    }
    right = {
        "brokers": f"127.0.0.1:{port}",
        "partitions": 1,
        "kafka_user": "worker",
        "kafka_password": "right",
        "kafka_ca_file": certificate,
        "kafka_cert_file": both,
    }
    node = Node(tmp_path / "kafka", port, MAVEN_URL, secured)
    node.launch()
    try:
        node.wait_until_serving()
        async with open_cluster(Settings(**right)) as cluster, running(stage(instant), cluster):
            await send(cluster, SOURCE, {"id": "a"})
            assert [each["id"] for each in await events(cluster, SINK, 1)] == ["a"]
        for wrong in (
            {"kafka_password": "wrong"},
            {"kafka_ca_file": None},
            {"kafka_cert_file": None},
            {"kafka_cert_file": certificate},
        ):
            with pytest.raises(UserError, match="TLS"):
                await set_up_topics(Cluster(Settings(**right | wrong)))
    finally:
        node.process().kill()


def test_no_port_is_given_twice():
    ports = [free_port() for _ in range(600)]  # the system alone would repeat some
    assert len(set(ports)) == len(ports)
