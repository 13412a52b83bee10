import json

import pytest

from neutrality.files.events import read_events
from neutrality.files.objects import learning_object
from neutrality.files.problems import Problems
from neutrality.files.rows import read_rows
from schemas.incoming import read_object
from tests.support.saved_files import WAYS

TEXT_FIELDS = ("id", "title", "description")


@pytest.fixture
def row(saved):
    return lambda content: next(read_rows(saved(content), Problems()))


def sent(event):
    return type(event).__name__, event.model_dump(mode="json", exclude_defaults=True)


@pytest.mark.parametrize("joint", [".", "_"])
@pytest.mark.parametrize("way", ["jsonl", "indented array", "csv with a mark"])
def test_flattened_real_nodes_give_the_same_objects(saved, shared_data, way, joint):
    nodes = list(map(json.loads, (shared_data / "wlo-nodes.jsonl").read_text().splitlines()))
    names = {name for node in nodes for name in node["properties"]}
    rows = [
        {f"ref{joint}id": node["ref"]["id"], "originalId": node.get("originalId")}
        | {f"properties{joint}{name}": node["properties"].get(name) for name in names}
        for node in nodes
    ]
    found = [event for _, event in read_events(saved(WAYS[way](rows)), Problems())]
    assert found == list(map(read_object, nodes))


@pytest.mark.parametrize("way", WAYS)
def test_the_lessons_saved_in_any_way_give_the_same_objects(saved, shared_data, way):
    lessons = map(json.loads, (shared_data / "lessons.jsonl").read_text().splitlines())
    rows = [
        {name: each[name].encode("cp1252", "ignore").decode("cp1252") for name in TEXT_FIELDS}
        | {"editorial_score": each["intended_level"]}
        for each in lessons
    ]
    found = [
        learning_object(row, Problems()) for row in read_rows(saved(WAYS[way](rows)), Problems())
    ]
    assert found == list(map(read_object, rows))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"id": 7, "text": "T"}', {"id": "7", "description": "T"}),
        (
            '{"id": "a", "description": "D", "text": "T"}',
            {"id": "a", "description": "D", "full_text": "T"},
        ),
        (
            "Titel;Beschreibung;Fächer;Bewertung\nT;D;Arbeit, Ernährung | Physik;NA",
            {
                "id": "line-2",
                "title": "T",
                "description": "D",
                "disciplines": ["Arbeit, Ernährung", "Physik"],
            },
        ),
        (
            "id,properties.cclom:general_description,additional_data.full_text\na,D,T",
            {"id": "a", "description": "D", "full_text": "T"},
        ),
    ],
)
def test_rows_of_other_shapes(row, content, expected):
    assert sent(learning_object(row(content), Problems())) == ("LearningObject", expected)
