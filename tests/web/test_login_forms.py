"""Which form a login is sent to, and by which names."""

import pytest
from support.loopback import redirect
from support.shop import Shop, blueprint, framed

from pagelet import teach
from pagelet.errors import UsageError
from pagelet.web import Settings, crawl

SECRETS = Settings(secrets={"PAGELET_USER": "ann", "PAGELET_PASSWORD": "s3cret"})
REGISTER = """<form method=post action=/register><input name=kennung><input type=email name=post>
<input type=password name=wort><input type=password name=nochmal></form>"""
LOGIN = """<form method=post action=/enter><input name=server><input name=kennung><input type=password name=wort></form>
<a href="/login?lost=1">Vergessen?</a>"""


def members(stranger):
    shop = Shop(3)

    def app(ask):
        if ask.path == "/enter" and (ask.values["kennung"], ask.values["wort"]) == ("ann", "s3cret"):
            return redirect("/search", Set_Cookie="session=1")
        if ask.path == "/konto":
            return framed(REGISTER + LOGIN)
        if ask.path == "/login":
            return framed("<form><input name=adresse></form>")
        return shop(ask) if ask.headers["Cookie"] or ask.path == "/robots.txt" else stranger

    return app


def logged_in_records(site, user, password):
    login = {user: "env:PAGELET_USER", password: "env:PAGELET_PASSWORD"}
    return list(crawl(blueprint(f"{site.url}/search", login=login), settings=SECRETS))


@pytest.mark.parametrize("names", [("kennung", "wort"), ("user", "password"), ("username", "password")])
def test_the_login_form_is_sent_and_not_the_one_to_register(serve, names):
    site = serve(members(redirect("/konto")))
    assert len(logged_in_records(site, *names)) == 3
    assert not site.paths("/register")


@pytest.mark.parametrize(
    "link", ['<a href=/konto id="loginLink">Вход</a>', '<a href=/konto><i class="fa fa-sign-in"></i></a>']
)
def test_a_login_link_is_known_by_its_markup(serve, link):
    assert len(logged_in_records(serve(members(framed(link))), "user", "password")) == 3


def test_wrong_names_are_reported_for_the_login_page(serve):
    with pytest.raises(UsageError, match=r"/konto has a control 'id' or 'pin'. The controls are: kennung.*server\.$"):
        logged_in_records(serve(members(redirect("/konto"))), "id", "pin")


def test_learning_without_a_login_says_that_one_is_needed(serve):
    with pytest.raises(UsageError, match="/search leads to a login page"):
        teach(f"{serve(members(redirect('/konto'))).url}/search", {"title": "Item 1"})


def test_a_typed_value_that_is_not_stored_is_named(serve):
    url = f"{serve(members(redirect('/konto'))).url}/search"
    wrapper = teach(url, {"title": "Item 1", "code": "C1"}, login={"kennung": "ann", "wort": "s3cret"})
    assert "The wrapper keeps no secret. To run it, set PAGELET_KENNUNG and PAGELET_WORT." in wrapper.notes
