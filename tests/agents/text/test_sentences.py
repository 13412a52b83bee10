import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.text.sentences import LONG_CHARS, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Weber nennt z. B. den 3. Oktober als Datum."],
        ["Am 3. Tag sprach er über das Jahr 1990.", "Berlin, 9. November."],
        ["„Warum?“, fragte sie.", "Er sagte: „Darum!“", "Ende"],
        ["Das steht auf Seite 12.", "Dort geht es weiter.", "und zwar klein."],
        ["1. Lies den Text.", "2. Rechne mit 3.5 weiter … oder nicht."],
    ],
)
def test_sentences_survive_abbreviations_and_dates(expected):
    assert sentences("Geschichte\n" + " ".join(expected)) == ["Geschichte", *expected]


@given(st.text("aB3. !\n“"))
def test_nothing_but_white_space_is_lost(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


def test_sentences_that_end_like_an_abbreviation_do_not_all_run_together():
    assert max(map(len, sentences("Wir nehmen Plan B. " * 100))) < LONG_CHARS + 20


@pytest.mark.parametrize("piece", [".", ". ", "z. ", "1. ", " ", "\n", ".“", "“", "a"])
def test_odd_input_takes_little_time(piece):
    start = time.process_time()
    sentences("." + piece * 200_000 + "x")
    assert time.process_time() - start < 3
