import sys

import pytest

from tests.faults.scenario import SHORT, run_scenario


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of another process")
@pytest.mark.timeout(600)
async def test_nothing_is_lost_through_every_fault(tmp_path):
    counts = await run_scenario(1, SHORT, tmp_path)
    print(counts)
    assert counts["alerts"] > 20
