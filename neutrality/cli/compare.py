from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli import evaluate as shared
from schemas.errors import UserError


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="A run, such as the output of `rate`.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another run, or the same file again.")],
    gold: shared.Gold,
    predicted: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="The column in both runs, or twice: A's, then B's. Default: level."
        ),
    ] = None,
    by: shared.By = None,
    labels: shared.Labels = "",
    weight: shared.Weight = "weight",
    unweighted: shared.Unweighted = False,
    alert_level: shared.AlertLevel = None,
    minutes: shared.Minutes = 5,
    as_json: shared.AsJson = False,
    report: shared.Report = None,
    language: shared.ReportLanguage = None,
    seed: shared.Seed = 0,
) -> None:
    """Set two runs side by side on the same items: differences, cost, and what flipped."""
    from neutrality.files.output import write_line
    from neutrality.reports.comparison import compare_runs
    from neutrality.reports.dataset import label_records
    from neutrality.reports.matching import match
    from neutrality.reports.records import Columns, Rejections
    from neutrality.reports.results import summary, validate
    from neutrality.reports.table import comparison_table

    methods = predicted or ["level"]
    if len(methods) > 2:
        raise UserError("Give --predicted once for both runs, or twice: A's column, then B's.")
    shared.check_report(report, a, b)
    options = shared.load_options(seed, alert_level, minutes, language)
    columns = Columns(gold, [methods[0], methods[-1]], by, None if unweighted else weight)
    names = [f"A: {a.name}, {methods[0]}", f"B: {b.name}, {methods[-1]}"]
    with Rejections() as problems:
        records, only_in, repeated = match(a, b, problems, columns)
        allowed = shared.split_labels(labels)
        named = columns._replace(methods=names)
        dataset = label_records(records, problems, named, allowed, repeated)
        results = validate(dataset, options)
        found = compare_runs(dataset, results, only_in, options)
        if report:
            from neutrality.reports.report import write_report  # Jinja is slow to import

            write_report(report, [a, b], list(problems.places), dataset, results, options, found)
        if as_json:
            write_line(summary(dataset, results, options) | found.as_json())
        else:
            typer.echo(comparison_table(dataset, results, found, options))
