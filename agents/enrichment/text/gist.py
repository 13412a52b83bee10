"""A summary and keywords for a text that brings none."""

from collections import Counter

from agents.enrichment.text.words import word_list, words
from agents.text.sentences import sentences

SUMMARY_CHARS = 300
KEYWORDS = 8

_SAMPLE_CHARS = 3000
_STOP_WORDS = frozenset(word.capitalize() for word in word_list("stop_words.txt"))


def summarize(text: str) -> str:
    """The first sentences, as many as fit."""
    summary, *following = sentences(text[: 2 * SUMMARY_CHARS]) or [""]
    if len(summary) > SUMMARY_CHARS:
        return summary[:SUMMARY_CHARS].rsplit(" ", 1)[0] + "…"
    for sentence in following:
        if len(summary) + len(sentence) >= SUMMARY_CHARS:
            break
        summary += f" {sentence}"
    return summary


def keywords(text: str) -> tuple[str, ...]:
    """The most frequent nouns and names, which German writes with a capital."""
    capitalised = filter(str.istitle, words(text[:_SAMPLE_CHARS]))
    counts = Counter([word for word in capitalised if len(word) > 2 and word not in _STOP_WORDS])
    return tuple(word for word, _ in counts.most_common(KEYWORDS))
