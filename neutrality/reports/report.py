"""The results as one HTML file that loads nothing and runs no script."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from agents.statistics import RELIABLE_ALPHA, RESAMPLES
from agents.text.translations import say
from neutrality.files.row import Place
from neutrality.reports import figures
from neutrality.reports.comparison import Comparison
from neutrality.reports.cost import raters
from neutrality.reports.dataset import NO_GROUP, Dataset
from neutrality.reports.results import LEAST_PAIRS, Options, Result
from neutrality.reports.wording import Wording
from schemas.errors import UserError
from schemas.levels import CAPTIONS, LOW_LEVEL

MOST_CASES = 500
MOST_PLOTTED_GROUPS = 6

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(
    target: Path,
    files: Sequence[Path],
    rejected: Sequence[Place],
    dataset: Dataset,
    results: list[Result],
    options: Options,
    comparison: Comparison | None = None,
) -> None:
    count = len(dataset.methods)
    overall, grouped = results[:count], results[count:]
    plotted = grouped if len(grouped) <= MOST_PLOTTED_GROUPS * count else []
    language = options.language
    words = Wording(language)
    page = _TEMPLATES.get_template("report.html").render(
        w=words,
        say=words.say,
        files=list(dict.fromkeys(file.name for file in files)),
        rejected=[place._replace(file=Path(place.file).name) for place in rejected],
        date=datetime.now(UTC).strftime(say(language, "time_format")),
        dataset=dataset,
        options=options,
        comparison=comparison,
        overall=overall,
        grouped=grouped,
        raters=[raters(dataset.items, method) for method in range(count)],
        panels=figures.panels(overall),
        group_panels=figures.panels(plotted),
        classes=figures.classes(dataset, words),
        figures=figures,
        captions=CAPTIONS[language],
        no_group=NO_GROUP,
        low_level=LOW_LEVEL,
        least_pairs=LEAST_PAIRS,
        resamples=RESAMPLES,
        reliable_alpha=RELIABLE_ALPHA,
        most_cases=MOST_CASES,
    )
    try:
        target.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}.") from error
