from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli.start import start

Objects = Annotated[Path, typer.Argument(help="JSON Lines, JSON, CSV or xlsx; - for stdin.")]
Fetch = Annotated[bool | None, typer.Option(help="Whether to fetch pages.", show_default=False)]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="A column of your own to copy to the output. Repeatable."),
]


def enrich(file: Objects, fetch: Fetch = None, keep: Keep = None) -> None:
    """Add the page's text to each learning object. Writes JSON Lines, in input order."""
    import asyncio

    from neutrality.files.problems import Problems
    from neutrality.files.stages import enrich_file

    settings = start(fetch=fetch)
    with Problems() as problems:
        asyncio.run(enrich_file(settings, file, keep or (), problems))
