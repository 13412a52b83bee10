import asyncio
import time
from email.utils import formatdate
from functools import partial

import pytest

from schemas.errors import Fault
from streams.retry import Retrier, retry_after


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("2", 2), ("0.5", 0.5), ("86400", 900), ("soon", None), ("-1", None), ("nan", None)],
)
def test_retry_after_in_seconds(given, seconds):
    assert retry_after({"retry-after": given}) == seconds


def test_retry_after_as_a_date():
    given = formatdate(time.time() + 600, usegmt=True)
    assert retry_after({"retry-after": given}) == pytest.approx(600, abs=30)


async def test_slow_calls_from_before_an_outage_do_not_blame_a_record():
    retrier, failures = Retrier(first_pause=0.02, longest_pause=0.02), 0

    async def in_the_outage():
        nonlocal failures
        if (failures := failures + 1) < 20:
            raise Fault("500")
        return "rated"

    slow = [retrier.call(partial(asyncio.sleep, n / 100)) for n in range(40)]
    *_, result = await asyncio.gather(*slow, retrier.call(in_the_outage))
    assert result == "rated"
