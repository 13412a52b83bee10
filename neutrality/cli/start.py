"""What a command does first."""

import gc
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any

from schemas.errors import UserError

if TYPE_CHECKING:
    from neutrality.settings import Settings
    from streams.cluster import Cluster


def start(**flags: Any) -> "Settings":
    """Load the settings and set up logging. Flags that are None were not given."""
    from neutrality.logs import configure_logs
    from neutrality.settings import load_settings

    settings = load_settings(**flags)
    configure_logs(settings.log_level)
    collect_garbage_less_often()
    return settings


def collect_garbage_less_often() -> None:
    """With hundreds of records in flight, Python's default of 700 walks them again and again."""
    gc.set_threshold(50_000)


def on_cluster(settings: "Settings", work: Callable[["Cluster"], Awaitable[None]]) -> None:
    """Do some work on Kafka. If the local broker is started for it, a signal stops that too."""
    from streams.broker.shared import open_cluster

    async def connected() -> None:
        async with open_cluster(settings) as cluster:
            await work(cluster)

    run_to_the_end(connected())


def run_to_the_end(work: Coroutine[Any, Any, None]) -> None:
    """A signal lets `work` clean up, and the command fails."""
    from neutrality.signals import run_until_stopped

    if not run_until_stopped(work):
        raise UserError("Stopped before the work was done.")
