"""Opens the files that commit d9fbf23 wrote. `write_fixtures.py` says how they were made."""

import fcntl
import json
import os
import shlex
import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from tempfile import gettempdir

import openpyxl
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from support.bookshop import Bookshop, book
from support.loopback import serving

import pagelet
from pagelet.cli import main

FIELDS = ("title", "price", "isbn", "published", "reviews")
BOOKS = [book(number) for number in range(1, 8)]
LATER = [BOOKS[0], BOOKS[1] | {"price": "£3.50"}, *BOOKS[2:6], book(8)]
READABLE = ["jsonl", "json", "xml", "csv"]
PORT = 18631  # The journal and the stored search fit only the URL that they started from.
ORIGIN = f"http://127.0.0.1:{PORT}"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    """Opening a file may migrate it."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "d9fbf23", tmp_path / "files"))


@contextmanager
def at_the_recorded_url(books):
    """The lock makes tests that run in parallel wait for the port."""
    with Path(gettempdir(), f"pagelet-tests-{os.getuid()}-{PORT}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with serving(Bookshop(books), port=PORT) as site:
            yield site


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout


def fields(records):
    return [{name: record[name] for name in FIELDS} for record in records]


def typed(books):
    return [
        field | {"price": field["price"] and Decimal(field["price"][1:]), "published": day(field["published"])}
        for field in fields(books)
    ]


def day(text):
    return date(*map(int, reversed(text.split("/"))))


def test_the_wrapper_extracts_typed_records_through_chains_and_fanouts():
    with serving(Bookshop(BOOKS)) as site:
        crawl = pagelet.load("books.json").crawl(f"{site.url}/books.html")
        records = list(crawl)
    assert crawl.report.complete
    assert fields(records) == typed(BOOKS)


def test_the_wrapper_keeps_its_keys():
    records = map(json.loads, run("extract books.json books.warc.gz --quiet").splitlines())
    assert [(record.get("_Id"), record["_F_1"]) for record in records] == [
        (book["isbn"], book["title"]) for book in BOOKS
    ]


def test_the_wrapper_keeps_its_profile():
    page = Bookshop(BOOKS).pages()["books.html"]
    Path("same.html").write_text(page, "utf-8")
    Path("redesigned.html").write_text(page.replace('<span class="price">£', '<b class="cost">£'), "utf-8")
    run("check books.json same.html")
    assert "price" in run("check books.json redesigned.html", code=3)


def test_the_wrapper_can_be_updated_from_its_stored_examples():
    run("learn books.warc.gz --update -o books.json title='The Burning Orchard' publisher='Moth Books'")
    records = list(pagelet.load("books.json").crawl("books.warc.gz"))
    assert fields(records) == typed(BOOKS)
    assert [record["publisher"] for record in records] == [book["publisher"] for book in BOOKS]


def test_the_recording_replays():
    crawl = pagelet.load("books.json").crawl("books.warc.gz")
    assert fields(crawl) == typed(BOOKS)
    assert crawl.report.complete


def test_the_journal_resumes_and_only_the_missing_pages_are_fetched():
    with at_the_recorded_url(BOOKS) as site:
        run("extract books.json -o partial.jsonl --resume")
    assert {path for path in site.paths() if not path.startswith("/books")} == {"/book6.html", "/book7.html"}
    assert len(Path("partial.jsonl").read_bytes().splitlines()) == len(BOOKS)
    assert not pagelet.diff("whole.jsonl", "partial.jsonl")
    assert not Path("partial.jsonl.journal").exists()


@pytest.mark.parametrize("ending", READABLE)
def test_a_whole_result_has_the_values_of_a_run_today(ending):
    run(f"extract books.json books.warc.gz -o today.{ending}")
    assert not pagelet.diff(f"whole.{ending}", f"today.{ending}")
    assert not pagelet.diff(f"whole.{ending}", typed(BOOKS))
    assert pagelet.diff(f"whole.{ending}", "later.xml").summary == "1 new, 1 changed, 1 gone"


@pytest.mark.parametrize("ending", READABLE)
def test_a_partial_result_is_known_to_be_partial(ending):
    changes = pagelet.diff("later.xml", f"partial.{ending}")
    assert not changes.only(["insert", "delete"])
    [change] = changes
    assert (change.id, [edit.field for edit in change.fields]) == (BOOKS[1]["isbn"], ["price"])


def parquet_tables(path):
    return {"records": pyarrow.parquet.read_table(path).to_pylist()}


def sqlite_tables(path):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {name: list(map(dict, database.execute(f"SELECT * FROM {name}"))) for name in ("records", "reviews")}


def xlsx_tables(path):
    sheets = {name: list(openpyxl.load_workbook(path)[name].values) for name in ("records", "reviews")}
    return {name: [dict(zip(head, row, strict=True)) for row in rows] for name, (head, *rows) in sheets.items()}


@pytest.mark.parametrize(("name", "count"), [("whole", 7), ("partial", 5)])
@pytest.mark.parametrize(
    ("ending", "read"), [("parquet", parquet_tables), ("sqlite", sqlite_tables), ("xlsx", xlsx_tables)]
)
def test_a_run_replaces_a_binary_result_and_keeps_its_columns(name, count, ending, read):
    """Pagelet does not read these formats, but the programs that read its output rely on their columns."""
    before = read(f"{name}.{ending}")
    assert [row["title"] for row in before["records"]] == [book["title"] for book in BOOKS[:count]]
    run(f"extract books.json books.warc.gz -o {name}.{ending}")
    after = read(f"{name}.{ending}")
    for table, rows in before.items():
        assert [{column: row[column] for column in rows[0]} for row in after[table][: len(rows)]] == rows


def test_the_delta_applies():
    patched = pagelet.patch("whole.xml", "delta.xml")
    fields = ["title", "price", "isbn", "published", "reviews"]
    assert [[record[name] for name in fields] for record in patched] == [
        [book[name] for name in fields] for book in typed(LATER)
    ]
    assert not pagelet.diff(patched, "later.xml")


def test_the_repository_has_its_runs_changes_and_record_histories():
    with pagelet.Repository("pagelet.db") as repository:
        runs = repository.runs("books")
        assert [(run.number, run.status, run.count) for run in runs] == [(n, "complete", 7) for n in (1, 2, 3)]
        assert [run.summary for run in runs] == ["first run", "1 changed", "1 new, 1 gone"]
        assert repository.compare(1, 3).summary == "1 new, 1 changed, 1 gone"
        [record] = repository.find("books", BOOKS[1]["isbn"])
        prices = [change.item["price"] for _, change in repository.timeline("books", record)]
    assert prices == [Decimal("7.24"), Decimal("3.50")]


@pytest.mark.parametrize(("number", "result"), [(1, "whole.xml"), (3, "later.xml")])
def test_the_repository_exports_a_run(number, result):
    run(f"history books {number} --export -o exported.xml")
    assert not pagelet.diff(result, "exported.xml")


def test_the_repository_exports_its_wrapper():
    run("history books --wrapper -o stored.json")
    assert fields(pagelet.load("stored.json").crawl("books.warc.gz")) == typed(BOOKS)


def test_a_new_run_is_compared_with_the_last_one_in_the_repository():
    with at_the_recorded_url(LATER[1:]):
        outcome = pagelet.watch("books.json", name="books")
    assert (outcome.run.number, outcome.run.summary) == (4, "1 gone")


def test_the_templates_remove_boilerplate_from_a_new_page():
    page = pagelet.Page(Bookshop(BOOKS).pages()["book6.html"], f"{ORIGIN}/book6.html")
    [read] = pagelet.ContentReader.load("templates.json").read([page])
    assert read.template == 1
    assert BOOKS[5]["blurb"] in read.text
    assert "ISBN" not in read.text and "Inkwell" not in read.text


def test_the_summary_has_its_term_frequencies():
    summary = pagelet.Summary.load("summary.json")
    assert (summary.documents, summary.queries, len(summary.terms)) == (6, 1, 63)
    assert (summary.terms["time"].documents, summary.terms["time"].occurrences) == (6, 74)
