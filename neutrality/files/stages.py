"""Runs the agents' stage functions on a file, with no broker."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import aclosing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from agents.enrichment.enricher import Enricher, open_enricher
from neutrality.files.in_order import in_order
from neutrality.files.objects import HEADER_HINTS, learning_object
from neutrality.files.output import write_lines
from neutrality.files.problems import Problems
from neutrality.files.row import Place, column_key
from neutrality.files.rows import read_rows
from neutrality.files.tally import Tally
from neutrality.settings import Settings
from schemas.enriched import EnrichedObject
from schemas.errors import BadInput, UserError
from schemas.incoming import Deletion, LearningObject
from schemas.scored import NeutralityScore

Input = LearningObject | EnrichedObject
Result = EnrichedObject | NeutralityScore
_Done = tuple[Result, dict[str, Any]]
"""A result, and the columns that were kept of its row."""
_Write = Callable[[Iterable[_Done]], None]


class _Job(NamedTuple):
    place: Place
    input: Input
    kept: dict[str, Any]


async def enrich_file(
    settings: Settings, path: Path, keep: Sequence[str], problems: Problems
) -> None:
    _check_kept(keep, EnrichedObject.model_fields)
    async with open_enricher(settings) as enricher:

        async def enrich(given: Input) -> Result:
            return await _enriched(enricher, given)

        jobs = _jobs(path, keep, problems, retry_fetches=True)
        await _run(jobs, enrich, settings.enrichment_concurrency, "Enriched", problems, _print)


async def rate_file(
    settings: Settings, path: Path, keep: Sequence[str], problems: Problems, out: Path | None = None
) -> None:
    """Writes the scores to standard output, or else an export's rows to `out`."""
    _check_kept(keep, NeutralityScore.model_fields)
    jobs = _jobs(path, keep, problems, retry_fetches=False)
    if out is None:
        await _rate(settings, jobs, problems, _print)
        return

    from agents.evaluation.reader import exported_alone
    from neutrality.files.verdicts.building import row_of
    from neutrality.files.verdicts.columns import COLUMNS
    from neutrality.files.verdicts.writing import open_export

    _check_kept(keep, COLUMNS)
    # The file is opened first, so that a wrong path costs no model calls.
    first = list(islice(jobs, 1))
    with open_export(out, path, [column for job in first for column in job.kept]) as export:

        def write(done: Iterable[_Done]) -> None:
            for score, kept in done:
                assert isinstance(score, NeutralityScore)
                export.add(
                    row_of(exported_alone(score, settings.alert_level), settings.language) | kept
                )

        await _rate(settings, chain(first, jobs), problems, write)
        if not export.count:
            raise UserError(f"No row was rated, so {out} was not written.")


async def _rate(
    settings: Settings, jobs: Iterator[_Job], problems: Problems, write: _Write
) -> None:
    # `enrich` should not wait for these to load.
    from agents.rating.rater import open_rater, rate_object
    from agents.scoring.rules import load_rule_for_rater
    from agents.scoring.score import score

    rule = load_rule_for_rater(settings.rule, settings.uses_model)
    enriching = asyncio.Semaphore(settings.enrichment_concurrency)
    rating = asyncio.Semaphore(settings.rating_concurrency)
    async with open_enricher(settings) as enricher, open_rater(settings) as rater:

        async def rate(given: Input) -> Result:
            async with enriching:
                enriched = await _enriched(enricher, given)
            async with rating:
                return score(await rate_object(rater, enriched), rule)

        print(f"Rater: {rater.name}. Rule: {rule.label}.", file=sys.stderr)
        concurrency = settings.enrichment_concurrency + settings.rating_concurrency
        await _run(jobs, rate, concurrency, "Rated", problems, write)


async def _enriched(enricher: Enricher, given: Input) -> EnrichedObject:
    return given if isinstance(given, EnrichedObject) else await enricher.enrich(given)


def _check_kept(keep: Sequence[str], taken: Collection[str]) -> None:
    for column in keep:
        if column_key(column) in taken:
            raise UserError(f"--keep {column}: the output has a field of that name itself.")


def _jobs(
    path: Path, keep: Sequence[str], problems: Problems, retry_fetches: bool
) -> Iterator[_Job]:
    for row in read_rows(path, problems, keep, HEADER_HINTS):
        with problems.at(row):
            given: Input | Deletion = learning_object(row, problems)
            if isinstance(given, Deletion):
                print(f"{row.place}: a deletion, which is left out", file=sys.stderr)
                continue
            is_enriched = "text_source" in row.fields and not row.in_table
            if is_enriched and (given.full_text or not retry_fetches):
                fields = {name: value for name, value in row.fields.items() if value is not None}
                given = EnrichedObject.model_validate(fields | vars(given))
            # Without its weights, a sample from `sample` would pass for the whole catalogue.
            is_sampled = isinstance(row.fields.get("weight"), int | float)
            kept = [*keep, "weight"] if is_sampled else keep
            yield _Job(row.place, given, {column_key(each): row.get(each) for each in kept})


async def _run(
    jobs: Iterator[_Job],
    process: Callable[[Input], Awaitable[Result]],
    concurrency: int,
    verb: str,
    problems: Problems,
    write: _Write,
) -> None:
    async def finish(job: _Job) -> _Done | None:
        try:
            result = await process(job.input)
        except BadInput as error:
            problems.add(job.place, error)
            return None
        if isinstance(result, EnrichedObject):
            tally.count(f"fetch {result.fetch}")
        else:
            tally.count(result.status)
            for kind, text in result.texts.items():
                if text.status == "failed":
                    problems.add(job.place, f"the {kind} could not be rated: {text.note}")
        return result, job.kept

    with Tally(verb) as tally:
        async with aclosing(in_order(jobs, finish, concurrency)) as batches:
            async for done in batches:
                # A full pipe must not block the loop, or the requests in flight would time out.
                await asyncio.to_thread(write, filter(None, done))


def _print(done: Iterable[_Done]) -> None:
    write_lines(vars(result) | kept for result, kept in done)
