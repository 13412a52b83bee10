"""Points editors at the sentences that weighed most."""

from bisect import bisect_right
from collections import defaultdict

import numpy as np

from agents.rating.builtin.features import WORD, own_words
from agents.rating.builtin.screen import Reading
from agents.text.sentences import boundaries
from schemas.enriched import TextKind
from schemas.rated import Finding

MAX_FINDINGS = 3
MAX_QUOTE_WORDS = 45


def heaviest_sentences(text: str, kind: TextKind, reading: Reading) -> tuple[Finding, ...]:
    """The sentences of the alerting passages that weigh most, heaviest first."""
    own = own_words(text)
    words = list(WORD.finditer(own))
    ends = boundaries(own)
    weights: list[float] = reading.weights.tolist()
    sentences = defaultdict(list)
    for at in np.flatnonzero(reading.suspect()).tolist():
        sentences[bisect_right(ends, words[at].start())].append(at)
    totals = {number: sum(weights[at] for at in places) for number, places in sentences.items()}
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:MAX_FINDINGS]

    def finding(number: int) -> Finding:
        places = sorted(sentences[number], key=weights.__getitem__, reverse=True)
        # Text without punctuation is one endless sentence: quote around its heaviest word.
        first, last = places[0] - MAX_QUOTE_WORDS, places[0] + MAX_QUOTE_WORDS
        start = max(ends[number - 1], words[first].start() if first > 0 else 0)
        end = min(ends[number], words[last].end() if last < len(words) else len(text))
        named = [words[at][0] for at in places if first <= at <= last and weights[at] > 0]
        return Finding(text=kind, reason=_reason(named), quote=text[start:end].strip())

    return tuple(finding(number) for number in ranked if totals[number] >= totals[ranked[0]] / 4)


def _reason(heaviest_first: list[str]) -> str:
    named = [f"„{word}“" for word in dict.fromkeys(heaviest_first) if len(word) > 1][:3]
    reason = "Die Wortwahl ähnelt der von einseitigen Texten"
    return f"{reason}, vor allem {', '.join(named)}." if named else f"{reason}."
