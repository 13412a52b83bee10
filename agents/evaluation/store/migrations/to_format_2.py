"""Format 1 had a table for each kind of fact. Format 2 has one history for each object."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from agents.evaluation.history import (
    DELETED,
    AlertFact,
    EditorialFact,
    History,
    ScoreFact,
    TextFact,
)
from agents.evaluation.store import histories, scores
from agents.evaluation.store.connection import Database, among, execute_script, select
from schemas.base import from_epoch_ms
from schemas.scored import NeutralityScore
from schemas.stamps import UNKNOWN_PARTITION, Stamp, Version, stamp_of_version

_STEP = 250
_SCORE_COLUMNS = """object, version_time, version_offset, scored_at, kafka_partition, kafka_offset,
    status, entered_at, content, level, value, description_level, full_text_level, refused,
    rater, rule, disciplines, fingerprint"""
_OF_THE_RATING = ("failed", "refused", "insufficient_evidence")

_BEFORE = "CREATE TABLE histories (object INTEGER PRIMARY KEY, place TEXT, facts TEXT);"
_AFTER = """
    DROP TABLE scores; DROP TABLE shadow_scores; DROP TABLE editorial_scores; DROP TABLE alerts;
    DROP TABLE standings; DROP TABLE points; DROP TABLE tallies; DROP TABLE windows;
    DROP TABLE totals; DROP TABLE outbox;
    DROP TABLE queue; DROP TABLE queue_sizes; DROP TABLE queue_search;

    ALTER TABLE members RENAME TO members_1;
    CREATE TABLE members (
        object INTEGER PRIMARY KEY, name TEXT, fingerprint INTEGER, has_alerted INTEGER,
        threshold REAL, representative INTEGER, cover INTEGER, similarity REAL, closeness REAL
    );
    INSERT INTO members
    SELECT object, name, fingerprint, has_alerted, threshold, representative, cover,
        similarity, closeness
    FROM members_1 WHERE state != 'settled';
    DROP TABLE members_1;

    DROP INDEX decided_by_fingerprint; DROP INDEX decided_to_index;
    ALTER TABLE decided ADD COLUMN score INTEGER;
    ALTER TABLE decided ADD COLUMN decided_at INTEGER;
    ALTER TABLE decided ADD COLUMN decision TEXT;
"""


def migrate(db: Database) -> Iterator[tuple[int, int]]:
    execute_script(db, _BEFORE)
    (count,) = db.execute("SELECT ifnull(max(key), 0) FROM objects").fetchone()
    for first in range(1, count + 1, _STEP):
        _convert(db, range(first, first + _STEP))
        yield min(count, first + _STEP - 1), count
    execute_script(db, _AFTER)


def _convert(db: Database, keys: range) -> None:
    def rows(table: str, columns: str) -> list[list[Any]]:
        return select(db, columns, f"{table} WHERE object >= ? AND object < ?", keys[0], keys.stop)

    whole = scores.present(db, keys)
    found: defaultdict[int, History] = defaultdict(History)
    present: dict[int, ScoreFact] = {}
    for key, *row in sorted(rows("scores", _SCORE_COLUMNS), key=lambda r: r[:6], reverse=True):
        fact = _score_fact(row, present.get(key))
        if key not in present:  # the highest version, whose texts are there unless it is deleted
            fact = present[key] = _whole_fact(fact, whole.get(key))
        found[key].scores.append(fact)
    for key, *row in rows("shadow_scores", _SCORE_COLUMNS):
        found[key].shadow_scores.append(_score_fact(row, None)._replace(texts=(), disciplines=()))
    columns = "object, rated_at, arrived_at, kafka_partition, kafka_offset, score, editor, origin"
    for key, rated_at, arrived_at, partition, offset, *given in rows(
        "editorial_scores", f"{columns}, content"
    ):
        partition = UNKNOWN_PARTITION if given[2] == "object" else partition
        stamp = Stamp(arrived_at, partition, offset).stating(from_epoch_ms(rated_at))
        found[key].editorial_scores.append(EditorialFact(stamp, *given))
    for key, *alert in rows("alerts", "object, alert_id, raised_at, cause"):
        found[key].alerts.append(AlertFact(*alert))
    converted, places = {}, {}
    for key, news in found.items():
        available = {present[key].key: whole[key]} if key in whole else {}
        converted[key], kept = scores.with_texts(History().extended(news), available)
        places[key] = next(iter(kept), None)
    histories.write(db, converted, places)
    # A producer's clock that ran ahead has hidden these objects' deletions.
    db.execute(f"DELETE FROM details WHERE object {among([k for k in whole if not places[k]])}")


def _whole_fact(fact: ScoreFact, score: NeutralityScore | None) -> ScoreFact:
    return scores.fact_of(score, fact.key)._replace(stamp=fact.stamp) if score else fact


def _score_fact(row: list[Any], present: ScoreFact | None) -> ScoreFact:
    """Format 1 kept no title and no text of an earlier score, so the present one's stand in."""
    time, tie_break, scored_at, partition, offset, status, entered_at, content = row[:8]
    level, value, *levels, refused, rater, rule, disciplines, fingerprint = row[8:]
    fact = ScoreFact(
        (scored_at, partition, offset),
        stamp_of_version(Version(time, tie_break), scored_at, entered_at),
        status,
    )
    if status == DELETED:
        return fact

    def text_fact(level_of_text: int | None, now: TextFact) -> TextFact:
        is_same = bool(present and present.content == content)
        if is_same and now.level == level_of_text and not refused:
            return now
        digest = now.digest if is_same else content
        lasting = tuple(cause for cause in now.unread if cause not in _OF_THE_RATING)
        if level_of_text is not None:
            value_of_text = value if level_of_text == level else level_of_text
            return TextFact(digest, level_of_text, value_of_text, 0, lasting)
        cause = "refused" if refused else "failed"
        return TextFact(digest, unread=(cause, *now.unread)) if digest else now

    texts = present.texts if present and present.texts else (TextFact(), TextFact())
    return fact._replace(
        entered_at=entered_at,
        content=content,
        heading=present.heading if present else "",
        level=level,
        value=value,
        texts=tuple(map(text_fact, levels, texts)),
        rater=rater,
        rule=rule,
        disciplines=tuple(json.loads(disciplines)),
        fingerprint=fingerprint,
    )
