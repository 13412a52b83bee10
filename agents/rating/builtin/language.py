"""Tells German from other languages, which the screen cannot judge."""

import re

MIN_GERMAN_SHARE = 0.13
"""About half the words of German prose look German, and under a tenth in other languages."""

# Frequent words that are rare in other languages: "in", "so", "des" and "die" are not.
_WORDS = """
    aber alle als auch auf aus bei beim bis damit dann das dass dein deine dem der dich diese
    diesem diesen dieser dieses dir doch durch ein eine einem einen einer eines euch für gegen gibt
    haben ich ihr ihre ihren im ist kann kein keine können lernen mehr mit muss nach nicht noch nur
    oder ohne sehr sein seine sich sie sind soll sowie und uns unter vom von vor warum welche wenn
    werden wie wir wird wurde wurden zu zum zur zwischen über
"""
_GERMAN = re.compile(
    "|".join(_WORDS.split()) + r"|.{3,}(ung|ungen|heit|keit|schaft|lich(e[mnrs]?)?|blatt|aufgaben?)"
)


def looks_german(word: str) -> bool:
    return _GERMAN.fullmatch(word) is not None
