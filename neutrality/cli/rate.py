from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli.enrich import Fetch, Keep, Objects
from neutrality.cli.start import run_to_the_end, start


def rate(
    file: Objects,
    rule: Annotated[str | None, typer.Option(help="A scoring rule's name or file.")] = None,
    model: Annotated[str | None, typer.Option(help="The model that rates.")] = None,
    protocol: Annotated[str | None, typer.Option(help="compact or study.")] = None,
    fetch: Fetch = None,
    keep: Keep = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the rows of `export`: .xlsx, .csv or .jsonl."),
    ] = None,
) -> None:
    """Enrich, rate and score each learning object. Writes JSON Lines, in input order."""
    import asyncio

    from neutrality.files.problems import Problems
    from neutrality.files.stages import rate_file

    settings = start(rule=rule, model=model, protocol=protocol, fetch=fetch)
    with Problems() as problems:
        run = run_to_the_end if out else asyncio.run  # a signal must not leave half a file behind
        run(rate_file(settings, file, keep or (), problems, out))
