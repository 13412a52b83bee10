import pytest
from agents.evaluation.standing import alert_id, standing_of

from tests.support.evaluation import Log, batch_of, deletion, editorial, score


def standing(*timeline):
    """From pairs of a Kafka time and an event of the object `a`."""
    log = Log()
    return standing_of(batch_of(log.record(event, at) for at, event in timeline).news["a"])


def low(version, text="alt"):
    """Enters at `version`, and is scored 5 ms later."""
    return version + 5, score("a", 1, version, text, entered_at=version)


def embedded(value, version):
    return version + 1, editorial("a", value, version, origin="object")


def given(at, value=4, **fields):
    return at, editorial("a", value, **fields)


REFUSED_PART = {
    "description": {"status": "scored", "level": 4},
    "full_text": {"status": "refused"},
}


@pytest.mark.parametrize(
    ("event", "alert", "queue"),
    [
        (score("a", 2), "open", "low"),
        (score("a", 0), "open", "low"),
        (score("a", 3), None, None),
        (score("a", None, status="refused"), "open", "unrated"),
        (score("a", 4, texts=REFUSED_PART), "open", "unrated"),
        (score("a", None, status="insufficient_evidence"), None, "unrated"),
        (score("a", None, status="failed"), None, None),
    ],
)
def test_a_low_level_or_a_refused_text_alerts(event, alert, queue):
    found = standing((10, event))
    assert (found.alert, found.queue) == (alert, queue)


@pytest.mark.parametrize(
    ("timeline", "alert"),
    [
        pytest.param([given(5), low(10)], "closed", id="scored before the object came"),
        pytest.param([low(10), given(20)], "closed", id="scored after"),
        pytest.param([low(10), given(20), low(30)], "closed", id="republished"),
        pytest.param([low(10), given(20), low(30, " alt\n")], "closed", id="white space"),
        pytest.param([low(10), given(20), low(30, "neu")], "open", id="changed"),
        pytest.param([given(5), low(10), low(30, "neu")], "open", id="changed, scored first"),
        pytest.param([low(10), given(20), low(30, "neu"), low(40)], "closed", id="changed back"),
        pytest.param([low(10), low(30, "neu"), given(32)], "closed", id="seen on the platform"),
        pytest.param(
            [low(10), low(30, "neu"), given(32, origin="review")], "open", id="not yet on our page"
        ),
        pytest.param([low(10), low(30, "neu"), given(50, rated_at=20)], "open", id="late score"),
        pytest.param(
            [embedded(4, 10), low(10), embedded(4, 30), low(30, "neu")],
            "open",
            id="changed, with the old score inside",
        ),
        pytest.param(
            [embedded(4, 10), low(10), embedded(3, 30), low(30, "neu")],
            "closed",
            id="changed, with a new score inside",
        ),
        pytest.param(
            [embedded(4, 10), low(10), (50, score("a", 1, text="neu") | {"version": [10, 1]})],
            "open",
            id="the page changed, and the object's own time did not",
        ),
    ],
)
def test_an_editors_score_closes_the_alert_until_the_text_changes(timeline, alert):
    assert standing(*timeline).alert == alert


@pytest.mark.parametrize(
    ("timeline", "value", "rated_at"),
    [
        ([given(20, 4, editor="x"), given(30, 2, editor="y")], 2, 30),
        ([given(20, 4), given(30, 2, rated_at=15)], 4, 20),
        ([given(20, 4, rated_at=9999), given(30, 2)], 2, 30),
        ([embedded(4, 10), embedded(4, 30)], 4, 10),
        ([embedded(4, 10), given(20, 2), embedded(4, 30)], 2, 20),
        ([embedded(4, 10), given(20, 2), embedded(5, 30), embedded(4, 40)], 4, 40),
    ],
)
def test_the_latest_editorial_score_counts(timeline, value, rated_at):
    found = standing(low(10), *timeline).editorial
    assert (found.score, found.rated_at) == (value, rated_at)


def test_the_higher_version_wins_and_of_equal_ones_the_later_record():
    assert standing((10, score("a", 4, 2)), (20, score("a", 1, 1))).score.level == 4
    assert standing((10, score("a", 4, 2)), (10, score("a", 1, 2))).score.level == 1
    assert standing((10, deletion("a", 2)), (20, score("a", 1, 1))) is None
    assert standing((10, deletion("a", 2)), (20, score("a", 1, 3))).score.level == 1


def test_alert_ids_never_change():
    """Another id for the same object and text would alert the editors again after an upgrade."""
    assert alert_id("a", standing(low(10)).score.content) == "7c29aaa5d37df574ec7ff7cd00064918"
