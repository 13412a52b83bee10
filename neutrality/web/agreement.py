"""The agreement page: the dashboard for those without Grafana."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Response

from agents.evaluation import reader
from agents.evaluation.reader import ALL_TIME, Agreement, Database, Switch
from agents.statistics import RELIABLE_ALPHA, Estimate
from neutrality.web.page_request import ThePage
from neutrality.web.problems import Problem
from neutrality.web.review import Offset
from neutrality.web.trend import trend

CASES_PER_PAGE = 15
FEW_PAIRS = 30
"""With fewer, a bootstrap's interval is too narrow to decide anything on."""

routes = APIRouter()


@routes.get("/agreement")
async def agreement(page: ThePage, window: str = ALL_TIME, at: Offset = 0) -> Response:
    settings = page.backend.settings
    if window not in settings.windows:
        raise Problem(422, "invalid", f"window: choose from {', '.join(settings.windows)}")

    def gather(db: Database) -> dict[str, Any]:
        summary = reader.summarise(db, settings, only=window)[window]
        cases = reader.special_cases(db, at, CASES_PER_PAGE + 1)
        return {
            "window": window,
            "windows": settings.windows,
            "summary": summary,
            "against_guessing": _against_guessing,
            "after_switch": _after_switch,
            "reliable_alpha": RELIABLE_ALPHA,
            "trend": trend(db, datetime.now(UTC).date()),
            "cases": cases[:CASES_PER_PAGE],
            "has_more": len(cases) > CASES_PER_PAGE,
            "at": at,
            "page_size": CASES_PER_PAGE,
        }

    return await page.show("agreement.html", gather)


def _against_guessing(of: Agreement) -> str:
    phrases = "beats_guessing", "like_guessing", "loses_to_guessing"
    return _conclusion(of.pairs, of.metrics["mae_over_baseline"], *phrases)


def _after_switch(switch: Switch) -> str:
    phrases = "switch_better", "switch_alike", "switch_worse"
    return _conclusion(switch.after.pairs, switch.difference["mae"], *phrases)


def _conclusion(pairs: int, more_error: Estimate, better: str, alike: str, worse: str) -> str:
    if pairs < FEW_PAIRS or more_error.low is None or more_error.high is None:
        return "too_few_pairs"
    if more_error.high < 0:
        return better
    return worse if more_error.low > 0 else alike
