"""Tells German from other languages, which the screen cannot judge.

Each word votes by its spelling. A word that two languages share, such as "in", has no vote.
"""

import re
from collections.abc import Sequence

_GERMAN_WORDS = """
    ab aber alle alles als auch auf aus bei beim bis damit dann das dass dein deine dem den der dich
    diese diesem diesen dieser dieses dir doch durch ein eine einem einen einer eines etwas ganz
    gegen gibt haben hat ich ihr ihre ihren im ist jede jeder jedes kann kannst kein keine lernen
    mehr mit muss nach nicht noch nur oder ohne sehr sein seine sich sie sind soll sowie um und uns
    unsere unter viele vom von vor warum welche wenn wer werden wie wir wird wurde zu zum zur
"""
# English, French, Spanish, Italian, Portuguese, Latin, Dutch, Swedish, Danish, Polish, Turkish.
_FOREIGN_WORDS = """
    the and of to is are for with that this you your it on from by be or how what which have not
    le la les et un une est pour dans sur que qui pas au aux avec de ce vous nous
    el los las y en una por para con del se como il di che per non della sono gli com uma os
    ad cum sed sunt quod atque ut het een van voor niet zijn op dat te ook naar
    och att är för og til av på det som jest na do ve bir bu ile
"""
_GERMAN = re.compile(
    "|".join(_GERMAN_WORDS.split())
    + r"|.*(sch[lmnrwz]|tz|[äü]h|äu|ü[bcfg]|ä[cfg]).*"
    + r"|.{3,}(ung|ungen|heit|keit|schaft|(lich|isch)(e[mnrs]?)?|ieren|iert)"
)
_FOREIGN = re.compile("|".join(_FOREIGN_WORDS.split()) + r"|.*[^a-zäöü!?:].*")


def vote(word: str) -> int:
    """1 for German, -1 for another language, else 0. The word is case-folded."""
    return -1 if _FOREIGN.fullmatch(word) else 1 if _GERMAN.fullmatch(word) else 0


def is_german(votes: Sequence[int]) -> bool:
    """German prose gets about 0.4 a word, a list of keywords less, and other languages below 0."""
    return sum(votes) > 0.04 * len(votes)
