import subprocess
import sys
from importlib.metadata import version

from tests.support.command import neutrality


def test_the_version_is_the_package_s():
    done = neutrality("--version")
    expected = f"neutrality-stream {version('neutrality-stream')}\n"
    assert (done.returncode, done.stdout) == (0, expected)


def test_help_loads_no_heavy_library():
    script = "import sys, neutrality.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"aiokafka", "pydantic", "numpy"}.isdisjoint(loaded)


def test_an_error_cannot_steer_the_terminal():
    done = neutrality("evaluate", "-", "--gold", "g", "--predicted", "p", stdin="p,\x1b[2J\n1,2")
    assert done.stderr == (
        "Error: standard input has no column 'g'. Its columns are: p, \\x1b[2j.\n"
    )
