"""One table, saved in each of the ways in which people and programs save one."""

import csv
import gzip
import io
import json
import unicodedata

import openpyxl
import pandas as pd


def delimited(names, rows, mark=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=mark, **{"lineterminator": "\n", **options}).writerows([names, *rows])
    return text.getvalue()


def records(names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


def workbook(names, rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["Final"], [], names, *rows):
        book.active.append([None, *row])
    book.create_sheet("Empty")
    book.save(content)
    return content.getvalue()


def frame(names, rows):
    return pd.DataFrame(rows, columns=names)


TABLES = {
    "csv": delimited,
    "tsv": lambda names, rows: delimited(names, rows, "\t"),
    "semicolons": lambda names, rows: delimited(names, rows, ";", lineterminator="\r\n"),
    "all quoted": lambda names, rows: delimited(names, rows, quoting=csv.QUOTE_ALL),
    "upper case": lambda names, rows: delimited([name.upper() for name in names], rows),
    "columns reversed": lambda names, rows: delimited(names[::-1], [row[::-1] for row in rows]),
    "title and empty rows": lambda names, rows: (
        "Final\n\n" + delimited(names, [[""] * len(names), *rows, []])
    ),
    "empty column": lambda names, rows: delimited([*names, ""], [[*row, ""] for row in rows]),
    "joined": lambda names, rows: delimited(names, rows[:1]) + "\ufeff" + delimited(names, rows[1:]),
    "decomposed": lambda names, rows: unicodedata.normalize("NFD", delimited(names, rows)),
    "utf-16": lambda names, rows: delimited(names, rows, "\t").encode("utf-16"),
    "gzip": lambda names, rows: gzip.compress(delimited(names, rows).encode()),
    "pandas": lambda names, rows: frame(names, rows).to_csv(),
    "pandas json": lambda names, rows: frame(names, rows).to_json(),
    "json lines": lambda names, rows: "\n".join(map(json.dumps, records(names, rows))),
    "json list": lambda names, rows: json.dumps(records(names, rows), indent=0),
    "json wrapped": lambda names, rows: json.dumps({"rows": records(names, rows)}, indent=2),
    "json columns": lambda names, rows: json.dumps(frame(names, rows).to_dict("list")),
    "parquet": lambda names, rows: frame(names, rows).to_parquet(),
    "xlsx": workbook,
}
# For the files that are lines of text, and no table.
TEXTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mark": lambda text: "\ufeff" + text.rstrip("\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}
