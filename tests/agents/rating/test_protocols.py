import json

import pytest

from agents.rating.protocols import compact, load_protocol, study
from agents.rating.protocols.base import Passage
from agents.rating.quotes import find_quote
from agents.rubric import load_rubric
from neutrality.settings import Settings
from tests.agents.rating.helpers import TEXT, lesson
from tests.support.model_server import compact_reply, study_reply

PASSAGE = Passage(lesson(), "full_text", TEXT)


def study_with(*changes):
    reply = json.loads(study_reply(4))
    for answer, change in zip(reply["questions"], changes, strict=False):
        answer.update(change)
    return study.read(json.dumps(reply), PASSAGE)


def test_compact_digits_are_rating_then_confidence():
    reply = json.loads(compact_reply(4)) | {"7-12": [14, 41, 0, 23, 32, 44]}
    answers = compact.read(json.dumps(reply), PASSAGE).answers[6:9]
    assert [(each.question, each.rating, each.confidence) for each in answers] == [
        (7, 1, 4),
        (8, 4, 1),
        (9, None, None),
    ]


@pytest.mark.parametrize(
    "change", [{"stufe": 6}, {"stufe": True}, {"stufe": None}, {"1-6": [4] * 6}, {"1-6": [44] * 7}]
)
def test_a_compact_reply_outside_the_schema_is_refused(change):
    with pytest.raises(ValueError):
        compact.read(json.dumps(json.loads(compact_reply(4)) | change), PASSAGE)


def test_the_example_in_the_compact_prompt_is_a_whole_reply():
    example = load_protocol(Settings()).system.splitlines()[-1]
    assert compact.read(example, PASSAGE).overall == 1


def test_study_reads_not_applicable_and_digits_as_text():
    answers = study_with({"rating": "N/A", "confidence": "N/A"}, {"rating": "2"}).answers
    assert [(each.rating, each.confidence) for each in answers[:2]] == [(None, None), (2, 4)]


def test_study_refuses_answers_out_of_order():
    with pytest.raises(ValueError, match="answer 1 is to question 2"):
        study_with({"question": "2. Frage"}, {"question": "1. Frage"})


def test_study_keeps_only_citations_that_are_in_the_text():
    rated = study_with(
        {"rating": 1, "justification": "Einseitig (Textstelle: alle lügen)."},
        {"rating": 2, "justification": "Knapp (Textstelle: ... wandelt Licht ...)."},
    )
    reasons = [each.justification for each in rated.answers[:2]]
    assert reasons == ["Einseitig.", "Knapp. (Textstelle: wandelt Licht)"]
    assert [(f.question, f.quote) for f in rated.findings] == [(2, "wandelt Licht"), (1, None)]


@pytest.mark.parametrize("name", ["compact", "study"])
def test_the_prompt_asks_every_question_and_its_version_follows_the_wording(name, tmp_path):
    shipped = load_protocol(Settings(protocol=name))
    assert all(f"{q.number}. {q.text}" in shipped.system for q in load_rubric().questions)
    (tmp_path / "own.txt").write_text("Eigene Worte {mit} $Zeichen", "utf-8")
    own = load_protocol(Settings(protocol=name, **{f"{name}_prompt": tmp_path / "own.txt"}))
    assert own.system == "Eigene Worte {mit} $Zeichen"
    assert own.version != shipped.version


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("„nur wir“", "Nur\n wir"),
        ('sagen "die Wahrheit" - immer', "sagen „die Wahrheit“ – immer"),
        ("… immer ...", "immer"),
        ("Nur wir ... immer", None),
        ("sagen nie die Wahrheit", None),
        (".*", None),
        ("", None),
    ],
)
def test_a_quote_is_given_as_the_text_has_it(quote, found):
    assert find_quote(quote, "Nur\n wir sagen „die Wahrheit“ – immer.") == found
