import pytest

from agents.similarity.document import Document
from agents.similarity.matching import evidence, verify
from tests.support.copies import words

TEXT = (
    "Der Klimawandel ist nach dem Stand der Forschung vom Menschen verursacht. Seit dem Beginn "
    "der Industrialisierung steigt die mittlere Temperatur der Erde immer schneller an."
)


def compared(first, second):
    return evidence(first, second, verify(first, second, 0.8))


def test_similarity_is_the_share_of_the_shorter_text():
    # 40 shingles and 100, of which they share 30.
    verdict = verify(Document(words(0, 42)), Document(words(10, 112)), 0.8)
    assert verdict == (0.75, pytest.approx(30 / 4000**0.5), "threshold")


@pytest.mark.parametrize(
    ("other", "relation", "doubt"),
    [
        (TEXT.replace(" ", "\n  "), "identical", None),
        (TEXT.upper().replace(".", "!"), "near", None),
        (TEXT.replace("Industriali", "Industriali-\n").replace("Tempe", "Tempe\xad"), "near", None),
        (TEXT[:90], "near", None),
        (f"Startseite | Impressum\n{TEXT}\nAlle Rechte vorbehalten.", "near", None),
        (f"{words(0, 100)} {TEXT}", "disputed", "length"),
        (words(0, 30), "disputed", "threshold"),
        ("…", "disputed", "threshold"),
    ],
)
def test_what_counts_as_a_copy(other, relation, doubt):
    found = compared(Document(TEXT), Document(other))
    assert (found.relation, found.doubt) == (relation, doubt)


def test_a_negation_is_never_identical_and_is_pointed_out():
    found = compared(Document(TEXT), Document(TEXT.replace("vom", "nicht vom")))
    assert (found.relation, found.negation) == ("near", True)
    assert (found.only_here, found.only_there) == ((), ("nicht",))


@pytest.mark.parametrize(
    ("first", "second", "doubt"),
    [
        ("Brüche addieren", "brüche addieren!", None),
        ("Brüche addieren", "Brüche addieren (Kopie)", None),
        ("Brüche addieren", "Brüche addieren 2", "title"),
        ("Brüche Teil 1", "Brüche Teil 2", "title"),
        ("Arbeitsblatt", "Arbeitsblatt Optik", "title"),
        ("", "Optik", "title"),
    ],
)
def test_only_a_delivered_full_text_does_without_the_title(first, second, doubt):
    def doubt_with(*fields):
        pair = (Document(*fields, title, "https://example.org") for title in (first, second))
        return verify(*pair, 0.8).doubt

    assert doubt_with(TEXT, "", "none") == doubt_with("", TEXT, "page") == doubt
    assert doubt_with("", TEXT, "given") is None


def test_a_shared_description_or_summary_does_not_outweigh_the_items_own_text():
    by_page = (Document(TEXT, words(n, n + 20), "page") for n in (0, 50))
    by_description = (Document(words(n, n + 20), TEXT, "summary") for n in (0, 50))
    assert verify(*by_page, 0.8).similarity == verify(*by_description, 0.8).similarity == 0
