"""The simulated model: `python -m benchmarks.stream.model MEAN_SECONDS` prints its address."""

import sys
import threading

from tests.support.model_server import ModelServer, long_tailed


def delay_of(text: str, mean: float) -> float:
    """Log-normal with sigma 1. It depends on the text alone, so every contender gets the same."""
    return long_tailed(mean, seed=text)(text) if mean else 0


if __name__ == "__main__":
    mean = float(sys.argv[1])
    with ModelServer(lambda text: delay_of(text, mean)) as server:
        print(server.url, flush=True)
        threading.Event().wait()
