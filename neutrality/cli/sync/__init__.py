"""`neutrality sync`."""

from typing import Annotated

import typer

from neutrality.cli.start import run_to_the_end, start


def sync(
    url: Annotated[str | None, typer.Argument(help="The edu-sharing repository's address.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Stop after catching up.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Leave out nodes unchanged since this day.")
    ] = None,
) -> None:
    """Publish an edu-sharing repository's nodes, then follow its changes."""
    from neutrality.cli.sync.polling import poll
    from neutrality.signals import run_until_stopped

    run = run_to_the_end if once else run_until_stopped
    run(poll(start(sync_url=url, sync_since=since), once))
