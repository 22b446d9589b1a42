import json
import os
import sqlite3
import sys
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from random import Random

import openpyxl
import pyarrow.parquet as pq
import pytest
from support.catalogs import catalog, element, items, saved

import pagelet
from pagelet import formats
from pagelet.errors import MissingExtraError, UsageError
from pagelet.formats import writer_base, xlsx
from pagelet.repository import Repository
from pagelet.wrapper.output_schema import schema_of

FORMATS = ["parquet", "sqlite", "xlsx"]
TITLED = catalog("title")
CARS = catalog(
    "vin",
    element("price", "price"),
    element("miles", "integer"),
    element("sold", "date"),
    element("tags", repeated=True),
    items("reviews", "by", element("stars", "integer"), items("replies", "text")),
    identifiers=["vin"],
)
REVIEWS = [{"by": "Ann", "stars": 4, "replies": [{"text": "Yes"}]}, {"by": "Bo", "stars": "none", "replies": []}]
RECORDS = [
    {"vin": "007", "price": "Call us", "miles": None, "sold": None, "tags": [], "reviews": [], "_url": "http://a/1"},
    {
        "vin": "B2",
        "price": Decimal("-19.99"),
        "miles": 22361,
        "sold": date(2024, 2, 29),
        "tags": ["red", "new"],
        "reviews": REVIEWS,
        "_url": "http://a/2",
    },
]
PIECES = [*"aé霧🙂<>&\"',;=+-@\\\n\t *|", "]]>", "<r>", "</r>", "007", "1e5", "=1+1", "http://a.example/", "{=A1}"]


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def titles(path):
    if path.suffix == ".parquet":
        return pq.read_table(path)["title"].to_pylist()
    return [
        row[0] for row in (query(path, "SELECT * FROM cars") if path.suffix == ".sqlite" else sheets(path)["cars"][1:])
    ]


def reasons(path):
    if path.suffix == ".parquet":
        return json.loads(pq.read_table(path).schema.metadata[b"pagelet"])["partial"]
    if path.suffix == ".xlsx":
        return [row[0] for row in sheets(path).get("Partial run", [])[1:]]
    is_partial = query(path, "SELECT 1 FROM sqlite_master WHERE name = '_partial'")
    return [row[0] for row in query(path, "SELECT reason FROM _partial")] if is_partial else []


def test_parquet_has_typed_columns_and_real_lists(tmp_path):
    table = pq.read_table(saved(tmp_path / "cars.parquet", CARS, RECORDS))
    assert [str(table[name].type) for name in ("price", "miles", "sold")] == ["double", "int64", "date32[day]"]
    first, second = table.to_pylist()
    assert (first["price"], first["price_text"], first["tags"], first["_Id"]) == (None, "Call us", [], "007")
    assert (second["price"], second["price_text"], second["sold"]) == (-19.99, None, date(2024, 2, 29))
    assert second["reviews"] == [
        {"by": "Ann", "stars": 4, "stars_text": None, "replies": [{"text": "Yes"}]},
        {"by": "Bo", "stars": None, "stars_text": "none", "replies": []},
    ]


def test_sqlite_has_a_table_for_each_list_of_items(tmp_path, monkeypatch):
    monkeypatch.setattr(writer_base, "BATCH", 1)
    path = saved(tmp_path / "cars.db", CARS, RECORDS)
    assert query(path, "SELECT vin, price, price_text, miles, sold, tags FROM cars") == [
        ("007", None, "Call us", None, None, "[]"),
        ("B2", -19.99, None, 22361, "2024-02-29", '["red","new"]'),
    ]
    joined = "cars JOIN reviews ON reviews._parent = cars._row JOIN replies ON replies._parent = reviews._row"
    assert query(path, f"SELECT vin, by, stars, text FROM {joined}") == [("B2", "Ann", 4, "Yes")]
    assert query(path, "PRAGMA foreign_key_check") == []


def test_xlsx_has_typed_cells_and_a_sheet_for_each_list_of_items(tmp_path):
    assert sheets(saved(tmp_path / "cars.xlsx", CARS, RECORDS)) == {
        "cars": [
            ("vin", "price", "miles", "sold", "tags", "_url", "_Id", "_row"),
            ("007", "Call us", None, None, None, "http://a/1", "007", 1),
            ("B2", -19.99, 22361, datetime(2024, 2, 29), "red | new", "http://a/2", "B2", 2),
        ],
        "reviews": [("by", "stars", "_row", "_parent"), ("Ann", 4, 1, 2), ("Bo", "none", 2, 2)],
        "replies": [("text", "_parent"), ("Yes", 1)],
    }


@pytest.mark.parametrize("format", FORMATS)
def test_any_text_comes_back_as_it_was_written(tmp_path, format):
    rng = Random(0)
    texts = ["<r><t>x</t></r>", *("".join(rng.choices(PIECES, k=rng.randint(1, 4))) for _ in range(1_500))]
    path = saved(tmp_path / f"cars.{format}", TITLED, [{"title": text} for text in [*texts, "a\ud800"]])
    assert titles(path) == [*texts, "a?"]


def test_no_cell_is_a_formula_or_a_link(tmp_path):
    records = [{"=A1": text} for text in ("=1+1", "{=1+1}", "+1", "-1", "@x", "http://a.example/", "a\x01b")]
    sheet = openpyxl.load_workbook(saved(tmp_path / "cars.xlsx", catalog("=A1"), records)).active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_digits_and_days_that_a_column_cannot_hold_are_kept_as_text(tmp_path):
    wide = catalog(element("n", "integer"), element("x", "decimal"), element("day", "date"), "n_text")
    records = [{"n": 10**20 + 1, "x": Decimal("0.12345678901234567891"), "day": date(1850, 1, 2), "n_text": "own"}]
    (row,) = pq.read_table(saved(tmp_path / "a.parquet", wide, records)).to_pylist()
    assert (row["n"], row["n_text_2"], row["n_text"]) == (None, "100000000000000000001", "own")
    assert (row["x"], row["x_text"]) == (pytest.approx(0.123456789), "0.12345678901234567891")
    row = sheets(saved(tmp_path / "a.xlsx", wide, records))["cars"][1]
    assert row[:3] == ("100000000000000000001", "0.12345678901234567891", "1850-01-02")


def test_names_that_the_format_forbids_or_confuses_are_changed(tmp_path):
    lists = [items(name, "x") for name in ("sqlite_master", "CARS", "history", "a/b: [" + "c" * 40)]
    odd = catalog("Price", "price", 'a"); DROP TABLE cars; --', *lists)
    records = [{"Price": "1", "price": "2", "CARS": [{"x": "3"}]}]
    assert query(saved(tmp_path / "a.sqlite", odd, records), "SELECT Price, price_2, x FROM cars, CARS_2") == [
        ("1", "2", "3")
    ]
    names = list(sheets(saved(tmp_path / "a.xlsx", odd, records)))
    assert names == ["cars", "sqlite_master", "CARS_2", "history_2", "a_b_ _" + "c" * 21]


@pytest.mark.parametrize("format", FORMATS)
def test_a_partial_run_says_so_inside_the_file(tmp_path, format):
    path = tmp_path / f"cars.{format}"
    assert reasons(saved(path, TITLED, [], ["http://a/2: gone"])) == ["http://a/2: gone"]
    assert titles(path) == []
    assert reasons(saved(path, TITLED, [{"title": "a"}])) == []


@pytest.mark.parametrize("format", FORMATS)
def test_an_unfinished_file_leaves_the_earlier_one(tmp_path, format):
    path = saved(tmp_path / f"cars.{format}", TITLED, [{"title": "old"}])
    with formats.writer(path, None, schema_of(TITLED)) as writer:
        for _ in range(writer_base.BATCH + 1):
            writer.write([{"title": "new"}])
    assert titles(path) == ["old"]
    assert list(tmp_path.iterdir()) == [path]


def test_what_a_sheet_cannot_hold_is_refused(tmp_path, monkeypatch):
    path = saved(tmp_path / "cars.xlsx", TITLED, [{"title": "x" * 32_767}])
    for text in ("x" * 32_768, "🙂" * 16_384):
        with pytest.raises(writer_base.LimitError, match=r"32,767 characters, and 'title' in row 2 of 'cars'.*Parquet"):
            saved(path, TITLED, [{"title": "a"}, {"title": text}])
    monkeypatch.setattr(xlsx, "MAX_ROWS", 3)
    with pytest.raises(writer_base.LimitError, match="holds 2 rows"):
        saved(path, TITLED, [{"title": "a"}] * 3)
    assert titles(path) == ["x" * 32_767]


def test_more_columns_than_sqlite_reads_are_refused(tmp_path):
    with pytest.raises(writer_base.LimitError, match="holds 2,000"):
        saved(tmp_path / "a.sqlite", catalog(*map(str, range(2_000))), [])


def test_a_database_with_other_tables_is_not_replaced(tmp_path):
    own = saved(tmp_path / "cars.sqlite", TITLED, [{"title": "old"}])
    query(own, "CREATE TABLE notes (text)")
    with Repository(repository := tmp_path / "pagelet.db"):
        pass
    for path in (own, repository):
        before = path.read_bytes()
        with pytest.raises(formats.FormatError, match="would be lost"):
            saved(path, TITLED, [])
        assert path.read_bytes() == before


@pytest.mark.parametrize("format", FORMATS)
def test_a_binary_format_goes_to_a_pipe_but_not_to_a_terminal(tmp_path, format, capsysbinary, monkeypatch):
    with formats.writer(None, format, schema_of(TITLED)) as writer:
        writer.write([{"title": "a"}])
        writer.finish()
    (path := tmp_path / f"cars.{format}").write_bytes(capsysbinary.readouterr().out)
    assert titles(path) == ["a"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(UsageError, match="binary"), formats.writer(None, format, schema_of(TITLED)):
        pass


def test_a_missing_library_is_named_with_its_extra(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "pagelet.formats.xlsx")
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(MissingExtraError, match=r"\[xlsx\]"):
        saved(tmp_path / "cars.xlsx", TITLED, [])


def test_the_draft_of_a_killed_process_is_dropped_and_a_running_one_is_not(tmp_path):
    path = tmp_path / "cars [1].csv"
    with formats.replacing(path) as stream:
        (running,) = tmp_path.iterdir()
        (abandoned := tmp_path / ".cars [1].csv.0123abcd.part").touch()
        for draft in (running, abandoned):
            os.utime(draft, (0, 0))
        saved(path, TITLED, [])
        assert set(tmp_path.iterdir()) == {running, path}
        stream.write(b"last")
    assert path.read_bytes() == b"last"


def test_values_that_came_through_a_data_frame_are_written(tmp_path):
    records = [{"price": float("nan"), "seen": datetime(2024, 2, 29, 8), "doors": True}, {"price": 1.5, "doors": 4}]
    pagelet.write(records, tmp_path / "cars.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "cars.xlsx").active.values)
    assert [row[:2] for row in rows[1:]] == [(None, "2024-02-29T08:00:00"), (1.5, None)]
    pagelet.write(records, tmp_path / "cars.parquet")
    assert pq.read_table(tmp_path / "cars.parquet")["doors_text"].to_pylist() == ["True", None]
