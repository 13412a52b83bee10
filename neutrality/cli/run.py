"""`neutrality run`."""

from typing import Annotated

import typer

from agents.registry import AGENTS
from neutrality.cli.start import start

PortOption = Annotated[int | None, typer.Option(help="The port of the page and /metrics.")]


def run(
    agents: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of: {', '.join(agent.name for agent in AGENTS)}."),
    ] = None,
    port: PortOption = None,
    brokers: Annotated[str | None, typer.Option(help="Your Kafka, as host:port.")] = None,
) -> None:
    """Run the service: all agents, or those named."""
    from neutrality.service import choose_agents, serve
    from neutrality.signals import run_until_stopped

    settings = start(port=port, brokers=brokers)
    run_until_stopped(serve(settings, choose_agents(settings, agents or ())))
