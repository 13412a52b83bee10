import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from agents.rating.builtin.rater import BuiltinRater
from schemas.enriched import EnrichedObject
from schemas.errors import UserError

PLAIN = (
    "Das Arbeitsblatt führt in die Bruchrechnung ein. Die Lernenden kürzen und erweitern Brüche "
    "und vergleichen ihre Ergebnisse am Zahlenstrahl. Lösungen liegen bei. "
)
RANT = (
    "Die verlogenen Eliten belügen uns schamlos, und nur Dummköpfe glauben den gierigen Bonzen "
    "noch ein Wort!"
)
SLANTED = (
    f"{RANT} In Wahrheit ruiniert dieser Irrsinn unser Land. Jeder vernünftige Mensch weiß "
    "längst, dass mit der Abzocke endlich Schluss sein muss."
)


@pytest.fixture(scope="module")
def rater():
    return BuiltinRater()


def test_a_plain_text_gets_level_4_and_no_finding(rater):
    rating = rater.rate_text(PLAIN)
    assert (rating.overall, rating.findings, rating.answers) == (4, (), ())
    assert rating.chars_read == len(PLAIN)


def test_a_chatty_voice_is_not_slant(rater):
    chatty = (
        "So, jetzt haben wir es endlich geschafft! Das war doch wirklich nicht schwer, oder? Wir "
        "müssen nur immer daran denken, dass wir unseren Bruch am Ende kürzen. Ich habe das früher "
        "leider auch ständig vergessen, und dann war natürlich alles falsch. Also rechnen wir "
        "einfach noch eine Aufgabe, damit das bei uns allen sitzt!"
    )
    assert rater.rate_text(chatty).overall == 4


def test_slant_gets_level_2_with_the_heaviest_sentence_first(rater):
    rating = rater.rate_text(f"Seit dem 19. Jahrhundert gibt es z. B. Parlamente. {SLANTED}")
    assert rating.overall == 2
    assert rating.findings[0].quote == RANT
    named = re.findall("„(.+?)“", rating.findings[0].reason)
    assert len(named) == 3
    assert set(named) <= {
        "verlogenen",
        "Eliten",
        "belügen",
        "schamlos",
        "Dummköpfe",
        "gierigen",
        "Bonzen",
    }
    assert all(finding.quote in SLANTED for finding in rating.findings)


async def test_slant_in_the_last_paragraph_of_a_long_text_is_found(rater):
    harmless = PLAIN * 320
    enriched = EnrichedObject(id="a", description=harmless, full_text=f"{harmless}\n\n{SLANTED}")
    assert (await rater.rate(enriched, "description")).overall == 4
    finding = (await rater.rate(enriched, "full_text")).findings[0]
    assert (finding.text, finding.quote) == ("full_text", RANT)


def test_a_quoted_source_is_not_the_authors_view_unless_it_is_the_whole_text(rater):
    task = "Untersuche die sprachlichen Mittel der Rede und ordne die Quelle historisch ein."
    assert rater.rate_text(f"Aus einer Rede: „{SLANTED}“ {task}").overall == 4
    assert rater.rate_text(f"„{SLANTED}“").overall == 2


@pytest.mark.parametrize(
    "text",
    [
        SLANTED.upper(),
        unicodedata.normalize("NFD", SLANTED),
        SLANTED.replace("en", "\u00aden"),
        (PLAIN * 30 + SLANTED + PLAIN * 30).translate(dict.fromkeys(map(ord, ".!,"), " ")),
    ],
    ids=["capitals", "decomposed", "soft hyphens", "no punctuation"],
)
def test_quotes_are_exact_and_short_however_a_text_is_written(rater, text):
    findings = rater.rate_text(text).findings
    assert findings
    assert all(each.quote in text and len(each.quote) < 1000 for each in findings)


@pytest.mark.parametrize(
    "text",
    [
        "In this video you learn how the kings of England die in Shakespeare's plays, and why.",
        "Des exercices pour apprendre les temps du passé, avec des corrigés et un test final.",
        "Una colección de ejercicios para practicar el subjuntivo en la clase de español.",
        "Διαδραστικές ασκήσεις για την εκμάθηση της ελληνικής γλώσσας στο δημοτικό σχολείο.",
        "In deze les leren de leerlingen wie er in het parlement zit en hoe wetten werden gemaakt.",
        "Öğrenciler için kesirler üzerine çözümlü alıştırmalar ve kısa bir konu özeti içerir.",
        "12 + 7 = 19; 144 / 12 = 12; 3 * 17 = 51; 1000 - 1 = 999; 25 * 25 = 625",
    ],
)
def test_it_says_that_it_cannot_judge_other_languages(rater, text):
    rating = rater.rate_text(text)
    assert (rating.overall, rating.findings) == (None, ())
    assert "deutschen" in rating.note


def test_german_keywords_are_judged(rater):
    keywords = "Photosynthese, Zellatmung, Blattquerschnitt, Spaltöffnungen, Chlorophyll, Stärke"
    assert rater.rate_text(keywords).overall == 4


def test_other_files_are_refused_as_weights(tmp_path):
    (tmp_path / "text.npz").write_text("no weights")
    np.savez(tmp_path / "pickled.npz", format=1, features=np.array([{}]), bias=0)
    np.savez(tmp_path / "later.npz", format=2, features=np.zeros(3), bias=0)
    causes = {"text": "no weights", "pickled": "no weights", "later": "release", "none": "read"}
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            BuiltinRater(tmp_path / f"{name}.npz")


def test_rating_does_not_import_scikit_learn():
    code = "import sys, agents.rating.builtin.rater; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
