"""The queue, and the page of one item."""

from functools import partial
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Query, Response

from agents.evaluation import reader
from agents.evaluation.reader import Database, EditorialFact, ScoreFact
from agents.rubric import load_rubric
from neutrality.web.marking import pieces
from neutrality.web.page_request import PageRequest, ScoreForm, ThePage, read_form, see_other
from neutrality.web.problems import Problem
from neutrality.web.rendering import link
from schemas.base import Id
from schemas.verdicts import QueueName

PAGE_SIZE = 25
_REACH = 100
"""How far an item may have moved in its list since its link was made."""
_MOST_EVENTS = 50

Offset = Annotated[int, Query(ge=0, le=10**9)]
Words = Annotated[str, Query(max_length=500)]
routes = APIRouter()


class View(NamedTuple):
    """A list as the editor has filtered it, and a place in it. Every link passes it on."""

    name: QueueName
    discipline: str
    search: str
    at: int

    def entries(self, db: Database, offset: int, limit: int) -> list[reader.queue.Entry]:
        return reader.queue.entries(db, self.name, self.discipline, offset, limit, self.search)

    def link(self, page: str, **query: object) -> str:
        name = "" if self.name == "low" else self.name
        own = {"list": name, "discipline": self.discipline, "q": self.search, "at": self.at}
        return link(page, **query, **{key: own[key] for key in own if key not in query})


async def _view(
    name: Annotated[QueueName, Query(alias="list")] = "low",
    discipline: Words = "",
    q: Words = "",
    at: Offset = 0,
) -> View:
    return View(name, discipline, q.strip(), at)


TheView = Annotated[View, Depends(_view)]


@routes.get("/")
async def queue(page: ThePage, view: TheView) -> Response:
    def gather(db: Database) -> dict[str, Any]:
        entries = view.entries(db, view.at, PAGE_SIZE + 1)
        scored = page.backend.just_scored(db)
        shown = {
            place: entry
            for place, entry in enumerate(entries[:PAGE_SIZE], view.at)
            if entry.id not in scored
        }
        ids = [entry.id for entry in shown.values()]
        scores, lengths = reader.scores_of(db, ids), reader.queue.lengths(db, view.discipline)
        return {
            "view": view,
            "rows": [(place, entry, scores[entry.id]) for place, entry in shown.items()],
            "sizes": reader.group_sizes(db, ids),
            "by_id": reader.score_of(db, view.search),
            "total": None if view.search else lengths.get(view.name),
            "disciplines": reader.queue.disciplines(db, view.name),
            "has_more": len(entries) > PAGE_SIZE,
            "page_size": PAGE_SIZE,
        }

    return await page.show("queue.html", gather)


@routes.get("/item")
async def item(page: ThePage, view: TheView, id: Annotated[Id, Query()]) -> Response:
    return await page.show("item.html", partial(_about, page, view, id))


@routes.get("/next")
async def skip(page: ThePage, view: TheView, id: Annotated[Id, Query()]) -> Response:
    return _go_to(await page.backend.read(partial(_following, page, view, id)), view)


@routes.post("/item")
async def score(page: ThePage, view: TheView) -> Response:
    form = await read_form(page.request, ScoreForm)
    # Asked first: once Kafka has the score, nothing may fail and hide that from the editor.
    following = await page.backend.read(partial(_following, page, view, form.id))
    try:
        code = await page.give(form, "review", view.link("item", id=form.id))
    except Problem as problem:
        return await page.show("item.html", partial(_about, page, view, form.id), problem)
    return _go_to(following, view, code)


class _Place(NamedTuple):
    id: str
    at: int


def _go_to(place: _Place | None, view: View, receipt: str = "") -> Response:
    if place is None:
        return see_other(view.link("", at=0, sent=receipt))
    return see_other(view.link("item", id=place.id, at=place.at, sent=receipt))


def _following(page: PageRequest, view: View, object_id: str, db: Database) -> _Place | None:
    """The next entry after this one. At the end of the list, the first that was skipped."""
    done = {object_id, *page.backend.just_scored(db), *_settled_with(db, object_id)}
    first = max(0, view.at - _REACH)
    near = [entry.id for entry in view.entries(db, first, view.at - first + len(done) + _REACH)]
    start = near.index(object_id) if object_id in near else view.at - first
    ahead = [_Place(each, at) for at, each in enumerate(near, first)][start:]
    from_top = (_Place(each.id, at) for at, each in enumerate(view.entries(db, 0, len(done) + 1)))
    return next((place for place in (*ahead, *from_top) if place.id not in done), None)


def _settled_with(db: Database, object_id: str) -> list[str]:
    """The copies that a score for this item takes off the list too."""
    copies = reader.copies(db, object_id).found
    return [each.item.id for each in copies if each.evidence.relation == "identical"]


def _about(page: PageRequest, view: View, object_id: str, db: Database) -> dict[str, Any]:
    found = reader.item(db, object_id)
    if found is None:
        raise Problem(404, "no_such_item")
    return {
        "view": view,
        "score": found.score,
        "verdict": found.verdict,
        "pieces": {
            kind: pieces(text.text, kind, found.score.findings)
            for kind, text in found.score.texts.items()
        },
        "rubric": load_rubric(page.backend.settings.rubric_file),
        "history": _history(found)[:_MOST_EVENTS],
        "copies": reader.copies(db, object_id, limit=6),
        "same_topic": reader.same_topic(db, object_id),
    }


def _history(item: reader.Item) -> list[tuple[int, str, ScoreFact | EditorialFact | None]]:
    """Time, kind and fact, newest first. A record that was delivered twice shows once."""
    scores = {each._replace(key=(0, 0, 0)): each for each in reversed(item.history.scores)}
    given = (review.given for review in reversed(item.verdict.reviews))
    events: list[tuple[int, str, ScoreFact | EditorialFact | None]] = [
        *((each.rated_at, "editorial", each) for each in given),
        *((each.raised_at, "alert", None) for each in item.history.alerts),
        *((each.scored_at, "score", each) for each in scores.values()),
    ]
    return sorted(events, key=lambda event: -event[0])
