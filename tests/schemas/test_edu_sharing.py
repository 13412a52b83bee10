import pytest

from schemas.incoming import read_object
from tests.support.edu_sharing import node


def with_properties(properties):
    data = node("reference", original="material")
    return read_object({"node": data | {"properties": data["properties"] | properties}})


def test_a_reference_has_its_material_s_id_and_no_personal_data():
    found = with_properties({})
    assert (found.id, found.title) == ("material", "Material material")
    assert "Erika" not in found.model_dump_json()


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["Physik", ""], ("Physik", "uri/2")), (None, ("uri/1", "uri/2")), (["Physik"], ("Physik",))],
)
def test_disciplines_are_names_where_the_node_has_them(names, expected):
    found = with_properties({"ccm:taxonid": ["uri/1", "uri/2"], "ccm:taxonid_DISPLAYNAME": names})
    assert found.disciplines == expected


@pytest.mark.parametrize(
    ("values", "score"), [(["unchecked"], None), (["", "0"], 0), (0, 0), (["✰ unneutral"], 1)]
)
def test_scores(values, score):
    assert with_properties({"ccm:oeh_quality_neutralness": values}).editorial_score == score


def test_a_plain_event_may_have_properties_of_its_own():
    event = {"id": "a", "disciplines": ["Physik"], "properties": {"x": 1}, "ref": {"id": "b"}}
    found = read_object(event)
    assert (found.id, found.disciplines) == ("a", ("Physik",))
