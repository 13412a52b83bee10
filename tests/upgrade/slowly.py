"""The `neutrality` command, with a migration so slow that a test can kill it at any step."""

import time

from agents.evaluation import intake
from agents.evaluation.store import histories
from agents.evaluation.store.migrations import to_format_2
from neutrality.cli import main


def slow(function):
    def call(*arguments):
        time.sleep(0.3)
        return function(*arguments)

    return call


if __name__ == "__main__":
    to_format_2._STEP = intake._RECOMPUTED_AT_ONCE = 2
    histories.write, histories.read = slow(histories.write), slow(histories.read)
    main()
