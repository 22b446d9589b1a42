from io import BytesIO

import pytest
from support.shop import CHALLENGE, CODE, Shop, blueprint, detail, element, expected, framed, link, results, values
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pagelet.errors import PageletError
from pagelet.web import Query, Settings, crawl
from pagelet.wrapper.catalog import Chain, List
from pagelet.wrapper.site_markers import SiteMarkers


def save(folder, pages):
    for name, page in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(page)


def test_a_folder_is_read_in_natural_order_and_each_page_once(tmp_path):
    save(tmp_path, {f"page{n}.html": results([n], f"page{n + 1}.html", 99) for n in range(1, 12)} | {"a.css": "p {}"})
    run = crawl(blueprint(tmp_path, fields=(CODE,), signs=SiteMarkers(total="{total} results")))
    assert [record["code"] for record in run] == [f"C{n}" for n in range(1, 12)]
    assert (run.report.complete, run.report.result_pages) == (True, 11)
    assert run.report.notes == ["The results go on past the saved pages."]


@pytest.mark.parametrize("href", ["item/{}.html", "/item/{}", "https://shop.test/item/{}"])
@pytest.mark.parametrize("source", [".", "search.html"])
def test_a_mirrors_links_lead_to_its_files(tmp_path, href, source):
    pages = {
        "search.html": results([1, 2], "search.html?page=2", link=href),
        "search.html?page=2": results([3], link=href),
    }
    save(tmp_path, pages | {f"item/{n}.html": detail(n) for n in (1, 2, 3)})
    run = crawl(blueprint(tmp_path / source))
    assert (values(run), run.report.complete, run.report.result_pages) == (expected([1, 2, 3]), True, 2)


def test_a_records_own_chain_and_links_are_followed_in_a_folder(tmp_path):
    def reviews(number, following=""):
        return framed(f'<dd><a href="by{number}.html">review</a></dd><div class="pager">{following}</div>')

    pages = {"search.html": results([1], link="item{}.html"), "more.html": reviews(2)}
    pages["item1.html"] = reviews(1, '<a rel="next" href="more.html">Next</a>')
    save(tmp_path, pages | {f"by{n}.html": framed(f'<b class="author">A{n}</b>') for n in (1, 2)})
    items = List(name="reviews", rules=("Each(<dd>)",), children=(link(element("author", "b")),))
    run = crawl(blueprint(tmp_path, fields=(CODE, link(Chain(children=(items,))))))
    assert values(run) == [{"code": "C1", "reviews": [{"author": "A1"}, {"author": "A2"}]}]
    assert run.report.complete


def test_pages_saved_by_a_browser_are_joined_by_their_own_addresses(tmp_path):
    saved = "<!-- saved from url=(0024)https://shop.test/item/1 -->" + detail(1)
    save(tmp_path, {"Results.html": results([1], link="https://shop.test/item/{}"), "A nice item.html": saved})
    assert values(crawl(blueprint(tmp_path))) == expected([1])


def test_a_saved_page_reaches_neither_the_network_nor_other_folders(serve, tmp_path):
    site = serve(Shop())
    page = results([1], f"{site.url}/search?page=2", link=site.url + "/item/{}") + results([2], link="../{}.html")
    save(tmp_path, {"saved/results.html": page, "2.html": detail(2)})
    run = crawl(blueprint(site.url), tmp_path / "saved/results.html")
    assert ([record["maker"] for record in run], site.asked) == ([None, None], [])
    assert [skip.reason for skip in run.report.skipped] == ["it is not among the saved pages"] * 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.html", b"", "is empty"),
        ("a.html", bytes(range(256)), "binary"),
        ("a.html", CHALLENGE.encode(), "challenge"),
        ("a.warc", b"<html>", "not a sound WARC"),
        ("a.html", None, "no file or folder"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(PageletError, match=cause):
        list(crawl(blueprint(tmp_path / name)))


@pytest.mark.parametrize("name", ["shop.warc", "shop.warc.gz"])
def test_a_recorded_crawl_replays_without_the_site(serve, tmp_path, name):
    site, warc = serve(Shop()), tmp_path / name
    settings = Settings(warc=warc, headers={"X-Key": "s3cret"})
    live = list(crawl(blueprint(site.url), settings=settings, queries=[Query({"q": "1"}), Query({"q": "5"})]))
    site.asked.clear()
    run = crawl(blueprint(site.url), warc)
    assert (list(run), len(live), run.report.complete, site.asked) == (live, 14, True, [])
    with warc.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            assert "s3cret" not in f"{record.rec_headers}{record.http_headers}{record.content_stream().read()}"


def test_a_recording_that_was_cut_short_replays_as_partial(serve, tmp_path):
    wrapper, warc = blueprint(f"{serve(Shop(45)).url}/search", fields=(CODE,)), tmp_path / "shop.warc"
    list(crawl(wrapper, settings=Settings(warc=warc, max_pages=1)))
    run = crawl(wrapper, warc)
    assert (len(list(run)), run.report.complete) == (20, False)


def test_another_tools_archive_is_a_heap_of_pages(tmp_path):
    responses = [
        ("/item/1", "301 Moved", [("Location", "/items/1")], ""),
        ("/items/1", "200 OK", [("Content-Type", "text/html")], detail(1)),
        ("/logo.png", "200 OK", [("Content-Type", "image/png")], "\0\0"),
        ("/search", "200 OK", [("Content-Type", "text/html")], results([1])),
    ]
    with (tmp_path / "wget.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for path, status, fields, body in responses:
            head, payload = StatusAndHeaders(status, fields, protocol="HTTP/1.1"), BytesIO(body.encode())
            url = f"http://shop.test{path}"
            writer.write_record(writer.create_warc_record(url, "response", payload, len(body), http_headers=head))
    run = crawl(blueprint(tmp_path / "wget.warc.gz"))
    assert (values(run), run.report.complete) == (expected([1]), True)
