import gzip
import zlib

import brotli
import pytest
from support.fetching import fetch, in_turn
from support.loopback import Reply, redirect, reset
from support.shop import LOGIN, blueprint, framed

from pagelet.web import FetchError, Settings, crawl
from pagelet.web.content_encoding import zstd

PAGE = "".join(f"<p>Row {number**3}</p>" for number in range(9000)).encode()
CODINGS = {
    "gzip": gzip.compress,
    "X-Gzip": lambda data: gzip.compress(data[:900]) + gzip.compress(data[900:]),
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": lambda data: zstd.compress(data[:900]) + zstd.compress(data[900:]),
    "gzip, br": lambda data: brotli.compress(gzip.compress(data), quality=1),
}


@pytest.mark.parametrize("coding", CODINGS)
def test_a_compressed_body_counts_only_if_it_is_whole_and_within_the_limit(serve, coding):
    packed, headers = CODINGS[coding](PAGE), {"Content-Encoding": coding}
    cut = [Reply(packed[:end], headers=headers) for end in (len(packed) // 2, -1)]
    site = serve(in_turn(*cut, Reply(packed, headers=headers)))
    assert fetch(site.url, max_bytes=len(PAGE)).body == PAGE
    assert len(site.paths()) == 3
    with pytest.raises(FetchError, match="larger than"):
        fetch(site.url, max_bytes=len(PAGE) - 1)
    with pytest.raises(FetchError, match="broke off"):
        fetch(serve(in_turn(cut[0])).url)


@pytest.mark.parametrize(
    ("coding", "body"),
    [("UTF-8", PAGE), ("gzip", gzip.compress(PAGE) + b"\n<!-- 3 ms -->")],
    ids=["unknown", "trailing"],
)
def test_faults_that_lose_nothing_are_tolerated(serve, coding, body):
    moved = Reply("Not gzip", 302, {"Location": "/b", "Content-Encoding": "gzip"})
    assert fetch(serve(in_turn(moved, Reply(body, headers={"Content-Encoding": coding}))).url).body == PAGE


def test_partial_content_counts_only_if_its_range_is_the_whole(serve):
    part, whole = (Reply("<p>Row", 206, {"Content-Range": f"bytes 0-5/{size}"}) for size in (90, 6))
    assert fetch(serve(in_turn(whole)).url).body == b"<p>Row"
    for reply in (part, Reply("<p>Row", 206)):
        with pytest.raises(FetchError, match="only a part"):
            fetch(serve(in_turn(reply)).url)


META = '<meta http-equiv="refresh" content="0; url=/there">'


@pytest.mark.parametrize(
    "reply",
    [
        META,
        META + "<p>Moved" * 900,
        "<META CONTENT='2,URL = \"there\" x' HTTP-EQUIV=Refresh>",
        '<meta http-equiv=refresh content="soon"><meta http-equiv=refresh content="0.5 /there">',
        "<noscript>Turn scripts on</noscript>" + META,
        Reply("", headers={"Refresh": "0;url=/there"}),
    ],
    ids=range(6),
)
def test_a_refresh_is_followed(serve, reply):
    site = serve(in_turn(reply, "<p>There"))
    page = fetch(f"{site.url}/")
    assert (page.url, page.redirected_from) == (f"{site.url}/there", f"{site.url}/")


@pytest.mark.parametrize(
    "reply",
    [
        f"<!-- {META} -->",
        f"<script>document.write('{META}')</script>",
        f"<head><noscript><img src=a>{META}</noscript>",
        f"<template>{META}</template>",
        META.replace("http-equiv", "name"),
        META.replace("0;", "600;"),
        META.replace("0;", "3;") + "<p>Row" * 900,
        META.replace("/there", "/"),
        META.replace("/there", "shop-app://open"),
        Reply("<p>Row", headers={"Refresh": "1"}),
    ],
    ids=range(10),
)
def test_a_refresh_that_is_no_redirect_leaves_the_page(serve, reply):
    site = serve(in_turn(reply, "<p>There"))
    assert (fetch(f"{site.url}/").redirected_from, site.paths()) == (None, ["/"])


@pytest.mark.parametrize("status", [404, 503])
def test_an_error_page_with_a_refresh_is_an_error(serve, status):
    site = serve(lambda ask: Reply(META, status, {"Refresh": "0;url=/there"}) if ask.path == "/" else "<p>Home")
    with pytest.raises(FetchError, match=f"answered {status}"):
        fetch(f"{site.url}/", retries=0)


def test_a_location_in_a_legacy_charset_keeps_its_bytes(serve):
    site = serve(in_turn(redirect("/caf\xe9?q=\xe9"), "<p>There"))
    fetch(site.url)
    assert site.paths()[-1] == "/caf%E9?q=%E9"


@pytest.mark.parametrize("fault", [Reply("Oops", 500), Reply("Busy", 429), reset, redirect("/again", 307)])
def test_a_login_is_sent_once(serve, fault):
    replies = {"/robots.txt": None, "/login": fault, "/again": Reply("Oops", 500)}
    site = serve(lambda ask: replies.get(ask.path, framed(LOGIN)))
    wrapper = blueprint(site.url, login={"user": "ann", "password": "env:PAGELET_PASSWORD"})
    with pytest.raises(FetchError, match="the login failed"):
        list(crawl(wrapper, settings=Settings(secrets={"PAGELET_PASSWORD": "s3cret"})))
    posts = [ask.path for ask in site.asked if ask.method == "POST"]
    assert posts in (["/login"], ["/login", "/again"])
