from itertools import permutations

import pytest

from agents.edu_sharing.search import Node
from agents.edu_sharing.state import open_state
from schemas.base import epoch_ms
from schemas.errors import UserError


def node(id, modified, **fields):
    return Node(id, modified, 0, {"id": "m"} | fields)


def published(state, *nodes):
    with state.changes(nodes) as events:
        return events


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_original_gives_the_text_and_the_newest_reference_a_missing_score(tmp_path, order):
    nodes = [
        node("m", 2000, description="original"),
        node("r1", 1000, description="stale", editorial_score="2"),
        node("r2", 3000, description="stale", editorial_score="4"),
    ]
    with open_state(tmp_path) as state:
        events = [event for index in order for event in published(state, nodes[index])]
    assert (events[-1]["description"], events[-1]["editorial_score"]) == ("original", "4")
    versions = [epoch_ms(event["modified_at"]) for event in events]
    assert versions == sorted(versions)


def test_the_original_s_score_outranks_a_reference_s(tmp_path):
    with open_state(tmp_path) as state:
        nodes = node("m", 1, editorial_score="0"), node("r", 2, editorial_score="5")
        assert [event["editorial_score"] for event in published(state, *nodes)] == ["0"]


def test_only_news_is_published(tmp_path):
    with open_state(tmp_path) as state:
        assert published(state, node("m", 2, title="a"))
        assert not published(state, node("m", 2, title="a"), node("r", 3, title="a"))
        assert not published(state, node("m", 1, title="from a lagging replica"))
        assert published(state, node("m", 4, title="a"))


def test_what_was_not_confirmed_is_published_again(tmp_path):
    with open_state(tmp_path) as state:
        with pytest.raises(TimeoutError), state.changes([node("m", 1)]):
            raise TimeoutError
        assert published(state, node("m", 1))


def test_a_second_poller_is_refused(tmp_path):
    with open_state(tmp_path), pytest.raises(UserError, match="already"), open_state(tmp_path):
        pass
