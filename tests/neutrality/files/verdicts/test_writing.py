import csv
import io
import resource
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from neutrality.files.verdicts import sheet, writing
from neutrality.files.verdicts.columns import COLUMNS, guarded, unguarded
from neutrality.files.verdicts.writing import open_export
from schemas.errors import UserError
from tests.neutrality.files.verdicts.helpers import (
    NAMES,
    needs_libreoffice,
    rows_in,
    saved_by_libreoffice,
)
from tests.support.command import COMMAND
from tests.support.evaluation import score

TITLES = (
    "=1+1",
    "+1+1",
    "-1+1",
    "@SUM(1)",
    "a,=1+1,b",
    'a";=1+1;"b',
    'a,"=1+1",b',
    "</t></is><f>1+1</f>&amp;",
    "_x0041_",
    "Größe 😀",
)


def write(name, *rows):
    with open_export(Path(name), Path("source")) as export:
        for row in rows:
            export.add(dict.fromkeys(COLUMNS) | {"id": "a"} | row)
    return name


def cells_in(path):
    header, *rows = load_workbook(path).active.iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


@pytest.mark.parametrize("name", NAMES)
def test_strangers_text_is_read_back_as_it_was(name):
    write(name, *({"id": title, "title": title} for title in TITLES))
    assert [(row["id"], row["title"]) for row in rows_in(name)] == [(t, t) for t in TITLES]


def test_an_apostrophe_before_a_formula_is_dropped_from_a_workbook_that_may_have_been_csv():
    [from_csv], [from_xlsx] = (
        rows_in(write(name, {"title": "'=1"})) for name in ("a.csv", "a.xlsx")
    )
    assert (from_csv["title"], from_xlsx["title"]) == ("'=1", "=1")


def test_a_workbook_has_typed_cells_and_no_formula():
    typed = {"id": "007", "level": 0, "value": 0.25, "complete": False}
    write("out.xlsx", typed | {"title": "=1+1", "scored_at": "2026-12-31T14:30:00Z"})
    [row] = cells_in("out.xlsx")
    assert {name: row[name].value for name in typed} == typed
    assert row["scored_at"].value == datetime(2026, 12, 31, 14, 30)
    assert (row["title"].data_type, row["title"].quotePrefix) == ("s", True)


def test_a_csv_file_is_as_a_german_spreadsheet_expects_it():
    write("out.csv", {"title": 'Öl; "roh"', "value": 3.25, "disciplines": ["A", "B"]})
    header, row, _ = Path("out.csv").read_bytes().decode().split("\r\n")
    assert header.startswith('\ufeff"id";"title";')
    assert row.startswith('"a";"Öl; ""roh""";')
    assert ';"A; B";;;3,25;' in row


@pytest.mark.parametrize("delimiter", ";,\t")
def test_no_csv_cell_begins_a_formula_whichever_delimiter_is_expected(delimiter):
    titles = (*TITLES, " =1", "\t=1", "a\n=1", "a\r=1", "a\t=1")
    text = Path(write("out.csv", *({"title": each} for each in titles))).read_text("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    assert len(rows) == len(titles) + 1
    assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))] == []


@given(st.text("=+-@'\",; a"))
def test_the_guard_can_be_undone(text):
    assert unguarded(guarded(text)) == text


@needs_libreoffice
@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_libreoffice_sees_numbers_times_and_no_formula(name):
    typed = {"value": 3.25, "scored_at": "2026-12-31T14:30:00Z"}
    saved = saved_by_libreoffice(write(name, *(typed | {"title": t} for t in TITLES)), "xlsx")
    rows = cells_in(saved)
    assert {row["title"].data_type for row in rows} == {"s"}
    assert rows[-1]["title"].value == "Größe 😀"
    assert rows[0]["value"].value == 3.25
    assert rows[0]["scored_at"].value == datetime(2026, 12, 31, 14, 30)


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_a_cell_is_one_line_that_fits(name, capsys):
    titles = ["a\r\nb\x00c\x1b\uffff!", "x" * 32_767, "😀" * 16_384]
    plain, full, cut = (
        row["title"] for row in rows_in(write(name, *({"title": t} for t in titles)))
    )
    assert (plain, full, cut) == ("a b c !", titles[1], "😀" * 16_381 + " […]")
    assert "cut to 32,767 characters: 1." in capsys.readouterr().err


def test_more_rows_than_a_sheet_holds_are_refused_and_the_old_file_stays(monkeypatch, capsys):
    monkeypatch.setattr(writing, "MOST_ROWS", 3)
    before = Path(write("out.xlsx", {}, {})).read_bytes()
    with pytest.raises(UserError, match=r"holds 2 rows .* write \.csv"):
        write("out.xlsx", {}, {}, {})
    assert [each.read_bytes() for each in Path().iterdir()] == [before]

    assert len(rows_in(write("out.csv", {}, {}, {}))) == 3
    assert "opens only the first 2 " in capsys.readouterr().err


def test_no_workbook_is_written_that_the_reader_would_refuse(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_UNPACKED_BYTES", 50_000)
    with pytest.raises(UserError, match="would unpack to over 50,000"):
        write("out.xlsx", *[{"title": "x" * 30_000}] * 2)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("name", NAMES)
async def test_a_failed_write_leaves_the_old_file(evaluation, name):
    await evaluation.take(*(score(f"o{n}", 4, title=str(7**n)) for n in range(800)))
    (folder := Path("exports")).mkdir()
    (folder / name).write_text("old")
    done = subprocess.run(
        [*COMMAND, "export", "--out", folder / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert done.stderr == f"Error: Cannot write exports/{name}: File too large.\n"
    assert [each.read_text() for each in folder.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_permissions_and_its_links():
    Path("private.csv").touch(0o600)
    Path("out.csv").symlink_to("private.csv")
    write("out.csv", {})
    assert len(rows_in("private.csv")) == 1
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xls", "must end in"), ("no/out.csv", "No such file"), ("folder.csv", "not a plain")],
)
def test_a_wrong_path_is_explained(name, message):
    Path("folder.csv").mkdir()
    with pytest.raises(UserError, match=message):
        write(name)
