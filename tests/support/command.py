"""Runs the `neutrality` command as a user would."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "neutrality"]


def neutrality(*arguments, stdin=None, **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
