import html
import re

import pytest

from agents.evaluation.store.connection import store_path
from agents.rubric import load_rubric
from streams.topics import Topic
from tests.support.evaluation import deletion, editorial, rated, score, scored
from tests.support.kafka import events
from tests.support.web import fields, open_site, words

TEXT = "Nur unsere Partei kennt die Wahrheit, und alle anderen lügen euch von früh bis spät an."
PAGES = ["/", "/?list=unrated", "/item?id=a", "/audit", "/agreement"]


def low(id, level=1, **more):
    return score(id, level, text=f"Text {id}", **more)


def titles(page):
    return [html.unescape(each) for each in re.findall(r'class="title".*?>(.*?)</a>', page)]


def address(page, rel):
    return html.unescape(re.search(rf'href="\.(\S*?)" rel="{rel}"', page)[1])


async def test_the_queue_is_worst_first_with_pages_and_a_list_of_its_own_for_the_unrated(site):
    await site.add(
        *(low(f"n{n}", 2, value=1 + n / 100) for n in range(30)),
        low("worst", 0, disciplines=["Politik & Co"]),
        low("fine", 4),
        low("thin", None, status="insufficient_evidence"),
        low("no", None, status="refused"),
    )
    first = await site.page("/")
    second = await site.page(address(first, "next"))
    assert titles(first) + titles(second) == ["Titel worst", *(f"Titel n{n}" for n in range(30))]
    assert "26–31 von 31" in second
    assert titles(await site.page(address(second, "prev"))) == titles(first)
    assert titles(await site.page("/", discipline="Politik & Co")) == ["Titel worst"]
    assert titles(await site.page("/", list="unrated")) == ["Titel no", "Titel thin"]


async def test_an_empty_queue_has_a_tick_only_if_everything_is_read_and_harmless(site):
    await site.add(low("fine", 4))
    assert "✓" in await site.page("/")
    await site.add(low("down", 4, fetch="timeout"), low("failed", None, status="failed"))
    page = await site.page("/")
    assert "✓" not in page
    assert "Nichts zu tun" not in page
    assert "Teils ungelesenes Material: 1 Material ohne Stufe: 1" in words(page)
    assert "antwortete nicht rechtzeitig" in await site.page("/", list="incomplete")
    assert "fehlgeschlagen" in await site.page("/", list="unrated")


@pytest.mark.parametrize(
    ("full_text", "cause"),
    [
        (rated("Neu.", "failed"), "fehlgeschlagen. Ein neuer Versuch folgt."),
        (rated("Neu.", "refused"), "verweigert"),
        (rated("Neu und lang.", 4, chars_read=3), "Ende wurde nicht gelesen"),
    ],
)
async def test_a_level_that_rests_on_a_part_is_never_green(site, full_text, cause):
    await site.add(scored("a", 10, rated("Gut.", 4), rated("Schief.", 1)))
    await site.add(scored("a", 20, rated("Gut.", 4), full_text))
    headline = (await site.page("/item", id="a")).partition('class="verdict"')[2]
    headline = headline.partition("</section>")[0]
    assert "level-4" not in headline
    for said in ("Vorläufig Stufe 4", "Meldung offen", cause):
        assert said in words(headline)
    assert "nicht neutral (für eine frühere Fassung)" in words(await site.page("/"))


async def test_search_finds_parts_of_words_in_the_queues_order(site):
    await site.add(
        low("a", 2, title="Die Energiewende der EU", publisher="Übungsverlag"),
        low("b", 0, title='Wende "jetzt"', disciplines=["Politik"]),
        low("c", 4, title="Wendekreise"),
        low("d", None, title="Wendepunkte", status="refused"),
        low("e", 1, title="Neue Wege"),
    )
    a, b = "Die Energiewende der EU", 'Wende "jetzt"'
    for search, found in {
        "wende": [b, a],
        "übung WENDE": [a],
        "eu": [a],
        '"jetzt': [b],
        "wende OR * \0 NEAR(": [],
        "%": [],
    }.items():
        assert titles(await site.page("/", q=search)) == found, search
    assert titles(await site.page("/", q="wende", discipline="Politik")) == [b]
    assert titles(await site.page("/", q="wende", list="unrated")) == ["Wendepunkte"]
    assert "Material mit dieser ID: Wendekreise" in words(await site.page("/", q="c"))

    await site.add(editorial("b", 4), low("a", 2, version=2, title="Kehrtwende"))
    assert titles(await site.page("/", q="wende")) == ["Kehrtwende"]
    assert "Meldungen 2 Ohne Stufe 1" in words(await site.page("/"))


async def test_an_item_shows_why_it_was_flagged(site):
    findings = [
        {"text": "description", "question": 4, "reason": "Alleinanspruch.", "quote": TEXT[:26]},
        {"text": "description", "reason": "Pauschal.", "quote": TEXT[18:36]},
    ]
    event = score("a", 1, text=TEXT, findings=findings, url="https://example.org/?a=1&b=2")
    event["texts"]["description"] |= {
        "answers": [{"question": n, "rating": 1, "confidence": 3} for n in range(1, 25)],
        "aspects": {"controversy": 1.25},
    }
    await site.add(event, editorial("a", 2, editor="anna"))
    page = await site.page("/item", id="a")
    assert "".join(re.findall("<mark>(.*?)</mark>", page)) == TEXT[:36]
    assert 'href="https://example.org/?a=1&amp;b=2"' in page
    rubric = load_rubric()
    for expected in (
        "Stufe 1: nicht neutral",
        "Alleinanspruch.",
        "Kontroversität 1,2",
        "Bewerter model-a Regel default@1",
        "Redaktion: Stufe 2",
        "anna, von der Plattform",
        *(each.name for each in rubric.aspects),
        *(each.text for each in rubric.questions),
    ):
        assert expected in words(page)


async def test_copies_are_one_entry_and_a_negation_is_pointed_out(site):
    text = " ".join(f"Der Satz Nummer {n} lobt die Partei Nummer {n * 7}." for n in range(12))
    await site.add(
        score("a", 2, text=text, title="Wahl"),
        score("b", 1, text=text.replace("lobt", "lobt nicht", 1), title="Wahl"),
    )
    assert "Wahl +1 Kopie nicht neutral (bei einer Kopie)" in words(await site.page("/"))
    assert "unterscheiden sich in einer Verneinung" in await site.page("/item", id="a")


async def test_strangers_text_stays_text(site):
    bad = '"><script>alert(1)</script>'
    finding = {"text": "description", "reason": bad, "quote": bad}
    named = dict.fromkeys(("title", "publisher", "rater", "rule"), bad)
    named |= {"disciplines": [bad], "findings": [finding], "url": "javascript:alert(1)"}
    await site.add(score(bad, 0, text=bad, **named), score("a", 0, text=f"{bad} 2", **named))
    await site.add(editorial("a", 5, editor=bad))
    pages = [await site.page(each) for each in PAGES if "unrated" not in each]
    for page in [*pages, await site.page("/item", id=bad), await site.page("/", q=bad)]:
        assert "&lt;script&gt;alert" in page
        assert "<script>" not in page
        assert 'href="javascript' not in page


@pytest.mark.parametrize(
    ("language", "said"), [("de", "eingebaute Vorprüfung"), ("en", "the built-in screen")]
)
async def test_every_page_names_the_rater_of_the_newest_score(language, said):
    async with open_site(language=language) as site:
        await site.add(low("a", rater="builtin@1f"), editorial("a", 4), at=2000)
        await site.add(low("b"), at=1000)
        for path in PAGES:
            footer = (await site.page(path)).partition("<footer")[2]
            assert said in footer
            assert "builtin@1f" in footer


async def test_what_cannot_be_shown_gets_a_friendly_page(site):
    async def answer(path):
        reply = await site.http.get(path)
        return reply.status_code, words(reply.text)

    await site.add(low("gone"), deletion("gone", 2))
    assert "Nichts zu tun" in await site.page("/")
    for path, status, said in [
        ("/item?id=gone", 404, "oder es wurde gelöscht"),
        ("/nothing", 404, "Diese Seite gibt es nicht"),
        ("/item", 422, "id: Field required"),
        ("/?at=-1", 422, "at: Input should be greater"),
        ("/agreement?window=1y", 422, "24h, 7d, 30d, all"),
    ]:
        found, text = await answer(path)
        assert (found, said in text) == (status, True), text

    site.backend.has_caught_up = lambda: False
    rebuilding = await answer("/")
    site.backend.has_caught_up = lambda: True
    store_path(site.backend.settings.data_dir).unlink()
    assert await answer("/") == rebuilding
    assert rebuilding[0] == 503
    assert "nachgeladen" in rebuilding[1]


async def test_a_score_is_published_and_never_comes_back_while_the_store_lags(kafka_site, cluster):
    site, odd = kafka_site, 'https://x.example/a/../b?c=ü&d="#1 +%2F'
    await site.add(low("a", 0), low(odd, 1), low("c", 2))
    page = await site.page("/next", id="a")  # the first is skipped, and comes last
    seen = []
    for level in (0, 5, 3):
        seen.append(fields(page))
        page = (await site.press(page, level)).text
        assert f"Gespeichert: Stufe {level} für „Titel {seen[-1]['id']}“" in words(page)
    assert [each["id"] for each in seen] == [odd, "c", "a"]
    assert "Nichts zu tun" in page
    assert "Gespeichert" not in await site.page("/", sent="made-up")

    sent = {each["id"]: each for each in await events(cluster, Topic.EDITORIAL_SCORES, 3)}
    assert {id: each["score"] for id, each in sent.items()} == {odd: 0, "c": 5, "a": 3}
    assert {each["origin"] for each in sent.values()} == {"review"}

    # A new text was on its way to the store while the editor read the old one.
    await site.add(score("a", 0, version=2, text="Neu."), at=1)
    await site.add(*sent.values())
    assert titles(await site.page("/")) == ["Titel a"]


async def test_a_score_is_not_confirmed_unless_kafka_has_it_for_the_text_shown(kafka_site, cluster):
    site = kafka_site
    await site.add(low("a"))
    page = await site.page("/item", id="a")
    assert (await site.press(page, 6)).status_code == 422

    await site.add(score("a", 1, version=2, text="Ein neuer Text."))
    changed = await site.press(page, 4)
    assert changed.status_code == 409
    assert "Text, Titel oder Anbieter haben sich geändert" in changed.text
    assert "Ein neuer Text." in changed.text
    assert await events(cluster, Topic.EDITORIAL_SCORES) == []

    await site.add(score("a", 1, version=3, text="Ein neuer Text.", publisher="Ein anderer"))
    changed = await site.press(changed.text, 4)
    assert changed.status_code == 409

    site.backend.publish_seconds = 0
    late = await site.press(changed.text, 4)
    assert late.status_code == 504
    assert "Nicht bestätigt" in late.text
    assert fields(late.text)["id"] == "a"
    assert titles(await site.page("/")) == ["Titel a"]
