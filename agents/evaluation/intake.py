"""Takes facts into the store, and brings all that follows from them up to date."""

from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agents.evaluation.agreement import pairs, totals, window_counts
from agents.evaluation.batch import Batch
from agents.evaluation.copies import decided, grouping
from agents.evaluation.history import CopyFact, History, Place
from agents.evaluation.pruning import pruned
from agents.evaluation.review import outbox, queue
from agents.evaluation.settings import EvaluationSettings, span_of
from agents.evaluation.store import cursors, histories, scores, state_log, verdicts
from agents.evaluation.store.connection import Database, select
from agents.evaluation.store.migrations import Step
from agents.evaluation.store.scores import Details
from agents.evaluation.store.writer import Writer, open_writer, progress_log
from agents.evaluation.verdict import Verdict, verdict_of
from schemas.base import now_ms

_RECOMPUTED_AT_ONCE = 2000


@dataclass(frozen=True)
class Intake:
    settings: EvaluationSettings
    store: Writer

    async def write(self, batch: Batch, now: int | None = None, caught_up: bool = True) -> bool:
        """Store a batch with its offsets, move the windows on, and group some of what waits.

        A batch may have 30,000 objects. Says whether alerts are due, or more wait to be grouped.
        """

        def write(db: Database) -> bool:
            window_counts.slide(db, set(map(span_of, self.settings.windows)), now or now_ms())
            if batch.news:
                _take_in(db, batch, caught_up)
            _show(db, grouping.place_some(db, self.settings.copy_threshold, caught_up))
            cursors.store_offsets(db, batch.offsets)
            return outbox.any_due(db) or grouping.any_waiting(db)

        return await self.store.run(write)


@asynccontextmanager
async def open_intake(settings: EvaluationSettings, cluster: str) -> AsyncIterator[Intake]:
    """Raises UserError if the store is unusable."""
    async with open_writer(settings.data_dir, cluster) as store:
        await store.run(decided.set_criterion, settings)
        await store.run(verdicts.set_alert_level, settings.alert_level)
        show = progress_log("working out the verdicts")
        while step := await store.run(_recompute_some):
            show(step)
        yield Intake(settings, store)


def _take_in(db: Database, batch: Batch, caught_up: bool) -> None:
    ids = histories.add_ids(db, batch.news)
    known = {key: history for key, (_, history) in histories.read(db, list(ids)).items()}
    stored = scores.read(db, [key for key in known if batch.news[ids[key]].scores])
    unlogged = state_log.unlogged_among(db, list(known)) if batch.logged else set()
    changed: dict[int, History] = {}
    found: dict[int, Verdict | None] = {}
    kept: dict[int, dict[Place, Details]] = {}
    counted: Counter[str] = Counter()
    alert_level = verdicts.alert_level(db)
    for key, object_id in ids.items():
        before, news = known.get(key) or History(), batch.news[object_id]
        if object_id not in batch.logged:
            history = before.extended(news)
        else:  # merging would bring pruned facts back, and is only for what the log may lack
            history = news if news.scores and key not in unlogged else before.merged(news)
        if history == before:
            continue
        if news.scores:
            history, kept[key] = scores.with_texts(history, batch.details[object_id] | stored[key])
        found[key] = verdict = verdict_of(object_id, history, alert_level)
        if verdict and news.scores:
            _keep_levels(verdict, kept[key], batch.details[object_id], stored[key])
        changed[key] = pruned(history, verdict)
        for name in history.totals.keys() | before.totals.keys():
            counted[name] += history.totals.get(name, 0) - before.totals.get(name, 0)

    present = {key: verdict.rating.key if verdict else None for key, verdict in found.items()}
    histories.write(db, changed, present)
    scores.replace(db, kept, present)
    scores.note_method(db, (fact for news in batch.news.values() for fact in news.scores))
    state_log.mark_changed(db, (key for key in changed if ids[key] not in batch.logged))
    totals.add(db, counted)
    _derive(db, found, changed, caught_up)


def _keep_levels(
    verdict: Verdict,
    kept: dict[Place, Details],
    arrived: Mapping[Place, Details],
    stored: Mapping[Place, Details],
) -> None:
    """Give the present score the levels that count. A stored one may have others that did."""
    place = verdict.rating.key
    if verdict.keeps_earlier_level or place in stored:
        others = [*arrived.values(), *stored.values()]
        kept[place] = scores.as_it_counts(kept[place], verdict.rating, others)


def _recompute_some(db: Database) -> Step | None:
    """After a migration or a new alert level, work out the next few verdicts. None at the end."""
    if (done := cursors.get(db, "recomputed")) is None:
        return None
    ((count,),) = select(db, "n", "(SELECT ifnull(max(key), 0) AS n FROM objects)")
    keys = range(done + 1, min(count, done + _RECOMPUTED_AT_ONCE) + 1)
    found, read = _verdicts_of(db, list(keys))
    reached = keys[-1] if keys and keys[-1] < count else None
    # Its own cursor, as a new alert level may start all over in the middle of a migration.
    if (counted := cursors.get(db, "counted")) is not None:
        _finish_migrating(db, found, {key: each for key, each in read.items() if key > counted})
        cursors.put(db, "counted", reached and max(reached, counted))
    _derive(db, found, read, caught_up=False)
    cursors.put(db, "recomputed", reached)
    return (keys[-1], count) if keys else None


def _finish_migrating(
    db: Database, found: Mapping[int, Verdict | None], read: Mapping[int, History]
) -> None:
    for key in read:
        if (verdict := found[key]) and verdict.keeps_earlier_level:
            stored = scores.read(db, [key])
            _keep_levels(verdict, stored[key], {}, stored[key])
            scores.replace(db, stored, {key: verdict.rating.key})
    state_log.mark_changed(db, read)
    counted: Counter[str] = Counter()
    for history in read.values():
        counted.update(history.totals)
    totals.add(db, counted)


def _verdicts_of(
    db: Database, keys: list[int]
) -> tuple[dict[int, Verdict | None], dict[int, History]]:
    read = histories.read(db, keys)
    alert_level = verdicts.alert_level(db)
    found = {key: verdict_of(*each, alert_level) for key, each in read.items()}
    return found, {key: history for key, (_, history) in read.items()}


def _derive(
    db: Database, found: dict[int, Verdict | None], known: dict[int, History], caught_up: bool
) -> None:
    """Write these objects' verdicts, those of the copies that they settle, and all that follows."""
    pairs.replace(db, found, known)
    copies = verdicts.with_fingerprints(db, decided.update(db, found))
    of_copies, their_histories = _verdicts_of(db, [key for key in copies if key not in found])
    settled, known = decided.settle(db, found | of_copies), known | their_histories
    _note_copy_decisions(db, settled, known)
    verdicts.write(db, settled, known, caught_up)
    decided.want_embeddings(db, settled)
    _show(db, [*settled, *grouping.update(db, settled, known)])


def _note_copy_decisions(
    db: Database, settled: Mapping[int, Verdict | None], known: Mapping[int, History]
) -> None:
    changed, present = {}, {}
    for key, verdict in settled.items():
        if verdict and verdict.decision and verdict.decision.given_on != verdict.id:
            fact = CopyFact(verdict.rating.content, verdict.decision.score)
            if fact not in known[key].copy_decisions:
                changed[key] = known[key].merged(History(copy_decisions=[fact]))
                present[key] = verdict.rating.key
    histories.write(db, changed, present)
    state_log.mark_changed(db, changed)


def _show(db: Database, keys: list[int]) -> None:
    """Bring the queue and the outbox in line with these objects' verdicts and groups."""
    if keys:
        queue.refresh(db, keys)
        outbox.refresh(db, keys)
