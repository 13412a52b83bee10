import gzip
import tracemalloc

import pytest

from neutrality.files.problems import Problems
from neutrality.files.row import read_number
from neutrality.files.rows import read_rows
from schemas.errors import UserError
from tests.support.saved_files import WAYS, as_xlsx

ROWS = [
    {"id": "007", "text": 'Größe; „süß“, "zitiert"\nund 5 €', "level": 4},
    {"id": "b", "text": "Übung", "level": 0},
]


def read(path, *columns):
    return list(read_rows(path, Problems(), columns))


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_rows(saved, capsys, way):
    rows = read(saved(WAYS[way](ROWS)), "Level")
    found = [{"id": r.get("ID"), "text": r.get("text"), "level": r.number("level")} for r in rows]
    assert (found, capsys.readouterr().err) == (ROWS, "")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", [{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4,5"}]),
        ("Ein Titel\na,b\n1,2\n", [{"a": "1", "b": "2"}]),
        ("Stand:,Mai\nid,b\n1,2\n", [{"id": "1", "b": "2"}]),
        (",a,b\n0,1\n", [{"a": "1", "b": None}]),
        ("id,Full Text\n1,x\nid,Full Text\n", [{"id": "1", "full_text": "x"}]),
        ("[Export]\nid,b\n1,2", [{"id": "1", "b": "2"}]),
        ('{"A": NaN}', [{"a": None}]),
    ],
)
def test_the_header_and_delimiter_are_found(saved, content, expected):
    assert [row.fields for row in read(saved(content))] == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("✰✰ 2-N", "utf-8"),
        ("丰奖估磅", "utf-8"),
        ("Ä", "utf-16"),
        ("x²+y³=½ § € ° µ", "cp1252"),
        ("Ü", "cp1252"),
    ],
)
def test_the_encoding_does_not_depend_on_the_words(saved, text, encoding):
    assert read(saved(f"id;text\n1;{text}\n".encode(encoding)))[0].get("text") == text


def test_a_stray_line_above_a_document_is_one_problem(saved):
    problems = Problems()
    rows = list(read_rows(saved('// Export\n[\n {\n  "id": 1\n }\n]', "rows.json"), problems))
    assert ([row.line for row in rows], problems.count) == ([3], 1)


@pytest.mark.parametrize(
    ("content", "kept", "problem"),
    [
        ('{"id": 1}\n\n{"id": 2\n{"id": 3}', "13", "line 3: not JSON"),
        ('{"id": 1,\n{"id": 2}\n{"id": 3}', "23", "line 2: not JSON"),
        ('{"id": 1}\n"text"', "1", "line 2: a row must be a JSON object"),
        ('[{"id": 1}, 5]', "1", "line 1, item 2: a row must be"),
        ('[\n {"id": 1},\n {"id": x},\n {"id": 3}\n]', "13", "line 3: not JSON"),
        ('[\n {"id": 1},\n', "1", "line 2: the array is not closed"),
        ('{"id": 1}\n{"id": 2, "ID": 3}', "1", "line 2: two keys differ"),
        ('{"id": 1}\n{"a":' + "[" * 9999, "1", "line 2: not JSON: recursion limit"),
        ('[\n{"id": 1},\n{"a":' + "[" * 9999 + "]", "1", "line 3: nested too deeply"),
        ('id,t\n1,"a\nb"\n2,3,5\n4,x', "14", "line 4: 3 cells, but the header in line 1 has 2"),
        (
            'id,t\n1,a\n2,"b\n3,c',
            "1",
            "line 3: a quotation mark is out of place, so all up to line 4",
        ),
        (
            "id,t\n1,ü\n".encode() + "2,ü\n".encode("cp1252"),
            "2",
            "line 2: the file mixes encodings",
        ),
        ('{"id": "1", "t": "ü"}\n{"t": "ü'.encode()[:-1], "1", "line 2: the file mixes encodings"),
        (as_xlsx([["id"], [1]], [["id"], [2]]), "1", "sheet 'Sheet2', line 1: only the sheet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_named_and_the_others_are_kept(saved, capsys, content, kept, problem):
    with pytest.raises(UserError, match="1 problem"), Problems() as problems:
        ids = [str(row.get("id")) for row in read_rows(saved(content), problems)]
    assert "".join(ids) == kept
    assert capsys.readouterr().err.startswith(f"rows, {problem}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "rows has no rows"),
        ("id,gold\n", "rows has no rows"),
        ("id,Gould\n1,2", "rows has no column 'gold'. Its columns are: id, gould."),
        ('{"id": 1}\n{"nb": 2}', "rows has no column 'gold'. Its columns are: id, nb."),
        ("id,gold,Gold\n1,2,3", "line 1: two columns are named 'gold'"),
        (gzip.compress(b"id,gold", mtime=0), "is not JSON, CSV or xlsx"),
        (as_xlsx([["id"]])[:500], "is no readable xlsx file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_is_refused(saved, content, message):
    with pytest.raises(UserError, match=message):
        read(saved(content), "gold")


@pytest.mark.parametrize(
    ("path", "cause"), [("nowhere", "No such file"), (".", "There is no store at")]
)
def test_a_path_that_cannot_be_read_is_refused(path, cause):
    with pytest.raises(UserError, match=cause):
        read(path)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("text.MAX_CHARS", "x" * 200),
        ("json_rows.MAX_CHARS", "[\n" + "{},\n" * 50),
        ("workbooks.MAX_UNPACKED_BYTES", as_xlsx([["id"]])),
    ],
    ids=["line", "document", "workbook"],
)
def test_input_past_a_limit_is_refused(saved, monkeypatch, limit, content):
    monkeypatch.setattr(f"neutrality.files.{limit}", 100)
    with pytest.raises(UserError, match="over 100"):
        read(saved(content))


def test_a_column_may_be_nested_and_absent_from_some_rows(saved):
    rows = read(saved('{"id": 1}\n{"texts": {"full_text": {"Level": 2}}}'), "texts.full_text.level")
    assert [row.get("texts.full_text.level") for row in rows] == [None, 2]


@pytest.mark.parametrize("line", ['{"id": "a", "text": "%s"}\n', "id,%s\n"])
def test_memory_does_not_grow_with_the_file(saved, line):
    path = saved("".join(line % f"{n} {'Wort ' * 1000}" for n in range(6000)))  # 30 MB
    tracemalloc.start()
    assert sum(1 for _ in read_rows(path, Problems())) >= 5999
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


@pytest.mark.parametrize(("text", "number"), [("3,125", 3.125), (" −1 ", -1), ("2.5E+00", 2.5)])
def test_numbers(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize("value", ["1.234,5", "inf", "1e999", "1_0", "vier", True])
def test_what_is_no_number(value):
    with pytest.raises(ValueError, match="not a number"):
        read_number(value)


def test_a_last_row_of_totals_is_named_and_left_out(tmp_path, capsys):
    path = tmp_path / "labels.csv"
    path.write_text("id;gold;model\nSumme;4;5\nb;5;5\nSumme;9;10,0\n")
    with pytest.raises(UserError), Problems() as problems:
        ids = [row.get("id") for row in read_rows(path, problems)]
    assert ids == ["Summe", "b"]
    assert "line 4: this looks like a row of totals" in capsys.readouterr().err
