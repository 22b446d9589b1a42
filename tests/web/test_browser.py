import json
import shutil
import socket
import ssl
import subprocess
import time

import pytest
from support.loopback import Reply, redirect
from support.shop import CODE, LOGIN, TITLE, Shop, blueprint, expected, framed, row, values
from yarl import URL

from pagelet.page import Request
from pagelet.web import FetchError, Session, Settings, crawl, run_sync
from pagelet.web.browser.chromium import find_browser
from pagelet.web.browser.guard_proxy import GuardProxy
from pagelet.wrapper.entry import Entry

SCRIPT = """<style>li { height: 300px }</style><ul></ul><script>
let page = 0, words = "", more = true;
async function load(keep) {
  const answer = await (await fetch(`/api?q=${words}&page=${++page}`)).json();
  const list = document.querySelector("ul");
  list.innerHTML = (keep ? list.innerHTML : "") + answer.rows;
  more = answer.more;
  document.querySelectorAll(".on").forEach(button => button.disabled = !more);
}
function search(text) { words = text; page = 0; load() }
load();
</script>"""
NEXT = '<nav class="pager"><button class="on" onclick="setTimeout(load, 200)">Next</button></nav>'
MORE = '<button class="on" onclick="load(true)">Load more</button>'
SCROLL = """<p id="end">.</p><script>new IntersectionObserver(([seen]) => seen.isIntersecting && page && more
&& document.querySelector("li") && load(true)).observe(document.querySelector("#end"))</script>"""

pytestmark = pytest.mark.skipif(not find_browser(), reason="Chromium is not installed")


def scripted(extra, count=25, size=10):
    def app(ask):
        if ask.path == "/api":
            page = int(ask.values["page"])
            found = [number for number in range(1, count + 1) if ask.values["q"] in str(number)]
            return json.dumps(
                {"rows": "".join(map(row, found[page * size - size : page * size])), "more": page * size < len(found)}
            )
        return Reply(framed(SCRIPT + extra), headers={"Set-Cookie": "seen=1"}) if ask.path == "/" else Shop()(ask)

    return app


@pytest.mark.parametrize("extra", [NEXT, MORE, SCROLL], ids=["click handler", "load more", "infinite scroll"])
def test_a_rendered_list_is_followed_to_its_end_and_details_go_over_http(serve, extra):
    site = serve(scripted(extra))
    run = crawl(blueprint(site.url, browser=True))
    assert (values(run), run.report.complete) == (expected(range(1, 26)), True)
    details = [ask.headers for ask in site.asked if ask.path.startswith("/item")]
    assert {(one["User-Agent"].partition("/")[0], one["Cookie"]) for one in details} == {("pagelet", "seen=1")}


def test_a_list_that_drops_the_rows_out_of_sight_is_read_whole(serve):
    rows = json.dumps([row(number) for number in range(1, 21)])
    page = f"""<style>li {{ height: 200px }}</style><ul style="height: 4000px; box-sizing: border-box"></ul><script>
    (onscroll = () => {{
      const first = Math.max(0, Math.floor(scrollY / 200) - 1), list = document.querySelector("ul");
      list.style.paddingTop = `${{first * 200}}px`;
      list.innerHTML = {rows}.slice(first, first + 7).join("");
    }})()</script>"""
    run = crawl(blueprint(serve(lambda ask: framed(page)).url, browser=True, fields=(TITLE,)))
    assert [record["title"] for record in run] == [f"Item {number}" for number in range(1, 21)]


def test_a_search_box_in_no_form_is_typed_into_and_the_run_replays(serve, tmp_path):
    box = '<input id="find" onkeyup="clearTimeout(window.t); t = setTimeout(() => search(this.value), 400)">'
    wrapper = blueprint(serve(scripted(NEXT + box)).url, browser=True, fill={"#find": "1"})
    records = list(crawl(wrapper, settings=Settings(warc=tmp_path / "a.warc")))
    assert values(records) == expected([1, *range(10, 20), 21])
    assert list(crawl(wrapper, tmp_path / "a.warc")) == records


def test_a_scripts_failed_request_makes_the_run_partial(serve):
    app = scripted(NEXT)
    site = serve(lambda ask: Reply("", 500) if ask.values.get("page") == "2" else app(ask))
    run = crawl(blueprint(site.url, browser=True, fields=(CODE,)))
    assert len(list(run)) == 10
    assert [skip.url for skip in run.report.skipped] == [f"{site.url}/api?q=&page=2"]


def test_a_login_is_made_and_renewed_in_the_browser_and_details_can_be_rendered(serve):
    inner, sessions = scripted(NEXT, count=4, size=3), []

    def app(ask):
        if ask.path == "/login":
            sessions.append(ask.values)
            return redirect("/", Set_Cookie=f"session={len(sessions)}")
        if f"session={len(sessions)}" not in (ask.headers["Cookie"] or ""):
            return framed(LOGIN) if ask.path != "/robots.txt" else None
        if ask.values.get("page") == "2" and len(sessions) == 1:
            sessions.append("lapsed")
            return Reply("", 401)
        if ask.path.startswith("/item/"):
            return framed(f"""<script>document.write('<p class="ma' + 'ker">Maker {ask.path[6:]}</p>')</script>""")
        return inner(ask)

    login = {"user": "ann", "password": "env:PAGELET_PASSWORD"}
    wrapper = blueprint(serve(app).url, browser=True, browser_details=True, login=login)
    run = crawl(wrapper, settings=Settings(secrets={"PAGELET_PASSWORD": "s3cret"}))
    assert (values(run), run.report.reasons) == (expected(range(1, 5)), [])
    assert sessions[-1] == {"csrf": "t0ken", "user": "ann", "password": "s3cret"}


def test_the_browser_keeps_to_the_crawls_hosts_and_headers_to_their_own(serve):
    other = serve(lambda ask: "")
    app = scripted(f'<script src="/moved.js"></script><a rel="next" href="{other.url}/page2">Next</a>', count=3)
    site = serve(lambda ask: redirect(f"{other.url}/a.js") if ask.path == "/moved.js" else app(ask))
    run = crawl(blueprint(site.url, browser=True), settings=Settings(headers={"X-Key": "s3cret"}))
    assert (len(list(run)), run.report.skipped[0].url) == (3, f"{other.url}/page2")
    assert [(ask.path, ask.headers["X-Key"]) for ask in other.asked] == [("/a.js", None)]
    assert {ask.headers["X-Key"] for ask in site.asked} == {"s3cret"}


WAYS_OUT = {
    "popup": "open(`http://${host}/popup`)",
    "link": "Object.assign(document.createElement('a'), {href: `http://${host}/link`, target: '_blank'}).click()",
    "socket": "new WebSocket(`ws://${host}/socket`)",
    "worker": "new SharedWorker(URL.createObjectURL(new Blob([`fetch('http://${host}/worker')`])))",
}


def test_every_way_out_of_a_page_takes_the_address_check(serve, monkeypatch):
    """All servers are on loopback. Only a mock resolver knows their names, and which of them count as private."""
    allowed, refused, looked_up = serve(lambda ask: ""), serve(lambda ask: ""), []

    async def look_up(name):
        looked_up.append(name)
        return ["127.0.0.1"]

    monkeypatch.setattr("pagelet.web.scope.look_up", look_up)
    monkeypatch.setattr("pagelet.web.scope.is_private", lambda address: looked_up[-1].endswith("localhost"))
    script = "".join(
        f"for (const host of ['{way}.localhost:{URL(refused.url).port}', '{way}.test:{URL(allowed.url).port}']) {code};"
        for way, code in WAYS_OUT.items()
    )

    def is_done():
        return {f"{way}.localhost" for way in WAYS_OUT} <= set(looked_up) and len(
            set(allowed.paths()) - {"/favicon.ico"}
        ) == len(WAYS_OUT)

    def app(ask):
        deadline = time.monotonic() + 100
        while ask.path == "/wait" and not is_done() and time.monotonic() < deadline:
            time.sleep(0.02)
        return framed(f"<ul>{row(1)}</ul><script>{script} fetch('/wait')</script>")

    start = serve(app).url.replace("127.0.0.1", "shop.test")
    settings = Settings(proxy="", timeout=120)
    assert len(list(crawl(blueprint(start, browser=True, fields=(CODE,)), settings=settings))) == 1
    assert is_done(), (looked_up, allowed.paths())
    assert refused.asked == []


def test_the_guard_proxy_serves_only_the_browser_and_no_site_gets_its_password(serve, monkeypatch):
    guards, answers, enter = [], [], GuardProxy.__aenter__
    other = serve(lambda ask: "")

    async def noting_url(self):
        guards.append(URL(await enter(self)))
        return str(guards[-1])

    def app(ask):
        if ask.path == "/locked":
            return Reply("Who are you?", 401, {"WWW-Authenticate": 'Basic realm="pagelet"'})
        for line in (f"GET {other.url}/", f"CONNECT {URL(other.url).authority}") if guards and not answers else ():
            for password in ("", "Proxy-Authorization: Basic cGFnZWxldDo=\r\n"):
                with socket.create_connection((guards[0].host, guards[0].port), 20) as connection:
                    connection.sendall(f"{line} HTTP/1.1\r\n{password}\r\n".encode())
                    answers.append(connection.recv(12))
        return framed(f"<ul>{row(1)}</ul><script>fetch('/locked')</script>")

    monkeypatch.setattr(GuardProxy, "__aenter__", noting_url)
    site = serve(app)
    assert len(list(crawl(blueprint(site.url, browser=True, fields=(CODE,))))) == 1
    assert (answers, other.asked) == ([b"HTTP/1.1 407"] * 4, [])
    assert "/locked" in site.paths()
    assert not any("authorization" in name.lower() for ask in site.asked for name in ask.headers)


def test_the_browser_uses_the_users_proxy(serve):
    site, proxy = serve(Shop()), serve(scripted(NEXT, count=3))
    settings = Settings(proxy=proxy.url.replace("//", "//ann:s3cret@"))
    assert len(list(crawl(blueprint(site.url, browser=True, fields=(CODE,)), settings=settings))) == 3
    assert {ask.headers["Proxy-Authorization"] for ask in proxy.asked} == {"Basic YW5uOnMzY3JldA=="}
    assert site.asked == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_the_browser_trusts_the_authority_in_ssl_cert_file_for_the_right_host_only(serve, tmp_path, monkeypatch):
    def certificate(name, options):
        make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} {options}"
        subprocess.run(f"{make} -keyout {name}.key -out {name}".split(), cwd=tmp_path, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / name, tmp_path / f"{name}.key")
        return context

    def records(site):
        settings = Settings(obey_robots=False)  # So that only the browser connects.
        return list(crawl(blueprint(site.url, browser=True, fields=(CODE,)), settings=settings))

    certificate("ca", "")
    signed = "-CA ca -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName="
    right = serve(scripted(NEXT, count=3), certificate("right", f"{signed}IP:127.0.0.1"))
    wrong = serve(scripted(NEXT, count=3), certificate("wrong", f"{signed}DNS:other.test"))
    with pytest.raises(FetchError, match=r"AUTHORITY_INVALID.*SSL_CERT_FILE"):
        records(right)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca"))
    assert len(records(right)) == 3
    with pytest.raises(FetchError, match="NAME_INVALID"):
        records(wrong)


def test_a_rendered_page_knows_the_url_that_led_to_it_and_a_part_is_refused(serve):
    replies = {
        "/moved": redirect("/end"),
        "/scripted": "<script>location.replace('/end')</script>",
        "/end": "<p>End",
        "/part": Reply("<p>Row", 206, {"Content-Range": "bytes 0-5/90"}),
    }
    site = serve(lambda ask: replies.get(ask.path))

    async def visit():
        async with Session(Entry(sources=(site.url,)), Settings(retries=0)) as session:
            for path in ("/moved", "/scripted", "/end"):
                page = await session.fetch(Request(site.url + path), render=True)
                assert (page.url, page.redirected_from) == (
                    f"{site.url}/end",
                    None if path == "/end" else site.url + path,
                )
            with pytest.raises(FetchError, match="only a part"):
                await session.fetch(Request(f"{site.url}/part"), render=True)

    run_sync(visit())


def test_the_browser_obeys_robots_txt(serve):
    site = serve(lambda ask: "User-agent: *\nDisallow: /api" if ask.path == "/robots.txt" else scripted(NEXT)(ask))
    with pytest.raises(FetchError, match=r"robots\.txt forbids"):
        list(crawl(blueprint(site.url, browser=True)))
    assert site.paths("/api") == []


def test_a_token_is_masked_in_rendered_pages_and_their_chain_goes_on(serve):
    site = serve(scripted(NEXT))
    records = list(crawl(blueprint(f"{site.url}/?token=Zq81abcdef", fields=(CODE,), browser=True)))
    assert (len(records), records[-1]["_url"]) == (25, f"{site.url}/?token=env:PAGELET_TOKEN")
