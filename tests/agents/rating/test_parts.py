from hypothesis import given
from hypothesis import strategies as st

from agents.rating.parts import lowest, split
from schemas.rated import Answer, RatedText


@given(st.text("ab. \n", min_size=1, max_size=400), st.integers(10, 100))
def test_parts_add_up_to_the_text_and_keep_to_the_size(text, size):
    parts = split(text, size)
    assert "".join(parts) == text
    assert all(0 < len(part) <= size for part in parts)


def test_parts_end_at_a_paragraph_and_the_last_is_no_scrap():
    paragraph = "Ein Satz. " * 10 + "\n"
    assert split(paragraph * 10, 1000) == [paragraph * 6, paragraph * 4]


def test_each_question_gets_its_lowest_sure_answer():
    def part(overall, *codes):
        answers = [
            Answer(question=n, rating=code // 10 or None, confidence=code % 10 or None)
            for n, code in enumerate(codes, 1)
        ]
        return RatedText(overall=overall, answers=answers)

    whole = lowest([part(4, 44, 14, 11, 0, 0), part(2, 23, 44, 34, 22, 0)])
    assert (whole.overall, whole.answers) == (2, part(2, 23, 14, 34, 22, 0).answers)


def test_parts_are_kept_once_and_with_only_what_a_rule_counts():
    def part(overall):
        applies = Answer(question=1, rating=2, confidence=4, justification="Ein Grund.")
        return RatedText(overall=overall, answers=[applies, Answer(question=2)])

    bare = (Answer(question=1, rating=2, confidence=4),)
    parts = lowest([part(4), part(2), part(4)]).parts
    assert [(each.overall, each.answers) for each in parts] == [(2, bare), (4, bare)]
    assert lowest([part(4)]).parts == lowest([part(4), part(4)]).parts == ()
