import io
import json

import pytest
from openpyxl import Workbook

from neutrality.files.events import read_events
from neutrality.files.problems import Problems
from schemas.incoming import EditorialScore, read_object
from tests.support.command import neutrality
from tests.support.saved_files import as_xlsx

TEXT = "Das Arbeitsblatt erklärt die Photosynthese und enthält drei Aufgaben mit Lösungen."


def table(ids):
    return "id;score\n" + "".join(f"{each};4\n" for each in ids.split())


def ids_in(path):
    return " ".join(event.id for _, event in read_events(path, Problems()))


@pytest.mark.parametrize(
    ("written", "expected", "note"),
    [
        ("101.0 102.0", "101 102", "read as whole numbers, here 101"),
        ("7 101,0 102,00 007 10.1000/x", "7 101 102 007 10.1000/x", "line 3: ids such as '101,0'"),
        ("2.0 3.0 2.1", "2.0 3.0 2.1", "kept as they are, since the column also has '2.1'"),
        ("1.10 2.0", "1.10 2.0", "kept as they are"),
    ],
)
def test_the_whole_column_tells_what_a_decimal_zero_means(saved, capsys, written, expected, note):
    assert ids_in(saved(table(written))) == expected
    assert note in capsys.readouterr().err


def test_other_ids_stay_as_they_are(saved, capsys):
    ids = "1.10 007 007.0 1.000 10.1000/x 1e5 12e345 12345678901234567890"
    assert (ids_in(saved(table(ids))), capsys.readouterr().err) == (ids, "")


def test_json_tells_a_number_from_a_text(saved):
    assert ids_in(saved('{"id": 101.0, "score": 4}\n{"id": "2.0", "score": 4}')) == "101 2.0"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table("1.23457E+11"), "has lost digits"),
        (table("1,23457E+11"), "has lost digits"),
        (table("1e+16"), "has lost digits"),
        (table("9007199254740992.0"), "has lost digits"),
        (as_xlsx([["id", "score"], [1234567890123450000, 4]]), "has lost digits"),
        ('{"id": 1.2345678901234568e+18, "score": 4}', "may have lost digits"),
        ('{"id": 1.10, "score": 4}', "put it in quotation marks"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_damaged_id_is_a_bad_row(saved, capsys, content, cause):
    assert ids_in(saved(content)) == ""
    assert cause in capsys.readouterr().err


def test_a_sheet_s_ids_are_those_that_it_shows(saved):
    book, content = Workbook(), io.BytesIO()
    book.active.append(["id", "score"])
    for value, shown_as in [(7, "000"), (1.1, "0.00"), (2, "0.0"), (1.25, "0"), (123457e6, "0E+0")]:
        book.active.append([value, 4])
        book.active.cell(book.active.max_row, 1).number_format = shown_as
    book.save(content)
    assert ids_in(saved(content.getvalue())) == "007 1.10 2.0 1.25 123457000000"


def test_an_event_s_id_may_be_a_whole_float():
    assert read_object({"id": 101.0}).id == "101"
    assert EditorialScore.model_validate_json('{"id": 101.0, "score": 4}').id == "101"
    assert read_object({"id": "101.0"}).id == "101.0"
    with pytest.raises(ValueError, match="lost digits"):
        read_object({"id": 1e18})


@pytest.mark.parametrize("command", ["enrich", "sample", "score", "group"])
def test_every_command_reads_an_id_alike(command):
    rows = f"Kennung;description;full_text;score;overall\n101,0;{TEXT};{TEXT};4;4"
    done = neutrality(command, "-", stdin=rows)
    found = json.loads(done.stdout)
    assert (done.returncode, found.get("id") or found["representative"]) == (0, "101")
