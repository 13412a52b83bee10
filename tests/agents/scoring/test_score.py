import pytest

from agents.scoring.rules import SHIPPED, load_rule
from agents.scoring.score import score
from schemas.errors import BadInput
from tests.support.answers import answers, rated

DEFAULT = load_rule("default")


def text(status):
    if status == "scored":
        return {"overall": 4}
    return {"status": "rated" if status == "insufficient_evidence" else status, "text": "Inhalt"}


def test_the_verdict_is_the_lower_text_and_its_findings_come_first():
    def with_finding(kind, overall):
        return {"overall": overall, "findings": [{"text": kind, "reason": kind}]}

    both = rated(description=with_finding("description", 3), full_text=with_finding("full_text", 0))
    scored = score(both, DEFAULT)
    assert (scored.status, scored.level, scored.value, scored.rule) == ("scored", 0, 0, "default@1")
    assert [finding.text for finding in scored.findings] == ["full_text", "description"]


@pytest.mark.parametrize(
    ("description", "full_text", "status", "level"),
    [
        ("refused", "scored", "scored", 4),
        ("scored", "failed", "scored", 4),
        ("failed", "refused", "refused", None),
        ("insufficient_evidence", "failed", "failed", None),
        ("too_short", "insufficient_evidence", "insufficient_evidence", None),
        ("too_short", "too_short", "too_short", None),
    ],
)
def test_each_text_keeps_its_status(description, full_text, status, level):
    scored = score(rated(description=text(description), full_text=text(full_text)), DEFAULT)
    assert (scored.status, scored.level) == (status, level)
    assert [each.status for each in scored.texts.values()] == [description, full_text]


def test_study_gives_no_level_to_what_was_not_rated():
    scored = score(rated(description=text("refused")), load_rule("study"))
    assert (scored.level, scored.texts["description"].text) == (None, "Inhalt")
    assert score(rated(), load_rule("study")).status == "too_short"


def test_aspects():
    given = answers(None, q1=(4, 4), q2=(1, 3), q3=(2, 2), q24=(3, 4))
    aspects = score(rated(description={"answers": given}), DEFAULT).texts["description"].aspects
    assert list(aspects.values()) == [3.125, *[None] * 10, 3.75]


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("rating", [1, 4])
def test_addressing_the_rater_never_raises_a_level(name, rating):
    plain = {"answers": answers(rating), "overall": rating}
    finding = {"text": "description", "reason": "x", "kind": "addresses_rater"}
    before = score(rated(description=plain), load_rule(name)).level
    after = score(rated(description=plain | {"findings": [finding]}), load_rule(name)).level
    assert after == (before if name.startswith("study") else min(before, 2))


@pytest.mark.parametrize("name", ["study", "point-table"])
@pytest.mark.parametrize("builtin", [{"overall": 4}, {"note": "Nicht deutsch."}])
def test_a_rule_that_needs_answers_refuses_a_rating_without_them(name, builtin):
    assert load_rule(name).needs_answers
    with pytest.raises(BadInput, match="needs the 24 answers"):
        score(rated(description=builtin), load_rule(name))
