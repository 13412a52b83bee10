import random
from collections import defaultdict
from itertools import combinations

import pytest

from agents.evaluation.copies import queries
from agents.evaluation.copies.index import documents_of
from agents.evaluation.reader import item
from agents.similarity.matching import verify
from tests.support.copies import words
from tests.support.evaluation import batch_of, deletion, editorial, open_evaluation, score

TEXT = words(0, 60)
NEGATED = f"{words(0, 30)} nicht {words(30, 60)}"


def copy(id, text=TEXT, level=2, version=1, **fields):
    return score(id, level, version, text, **{"title": "Ein Titel", **fields})


async def test_copies_in_one_batch_or_later_are_one_entry_and_one_alert(evaluation):
    other = copy("other", words(100, 160), level=1)
    assert await evaluation.take(copy("a"), copy("b"), copy("c", NEGATED), other) == ["a", "other"]
    assert await evaluation.take(copy("d", words(0, 40)), copy("a"), copy("b")) == []
    assert evaluation.queue() == ["other", "a"]
    assert evaluation.ask(queries.group_sizes, ["a", "other", "unknown"]) == {"a": 4}


async def test_an_entry_stands_for_its_worst_member_in_all_their_disciplines(evaluation):
    await evaluation.take(copy("a", disciplines=["Kunst"]), copy("other", words(100, 160), level=1))
    await evaluation.take(copy("b", NEGATED, level=0, disciplines=["Politik"]))
    assert (evaluation.queue(), evaluation.queue("low", "Politik")) == (["a", "other"], ["a"])
    await evaluation.take(deletion("b", 2))
    assert (evaluation.queue(), evaluation.queue("low", "Politik")) == (["other", "a"], [])


@pytest.mark.parametrize(
    "event",
    [editorial("a", 5), deletion("a", 2), copy("a", words(100, 160), 4, 2), copy("a", level=4)],
    ids=["scored", "deleted", "changed", "rated again"],
)
async def test_near_copies_surface_as_one_once_the_alert_is_no_longer_open(evaluation, event):
    await evaluation.take(copy("a"), copy("b", NEGATED), copy("c", NEGATED + " Ende"))
    assert await evaluation.take(event) == ["b"]
    assert evaluation.queue() == ["b"]


async def test_an_approved_item_never_silences_a_near_copy(evaluation):
    assert await evaluation.take(copy("a"), editorial("a", 5), copy("fine", NEGATED + ".", 4)) == []
    assert await evaluation.take(copy("b", NEGATED)) == ["b"]
    assert evaluation.verdict("b").editorial_score is None
    (found,) = evaluation.ask(queries.copies, "b").found
    assert (found.item.id, found.item.editorial, found.in_group) == ("a", 5, False)
    assert (found.evidence.only_here, found.evidence.negation) == (("nicht",), True)


async def test_an_editors_score_settles_identical_copies_while_that_item_stands(evaluation):
    await evaluation.take(copy("a"), copy("b"), copy("c"))
    assert await evaluation.take(editorial("b", 1), copy("later")) == []
    assert evaluation.queue() == []
    later = evaluation.verdict("later")
    assert (later.editorial_score, later.decided_on, later.alert) == (1, "b", "closed")
    assert evaluation.rows("SELECT count(*) FROM observations WHERE name = 'verdict'") == [(1,)]
    assert await evaluation.take(deletion("b", 2), deletion("a", 2)) == ["c"]
    assert evaluation.queue() == ["c"]


async def test_a_low_decision_marks_every_identical_copy(evaluation):
    await evaluation.take(
        copy("a"), copy("looks-fine", level=4), editorial("a", 0, comment="Nein.")
    )
    marked = evaluation.verdict("looks-fine")
    assert (marked.editorial_score, marked.comment, marked.decided_on) == (0, "Nein.", "a")
    await evaluation.take(editorial("looks-fine", 5), copy("third"))
    assert [evaluation.verdict(id).editorial_score for id in ("looks-fine", "third")] == [5, 0]


async def test_an_approval_does_not_cover_a_title_that_makes_a_copy_worse(evaluation):
    def given(id, level, title):
        texts = {"full_text": {"status": "scored", "level": level, "text": TEXT}}
        return copy(id, level=level, title=title, texts=texts, text_source="given")

    await evaluation.take(given("a", 2, "Eins"), editorial("a", 4))
    assert await evaluation.take(given("same", 2, "Zwei"), given("worse", 1, "Lüge")) == ["worse"]
    assert evaluation.verdict("same").decided_on == "a"


async def test_a_copys_decision_that_is_sent_back_covers_no_new_text(evaluation):
    await evaluation.take(copy("a"), copy("b"), editorial("a", 4))
    stamp = [5000, 0, 7, 0, 0]
    sent_back = editorial("b", 4, origin="object", object_stamp=stamp)
    assert await evaluation.take(sent_back, copy("b", words(100, 160), stamp=stamp)) == ["b"]


async def test_an_approval_does_not_cover_a_link_that_was_not_read(evaluation):
    videos = (copy(id, level=4, url=id, fetch="unsupported_type") for id in "ab")
    await evaluation.take(*videos, editorial("a", 5))
    assert evaluation.queue("incomplete") == ["b"]


async def test_an_alert_about_an_earlier_text_is_neither_folded_nor_settled(evaluation):
    await evaluation.take(copy("a", words(100, 160)), copy("b", level=4), editorial("b", 4))
    await evaluation.take(copy("a", level=None, version=2, status="failed"))
    assert (evaluation.queue(), evaluation.verdict("a").editorial_score) == (["a"], None)


async def test_one_boilerplate_text_or_url_merges_and_settles_nothing(evaluation):
    def sheet(n):
        return copy(str(n), title=f"Blatt {n}", url="https://example.org")

    assert len(await evaluation.take(editorial("0", 5), *map(sheet, range(250)))) == 249
    assert await evaluation.take(copy("copy", NEGATED, title="Blatt 3")) == []
    found = evaluation.ask(queries.copies, "copy").found
    assert [each.item.id for each in found if not each.evidence.doubt] == ["3"]
    assert {each.evidence.doubt for each in found[1:]} == {"title"}


async def test_a_refusal_is_folded_only_under_a_refusal(evaluation):
    refused = [copy(id, level=None, status="refused") for id in "ab"]
    thin = copy("thin", level=None, status="insufficient_evidence")
    assert await evaluation.take(*refused, thin, copy("low")) == ["a", "low"]
    assert evaluation.queue("unrated") == ["a", "thin"]


async def test_deletions_leave_nothing_in_the_index(evaluation):
    text = f"Die Rolle der Sonne {TEXT}"
    await evaluation.take(copy("a"), copy("b", NEGATED), copy("c", text, 4), editorial("c", 4))
    assert evaluation.rows("SELECT DISTINCT space FROM postings") == [(1,), (3,), (4,)]
    await evaluation.take(*(deletion(id, 2) for id in "abc"))
    for table in ("postings", "indexed", "members", "decided", "embeddings", "queue"):
        assert evaluation.rows(f"SELECT * FROM {table}") == []
    assert (evaluation.ask(queries.copies, "a").found, evaluation.ask(queries.same_topic, "a")) == (
        (),
        [],
    )


def random_event(rng, version):
    id, start = str(rng.randrange(14)), rng.randrange(6) * 8
    text = words(start, start + rng.choice([62, 102]))
    rated = copy(id, text, rng.choice([1, 2, 2, 4]), version)
    return rng.choice([rated] * 8 + [editorial(id, 4), deletion(id, version)])


def check_groups(evaluation):
    """Whatever calls for an alert is in sight, and no group holds two different documents."""
    documents = evaluation.ask(documents_of, range(20))
    groups = defaultdict(list)
    alerted = {key for (key,) in evaluation.rows("SELECT object FROM members WHERE has_alerted")}
    decided = {documents[key].content for (key,) in evaluation.rows("SELECT object FROM decided")}
    for key, is_open, representative, cover in evaluation.rows(
        """SELECT object, queue IS NOT NULL, representative, cover
           FROM verdicts LEFT JOIN members USING (object)
           WHERE json_extract(event, '$.level') <= 2""",
    ):
        assert is_open == (documents[key].content not in decided)
        if is_open:
            groups[representative].append(documents[key])
            assert cover in alerted
            assert not verify(documents[key], documents[cover], 0.8).doubt
    assert {key for (key,) in evaluation.rows("SELECT object FROM queue")} == set(groups)
    for members in groups.values():
        assert not any(verify(*two, 0.8).doubt for two in combinations(members, 2))


@pytest.mark.parametrize("seed", range(4))
async def test_a_rebuilt_or_restored_store_raises_no_alert_in_any_order(evaluation, tmp_path, seed):
    rng = random.Random(seed)
    for step in range(30):
        await evaluation.take(*(random_event(rng, 10 * step + n) for n in range(rng.randint(1, 4))))
        check_groups(evaluation)
        if step == 20:
            (tmp_path / "restored").mkdir()
            evaluation.ask(
                lambda db: (tmp_path / "restored/store.sqlite").write_bytes(db.serialize())
            )

    for name in ("rebuilt", "restored"):
        backlog = rng.sample(evaluation.records, len(evaluation.records))
        async with open_evaluation(evaluation.settings, tmp_path / name) as again:
            for at in range(0, len(backlog), 10):
                await again.intake.write(batch_of(backlog[at : at + 10]), caught_up=False)
            assert await again.raise_alerts() == []
            check_groups(again)


async def test_a_score_that_names_an_older_text_closes_no_alert_on_the_new_one(evaluation):
    await evaluation.take(copy("a"))
    seen = evaluation.ask(item, "a").verdict.rating.content
    await evaluation.take(
        copy("a", NEGATED, version=2), editorial("a", 5, origin="review", content=seen)
    )
    assert evaluation.queue() == ["a"]
