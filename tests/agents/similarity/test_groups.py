from itertools import permutations

import numpy as np
import pytest

from agents.similarity.document import Document
from agents.similarity.groups import Groups
from tests.support.copies import at_angle, words

BY_ANGLE = [Document(f"{n}°", embedding=np.float32(at_angle(n))) for n in (0, 30, 60)]
BY_WORDS = [Document(words(n, n + 102)) for n in (0, 15, 30)]


@pytest.mark.parametrize("materials", [BY_ANGLE, BY_WORDS], ids=["embeddings", "lexical"])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_0_30_and_60_degrees_do_not_chain_in_any_order(materials, order):
    groups = Groups(0.8)
    placed = {item: groups.place(item, materials[item])[0].representative for item in order}
    assert placed[0] != placed[2]
    assert placed[1] in (placed[0], placed[2])


def test_the_member_that_stood_in_the_way_is_named():
    groups = Groups(0.8)
    *_, (placed, (dispute,)) = (groups.place(item, BY_WORDS[item]) for item in (1, 0, 2))
    assert (placed.representative, placed.cover) == (2, 1)
    assert (dispute.item, dispute.match.similarity) == (0, 0.7)


def test_a_large_group_does_not_chain_either():
    groups = Groups(0.8)
    crowd = [Document(f"{BY_WORDS[1].body} zusatz{n}") for n in range(50)]
    materials = [BY_WORDS[1], *crowd[:25], BY_WORDS[0], *crowd[25:], BY_WORDS[2]]
    placed = [groups.place(*each)[0].representative for each in enumerate(materials)]
    assert placed == [0] * 52 + [52]


def test_a_copy_is_found_among_many_items_with_one_boilerplate_text():
    groups = Groups(0.8)
    for item in range(400):
        material = Document(words(0, 30), title=f"Blatt {item}")
        assert groups.place(item, material)[0].representative == item
    assert groups.place(400, Document(words(0, 28), title="Blatt 7"))[0].representative == 7


def test_items_without_a_text_are_no_copies():
    groups = Groups(0.8)
    assert [groups.place(item, Document())[0].representative for item in range(2)] == [0, 1]
