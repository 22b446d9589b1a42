"""Logins work from wherever the user begins, and each secret goes only to its own site."""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.dealer import NAMED
from support.loopback import Reply, redirect

import pagelet
from pagelet.cli import main

FORM = """<ul><li><a href="/a">Help</a></li><li><a href="/b">Terms</a></li><li><a href="/c">Contact</a></li></ul>
<h1>Log in</h1><form method="post" action="/login"><p><label>User <input name="user"></label></p>
<p><label>Password <input type="password" name="password"></label></p>
<p><label>Remember me <input type="checkbox" name="remember"></label></p></form>"""
TITLES = [car["title"] for car in NAMED.stock]
LOGIN = {"values": {"user": "ann", "password": "sesame"}, "passwords": ["password"]}


def guarded(ask):
    """Its login page shows the form even to a user who is logged in."""
    if ask.values.get("password") == "sesame":
        return redirect("/", Set_Cookie="in=1")
    if ask.path == "/login":
        return FORM
    return NAMED(ask) if "in=1" in ask.headers.get("Cookie", "") else redirect("/login")


def taught(url, name="cars.json"):
    pagelet.teach(url, NAMED.truth(("title", "town"))[:2], login=LOGIN["values"]).save(name)
    return Path(name)


def heard(server):
    return "".join(f"{ask.target}{ask.body}{ask.headers}" for ask in server.asked)


def test_a_wrapper_opened_on_another_host_runs_and_saves_that_host_without_the_login(serve, call, monkeypatch):
    own, other = serve(guarded), serve(lambda ask: NAMED(ask) and NAMED(ask) + FORM)
    wrapper = taught(own.url)
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    own.asked.clear()
    studio = call(other.url, wrapper=wrapper)
    assert not studio.view["saved"]
    assert [record["title"] for record in studio.records()] == TITLES
    studio.do("save", path="cars.json")
    entry = pagelet.load("cars.json").blueprint.entry
    assert (entry.sources, entry.login, own.asked) == ((other.url,), {}, [])
    assert "sesame" not in heard(other)


@pytest.mark.parametrize("verb", ["extract", "check", "explain", "repair", "watch --source"])
def test_no_command_sends_a_wrappers_login_to_another_host(serve, monkeypatch, verb):
    own, other = serve(guarded), serve(guarded)
    taught(own.url)
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    name, *flags = verb.split()
    with suppress(pagelet.PageletError):
        CliRunner().invoke(main, [name, "cars.json", *flags, other.url], catch_exceptions=False)
    assert other.paths("/login")
    assert "sesame" not in heard(other)


def test_typed_passwords_and_headers_stay_with_their_site(serve, call):
    own, other = serve(guarded), serve(guarded)
    taught(other.url, "other.json")
    other.asked.clear()
    studio = call(own.url, headers={"X-Key": "k3y-of-own"})
    studio.do("submit", **LOGIN)
    assert "PAGELET_X_KEY=… pagelet extract" in studio.view["command"]
    assert "--header 'X-Key: env:PAGELET_X_KEY'" in studio.view["command"]
    assert "PAGELET_PASSWORD" in studio.act("open", source="other.json")["error"]
    studio.do("open", source=other.url)
    assert "sesame" not in heard(other)
    assert "k3y-of-own" not in heard(other)


def test_a_link_cannot_name_a_secret_for_another_site(serve, call, monkeypatch):
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    other = serve(NAMED)
    studio = call(serve(lambda ask: f'<a href="{other.url}/?q=env:PAGELET_PASSWORD">Onward</a>').url)
    assert "names one of your secrets" in studio.act("go", spot=studio.link("Onward"))["error"]
    assert "sesame" not in heard(other)


def test_a_login_from_the_login_page_leads_to_the_results_and_a_ticked_box_is_no_secret(serve, call, monkeypatch):
    studio = call(serve(guarded).url + "/login")
    assert studio.work["rows"] == []
    studio.do("submit", values=LOGIN["values"] | {"remember": "on"}, passwords=["password"])
    studio.name(TITLES[0], "title")
    studio.do("save", path="cars.json")
    assert studio.view["command"] == "PAGELET_PASSWORD=… pagelet extract cars.json -o records.csv"
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    assert [record["title"] for record in pagelet.load("cars.json").crawl()] == TITLES


def test_a_login_in_two_steps(serve, call):
    def app(ask):
        if ask.path == "/login" and not ask.values:
            return '<h1>Log in</h1><form method="post" action="/second"><input name="user"></form>'
        if ask.path == "/second":
            return FORM.replace('<input name="user">', "")
        return guarded(ask)

    studio = call(serve(app).url + "/login")
    studio.do("submit", values={"user": "ann"})
    studio.do("submit", values={"password": "sesame", "remember": "on"}, passwords=["password"])
    studio.name(TITLES[0], "title")
    assert [record["title"] for record in studio.records()] == TITLES


def test_a_password_in_the_address_becomes_the_login(serve, call, monkeypatch):
    def app(ask):
        is_known = ask.headers.get("Authorization") == f"Basic {b64encode(b'ann:sesame').decode()}"
        return NAMED(ask) if is_known else Reply("Who?", 401, {"WWW-Authenticate": 'Basic realm="cars"'})

    studio = call(serve(app).url.replace("//", "//ann:sesame@"))
    studio.name(TITLES[0], "title")
    assert len(studio.records()) == len(TITLES)
    studio.do("save", path="cars.json")
    assert "sesame" not in f"{studio.view}{Path('cars.json').read_text()}"
    monkeypatch.setenv("PAGELET_PASSWORD", "sesame")
    assert len(list(pagelet.load("cars.json").crawl())) == len(TITLES)
