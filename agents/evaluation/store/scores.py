"""The scores that are kept whole, with their texts: an object's present one, and seldom others."""

import dataclasses
import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from cramjam import zstd

from agents.evaluation.history import DELETED, History, Place, ScoreFact, TextFact
from agents.evaluation.order import unbeaten
from agents.evaluation.store.connection import Database, among, insert, select
from agents.similarity.document import content_hash, document_of, plain_text
from schemas.enriched import MAX_TEXT_CHARS, TEXT_KINDS, TextKind
from schemas.scored import NeutralityScore, ScoredText, unread_in
from schemas.stamps import stamp_of_version

T = TypeVar("T")

_LABEL_CHARS = 200
_DIGEST_CHARS = 12
_MOST_HELD_BACK = 4
_ZSTD = bytes.fromhex("28b52ffd")


class Details(NamedTuple):
    title: str
    publisher: str
    event: bytes
    """The score, as compressed JSON."""


def details_of(score: NeutralityScore, as_json: bytes = b"") -> Details:
    packed = zstd.compress(as_json or score.model_dump_json().encode(), level=1)
    return Details(score.title, score.publisher, bytes(packed))


def json_of(event: bytes) -> bytes:
    """Format 1 used zlib. Its scores are not rewritten, since they are most of a store."""
    return bytes(zstd.decompress(event)) if event.startswith(_ZSTD) else zlib.decompress(event)


def unpack(event: bytes) -> NeutralityScore:
    return NeutralityScore.model_validate_json(json_of(event))


def fact_of(score: NeutralityScore, place: Place) -> ScoreFact:
    document = document_of(score)
    return ScoreFact(
        place,
        score.stamp or stamp_of_version(score.version, place[0], score.entered_at),
        score.status,
        score.entered_at,
        document.content,
        _heading(score),
        score.level,
        _rounded(score.value),
        tuple(map(partial(_text_fact, score), TEXT_KINDS, document.plain_texts)),
        score.rater[:_LABEL_CHARS],
        score.rule[:_LABEL_CHARS],
        tuple(sorted({name[:_LABEL_CHARS] for name in score.disciplines if name})),
        fingerprint=0 if score.status == "too_short" else document.fingerprint,
        retry=score.retry,
    )


def _heading(score: NeutralityScore) -> str:
    """With the length of any text that was cut, since `content` misses a change beyond the cut."""
    cut = [str(each.chars) for each in score.quality.values() if each.chars > MAX_TEXT_CHARS]
    return content_hash((score.title, score.publisher, *cut))[:_DIGEST_CHARS]


def _text_fact(score: NeutralityScore, kind: TextKind, plain: bytes) -> TextFact:
    unread = unread_in(kind, vars(score))
    if not (text := score.texts.get(kind)):
        return TextFact(unread=unread)
    return TextFact(_digest(plain), text.level, _rounded(text.value), text.chars_read, unread)


def _digest(plain: bytes) -> str:
    return hashlib.sha256(plain).hexdigest()[:_DIGEST_CHARS]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def as_it_counts(present: Details, rating: ScoreFact, others: Iterable[Details]) -> Details:
    """The present score, with the earlier levels that its verdict keeps for the same texts.

    Their answers and findings come along if one of the other scores still has them.
    """
    score = unpack(present.event)
    if (fact_of(score, rating.key).texts, score.unread) == (rating.texts, rating.unread):
        return present
    earlier = [unpack(each.event).texts for each in others]
    texts = dict(score.texts)
    for kind, fact in zip(TEXT_KINDS, rating.texts, strict=True):
        if kind in texts and texts[kind].level != fact.level:
            rated = (each[kind] for each in earlier if kind in each)
            same = (
                each for each in rated if (_digest(plain_text(each.text)), each.level) == fact[:2]
            )
            bare = ScoredText(status="scored", level=fact.level, value=fact.value)
            texts[kind] = next(same, bare).model_copy(update={"text": texts[kind].text})
    worst_first = sorted(texts.values(), key=lambda text: (text.value is None, text.value))
    changes = {name: getattr(rating, name) for name in ("status", "level", "value", "unread")}
    changes |= {
        "complete": not rating.unread,
        "rater": rating.rater,
        "rule": rating.rule,
        "texts": texts,
        "findings": tuple(finding for text in worst_first for finding in text.findings),
    }
    return details_of(score.model_copy(update=changes))


def with_texts(history: History, available: Mapping[Place, T]) -> tuple[History, dict[Place, T]]:
    """The scores to keep whole. One whose texts were dropped as outdated can never win."""
    while gone := set(places := _places_to_keep(history.scores)) - available.keys():
        scores = [each for each in history.scores if each.key not in gone]
        history = dataclasses.replace(history, scores=scores)
    return history, {place: available[place] for place in places}


def _places_to_keep(scores: Sequence[ScoreFact]) -> list[Place]:
    """The present score's, and those of the last few versions that may yet prove to be newer."""
    if len(scores) == 1:
        return [] if scores[0].status == DELETED else [scores[0].key]
    places = [each.key for each in unbeaten(scores)]
    return places[:1] + places[1:][-_MOST_HELD_BACK:]


def read(db: Database, keys: Sequence[int]) -> dict[int, dict[Place, Details]]:
    found: defaultdict[int, dict[Place, Details]] = defaultdict(dict)
    columns, these = "object, title, publisher, hex(event)", f"WHERE object {among(keys)}"
    present = select(
        db, f"json(place), {columns}", f"details JOIN histories USING (object) {these}"
    )
    others = select(db, f"json(place), {columns}", f"held_back {these}")
    for place, key, title, publisher, event in present + others:
        found[key][tuple(place)] = Details(title, publisher, bytes.fromhex(event))
    return found


def replace(
    db: Database, kept: Mapping[int, Mapping[Place, Details]], present: Mapping[int, Place | None]
) -> None:
    details, held_back = [], []
    for key, by_place in kept.items():
        for place, each in by_place.items():
            if place == present[key]:
                details.append((key, *each))
            else:
                held_back.append((key, json.dumps(place), *each))
    for table, rows in (("details", details), ("held_back", held_back)):
        db.execute(f"DELETE FROM {table} WHERE object {among(list(kept))}")
        insert(db, table, rows)


def note_method(db: Database, scores: Iterable[ScoreFact]) -> None:
    made = [(each.scored_at, each.rater, each.rule) for each in scores if each.rater]
    known = [tuple(row) for row in select(db, "scored_at, rater, rule", "newest_method")]
    db.execute("DELETE FROM newest_method")
    insert(db, "newest_method", sorted(made + known)[-1:])


def newest_method(db: Database) -> tuple[str, str]:
    """The rater and the rule of the newest score. Both are empty before the first."""
    rater, rule = db.execute("SELECT rater, rule FROM newest_method").fetchone() or ("", "")
    return rater, rule


def present(db: Database, keys: Iterable[int]) -> dict[int, NeutralityScore]:
    rows = select(db, "object, hex(event)", f"details WHERE object {among(list(keys))}")
    return {key: unpack(bytes.fromhex(event)) for key, event in rows}
