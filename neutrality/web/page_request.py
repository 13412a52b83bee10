"""One request of an editor who may see the page."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from agents.evaluation import reader
from agents.evaluation.reader import Database
from neutrality.web.backend import Backend, Receipt, TheBackend
from neutrality.web.problems import Problem, read_body
from neutrality.web.rendering import render
from schemas.base import Id, Model, explain, from_epoch_ms, now_ms
from schemas.incoming import EditorialScore
from schemas.levels import Level
from streams.records import Output
from streams.topics import Topic

M = TypeVar("M", bound=Model)
Gather = Callable[[Database], dict[str, Any]]
_MOST_FORM_BYTES = 64_000


class ScoreForm(Model):
    id: Id
    content: str
    """The hash of the texts that the page showed."""
    heading: str = ""
    """The hash of its title and publisher."""
    score: Level


@dataclass(frozen=True)
class PageRequest:
    request: Request
    backend: Backend
    editor: str

    async def show(self, template: str, gather: Gather, problem: Problem | None = None) -> Response:
        """A page, from one view of the store. `gather` gives the template's own values."""
        settings = self.backend.settings
        code = self.request.query_params.get("sent")
        receipt = next((each for each in self.backend.receipts if each.code == code), None)

        def rendered(db: Database) -> Response:
            frame = {
                "editor": self.editor,
                "can_sign_out": self.editor in settings.editors,
                "method": reader.newest_method(db),
                "alert_level": settings.alert_level,
                "waiting": reader.queue.lengths(db),
                "receipt": receipt,
                "problem": problem,
            }
            status = problem.status if problem else 200
            return render(template, settings.language, status, **frame, **gather(db))

        return await self.backend.read(rendered)

    async def give(self, form: ScoreForm, origin: Literal["review", "audit"], link: str) -> str:
        """Publish a score, and return its receipt's code once Kafka has it. Raises Problem."""
        item = await self.backend.read(lambda db: reader.item(db, form.id))
        if item is None:
            raise Problem(404, "no_such_item")
        content, heading = item.verdict.rating.view
        if form.content != content or form.heading not in ("", heading):
            raise Problem(409, "text_changed")
        now = now_ms()
        event = EditorialScore(
            id=form.id,
            score=form.score,
            editor=self.editor,
            rated_at=from_epoch_ms(now),
            origin=origin,
            content=content,
            heading_hash=heading,
        )
        await self.backend.publish([Output(Topic.EDITORIAL_SCORES, event)])
        code, title = secrets.token_urlsafe(9), item.score.title or form.id
        self.backend.receipts.append(Receipt(code, form.id, now, title, form.score, link))
        return code


async def _page_request(request: Request, backend: TheBackend) -> PageRequest:
    editor = backend.access.editor(request)
    if editor is None:
        raise Problem(401, "sign_in_first")
    return PageRequest(request, backend, editor)


ThePage = Annotated[PageRequest, Depends(_page_request)]


async def read_form(request: Request, model: type[M]) -> M:
    body = await read_body(request, "application/x-www-form-urlencoded", _MOST_FORM_BYTES)
    try:
        return model.model_validate(dict(parse_qsl(body.decode(), keep_blank_values=True)))
    except ValueError as error:
        raise Problem(422, "invalid", explain(error)) from error


def see_other(address: str) -> Response:
    return RedirectResponse(address, 303)
