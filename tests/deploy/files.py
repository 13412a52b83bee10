"""The files under test, and the tools that check them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
CONFIG_FILE = ROOT / "deploy/prometheus/prometheus.yml"
CONFIG = yaml.safe_load(CONFIG_FILE.read_text())
RULE_FILES = [str(CONFIG_FILE.with_name(name)) for name in CONFIG["rule_files"]]
RULES = [
    rule
    for file in RULE_FILES
    for group in yaml.safe_load(Path(file).read_text())["groups"]
    for rule in group["rules"]
]
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/neutrality.json").read_text())

needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")),
    reason="needs prometheus and promtool",
)


def promtool(*arguments, stdin=None):
    result = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
