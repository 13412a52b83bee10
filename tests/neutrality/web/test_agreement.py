import re
from datetime import date

import pytest

from agents.evaluation.agreement.pairs import DAY_MS
from agents.evaluation.store.connection import reading
from neutrality.web.trend import trend
from schemas.base import now_ms
from tests.support.evaluation import editorial, score
from tests.support.web import words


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
