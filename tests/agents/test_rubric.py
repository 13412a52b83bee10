from decimal import Decimal

import pytest

from agents.rubric import SHIPPED, load_rubric
from schemas.errors import UserError


def test_the_shipped_rubric_has_the_weights_of_the_study():
    rubric = load_rubric()
    light = {11, 12, 13, 14, 15, 16, 23, 24}
    assert [each.weight for each in rubric.questions] == [
        Decimal("0.025" if number in light else "0.05") for number in range(1, 25)
    ]
    assert [each.aspect for each in rubric.questions] == [
        aspect.key for aspect in rubric.aspects for _ in range(2)
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("number = 3\n", "number = 4\n", "numbered 1 to 24"),
        ('aspect = "currency"', 'aspect = "other"', "no aspect has the key 'other'"),
        ("weight = 0.025", "weight = ", "line"),
    ],
)
def test_a_wrong_rubric_is_refused(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(SHIPPED.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=f"own.toml is not a rubric: .*{message}"):
        load_rubric(tmp_path / "own.toml")
