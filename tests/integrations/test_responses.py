import httpx
import pytest
import requests
from scrapy.http import HtmlResponse
from support import shop
from support.loopback import Reply, serving

from pagelet import PageletError, Wrapper
from pagelet.integrations.responses import extract, page_of

WRAPPER = Wrapper(shop.blueprint())
PAGE = shop.results([1]).replace("Item", "Предмет")


def scrapy_get(url):
    got = requests.get(url)
    return HtmlResponse(url, got.status_code, dict(got.headers), got.content)


GETS = pytest.mark.parametrize("get", [requests.get, httpx.get, scrapy_get], ids=["requests", "httpx", "scrapy"])


@GETS
@pytest.mark.parametrize(
    ("header", "head"), [("text/html; charset=koi8-r", "<head>"), ("text/html", '<head><meta charset="koi8-r">')]
)
def test_a_response_gives_its_records_in_its_own_encoding(get, header, head):
    reply = Reply(PAGE.replace("<head>", head).encode("koi8-r"), headers={"Content-Type": header})
    with serving(lambda ask: reply) as site:
        response = get(f"{site.url}/search")
    assert extract(WRAPPER, response) == [{"title": "Предмет 1", "code": "C1", "price": "$1", "maker": None}]
    assert page_of(response).absolute("a") == f"{site.url}/a"


def test_a_rendered_page_is_read_as_its_middleware_encoded_it():
    response = HtmlResponse("http://a.example/", body=f'<meta charset="koi8-r">{PAGE}', encoding="utf-8")
    assert extract(WRAPPER, response)[0]["title"] == "Предмет 1"


@GETS
def test_an_error_page_is_not_taken_for_no_results(get):
    with serving(lambda ask: None) as site, pytest.raises(PageletError, match="answered 404"):
        extract(WRAPPER, get(site.url))


def test_what_is_no_response_is_refused():
    with pytest.raises(PageletError, match="A str is not a response"):
        extract(WRAPPER, PAGE)
