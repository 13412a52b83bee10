import subprocess
import sys
from importlib import import_module

import pytest

from agents.registry import AGENTS
from neutrality.service import choose_agents
from neutrality.settings import Settings
from streams.topics import Topic
from tests.support.command import neutrality


def imported_by(module):
    script = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_every_topic_has_a_writer_and_a_reader():
    of_the_commands = {Topic.DEAD_LETTERS, Topic.REPLAYS}
    assert {topic for agent in AGENTS for topic in agent.writes} == set(Topic) - of_the_commands
    assert {topic for agent in AGENTS for topic in agent.reads} == set(Topic) - of_the_commands


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
async def test_an_entry_agrees_with_its_package(agent, cluster):
    assert issubclass(Settings, agent.settings_class())
    module = import_module(agent.module)
    assert hasattr(module, "run") == agent.runs_once
    if not agent.runs_once:
        async with module.open_stage(Settings(), cluster) as stage:
            assert stage.name == agent.name
            assert stage.topic in agent.reads


def test_an_optional_agent_runs_once_any_of_its_settings_is_given():
    always = set(choose_agents(Settings()))
    assert set(choose_agents(Settings(shadow_rule="default"))) - always == {"shadow"}
    assert set(choose_agents(Settings(sync_url="http://127.0.0.1"))) - always == {"sync"}


def test_the_help_names_every_agent_and_loads_no_settings():
    shown = neutrality("run", "--help").stdout
    assert [agent.name for agent in AGENTS if agent.name not in shown] == []
    assert "pydantic" not in imported_by("neutrality.cli")


def test_the_service_loads_no_agent_until_it_runs_it():
    assert imported_by("neutrality.service") & {agent.module for agent in AGENTS} == set()
