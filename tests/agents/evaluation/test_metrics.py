import math
from datetime import date

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from agents.evaluation.agreement import totals
from agents.evaluation.agreement.metrics import FAMILIES, EvaluationCollector
from agents.evaluation.agreement.summary import daily, summarise
from agents.evaluation.reader import special_cases
from agents.evaluation.review import outbox, queue
from agents.evaluation.store.connection import reading
from streams.topics import Topic
from tests.support.evaluation import Log, batch_of, editorial, score

DAY = 86_400_000
NOW = 20_000 * DAY  # 2024-10-04


@pytest.fixture
def add(intake):
    log = Log()

    async def add(*events, at=NOW, topic=None):
        await intake.write(batch_of(log.record(event, at, topic) for event in events), NOW)

    return add


@pytest.fixture
def scrape(settings, intake):
    def scrape(caught_up=True):
        registry, collector = CollectorRegistry(), EvaluationCollector()
        registry.register(collector)
        with reading(settings.data_dir) as db:
            collector.show(
                summarise(db, settings, NOW), totals.read(db), queue.lengths(db), caught_up
            )
        families = text_string_to_metric_families(generate_latest(registry).decode())
        return {
            (
                sample.name.removeprefix("neutrality_"),
                *dict(sorted(sample.labels.items())).values(),
            ): sample.value
            for family in families
            for sample in family.samples
        }

    return scrape


def pairs(levels, prefix="", **fields):
    """From (editorial score, level)."""
    for n, (gold, level) in enumerate(levels):
        yield score(f"{prefix}{n}", level, **fields)
        yield editorial(f"{prefix}{n}", gold)


async def test_an_empty_store_has_counts_of_0_and_no_other_figure(scrape):
    for (name, *_), value in scrape().items():
        counts = name.endswith(("pairs", "objects", "levels", "total", "catching_up", "entries"))
        assert value == 0 if counts or name.startswith("end_to_end") else math.isnan(value)


def test_every_family_is_described_without_a_store():
    described = [family.documentation for family in EvaluationCollector().describe()]
    assert described == [family.meaning for family in FAMILIES.values()]


async def test_totals_windows_and_the_baseline(add, scrape, settings):
    await add(*pairs([(5, 5), (5, 4), (1, 2), (4, 1)]), score("x", None, status="too_short"))
    await add(score("old", 5), editorial("old", 2, NOW - 8 * DAY))
    found = scrape()
    assert [found["agreement_pairs", "verdict", each] for each in settings.windows] == [4, 4, 5, 5]
    assert found["agreement_pairs", "full_text", "all"] == 0
    assert found["agreement_mae", "verdict", "7d"] == 5 / 4
    assert found["baseline_mae", "verdict", "all"] == pytest.approx(7 / 5)  # always 4
    assert found["agreement_mae_over_baseline", "verdict", "all"] == pytest.approx(8 / 5 - 7 / 5)
    low, high = (found["agreement_bounds", end, "mae", "verdict", "all"] for end in ("low", "high"))
    assert 0 < low < 8 / 5 < high < 3
    assert found["agreement_alert_precision", "verdict", "7d"] == 1 / 2
    assert found["agreement_alert_recall", "verdict", "7d"] == 1
    assert found["confusion_pairs", "4", "1", "verdict", "all"] == 1
    assert found["confusion_pairs", "1", "4", "verdict", "all"] == 0
    assert (found["coverage", "24h"], found["levels", "5", "24h"]) == (5 / 6, 2)
    with reading(settings.data_dir) as db:
        days = {day: confusion.n for day, confusion in daily(db, date(2024, 9, 1)).items()}
    assert days == {date(2024, 9, 26): 1, date(2024, 10, 4): 4}


async def test_what_is_not_read_in_full_is_counted_by_cause_and_by_list(add, scrape):
    await add(score("a", 4, fetch="timeout"), score("b", 1, fetch="timeout"), score("c", 4))
    await add(score("d", None, status="failed"))
    found = scrape()
    assert [found["unread_objects", cause, "all"] for cause in ("timeout", "failed")] == [2, 1]
    assert [found["queue_entries", name] for name in ("low", "unrated", "incomplete")] == [1, 1, 1]


async def test_a_corrected_text_is_not_counted_against_the_model(add, scrape, evaluation):
    await add(score("a", 1), editorial("a", 1))
    await add(score("a", 4, version=2, text="Berichtigt."), at=NOW + 1)
    found = scrape()
    assert [found[f"agreement_{name}", "verdict", "all"] for name in ("pairs", "mae")] == [1, 0]
    assert evaluation.ask(special_cases) == []


async def test_series_are_bounded_and_a_new_rater_is_among_them(add, scrape):
    for n in range(30):
        fields = {"disciplines": [f'Fach "{n}"\n'], "rater": f"old-{n}"}
        await add(*pairs([(4, 4)] * (n + 2), f"{n}-", **fields), at=NOW - 2 * DAY)
    await add(*pairs([(4, 2)], rater="new"))
    found = scrape()
    disciplines = {key[1] for key in found if key[0] == "discipline_pairs"}
    assert disciplines == {f'Fach "{n}"\n' for n in range(10, 30)}
    assert len({key[1] for key in found if key[0] == "rater_pairs"}) == 5
    assert found["rater_mae", "new", "default@1", "all"] == 2


async def test_a_shadow_is_compared_on_the_same_pairs_and_never_alerts(add, scrape, intake):
    await add(*pairs([(4, 4)] * 10 + [(5, 4)] * 10 + [(0, 5)]))
    shadows = [score(str(n), 2, rater="b") for n in range(20)] + [score("only", 0, rater="b")]
    await add(*shadows, score("20", 0, text="Ein anderer.", rater="b"), topic=Topic.SHADOW_SCORES)
    found, method = scrape(), ("b", "default@1", "all")
    assert found["shadow_pairs", *method] == 20
    assert (found["shadow_mae", *method], found["shadow_live_mae", *method]) == (2.5, 0.5)
    assert found["shadow_difference_mae", *method] == 2
    # The shadow is 2 further off on every pair, so a paired interval has no width.
    assert found["shadow_difference_bounds", "low", "mae", *method] == pytest.approx(2)
    assert found["objects", "scored", "all"] == 21
    assert await intake.store.run(outbox.due) == []


async def test_audits_and_editors_are_reported_apart(add, scrape):
    await add(score("caught", 1), score("missed", 4), score("fine", 5), score("reviewed", 1))
    await add(score("unrated", None, status="insufficient_evidence"))
    blind = {"caught": 2, "missed": 1, "unrated": 0, "fine": 5}
    await add(*(editorial(id, value, origin="audit", editor="x") for id, value in blind.items()))
    later = (editorial(id, 4, origin="review", editor="y") for id in ("missed", "reviewed"))
    await add(*later, at=NOW + 1)
    found = scrape()
    assert (found["audit_pairs", "all"], found["audit_mae", "all"]) == (3, pytest.approx(4 / 3))
    assert (found["audit_low_objects", "all"], found["audit_missed_share", "all"]) == (3, 2 / 3)
    assert (found["editors_pairs", "all"], found["editors_mae", "all"]) == (1, 3)


async def test_latency_counts_each_version_once_and_is_hidden_during_a_rebuild(add, scrape):
    first = score("a", 4, entered_at=NOW - 200)
    await add(first, first)
    await add(first | {"rater": "re-rated"}, at=NOW + DAY)
    await add(score("a", 4, version=2, entered_at=NOW - 3000), score("from a file", 4))
    found = scrape()
    assert [found["end_to_end_seconds_bucket", le] for le in ("0.1", "0.25", "5.0")] == [0, 1, 2]
    assert found["end_to_end_seconds_sum",] == 3.2
    assert ("end_to_end_seconds_sum",) not in scrape(caught_up=False)


async def test_a_low_object_without_a_level_counts_as_not_found(add, scrape):
    await add(*pairs([(1, 1)]), *pairs([(1, None)] * 3, "short", status="too_short"))
    assert scrape()["agreement_alert_recall", "verdict", "all"] == 1 / 4
    await add(*pairs([(1, None)], "refused", status="refused"))
    assert scrape()["agreement_alert_recall", "verdict", "all"] == 2 / 5


A_TO_B = ("model-a", "default@1", "b", "default@1")


async def test_a_switch_is_compared_on_the_same_objects_and_makes_none_new(add, scrape):
    await add(*pairs([(4, 4), (4, 3), (1, 1), (5, 1)]), score("x", 5), at=NOW - 3 * DAY)
    again = {"0": 2, "1": 2, "2": 1, "x": 2}
    await add(*(score(id, level, rater="b") for id, level in again.items()))
    await add(score("3", None, status="failed", rater="b"))
    found = scrape()
    assert [found["objects", "scored", window] for window in ("24h", "7d")] == [0, 5]
    assert (found["levels", "2", "24h"], found["levels", "2", "7d"]) == (0, 3)

    def switch(name):
        return found[f"switch_{name}", *A_TO_B, "24h"]

    assert (switch("objects"), switch("changed_objects"), switch("after_pairs")) == (4, 3, 3)
    assert (switch("before_alerting_objects"), switch("after_alerting_objects")) == (1, 4)
    errors = [switch(f"{name}_mae") for name in ("before", "after", "difference")]
    assert errors == pytest.approx([1 / 3, 4 / 3, 1])
    assert (switch("before_alert_precision"), switch("after_alert_precision")) == (1, 1 / 3)
    by_rater = [found["rater_mae", rater, "default@1", "all"] for rater in ("model-a", "b")]
    assert by_rater == pytest.approx([5 / 4, 4 / 3])


async def test_a_new_text_is_no_switch_and_undoing_one_replaces_it(add, scrape):
    await add(score("a", 4), score("edited", 4))
    await add(score("a", 1, rater="b"), score("edited", 1, 2, "Neu.", rater="b"), at=NOW + 1)
    assert scrape()["switch_objects", *A_TO_B, "all"] == 1
    await add(score("a", 4), at=NOW + 2)
    switches = {key[1:-1] for key in scrape() if key[0] == "switch_objects"}
    assert switches == {(*A_TO_B[2:], *A_TO_B[:2])}


async def test_pruning_keeps_each_raters_level_and_the_time_of_a_switch(add, scrape):
    await add(score("a", 5, rater="first"), at=NOW - 9 * DAY)
    await add(score("a", 4), editorial("a", 4), at=NOW - 8 * DAY)
    await add(score("a", 3, rater="b"), at=NOW - 2 * DAY)
    for n in range(60):
        await add(score("a", 3, rater="b"), at=NOW + n)
    found = scrape()
    assert [found["switch_objects", *A_TO_B, window] for window in ("24h", "7d")] == [0, 1]
    assert found["rater_mae", "model-a", "default@1", "all"] == 0
    assert found["objects", "scored", "7d"] == 0
