"""CPU time of a model call, with 256 in flight: `python -m benchmarks.calls`.

The model is the test server, in another process, and answers at once.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import openai

from agents.rating.chat import Requests
from agents.rating.protocols import load_protocol
from agents.rating.rater import open_rater, rate_object
from agents.rating.settings import RatingSettings
from schemas.enriched import EnrichedObject

CALLS, IN_FLIGHT = 2000, 256
TEXT = "Ein Dreieck hat drei Seiten, und die Summe seiner Innenwinkel beträgt 180 Grad. " * 6


async def cpu_ms(call: Callable[[int], Awaitable[object]]) -> float:
    numbers = iter(range(CALLS))

    async def work() -> None:
        for number in numbers:
            await call(number)

    await call(-1)
    start = time.process_time()
    await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))
    return (time.process_time() - start) / CALLS * 1000


async def measure(settings: RatingSettings) -> None:
    async with open_rater(settings) as rater:
        for name in ("rating a text: call, checks and cache", "rating a cached text"):
            took = await cpu_ms(
                lambda n: rate_object(rater, EnrichedObject(id="a", description=f"{n}. {TEXT}"))
            )
            print(f"{took:5.2f} ms  {name}")
    request = Requests(settings, load_protocol(settings)).build(json.dumps({"text": TEXT}))
    body = json.loads(request.body)
    async with openai.AsyncOpenAI(base_url=settings.openai_base_url, api_key="none") as client:
        took = await cpu_ms(lambda n: client.chat.completions.create(**body))
        print(f"{took:5.2f} ms  the call alone, through the stock client's create()")


def main() -> None:
    command = [sys.executable, "-m", "tests.support.model_server"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            asyncio.run(measure(RatingSettings(openai_base_url=url, data_dir=Path(folder))))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
