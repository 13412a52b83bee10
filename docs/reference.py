"""Makes the pages and JSON Schemas that come from the code: `make reference`."""

import json
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase
from pydantic import SecretStr
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings

from agents.evaluation.agreement.metrics import FAMILIES, EvaluationCollector
from agents.registry import AGENTS
from neutrality.settings import AgentSettings, Settings, variable
from schemas.alerts import Alert, Delivery
from schemas.dead_letters import DeadLetter
from schemas.enriched import EnrichedObject
from schemas.incoming import Deletion, EditorialScore, LearningObject
from schemas.rated import RatedObject
from schemas.scored import NeutralityScore
from schemas.spending import SpendingEntry
from schemas.verdicts import VerdictEvent
from streams.progress import GAUGES

DOCS = Path(__file__).parent
EVENTS = {
    "learning-object": LearningObject,
    "deletion": Deletion,
    "editorial-score": EditorialScore,
    "enriched-object": EnrichedObject,
    "rated-object": RatedObject,
    "neutrality-score": NeutralityScore,
    "verdict": VerdictEvent,
    "alert": Alert,
    "delivery": Delivery,
    "dead-letter": DeadLetter,
    "spending-claim": SpendingEntry,
}
_METRIC_MODULES = {
    "Every agent": "streams.metrics",
    **{
        agent.name.title(): module
        for agent in AGENTS
        if find_spec(module := f"{agent.package}.metrics")
    },
    "Model calls": "agents.llm.metrics",
    "Grouping": "agents.similarity.metrics",
}
_MADE = "`make reference` writes this page from the code."


def files() -> dict[Path, str]:
    schemas = {
        DOCS / "schemas" / f"{name}.json": json.dumps(model.model_json_schema(), indent=2) + "\n"
        for name, model in EVENTS.items()
    }
    return schemas | {
        DOCS / "settings.md": "\n".join(_settings_page()),
        DOCS / "metrics.md": "\n".join(_metrics_page()),
    }


def _table(title: str, header: str, rows: Iterable[Iterable[str]]) -> Iterator[str]:
    yield from (f"## {title}", "", f"| {header} |", "|---" * (header.count("|") + 1) + "|")
    for row in rows:
        yield f"| {' | '.join(' '.join(cell.split()).replace('|', '&#124;') for cell in row)} |"
    yield ""


def _settings_page() -> Iterator[str]:
    yield "# Settings\n"
    yield "A flag wins over the environment, and the environment over `.env` in the current folder."
    yield f"An empty value counts as unset. {_MADE}\n"
    groups = [each for each in Settings.__bases__ if each is not BaseSettings]
    at = groups.index(AgentSettings)
    groups[at : at + 1] = [agent.settings_class() for agent in AGENTS]
    left = {name: field for name, field in Settings.model_fields.items() if name != "data_dir"}
    sections = {
        # A group may extend an earlier one, whose fields are listed there.
        group.__name__.removesuffix("Settings"): {
            name: left.pop(name) for name in group.model_fields if name in left
        }
        for group in groups
    }
    general = {"data_dir": Settings.model_fields["data_dir"]} | left
    for title, fields in ({"General": general} | sections).items():
        rows = ((f"`{variable(n)}`", _default(f), f.description or "") for n, f in fields.items())
        yield from _table(title, "Variable | Default | Meaning", rows)


def _default(field: FieldInfo) -> str:
    value = None if field.default_factory else field.default
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, SecretStr) or value in (None, "", (), {}):
        return ""
    return f"`{','.join(map(str, value)) if isinstance(value, tuple) else value}`"


def _metrics_page() -> Iterator[str]:
    yield "# Metrics\n"
    yield "Each process serves those of its own agents on `/metrics`. An undefined figure is NaN."
    yield f"[Agreement](agreement.md) explains windows and pairs. {_MADE}\n"
    sections = {title: list(_declared_in(module)) for title, module in _METRIC_MODULES.items()}
    sections["Every agent"] += [(n, "gauge", ["stage"], text) for n, (text, _) in GAUGES.items()]
    kinds = {family.name: family.type for family in EvaluationCollector().describe()}
    sections["Evaluation"] = [
        (name, kinds[name.removesuffix("_total")], family.labels, family.meaning)
        for name, family in FAMILIES.items()
    ]
    for title, metrics in sections.items():
        rows = (
            (f"`{name}`", kind, ", ".join(labels), text) for name, kind, labels, text in metrics
        )
        yield from _table(title, "Name | Type | Labels | Meaning", rows)


def _declared_in(module: str) -> Iterator[tuple[str, str, Iterable[str], str]]:
    for metric in vars(import_module(module)).values():
        if isinstance(metric, MetricWrapperBase):
            [family] = metric.describe()
            name = family.name + "_total" * (family.type == "counter")
            yield name, family.type, metric._labelnames, family.documentation


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
