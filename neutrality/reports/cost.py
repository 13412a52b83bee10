"""Who rated, and an estimate of what the model costs. The files hold no token counts."""

import json
import re
from collections import Counter
from math import ceil
from typing import Literal, NamedTuple

from agents.rating.protocols import load_protocol
from agents.rating.settings import KNOWN_PRICES, RatingSettings
from neutrality.reports.dataset import Item

CHARS_PER_TOKEN = 4
"""The two prompts that `benchmarks/tokens.py` counts have 3.6 and 4.4."""
REPLY_TOKENS = {"compact": 116, "study": 1373}
"""The means that `benchmarks/tokens.py` counts."""
_MODEL_RATER = re.compile(r"(.+)/(compact|study)@\w+")

Gap = Literal["no_rater", "no_lengths", "no_price"]
GAPS: dict[Gap, str] = {
    "no_rater": "the rows do not name the rater",
    "no_lengths": "the rows do not have the texts' lengths",
    "no_price": "NEUTRALITY_PRICES has no price for the model",
}


class Cost(NamedTuple):
    usd_per_1000: float | None = None
    gap: Gap | None = None

    def as_json(self) -> dict[str, object]:
        return {"estimated_usd_per_1000": self.usd_per_1000, "reason": self.gap and GAPS[self.gap]}


class Rater(NamedTuple):
    model: str
    prompt: str | None
    rule: str
    items: int


def raters(items: list[Item], method: int) -> list[Rater]:
    """The most frequent first."""
    counts = Counter(source[:2] for item in items if (source := item.sources[method]))
    found = []
    for (rater, rule), count in counts.most_common():
        model, _, prompt = (
            rater.rpartition("/") if _MODEL_RATER.fullmatch(rater) else (rater, "", "")
        )
        found.append(Rater(model, prompt or None, rule, count))
    return found


def estimate_cost(items: list[Item], method: int, settings: RatingSettings) -> Cost:
    """Each part of a text is one call with the whole prompt. No cache and no retry is counted."""
    prices = KNOWN_PRICES | settings.prices
    prompts: dict[str, int] = {}
    micro_usd = weights = 0.0
    for item in items:
        if not (source := item.sources[method]):
            continue
        weights += item.weight
        if source.rater.startswith("builtin@"):
            continue
        if not (match := _MODEL_RATER.fullmatch(source.rater)):
            return Cost(gap="no_rater")
        model, protocol = match.groups()
        if source.lengths is None:
            return Cost(gap="no_lengths")
        if not (price := prices.get(model)):
            return Cost(gap="no_price")
        if protocol not in prompts:
            prompts[protocol] = _prompt_chars(settings, protocol)
        calls = sum(ceil(chars / settings.part_chars) for chars in source.lengths)
        sent = (calls * prompts[protocol] + sum(source.lengths)) / CHARS_PER_TOKEN
        replied = calls * REPLY_TOKENS[protocol]
        micro_usd += item.weight * (sent * price.input + replied * price.output)
    return Cost(micro_usd / weights / 1000) if weights else Cost(gap="no_rater")


def _prompt_chars(settings: RatingSettings, name: str) -> int:
    protocol = load_protocol(settings.model_copy(update={"protocol": name}))
    return len(protocol.system) + len(json.dumps(protocol.schema, separators=(",", ":")))
