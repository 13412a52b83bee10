import asyncio

import pytest
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest

from neutrality.signals import run_until_stopped


@pytest.mark.parametrize("turns", range(4))
def test_the_event_loop_reports_a_broken_connection_as_aiokafka_expects(brokers, turns):
    async def send_after_a_reset():
        host, port = brokers.split(":")
        connection = await create_conn(host, int(port))
        connection._writer.transport.abort()
        for _ in range(turns):
            await asyncio.sleep(0)
        await connection.send(MetadataRequest([]))

    with pytest.raises(KafkaConnectionError):
        run_until_stopped(send_after_a_reset())
