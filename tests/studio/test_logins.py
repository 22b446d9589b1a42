"""Logins work from wherever the user begins, and each secret goes only to its own site."""

import shutil
import ssl
import subprocess
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from support.dealer import NAMED
from support.loopback import Reply, redirect

import pagelet
from pagelet.cli import main

FORM = """<ul><li><a href="/a">Help</a></li><li><a href="/b">Terms</a></li><li><a href="/c">Contact</a></li></ul>
<h1>Log in</h1><form method="post" action="/login"><p><label>User <input name="user"></label></p>
<p><label>Password <input type="password" name="password"></label></p>
<p><label>Remember me <input type="checkbox" name="remember"></label></p><button>Enter</button></form>"""
TITLES = [car["title"] for car in NAMED.stock]


def guarded(ask):
    """Its login page shows the form even to a user who is logged in."""
    if ask.values.get("password") == "sesame":
        return redirect("/", Set_Cookie="in=1")
    if ask.path == "/login":
        return FORM
    return NAMED(ask) if "in=1" in ask.headers.get("Cookie", "") else redirect("/login")


def taught(url, name="cars.json"):
    pagelet.teach(url, NAMED.truth(("title", "town"))[:2], login={"user": "ann", "password": "sesame"}).save(name)
    return Path(name)


def heard(server):
    return "".join(f"{ask.target}{ask.body}{ask.headers}" for ask in server.asked)


def titles(records):
    return [record["title"] for record in records]


def test_a_wrapper_opened_on_another_host_runs_and_saves_that_host_without_the_login(serve, studio, monkeypatch):
    own, other = serve(guarded), serve(lambda ask: NAMED(ask) and NAMED(ask) + FORM)
    wrapper = taught(own.url)
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    own.asked.clear()
    user = studio(other.url, wrapper=wrapper)
    expect(user.window.locator(".filed")).to_contain_text("Unsaved changes")
    user.run()
    assert titles(user.records()) == TITLES
    user.save("cars.json")
    entry = pagelet.load("cars.json").blueprint.entry
    assert (entry.sources, entry.login, own.asked) == ((other.url,), {}, [])
    assert "sesame" not in heard(other)


@pytest.mark.parametrize(
    "words",
    [
        *(f"{verb} cars.json" for verb in ("extract", "check", "explain", "repair")),
        "watch cars.json --source",
        "learn --update -o cars.json",
    ],
)
def test_no_command_sends_a_wrappers_login_to_another_host(serve, monkeypatch, words):
    own, other = serve(guarded), serve(guarded)
    taught(own.url)
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    with suppress(pagelet.PageletError):
        CliRunner().invoke(main, [*words.split(), other.url], catch_exceptions=False)
    assert other.paths("/login")
    assert "sesame" not in heard(other)


def test_a_link_cannot_name_a_secret_for_another_site(serve, call, monkeypatch):
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    other = serve(NAMED)
    studio = call(serve(lambda ask: f'<a href="{other.url}/?q=env:PAGELET_PASSWORD">Onward</a>').url)
    assert "names one of your secrets" in studio.act("go", spot=studio.link("Onward"))["error"]
    assert "sesame" not in heard(other)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_login_page_over_https_leads_to_the_results_and_its_secrets_stay_there(serve, command, monkeypatch):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=cars -keyout key -out cert"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    own, other = serve(guarded, context), serve(guarded)
    taught(other.url, "other.json")
    other.asked.clear()
    monkeypatch.setenv("SSL_CERT_FILE", "cert")
    _, user = command(f"{own.url}/login", "--header", "X-Key: k3y-of-own")
    expect(user.window.locator("#side")).to_contain_text("This page has a login")
    user.enter("[name=user]", "ann")
    user.enter("[name=password]", "wrong")
    user.key("Enter")
    assert "login" in user.complaint()
    user.site.locator("[name=password]").fill("sesame")
    user.point("[name=remember]", menu=False)
    user.point("button", menu=False)
    user.pick("td a", "title")
    user.run()
    assert titles(user.records()) == TITLES
    user.save("cars.json")
    expect(user.window.locator("#run code")).to_have_text(
        "PAGELET_PASSWORD=… PAGELET_X_KEY=… "
        "pagelet extract cars.json -o records.csv --header 'X-Key: env:PAGELET_X_KEY'"
    )
    assert "k3y-of-own" in heard(own)

    user.press("Teach")
    user.open("other.json")
    assert "PAGELET_PASSWORD" in user.complaint()
    user.open(other.url)
    assert other.paths("/login")
    assert [secret in heard(other) for secret in ("sesame", "k3y-of-own")] == [False, False]


def test_a_login_in_two_steps(serve, studio, monkeypatch):
    def app(ask):
        if ask.path == "/login" and not ask.values:
            return '<h1>Log in</h1><form method="post" action="/second"><input name="user"></form>'
        if ask.path == "/second":
            return FORM.replace('User <input name="user">', "")
        return guarded(ask)

    user = studio(serve(app).url + "/login")
    user.enter("[name=user]", "ann")
    user.key("Enter")
    user.enter("[name=password]", "sesame")
    user.key("Enter")
    user.pick("td a", "title")
    user.save("cars.json")
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    assert titles(pagelet.load("cars.json").crawl()) == TITLES


def test_a_basic_login_is_typed_into_a_form_or_into_the_address(serve, studio, monkeypatch):
    def app(ask):
        is_known = ask.headers.get("Authorization") == f"Basic {b64encode(b'ann:sesame').decode()}"
        return NAMED(ask) if is_known else Reply("Who?", 401, {"WWW-Authenticate": 'Basic realm="cars"'})

    url = serve(app).url
    user = studio()
    user.open(url)
    user.enter("[name=user]", "ann")
    user.enter("[name=password]", "sesame")
    user.key("Enter")
    assert len(user.table()["title"]) == 8
    user.press("Forget the login")
    expect(user.window.locator("#side")).to_contain_text("This page has a login")
    user.open(url.replace("//", "//ann:sesame@"))
    user.pick("td a", "title")
    user.run()
    assert titles(user.records()) == TITLES
    user.save("cars.json")
    assert "sesame" not in user.window.content() + Path("cars.json").read_text()
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    assert titles(pagelet.load("cars.json").crawl()) == TITLES
