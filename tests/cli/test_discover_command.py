"""`discover`, as it is typed."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.loopback import serving
from support.result_pages import CARD, book, books, detail, each, html

from pagelet.cli import main
from pagelet.demo import DemoSite

COUNT, PAGE_SIZE = 23, 6


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shop(link="/book/{number}", card=CARD):
    def app(ask):
        if ask.path.startswith("/book/"):
            record = book(int(ask.path.split("/")[2]))
            return html(detail(record), record["title"])
        if ask.path != "/search":
            return None
        first = int(ask.values.get("from", 0))
        records = [book(at) | {"link": link.format(number=at)} for at in range(first, min(first + PAGE_SIZE, COUNT))]
        more = f'<a rel="next" href="/search?from={first + PAGE_SIZE}">Next</a>' * (first + PAGE_SIZE < COUNT)
        return html(f"<div>{each(card, records)}</div>{more}")

    return serving(app)


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def extracted(wrapper="books.json"):
    records = map(json.loads, run(f"extract {wrapper} -q").stdout.splitlines())
    return [{name: value for name, value in record.items() if not name.startswith("_")} for record in records]


def test_it_finds_the_chain_and_only_what_is_new_behind_the_links():
    with shop() as site:
        run(f"discover {site.url}/search -o books.json")
        records = extracted()
    assert records == [
        {
            "title": book["title"],
            "author": book["author"],
            "price": book["price"],
            "link": f"{site.url}/book/{at}",
            "description": book["summary"],
            "isbn": book["isbn"],
            "published": book["date"],
        }
        for at, book in enumerate(books(COUNT))
    ]


def test_the_result_can_be_trimmed_and_renamed():
    with shop() as site:
        run(f"discover {site.url}/search -o books.json")
        run("learn --update -o books.json --drop link --drop description --drop published --rename author=by")
        records = extracted()
    assert records == [
        {"title": book["title"], "by": book["author"], "price": book["price"], "isbn": book["isbn"]}
        for book in books(COUNT)
    ]


def test_no_details_opens_no_record():
    with shop() as site:
        run(f"discover {site.url}/search --no-details -o books.json")
        assert len(extracted()) == COUNT
    assert not site.paths("/book")


def test_a_link_that_might_change_something_is_not_opened():
    card = '<div><h3>{title}</h3><p class="author">{author}</p><b>{price}</b> <a href="{link}">Remove</a></div>'
    with shop("/book/{number}/delete", card) as site:
        run(f"discover {site.url}/search -o books.json")
        assert len(extracted()) == COUNT
    assert not site.paths("/book")


def test_links_to_another_site_are_kept_and_not_opened():
    with shop() as other, shop(other.url + "/book/{number}") as site:
        run(f"discover {site.url}/search -o books.json")
        assert extracted()[3]["link"] == f"{other.url}/book/3"
    assert not other.asked


def test_broken_links_cost_only_the_fanout():
    with shop("/gone/{number}") as site:
        run(f"discover {site.url}/search -o books.json")
        assert [record["title"] for record in extracted()] == [book["title"] for book in books(COUNT)]


def test_a_folder_of_detail_pages_gives_a_record_each():
    Path("saved").mkdir()
    for at, shown in enumerate(books(10)):
        Path(f"saved/{at}.html").write_text(html(detail(shown), shown["title"]), "utf-8")
    run("discover saved -o books.json")
    assert [record["isbn"] for record in extracted()] == [book["isbn"] for book in books(10)]


def test_the_demo_site_needs_no_wrapper():
    with DemoSite(count=35) as site:
        records = extracted(f"{site.url}/search")
    assert len(records) == 35
    assert {"title", "price", "link", "vin"} <= set(records[0])


def test_a_failure_leaves_the_earlier_wrapper():
    earlier = '{"format": 1, "catalog": {"children": []}}'
    Path("books.json").write_text(earlier)
    Path("none.html").write_text(html("<p>Nothing matches.</p>"))
    assert "found no list" in run("discover none.html -o books.json", code=1).stderr
    assert Path("books.json").read_text() == earlier
    assert "also an input" in run("discover none.html -o none.html", code=2).stderr


def test_a_file_of_records_is_not_replaced():
    Path("books.csv").write_text("title\nKept\n")
    Path("none.html").write_text(html("<p>Nothing matches.</p>"))
    assert "would be lost" in run("discover none.html -o books.csv", code=2).stderr
    assert Path("books.csv").read_text() == "title\nKept\n"
