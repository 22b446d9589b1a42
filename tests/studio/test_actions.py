"""What each action does to the work, through the server and with no browser."""

from base64 import b64encode
from pathlib import Path

from support.dealer import NAMED
from support.loopback import redirect

import pagelet
from pagelet.formats import FORMATS

BOOKS = {
    "Emma": [("Ann", "Witty"), ("Bob", "Slow")],
    "Ulysses": [("Cy", "Long")],
    "Walden": [("Di", "Quiet"), ("Ed", "Damp"), ("Flo", "Wise")],
    "Dracula": [("Gus", "Grim")],
}


def saved(html, name="page.html"):
    Path(name).write_text(f"<!doctype html><meta charset=utf-8>{html}", "utf-8")
    return name


def books(extra=""):
    def reviews(pairs):
        return "".join(f'<li><b class="who">{who}</b> <q class="said">{said}</q></li>' for who, said in pairs)

    items = [f'<div class="book"><h2>{title}</h2><ul>{reviews(pairs)}</ul></div>' for title, pairs in BOOKS.items()]
    return saved(f"<h1>Classics</h1><main>{items[0]}{extra}{''.join(items[1:])}</main>")


def test_discovered_fields_can_be_kept_and_corrected(demo, call):
    studio = call(f"{demo.url}/search")
    assert studio.work["suggested"]
    studio.do("rename", part=studio.id("title"), name="car")
    assert not studio.work["suggested"]
    studio.do("add", spot=studio.text("Harbor Auto"), part=studio.id("car"))
    assert studio.table()["car"] == [car.seller for car in demo.cars[:10]]
    studio.do("clear")
    assert studio.work["suggested"]


def test_fields_nest_in_a_list_and_one_can_belong_to_the_page(call):
    studio = call(books())
    studio.name("Emma", "title")
    studio.name("Ann", "who")
    studio.do("nest", part=studio.id("who"), new_list="reviews")
    studio.name("Slow", "said")
    assert studio.do("look", spot=studio.text("Classics"))["once"]
    studio.name("Classics", "shelf", once=True)
    assert studio.records() == [
        {"title": title, "reviews": [{"who": who, "said": said} for who, said in pairs], "shelf": "Classics"}
        for title, pairs in BOOKS.items()
    ]
    studio.do("rename", part=studio.id("record"), name="book")
    studio.do("delete", part=studio.id("who"))
    studio.do("delete", part=studio.id("said"))
    assert studio.table() == {"title": list(BOOKS), "shelf": ["Classics"] * 4}


def test_a_second_value_makes_a_field_a_list(call):
    studio = call(books())
    studio.name("Emma", "title")
    studio.name("Ann", "who")
    studio.do("add", spot=studio.text("Bob"), part=studio.id("who"), how="also")
    assert studio.table()["who"] == ["Ann, Bob", "Cy", "Di, Ed, Flo", "Gus"]


def test_a_lone_value_can_be_named_as_a_list(call):
    studio = call(books())
    studio.name("Ulysses", "title")
    studio.name("Cy", "who", all_alike=True)
    assert studio.table()["who"] == ["Ann, Bob", "Cy", "Di, Ed, Flo", "Gus"]


def test_a_list_of_like_links_leaves_out_those_with_another_role(call):
    def links(pairs):
        return ", ".join(f'<a rel="author" href="/{who}">{who}</a>' for who, _ in pairs)

    row = '<li><h2>{}</h2>{}, <a rel="publisher" href="/p">{} Press</a></li>'
    studio = call(saved("".join(row.format(title, links(pairs), pairs[0][1]) for title, pairs in BOOKS.items())))
    studio.name("Emma", "title")
    studio.name("Ann", "who", all_alike=True)
    assert studio.table()["who"] == ["Ann, Bob", "Cy", "Di, Ed, Flo", "Gus"]


def test_something_that_is_no_record_can_be_dismissed(call):
    studio = call(books('<div class="book"><h2>Buy now</h2><ul><li><b class="who">Us</b></li></ul><i>Advert</i></div>'))
    studio.name("Emma", "title")
    assert "Buy now" in studio.table()["title"]
    studio.do("dismiss", at=studio.at("Buy now"))
    assert studio.table()["title"] == list(BOOKS)


def test_pages_that_are_one_record_each(call):
    for number, title in enumerate(BOOKS):
        saved(f"<h1>{title}</h1><p>Shelf: <span class=shelf>S{number}</span></p>", f"{number}.html")
    studio = call(".")
    assert studio.do("look", spot=studio.text("Emma"))["once"]
    studio.name("Emma", "title", once=True)
    studio.name("S0", "shelf", once=True)
    assert "only match" in studio.act("reject", part=studio.id("title"), at=studio.at("Emma"))["error"]
    assert studio.records() == [{"title": title, "shelf": f"S{number}"} for number, title in enumerate(BOOKS)]


def test_a_wrong_next_link_can_be_switched_off_and_on(demo, call):
    studio = call(f"{demo.url}/search")
    studio.name("2002 Ford F350", "title")
    studio.do("next")
    assert studio.work["next"] is None
    assert len(studio.table()["title"]) == 10
    studio.do("next", at=studio.link("Next")["at"])
    assert len(studio.records()) == len(demo.cars)


def test_undoing_a_followed_link_leaves_its_page(demo, call):
    studio = call(f"{demo.url}/search")
    studio.do("follow", spot=studio.link("2002 Ford F350"))
    studio.name("1FTWW33F62", "vin")
    studio.do("detail", url=studio.work["rows"][1]["link"])
    assert [row["current"] for row in studio.work["rows"]][:3] == [False, True, False]
    assert studio.table()["vin"] == [car.vin for car in demo.cars[:10]]
    assert studio.table()["title"][0] == "2002 Ford F350"
    studio.do("undo")
    studio.do("undo")
    assert studio.work["page"]["url"] == f"{demo.url}/search"


def test_a_link_that_may_act_is_pointed_out(call):
    rows = "".join(f'<li><a href="/b/{name}">{name}</a> <a href="/delete/{name}">Delete</a></li>' for name in BOOKS)
    studio = call(saved(f"<ul>{rows}</ul>"))
    looks = [studio.do("look", spot=studio.text(text), link=studio.link(text)) for text in ("Emma", "Delete")]
    assert [look["mayAct"] for look in looks] == [False, True]


def test_every_format_downloads(call):
    studio = call(books())
    studio.name("Emma", "title")
    studio.records()
    downloads = {format: studio.get(f"records.{format}")[:2] for format in FORMATS}
    assert {format: (status, bool(body)) for format, (status, body) in downloads.items()} == dict.fromkeys(
        FORMATS, (200, True)
    )


def test_a_mistake_is_named_and_changes_nothing(call):
    studio = call(books())
    studio.name("Emma", "title")
    before = studio.view
    title, ann = studio.id("title"), studio.text("Ann")
    mistakes = {
        "already": {"do": "name", "spot": ann, "name": "title"},
        "does not begin with _": {"do": "name", "spot": ann, "name": "_url"},
        "whole words": {"do": "name", "spot": ann | {"selected": "An"}, "name": "who"},
        "cannot be a value": {"do": "look", "spot": {"kind": "text", "at": 10**9}},
        "no address": {"do": "follow", "spot": {"kind": "link", "at": 0}},
        "stays text": {"do": "type", "part": title, "type": "price"},
        "not inside a record": {"do": "dismiss", "at": studio.at("Classics")},
        "is gone": {"do": "delete", "part": 0},
        "no file or folder": {"do": "open", "source": "missing.html"},
        "not on saved pages": {"do": "submit", "values": {"q": "x"}},
        "Cannot write": {"do": "save", "path": "no/such/folder.json"},
        "unknown user": {"do": "save", "path": "~nouser/x.json"},
        "ends in .json": {"do": "save", "path": "page.html"},
        "Save the wrapper first": {"do": "watch"},
        "cannot name a saved page": {"do": "upload", "files": {"../up.html": ""}},
        "Invalid value": {"do": "nothing"},
    }
    for complaint, action in mistakes.items():
        assert complaint in studio.act(**action)["error"]
    assert studio.do("view") == before


def test_saving_replaces_another_file_only_when_told_to(call):
    Path("other.json").write_text("mine")
    studio = call()
    studio.do("upload", files={"a/page.html": b64encode(Path(books()).read_bytes()).decode()})
    studio.name("Emma", "title")
    assert studio.do("save", path="other.json") == {"exists": True}
    assert Path("other.json").read_text() == "mine"
    assert studio.do("save", path="other.json", overwrite=True)["saved"]
    assert [record["title"] for record in pagelet.load("other.json").crawl("page.html")] == list(BOOKS)
    assert pagelet.load("other.json").blueprint.entry.sources == ()
    assert studio.do("save", path="other.json")["saved"]
    Path("other.json").write_text(Path("other.json").read_text().replace('"title"', '"edited"'))
    assert studio.do("save", path="other.json") == {"exists": True}
    studio.do("open", source="other.json")
    assert studio.table() == {"edited": list(BOOKS)}


def test_a_wrapper_can_be_saved_from_a_search_with_no_results(demo, call):
    studio = call(f"{demo.url}/search")
    studio.name("2002 Ford F350", "title")
    studio.do("submit", values={"q": "zeppelin"})
    assert studio.work["rows"] == []
    studio.do("save", path="cars.json")
    assert len(list(pagelet.load("cars.json").crawl(f"{demo.url}/search?q="))) == len(demo.cars)


def test_a_search_page_has_no_records_to_offer(demo, call):
    assert call(demo.url).work["parts"] == []


def test_a_record_may_span_sibling_elements(call):
    rows = (
        f'<dt><a href="/{title}">{title}</a> <i>No. {len(title)}</i></dt><dd>{pairs[0][1]}</dd>'
        for title, pairs in BOOKS.items()
    )
    studio = call(saved(f"<dl>{''.join(rows)}</dl>"))
    studio.name("Emma", "title")
    studio.name("Witty", "said")
    assert studio.table() == {"title": list(BOOKS), "said": [pairs[0][1] for pairs in BOOKS.values()]}


def test_a_source_that_cannot_be_opened_leaves_the_first_screen_with_the_reason(demo, call):
    studio = call(f"{demo.url}/nowhere")
    assert studio.work is None
    assert "404" in studio.view["openError"]


def test_a_secret_in_a_plain_box_of_the_login_stays_out_of_the_wrapper(serve, call):
    results = Path(books()).read_text("utf-8")

    def app(ask):
        if ask.values.get("digits") == "tell-nobody":
            return redirect("/", Set_Cookie="in=1")
        if "in=1" in ask.headers.get("Cookie", ""):
            return results
        return '<form method="post"><input name="user"><input name="digits"><input type="password" name="pw"></form>'

    studio = call(serve(app).url)
    studio.do("submit", values={"user": "ann", "digits": "tell-nobody", "pw": "sesame"}, passwords=["pw"])
    studio.name("Emma", "title")
    studio.do("save", path="books.json")
    login = pagelet.load("books.json").blueprint.entry.login
    assert login == {"user": "ann", "digits": "env:PAGELET_DIGITS", "pw": "env:PAGELET_PW"}


def test_saving_a_rename_after_a_redesign_leaves_a_broken_field_broken(serve, call):
    server = serve(NAMED)
    pagelet.teach(server.url + "/", NAMED.truth(("title", "price", "town"))[:2]).save("cars.json")
    server.app = NAMED.but(stock=[car | {"price": None} for car in NAMED.stock])
    studio = call(wrapper=Path("cars.json"))
    studio.do("rename", part=studio.id("town"), name="place")
    studio.do("save", path="cars.json")
    health = pagelet.load("cars.json").check()
    assert {field.name: field.ok for field in health.fields} == {"title": True, "price": False, "place": True}


def test_a_token_in_the_address_is_neither_shown_nor_saved(serve, call):
    results = Path(books()).read_text("utf-8") + '<a href="/more?token=Zq81abcdef">More</a>'
    site = serve(lambda ask: results if ask.values.get("token") == "Zq81abcdef" else None)
    studio = call(f"{site.url}/?token=Zq81abcdef")
    studio.do("open", source=studio.view["source"].replace("/?", "/more?"))
    studio.name("Emma", "title")
    studio.do("save", path="books.json")
    assert "Zq81" not in f"{studio.view}{studio.frame}{Path('books.json').read_text('utf-8')}"
