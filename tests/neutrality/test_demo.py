import re

from neutrality.settings import Settings
from streams.broker.shared import local_node
from tests.conftest import MAVEN_URL
from tests.support.channels import webhook
from tests.support.command import neutrality


def test_the_demo_runs_the_whole_path_and_touches_nothing_real(tmp_path):
    with webhook() as real_editors:
        result = neutrality(
            "demo",
            "--exit",
            NEUTRALITY_PORT="0",
            NEUTRALITY_MAVEN_URL=MAVEN_URL,
            NEUTRALITY_BROKERS="127.0.0.1:1",
            NEUTRALITY_NOTIFY=real_editors.url,
            NEUTRALITY_ROUTES=f"Politik={real_editors.url}",
        )
    assert result.returncode == 0, result.stderr
    assert "Rater: builtin@" in result.stdout
    assert len(re.findall(r"^score ", result.stdout, re.MULTILINE)) == 60
    assert re.search(r"^score +Mindestlohn im Überblick +2", result.stdout, re.MULTILINE)
    assert re.search(r"^alert ", result.stdout, re.MULTILINE)  # only its page is slanted
    assert re.search(r"Agreement on 51 pairs: MAE 0\.\d\d \(constant guess: 0\.92\)", result.stdout)
    assert real_editors.attempts == 0
    assert local_node(Settings(data_dir=tmp_path / "data" / "demo")).process() is None
