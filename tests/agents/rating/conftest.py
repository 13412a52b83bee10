from functools import partial

import pytest

from agents.llm import budget
from agents.rating import asker, caller
from streams.retry import Retrier
from tests.support.model_server import ModelServer


@pytest.fixture
def server(isolated, monkeypatch):
    """A model server that the settings point at, with short pauses between tries."""
    for module in (asker, caller):
        monkeypatch.setattr(
            module, "Retrier", partial(Retrier, first_pause=0.005, longest_pause=0.02)
        )
    monkeypatch.setattr(asker, "LONGEST_PAUSE", 0.02)
    monkeypatch.setattr(budget, "RECHECK_SECONDS", 0.05)
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
