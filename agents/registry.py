"""All agents. To add one, write its package and give it an entry here.

A package has an `agent.py`, a `settings.py` and perhaps a `metrics.py`. Entries name them and
import none, so that a worker loads only its own agents and `neutrality --help` stays quick.
"""

from importlib import import_module
from typing import NamedTuple

from streams.topics import Topic


class Agent(NamedTuple):
    name: str
    """On the command line, and in its consumer group, logs and metrics."""
    package: str
    settings: str
    """The name of its class of settings."""
    reads: tuple[Topic, ...]
    writes: tuple[Topic, ...]
    """Besides the dead letters, which any agent may write."""
    runs_once: bool = False
    """If so, its module has `run(settings, cluster)`. If not, it scales out, and its module has
    `open_stage(settings, cluster)`, which yields a `Stage`."""
    needs: tuple[str, ...] = ()
    """Settings, any of which switches it on. Without them here, it is always on."""

    @property
    def module(self) -> str:
        return f"{self.package}.agent"

    def settings_class(self) -> type:
        found: type = getattr(import_module(f"{self.package}.settings"), self.settings)
        return found

    def is_on(self, settings: object) -> bool:
        return not self.needs or any(getattr(settings, field) for field in self.needs)


AGENTS = (
    Agent(
        "enrichment",
        "agents.enrichment",
        "EnrichmentSettings",
        reads=(Topic.LEARNING_OBJECTS,),
        writes=(Topic.ENRICHED, Topic.EDITORIAL_SCORES),
    ),
    Agent(
        "rating",
        "agents.rating",
        "RatingSettings",
        reads=(Topic.ENRICHED, Topic.SPENDING),
        writes=(Topic.RATED, Topic.SPENDING),
    ),
    Agent(
        "scoring", "agents.scoring", "ScoringSettings", reads=(Topic.RATED,), writes=(Topic.SCORES,)
    ),
    Agent(
        "shadow",
        "agents.shadow",
        "ShadowSettings",
        reads=(Topic.RATED, Topic.SPENDING),
        writes=(Topic.SHADOW_SCORES, Topic.SPENDING),
        needs=("shadow_model", "shadow_protocol", "shadow_rule"),
    ),
    Agent(
        "evaluation",
        "agents.evaluation",
        "EvaluationSettings",
        reads=(
            Topic.SCORES,
            Topic.SHADOW_SCORES,
            Topic.EDITORIAL_SCORES,
            Topic.ALERTS,
            Topic.STATE,
        ),
        writes=(Topic.ALERTS, Topic.VERDICTS, Topic.STATE, Topic.ENRICHED),
        runs_once=True,
    ),
    Agent(
        "alerting",
        "agents.alerting",
        "AlertingSettings",
        reads=(Topic.ALERTS, Topic.VERDICTS, Topic.DELIVERIES),
        writes=(Topic.DELIVERIES,),
        runs_once=True,
    ),
    Agent(
        "sync",
        "agents.edu_sharing",
        "SyncSettings",
        reads=(),
        writes=(Topic.LEARNING_OBJECTS,),
        runs_once=True,
        needs=("sync_url",),
    ),
)
