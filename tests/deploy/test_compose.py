"""docker-compose.yml, as `docker compose config` resolves it. No container is started."""

import json
import os
import re
import shutil
import subprocess
from unittest.mock import patch

import pytest

from neutrality.service import choose_agents
from neutrality.settings import Settings, variable
from tests.deploy.files import CONFIG, ROOT

SECRETS = {
    "GRAFANA_PASSWORD": ("secret-grafana", {"grafana"}),
    "NEUTRALITY_API_TOKEN": ("secret-token-of-the-api", {"evaluation"}),
    "NEUTRALITY_EDITORS": ("anna:secret-of-anna", {"evaluation"}),
    "NEUTRALITY_EMBEDDINGS_KEY": ("secret-embeddings", {"evaluation"}),
    "NEUTRALITY_NOTIFY": ("json://a:secret-notify@localhost", {"alerting"}),
    "NEUTRALITY_ROUTES": ("Politik=json://a:secret-routes@localhost", {"alerting"}),
    "NEUTRALITY_SYNC_PASSWORD": ("secret-sync", {"sync"}),
    "NEUTRALITY_SYNC_TOKEN": ("secret-bearer", {"sync"}),
    "OPENAI_API_KEY": ("secret-key", {"rating", "shadow"}),
}
FILLED_IN = {name: value for name, (value, _) in SECRETS.items()} | {
    "COMPOSE_PROFILES": "sync,shadow",
    "NEUTRALITY_DAILY_BUDGET": "7",
    "NEUTRALITY_RULE": "study",  # needs a model, whose key most agents do not get
    "NEUTRALITY_SHADOW_MODEL": "candidate",
    "NEUTRALITY_SYNC_URL": "https://repository.example.org",
    "NEUTRALITY_SYNC_USER": "poller",
}


@pytest.fixture(scope="module")
def compose():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version", "--short"], capture_output=True)
            if not version.returncode and not version.stdout.startswith(b"1."):
                return command
    return pytest.skip("needs `docker compose` or `docker-compose`, version 2 or newer")


@pytest.fixture
def config(compose, tmp_path):
    """Resolves a copy, with these variables added to .env.example."""

    def resolve(**variables):
        shutil.copy(ROOT / "docker-compose.yml", tmp_path)
        lines = "".join(f"{name}='{value}'\n" for name, value in variables.items())
        (tmp_path / ".env").write_text((ROOT / ".env.example").read_text() + lines)
        command = [*compose, "config", "--format", "json"]
        result = subprocess.run(command, capture_output=True, text=True)
        (tmp_path / ".env").unlink()  # a container has none
        if result.returncode:
            raise ValueError(result.stderr)
        return json.loads(result.stdout)["services"]

    return resolve


@pytest.mark.parametrize("name", ["GRAFANA_PASSWORD", "NEUTRALITY_API_TOKEN"])
def test_there_is_no_default_password(config, name):
    with pytest.raises(ValueError, match=name):
        config(**FILLED_IN | {name: ""})


def test_a_secret_reaches_only_the_services_that_need_it(config):
    fields = Settings.model_fields.items()
    secret = {variable(name) for name, field in fields if "SecretStr" in str(field.annotation)}
    assert secret - set(SECRETS) == {"NEUTRALITY_KAFKA_PASSWORD"}  # which every agent needs
    services = config(**FILLED_IN)
    for value, owners in SECRETS.values():
        assert {name for name, each in services.items() if value in json.dumps(each)} == owners


def test_each_agent_starts_with_its_settings_and_is_found_by_prometheus(config):
    services = config(**FILLED_IN | {"NEUTRALITY_SYNC_TOKEN": "", "NEUTRALITY_PORT": "1"})
    [discovery] = CONFIG["scrape_configs"][0]["dns_sd_configs"]
    agents = {name: each for name, each in services.items() if "build" in each}
    assert set(services) - set(agents) == {"kafka", "prometheus", "grafana"}
    assert len(agents) == 7
    for name, service in agents.items():
        with patch.dict(os.environ, service["environment"], clear=True):
            settings = Settings()
        assert service["command"] == ["run", *choose_agents(settings, [name])]
        assert settings.daily_budget == 7
        assert settings.port == discovery["port"]
        assert service["networks"]["default"]["aliases"] == discovery["names"]
        assert int(service["stop_grace_period"].removesuffix("s")) > settings.drain_seconds + 10
        assert ("ports" in service) == (name == "evaluation")  # a port would prevent scaling


def test_ports_are_on_loopback_and_images_are_pinned(config):
    services = config(**FILLED_IN | {"COMPOSE_PROFILES": ""})
    assert not {"shadow", "sync"} & set(services)
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert service["restart"] == "unless-stopped"
        if "image" in service:
            assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
            assert service["healthcheck"]["test"]


def test_the_example_names_only_settings_that_exist():
    names = re.findall(r"^#?([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)
    unknown = set(names) - set(map(variable, Settings.model_fields))
    assert unknown == {"COMPOSE_PROFILES", "GRAFANA_PASSWORD"}
