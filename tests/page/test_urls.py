from itertools import product

import pytest
from ada_url import join_url, normalize_url

from pagelet.page import Page
from pagelet.page.request import IN_PATH, Request
from pagelet.page.urls import resolve


def test_the_shortcuts_agree_with_the_parser():
    origins = ["http://a.test", "https://u:p@a.test:8080", "file://"]
    paths = ["", "/", "/d", "/d/", "/d/e.html?x=/y/z#/f", "?x=/y", "#/a/b", "/.d/e/", "/d/../e/f", "/d;p/e;q"]
    paths += ["/d//e/f", "/d/..", "/d/%2e%2e/e", "/d\\e", "/é f/%C3%A9/g"]
    hrefs = ["x", "x/y?a=b/c#d", "x.php?u=http://b.test/", "/x", "//b.test/x", "?p=2", "#top", "./x", "../x", "x/../y"]
    hrefs += ["..", ".x", "mailto:a@b.test", "a:b/c", "a/b:c", "é", "x#y", "https://b.test", "=", "/", "///b.test"]
    hrefs += ["?", "x//y", "%2E%2e/x", " x y ", "../é%C3%A9 ?q='a b'", "http:x"]
    for origin, path, href in product(origins, paths, hrefs):
        assert normalize_url(resolve(origin + path, href)) == join_url(origin + path, href), (origin + path, href)


@pytest.mark.parametrize(
    ("encoding", "href", "expected"),
    [
        ("windows-1252", "/é?q=é&#1078;#é", "/é?q=%E9%26%231078%3B#é"),
        ("koi8-r", "?q=чай", "/?q=%DE%C1%CA"),
        ("shift_jis", "x?q=表 a%2C", "/x?q=%95\\%20a%2C"),
        ("utf-16", "?q=é", "/?q=é"),
    ],
)
def test_a_links_query_is_in_the_pages_encoding(encoding, href, expected):
    page = Page(f'<base href="/"><a href="{href}">'.encode(encoding), "http://a.test/d/e", encoding)
    assert page.absolute(page.parse().select("a")[0].attr("href")) == f"http://a.test{expected}"


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        (" \n/a\tb\r\n ", "http://a.test/ab"),
        ("..\\x\\y?q=\\", "http://a.test/x/y?q=\\"),
        ("\\\\b.test\\x", "http://b.test/x"),
        ("/a/../c/./d", "http://a.test/c/d"),
        ("#", "http://a.test/d/e"),
        ("mailto:?subject=a b%20c", "mailto:?subject=a b%20c"),
        ("?", "http://a.test/d/e?"),
        ("./x//y", "http://a.test/d/x//y"),
        ("../café crème?a=%2C", "http://a.test/café crème?a=%2C"),
        ("", "http://a.test/d/e"),
        ("http://[ broken", "http://[ broken"),
    ],
)
def test_an_untidy_link_goes_where_a_browser_goes(href, expected):
    assert resolve("http://a.test/d/e", href) == expected


@pytest.mark.parametrize("path", ["/page/{}/size/20", "/list/{}/caf%C3%A9", "/tag/web2/p{}.php5?v=7", "/7/items/{}"])
def test_the_page_number_in_a_path_is_set_and_no_other(path):
    request = Request(f"http://shop1.test:81{path.format(2)}")
    assert request.with_parameter(IN_PATH, 3).url == f"http://shop1.test:81{path.format(3)}"
