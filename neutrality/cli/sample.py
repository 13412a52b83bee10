from collections import Counter
from pathlib import Path
from typing import Annotated

import typer


def sample(
    file: Annotated[
        Path, typer.Argument(help="The output of `enrich`, or an export with full texts.")
    ],
    size: Annotated[int, typer.Option("--size", "-n", min=1, help="How many to draw.")] = 2000,
    seed: Annotated[int, typer.Option(help="The same seed draws the same objects.")] = 0,
    at_random: Annotated[
        bool, typer.Option("--random", help="Give every object the same chance.")
    ] = False,
) -> None:
    """Draw objects with both texts and a score, evenly by score and discipline.

    Each row gets a weight: the number of objects that it stands for.
    """
    from neutrality.files.output import write_line
    from neutrality.files.problems import Problems
    from neutrality.reports.sampling import draw_sample
    from schemas.errors import UserError

    dropped: Counter[str] = Counter()
    drawn = 0
    with Problems() as problems:
        for row in draw_sample(file, problems, size, seed, at_random, dropped):
            write_line(row)
            drawn += 1
        causes = ", ".join(f"{count:,} {cause}" for cause, count in dropped.most_common())
        summary = f"Drew {drawn:,} of the {size:,} wanted. Left out: {causes or 'none'}."
        if not drawn:
            raise UserError(summary)
        typer.echo(summary, err=True)
