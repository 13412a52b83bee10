"""Runs a command's coroutine so that a signal ends it in good order."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_until_stopped(work: Coroutine[Any, Any, None]) -> bool:
    """The first signal cancels `work` and lets it clean up. A second one ends the process.

    Returns whether `work` came to its own end.
    """

    async def main() -> bool:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

        def stop() -> None:
            task.cancel()
            for each in _STOP_SIGNALS:
                signal.signal(each, signal.SIG_DFL)

        for each in _STOP_SIGNALS:
            if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(each, stop)
        with suppress(asyncio.CancelledError):
            await task
        return not task.cancelled()

    # Not uvloop: it raises RuntimeError on a write to a broken connection, which silently ends
    # aiokafka's background tasks, so that a worker never recovers from a broker's crash.
    return asyncio.run(main())
