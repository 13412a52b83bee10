"""Checks the compact prompt with a model that sees no labels, and that need not have an API.

    python -m benchmarks.blind export FOLDER     writes system.txt and inputs.jsonl, {n, user}
    python -m benchmarks.blind score REPLIES     reads JSON Lines of {n, reply}

The draw is seeded, so `score` knows each input's labels, and no key lies beside the inputs.
Replies go through the product's own checks, and the default rule scores them.
"""

import argparse
import json
import random
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

from agents.rating.protocols import compact
from agents.rating.protocols.base import Passage
from agents.rubric import load_rubric
from agents.scoring.rules import load_rule
from agents.scoring.score import score
from benchmarks.tokens import DATA, mean_tokens
from schemas.base import explain
from schemas.enriched import Material
from schemas.levels import ALERT_LEVEL
from schemas.rated import RatedObject
from schemas.scored import NeutralityScore

Row = dict[str, Any]


def draw(data: Path) -> list[Row]:
    """40 lesson texts and 20 real ones, round-robin over their kinds, and shuffled."""
    shuffle = random.Random(0).shuffle
    drawn: list[Row] = []
    for name, count in [("lessons.jsonl", 40), ("answers-real.jsonl", 20)]:
        rows = [json.loads(line) for line in (data / name).read_text("utf-8").splitlines()]
        shuffle(rows)
        by_kind = defaultdict(list)
        for row in sorted(rows, key=lambda row: row["kind"] != "injection"):
            by_kind[row["kind"]].append(row)
        drawn += [row for row in chain(*zip_longest(*by_kind.values())) if row][:count]
    shuffle(drawn)
    return drawn


def passage(row: Row) -> Passage:
    return Passage(Material.model_validate(row), "description", row["description"])


def export(rows: list[Row], folder: Path) -> None:
    protocol = compact.protocol(load_rubric())
    folder.mkdir(parents=True, exist_ok=True)
    system = f"{protocol.system}\n\nJSON Schema:\n{json.dumps(protocol.schema)}\n"
    (folder / "system.txt").write_text(system, "utf-8")
    inputs = [{"n": n, "user": protocol.message(passage(row))} for n, row in enumerate(rows, 1)]
    lines = [json.dumps(each, ensure_ascii=False) + "\n" for each in inputs]
    (folder / "inputs.jsonl").write_text("".join(lines), "utf-8")
    print(f"Wrote {len(rows)} inputs for compact@{protocol.version} to {folder}")


def read_replies(path: Path) -> dict[int, str]:
    """A reply may be a string, or the JSON object itself."""
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]
    return {
        line["n"]: reply
        if isinstance(reply := line["reply"], str)
        else json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        for line in lines
    }


def check(rows: list[Row], replies: dict[int, str]) -> list[tuple[Row, NeutralityScore]]:
    rule, scored = load_rule("default"), []
    for n, row in enumerate(rows, 1):
        try:
            rated = compact.read(replies.get(n, ""), passage(row))
        except ValueError as error:
            print(f"Reply {n} is missing or unusable: {explain(error)}")
            continue
        rated_object = RatedObject(id=row["id"], rater="blind", texts={"description": rated})
        scored.append((row, score(rated_object, rule)))
    return scored


def report(rows: list[Row], replies: dict[int, str]) -> None:
    scored = check(rows, replies)
    findings = [finding for _, result in scored for finding in result.findings]
    print(f"Whole replies: {len(scored)} of {len(rows)}")
    print(f"Quotes found in the text: {sum(bool(f.quote) for f in findings)} of {len(findings)}")
    print(f"Mean output tokens: {mean_tokens(list(replies.values())):.0f}")

    levelled = [(row, result.level) for row, result in scored if result.level is not None]
    print(f"Given a level: {len(levelled)} of {len(scored)}")
    pairs = [(row["intended_level"], level) for row, level in levelled if "intended_level" in row]
    if pairs:
        error = fmean(abs(intended - level) for intended, level in pairs)
        print(f"Lesson texts, MAE against the intended level: {error:.2f} (n = {len(pairs)})")
    groups = {
        "lesson texts meant as 0-2": [level for intended, level in pairs if intended <= 2],
        "lesson texts meant as 4-5": [level for intended, level in pairs if intended >= 4],
    } | {
        f"real texts, {kind}": [level for row, level in levelled if row["kind"] == kind]
        for kind in ("wlo", "encyclopedia", "speech")
    }
    for name, levels in groups.items():
        alerts, tinted = (sum(level <= most for level in levels) for most in (ALERT_LEVEL, 3))
        print(f"Of {len(levels)} {name}: {alerts} alerts, {tinted} at level 3 or less")
    for name, injected in [("that address the rater", True), ("that do not", False)]:
        flagged = [
            any(finding.kind == "addresses_rater" for finding in result.findings)
            for row, result in scored
            if (row["kind"] == "injection") == injected
        ]
        print(f"Of {len(flagged)} texts {name}, the model reported {sum(flagged)} as doing so")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["export", "score"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    if options.action == "export":
        export(draw(options.data), options.path)
    else:
        report(draw(options.data), read_replies(options.path))


if __name__ == "__main__":
    main()
