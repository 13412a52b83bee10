from datetime import date, datetime

import pytest

from neutrality.files.events import read_events
from neutrality.files.problems import Problems
from schemas.errors import UserError
from tests.support.edu_sharing import node
from tests.support.saved_files import WAYS, as_jsonl, as_xlsx

OBJECT, SCORE = "LearningObject", "EditorialScore"
LISTED = {"id": "a", "title": "T", "url": "U", "editorial_score": 4}


@pytest.fixture
def published(saved):
    def read(content, kind=None):
        return [
            (type(event).__name__, event.model_dump(mode="json", exclude_defaults=True))
            for _, event in read_events(saved(content), Problems(), kind)
        ]

    return read


@pytest.mark.parametrize(
    ("content", "kind", "expected"),
    [
        ('{"id": "a", "score": 0, "mail": "x"}', SCORE, {"score": 0}),
        ("id,title,url,score\na,T,U,4", SCORE, {"score": 4}),
        ("id,description,score\na,,4", SCORE, {"score": 4}),
        ("Nr;Kennung;Bewertung;Kommentar\n1;a;4;K", SCORE, {"score": 4, "comment": "K"}),
        (
            "id;Bewertung;Bewertet am\na;4,0;1.2.2025 9:30",
            SCORE,
            {"score": 4, "rated_at": "2025-02-01T09:30:00Z"},
        ),
        ("id,title,url\na,T,U", OBJECT, {"title": "T", "url": "U"}),
        ('{"id": "a", "url": "U", "editorial_score": null}', OBJECT, {"url": "U"}),
        ("id,description,deleted\na,D,FALSCH", OBJECT, {"description": "D"}),
        ("id,description,deleted\na,,WAHR", "Deletion", {}),
        ("id,description,deleted\na,,1.0", "Deletion", {}),
    ],
)
def test_what_a_row_is_published_as(published, content, kind, expected):
    assert published(content) == [(kind, {"id": "a"} | expected)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"title": "T"}', "no id among title"),
        ('{"nr": 1, "title": "T"}', "looks like a row number"),
        ('{"id": "line-2", "title": "T", "text_source": "none"}', "`enrich` made up the id"),
        ("id,description\n,D", "the id is empty"),
        ("id,description\n#N/A,D", "the id is empty"),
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
def test_rows_that_are_not_published(published, capsys, content, cause):
    assert published(content) == []
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("way", WAYS)
def test_a_score_list_that_looks_like_objects_needs_to_be_named(published, way):
    content = WAYS[way]([LISTED])
    with pytest.raises(UserError, match=r"--as scores.*--as objects"):
        published(content)
    assert published(content, "scores") == [(SCORE, {"id": "a", "score": 4})]
    assert published(content, "objects") == [(OBJECT, LISTED)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,title,url,editorial_score\na,T,,4\nb,T,U,4", "--as scores"),
        ("id,title,url,editorial_score\na,T,U,\nb,T,U,", "--as scores"),
        ("id;Titel;Beschreibung;Bewertung\na;;;4\nb;T;;3", "--as scores"),
        ("id,title,description,score\na,T,NA,4\nb,T,-,3", "--as scores"),
        ("id,title,full_text,score,deleted\na,,,,ja\nb,T,,3,", "--as scores"),
        ("ref.id,cclom:title,ccm:oeh_quality_neutralness\na,T,\nb,T,4", "--as scores"),
        ("id;Titel;Link;Bewertung (0-5)\na;T;U;4", "--as scores"),
        ("id,title,url,rating\na,T,U,4", "--as scores"),
        ("Nr;Titel;Beschreibung\n1;T;D", "'nr' looks like a row number.*rename it"),
        ("Nr.;Bewertung\n1;4", "'nr.' looks like a row number"),
        ("Titel,Beschreibung\nT,D", "no id among titel, beschreibung"),
    ],
)
def test_an_ambiguous_table_stops_before_its_first_event(saved, content, cause):
    with pytest.raises(UserError, match=f"{cause}.*Nothing was sent"):
        next(read_events(saved(content), Problems()))


@pytest.mark.parametrize("way", ["csv", "jsonl", "xlsx"])
def test_a_catalogue_may_lack_descriptions_up_to_its_last_row(published, way):
    rows = [LISTED | {"id": f"o{n}", "description": ""} for n in range(100)]
    found = published(WAYS[way]([*rows, LISTED | {"description": "D"}]))
    assert [(kind, event["id"]) for kind, event in found] == [
        (OBJECT, row["id"]) for row in [*rows, LISTED]
    ]


def test_a_node_with_a_score_and_no_text_is_an_object(published):
    found = node("a")
    found["properties"] = {"ccm:wwwurl": ["U"], "ccm:oeh_quality_neutralness": ["4"]}
    ((kind, event),) = published(as_jsonl([found]))
    assert (kind, event["editorial_score"]) == (OBJECT, 4)


def test_a_list_of_scores_deletes_nothing(published, capsys):
    assert published("id,score,deleted\na,4,ja", "scores") == []
    assert "a deletion, not a score" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("31.12.2025", "2025-12-31"),
        ("2025-12-31", "2025-12-31"),
        ("2025/12/31", "2025-12-31"),
        (date(2025, 12, 31), "2025-12-31"),
        ("31.12.2025 0:00", "2025-12-31T00:00:00Z"),
        (datetime(2025, 12, 31), "2025-12-31T00:00:00Z"),
    ],
)
def test_a_date_stays_a_whole_day(published, written, expected):
    header = ["id", "description", "score", "modified_at", "rated_at"]
    rows = [["a", "D", None, written], ["a", None, 4, None, written]]
    (_, sent), (_, score) = published(as_xlsx([header, *rows]))
    assert (sent["modified_at"], score["rated_at"]) == (expected, expected)


@pytest.mark.parametrize(
    ("content", "kind", "field", "outcome"),
    [
        ("id,description,modified_at\na,D,01/02/2025", OBJECT, "modified_at", "left out"),
        ("id,description,modified_at\na,D,2025-13-01", OBJECT, "modified_at", "left out"),
        ("id,deleted,modified_at\na,ja,gestern", "Deletion", "modified_at", "left out"),
        ("id,description,score\na,D,7", OBJECT, "editorial_score", "left out"),
        (f"id,description,title\na,D,{'x' * 4001}", OBJECT, "title", "cut"),
        (f"id,score,comment\na,4,{'x' * 4001}", SCORE, "comment", "cut"),
        (
            '{"id": "a", "title": "T", "bad_fields": {"url": "x", "y": 1}}',
            OBJECT,
            "url",
            "left out",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_field_is_named_and_its_row_sent(published, capsys, content, kind, field, outcome):
    ((sent_as, event),) = published(content)
    assert (sent_as, list(event["bad_fields"])) == (kind, [field])
    reason = event["bad_fields"][field]
    assert capsys.readouterr().err.endswith(
        f"{field}: {reason}. The row was still processed, with this field {outcome}\n"
    )
