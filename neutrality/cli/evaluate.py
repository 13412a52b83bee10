from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from schemas.errors import UserError

if TYPE_CHECKING:
    from neutrality.reports.results import Options

Gold = Annotated[str, typer.Option(metavar="COL", help="The column of the gold labels.")]
By = Annotated[str | None, typer.Option(metavar="COL", help="Also give a row for each group.")]
Labels = Annotated[
    str, typer.Option(metavar="A,B,...", help="The valid labels. Any other value is reported.")
]
Weight = Annotated[
    str, typer.Option(metavar="COL", help="The column of the sampling weights, if there is one.")
]
Unweighted = Annotated[bool, typer.Option("--unweighted", help="Count every row once.")]
AlertLevel = Annotated[
    int | None,
    typer.Option(
        min=0, max=4, help="This level or a lower one alerts. Default: NEUTRALITY_ALERT_LEVEL."
    ),
]
Minutes = Annotated[float, typer.Option(help="What an editor needs to review an alert.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write an HTML report.")
]
ReportLanguage = Annotated[
    Literal["de", "en"] | None,
    typer.Option("--language", help="Of the report. Default: NEUTRALITY_LANGUAGE."),
]
Seed = Annotated[int, typer.Option(min=0, help="The seed of the bootstrap.")]


def evaluate(
    file: Annotated[Path, typer.Argument(help="CSV, xlsx, JSON Lines or the output of `rate`.")],
    gold: Gold,
    predicted: Annotated[
        list[str],
        typer.Option(
            metavar="COL", help="A method's column, such as texts.description.level. Repeats."
        ),
    ],
    by: By = None,
    labels: Labels = "",
    weight: Weight = "weight",
    unweighted: Unweighted = False,
    alert_level: AlertLevel = None,
    minutes: Minutes = 5,
    as_json: AsJson = False,
    report: Report = None,
    language: ReportLanguage = None,
    seed: Seed = 0,
) -> None:
    """Measure how well methods agree with gold labels."""
    from neutrality.files.output import write_line
    from neutrality.reports.dataset import label_records
    from neutrality.reports.records import Columns, Rejections, read_records, without_repeats
    from neutrality.reports.results import summary, validate
    from neutrality.reports.table import table

    check_report(report, file)
    options = load_options(seed, alert_level, minutes, language)
    columns = Columns(gold, predicted, by, None if unweighted else weight)
    with Rejections() as problems:
        rows = read_records(file, problems, columns, report is not None)
        records, repeated = without_repeats(rows)
        dataset = label_records(records, problems, columns, split_labels(labels), repeated)
        results = validate(dataset, options)
        if report:
            from neutrality.reports.report import write_report  # Jinja is slow to import

            write_report(report, [file], list(problems.places), dataset, results, options)
        if as_json:
            write_line(summary(dataset, results, options))
        else:
            typer.echo(table(dataset, results, options))


def check_report(report: Path | None, *files: Path) -> None:
    for file in files:
        if report and report.resolve() == file.resolve():
            raise UserError(f"The report would overwrite {file}.")


def split_labels(labels: str) -> list[str]:
    return [label.strip() for label in labels.split(",") if label.strip()]


def load_options(
    seed: int, alert_level: int | None, minutes: float, language: str | None
) -> "Options":
    from neutrality.reports.results import Options
    from neutrality.settings import load_settings

    if not 0 < minutes <= 1440:
        raise UserError("--minutes must be above 0, and at most 1,440.")
    settings = load_settings(language=language)
    level = settings.alert_level if alert_level is None else alert_level
    return Options(seed, level, minutes, settings.language, settings)
