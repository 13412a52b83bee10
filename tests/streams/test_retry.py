import time
from email.utils import formatdate

import pytest

from streams.retry import retry_after


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("2", 2), ("0.5", 0.5), ("86400", 900), ("soon", None), ("-1", None), ("nan", None)],
)
def test_retry_after_in_seconds(given, seconds):
    assert retry_after({"retry-after": given}) == seconds


def test_retry_after_as_a_date():
    given = formatdate(time.time() + 600, usegmt=True)
    assert retry_after({"retry-after": given}) == pytest.approx(600, abs=30)
