"""Running coroutines side by side."""

import asyncio
from collections.abc import Awaitable


async def until_first(*work: Awaitable[object]) -> None:
    """Run all until one ends, then cancel the others and wait for them.

    Unlike a TaskGroup, this raises the first error as it is, not inside an ExceptionGroup.
    """
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        if task.cancelled():  # not by us, and passing it on would end the process with status 0
            raise RuntimeError(f"{task!r} was cancelled from within")
        task.result()
