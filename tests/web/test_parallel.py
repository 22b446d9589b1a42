from dataclasses import replace

import pytest
from support.shop import CHALLENGE, blueprint, detail, expected, results, values

from pagelet.page import Page
from pagelet.web import Settings, crawl
from pagelet.web.offline import archives, warc
from pagelet.web.offline.process_pool import ProcessPool

NUMBERS = range(1, 501)


@pytest.fixture(autouse=True)
def small_heaps(monkeypatch):
    monkeypatch.setattr("pagelet.web.offline.sources.MANY", 100)
    monkeypatch.setattr("pagelet.web.offline.archives.RANGE_BYTES", 20_000)


def pages():
    found = {f"search{n}.html": results([n, n + 1], link="item{}.html") for n in NUMBERS[::2]}
    return found | {f"item{n}.html": detail(n) for n in NUMBERS}


def write_archive(path, named_pages):
    records = (Page(body, f"http://shop.test/{name}") for name, body in named_pages.items())
    path.write_bytes(b"".join(warc.encode(page, {}, compressed=path.suffix == ".gz") for page in records))
    return path


def test_several_cores_give_what_one_gives_and_resume(tmp_path):
    folder, journal = tmp_path / "pages", tmp_path / "journal"
    folder.mkdir()
    for name, body in (pages() | {"item7.html": CHALLENGE, "search301.html": ""}).items():
        (folder / name).write_text(body)
    one, two = (crawl(blueprint(folder), settings=Settings(jobs=jobs), journal=journal) for jobs in (1, 2))
    assert list(one) == list(two)
    assert one.report == replace(two.report, health=one.report.health)
    assert (two.report.health.pages, two.report.records) == (one.report.health.pages, 498)

    for name in ("item7.html", "search301.html"):
        (folder / name).write_text(pages()[name])
    again = crawl(blueprint(folder), settings=Settings(jobs=2), journal=journal, resume=True)
    assert (values(again), again.report.complete, again.report.detail_pages) == (expected(NUMBERS), True, 3)


def test_an_archive_is_read_on_several_cores(tmp_path):
    run = crawl(blueprint(write_archive(tmp_path / "shop.warc.gz", pages())), settings=Settings(jobs=2))
    assert (values(run), run.report.complete) == (expected(NUMBERS), True)


def test_a_page_that_quotes_archive_records_is_one_page(tmp_path, monkeypatch):
    monkeypatch.setattr(ProcessPool, "map", lambda self, work, tasks: map(work, tasks))
    quoted = write_archive(tmp_path / "inner.warc", pages()).read_bytes()
    path = write_archive(tmp_path / "outer.warc", {"a": detail(1), "b": b"<pre>" + quoted, "c": detail(2)})
    assert len(warc.byte_ranges(str(path), 20_000)) > 2
    assert len(archives.Archives(10**7).add(str(path), ProcessPool(2))[0]) == 3
