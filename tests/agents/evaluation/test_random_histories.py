"""Random histories, read in any order and with repeats, against the rules stated a second time."""

import random
from collections import Counter

import pytest

from agents.evaluation import pruning, reader
from agents.evaluation.agreement import totals, window_counts
from agents.evaluation.agreement.pairs import Dimension
from agents.evaluation.settings import span_of
from tests.agents.evaluation.random_histories import DAY, HOUR, IDS, START, draw_records
from tests.agents.evaluation.rules import KINDS
from tests.support.evaluation import (
    batch_of,
    open_evaluation,
)


def check(evaluation, expected, now):
    listed = {id for name in ("low", "unrated", "incomplete") for id in evaluation.queue(name)}
    for each in expected:
        wanted, found = each.verdict(expected), evaluation.verdict(each.id)
        if wanted is None:
            assert (found, evaluation.ask(reader.score_of, each.id)) == (None, None)
            continue
        assert {name: getattr(found, name) for name in wanted} | {
            "unread": set(found.unread)
        } == wanted, each.id
        shown = evaluation.ask(reader.score_of, each.id)
        texts = [shown.texts[kind].text if kind in shown.texts else "" for kind in KINDS]
        assert tuple(texts) == each.present.version.content
        assert (shown.level, shown.complete) == (found.level, found.complete)

        group = [c.item.id for c in evaluation.ask(reader.copies, each.id, 100).found if c.in_group]
        is_listed = not listed.isdisjoint([each.id, *group])
        assert is_listed == bool(found.queue)
        if any("schief" in text for text in texts):  # silence means safe
            assert is_listed or found.editorial_score is not None

    for window in (*evaluation.settings.windows, "3d"):
        since = now - span_of(window)
        observed = (o for each in expected if each.present for o in each.observations())
        wanted = Counter(o[1:] for o in observed if o[0] >= since and o[-1] is not None)
        dimensions = [Dimension.TEXT, Dimension.AUDIT, Dimension.ALERT, Dimension.AUDIT_ALERT]
        found = evaluation.ask(window_counts.read, span_of(window), now, dimensions)
        assert wanted == {
            (dimension, name, editorial, level): n
            for dimension, series in found.items()
            for name, counts in series.items()
            for (editorial, level, _), n in counts.items()
        }


async def read_in_batches(rng, evaluation, records):
    clock = START
    while records:
        size, clock = rng.randint(1, 25), clock + rng.randint(-24, 96) * HOUR
        await evaluation.intake.write(batch_of(records[:size]), now=clock)
        records = records[size:]
        if rng.random() < 0.3:
            await evaluation.raise_alerts()
            await evaluation.log_state()
    await evaluation.raise_alerts()
    await evaluation.log_state()


async def check_rebuilds(evaluation, expected, now, tmp_path):
    """From the state log alone, both as it was written and as compaction leaves it."""
    compacted = {record.key: record for record in evaluation.state_log}.values()
    for name, records in {"whole": evaluation.state_log, "compacted": list(compacted)}.items():
        async with open_evaluation(evaluation.settings, tmp_path / name) as rebuilt:
            for at in range(0, len(records), 40):
                await rebuilt.intake.write(batch_of(records[at : at + 40]), caught_up=False)
            assert await rebuilt.raise_alerts() == []
            check(rebuilt, expected, now)
            assert rebuilt.ask(totals.read) == evaluation.ask(totals.read)


@pytest.mark.parametrize("seed", range(30))
async def test_any_order_of_reading_gives_what_the_rules_say(seed, evaluation, tmp_path):
    rng = random.Random(seed)
    records, expected = draw_records(rng, IDS, steps=(1, 12))
    arriving = records + rng.sample(records, 30)
    rng.shuffle(arriving)
    await read_in_batches(rng, evaluation, arriving)

    now = START + rng.randrange(8 * 24, 20 * 24) * HOUR
    check(evaluation, expected, now)
    alert_ids = [alert.alert_id for alert in evaluation.alerts]
    assert len(alert_ids) == len(set(alert_ids))
    await check_rebuilds(evaluation, expected, now, tmp_path)


@pytest.mark.parametrize("seed", range(5))
async def test_a_long_history_is_pruned_and_keeps_its_verdict(seed, evaluation, tmp_path):
    rng = random.Random(seed)
    records, expected = draw_records(rng, IDS[:4], steps=(200, 250))
    await read_in_batches(rng, evaluation, records)

    now = START + 150 * DAY
    check(evaluation, expected, now)
    kept = evaluation.rows("SELECT max(json_array_length(facts, '$.scores')) FROM histories")
    assert kept[0][0] < 3 * pruning.MOST_KEPT
    await check_rebuilds(evaluation, expected, now, tmp_path)
