"""The Kafka cluster: how to connect, and what its topics and groups are called."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, KafkaTimeoutError

from schemas.errors import KafkaUnreachable, Outage, UserError
from streams import aiokafka_fixes
from streams.retry import Retrier
from streams.settings import KafkaSettings
from streams.topics import Topic

T = TypeVar("T")

_CLOSE_SECONDS = 5

FETCHING = {
    "auto_offset_reset": "earliest",
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "max_partition_fetch_bytes": 256_000,  # bounds memory; a larger record still comes, alone
    "fetch_max_wait_ms": 100,
}


async def through_outages(call: Callable[[], Awaitable[T]]) -> T:
    """Repeat a call to Kafka until it is answered. Raises what Kafka refuses for good."""

    async def attempt() -> T:
        try:
            return await call()
        except (KafkaError, KafkaUnreachable) as error:
            if isinstance(error, KafkaUnreachable | KafkaTimeoutError) or error.retriable:
                raise Outage(f"Kafka: {error!r}") from error
            raise

    return await Retrier(first_pause=0.1, longest_pause=5).call(attempt)


@dataclass(frozen=True)
class Cluster:
    settings: KafkaSettings

    @property
    def servers(self) -> list[str]:
        brokers = self.settings.brokers or f"127.0.0.1:{self.settings.kafka_port}"
        return [server.strip() for server in brokers.split(",")]

    def topic_name(self, topic: Topic) -> str:
        return self.settings.topic_prefix + topic

    def topic_named(self, name: str) -> Topic:
        return Topic(name.removeprefix(self.settings.topic_prefix))

    def group_name(self, agent: str) -> str:
        return f"{self.settings.topic_prefix}neutrality-{agent}"

    def membership(self, agent: str) -> dict[str, Any]:
        """aiokafka's options for a member of an agent's consumer group."""
        session_ms = int(self.settings.session_seconds * 1000)
        return {
            "group_id": self.group_name(agent),
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": session_ms // 10,
            "max_poll_interval_ms": 2**31 - 1,  # waiting out an outage is no reason to leave
        }

    @cached_property
    def security(self) -> dict[str, Any]:
        """aiokafka's options for TLS and SASL."""
        settings = self.settings
        options: dict[str, Any] = {"security_protocol": "PLAINTEXT"}
        if settings.uses_tls:
            try:
                context = ssl.create_default_context(cafile=settings.kafka_ca_file)
                if settings.kafka_cert_file:
                    context.load_cert_chain(settings.kafka_cert_file)
            except ssl.SSLError as error:
                raise UserError(
                    "Cannot read the TLS files: NEUTRALITY_KAFKA_CA_FILE needs a certificate, and "
                    "NEUTRALITY_KAFKA_CERT_FILE a certificate with its key, both as PEM."
                ) from error
            options = {"security_protocol": "SSL", "ssl_context": context}
        if settings.kafka_user:
            options |= {
                "security_protocol": f"SASL_{options['security_protocol']}",
                "sasl_mechanism": settings.kafka_sasl_mechanism,
                "sasl_plain_username": settings.kafka_user,
                "sasl_plain_password": settings.kafka_password.get_secret_value(),
            }
        return options

    @asynccontextmanager
    async def connect(self, client_type: Any, *topics: str, **options: Any) -> AsyncIterator[Any]:
        """A started aiokafka client. Raises KafkaUnreachable."""
        client = client_type(*topics, bootstrap_servers=self.servers, **self.security, **options)
        try:
            try:
                await client.start()
            except KafkaError as error:
                raise KafkaUnreachable(
                    f"Cannot connect to Kafka at {','.join(self.servers)}: check the address, "
                    f"TLS and SASL settings ({type(error).__name__})."
                ) from error
            yield client
        finally:
            with suppress(TimeoutError):  # with Kafka down, a producer would try to flush for ever
                async with asyncio.timeout(_CLOSE_SECONDS):
                    await _close(client)

    @asynccontextmanager
    async def await_connection(
        self, client_type: Any, *topics: str, **options: Any
    ) -> AsyncIterator[Any]:
        """Like `connect`, but it waits out an outage. For use once the cluster has answered."""
        async with AsyncExitStack() as stack:
            yield await through_outages(
                lambda: stack.enter_async_context(self.connect(client_type, *topics, **options))
            )

    async def identity(self) -> str:
        """Differs wherever offsets mean something else: on another cluster or prefix."""
        async with self.connect(AIOKafkaAdminClient) as admin:
            return f"{(await admin.describe_cluster())['cluster_id']}/{self.settings.topic_prefix}"


async def _close(client: Any) -> None:
    if isinstance(client, AIOKafkaConsumer):
        await aiokafka_fixes.stop(client)
    else:
        await (client.close if isinstance(client, AIOKafkaAdminClient) else client.stop)()
