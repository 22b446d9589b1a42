import gzip
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import aclosing
from email.utils import formatdate

import pytest
from support.fetching import fetch, in_turn
from support.loopback import Reply, redirect, reset, stall, truncated
from support.shop import Shop, blueprint, expected, results, values
from yarl import URL

from pagelet.page import Request
from pagelet.web import FetchError, Session, Settings, crawl, run_sync
from pagelet.web.http.client import Client
from pagelet.web.http.proxies import proxy_for
from pagelet.web.http.throttle import Throttle
from pagelet.web.http.transport import _GuardedResolver
from pagelet.web.scope import Scope
from pagelet.wrapper.entry import Entry


def with_robots(rules, app):
    return lambda ask: rules if ask.path == "/robots.txt" else app(ask)


def test_robots_txt_is_obeyed_and_the_user_agent_is_honest(serve):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: pagelet\nDisallow: /item/*\nAllow: /item/2$"
    site = serve(with_robots(rules, Shop(3)))
    run = crawl(blueprint(f"{site.url}/search"))
    assert [record["maker"] for record in run] == [None, "Maker 2", None]
    assert site.paths() == ["/search", "/item/2"]
    assert run.report.skipped[0].reason == "robots.txt forbids it"
    assert all(ask.headers["User-Agent"].startswith("pagelet/") for ask in site.asked)


def test_robots_txt_applies_after_a_redirect(serve):
    site = serve(with_robots("User-agent: *\nDisallow: /private", lambda ask: redirect("/private")))
    with pytest.raises(FetchError, match=r"robots\.txt forbids"):
        fetch(f"{site.url}/")
    assert site.paths() == ["/"]


@pytest.mark.parametrize("path", ["/x/../private", "/x/%2E%2e/private", "/x\\..\\private", "/pri\tvate"])
def test_robots_txt_applies_to_the_path_that_is_sent(serve, path):
    site = serve(with_robots("User-agent: *\nDisallow: /private", lambda ask: "<p>Private"))
    with pytest.raises(FetchError, match=r"robots\.txt forbids"):
        fetch(site.url + path)


@pytest.mark.parametrize(
    ("agent", "is_us"), [("page", False), ("p*", False), ("pagelet-news", False), ("PageLet/1.0 # Note", True)]
)
def test_a_robots_group_is_ours_only_by_our_whole_name(serve, agent, is_us):
    rules = f"User-agent: *\nDisallow: /all\n\nUser-agent: {agent}\nDisallow: /named"
    site = serve(with_robots(rules, lambda ask: "<p>Open"))
    allowed, forbidden = ("/all", "/named") if is_us else ("/named", "/all")
    with pytest.raises(FetchError, match=r"robots\.txt forbids"):
        fetch(site.url + allowed, site.url + forbidden)
    assert site.paths() == [allowed]


def test_a_failing_robots_txt_forbids_and_a_missing_one_allows(serve):
    site = serve(with_robots(Reply("", 500), Shop()))
    with pytest.raises(FetchError, match=r"robots\.txt answers 500"):
        fetch(f"{site.url}/item/1")
    assert b"Maker 1" in fetch(f"{site.url}/item/1", obey_robots=False).data
    assert b"Maker 1" in fetch(f"{serve(with_robots(Reply('', 403), Shop())).url}/item/1").data


def test_crawl_delay_is_honoured(serve):
    site = serve(with_robots("User-agent: *\nCrawl-delay: 0.1", Shop(3)))
    began = time.monotonic()
    assert values(crawl(blueprint(f"{site.url}/search"))) == expected([1, 2, 3])
    assert site.asked[-1].time - began > 0.39


@pytest.mark.parametrize("fault", [reset, stall, truncated("<p>Whole page"), Reply("", 500), Reply("", 429)])
def test_a_passing_fault_is_retried(serve, fault):
    site = serve(in_turn(fault, "<p>Whole page"))
    assert fetch(site.url, timeout=1 if fault is stall else 30).data == b"<p>Whole page"


def test_a_page_cut_short_with_no_stated_length_is_fetched_again(serve):
    def unframed(body):
        return lambda connection: connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + body)

    assert fetch(serve(in_turn(unframed(b"<html>A"), unframed(b"<html>AB</html>"))).url).data == b"<html>AB</html>"
    sloppy = serve(in_turn(unframed(b"<html>A")))
    assert fetch(sloppy.url, sloppy.url, sloppy.url).data == b"<html>A"
    assert len(sloppy.paths()) == 4


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_is_waited_out(serve, status, as_date):
    def app(ask):
        wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return "<p>Now" if site.paths()[1:] else Reply("", status, {"Retry-After": wait})

    site = serve(with_robots(None, app))
    assert fetch(site.url).data == b"<p>Now"
    assert site.asked[2].time - site.asked[1].time >= (0.5 if as_date else 0.99)


def test_a_retry_after_too_long_to_wait_leaves_the_host_alone_and_the_run_partial(serve):
    shop = Shop(5)
    site = serve(lambda ask: Reply("", 429, {"Retry-After": "86400"}) if "item" in ask.path else shop(ask))
    run = crawl(blueprint(f"{site.url}/search"), settings=Settings(concurrency=1))
    assert (len(list(run)), len(run.report.skipped), site.paths("/item")) == (5, 5, ["/item/1"])


def test_a_host_that_only_complains_is_given_up(serve, monkeypatch):
    monkeypatch.setattr("pagelet.web.http.throttle._LONGEST_GAP", 0.01)
    shop = Shop(200, size=200)
    site = serve(lambda ask: Reply("", 503) if "item" in ask.path else shop(ask))
    run = crawl(blueprint(f"{site.url}/search"), settings=Settings(max_wait=0.05))
    assert (len(list(run)), len(run.report.skipped)) == (200, 200)
    assert "silent or overloaded" in run.report.skipped[-1].reason
    assert len(site.asked) < 40


def test_a_crawl_delay_too_long_to_wait_is_refused(serve):
    with pytest.raises(FetchError, match="over 300 s between requests"):
        fetch(serve(with_robots("User-agent: *\nCrawl-delay: 86400", Shop())).url)


def endless(connection):
    connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        connection.sendall(b"<p>more" * 10_000)


def dripping(connection):
    connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        connection.sendall(b"x")
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        (Reply(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}), "larger than 1,000,000", 1),
        (endless, "larger than 1,000,000 bytes", 1),
        (redirect("/"), "redirects in a loop", 21),
        (redirect("file:///no/such/page.html"), "not a web address", 1),
        (Reply(""), "the page is empty", 1),
        (Reply("Gone", 404), "answered 404 Not Found", 1),
        (Reply("Oops", 500), "answered 500", 5),
    ],
    ids=["gzip bomb", "endless", "loop", "local file", "empty", "404", "500"],
)
def test_a_hopeless_page_gets_a_named_refusal(serve, reply, reason, requests):
    site = serve(in_turn(reply))
    with pytest.raises(FetchError, match=reason):
        fetch(f"{site.url}/", max_bytes=1_000_000)
    assert len(site.paths()) == requests


def test_a_page_that_keeps_arriving_is_refused_and_not_retried(serve):
    site = serve(in_turn(dripping))
    with pytest.raises(FetchError, match="still arriving after 1 s"):
        fetch(site.url, timeout=1, retries=8)
    assert len(site.paths()) < 9  # An attempt during which this machine pauses counts as stalled, and is retried.


def test_a_dead_host_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/search"
        with pytest.raises(FetchError, match=f"{url}: the host does not accept connections. Check"):
            fetch(url)


def test_addresses_go_out_as_a_browser_would_send_them(serve):
    site = serve(in_turn("<p>Hello"))
    fetch(f"{site.url}/a%2Fb?q=%E9%2f+x#part", f"{site.url}/é b?q=é%2C", f"{site.url}/a//b/%2e./c")
    assert site.paths() == ["/a%2Fb?q=%E9%2f+x", "/%C3%A9%20b?q=%C3%A9%2C", "/a//c"]


def test_a_refresh_page_is_a_redirect_and_the_charset_header_counts(serve):
    page = Reply("<p>値段".encode("cp932"), headers={"Content-Type": "text/html; charset=Shift_JIS"})
    site = serve(in_turn('<meta http-equiv="refresh" content="0; url=/there">', page))
    found = fetch(site.url)
    assert (found.url, found.data.decode()) == (f"{site.url}/there", "<p>値段")


def test_no_more_requests_are_under_way_than_asked(serve):
    shop, lock, counts, three = Shop(30), threading.Lock(), [0], threading.Event()

    def app(ask):
        with lock:
            counts.append(counts[-1] + 1)
            if counts[-1] == 3:
                three.set()
        three.wait(0.2 * ask.path.startswith("/item/"))  # Not for ever: a crawl may begin with fewer.
        time.sleep(0.005)
        with lock:
            counts.append(counts[-1] - 1)
        return shop(ask)

    list(crawl(blueprint(f"{serve(app).url}/search"), settings=Settings(concurrency=3)))
    assert max(counts) == 3


def test_a_host_that_complains_gets_its_requests_further_apart():
    async def waits():
        throttle, starts, began = Throttle(8), [], time.monotonic()
        for _ in range(4):
            starts.append(await throttle.acquire())
            throttle.back_off(starts[-1])
            throttle.release()
        return [start - began for start in starts]

    assert all(wait >= least for wait, least in zip(run_sync(waits()), [0, 0.049, 0.149, 0.349], strict=True))


def test_a_crawl_keeps_to_its_hosts_and_headers_to_their_own(serve):
    other = serve(Shop())
    site = serve(lambda ask: results([1], link=other.url + "/item/{}") if ask.path == "/search" else None)
    secret = Settings(headers={"X-Key": "s3cret"})
    run = crawl(blueprint(f"{site.url}/search"), settings=secret)
    assert ([record["maker"] for record in run], other.asked) == ([None], [])
    assert "on another host" in run.report.reasons[0]

    assert values(crawl(blueprint(f"{site.url}/search", hosts=(other.url[7:],)), settings=secret)) == expected([1])
    assert {ask.headers["X-Key"] for ask in site.asked} == {"s3cret"}
    assert {ask.headers["X-Key"] for ask in other.asked} == {None}


def test_a_source_may_redirect_to_another_host_but_its_password_stays_behind(serve):
    other = serve(Shop(1))
    site = serve(with_robots(None, lambda ask: redirect(f"{other.url}/search")))
    records = list(crawl(blueprint(site.url.replace("//", "//ann:s3cret@"))))
    assert values(records) == expected([1])
    assert site.asked[-1].headers["Authorization"] == "Basic YW5uOnMzY3JldA=="
    assert {ask.headers["Authorization"] for ask in other.asked} == {None}


def test_a_pages_resources_may_be_elsewhere_without_taking_the_crawl_there(serve):
    other = serve(lambda ask: Reply(b"\x89PNG\0", headers={"Content-Type": "image/png"}) if "a" in ask.path else None)
    site = serve(lambda ask: redirect(other.url + ask.path))

    async def session():
        async with Session(Entry(sources=(site.url,)), Settings(headers={"X-Key": "s3cret"})) as session:
            assert (await session.resource(f"{site.url}/a.png", site.url)).body == b"\x89PNG\0"
            with pytest.raises(FetchError, match="404"):
                await session.resource(f"{site.url}/b.png", site.url)
            with pytest.raises(FetchError, match="on another host"):
                await session.fetch(Request(other.url))

    run_sync(session())
    assert [{ask.headers["X-Key"] for ask in one.asked} for one in (site, other)] == [{"s3cret"}, {None}]


def test_a_page_cannot_lead_to_a_local_file(serve, tmp_path):
    (tmp_path / "1.html").write_text('<p class="maker">Private</p>')
    site = serve(in_turn(results([1], link=tmp_path.as_uri() + "/{}.html")))
    run = crawl(blueprint(site.url))
    assert ([record["maker"] for record in run], run.report.skipped[0].reason) == ([None], "it is not a web address")


class TestPrivateAddresses:
    """Names are only looked up, in a mock resolver: nothing is connected to."""

    @pytest.fixture(autouse=True)
    def names(self, monkeypatch):
        table = {"public.test": ["93.184.216.34"], "cdn.test": ["93.184.216.35"], "office.test": ["10.0.0.2"]}

        async def look_up(name):
            return table[name]

        monkeypatch.setattr("pagelet.web.scope.look_up", look_up)
        return table

    def resolve(self, scope, *names):
        return [run_sync(scope.resolve(name)) for name in names][-1]

    @pytest.mark.parametrize(
        "address", ["10.0.0.1", "127.0.0.1", "169.254.0.9", "100.64.0.1", "::1", "::ffff:10.0.0.1"]
    )
    def test_a_public_site_cannot_lead_to_one(self, names, address):
        names["trap.test"] = ["93.184.216.36", address]
        scope = Scope(["http://public.test/"], learned=["trap.test"])
        assert self.resolve(scope, "public.test", "cdn.test") == ["93.184.216.35"]
        for name in ("trap.test", address, "0x7f.1"):
            with pytest.raises(FetchError, match="private address"):
                self.resolve(scope, name)

    def test_the_client_asks_both_before_a_request_and_for_the_addresses_it_would_use(self):
        async def ask():
            scope = Scope(["http://public.test/"], learned=["office.test"])
            async with aclosing(Client(Settings(proxy=""), scope, [])) as client:
                await client.locate(URL("http://public.test/"))
                for question in (
                    client.locate(URL("http://office.test/")),
                    _GuardedResolver(scope).resolve("office.test"),
                ):
                    with pytest.raises(FetchError, match="private address"):
                        await question

        run_sync(ask())

    def test_a_name_cannot_turn_private(self, names):
        scope = Scope(["http://public.test/"])
        self.resolve(scope, "public.test")
        names["public.test"] = ["10.0.0.1"]
        with pytest.raises(FetchError, match="private address"):
            self.resolve(scope, "public.test")

    def test_the_user_may_name_one_and_a_private_site_may_lead_to_one(self):
        assert self.resolve(Scope(["public.test", "office.test"]), "public.test", "office.test") == ["10.0.0.2"]
        assert self.resolve(Scope(["office.test"]), "office.test", "10.0.0.3") == ["10.0.0.3"]


@pytest.mark.parametrize(
    ("url", "is_direct"),
    [
        ("http://a.test:8080/", True),
        ("http://a.test/", False),
        ("https://x.b.test/", True),
        ("https://xb.test/", False),
        ("http://192.0.2.7:81/", True),
        ("http://192.0.2.200/", False),
        ("http://[2001:db8::1]/", True),
    ],
)
def test_the_environment_chooses_the_proxy(monkeypatch, url, is_direct):
    """Nothing is connected to."""
    variables = {"ALL_PROXY": "all.test:1", "HTTPS_PROXY": "http://tls.test:1"}
    monkeypatch.setattr("os.environ", variables | {"NO_PROXY": "a.test:8080, .b.test,192.0.2.0/25,2001:db8::/32"})
    proxy = "http://tls.test:1" if url.startswith("https") else "http://all.test:1"
    assert proxy_for(URL(url), None) == (None if is_direct else proxy)


def test_a_proxy_carries_every_request(serve):
    site, proxy = serve(Shop()), serve(Shop(2))
    run = crawl(blueprint(f"{site.url}/search"), settings=Settings(proxy=proxy.url.replace("//", "//ann:s3cret@")))
    assert (values(run), site.asked) == (expected([1, 2]), [])
    assert proxy.asked[0].target == f"{site.url}/robots.txt"
    assert proxy.asked[0].headers["Proxy-Authorization"] == "Basic YW5uOnMzY3JldA=="


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_certificates_are_checked(serve, tmp_path):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout key -out cert"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with pytest.raises(FetchError, match="certificate is not valid"):
        fetch(serve(Shop(), context).url)
