"""Text quality: length, German SMOG and emotionality."""

import math
import re
from functools import lru_cache

from agents.enrichment.text.words import word_list, words
from agents.text.sentences import sentences
from schemas.enriched import TextQuality

SAMPLE_CHARS = 10_000
"""Both indices are ratios, so the start of a long text stands for the whole."""

_SYLLABLE = re.compile(r"aa|ai|au|ay|äu|ee|ei|eu|ey|ie|oo|(?<!q)u|[aeioyäöüé]")
_EMOTIVE = re.compile(
    "(?:{})(?:e|em|en|er|es|n|s|t|st|te|ten|et|(?:e?ste|ere|e?nde?|te)[mnrs]?)?".format(
        "|".join(word.replace("*", ".*") for word in word_list("emotive_words.txt"))
    )
)


def measure(text: str) -> TextQuality:
    sample = text[:SAMPLE_CHARS]
    found = words(sample)
    if not found:
        return TextQuality(chars=len(text))
    # SMOG as Bamberger and Vanecek adapted it to German, scaled to 30 sentences.
    smog = math.sqrt(sum(map(_is_long, found)) * 30 / len(sentences(sample))) - 2
    return TextQuality(
        chars=len(text),
        smog=round(max(smog, 0), 2),
        emotionality=round(sum(map(_is_emotive, found)) / len(found), 4),
    )


def syllables(word: str) -> int:
    return len(_SYLLABLE.findall(word.lower()))


@lru_cache(maxsize=50_000)
def _is_long(word: str) -> bool:
    return syllables(word) >= 3


@lru_cache(maxsize=50_000)
def _is_emotive(word: str) -> bool:
    return bool(_EMOTIVE.fullmatch(word.lower()))
