"""The ways in which people and their programs save the same rows."""

import csv
import io
import json

from openpyxl import Workbook


def as_csv(rows, delimiter=",", above="", header=str, number=str, end="\n"):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    writer.writerow(map(header, rows[0]))
    for row in rows:
        writer.writerow(number(cell) if isinstance(cell, int) else cell for cell in row.values())
    return above + text.getvalue()


def as_jsonl(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


def as_xlsx(*sheets):
    """Each sheet is a list of rows of cells."""
    book, saved = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(list(row))
    book.save(saved)
    return saved.getvalue()


def _table(rows):
    return [rows[0], *(row.values() for row in rows)]


def _german_excel(rows):
    above = "Export, Stand Mai;;\r\n;;\r\n"
    text = as_csv(rows, ";", above, str.upper, lambda number: f"{number},0", "\r\n")
    return (text + ";;\r\n").encode("cp1252")


WAYS = {
    "jsonl": lambda rows: as_jsonl(rows).encode(),
    "jsonl from Notepad": lambda rows: as_jsonl(rows, "\r\n\r\n").encode("utf-8-sig"),
    "jsonl from PowerShell": lambda rows: as_jsonl(rows, "\r\n").encode("utf-16"),
    "jsonl in Windows encoding": lambda rows: as_jsonl(rows).encode("cp1252"),
    "array": lambda rows: json.dumps(rows).encode(),
    "indented array": lambda rows: json.dumps(rows, indent=2).encode(),
    "objects from jq": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
    "search reply": lambda rows: json.dumps({"nodes": rows, "pagination": {}}, indent=1).encode(),
    "csv": lambda rows: as_csv(rows).encode(),
    "csv with a mark": lambda rows: as_csv(rows, header=str.title).encode("utf-8-sig"),
    "csv with a sep line": lambda rows: as_csv(rows, ";", "sep=;\n").encode(),
    "csv from German Excel": _german_excel,
    "Unicode text from Excel": lambda rows: as_csv(rows, "\t", end="\r\n").encode("utf-16"),
    "xlsx": lambda rows: as_xlsx(_table(rows)),
    "xlsx with notes": lambda rows: as_xlsx([["Hinweise"]], [["Export"], [], *_table(rows)]),
}
