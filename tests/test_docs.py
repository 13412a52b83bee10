import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs.reference import DOCS, files
from neutrality.settings import Settings, variable
from schemas.incoming import EditorialScore, read_object
from schemas.verdicts import VerdictEvent

PAGES = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def test_the_generated_pages_are_current():
    stale = [path.name for path, text in files().items() if path.read_text() != text]
    assert not stale, "run `make reference`"


def test_every_setting_is_explained():
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    assert set(re.findall(r"NEUTRALITY_[A-Z_]+\b(?!\*)", text)) <= set(
        map(variable, Settings.model_fields)
    )


def test_the_example_events_are_valid():
    examples = re.findall(r"```json\n(.*?)```", (DOCS / "events.md").read_text(), re.DOTALL)
    learning_object, editorial_score = map(json.loads, examples)
    assert read_object(learning_object).disciplines == ("Mathematik",)
    assert EditorialScore.model_validate(editorial_score).score == 4


def test_the_example_verdict_has_every_field():
    [example] = re.findall(r"```json\n(.*?)```", (DOCS / "verdicts.md").read_text(), re.DOTALL)
    assert VerdictEvent.model_validate_json(example).model_dump(mode="json") == json.loads(example)


def test_the_readme_s_file_commands_work(tmp_path):
    commands = re.findall(r"^neutrality .*", PAGES[0].read_text(), re.MULTILINE)
    (tmp_path / "neutrality").mkdir()
    (tmp_path / "neutrality" / "demo").symlink_to(DOCS.parent / "neutrality" / "demo")
    script = "\n".join([f'PATH="{Path(sys.executable).parent}:$PATH"', *commands])
    result = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "alpha_interval" in result.stdout
