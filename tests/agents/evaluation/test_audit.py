from collections import Counter

from scipy.stats import chisquare

from agents.evaluation.review.audit import draw, sample
from agents.evaluation.store.connection import reading
from schemas.base import DAY_MS
from tests.support.evaluation import Log, batch_of, deletion, editorial, score


def test_every_number_is_as_likely_as_any_other():
    counts = Counter(draw(str(seed), 20) for seed in range(10_000))
    assert sorted(counts) == list(range(1, 21))
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_a_draw_moves_only_to_what_is_new():
    pairs = [(draw(str(seed), 1000), draw(str(seed), 1100)) for seed in range(500)]
    assert all(later == first or later > 1000 for first, later in pairs)


async def test_the_sample_is_of_all_objects_that_are_there_and_not_yet_audited(settings, intake):
    now = 10 * DAY_MS + 5
    given = [
        score("low", 1),
        score("fine", 5),
        score("thin", None, status="too_short"),
        *(score("reviewed", 1), editorial("reviewed", 4, origin="review")),
        *(score("today", 4), editorial("today", 4, origin="audit")),
        *(score("yesterday", 4), editorial("yesterday", 4, now - 10, origin="audit")),
        *(score("gone", 4), deletion("gone", 2)),
        editorial("never-scored", 4),
    ]
    log = Log()
    await intake.write(batch_of([log.record(event, now) for event in given]))
    with reading(settings.data_dir) as db:
        assert dict(sample(db, "anna", now, 10)) == {
            **dict.fromkeys(["low", "fine", "thin", "reviewed"], False),
            "today": True,
        }
        assert sample(db, "anna", now + 1000, 3) == sample(db, "anna", now, 10)[:3]
        assert sample(db, "ben", now, 10) != sample(db, "anna", now, 10)
