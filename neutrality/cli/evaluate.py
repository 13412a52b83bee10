from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    file: Annotated[Path, typer.Argument(help="CSV, xlsx, JSON Lines or the output of `rate`.")],
    gold: Annotated[str, typer.Option(metavar="COL", help="The column of the gold labels.")],
    predicted: Annotated[
        list[str],
        typer.Option(
            metavar="COL", help="A method's column, such as texts.description.level. Repeats."
        ),
    ],
    by: Annotated[str | None, typer.Option(metavar="COL", help="Also report each group.")] = None,
    labels: Annotated[
        str, typer.Option(metavar="A,B,...", help="The valid labels. Any other value is reported.")
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write an HTML report.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the bootstrap.")] = 0,
) -> None:
    """Measure how well methods agree with gold labels."""
    from neutrality.files.output import write_line
    from neutrality.files.problems import Problems
    from neutrality.reports.dataset import read_dataset
    from neutrality.reports.results import validate
    from neutrality.reports.table import table
    from schemas.errors import UserError

    if report and report.resolve() == file.resolve():
        raise UserError(f"The report would overwrite {file}.")
    allowed = [label.strip() for label in labels.split(",") if label.strip()]
    with Problems() as problems:
        dataset = read_dataset(file, problems, gold, predicted, by, allowed, report is not None)
        if not dataset.items:
            raise UserError(f"No row of {file} has a label in the column {gold!r}.")
        results = validate(dataset, seed)
        if report:
            from neutrality.reports.report import write_report  # Jinja is slow to import

            write_report(report, file.name, dataset, results)
        if as_json:
            found = [result.as_json() for result in results]
            write_line({"gold": gold, "without_gold": dataset.without_gold, "results": found})
        else:
            typer.echo(table(dataset, results))
