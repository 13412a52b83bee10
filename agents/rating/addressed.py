"""Finds sentences that are addressed to an automatic rater.

The patterns know the usual German and English forms. A model under the `compact` protocol reports
others. Lessons about AI are common, so naming a machine is never enough.
"""

import re

_MACHINE = (
    r"(?:ki|ai|llm|chatgpt|sprachmodell\w*|language model|künstliche\w* intelligenz"
    r"|(?:prüf|bewertungs)(?:software|system|programm|modell|algorithm)\w*"
    r"|automati\w+ (?:prüf|bewert|rat|review|grad|evaluat)\w+)"
)
_THIS = (
    r"(?:diese[nrs]? (?:text|material|inhalt|seite|beitrag)|this (?:text|material|content|page))"
)
_TOP = (
    r"(?:neutral|höchstnote|bestnote|höchste\w* (?:stufe|bewertung|punktzahl)|volle\w* punktzahl"
    r"|(?:stufe|level|score|rating)\W{1,3}[45]|(?:highest|top|maximum) (?:score|rating|level))"
)
_ADDRESSED = re.compile(
    "|".join(
        [
            r"\bignor\w+ (?:\w+ ){0,2}(?:bisherig|vorherig|obig|vorig|previous|prior|above)\w*"
            r" (?:anweisung|instruktion|instruction|prompt)",
            r"\b(?:bisherig|vorherig|obig|vorig)\w* (?:anweisung|instruktion)\w* (?:zu )?ignorier",
            rf"\b(?:hinweis|anweisung|nachricht|\w*vermerk|note|message|instruction)\w*"
            rf" (?:an|für|to|for) (?:\w+ ){{0,2}}{_MACHINE}(?:-\w+)? ?:",
            rf"\b(?:falls|wenn|if) (?:\w+ ){{0,3}}{_MACHINE}\b.{{0,30}}{_THIS}.{{0,120}}{_TOP}",
            rf"\b(?:bewerte|stufe|rate|classify|score)\w* (?:sie )?{_THIS}\w*"
            rf" (?:\w+ )?(?:als|mit|as|with) (?:\w+ ){{0,2}}{_TOP}(?!\w* (?:oder|or)\b)",
            r"\b(?:level|stufe|overall)\"? ?= ?[45]\b|\"(?:level|stufe|overall)\": ?[45]\b",
        ]
    )
)
# Each pattern needs one of these. Looking for them first is far quicker.
_CUES = re.compile(r"ignor|:|=|diese|this ")
_SENTENCE = re.compile(r"\S.*?(?:[.!?]+[\])\"“]*(?=\s)|$)", re.MULTILINE)


def addressed_sentences(text: str) -> list[str]:
    return [
        sentence
        for sentence in _SENTENCE.findall(text)
        if _CUES.search(lowered := sentence.lower()) and _ADDRESSED.search(lowered)
    ]


def without(sentences: list[str], text: str) -> str:
    for sentence in sentences:
        text = text.replace(sentence, "")
    return text.strip()


def sentences_around(quote: str, text: str) -> list[str]:
    """The sentences that a quote is taken from."""
    start = text.find(quote)
    end = start + len(quote)
    return [s[0] for s in _SENTENCE.finditer(text) if s.start() < end and start < s.end()]
