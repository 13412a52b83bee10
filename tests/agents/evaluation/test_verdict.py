"""The rules, a case each. Times are small numbers of milliseconds."""

import pytest

from agents.evaluation.history import History
from agents.evaluation.verdict import verdict_of
from schemas.base import DAY_MS
from tests.support.evaluation import Log, batch_of, deletion, editorial, rated, score, scored

MINUTE = 60_000
NOON = 100 * DAY_MS + 720 * MINUTE
SLANT, FINE, BLURB = "Schief.", "Gut.", "Ein Arbeitsblatt."


def verdict(*timeline):
    """From pairs of a Kafka time and an event of the object `a`."""
    log = Log()
    news = batch_of(log.record(event, at) for at, event in timeline).news["a"]
    return verdict_of("a", History().extended(news), alert_level=2)


def version(stamp, full_text=None, description=None, after=5, **fields):
    """Scored 5 ms after it has entered."""
    event = scored("a", stamp, description or rated(BLURB, 4), full_text, **fields)
    return event["entered_at"] + after, event


def low(stamp, text=SLANT, **fields):
    return version(stamp, rated(text, 1), **fields)


def given(at, value=4, **fields):
    return at, editorial("a", value, **fields)


def embedded(value, stamp):
    stamp = [stamp, 0, stamp, 0, 0] if isinstance(stamp, int) else stamp
    return stamp[0] + 1, editorial("a", value, origin="object", object_stamp=stamp)


def stamp(arrived, stated=0, until=None, partition=0, offset=None):
    return [arrived, partition, offset or arrived, stated, until or stated]


TODAY = 100 * DAY_MS, 101 * DAY_MS - 1


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        pytest.param(stamp(10), stamp(20, partition=1), "second", id="no times"),
        pytest.param(
            stamp(10, 5, offset=9),
            stamp(20, 5, partition=1, offset=1),
            "second",
            id="one time, no keys",
        ),
        pytest.param(stamp(10, 8), stamp(20, 5), "first", id="both state one, and its is older"),
        pytest.param(stamp(10), stamp(20, 5), "second", id="only the later states one"),
        pytest.param(stamp(NOON, NOON - 1), stamp(NOON + 1, *TODAY), "second", id="dated today"),
        pytest.param(stamp(NOON, *TODAY), stamp(NOON + 9, NOON - 9), "second", id="after a date"),
        pytest.param(
            stamp(NOON, NOON), stamp(NOON + 1, 99 * DAY_MS, TODAY[0] - 1), "first", id="yesterday"
        ),
        pytest.param(
            stamp(NOON, NOON + 50 * MINUTE),
            stamp(NOON + 1000, NOON - MINUTE),
            "second",
            id="a clock that is ahead",
        ),
        pytest.param(
            stamp(NOON + 50 * MINUTE, NOON + 50 * MINUTE, offset=1),
            stamp(NOON + 1000, NOON, offset=2),
            "second",
            id="that clock also in Kafka's timestamp",
        ),
        pytest.param(stamp(10, offset=1), stamp(10, offset=2), "second", id="in one batch"),
    ],
)
@pytest.mark.parametrize("deleted", [None, "first", "second"])
def test_the_later_arrival_wins_unless_it_states_an_older_time(first, second, winner, deleted):
    events = [
        (5, deletion("a", 0, stamp=each) if name == deleted else low(each, rater=name)[1])
        for name, each in {"first": first, "second": second}.items()
    ]
    for timeline in (events, events[::-1]):
        found = verdict(*timeline)
        assert (found and found.rating.rater) == (None if deleted == winner else winner)


def test_a_deleted_object_comes_back_with_its_old_time():
    gone = 20, deletion("a", 0, stamp=stamp(20))
    assert verdict(low(stamp(10, 5)), gone) is None
    assert verdict(low(stamp(10, 5)), gone, low(stamp(30, 5))).alert == "open"


def test_events_without_a_stamp_keep_the_order_of_their_versions():
    assert verdict((10, score("a", 4, 2)), (20, score("a", 1, 1))).rating.level == 4
    assert verdict((10, score("a", 4, 2)), (10, score("a", 1, 2))).rating.level == 1
    assert verdict((10, deletion("a", 2)), (20, score("a", 1, 1))) is None
    assert verdict((10, score("a", 1, 2, entered_at=9)), (20, deletion("a", 2))) is None
    assert verdict((10, deletion("a", 2)), (20, score("a", 1, 3))).rating.level == 1


CUT = {"chars_read": 3}


@pytest.mark.parametrize(
    ("event", "level", "unread", "alert", "queue"),
    [
        (version(10, rated(FINE, 3)), 3, (), None, None),
        (version(10, rated(SLANT, 2)), 2, (), "open", "low"),
        (version(10, rated(SLANT, 1, unrated_part="failed")), 1, ("failed",), "open", "low"),
        (version(10, rated(SLANT, "refused")), 4, ("refused",), "open", "unrated"),
        (version(10, rated(SLANT, "failed")), 4, ("failed",), None, "unrated"),
        (version(10, rated(SLANT, 4, **CUT)), 4, ("too_long",), None, "incomplete"),
        (version(10, fetch="timeout"), 4, ("timeout",), None, "incomplete"),
        (
            version(10, fetch="no_url", bad_fields={"url": ""}),
            4,
            ("bad_field",),
            None,
            "incomplete",
        ),
        (version(10, bad_fields={"modified_at": ""}), 4, (), None, None),
        (version(10, description=rated(SLANT, "failed")), None, ("failed",), None, "unrated"),
        (version(10, description=rated("x", "too_short")), None, ("too_short",), None, "unrated"),
        ((15, scored("a", 10)), None, ("too_short",), None, "unrated"),
    ],
)
def test_whatever_is_not_read_and_harmless_is_on_a_list(event, level, unread, alert, queue):
    found = verdict(event).event()
    assert (found.level, found.unread, found.complete) == (level, unread, not unread)
    assert (found.alert, found.queue) == (alert, queue)


@pytest.mark.parametrize("outcome", ["failed", "insufficient_evidence"])
@pytest.mark.parametrize("description", [BLURB, "Ein anderes."])
def test_a_failure_never_replaces_a_level_of_the_same_text(outcome, description):
    again = version(20, rated(SLANT, outcome), rated(description, 4), rater="broken")
    found = verdict(low(10), again)
    assert (found.rating.level, found.rating.rater, found.rating.unread) == (1, "model-a", ())
    assert (found.queue, found.retry_at) == ("low", None)


@pytest.mark.parametrize(
    ("later", "alert"),
    [
        pytest.param(version(20, rated(FINE, 4)), "closed", id="corrected"),
        pytest.param(version(20), "closed", id="the text is taken out"),
        pytest.param(version(10, rated(SLANT, 4), after=9), "closed", id="another model"),
        pytest.param(version(20, rated("Noch schief.", "failed")), "open", id="failed"),
        pytest.param(version(20, fetch="host_down"), "open", id="its page is down"),
        pytest.param(version(20, rated(FINE, 4), fetch="no_text"), "open", id="only a summary"),
        pytest.param(version(20, rated(f"Lang. {SLANT}", 4, **CUT)), "open", id="cut short"),
        pytest.param(version(10, rated(SLANT, 4, **CUT), after=9), "open", id="read less of"),
        pytest.param((25, scored("a", 20)), "open", id="no text at all"),
    ],
)
def test_only_a_rating_that_has_read_no_less_closes_an_alert(later, alert):
    found = verdict(low(10), later)
    assert (found.alert, found.queue) == (alert, "low" if alert == "open" else None)
    assert found.alert_id in (None, verdict(low(10)).alert_id)


@pytest.mark.parametrize(
    "later",
    [
        version(20, rated(SLANT, "failed")),
        version(20, rated(f"Lang. {SLANT}", 4, **CUT)),
        version(20, fetch="not_found"),
    ],
)
def test_an_alert_stays_open_if_the_slant_may_have_moved_to_where_it_is_not_read(later):
    assert verdict(version(10, description=rated(SLANT, 1)), later).alert == "open"


def test_a_link_that_was_dead_before_does_not_keep_an_alert_open():
    first = version(10, description=rated(SLANT, 1), fetch="timeout")
    assert verdict(first, version(20, fetch="not_found")).alert == "closed"


def test_a_changed_item_returns_to_the_editors_if_the_rater_had_missed_its_slant():
    missed = version(10), given(20, 0)
    assert verdict(*missed).queue is None
    changed = verdict(*missed, version(30, title="Titel!"))
    assert (changed.queue, changed.rank, changed.alert) == ("low", (0, 0), None)
    assert verdict(low(10), given(20, 0), version(30)).queue is None


def test_a_decision_does_not_cover_a_change_beyond_the_cut():
    def long(at, chars):
        return version(at, rated(FINE, 4), quality={"full_text": {"chars": chars}})

    assert verdict(long(10, 205_000), given(20), long(30, 205_100)).queue == "incomplete"


def test_an_event_of_format_1_from_a_clock_that_was_ahead_outranks_nothing():
    ahead = NOON, score("a", 4, NOON + 50 * MINUTE, entered_at=NOON + 50 * MINUTE)
    assert verdict(ahead, low(NOON + MINUTE)).alert == "open"


def test_a_refusal_stays_open_through_a_failure():
    refused, failed = (version(10, rated(SLANT, o), after=len(o)) for o in ("refused", "failed"))
    assert verdict(refused, (30, failed[1])).alert == "open"


def test_a_refusal_stays_open_through_a_failure_beside_an_earlier_level():
    tries = (version(10, rated(SLANT, o), after=n) for n, o in enumerate([4, "refused", "failed"]))
    found = verdict(*tries).event()
    assert (found.level, found.unread, found.alert) == (4, ("refused",), "open")


def test_a_page_that_is_down_again_does_not_bring_back_a_decision_from_before_it_was_read():
    flapping = version(10, fetch="timeout"), given(20), low(30), version(40, fetch="timeout")
    assert (verdict(*flapping).alert, verdict(*flapping).decision) == ("open", None)
    assert verdict(*flapping, given(50)).alert == "closed"


def test_a_failed_rating_is_tried_again_after_ever_longer_pauses_and_not_for_ever():
    def retry_at(retry):
        return verdict(version(995, rated(SLANT, "failed"), retry=retry)).retry_at

    assert [retry_at(n) for n in (0, 1, 8)] == [11_000, 31_000, None]


def seen(event):
    content, heading = verdict(event).rating.view
    return {"origin": "review", "content": content, "heading_hash": heading}


@pytest.mark.parametrize(
    ("timeline", "alert"),
    [
        pytest.param([given(5), low(10)], "closed", id="scored before the object came"),
        pytest.param([low(10), given(20)], "closed", id="scored after"),
        pytest.param([low(10), given(20), low(30)], "closed", id="republished"),
        pytest.param([low(10), given(20), low(stamp(30, 29))], "closed", id="with a new time"),
        pytest.param([low(10), given(20), low(30, f" {SLANT}\n")], "closed", id="white space"),
        pytest.param([low(10), given(20), low(30, "neu")], "open", id="changed"),
        pytest.param([low(10), given(20), low(30, title="Neu")], "open", id="a new title"),
        pytest.param([low(10), given(20), low(30, publisher="Neu")], "open", id="a new publisher"),
        pytest.param([given(5), low(10), low(30, "neu")], "open", id="changed, scored first"),
        pytest.param([low(10), given(20), low(30, "neu"), low(40)], "closed", id="changed back"),
        pytest.param([low(10), low(30, "neu"), given(32)], "closed", id="seen on the platform"),
        pytest.param(
            [low(10), low(30, "neu"), given(32, origin="review")], "open", id="not yet on our page"
        ),
        pytest.param([low(10), low(30, "neu"), given(50, rated_at=20)], "open", id="late score"),
        pytest.param(
            [low(stamp(30, 26)), given(50, rated_at=19)], "open", id="older than the text"
        ),
        pytest.param(
            [low(stamp(NOON, NOON + MINUTE)), given(NOON + 9, rated_at=19)],
            "open",
            id="older than a text whose clock is ahead",
        ),
        pytest.param(
            [low(stamp(30, 26)), (50, {"id": "a", "score": 4, "rated_at": "0001-01-01T00:00:00"})],
            "open",
            id="with a time that stands for none",
        ),
        pytest.param(
            [low(stamp(30, 2)), low(stamp(40, 6), "neu"), given(50, rated_at=8)],
            "closed",
            id="imported, and newer than the last version",
        ),
        pytest.param(
            [low(stamp(30, 2)), low(stamp(40, 2), "neu"), given(50, rated_at=8)],
            "open",
            id="imported, and the text changed under one time",
        ),
        pytest.param(
            [low(stamp(NOON, NOON)), (NOON + 9, {"id": "a", "score": 4, "rated_at": "1970-04-11"})],
            "closed",
            id="dated the text's day",
        ),
        pytest.param(
            [low(10), low(30, title="Neu"), given(50, **seen(low(10)))],
            "open",
            id="the page still showed the old title",
        ),
        pytest.param(
            [embedded(4, 10), low(10), embedded(4, 30), low(30, "neu")],
            "open",
            id="changed, with the old score inside",
        ),
        pytest.param(
            [low(10), given(20, **seen(low(10))), embedded(4, 30), low(30, "neu")],
            "open",
            id="changed, with the page's score inside",
        ),
        pytest.param(
            [low(stamp(10, 5)), given(20), embedded(4, stamp(30, 5)), low(stamp(30, 5), "neu")],
            "open",
            id="the same, and with the old time",
        ),
        pytest.param(
            [embedded(4, 10), low(10), embedded(3, 30), low(30, "neu")],
            "closed",
            id="changed, with a new score inside",
        ),
        pytest.param(
            [embedded(4, 10), low(10), low(10, "neu", after=40)],
            "open",
            id="the page changed, and the object did not",
        ),
    ],
)
def test_an_editors_score_covers_what_the_editor_saw(timeline, alert):
    found = verdict(*timeline)
    assert (found.alert, found.decision is None) == (alert, alert == "open")


def test_a_title_raises_a_new_alert_only_where_it_undoes_a_decision():
    first = verdict(low(10)).alert_id
    assert verdict(low(10), low(30, title="Neu")).alert_id == first
    undone = low(10), given(20), low(30, title="Neu")
    assert verdict(*undone).alert_id == verdict(*undone, low(40, title="Neuer")).alert_id != first


@pytest.mark.parametrize(
    ("timeline", "value", "rated_at"),
    [
        ([given(20, 4, editor="x"), given(30, 2, editor="y")], 2, 30),
        ([given(20, 4), given(30, 2, rated_at=15)], 4, 20),
        ([given(20, 4, rated_at=9999), given(30, 2)], 2, 30),
        ([embedded(4, 10), embedded(4, 30)], 4, 10),
        ([embedded(4, 10), given(20, 2), embedded(4, 30)], 2, 20),
        ([embedded(4, 10), given(20, 2), embedded(5, 30), embedded(4, 40)], 4, 40),
        ([embedded(1, 10), given(20, 4), embedded(4, 30), embedded(1, 40)], 1, 40),
    ],
)
def test_the_latest_editorial_score_counts(timeline, value, rated_at):
    decision = verdict(low(10), low(30), low(40), *timeline).decision
    assert (decision.score, decision.decided_at) == (value, rated_at)


def test_a_pair_stays_with_the_text_that_the_editor_saw():
    confirmed = low(10), given(20, 1)
    pair = verdict(*confirmed, version(30, rated(FINE, 4))).pair
    assert (pair.given.score, pair.rating.level) == (1, 1)
    assert verdict(*confirmed, version(10, rated(SLANT, 2), after=30)).pair.rating.level == 2


def test_the_first_blind_score_is_the_audits():
    blind = (given(at, value, origin="audit") for at, value in ((20, 4), (30, 1)))
    found = verdict(low(10), *blind)
    assert (found.audit.given.score, found.decision.score) == (4, 1)


def test_alert_ids_never_change():
    """Another id for the same object and text would alert the editors again after an upgrade."""
    assert verdict((10, score("a", 1, text="alt"))).alert_id == "7c29aaa5d37df574ec7ff7cd00064918"
