"""In real Chromium."""

import asyncio
import re

import httpx

from streams.topics import Topic
from tests.support.channels import mailbox
from tests.support.evaluation import editorial, score
from tests.support.kafka import events, eventually
from tests.support.model_server import REASON, ModelServer
from tests.support.service import Service
from tests.support.web import chromium

SLANTED = "Nur unsere Partei kennt die Wahrheit, und alle anderen lügen euch an. #L1"
READY = "#scoring[data-state=ready]"


async def tab_to(page, text):
    for _ in range(40):
        await page.keyboard.press("Tab")
        if text in await page.evaluate("document.activeElement.textContent"):
            return
    raise AssertionError(f"Tab never reaches {text!r}")


async def test_from_the_mail_to_the_metrics_by_keyboard(cluster):
    item = {"id": "wahl/2 ä?", "title": "Die einzige Wahl", "description": SLANTED}
    with ModelServer() as model, mailbox() as box:
        async with (
            chromium() as browser,
            Service(
                OPENAI_BASE_URL=model.url,
                NEUTRALITY_NOTIFY=box.url,
                NEUTRALITY_EDITORS="anna:geheim123",
                NEUTRALITY_API_TOKEN="0123456789abcdef",
            ) as service,
            httpx.AsyncClient(
                base_url=service.url, headers={"Authorization": "Bearer 0123456789abcdef"}
            ) as api,
        ):
            (await api.post("/api/learning-objects", json=item, timeout=30)).raise_for_status()
            [mail] = await eventually(lambda: box.messages)
            page = await browser.new_page()
            await page.goto(re.search(r"http://\S+/item\S+", mail.get_content())[0])
            await page.wait_for_selector("input[name=name]:focus")
            await page.keyboard.type("anna")
            await page.keyboard.press("Tab")
            await page.keyboard.type("geheim123\n")

            await page.wait_for_selector(READY)
            assert await page.inner_text("h1") == "Die einzige Wahl"
            assert REASON in await page.inner_text(".findings")
            assert await page.inner_text("mark") in SLANTED
            await page.keyboard.press("3")
            assert "Gespeichert: Stufe 3" in await page.inner_text(".notice")

            async def pair():
                metric = await service.metrics()
                return metric("agreement_pairs", window="all", text="verdict") and metric

            metric = await eventually(pair)
            assert metric("confusion_pairs", window="all", text="verdict") == 1
            assert metric("confusion_pairs", window="all", text="verdict", editorial="3", level="1")
            found = await api.get("/api/scores", params={"id": item["id"]}, timeout=30)
            assert found.json()["level"] == 1
    [sent] = await events(cluster, Topic.EDITORIAL_SCORES)
    assert (sent["editor"], sent["origin"]) == ("anna", "review")


async def test_keys_score_one_item_at_a_time_and_every_page_fits_a_phone(kafka_site, cluster):
    long = "Donaudampfschifffahrt" * 10
    names = {"title": long, "publisher": long, "disciplines": [long]}
    await kafka_site.add(*(score(f"n{n}", 1, text=f"{n}{long}", **names) for n in range(4)))
    await kafka_site.add(score("pair", 5, **names), editorial("pair", 1))
    async with kafka_site.served() as url, chromium() as browser:
        page = await browser.new_page(viewport={"width": 360, "height": 700})
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        for path in ("/docs", "/agreement", "/audit", "/item?id=n0", "/"):
            await page.goto(url + path)
            assert await page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert complaints == []
        assert all(each.startswith(url) for each in requests)

        await tab_to(page, "Prüfung beginnen")
        await page.keyboard.press("Enter")
        await page.wait_for_selector(READY)
        await page.keyboard.press("Alt+1")
        await page.keyboard.down("4")
        await page.wait_for_selector(".notice")
        for _ in range(15):  # the key is still held
            await page.keyboard.down("4")
            await asyncio.sleep(0.1)
        await page.keyboard.up("4")

        # The page's clock stands still, so these come too soon however slow the machine is.
        await page.clock.install(time=0)
        await page.clock.pause_at(3600)
        await page.reload()
        await page.keyboard.type("2025")
        assert "Zu schnell" in await page.inner_text("#scoring")

        plain = await browser.new_page(java_script_enabled=False)
        await plain.goto(page.url)
        await tab_to(plain, "nicht neutral")
        async with plain.expect_navigation():
            await plain.keyboard.press("Enter")
        assert "Gespeichert: Stufe 1" in await plain.inner_text(".notice")
    sent = await events(cluster, Topic.EDITORIAL_SCORES)
    assert sorted((each["id"], each["score"]) for each in sent) == [("n0", 4), ("n1", 1)]
