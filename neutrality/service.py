"""The service: the chosen agents and the HTTP server, in one event loop."""

from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module

import structlog

from agents.scoring.rules import load_rule_for_rater
from neutrality.settings import Settings
from neutrality.web.server import listen, serve_http
from schemas.errors import UserError
from streams.broker.shared import open_cluster, watch_local_broker
from streams.cluster import Cluster
from streams.runner import run_stage
from streams.tasks import until_first

log = structlog.get_logger()

# A worker imports only its own agents. Stages scale out; each of the others runs once.
_STAGES = {
    "enrichment": "agents.enrichment.agent",
    "rating": "agents.rating.agent",
    "scoring": "agents.scoring.agent",
    "shadow": "agents.shadow.agent",
}
_OWNERS = {
    "evaluation": "agents.evaluation.agent",
    "alerting": "agents.alerting.agent",
    "sync": "agents.edu_sharing.agent",
}


def choose_agents(settings: Settings, named: Sequence[str] = ()) -> list[str]:
    """The named agents, or all that are set up. Raises UserError if they cannot run."""
    lacking = {}
    if not settings.has_shadow:
        lacking["shadow"] = "NEUTRALITY_SHADOW_MODEL or NEUTRALITY_SHADOW_RULE"
    if not settings.sync_url:
        lacking["sync"] = "NEUTRALITY_SYNC_URL"
    known = [*_STAGES, *_OWNERS]
    for name in named:
        if name not in known:
            raise UserError(f"There is no agent {name!r}. The agents are: {', '.join(known)}.")
        if name in lacking:
            raise UserError(f"The {name} agent needs {lacking[name]}.")
    agents = [name for name in known if (name in named if named else name not in lacking)]
    if "rating" in agents:
        for rule in filter(None, [settings.rule, settings.shadow_rule]):
            load_rule_for_rater(rule, settings.uses_model)
    return agents


async def serve(
    settings: Settings,
    agents: Sequence[str],
    *beside: Callable[[Settings, Cluster], Awaitable[None]],
) -> None:
    """Run until cancelled, until an agent fails, or until one of `beside` returns."""
    with listen(settings, agents) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        if not settings.public_url:
            settings = settings.model_copy(update={"public_url": settings.local_url})
        async with open_cluster(settings) as cluster:
            log.info("starting", agents=",".join(agents), address=settings.local_url)
            await until_first(
                serve_http(listener, settings, cluster, agents),
                watch_local_broker(settings),
                *(_run_agent(name, settings, cluster) for name in agents),
                *(work(settings, cluster) for work in beside),
            )


async def _run_agent(name: str, settings: Settings, cluster: Cluster) -> None:
    if name in _OWNERS:
        await import_module(_OWNERS[name]).run(settings, cluster)
    else:
        async with import_module(_STAGES[name]).open_stage(settings, cluster) as stage:
            await run_stage(stage, cluster)
    raise RuntimeError(f"the {name} agent ended by itself")
