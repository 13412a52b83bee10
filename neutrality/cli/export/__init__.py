import signal
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli.start import start


class Queue(StrEnum):
    LOW = "low"
    UNRATED = "unrated"
    INCOMPLETE = "incomplete"


class Origin(StrEnum):
    AUDIT = "audit"
    REVIEW = "review"
    DIRECT = "direct"
    OBJECT = "object"


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .xlsx, .csv or .jsonl file.")],
    queue: Annotated[
        list[Queue] | None, typer.Option(help="Only what waits on this list. Repeats.")
    ] = None,
    max_level: Annotated[
        int | None, typer.Option(min=0, max=5, help="Only this level and lower ones.")
    ] = None,
    discipline: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this discipline. Repeats.")
    ] = None,
    publisher: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this publisher. Repeats.")
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%d.%m.%Y"],
            metavar="DAY",
            help="Only what was rated or scored by an editor on this day (UTC) or later.",
        ),
    ] = None,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Only what an editor has scored.")
    ] = False,
    origin: Annotated[
        list[Origin] | None, typer.Option(help="Only scores that were given this way. Repeats.")
    ] = None,
    store: Annotated[
        Path | None, typer.Option(help="A store's file or folder. Default: the data folder.")
    ] = None,
) -> None:
    """Write the service's verdicts to a file, one row for each object."""
    from neutrality.cli.export.exporting import Filters, export_store

    settings = start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half a file is removed
    filters = Filters(
        queues=queue or (),
        max_level=max_level,
        disciplines=discipline or (),
        publishers=publisher or (),
        since=since and since.date(),
        reviewed=reviewed,
        origins=origin or (),
    )
    export_store(store or settings.data_dir, out, filters, settings.language)
