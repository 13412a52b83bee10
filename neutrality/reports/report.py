"""The results as one HTML file that loads nothing and runs no script."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from agents.statistics import RELIABLE_ALPHA, RESAMPLES
from neutrality.reports import figures, wording
from neutrality.reports.dataset import Dataset
from neutrality.reports.results import Result
from schemas.errors import UserError

MOST_SPECIAL_CASES = 500
_HEADLINE = ("mae", "alpha_interval", "accuracy", "f1_macro", "precision_macro", "recall_macro")

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "number": wording.number,
    "interval": wording.interval,
    "label": wording.label,
    "count": "{:,.0f}".format,
}


def write_report(target: Path, source: str, dataset: Dataset, results: list[Result]) -> None:
    overall = [result for result in results if result.group is None]
    grouped = [result for result in results if result.group is not None]
    alpha = "alpha_interval" if dataset.numbers else "alpha_nominal"
    headline = [alpha if name == "alpha_interval" else name for name in _HEADLINE]
    headline += overall[0].alert
    others = [name for name in overall[0].metrics if name not in headline]

    def panels(names: list[str], shown: list[Result]) -> list[figures.Panel]:
        return [panel for name in names if (panel := figures.panel(name, shown))]

    page = _TEMPLATES.get_template("report.html").render(
        source=source,
        dataset=dataset,
        overall=overall,
        alpha=alpha,
        panels=(panels(headline, overall), panels(others, overall)),
        group_panels=(panels(headline, grouped), panels(others, grouped)),
        classes=figures.classes(dataset),
        figures=figures,
        resamples=RESAMPLES,
        reliable_alpha=RELIABLE_ALPHA,
        most_cases=MOST_SPECIAL_CASES,
    )
    try:
        target.write_text(page, encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}.") from error
