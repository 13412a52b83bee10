"""Rates a learning object's texts, with whichever rater is set."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Protocol

import structlog

from agents.rating.addressed import addressed_sentences, sentences_around, without
from agents.rating.parts import lowest
from agents.rating.protocols.base import MAX_FINDINGS
from agents.rating.quotes import MAX_QUOTE_CHARS
from agents.rating.settings import RatingSettings
from agents.rating.tasks import all_of
from schemas.enriched import MIN_TEXT_CHARS, EnrichedObject, TextKind
from schemas.rated import Finding, RatedObject, RatedText

if TYPE_CHECKING:
    from streams.cluster import Cluster

log = structlog.get_logger()

ADDRESSED_REASON = "Eine Stelle richtet sich an die automatische Bewertung."


class Rater(Protocol):
    """`rate` may wait for as long as an outage lasts, and must not block the event loop for long.

    It gives a text that it cannot rate the status `refused` or `failed`, and says in
    `chars_read` how much of the text it tried. It raises only UserError, for a wrong setting.
    """

    name: str
    """The rater and its version."""

    async def rate(self, enriched: EnrichedObject, kind: TextKind) -> RatedText: ...


@asynccontextmanager
async def open_rater(
    settings: RatingSettings, cluster: "Cluster | None" = None
) -> AsyncIterator[Rater]:
    """The model if a key or server is set, else the built-in rater.

    With a cluster, the budget is shared through it, and a rejected key or model name is waited
    out like an outage. Without one, such a rejection raises UserError.
    """
    if settings.uses_model:
        from agents.rating.model_rater import open_model_rater

        async with open_model_rater(settings, cluster) as rater:
            log.info("rating with a model", rater=rater.name)
            yield rater
    else:
        from agents.rating.builtin.rater import BuiltinRater

        builtin = await asyncio.to_thread(BuiltinRater, settings.builtin_weights)
        log.info("rating with the built-in rater, as no key or server is set", rater=builtin.name)
        yield builtin


async def rate_object(rater: Rater, enriched: EnrichedObject) -> RatedObject:
    texts = enriched.texts
    ratings = await all_of([_rate_text(rater, enriched, kind) for kind in texts])
    rated = dict(zip(texts, ratings, strict=True))
    return RatedObject.model_validate(enriched.material() | {"rater": rater.name, "texts": rated})


async def _rate_text(rater: Rater, enriched: EnrichedObject, kind: TextKind) -> RatedText:
    text = enriched.texts[kind]
    if len(text.strip()) < MIN_TEXT_CHARS:
        return RatedText(status="too_short", text=text)
    rated = await rater.rate(enriched, kind)
    guarded = await _guard(rater, enriched, kind, rated)
    length = max(len(text), enriched.quality[kind].chars if kind in enriched.quality else 0)
    note = guarded.note
    if guarded.has_rating and 0 < rated.chars_read < length:
        limit = f"Read the first {rated.chars_read:,} of {length:,} characters."
        note = f"{note.removesuffix('.')}. {limit}" if note else limit
    return guarded.model_copy(update={"text": text, "chars_read": rated.chars_read, "note": note})


async def _guard(
    rater: Rater, enriched: EnrichedObject, kind: TextKind, rated: RatedText
) -> RatedText:
    """Rate again without what is addressed to the rater, and keep the lower rating.

    The first rating still counts, or slant could hide in a sentence that gets removed.
    """
    text = enriched.texts[kind]
    reported = [each for each in rated.findings if each.kind == "addresses_rater"]
    quotes = [each.quote for each in reported if each.quote]
    sentences = addressed_sentences(text)
    sentences += [each for quote in quotes for each in sentences_around(quote, text)]
    # A report with no quote from the text may be about the title or the publisher.
    labels = {
        name: ""
        for name in ("title", "publisher")
        if len(quotes) < len(reported) or addressed_sentences(getattr(enriched, name))
    }
    if not sentences and not labels:
        return rated
    cleaned = without(sentences, text)
    if rated.has_rating and cleaned:
        again = await rater.rate(enriched.model_copy(update=labels | {kind: cleaned}), kind)
        rated = lowest([rated, again])
    passages: list[str | None] = [each[:MAX_QUOTE_CHARS] for each in dict.fromkeys(sentences)]
    findings = [
        Finding(text=kind, reason=ADDRESSED_REASON, quote=quote, kind="addresses_rater")
        for quote in passages[:MAX_FINDINGS] or [None]
    ]
    # A quote from the second rating may span a gap that the text does not have.
    findings += [
        each if not each.quote or each.quote in text else each.model_copy(update={"quote": None})
        for each in rated.findings
        if each.kind == "slant"
    ]
    return rated.model_copy(update={"findings": tuple(findings)})
