"""The long form of the fault suite: `python -m tests.faults.long SEED...`."""

import argparse
import asyncio
import os
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from neutrality.logs import configure_logs
from tests.conftest import foreign_settings
from tests.faults.scenario import LONG, run_scenario


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--outage-seconds", type=float, default=LONG.outage_seconds)
    parser.add_argument("--stock-faust", action="store_true", help="switch the safeguards off")
    options = parser.parse_args()
    form = replace(LONG, outage_seconds=options.outage_seconds)
    if options.stock_faust:
        form = replace(form, module="tests.support.stock_faust")
    configure_logs("error")
    for name in foreign_settings():
        del os.environ[name]
    for seed in options.seeds:
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            counts = asyncio.run(run_scenario(seed, form, Path(folder)))
        print(f"seed {seed} passed in {time.monotonic() - started:.0f} s: {counts}", flush=True)


if __name__ == "__main__":
    main()
