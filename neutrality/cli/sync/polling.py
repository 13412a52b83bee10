"""The poller as a process of its own."""

import asyncio
import sys

from agents.edu_sharing.poller import Poller, open_poller
from neutrality.settings import Settings
from schemas.errors import UserError
from streams.broker.shared import open_cluster
from streams.tasks import until_first


async def poll(settings: Settings, once: bool) -> None:
    if not settings.sync_url:
        raise UserError("Give the repository's address, or set NEUTRALITY_SYNC_URL.")
    async with open_cluster(settings) as cluster, open_poller(settings, cluster) as poller:
        if once:
            await until_first(_one_round(poller), _give_up(poller, settings))
        else:
            await poller.follow()


async def _one_round(poller: Poller) -> None:
    await poller.catch_up()
    await poller.rescan_if_due()
    print(f"Published {poller.outcomes['published']:,} learning objects.", file=sys.stderr)
    if lost := poller.outcomes["invalid"] + poller.outcomes["unreachable"]:
        raise UserError(f"{lost:,} nodes could not be published (see above).")


async def _give_up(poller: Poller, settings: Settings) -> None:
    """A scheduled job should fail where the service would wait."""
    while poller.progress.stalled_for < settings.stall_seconds:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    raise UserError(
        f"No progress for {settings.stall_seconds:g} seconds. The next run goes on from here."
    )
