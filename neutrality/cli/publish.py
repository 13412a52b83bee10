from pathlib import Path
from typing import Annotated, Literal

import typer

from neutrality.cli.start import run_to_the_end, start


def publish(
    file: Annotated[Path, typer.Argument(help="JSON Lines, JSON, CSV or xlsx; - for stdin.")],
    kind: Annotated[
        Literal["objects", "scores"] | None,
        typer.Option("--as", help="What the rows are. Unset: told by their content."),
    ] = None,
) -> None:
    """Send a file's learning objects, deletions and editorial scores to Kafka."""
    from neutrality.files.problems import Problems
    from neutrality.files.publishing import publish_file

    settings = start()
    with Problems() as problems:
        run_to_the_end(publish_file(settings, file, problems, kind))
