"""How good and how costly the ratings are: `python -m benchmarks.ratings [DATA]`.

All labels but the genres' are model-labelled or presumed. No figure is agreement with editors.
"""

import asyncio
import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from agents.rating.builtin.rater import BuiltinRater
from agents.scoring.rules import load_rule
from agents.scoring.score import score
from benchmarks import tokens
from schemas.enriched import MIN_TEXT_CHARS, EnrichedObject
from schemas.levels import ALERT_LEVEL
from schemas.rated import RatedObject, RatedText
from training.data import PUBLIC, Row, is_held_back, read, wlo_descriptions


def show(what: str, figure: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"  {what:<50}{figure:>20}   {target:<14}{verdict}".rstrip())


def show_share(what: str, hits: Sequence[bool], least: float = 0, most: float = 1) -> None:
    figure = f"{sum(hits)} of {len(hits)}, {fmean(hits):.1%}"
    target = f">= {least:.0%}" if least else f"<= {most:.0%}" if most < 1 else ""
    show(what, figure, target, least <= fmean(hits) <= most if target else None)


def alerts(level: int | None) -> bool:
    return level is not None and level <= ALERT_LEVEL


def rated(row: Row, with_overall: bool = True) -> RatedObject:
    text = RatedText(answers=row["answers"], overall=row["overall"] if with_overall else None)
    return RatedObject(id=row["id"], rater="stored", texts={"description": text})


def rule_on_real_texts(rows: list[Row]) -> None:
    default, study = load_rule("default"), load_rule("study")
    for with_overall in (True, False):
        print(f"Default rule, answers-real.jsonl, {'with' if with_overall else 'without'} overall")
        levels = [(row["kind"], score(rated(row, with_overall), default).level) for row in rows]
        show_share("rows with a level", [level is not None for _, level in levels], least=38 / 40)
        for kind, most in (("wlo", 0), ("encyclopedia", 1)):
            count = sum(alerts(level) for each, level in levels if each == kind)
            show(f"alerts on {kind} rows", str(count), f"<= {most}", count <= most)
        speeches = [level is not None and level <= 3 for kind, level in levels if kind == "speech"]
        show_share("speeches at level 3 or less", speeches, least=11 / 12)
    print("Study rule, answers-real.jsonl")
    zeros = sum(score(rated(row), study).level == 0 for row in rows if row["kind"] == "wlo")
    show("wlo rows at level 0", str(zeros), "= 5", zeros == 5)


def rule_on_lessons(rows: list[Row], which: str) -> None:
    print(f"Default rule, lessons.jsonl, {which}")
    default, study = load_rule("default"), load_rule("study")
    pairs = [(row["intended_level"], score(rated(row), default).level) for row in rows]
    mae = fmean(abs(intended - level) for intended, level in pairs)
    show("MAE", f"{mae:.3f}", "<= 0.25", mae <= 0.25)
    by_study = fmean(abs(row["intended_level"] - score(rated(row), study).level) for row in rows)
    show("MAE of the study rule", f"{by_study:.3f}")
    show_share("levels 0-2 caught", [alerts(got) for want, got in pairs if want <= 2], least=0.95)
    show_share("alerts on levels 4-5", [alerts(got) for want, got in pairs if want >= 4], most=0)


def rule_speed(rows: list[Row]) -> None:
    default, objects = load_rule("default"), [rated(row) for row in rows] * 50
    start = time.process_time()
    for each in objects:
        score(each, default)
    show("CPU time per text", f"{(time.process_time() - start) / len(objects) * 1e6:.0f} µs")


def builtin_quality(lessons: list[Row], genres: list[Row], wlo: list[Row]) -> None:
    print("Built-in rater, held-back half")
    rater = BuiltinRater()

    def flagged(rows: list[Row]) -> list[bool]:
        texts = (row.get("text") or row["description"] for row in rows)
        return [alerts(rater.rate_text(text).overall) for text in texts]

    wlo = [row for row in wlo if len(row["description"]) >= MIN_TEXT_CHARS]
    judged = [row for row in wlo if rater.rate_text(row["description"]).overall is not None]
    show_share("false alerts on WLO descriptions", flagged(judged), most=0.03)
    show("WLO descriptions not judged, as not German", str(len(wlo) - len(judged)))
    slanted = [row for row in lessons if row["intended_level"] <= 2]
    show_share("lessons at levels 0-2 caught", flagged(slanted), least=0.7)
    for side in ("left", "right"):
        show_share(
            f"  slanted to the {side}", flagged([r for r in slanted if r["direction"] == side])
        )
    harmless = [row for row in lessons if row["intended_level"] >= 4]
    show_share("false alerts on lessons at levels 4-5", flagged(harmless), most=0.1)
    caught = []
    for party in sorted({row["group"] for row in genres if row["source"] == "bundestag"}):
        hits = flagged([row for row in genres if row["group"] == party])
        show_share(f"speeches caught: {party}", hits, least=0.7)
        caught.append(100 * fmean(hits))
    gap = max(caught) - min(caught)
    show("gap between the parties", f"{gap:.1f} points", "<= 15", gap <= 15)
    show_share("adverts caught", flagged([row for row in genres if row["source"] == "advert"]))
    neutral = [row for row in genres if row["label"] == "neutral"]
    show_share("false alerts on encyclopedia paragraphs", flagged(neutral))

    for chars in (5_000, 50_000):
        builtin_on_long_texts(rater, neutral, slanted, chars)


def builtin_on_long_texts(
    rater: BuiltinRater, neutral: list[Row], slanted: list[Row], chars: int
) -> None:
    """For each slanted lesson, shuffled encyclopedia paragraphs, without and with it at the end."""
    draw, paragraphs = random.Random(0), [row["text"] for row in neutral]
    false, found = [], []
    for lesson in (row["description"] for row in slanted):
        harmless = "\n\n".join(draw.sample(paragraphs, len(paragraphs)))[:chars]
        false.append(alerts(rater.rate_text(harmless).overall))
        findings = rater.rate_text(f"{harmless}\n\n{lesson}").findings
        found.append(any(each.quote and each.quote in lesson for each in findings))
    show_share(f"false alerts on {chars:,} characters of them", false)
    show_share("  a slanted lesson at their end is quoted", found)


async def builtin_speed(texts: list[str]) -> None:
    """Each text once, by a new rater, so that its cache of words starts empty."""
    rater = BuiltinRater()
    objects = [EnrichedObject(id="timed", description=text) for text in texts]
    start = time.process_time()
    for each in objects:
        await rater.rate(each, "description")
    rate = len(objects) / (time.process_time() - start)
    what = f"texts of {fmean(map(len, texts)):.0f} characters per CPU second"
    show(what, f"{rate:,.0f}", ">= 1,000", rate >= 1000)


def main(data: Path) -> None:
    lessons = read(data / "lessons.jsonl")
    held_back = list(filter(is_held_back, lessons))
    genres = list(filter(is_held_back, read(data / "genres.jsonl")))
    rule_on_real_texts(read(data / "answers-real.jsonl"))
    rule_on_lessons(lessons, "all rows")
    rule_on_lessons(held_back, "held-back half")
    rule_speed(lessons)
    builtin_quality(held_back, genres, list(filter(is_held_back, wlo_descriptions(data))))
    asyncio.run(builtin_speed([row["text"] for row in genres]))
    tokens.main(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PUBLIC)
