"""Other tools' archives and folders, as WARC 1.1 and wget's manual describe them."""

import gzip

import brotli
import pytest
from support.shop import CODE, Shop, blueprint, detail, expected, results, values

from pagelet.page import Request
from pagelet.web import Settings, crawl
from pagelet.web.content_encoding import zstd
from pagelet.web.offline.archives import Archives
from pagelet.web.offline.process_pool import ProcessPool

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def record(kind, path, block, **fields):
    fields = {"Type": kind, "Target_URI": f"http://shop.test{path}", "Record_ID": f"<urn:{hash(block)}>", **fields}
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(path, page, **fields):
    return record("response", path, HEAD + b"\r\n" + page.encode(), **fields)


@pytest.fixture
def read(tmp_path):
    def run(*archives, **options):
        paths = [tmp_path / f"{number}.warc" for number in range(len(archives))]
        for path, archive in zip(paths, archives, strict=True):
            path.write_bytes(archive)
        run = crawl(blueprint(*paths, **options))
        return values(run), [skip.reason for skip in run.report.skipped]

    return run


@pytest.mark.parametrize(
    ("block", "fields"),
    [
        (HEAD + b"\r\n", {"Payload_Digest": "sha1:A"}),
        (b"", {"Refers_To": "<urn:first>"}),
        (b"HTTP/1.1 304 Not Modified\r\n\r\n", {"Refers_To_Target_URI": "http://shop.test/old/1"}),
    ],
)
def test_a_revisit_is_read_from_its_original_in_any_archive(read, block, fields):
    original = response("/old/1", detail(1), Record_ID="<urn:first>", Payload_Digest="sha1:A")
    later = response("/search", results([1])) + record("revisit", "/item/1", block, **fields)
    assert read(later, original)[0] == read(original + later)[0] == expected([1])
    assert read(later)[1] == ["the archive only refers to an earlier copy of it"]


@pytest.mark.parametrize("fields", [{"Truncated": "time"}, {"Segment_Number": 1}])
def test_a_part_of_a_page_makes_the_run_partial(read, fields):
    archive = response("/a", results([1])) + response("/b", results([2]), **fields)
    assert read(archive, fields=(CODE,)) == ([{"code": "C1"}], ["the archive has only a part of it"])


@pytest.mark.parametrize("names_the_other", ["request", "response", None])
def test_posts_to_one_url_are_told_apart(read, tmp_path, names_the_other):
    archive = b""
    for number in (1, 2, 3):
        ids = {"request": f"<urn:q{number}>", "response": f"<urn:r{number}>"}
        fields = {kind: {"Record_ID": own} for kind, own in ids.items()}
        if names_the_other:
            fields[names_the_other]["Concurrent_To"] = ids["response" if names_the_other == "request" else "request"]
        archive += record("request", "/s", b"POST /s HTTP/1.1\r\n\r\npage=%d" % number, **fields["request"])
        archive += response("/s", results([number]), **fields["response"])
    assert read(archive, fields=(CODE,)) == ([{"code": f"C{number}"} for number in (1, 2, 3)], [])
    archives = Archives(10_000)
    archives.add(str(tmp_path / "0.warc"), ProcessPool(1))
    assert b"C2" in archives.read(*archives.locate(Request("http://shop.test/s", "POST", b"page=2"))).body


@pytest.mark.parametrize(
    ("link", "stored"),
    [("/böcker/{} a", "/b%c3%b6cker/1%20a"), ("/%7Eann/{}?f=a|b[0]#top", "/~ann/1?f=a%7Cb%5B0%5D")],
)
def test_a_link_finds_its_page_however_the_url_is_escaped(read, link, stored):
    assert read(response("/s", results([1], link=link)) + response(stored, detail(1))) == (expected([1]), [])


@pytest.mark.parametrize(
    ("coding", "pack"), [("br", brotli.compress), ("zstd", zstd.compress), ("gzip", gzip.compress), ("gzip", bytes)]
)
def test_a_compressed_and_chunked_body_is_decoded(read, coding, pack):
    body = pack(results([1]).encode())
    head = HEAD + f"Content-Encoding: {coding}\r\nTransfer-Encoding: Chunked\r\n\r\n".encode()
    archive = record("response", "/s", head + b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))
    assert read(archive, fields=(CODE,)) == ([{"code": "C1"}], [])


def test_a_recording_has_valid_uris_and_replays_the_same(serve, tmp_path):
    site = serve(lambda ask: Shop()(ask) if "item" in ask.path else results([1], link="/item/{}?shelf=top ö"))
    warc = tmp_path / "shop.warc"
    live = list(crawl(blueprint(site.url), settings=Settings(warc=warc)))
    assert b"/item/1?shelf=top%20%C3%B6\r\n" in warc.read_bytes()
    assert list(crawl(blueprint(warc))) == live


@pytest.mark.parametrize("site", ["shop.test", "monday/shop.test:8080", "shop.test+8080"])
@pytest.mark.parametrize(
    ("link", "name"),
    [("/item/{}-v1.2", "item/1-v1.2"), ("/show?p=a/{}.5", "show?p=a%2F1.5"), ("/show.do?p=a:{}", "show.do@p=a%3A1")],
)
def test_a_folder_of_wget_is_read_from_above(tmp_path, site, link, name):
    for path, page in {"list?q=1.5": results([1], link=link), name: detail(1)}.items():
        (tmp_path / site / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / site / path).write_text(page)
    run = crawl(blueprint(tmp_path))
    assert (values(run), run.report.complete) == (expected([1]), True)


def test_a_detail_link_that_an_archive_redirects_home_is_a_gap(read):
    moved = record("response", "/item/2", b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n")
    home = response("/", detail("of the month"))
    records, reasons = read(response("/search", results([1, 2])) + response("/item/1", detail(1)) + moved + home)
    assert [record["maker"] for record in records] == ["Maker 1", None]
    assert reasons == ["the site redirected to another page, http://shop.test/"]
