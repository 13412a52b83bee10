from streams.topics import Topic
from tests.support.evaluation import editorial, score
from tests.support.kafka import events
from tests.support.web import fields, open_site, words


async def test_the_page_is_the_same_whatever_the_verdict(tmp_path):
    finding = {"text": "description", "reason": "Einseitig.", "quote": "Ein"}
    pages = set()
    for n, given in enumerate(
        [
            [score("a", 0, findings=[finding], editorial_score=1)],
            [score("a", 5), editorial("a", 3)],
            [score("a", None, status="refused")],
        ]
    ):
        async with open_site(data_dir=tmp_path / str(n)) as site:
            await site.add(*given)
            pages.add(await site.page("/audit"))
    [page] = pages
    assert "Ein Text." in page


async def test_the_days_sample_is_worked_through_and_reported_apart(kafka_site, cluster):
    site = kafka_site
    assert "kein Material" in await site.page("/audit")
    await site.add(score("caught", 1, text="A"), score("missed", 4), score("fine", 4))
    page = await site.page("/audit")
    assert await site.page("/audit") == page
    first = fields(page)["id"]
    assert fields(await site.page("/audit", after=first))["id"] != first
    for done in range(3):
        assert f"Heute {done} von 3" in page
        page = (await site.press(page, 4 if fields(page)["id"] == "fine" else 1)).text
    assert "Stichprobe ist erledigt" in page
    assert 'href="./audit?id=' in page  # a correction is blind too
    assert fields(await site.page("/audit", id=first))["id"] == first

    sent = await events(cluster, Topic.EDITORIAL_SCORES, 3)
    assert [each["origin"] for each in sent] == ["audit"] * 3
    await site.add(*sent)
    assert "Stichprobe ist erledigt" in await site.page("/audit")
    catalogue = words(await site.page("/agreement")).partition("Nur das geprüfte Material")[0]
    assert "Gefundene Problemfälle 50 % (3 % bis 97 %)" in catalogue
