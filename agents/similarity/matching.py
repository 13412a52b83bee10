"""Verifies one pair: is it the same material, and what speaks for that?"""

from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from agents.similarity import vectors
from agents.similarity.document import Document, words_of

Doubt = Literal["threshold", "length", "title"]

_LEAST_LENGTH_SHARE = 0.25
_MOST_PASSAGES = 5
_PASSAGE_WORDS = 30
_NEGATIONS = frozenset(
    {"nicht", "nichts", "nie", "niemals", "niemand", "ohne", "weder", "keinesfalls", "keineswegs"}
    | {f"kein{ending}" for ending in ("", "e", "em", "en", "er", "es")}
    | {"not", "no", "never"}
)


class Match(NamedTuple):
    similarity: float
    """The share of the shorter text's shingles that the other has, or the embeddings' cosine."""
    closeness: float
    """The cosine. Unlike the similarity, it falls when one text is only a part of the other."""
    doubt: Doubt | None
    """Why the two are not the same material. None if they are."""


class Evidence(NamedTuple):
    relation: Literal["identical", "near", "disputed"]
    similarity: float
    doubt: Doubt | None
    same_url: bool
    only_here: tuple[str, ...]
    """Some of the passages that the first item has and the second lacks."""
    only_there: tuple[str, ...]
    negation: bool
    """Whether a word such as "nicht" is in any passage that differs."""


def verify(first: Document, second: Document, threshold: float) -> Match:
    shorter, longer = sorted((len(first.shingles), len(second.shingles)))
    if not shorter:
        return Match(0, 0, "threshold")
    if first.embedding is not None and second.embedding is not None:
        similarity = closeness = round(float(first.embedding @ second.embedding), 6)
    else:
        common = vectors.shared(first.shingles, second.shingles)
        similarity, closeness = common / shorter, common / (shorter * longer) ** 0.5

    doubt: Doubt | None = None
    if similarity < threshold:
        doubt = "threshold"
    elif shorter < _LEAST_LENGTH_SHARE * longer:  # a quotation is no copy
        doubt = "length"
    elif first.needs_title and second.needs_title and not _titles_agree(first.name, second.name):
        doubt = "title"
    return Match(similarity, closeness, doubt)


def is_worth_showing(match: Match, threshold: float) -> bool:
    """A copy, or a candidate that came close."""
    return match.similarity >= threshold * 0.75


def evidence(first: Document, second: Document, match: Match) -> Evidence:
    here: list[list[str]] = []
    there: list[list[str]] = []
    if first.content != second.content:
        ours, theirs = (words_of(f"{m.description}\n{m.full_text}") for m in (first, second))
        our_runs, their_runs = vectors.shingles(ours), vectors.shingles(theirs)
        here = _passages(ours, our_runs, their_runs)
        there = _passages(theirs, their_runs, our_runs)
    identical = first.fingerprint == second.fingerprint
    return Evidence(
        "disputed" if match.doubt else "identical" if identical else "near",
        round(match.similarity, 4),
        match.doubt,
        same_url=bool(first.url) and first.url == second.url,
        only_here=_shown(here),
        only_there=_shown(there),
        negation=any(map(_negates, here + there)),
    )


def _titles_agree(first: str, second: str) -> bool:
    """One may add a word or two, such as a site's name, but no number: that is another part."""
    shorter, longer = sorted((first, second), key=len)
    before, found, after = f" {longer} ".partition(f" {shorter} ")
    added = f"{before} {after}".split()
    return first == second or (
        bool(found) and len(added) < len(shorter.split()) and all(map(str.isalpha, added))
    )


def _passages(words: list[str], runs: vectors.Hashes, others: vectors.Hashes) -> list[list[str]]:
    """The stretches of words that are in no shingle of the other text."""
    if len(words) < vectors.SHINGLE_WORDS:
        return [words] if words and runs[0] not in others else []
    covered = np.convolve(np.isin(runs, others), np.ones(vectors.SHINGLE_WORDS, bool))
    stretches = groupby(zip(covered.tolist(), words, strict=True), key=lambda each: each[0])
    return [[word for _, word in stretch] for is_covered, stretch in stretches if not is_covered]


def _negates(passage: list[str]) -> bool:
    return not _NEGATIONS.isdisjoint(map(str.lower, passage))


def _shown(passages: list[list[str]]) -> tuple[str, ...]:
    """Negations come first."""
    return tuple(
        " ".join(words[:_PASSAGE_WORDS]) + (" …" if len(words) > _PASSAGE_WORDS else "")
        for words in sorted(passages, key=_negates, reverse=True)[:_MOST_PASSAGES]
    )
