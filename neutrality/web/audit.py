"""The blind audit."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from agents.evaluation import reader
from agents.evaluation.reader import Database
from neutrality.web.page_request import PageRequest, ScoreForm, ThePage, read_form, see_other
from neutrality.web.problems import Problem
from neutrality.web.rendering import link
from schemas.base import now_ms
from schemas.enriched import TEXT_KINDS

routes = APIRouter()


@routes.get("/audit")
async def blind_item(
    page: ThePage, id: Annotated[str, Query(max_length=500)] = "", after: str = ""
) -> Response:
    """The next open item of the day's sample, or the one that the editor wants to correct."""
    return await page.show("audit.html", partial(_blind, page, id, after))


@routes.post("/audit")
async def score(page: ThePage) -> Response:
    form = await read_form(page.request, ScoreForm)
    try:
        code = await page.give(form, "audit", link("audit", id=form.id))
    except Problem as problem:
        return await page.show("audit.html", partial(_blind, page, form.id, ""), problem)
    return see_other(link("audit", after=form.id, sent=code))


def _blind(page: PageRequest, wanted: str, after: str, db: Database) -> dict[str, Any]:
    drawn = reader.audit.sample(db, page.editor, now_ms(), page.backend.settings.audit_size)
    ids, scored = [each.id for each in drawn], page.backend.just_scored(db)
    done = [each.id for each in drawn if each.done or each.id in scored]
    start = ids.index(after) + 1 if after in ids else 0
    still_open = (each for each in ids[start:] + ids[:start] if each not in done)
    item = reader.item(db, wanted or next(still_open, ""))
    return {"material": item and _material(item), "done": len(done), "size": len(drawn)}


def _material(item: reader.Item) -> dict[str, Any]:
    """The template gets this alone, so that it cannot give the verdict away."""
    texts = item.score.texts
    return {
        **item.score.model_dump(include={"id", "title", "url", "publisher", "disciplines"}),
        "texts": {kind: texts[kind].text for kind in TEXT_KINDS if kind in texts},
        "view": item.verdict.rating.view,
    }
