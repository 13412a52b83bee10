"""The service: the chosen agents and the HTTP server, in one event loop."""

from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module

import structlog

from agents.registry import AGENTS, Agent
from agents.scoring.rules import load_rule_for_rater
from neutrality.settings import Settings, variable
from neutrality.web.server import listen, serve_http
from schemas.errors import UserError
from streams.broker.shared import open_cluster, watch_local_broker
from streams.cluster import Cluster
from streams.runner import run_stage
from streams.tasks import until_first

log = structlog.get_logger()


def choose_agents(settings: Settings, named: Sequence[str] = ()) -> list[str]:
    """The named agents, or all that are switched on. Raises UserError if they cannot run."""
    known = {agent.name: agent for agent in AGENTS}
    for name in named:
        if name not in known:
            raise UserError(f"There is no agent {name!r}. The agents are: {', '.join(known)}.")
        if not known[name].is_on(settings):
            needs = " or ".join(map(variable, known[name].needs))
            raise UserError(f"The {name} agent needs {needs}.")
    agents = [name for name in known if name in (named or known) and known[name].is_on(settings)]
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
                *(_run_agent(each, settings, cluster) for each in AGENTS if each.name in agents),
                *(work(settings, cluster) for work in beside),
            )


async def _run_agent(agent: Agent, settings: Settings, cluster: Cluster) -> None:
    log.info(
        "starting agent",
        agent=agent.name,
        reads=",".join(map(cluster.topic_name, agent.reads)),
        writes=",".join(map(cluster.topic_name, agent.writes)),
    )
    module = import_module(agent.module)
    if agent.runs_once:
        await module.run(settings, cluster)
    else:
        async with module.open_stage(settings, cluster) as stage:
            await run_stage(stage, cluster)
    raise RuntimeError(f"the {agent.name} agent ended by itself")
