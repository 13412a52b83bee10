import re
from datetime import date

import pytest

from agents.evaluation.agreement.pairs import DAY_MS
from agents.evaluation.store.connection import reading
from neutrality.web.trend import trend
from schemas.base import now_ms
from tests.support.evaluation import editorial, score
from tests.support.web import open_site, words


def paired(pairs, at, name="n"):
    for n, (gold, level) in enumerate(pairs):
        yield score(f"{name}{n}", level)
        yield editorial(f"{name}{n}", gold, at)


async def test_the_page_has_the_figures_the_matrix_and_the_special_cases(site):
    assert "kein Paar" in await site.page("/agreement")
    await site.add(*paired([(1, 2), (5, 4), (5, 5), (5, 2)], now_ms() - 3 * DAY_MS))
    page = await site.page("/agreement")
    assert "zu wenige Paare" in page
    assert "Mittlerer Fehler 1,25" in words(page)
    assert "Feste Antwort „immer 5“: 1,00" in page
    cells = re.findall(r'<td class="shade.*?>([\d·])', page)
    assert ("".join(cells[6:12]), "".join(cells[30:])) == ("··1···", "··1·11")
    assert "Redaktion Titel n3 2 5 Im Einzelnen" in words(page)
    assert "kein Paar" in await site.page("/agreement", window="24h")


@pytest.mark.parametrize(
    ("pairs", "said"),
    [
        ([(1, 1), (5, 5)] * 20, "Redaktion besser als"),
        ([(4, 2), (4, 5)] * 20, "Redaktion schlechter als"),
        ([(4, 4), (4, 5), (5, 4), (5, 5)] * 10, "nicht erkennbar besser"),
    ],
)
async def test_the_page_says_whether_the_rater_beats_guessing(site, pairs, said):
    await site.add(*paired(pairs, now_ms()))
    assert said in await site.page("/agreement")


async def test_the_trend_is_by_day_at_first_and_then_by_week(site):
    def drawn():
        with reading(site.backend.settings.data_dir) as db:
            found = trend(db, date(2024, 1, 10))
        periods = (each for each in found.periods if each.pairs)
        return found.unit, {
            str(each.start): (each.pairs, each.metrics["mae"].value, each.constant_mae)
            for each in periods
        }

    monday = (date(2024, 1, 8) - date(1970, 1, 1)).days * DAY_MS
    await site.add(*paired([(4, 4)], monday, "a"), *paired([(5, 3)], monday + DAY_MS, "b"))
    assert drawn() == ("day", {"2024-01-08": (1, 0, 0), "2024-01-09": (1, 2, 0)})
    await site.add(*paired([(1, 4)], monday - 15 * DAY_MS, "c"))
    assert drawn() == ("week", {"2023-12-18": (1, 3, 0), "2024-01-08": (2, 1, 0.5)})


def part(page, name):
    return words(page.split(f'id="{name}">')[1].split('<section class="part"')[0])


async def test_the_catalogue_is_judged_by_the_audit_alone(site):
    await site.add(*paired([(1, 1)] * 9, now_ms()))
    assert "über den Bestand nichts sagen" in part(await site.page("/agreement"), "audit")
    for id, gold in (("missed", 1), ("fine", 4)):
        await site.add(score(id, 4), editorial(id, gold, origin="audit"))
    page = await site.page("/agreement")
    assert "Gefundene Problemfälle 0 % (0 % bis 95 %)" in part(page, "audit")
    assert "(Stufe 2 oder weniger): 50 %" in part(page, "audit")
    assert "Gefundene Problemfälle 90 %" in part(page, "reviewed")
    assert "nicht für den Bestand" in part(page, "reviewed")


async def test_low_items_without_a_level_are_not_found(site):
    for id in "abc":
        await site.add(score(id, None, status="too_short"), editorial(id, 1))
    assert "Gemeldet: 0 von 3" in await site.page("/agreement")
    await site.add(*paired([(1, 1)], now_ms()))
    page = words(await site.page("/agreement"))
    assert "Gefundene Problemfälle 25 %" in page
    assert "Gemeldet: 1 von 4" in page


async def test_a_share_is_not_rounded_to_all(site):
    await site.add(*paired([(1, 1)] * 250 + [(1, 4)], now_ms()))
    assert "Gefundene Problemfälle > 99 %" in words(await site.page("/agreement"))


@pytest.mark.parametrize(
    ("agreeing", "apart", "said"),
    [(79, 16, r"0,665 \([^)]*\) Unter 0,667"), (430, 86, r"0,667 \([^)]*\) Verlässlich ab 0,667")],
)
async def test_alpha_and_the_words_on_it_agree(site, agreeing, apart, said):
    pairs = [(4, 4)] * (agreeing // 2) + [(5, 5)] * (agreeing - agreeing // 2)
    await site.add(*paired(pairs + [(4, 5)] * apart, now_ms()))
    assert re.search(said, words(await site.page("/agreement")))


async def test_the_page_says_how_many_disciplines_it_leaves_out(isolated):
    async with open_site(most_disciplines=2) as site:
        await site.add(score("a", 4, disciplines=list("AB")), editorial("a", 4))
        assert "Weitere Fächer" not in await site.page("/agreement")
        await site.add(score("b", 4, disciplines=list("ABCDE")), editorial("b", 4))
        assert "Weitere Fächer: 3." in await site.page("/agreement")


async def test_a_switch_shows_before_and_after(site):
    await site.add(*paired([(4, 4)] * 30, now_ms()))
    assert 'id="switches"' not in await site.page("/agreement")
    await site.add(*(score(f"n{n}", 2, rater="<b>neu") for n in range(30)))
    page = await site.page("/agreement")
    shown = part(page, "switches")
    assert "weiter von denen der Redaktion entfernt" in shown
    assert "model-a default@1 <b>neu default@1 Material mit Stufe 2 oder weniger 0 30" in shown
    assert "Mittlerer Fehler 0,00 (0,00 bis 0,00) 2,00" in shown
    assert "Bewerter model-a, default@1 30 0,00" in part(page, "reviewed")


async def test_the_pages_follow_the_alert_level(isolated):
    async with open_site(alert_level=3) as site:
        await site.add(score("a", 3))
        queue, item = await site.page("/"), await site.page("/item", id="a")
        assert "Material mit Stufe 3 oder darunter" in queue
        assert "Titel a" in queue
        assert "Meldung offen" in item
        assert "provisional" not in queue + item
        assert "bei Stufe 3 oder darunter" in await site.page("/agreement")


async def test_a_bound_near_100_percent_is_escaped_once(site):
    levels = {str(n): 1 if n else 4 for n in range(25)}
    await site.add(
        *(e for id, level in levels.items() for e in (score(id, level), editorial(id, 1)))
    )
    assert "bis > 99 %" in words(await site.page("/agreement"))
