"""The alert level is a setting, and the editors' scale is not."""

import random

import pytest

from agents.evaluation import reader
from agents.evaluation.agreement import totals
from agents.evaluation.history import History
from agents.evaluation.pruning import pruned
from agents.evaluation.verdict import verdict_of
from tests.agents.evaluation.random_histories import IDS, draw_records
from tests.support.evaluation import Log, batch_of, editorial, open_evaluation, rated, score, scored

TEXTS = ("Apfelernte.", "Bruchrechnen.", "Chemiestunde.", "Dreisatz.", "Erdkunde.", "Fabeln.")
ONE_OF_EACH = [score(str(level), level, text=text) for level, text in enumerate(TEXTS)]
ALERT_LEVELS = range(5)


def at(alert_level, settings, data_dir=None):
    return open_evaluation(settings.model_copy(update={"alert_level": alert_level}), data_dir)


@pytest.mark.parametrize("alert_level", ALERT_LEVELS)
async def test_the_alerts_and_the_list_follow_the_setting(settings, alert_level):
    async with at(alert_level, settings) as evaluation:
        alerting = [str(level) for level in range(alert_level + 1)]
        assert await evaluation.take(*ONE_OF_EACH) == evaluation.queue() == alerting
        assert {alert.cause for alert in evaluation.alerts} == {"low_level"}
        assert [evaluation.verdict(str(level)).level for level in range(6)] == list(range(6))
        assert evaluation.ask(reader.item, str(alert_level)).verdict.queue == "low"


async def test_a_change_works_out_all_verdicts_anew_and_repeats_no_alert(settings):
    async with at(2, settings) as evaluation:
        await evaluation.take(*(each | {"entered_at": 900} for each in ONE_OF_EACH))
        latencies = evaluation.ask(totals.read).latencies
        await evaluation.log_state()
    async with at(1, settings) as evaluation:
        assert (await evaluation.raise_alerts(), evaluation.queue()) == ([], ["0", "1"])
        assert evaluation.verdict("2").alert == "closed"
        assert evaluation.rows("SELECT * FROM unlogged") == []
    async with at(3, settings) as evaluation:
        assert (await evaluation.raise_alerts(), evaluation.queue()) == (["3"], list("0123"))
        counted = evaluation.ask(totals.read)
        assert (counted.alerts["low_level"], counted.latencies) == (4, latencies)


async def test_a_problem_is_still_what_editors_give_two_or_less(settings):
    given = [editorial(id, value, origin="audit") for id, value in (("2", 3), ("3", 2), ("4", 3))]
    for alert_level, precision, recall in ((2, 0, 0), (3, 1 / 2, 1)):
        async with at(alert_level, settings) as evaluation:
            await evaluation.take(*ONE_OF_EACH, *given)
            summary = evaluation.ask(reader.summarise, settings)["all"]
        for each in (*summary.raters.values(), summary.texts["verdict"], summary.audit):
            assert each.metrics["alert_precision"].value == precision
            assert each.metrics["alert_recall"].value == recall
            assert each.metrics["mae"].value == 1


async def test_a_rating_that_read_less_does_not_close_an_alert_of_level_three(settings):
    async with at(3, settings) as evaluation:
        await evaluation.take(scored("a", 1, rated("Ein langer Text.", 3)))
        await evaluation.take(scored("a", 1, rated("Ein langer Text.", 4, chars_read=3)))
        assert (evaluation.verdict("a").level, evaluation.verdict("a").alert) == (4, "open")


def test_pruning_keeps_what_would_alert_at_another_level():
    unread = [scored("a", n, rated(f"Text {n}.", 4), fetch="timeout") for n in range(3, 80)]
    events = [scored("a", 1, rated("Gut.", 5)), scored("a", 2, rated("Getönt.", 3)), *unread]
    log = Log()
    history = History().extended(batch_of(map(log.record, events, range(99))).news["a"])
    kept = pruned(history, verdict_of("a", history, 2))
    assert len(kept.scores) < len(history.scores)
    assert verdict_of("a", kept, 3).alerting.level == 3


@pytest.mark.parametrize(("seed", "alert_level"), list(enumerate((0, 1, 3, 4) * 2)))
async def test_a_changed_store_is_like_one_that_always_had_the_level(
    settings, tmp_path, seed, alert_level
):
    records, _ = draw_records(random.Random(seed), IDS, steps=(1, 12))

    async def verdicts(alert_level, folder, records):
        async with at(alert_level, settings, tmp_path / folder) as evaluation:
            await evaluation.intake.write(batch_of(records))
            return [evaluation.verdict(id) for id in IDS]

    before = await verdicts(2, "changed", records)
    after = await verdicts(alert_level, "changed", [])
    assert after == await verdicts(alert_level, "new", records)
    assert [each and each.level for each in after] == [each and each.level for each in before]
