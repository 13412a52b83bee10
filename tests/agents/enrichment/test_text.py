import math

import pytest

from agents.enrichment.text.cleaning import clean
from agents.enrichment.text.gist import keywords, summarize
from agents.enrichment.text.quality import measure, syllables
from tests.support.sites import ARTICLE


@pytest.mark.parametrize(
    ("written", "cleaned"),
    [
        ("Gr&ouml;&szlig;e&nbsp;&amp;amp; Ma&#223;", "Größe & Maß"),
        ("<p>Eins<br/>zwei</p><P class=x>H<sub>2</sub>O</P>", "Eins\nzwei\nH2O"),
        ("&lt;p&gt;<a href='/?a=1'>Text</a>&lt;/p&gt;", "Text"),
        ('<video controls src="a.mp4"></video><tr><td>a</td><td>b</td></tr>', "a b"),
        ("<style>p > b {}</style><!-- <b> -->Text<script>if (a<b) {}</script>", "Text"),
        (
            '<p>Text</p><script>// Wir grüßen jeden Gast.\nalert("Sei uns willkommen!")</script>',
            "Text",
        ),
        ("<p>Text</p><style>/* Das ist die Farbe. */ ul li a { color: red }</style>", "Text"),
        ("<p>Text</p><!-- Hier endet der Text. --><script src='a.js'></script>", "Text"),
        (
            "&lt;p&gt;Text&lt;/p&gt;&lt;script&gt;alert('Sei uns willkommen!')&lt;/script&gt;",
            "Text",
        ),
        (
            "<p>Mit &lt;style&gt; wird es bunt. Bis &lt;/style&gt;</p>",
            "Mit <style> wird es bunt. Bis </style>",
        ),
        (
            "<p>Mit <script> geht es los. Bis </script></p>",
            "Mit <script> geht es los. Bis </script>",
        ),
        ("Ma\x00the\xadma\u200btik\u202e \t und\r\n\r\nmehr ", "Mathematik und\nmehr"),
        ("\x84U\u0308bung\x93", "„Übung“"),
    ],
)
def test_cleaning(written, cleaned):
    assert clean(written) == cleaned
    assert clean(cleaned) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "a < b und c > d",
        "a<b und c>d",
        "a<b und x = 3 oder c>d",
        "<Name>",
        "?a=1&copy=2",
        "R&D; x²",
        "Das Tag <script> startet ein Programm. Alle Gegner sind Verräter. Mit </script> endet es.",
        "Das Tag <style> färbt (fast) alles; alle Gegner sind Verräter. Mit </style> endet es.",
        "Zwischen <script> und Verrätern </script> steht Code.",
        "Mit <!-- beginnt ein Kommentar. Alle Gegner sind Verräter. Mit --> endet er.",
        'Probiere: <script>alert("Alle Gegner sind Verräter.")</script>',
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "word", ["Haus", "Schu-le", "Quel-le", "Bäu-me", "The-a-ter", "Ei-er", "Phy-sik", "Ru-i-ne"]
)
def test_syllables(word):
    assert syllables(word.replace("-", "")) == word.count("-") + 1


def test_quality():
    # 9 words in 2 sentences. Three have three syllables or more, and two are emotive.
    text = "Die Regierung plant ein Gesetz. Welch eine schreckliche Katastrophe!"
    quality = measure(text)

    assert quality.chars == len(text)
    assert quality.smog == round(math.sqrt(3 * 30 / 2) - 2, 2)
    assert quality.emotionality == round(2 / 9, 4)
    assert measure(ARTICLE).emotionality == 0


def test_a_text_without_words_has_only_a_length():
    assert measure("1 + 2").model_dump() == {"chars": 5, "smog": None, "emotionality": None}


def test_summary_and_keywords():
    assert summarize(ARTICLE) == ARTICLE[: ARTICLE.index(" Wie schnell")]
    assert summarize("Wort " * 100) == "Wort " * 59 + "Wort…"
    assert keywords(ARTICLE)[:3] == ("Fotosynthese", "Lichts", "Stärke")
    assert (summarize(""), keywords("")) == ("", ())
