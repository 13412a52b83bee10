"""Works on many rows at once, and hands the results on in the rows' order."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

WINDOW = 4096
"""How many results may wait behind a slow one. This is what bounds the memory."""


async def in_order(
    items: Iterable[T], work: Callable[[T], Awaitable[R]], concurrency: int
) -> AsyncGenerator[list[R]]:
    """The results of `work`, in lists of those that are ready. Use it with `aclosing`.

    Calls start in order. An error, from `work` or `items`, comes after the results before it.
    """
    loop = asyncio.get_running_loop()
    slots, room = threading.Semaphore(concurrency), threading.Semaphore(concurrency + WINDOW)
    started: deque[asyncio.Future[R]] = deque()
    changed = asyncio.Event()
    ended: asyncio.Future[None] = loop.create_future()

    def start(item: T) -> None:
        if not ended.done():
            started.append(asyncio.ensure_future(work(item)))
            started[-1].add_done_callback(finish)

    def finish(_: object) -> None:
        slots.release()
        changed.set()

    def end(error: Exception | None) -> None:
        if not ended.done():
            ended.set_exception(error) if error else ended.set_result(None)
            changed.set()

    def read() -> None:
        failure = None
        try:
            for item in items:
                room.acquire()
                slots.acquire()
                if ended.done():
                    return
                loop.call_soon_threadsafe(start, item)
        except Exception as error:
            failure = error
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(end, failure)

    # A pipe may block for good, so this thread must hold up neither the loop nor the exit.
    threading.Thread(target=read, daemon=True).start()
    try:
        while started or not ended.done():
            changed.clear()
            ready = []
            while started and started[0].done() and not started[0].exception():
                ready.append(started.popleft().result())
            if ready:
                yield ready
                room.release(len(ready))
            elif started and started[0].done():
                await started[0]
            else:
                await changed.wait()
        await ended
    finally:
        ended.cancel()
        for each in started:
            each.cancel()
        room.release()
        await asyncio.gather(ended, *started, return_exceptions=True)
