"""Lists of URLs, sitemaps, MHTML and WACZ as sources."""

import gzip
import io
import tempfile
import zipfile
from email.message import EmailMessage

import pytest
from support import shop
from support.loopback import Reply, redirect

import pagelet
from pagelet import PageletError, UsageError, Wrapper
from pagelet.web.http.transport import Response, Transport

ITEMS = Wrapper(shop.with_root("-", shop.element("name", "h1"), shop.element("maker", "p")))
LIST = Wrapper(shop.blueprint())


def sitemap(urls, root="urlset", child="url"):
    image = "<i:image><i:loc>/photo.jpg</i:loc></i:image>"
    entries = "".join(f"<s:{child}><s:loc>\n <![CDATA[{url}]]> </s:loc>{image}</s:{child}>" for url in urls)
    spaces = 'xmlns:s="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image"'
    return f'<?xml version="1.0"?>\n<!-- Plan du site -->\n<s:{root} {spaces}>{entries}</s:{root}>'.encode()


def index(urls):
    return sitemap(urls, "sitemapindex", "sitemap")


def numbers(run):
    return [int(record["name"].split()[1]) for record in run]


@pytest.fixture
def site(serve):
    files, pages = {}, shop.Shop(4, 2)
    site = serve(
        lambda ask: Reply(files[ask.path], headers={"Content-Type": "text/xml"}) if ask.path in files else pages(ask)
    )
    site.files, site.items = files, lambda *wanted: [f"{site.url}/item/{number}" for number in wanted]
    return site


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("{}\n{}", "utf-8"), ("# März\r\n {} \r\n\r\n{}\r\n", "utf-16"), ('Adresse\n"{0}"\n{1};\n{0}\n', "utf-8-sig")],
)
def test_a_file_of_urls_is_read_in_order(site, tmp_path, text, encoding):
    (tmp_path / "urls").write_bytes(text.format(*site.items(3, 1)).encode(encoding))
    assert numbers(ITEMS.crawl(tmp_path / "urls")) == [3, 1]


def test_urls_may_come_on_standard_input(site, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(site.items(2, 4)).encode())))
    assert numbers(ITEMS.crawl("-")) == [2, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}\nshop.test/2", "Line 2 of"),
        ("shop.test/2\n{}", "Line 1 of"),
        ("{}\nfile:///a.html", "Line 2"),
        ("url\n", "no URLs"),
    ],
)
def test_a_line_that_is_no_url_is_named(site, tmp_path, text, message):
    (tmp_path / "urls.txt").write_text(text.format(site.url))
    with pytest.raises(UsageError, match=message):
        ITEMS.crawl(tmp_path / "urls.txt")


def test_a_login_does_not_go_to_another_host_in_a_list(site, serve, tmp_path):
    (tmp_path / "urls.txt").write_text(serve(shop.Shop()).url)
    wrapper = Wrapper(shop.blueprint(site.url, login={"user": "ann"}))
    assert not wrapper.crawl(tmp_path / "urls.txt").blueprint.entry.login


def test_a_sitemap_is_known_by_its_content_and_its_parts_may_be_gzipped_or_text(site):
    site.files["/plan"] = index(f"{site.url}/{name}" for name in ("a", "b", "plan"))
    site.files["/a"] = gzip.compress(sitemap(site.items(1, 2)))
    site.files["/b"] = "\n".join(site.items(2, 3))
    run = ITEMS.crawl(f"{site.url}/plan")
    assert (numbers(run), run.report.complete, len(site.paths("/item"))) == ([1, 2, 3], True, 3)


def test_learning_takes_a_sitemap_and_the_wrapper_reads_it_anew(site):
    site.files["/sitemap.xml"] = sitemap(site.items(1, 2, 3))
    wrapper = pagelet.teach(f"{site.url}/sitemap.xml", {"name": "Item 2", "maker": "Maker 2"})
    site.files["/sitemap.xml"] = sitemap(site.items(3, 4))
    assert numbers(wrapper.crawl()) == [3, 4]


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (sitemap(["/x"])[:-9], "not well-formed"),
        (b'<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>&a;</loc></url></urlset>', "document type"),
        (gzip.compress(sitemap([" " * 20_000])), "larger than"),
        (b"<html><body>Wartung</body></html>", "not a sitemap"),
    ],
    ids=["cut", "entity", "large", "page"],
)
def test_a_bad_part_of_an_index_makes_the_run_partial(site, part, reason):
    site.files |= {"/sitemap.xml": index([f"{site.url}/a", f"{site.url}/b"]), "/a": part, "/b": sitemap(site.items(1))}
    run = ITEMS.crawl(f"{site.url}/sitemap.xml", max_bytes=10_000)
    assert numbers(run) == [1]
    assert [(skip.url, reason in skip.reason) for skip in run.report.skipped] == [(f"{site.url}/a", True)]


def test_an_empty_sitemap_or_endless_indexes_fail(serve):
    site = serve(lambda ask: Reply(index([f"{site.url}{ask.path}1"] if "deep" in ask.path else [])))
    for path, message in (("/empty.xml", "lists no pages"), ("/deep", "levels of indexes")):
        with pytest.raises(PageletError, match=message):
            list(ITEMS.crawl(site.url + path))


@pytest.mark.parametrize("listing", [sitemap, index])
def test_a_public_sitemap_leads_to_no_private_address_or_file(site, tmp_path, monkeypatch, listing):
    """The resolver and the transport are mocks, so nothing is connected to."""
    (tmp_path / "1.html").write_text(shop.detail(1))
    urls = [*site.items(1), "http://cdn.test/1", str(tmp_path / "1.html"), (tmp_path / "1.html").as_uri(), "-"]
    sent = []

    async def look_up(name):
        return {"public.test": ["93.184.216.34"], "cdn.test": ["127.0.0.1"]}[name]

    class Mock(Transport):
        async def send(self, request, *_):
            sent.append(request.url)
            return Response(200, {}, listing(urls))

    monkeypatch.setattr("pagelet.web.scope.look_up", look_up)
    wrapper = Wrapper(shop.blueprint("http://public.test/sitemap.xml", hosts=("cdn.test",)))
    run = wrapper.crawl(transport=Mock, obey_robots=False, proxy="")
    with pytest.raises(PageletError):
        list(run)
    assert (len(run.report.skipped), sent) == (len(urls), ["http://public.test/sitemap.xml"])


def test_a_sitemap_file_keeps_to_one_host(site, serve, tmp_path):
    path, other = tmp_path / "sitemap.xml.gz", serve(shop.Shop())
    path.write_bytes(gzip.compress(sitemap([*site.items(1), f"{other.url}/item/2"])))
    with pytest.raises(UsageError, match="second host"):
        ITEMS.crawl(path)
    assert numbers(ITEMS.crawl(path, allow_hosts=[other.url])) == [1, 2]


def mhtml(html, url, charset, transfer):
    message = EmailMessage()
    message.add_related(html, "html", charset, transfer, headers=[f"Content-Location: {url}"])
    message.add_related("b {}", "css")
    return message.as_bytes()


@pytest.mark.parametrize(("charset", "transfer"), [("windows-1251", "base64"), ("utf-8", "quoted-printable")])
def test_mhtml_pages_in_a_folder_are_decoded_and_joined_by_their_urls(tmp_path, charset, transfer):
    pages = {"search": shop.results([1]), "item/1": shop.detail(1)}
    for number, (path, html) in enumerate(pages.items()):
        saved = mhtml(html.replace("Maker", "Завод"), f"https://shop.test/{path}", charset, transfer)
        (tmp_path / f"{number}.mht").write_bytes(saved)
    assert [(one["maker"], one["_url"]) for one in LIST.crawl(tmp_path)] == [("Завод 1", "https://shop.test/item/1")]


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable"])
def test_an_mhtml_file_may_have_any_line_ends(tmp_path, line_end, transfer):
    saved = b"From: <Saved by Blink>\n" + mhtml(shop.results(range(9)), "https://shop.test/", "utf-8", transfer)
    (tmp_path / "a.mhtml").write_bytes(saved.replace(b"\n", line_end))
    assert [record["title"] for record in LIST.crawl(tmp_path / "a.mhtml")] == [f"Item {n}" for n in range(9)]


def test_an_mhtml_file_that_breaks_off_is_refused(tmp_path):
    (tmp_path / "a.mhtml").write_bytes(mhtml(shop.results(range(30)), "https://shop.test/", "utf-8", "8bit")[:1500])
    with pytest.raises(PageletError, match="breaks off"):
        list(LIST.crawl(tmp_path / "a.mhtml"))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_file_is_read_like_its_warc_files(site, tmp_path, monkeypatch, method):
    live = list(LIST.crawl(f"{site.url}/search", warc=tmp_path / "a.warc.gz"))
    with zipfile.ZipFile(tmp_path / "a.wacz", "w", method) as package:
        package.write(tmp_path / "a.warc.gz", "archive/data.warc.gz")
        package.writestr("archive/../../empty.warc", "")
        package.writestr("datapackage.json", "{}")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert list(LIST.crawl(tmp_path / "a.wacz")) == live
    assert len(list(pagelet.teach(tmp_path / "a.wacz", {"title": "Item 1", "code": "C1"}).crawl())) == 4
    assert not list(scratch.iterdir())


def test_a_wacz_file_that_is_damaged_or_expands_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.wacz", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("archive/data.warc", bytes(1_000_000))
    (tmp_path / "cut.wacz").write_bytes((tmp_path / "large.wacz").read_bytes()[:500])
    for name, message in (("large.wacz", "times its size"), ("cut.wacz", "not a sound WACZ")):
        with pytest.raises(PageletError, match=message):
            list(LIST.crawl(tmp_path / name))


def test_an_mhtml_file_may_have_images_and_spaces_after_its_lines(tmp_path):
    message = EmailMessage()
    message.set_content(shop.results(range(3)), subtype="html", cte="quoted-printable")
    message.add_related(b"GIF89a" * 99, "image", "gif")
    (tmp_path / "a.mhtml").write_bytes(bytes(message).replace(b"\n", b"  \n").replace(b"\n  \n", b"\n\n"))
    assert [record["title"] for record in LIST.crawl(tmp_path / "a.mhtml")] == ["Item 0", "Item 1", "Item 2"]


def test_a_json_source_that_is_not_well_formed_has_its_line_named(tmp_path):
    items = ",\n".join(f'{{"name": "Tool {n}", "code": "T{n}"}}' for n in range(4))
    (path := tmp_path / "a.json").write_text(f"[{items}]")
    wrapper = pagelet.teach(path, {"name": "Tool 1", "code": "T1"})
    path.write_text(f"[{items},\n]")
    with pytest.raises(PageletError, match="a comma too many before line 5"):
        list(wrapper.crawl(path))


def test_an_empty_list_of_urls_is_named_as_one(tmp_path):
    (tmp_path / "urls.txt").touch()
    with pytest.raises(UsageError, match="lists no URLs"):
        list(LIST.crawl(tmp_path / "urls.txt"))


def test_a_listed_url_that_redirects_to_the_home_page_is_named(serve):
    pages = shop.Shop(4, 2)
    site = serve(lambda ask: redirect("/") if ask.path == "/item/2" else pages(ask))
    run = ITEMS.crawl([f"{site.url}/item/{number}" for number in (1, 2, 3)])
    assert numbers(run) == [1, 3] and [skip.url for skip in run.report.skipped] == [f"{site.url}/item/2"]
