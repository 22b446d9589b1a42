from itertools import product
from urllib.parse import urljoin

import pytest

from pagelet.page.urls import resolve


def test_the_shortcuts_agree_with_the_standard_library():
    origins = ["http://a.test", "https://u:p@a.test:8080", "file://", ""]
    paths = ["", "/", "/d", "/d/", "/d/e.html?x=/y/z#/f", "?x=/y", "#/a/b", "/.d/e/", "/d/../e/f", "/d;p/e;q"]
    hrefs = ["x", "x/y?a=b/c#d", "x.php?u=http://b.test/", "/x", "//b.test/x", "?p=2", "#top", "./x", "../x", "x/../y"]
    hrefs += ["..", ".x", "mailto:a@b.test", "a:b/c", "a/b:c", "é", "x#y", "https://b.test", "=", "/", "//"]
    for origin, path, href in product(origins, paths, hrefs):
        assert resolve(origin + path, href) == urljoin(origin + path, href), (origin + path, href)


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        (" \n/a\tb\r\n ", "http://a.test/ab"),
        ("..\\x\\y?q=\\", "http://a.test/x/y?q=\\"),
        ("\\\\b.test\\x", "http://b.test/x"),
        ("/a/../c/./d", "http://a.test/c/d"),
        ("", "http://a.test/d/e"),
        ("http://[ broken", "http://[ broken"),
    ],
)
def test_an_untidy_link_goes_where_a_browser_goes(href, expected):
    assert resolve("http://a.test/d/e", href) == expected
