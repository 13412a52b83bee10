import json

import pytest

from neutrality.files.objects import event_to_publish, learning_object, read_objects
from neutrality.files.problems import Problems
from neutrality.files.rows import read_rows
from schemas.base import explain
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
    found = [event_to_publish(row) for row in read_rows(saved(WAYS[way](rows)), Problems())]
    assert found == list(map(read_object, nodes))


@pytest.mark.parametrize("way", WAYS)
def test_the_lessons_saved_in_any_way_give_the_same_objects(saved, shared_data, way):
    lessons = map(json.loads, (shared_data / "lessons.jsonl").read_text().splitlines())
    rows = [
        {name: each[name].encode("cp1252", "ignore").decode("cp1252") for name in TEXT_FIELDS}
        | {"editorial_score": each["intended_level"]}
        for each in lessons
    ]
    found = [found for _, found in read_objects(saved(WAYS[way](rows)), Problems())]
    assert found == list(map(read_object, rows))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"id": 7, "text": "T"}', {"id": "7", "description": "T"}),
        (
            '{"id": "a", "description": "D", "text": "T", "modified_at": "gestern"}',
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
    assert sent(learning_object(row(content))) == ("LearningObject", expected)


@pytest.mark.parametrize(
    ("content", "kind", "expected"),
    [
        ('{"id": "a", "score": 0, "mail": "x"}', "EditorialScore", {"score": 0}),
        ("id,title,url,score\na,T,U,4", "EditorialScore", {"score": 4}),
        ("id,description,score\na,,4", "EditorialScore", {"score": 4}),
        (
            "id;Bewertung;Bewertet am\na;4,0;1.2.2025 9:30",
            "EditorialScore",
            {"score": 4, "rated_at": "2025-02-01T09:30:00Z"},
        ),
        ("id,url,editorial_score\na,U,4", "LearningObject", {"url": "U", "editorial_score": 4}),
        ("id,description,deleted\na,D,FALSCH", "LearningObject", {"description": "D"}),
        ("id,description,deleted\na,,WAHR", "Deletion", {}),
    ],
)
def test_what_a_row_is_published_as(row, content, kind, expected):
    assert sent(event_to_publish(row(content))) == (kind, {"id": "a"} | expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Titel,Beschreibung\nT,D", "no id among titel, beschreibung"),
        ("id,description\n,D", "the id is empty"),
        ("id,title,Inhalt\na,T,I", "no description, full_text or url among id, title, inhalt"),
        ("id,description\nSumme,", "the row has no title"),
        ("id,score\na,", "the score is empty"),
        ("id;score\na;4,5", "'4,5' is not a score from 0 to 5"),
        ("id,score,rated_at\na,4,01/02/2025", "'01/02/2025' is not a clear time"),
        ("id,score,rated_at\na,4,45000", "'45000' is not a clear time"),
        ("id,description,deleted\na,D,vielleicht", "neither true nor false"),
        ('{"id": "a", "title": "T", "editorial_score": 4, "texts": {}}', "a result of `rate`"),
    ],
)
def test_rows_that_are_not_published(row, content, cause):
    with pytest.raises(ValueError) as raised:
        event_to_publish(row(content))
    assert cause in explain(raised.value)
