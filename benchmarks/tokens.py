"""Tokens and cost of `compact` against the study's prompt: `python -m benchmarks.tokens [DATA]`.

The same answers, those of answers-real.jsonl, are written in both reply formats and counted with
o200k. No model is called. It needs Node.js, for the npm package gpt-tokenizer.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from platformdirs import user_cache_path

from agents.rating.protocols import compact
from agents.rating.protocols.base import MAX_FINDINGS, Passage
from agents.rating.settings import DEFAULT_MODEL, KNOWN_PRICES
from agents.rubric import load_rubric
from schemas.enriched import Material

DATA = Path(__file__).parents[2] / "shared" / "data"
PRICE = KNOWN_PRICES[DEFAULT_MODEL]
CACHED_FROM = 1024
"""A shorter prefix is not cached."""
# The rows have no metadata, but the compact prompt sends some.
MATERIAL = Material(
    id="typical",
    title="Arbeitsblatt zur Einführung in das Thema",
    publisher="Landesbildungsserver Baden-Württemberg",
    url="https://www.schule.example/",
)
_COUNT = """
const { countTokens } = require("gpt-tokenizer/encoding/o200k_base");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => countTokens(text))));
"""


def mean_tokens(texts: list[str]) -> float:
    folder = user_cache_path("neutrality-stream") / "tokenizer"
    if not (folder / "node_modules" / "gpt-tokenizer").is_dir():
        install = ["npm", "install", "--silent", "--prefix", str(folder), "gpt-tokenizer@4.1.2"]
        subprocess.run(install, check=True)
    counts = subprocess.check_output(
        ["node", "-e", _COUNT], input=json.dumps(texts), cwd=folder, text=True
    )
    return fmean(json.loads(counts))


def study_reply(row: dict[str, Any], questions: list[str]) -> str:
    """Laid out like the example in the study's prompt."""
    answers = [
        {
            "question": question,
            "rating": answer["rating"] or "N/A",
            "confidence": answer["confidence"] or "N/A",
            "justification": answer["justification"],
        }
        for question, answer in zip(questions, row["answers"], strict=True)
    ]
    return json.dumps({"questions": answers}, ensure_ascii=False, indent=0)


def compact_reply(row: dict[str, Any], findings: int) -> str:
    """The lowest answers become findings. One that cites nothing gets a quote of 12 words."""
    answers = row["answers"]
    found = []
    for answer in sorted(answers, key=lambda each: each["rating"] or 5)[:findings]:
        reason, _, cited = answer["justification"].partition(" (Textstelle: ")
        quote = cited.rstrip(").") or " ".join(row["description"].split()[:12])
        found.append({"frage": answer["question"], "grund": reason, "zitat": quote})
    codes = [a["rating"] * 10 + a["confidence"] if a["rating"] else 0 for a in answers]
    rows = {name: codes[6 * at : 6 * at + 6] for at, name in enumerate(compact.ROWS)}
    return _one_line({"befunde": found, **rows, "stufe": row["overall"]})


def _one_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def cost(prefix: float, message: float, reply: float, cache_hits: bool = True) -> float:
    """Micro-USD for one text."""
    cached = prefix if cache_hits and prefix >= CACHED_FROM else 0
    return cached * PRICE.cached + (prefix - cached + message) * PRICE.input + reply * PRICE.output


def main(data: Path = DATA) -> None:
    lines = (data / "answers-real.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    texts = [row["description"] for row in rows]
    prompt = (data / "study-prompt.txt").read_text("utf-8")
    questions = re.findall(r"^\d+\. (.+\?)$", prompt, re.MULTILINE)
    study_in = mean_tokens([prompt]), mean_tokens(texts)
    study_out = mean_tokens([study_reply(row, questions) for row in rows])

    protocol = compact.protocol(load_rubric())
    messages = [compact.message(Passage(MATERIAL, "description", text)) for text in texts]
    ours_in = mean_tokens([_one_line(protocol.schema) + protocol.system]), mean_tokens(messages)
    # The prompt asks for no findings on a neutral text.
    asked = mean_tokens([compact_reply(row, MAX_FINDINGS * (row["overall"] < 4)) for row in rows])
    most = mean_tokens([compact_reply(row, MAX_FINDINGS) for row in rows])

    print(f"Mean o200k tokens of {len(rows)} texts: fixed prompt + message -> reply")
    print(f"  study    {study_in[0]:5.0f} + {study_in[1]:3.0f} -> {study_out:4.0f}")
    print(f"  compact  {ours_in[0]:5.0f} + {ours_in[1]:3.0f} -> {asked:4.0f}")
    for name, out in [("findings as the prompt asks", asked), ("always three findings", most)]:
        print(f"compact / study, {name} ({out:.0f} output tokens):")
        print(f"  output tokens             1/{study_out / out:<5.1f} target 1/7, goal 1/10")
        for label, hits, target in [
            ("with", True, "target 1/6, goal 1/10"),
            ("without", False, ""),
        ]:
            ours, theirs = cost(*ours_in, out, hits), cost(*study_in, study_out, hits)
            print(
                f"  {f'cost {label} prefix cache':26}1/{theirs / ours:<5.1f} {target:22}"
                f"{ours / 1000:.3f} against {theirs / 1000:.3f} USD per 1,000 texts"
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
