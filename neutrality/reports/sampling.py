"""The study's sample: its filter, its round-robin draw over score and discipline, and weights."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from neutrality.files.objects import HEADER_HINTS, learning_object
from neutrality.files.problems import Problems
from neutrality.files.row import Row
from neutrality.files.rows import read_rows
from neutrality.files.spool import Spool
from schemas.enriched import MIN_TEXT_CHARS, TEXT_KINDS
from schemas.incoming import LearningObject

WEIGHT = "weight"


class Candidate(NamedTuple):
    lot: bytes
    """Follows from the seed and the id alone, so the file's order has no effect."""
    stratum: tuple[int | None, str]
    key: int
    """In the spool."""


def draw_sample(
    path: Path, problems: Problems, size: int, seed: int, at_random: bool, dropped: Counter[str]
) -> Iterator[Any]:
    """The drawn rows with their weights, in the order of the draw. `dropped` counts by cause."""
    candidates: dict[str, Candidate] = {}
    # The rows wait on disk: a whole repository's texts would not fit into memory.
    with Spool[dict[str, Any]]() as spool:
        for row, found in _objects(path, problems):
            if candidates.pop(found.id, None):
                dropped["replaced by a later row with its id"] += 1
            if cause := _why_unfit(found):
                dropped[cause] += 1
                continue
            lot = hashlib.sha256(f"{seed}:{found.id}".encode()).digest()
            discipline = next(iter(found.disciplines), "").casefold()
            key = spool.add(_output(row, found))
            candidates[found.id] = Candidate(lot, (found.editorial_score, discipline), key)
        drawn = draw(list(candidates.values()), size, at_random)
        if unseen := len(candidates) - round(sum(drawn.values())):
            dropped["with a score that so small a sample misses, which no weight covers"] = unseen
        for candidate, weight in drawn.items():
            yield spool.get(candidate.key) | {WEIGHT: weight}


def draw(candidates: list[Candidate], size: int, at_random: bool) -> dict[Candidate, float]:
    """Each drawn candidate, with the number of candidates that it stands for."""
    shuffled = sorted(candidates)
    if at_random:
        return {each: max(1.0, len(shuffled) / size) for each in shuffled[:size]}
    present = Counter(each.stratum for each in shuffled)
    with_score = Counter(each.stratum[0] for each in shuffled)
    in_turn = _round_robin(shuffled)
    if size < len(present):
        in_turn = _each_score_first(in_turn, with_score)
    drawn = in_turn[:size]
    taken = Counter(each.stratum for each in drawn)
    # A discipline of which nothing was drawn is stood for by the others with its score.
    reached = Counter(each.stratum[0] for each in shuffled if each.stratum in taken)
    weights = {
        stratum: present[stratum] / count * (with_score[stratum[0]] / reached[stratum[0]])
        for stratum, count in taken.items()
    }
    return {each: weights[each.stratum] for each in drawn}


def _objects(path: Path, problems: Problems) -> Iterator[tuple[Row, LearningObject]]:
    for row in read_rows(path, problems, hints=HEADER_HINTS):
        with problems.at(row):
            found = learning_object(row, problems, needs_score=True)
            if isinstance(found, LearningObject):
                yield row, found


def _output(row: Row, found: LearningObject) -> dict[str, Any]:
    """JSON keeps its other fields, such as those that `enrich` added."""
    if row.in_table:
        return found.model_dump(exclude_defaults=True)
    return row.fields | {"id": found.id} if "id" in row.fields else row.fields


def _why_unfit(found: LearningObject) -> str | None:
    if found.editorial_score is None:
        return "without a score"
    for kind in TEXT_KINDS:
        length = len(getattr(found, kind).strip())
        if length < MIN_TEXT_CHARS:
            return (
                f"with a {kind} under {MIN_TEXT_CHARS} characters"
                if length
                else f"without a {kind}"
            )
    return None


def _each_score_first(in_turn: list[Candidate], with_score: Counter[int | None]) -> list[Candidate]:
    """One of every score moves to the front, the rarest first: no weight covers a missed score."""
    firsts: dict[int | None, Candidate] = {}
    for candidate in in_turn:
        firsts.setdefault(candidate.stratum[0], candidate)
    front = sorted(firsts.values(), key=lambda each: with_score[each.stratum[0]])
    return list(dict.fromkeys([*front, *in_turn]))


def _round_robin(shuffled: list[Candidate]) -> list[Candidate]:
    """Each round takes one from every stratum that has any left."""
    taken: Counter[tuple[int | None, str]] = Counter()
    rounds = {}
    for candidate in shuffled:
        rounds[candidate] = taken[candidate.stratum]
        taken[candidate.stratum] += 1
    return sorted(shuffled, key=rounds.__getitem__)
