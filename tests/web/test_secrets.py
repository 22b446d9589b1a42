"""A secret is sent to its site, and is in nothing that is stored, printed or sent elsewhere."""

import json
import logging
from pathlib import Path
from urllib.parse import quote

import pytest
from support.loopback import Reply
from support.shop import Shop, blueprint, expected, framed, results, values

import pagelet
from pagelet.errors import UsageError
from pagelet.web import FetchError, Settings, crawl
from pagelet.web.crawling.search_probe import NONSENSE
from pagelet.wrapper.secret_references import is_secret

KEY = "Zq81/vT+93kx=="


def guarded(name, secret):
    """A shop that demands the secret on every page, and repeats it in its links."""
    shop, pair = Shop(7, 3), f"{name}={quote(secret, safe='')}"

    def site(ask):
        if ask.path == "/":
            return framed(f'<form action="/search"><input name="q"><input name="{name}"><button>Go</button></form>')
        if ask.values.get(name) != secret:
            return Reply("Forbidden", 403)
        page = (shop(ask) or "").replace("/search?", f"/search?{pair}&amp;")
        for number in shop.numbers:
            page = page.replace(f'/item/{number}"', f'/item/{number}?{pair}&amp;sig=own{number}abcdef"')
        return page

    return site, pair


def files():
    return b"".join(path.read_bytes() for path in Path().iterdir())


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("name", "secret"), [("token", KEY), ("api_key", "Zq81"), ("X-Auth-Token", "Zqwordy")])
def test_a_secret_in_the_start_url_is_written_nowhere(serve, monkeypatch, caplog, name, secret):
    caplog.set_level(logging.INFO, "pagelet")
    site, pair = guarded(name, secret)
    url = serve(site).url
    example = {"title": "Item 1", "code": "C1", "price": "$1", "maker": "Maker 1"}
    wrapper = pagelet.teach(f"{url}/search?{pair}", example | {"link": f"{url}/item/1?{pair}&sig=own1abcdef"})
    wrapper.save("w.json")
    run = wrapper.crawl(warc="w.warc", journal="journal", max_pages=9)
    records = list(run)
    assert [record["maker"] for record in records] == [f"Maker {n}" for n in range(1, 8)]
    assert records[4]["link"].endswith("&sig=own5abcdef")
    assert list(wrapper.crawl("w.warc")) == records
    wrapper.crawl(max_pages=1, journal="journal").write("out.csv")

    with pytest.raises(UsageError, match="Set the environment variable PAGELET_") as missing:
        list(pagelet.load("w.json").crawl())
    variable = str(missing.value).split()[-1].rstrip(".")
    assert any(variable in note for note in wrapper.notes)
    monkeypatch.setenv(variable, pair.partition("=")[2])
    assert list(pagelet.load("w.json").crawl()) == records
    assert pagelet.watch("w.json", feed="feed.atom").run.count == 7
    assert "/item/7" in caplog.text
    assert secret[:4].encode() not in files() + f"{caplog.text}{records}".encode()


def test_a_secret_in_a_form_or_a_query_is_written_nowhere(serve):
    url = serve(guarded("apikey", KEY)[0]).url
    wrapper = pagelet.Wrapper(blueprint(url, fill={"apikey": KEY}))
    wrapper.save("w.json")
    assert json.loads(Path("w.json").read_text())["entry"]["fill"] == {"apikey": "env:PAGELET_APIKEY"}
    assert values(pagelet.load("w.json").crawl(secrets={"PAGELET_APIKEY": KEY})) == expected(range(1, 8))
    records = list(pagelet.Wrapper(blueprint(url)).crawl(queries=[{"q": "2", "apikey": KEY}], warc="w.warc"))
    assert [record["_query"] for record in records] == ["q=2; apikey=env:PAGELET_APIKEY"]
    assert b"Zq81" not in files() + repr(records).encode()


@pytest.mark.parametrize("is_in_form", [False, True])
def test_searches_for_evidence_carry_the_secret_too(serve, is_in_form):
    app, pair = guarded("apikey", KEY)
    site, example = serve(app), {"title": "Item 1", "code": "C1"}
    if is_in_form:
        wrapper = pagelet.teach(site.url, example, fill={"q": "", "apikey": KEY})
    else:
        wrapper = pagelet.teach(f"{site.url}/search?word=Item&{pair}", example)
    assert len(list(wrapper.crawl())) == 7
    assert any(NONSENSE in ask.values.values() for ask in site.asked)
    assert {ask.values.get("apikey") for ask in site.asked if ask.path == "/search"} == {KEY}


def test_an_error_names_the_variable(serve):
    with pytest.raises(FetchError, match="token=env:PAGELET_TOKEN: the site answered 404") as raised:
        list(crawl(blueprint(f"{serve(lambda ask: None).url}/?token=Zq81abcdef")))
    assert "Zq" not in repr(vars(raised.value))


def test_a_header_token_that_the_site_repeats_is_masked(serve):
    site = serve(lambda ask: Shop(2)(ask) if "item" in ask.path else results([1], link="/item/{}?t=Zq81abcdef"))
    [record] = crawl(blueprint(site.url), settings=Settings(headers={"Authorization": "Bearer Zq81abcdef"}))
    assert record["_url"].endswith("?t=env:PAGELET_AUTHORIZATION")
    assert site.paths("/item") == ["/item/1?t=Zq81abcdef"]


@pytest.mark.parametrize("reference", ["env:PAGELET_TOKEN", "env:&#80;AGELET_TOKEN"])
def test_a_page_cannot_have_a_secret_put_into_its_link(serve, reference):
    site = serve(lambda ask: Shop()(ask) if "item" in ask.path else results([1], link=f"/item/{{}}?to={reference}"))
    list(crawl(blueprint(f"{site.url}/?token=Zq81abcdef")))
    assert site.paths("/item") == ["/item/1?to=env:PAGELET_TOKEN"]


@pytest.mark.parametrize(
    "pair", ["pageToken=CAoQAA81xyz", "next_token=a1b2c3d4e5", "token=ethereum", "key=CASE2024X1", "keyword=a1b2c3d4e5"]
)
def test_positions_and_search_words_are_no_secrets(pair):
    assert not is_secret(*pair.split("="))


def test_a_key_of_any_name_is_a_secret_if_it_looks_issued():
    assert is_secret("serviceKey", "Zx81Kq0vB7mLw3Ty9Pd2%2B")
    assert not is_secret("datasetKey", "7ddf754f-d193-4cc9-b351-99906754a03b")
    assert not is_secret("sortKey", "PriceDescending2024")


def test_giving_the_url_again_keeps_the_form_values(serve):
    url = f"{serve(Shop()).url}/?token=Zq81abcdef"
    pagelet.Wrapper(blueprint(url, fill={"q": "25"})).save("w.json")
    assert values(pagelet.load("w.json").crawl(url)) == expected([25])
