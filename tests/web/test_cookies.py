import pytest
from support.fetching import fetch, in_turn
from support.loopback import Reply
from support.shop import Shop
from yarl import URL

from pagelet.errors import UsageError
from pagelet.web.http.cookies import Cookie, CookieStore


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no cookie"), ("a.test\tTRUE\t/\tTRUE\t9\ta\tb", "no cookie"), ("[{}]", "Netscape")]
)
def test_a_cookies_file_that_can_do_nothing_is_refused(serve, tmp_path, text, cause):
    (tmp_path / "cookies.txt").write_text(text)
    with pytest.raises(UsageError, match=cause):
        fetch(serve(Shop()).url, cookies=tmp_path / "cookies.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cookies_are_kept_and_a_cookies_file_gives_only_the_sites_own(serve, tmp_path, encoding):
    jar = tmp_path / "cookies.txt"
    lines = [
        "#HttpOnly_127.0.0.1 FALSE / FALSE 0 mine a=b",
        "127.0.0.1 FALSE / FALSE 1 old x",
        ".x.test TRUE / FALSE 0 far x",
    ]
    jar.write_text("\r\n".join(lines).replace(" ", "\t"), encoding)
    site = serve(in_turn(Reply("<p>Hi", headers={"Set-Cookie": "given=1"})))
    fetch(site.url, site.url, cookies=jar)
    assert sorted(site.asked[-1].headers["Cookie"].split("; ")) == ["given=1", "mine=a=b"]


@pytest.mark.parametrize(
    "pair", ['a="YQ=="', r'a="x\073 y"', 'a={"b":5,"c":"d e"}', "cart[3]=1", "version=2", "path=x", "a=", "flag"]
)
def test_a_cookie_goes_back_as_it_was_set_or_written(serve, tmp_path, pair):
    site = serve(in_turn(Reply("<p>Hi", headers={"Set-Cookie": f"{pair}; Path=/; Version=1"})))
    fetch(site.url, site.url)
    assert site.asked[-1].headers["Cookie"] == pair
    fields = pair.replace("=", "\t", 1) if "=" in pair else f"\t{pair}"
    (tmp_path / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t\t{fields}\n")
    fetch(site.url, cookies=tmp_path / "cookies.txt")
    assert site.asked[-1].headers["Cookie"] == pair


def test_a_cookie_keeps_to_its_host_path_scheme_and_lifetime():
    store = CookieStore()
    lines = ["own=1", "wide=1; Domain=a.test", "tls=1; Secure", "own=2; Path=/d", "far=1; Domain=b.test", "gone=1"]
    store.receive([*lines, "top=1; Domain=test", "bad=\udce9"], URL("https://a.test/"))
    store.receive(["gone=; Expires=Thu, 01-Jan-1970 00:00:00 GMT"], URL("https://a.test/"))
    store.add([Cookie("near", "1", "intranet", "/", False)])
    expected = {
        "https://ann@a.test/d/e": ["own=1", "own=2", "tls=1", "wide=1"],
        "http://a.test/dd": ["own=1", "wide=1"],
        "https://x.a.test/": ["wide=1"],
        "https://xa.test/": [],
        "https://b.test/": [],
        "http://intranet:81/": ["near=1"],
    }
    assert {
        url: sorted(store.add_to({}, URL(url)).get("Cookie", "").replace(";", "").split()) for url in expected
    } == expected


def test_a_remembered_header_follows_each_path_change_and_expiry(monkeypatch):
    def sent(path):
        return store.add_to({}, URL(f"http://a.test{path}")).get("Cookie")

    store, root, now = CookieStore(), URL("http://a.test/"), 2e9
    for clock in ("time.time", "pagelet.web.http.cookies.time"):
        monkeypatch.setattr(clock, lambda: now)
    for line, header in [("a=1", "a=1"), ("a=2", "a=2"), ("a=1", "a=1"), ("a=; Max-Age=0", None)]:
        store.receive([line], root)
        assert sent("/item/1") == header
    store.receive(["b=1; Path=/item/1; Max-Age=5"], root)
    assert [sent(f"/item/{rest}") for rest in ("1", "12", "1/photos", "2")] == ["b=1", None, "b=1", None]
    now += 6
    assert sent("/item/1") is None
    for path in ("/x/1", "/y/1"):
        store.receive(["c=1"], root.with_path(path))
    assert [sent(path) for path in ("/x/2", "/y/2", "/z/2")] == ["c=1", "c=1", None]


def test_a_site_may_renew_a_cookie_of_the_users_header(serve):
    site = serve(in_turn(Reply("<p>Hi", headers={"Set-Cookie": "a=new"})))
    fetch(site.url, site.url, headers={"cookie": 'a=old; b="x y"'})
    assert site.asked[-1].headers.get_all("Cookie") == ['b="x y"; a=new']


def test_the_year_70_deletes_a_cookie():
    store, url = CookieStore(), URL("https://a.test/")
    store.receive(["a=1", "b=2"], url)
    store.receive(["a=deleted; Expires=Thu, 01-Jan-70 00:00:01 GMT"], url)
    assert store.add_to({}, url) == {"Cookie": "b=2"}
