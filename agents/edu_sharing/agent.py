"""Runs the poller inside the service."""

from agents.edu_sharing.poller import open_poller
from agents.edu_sharing.settings import SyncSettings
from streams.cluster import Cluster


async def run(settings: SyncSettings, cluster: Cluster) -> None:
    """Poll until cancelled."""
    async with open_poller(settings, cluster) as poller:
        await poller.follow()
