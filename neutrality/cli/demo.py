"""`neutrality demo`."""

from typing import Annotated

import typer

from neutrality.cli.run import PortOption
from neutrality.cli.start import start


def demo(
    exit_when_done: Annotated[
        bool, typer.Option("--exit", help="Stop once the sample is processed.")
    ] = False,
    port: PortOption = None,
) -> None:
    """Run the whole service on a bundled sample, with a Kafka and a store of its own."""
    from neutrality.demo.script import run_demo
    from neutrality.signals import run_until_stopped

    run_until_stopped(run_demo(start(port=port, log_level="warning"), exit_when_done))
