"""A Faust app whose records come from `GroupConsumer`. All use of Faust's private names is here.

Faust's own consumer loses records when many slow calls are in flight: it commits past an
unfinished record, and drops those it holds at a rebalance. docs/delivery.md has the list. So the
app keeps Faust's topics, streams and agents, and gets a consumer that does neither.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from weakref import WeakSet

import faust
import mode
from faust.app import BootStrategy
from faust.types import TP, ConsumerMessage, Message

from streams.cluster import Cluster
from streams.consumer import Fetched
from streams.records import Record
from streams.topics import Topic

Submit = Callable[[Record, Callable[[], object]], None]


class RunningAgent(NamedTuple):
    deliver: Callable[[Fetched], Awaitable[None]]
    crashed: Callable[[], Awaitable[None]]
    """Waits until the app crashes, and raises the cause."""


@asynccontextmanager
async def faust_agent(
    cluster: Cluster, name: str, topic: Topic, submit: Submit
) -> AsyncIterator[RunningAgent]:
    """Run one Faust app with one agent, which calls `submit` with each record and its ack."""
    app = _App(
        cluster.group_name(name),
        agent_supervisor=mode.CrashingSupervisor,
        key_serializer="raw",
        value_serializer="raw",
        stream_buffer_maxsize=2**20,  # never reached: our consumer bounds the records in hand
        web_enabled=False,
    )
    # Faust needs no partitions of its own: our consumer tracks their offsets.
    source = TP(cluster.topic_name(topic), 0)

    # A stream takes one record per turn of the event loop, which would leave nothing to batch.
    # Order holds, since no actor waits between taking a record and submitting it.
    @app.agent(app.topic(source.topic), name=name, concurrency=32)
    async def agent(stream: Any) -> None:
        async for event in stream.noack().events():
            fetched = event.message.fetched
            if not fetched.assignment.is_revoked:
                submit(fetched.record, event.ack)

    async def deliver(fetched: Fetched) -> None:
        await app.topics.on_message(_Message(source, fetched))

    async def crashed() -> None:
        await app._crashed.wait()
        raise app.crash_reason or RuntimeError("the Faust app crashed")

    await app.start()
    try:
        await app.topics._update_indices()  # type: ignore[attr-defined]
        await app.topics.on_partitions_assigned({source})
        app.flow_control.resume()
        yield RunningAgent(deliver, crashed)
    finally:
        await app.stop()


class _Message(ConsumerMessage):
    __slots__ = ("fetched",)

    def __init__(self, tp: TP, fetched: Fetched) -> None:
        record = fetched.record
        super().__init__(
            *tp, record.offset, record.timestamp / 1000, 0, [], record.key, record.value, None,
            tp=tp, generation_id=0,
        )  # fmt: skip
        self.fetched = fetched


class _Acks(mode.Service):
    """What Faust's streams need of a consumer."""

    def __init__(self) -> None:
        super().__init__()
        self.unacked = self._unacked_messages = WeakSet[Message]()

    def ack(self, message: _Message) -> bool:
        message.acked = True
        message.fetched.store_offset()
        return True

    async def on_task_error(self, error: BaseException) -> None:
        pass

    def on_buffer_full(self, tp: TP) -> None:
        pass

    on_buffer_drop = on_buffer_full


class _AgentsOnly(BootStrategy):
    def server(self) -> Iterable[mode.ServiceT]:
        return self.agents()


class _App(faust.App):
    """Without Faust's producer, which only enqueues, and its tables, files and web server."""

    BootStrategy = _AgentsOnly

    def _new_consumer(self) -> Any:
        return _Acks()

    async def on_first_start(self) -> None:
        pass

    on_started = on_stop = on_first_start
