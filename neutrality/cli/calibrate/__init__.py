"""`neutrality calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli.start import start


def calibrate(
    file: Annotated[
        Path | None,
        typer.Argument(help="Stored answers, as `score` reads them. Unset: the service's store."),
    ] = None,
    gold: Annotated[
        str, typer.Option(help="The file's column with the editors' scores.")
    ] = "editorial_score",
    out: Annotated[
        Path | None, typer.Option(help="Write the rule to this file. Unset: only report.")
    ] = None,
    rater: Annotated[
        str | None, typer.Option(help="Whose answers to use. Unset: the rater with the most.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Learn a scoring rule from editorial scores, and test it against the default."""
    from rich.console import Console

    from agents.scoring.calibration import learn_rule
    from agents.scoring.rules import save_rule
    from neutrality.cli.calibrate.calibrating import from_file, from_store, judge, select
    from neutrality.files.output import write_line
    from neutrality.files.problems import Problems

    settings = start()
    with Problems() as problems:
        labelled = from_file(file, gold, problems) if file else from_store(settings.data_dir)
        selection = select(labelled, rater)
        report = judge(selection)
        if json:
            write_line(report.as_json())
        else:
            Console().print(report.table())
            typer.echo("\n".join(report.verdict()))
        if out:
            story = " ".join([f"Learned from {report.n:,} editorial scores.", *report.verdict()])
            save_rule(learn_rule(selection.pairs, story), out)
            typer.echo(f"To use the rule, set NEUTRALITY_RULE={out.resolve()}", err=True)
        else:
            typer.echo("Nothing was written. To keep the rule, add --out FILE.", err=True)
