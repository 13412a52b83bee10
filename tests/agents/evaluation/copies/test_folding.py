import random
from collections import defaultdict
from itertools import combinations

import pytest
from agents.evaluation.store.queries import item

from agents.evaluation.copies import queries
from agents.evaluation.copies.index import documents_of
from agents.evaluation.store.writer import open_writer
from agents.similarity.matching import verify
from tests.agents.evaluation.copies.conftest import Desk
from tests.support.copies import words
from tests.support.evaluation import batch_of, deletion, editorial, score

TEXT = words(0, 60)
NEGATED = f"{words(0, 30)} nicht {words(30, 60)}"


def copy(id, text=TEXT, level=2, version=1, **fields):
    return score(id, level, version, text, **{"title": "Ein Titel", **fields})


def rows(desk, query):
    return desk.ask(lambda db: db.execute(query).fetchall())


async def test_copies_in_one_batch_or_later_are_one_entry_and_one_alert(desk):
    other = copy("other", words(100, 160), level=1)
    assert await desk.take(copy("a"), copy("b"), copy("c", NEGATED), other) == ["a", "other"]
    assert await desk.take(copy("d", words(0, 40)), copy("a"), copy("b")) == []
    assert desk.queue() == ["other", "a"]
    assert desk.ask(queries.sizes, ["a", "other", "unknown"]) == {"a": 4}


async def test_an_entry_stands_for_its_worst_member_in_all_their_disciplines(desk):
    await desk.take(copy("a", disciplines=["Kunst"]), copy("other", words(100, 160), level=1))
    await desk.take(copy("b", NEGATED, level=0, disciplines=["Politik"]))
    assert (desk.queue(), desk.queue("low", "Politik")) == (["a", "other"], ["a"])
    await desk.take(deletion("b", 2))
    assert (desk.queue(), desk.queue("low", "Politik")) == (["other", "a"], [])


@pytest.mark.parametrize(
    "event",
    [editorial("a", 5), deletion("a", 2), copy("a", words(100, 160), 4, 2), copy("a", level=4)],
    ids=["scored", "deleted", "changed", "rated again"],
)
async def test_near_copies_surface_as_one_once_the_alert_is_no_longer_open(desk, event):
    await desk.take(copy("a"), copy("b", NEGATED), copy("c", NEGATED + " Ende"))
    assert await desk.take(event) == ["b"]
    assert desk.queue() == ["b"]


async def test_an_approved_item_never_silences_a_near_copy(desk):
    assert await desk.take(copy("a"), editorial("a", 5), copy("fine", NEGATED + ".", 4)) == []
    assert await desk.take(copy("b", NEGATED)) == ["b"]
    assert desk.ask(item, "b").standing.editorial is None
    (found,) = desk.ask(queries.copies, "b").found
    assert (found.item.id, found.item.editorial, found.in_group) == ("a", 5, False)
    assert (found.evidence.only_here, found.evidence.negation) == (("nicht",), True)


async def test_an_editors_score_settles_identical_copies_while_that_item_stands(desk):
    await desk.take(copy("a"), copy("b"), copy("c"))
    assert await desk.take(editorial("b", 1), copy("later")) == []
    assert desk.queue() == []
    assert desk.ask(queries.copies, "later").settled_by[::5] == ("b", 1)
    assert rows(desk, "SELECT count(editorial) FROM standings") == [(1,)]
    assert await desk.take(deletion("b", 2), deletion("a", 2)) == ["c"]
    assert desk.queue() == ["c"]


async def test_one_boilerplate_text_or_url_merges_and_settles_nothing(desk):
    def sheet(n):
        return copy(str(n), title=f"Blatt {n}", url="https://example.org")

    assert len(await desk.take(editorial("0", 5), *map(sheet, range(250)))) == 249
    assert await desk.take(copy("copy", NEGATED, title="Blatt 3")) == []
    found = desk.ask(queries.copies, "copy").found
    assert [each.item.id for each in found if not each.evidence.doubt] == ["3"]
    assert {each.evidence.doubt for each in found[1:]} == {"title"}


async def test_a_refusal_is_folded_only_under_a_refusal(desk):
    refused = [copy(id, level=None, status="refused") for id in "ab"]
    thin = copy("thin", level=None, status="insufficient_evidence")
    assert await desk.take(*refused, thin, copy("low")) == ["a", "low"]
    assert desk.queue("unrated") == ["a", "thin"]


async def test_deletions_leave_nothing_in_the_index(desk):
    text = f"Die Rolle der Sonne {TEXT}"
    await desk.take(copy("a"), copy("b", NEGATED), copy("c", text, 4), editorial("c", 4))
    assert rows(desk, "SELECT DISTINCT space FROM postings") == [(1,), (3,), (4,)]
    await desk.take(*(deletion(id, 2) for id in "abc"))
    for table in ("postings", "indexed", "members", "decided", "embeddings", "queue"):
        assert rows(desk, f"SELECT * FROM {table}") == []
    assert (desk.ask(queries.copies, "a").found, desk.ask(queries.same_topic, "a")) == ((), [])


def random_event(rng, version):
    id, start = str(rng.randrange(14)), rng.randrange(6) * 8
    text = words(start, start + rng.choice([62, 102]))
    rated = copy(id, text, rng.choice([1, 2, 2, 4]), version)
    return rng.choice([rated] * 8 + [editorial(id, 4), deletion(id, version)])


def check_groups(desk):
    """Whatever calls for an alert is in sight, and no group holds two different materials."""
    materials = desk.ask(documents_of, range(20))
    groups = defaultdict(list)
    alerted = {key for (key,) in rows(desk, "SELECT object FROM members WHERE has_alerted")}
    decided = {materials[key].content for (key,) in rows(desk, "SELECT object FROM decided")}
    for key, state, representative, cover in rows(
        desk,
        """SELECT object, state, representative, cover
           FROM standings LEFT JOIN members USING (object) WHERE alert = 'open'""",
    ):
        assert state == ("settled" if materials[key].content in decided else "grouped")
        if state == "grouped":
            groups[representative].append(materials[key])
            assert cover in alerted
            assert not verify(materials[key], materials[cover], 0.8).doubt
    assert {key for (key,) in rows(desk, "SELECT object FROM queue")} == set(groups)
    for members in groups.values():
        assert not any(verify(*two, 0.8).doubt for two in combinations(members, 2))


@pytest.mark.parametrize("seed", range(4))
async def test_a_rebuilt_or_restored_store_raises_no_alert_in_any_order(desk, tmp_path, seed):
    rng = random.Random(seed)
    for step in range(30):
        await desk.take(*(random_event(rng, 10 * step + n) for n in range(rng.randint(1, 4))))
        check_groups(desk)
        if step == 20:
            (tmp_path / "restored").mkdir()
            desk.ask(lambda db: (tmp_path / "restored/store.sqlite").write_bytes(db.serialize()))

    for name in ("rebuilt", "restored"):
        settings = desk.settings.model_copy(update={"data_dir": tmp_path / name})
        backlog = rng.sample(desk.records, len(desk.records))
        async with open_writer(settings, "cluster") as store:
            for at in range(0, len(backlog), 10):
                await store.write(batch_of(backlog[at : at + 10]), caught_up=False)
            again = Desk(settings, store)
            assert await again.raise_alerts() == []
            check_groups(again)


async def test_a_score_that_names_an_older_text_closes_no_alert_on_the_new_one(desk):
    await desk.take(copy("a"))
    seen = desk.ask(item, "a").standing.score.content
    await desk.take(copy("a", NEGATED, version=2), editorial("a", 5, origin="review", content=seen))
    assert desk.queue() == ["a"]
