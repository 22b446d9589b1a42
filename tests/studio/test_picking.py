"""A pick joins the record that it belongs to, and a correction changes only what the user knows of."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.loopback import Reply
from support.pointer import text

from pagelet.learning.examples import Mark
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.studio.annotate import Annotator
from pagelet.studio.draft import Draft
from pagelet.studio.matches import matched_items
from pagelet.studio.relearn import relearn
from pagelet.wrapper.catalog import Catalog, List, Pager

REVIEWS = [("Ann", "3 May", "Witty and short"), ("Bob", "9 June", "Slow to start"), ("Cy", "1 July", "Too long")]
GROUPS = {
    "Obst": ["Apfel", "Birne", "Kirsche"],
    "Gemüse": ["Lauch", "Möhre"],
    "Nüsse": ["Hasel", "Mandel", "Pekan", "Walnuss"],
}
NAMES = [name for names in GROUPS.values() for name in names]
GOODS = [
    {"name": name, "price": f"{10 + NAMES.index(name)},50 €", "group": group}
    for group, names in GROUPS.items()
    for name in names
]


def saved(html):
    Path("page.html").write_text(f"<!doctype html><meta charset=utf-8>{html}", "utf-8")
    return "page.html"


@pytest.mark.parametrize(
    "item",
    [
        '<div class="r"><p class="head"><b>{}</b> <i>{}</i></p><q>{}</q></div>',
        "<dt><b>{}</b></dt><dd><i>{}</i></dd><dd><q>{}</q></dd>",
    ],
)
@pytest.mark.parametrize("is_moved", [False, True])
def test_the_parts_of_a_review_join_inside_a_record(call, item, is_moved):
    books = {
        "Emma": REVIEWS,
        "Walden": [("Di", "2 April", "Quiet"), ("Ed", "8 March", "Damp")],
        "Ulysses": [("Flo", "5 May", "Wise")],
    }
    lists = {title: "".join(item.format(*review) for review in reviews) for title, reviews in books.items()}
    studio = call(
        saved("".join(f"<article><h2>{title}</h2><dl>{html}</dl></article>" for title, html in lists.items()))
    )
    studio.name("Emma", "title")
    studio.name("Ann", "who")
    if is_moved:
        studio.name("3 May", "when")
    studio.do("nest", part=studio.id("who"), new_list="reviews")
    if is_moved:
        studio.do("nest", part=studio.id("when"), into=studio.id("reviews"))
    else:
        studio.name("3 May", "when")
    studio.name("Slow to start", "said")
    assert studio.records() == [
        {"title": title, "reviews": [dict(zip(("who", "when", "said"), parts, strict=True)) for parts in reviews]}
        for title, reviews in books.items()
    ]


@pytest.mark.parametrize(
    "row",
    [
        '<tr><td class="a">{name}</td><td class="b">{price}</td><td class="a">{group}</td></tr>',
        '<tr><td class="a">{name}</td></tr><tr><td class="b">{price}</td><td class="c">{group}</td></tr>',
    ],
)
def test_picks_join_one_record_where_none_was_discovered(call, row):
    studio = call(saved(f"<table>{''.join(row.format(**good) for good in GOODS[:2])}</table>"))
    for name, words in GOODS[0].items():
        studio.name(words, name)
    assert studio.records() == GOODS[:2]


@pytest.mark.parametrize("order", [("name", "price", "group"), ("group", "name", "price")])
@pytest.mark.parametrize(
    ("group", "item", "whole"),
    [
        ("<h2>{}</h2><ul>{}</ul>", "<li><b>{name}</b> <i>{price}</i></li>", "<main>{}</main>"),
        ('<tr><th colspan="2">{}</th></tr>{}', "<tr><td>{name}</td><td>{price}</td></tr>", "<table>{}</table>"),
        ("<section><h3>{}</h3>{}</section>", "<div><b>{name}</b> <i>{price}</i></div>", "<main>{}</main>"),
    ],
)
def test_a_heading_goes_to_each_record_of_its_group(call, order, group, item, whole):
    groups = (
        group.format(name, "".join(item.format(**good) for good in GOODS if good["group"] == name)) for name in GROUPS
    )
    studio = call(saved(whole.format("".join(groups))))
    for name in order:
        studio.name(GOODS[0][name], name, once=bool(studio.do("look", spot=studio.text(GOODS[0][name]))["once"]))
    assert studio.records() == GOODS


def test_a_field_is_learned_again_when_a_later_pick_shows_more_records(call):
    row = '<tr><td><a href="/{name}">{shown}</a><br><small>{group}</small></td><td>{price}</td></tr>'
    styled = "<span style='color:red'><strong><em>{}</em></strong></span>"
    rows = (row.format(**good, shown=("{}" if n % 4 else styled).format(good["name"])) for n, good in enumerate(GOODS))
    studio = call(saved(f"<table>{''.join(rows)}</table>"))
    studio.name("Apfel", "name")
    studio.name("10,50 €", "price")
    assert studio.table()["name"] == NAMES


def test_a_value_joins_its_label_and_a_review_its_author(demo, studio):
    user = studio(f"{demo.url}/search")
    discovered = list(user.table())
    user.follow("h2 a")
    assert list(user.table()) == discovered
    user.pick(text("Mileage"), "label")
    user.nest("label", "specs")
    user.pick(text("22,361"), "value")
    assert (user.lit("label"), user.lit("value")) == (5, 5)
    user.run()
    assert {"label": "VIN", "value": "1FTWW33F62"} in user.records()[0]["specs"]


def test_a_record_with_no_review_is_kept_and_a_reviews_parts_join(studio):
    books = {
        name: [(f"{who} {number}.", when, said) for who, when, said in REVIEWS[: 0 if number == 4 else 3 - number % 2]]
        for number, name in enumerate(NAMES[:8])
    }
    review = '<li class="review"><p><b>{}</b> <i>{}</i></p><q>{}</q></li>'
    lists = {name: "".join(review.format(*parts) for parts in reviews) for name, reviews in books.items()}
    user = studio(
        saved("".join(f"<div class=book><h2>{name}</h2><ul>{html}</ul></div>" for name, html in lists.items()))
    )
    user.pick("h2", "title")
    assert user.table() == {"title": NAMES[:8]}
    user.pick("b", "who")
    user.nest("who", "reviews")
    user.pick("i", "when")
    user.pick("q", "said")
    user.run()
    assert user.records() == [
        {"title": name, "reviews": [dict(zip(("who", "when", "said"), parts, strict=True)) for parts in reviews]}
        for name, reviews in books.items()
    ]


def test_a_dropped_row_takes_no_other_with_it_and_a_rejection_says_what_else_went(demo, studio):
    user = studio(f"{demo.url}/search")
    user.pick("h2 a", "title")
    titles = user.table()["title"]
    assert sum(car.shown()["title"] == titles[2] for car in demo.cars[:30]) == 2
    user.point("h2 a", nth=2)
    user.press("This is not a record")
    assert user.table()["title"] == titles[:2] + titles[3:]
    user.pick(".price", "price")
    prices = user.table()["price"]
    user.point(".price", nth=1)
    user.press("Wrong match")
    lost = [old for old, new in zip(prices, user.table()["price"], strict=True) if old != new]
    expect(user.window.locator("#toast .warning")).to_contain_text(lost[1])
    user.press("Keep those")
    assert "No rule tells" in user.complaint()
    user.press("Undo")
    assert user.table()["price"] == prices
    user.run("Partial")
    expect(user.window.locator("#run .notice.bad")).to_contain_text("the site states 37 results, and its pages gave 36")


def test_a_pick_after_a_dropped_row_joins_its_record_and_what_a_rejection_removed_can_be_kept(studio):
    kinds = ["plain", "plain", "plain", "sale", "sale old", "plain", "sale"]
    row = '<li class="repo"><a href="/{name}">{name}</a> {badge}<p class="price {kind}">{price}</p></li>'
    rows = (
        row.format(**good, kind=kind, badge="<s>Archiv</s>" * (good is GOODS[0]))
        for good, kind in zip(GOODS, kinds, strict=False)
    )
    user = studio(saved(f"<ul>{''.join(rows)}</ul>"))
    user.pick("a", "name")
    user.point("s")
    user.press("This is not a record")
    user.point("p")
    user.key("Enter")
    assert "You dropped that record" in user.complaint()
    user.key("Escape")
    user.pick("p", "price", nth=1)
    assert user.table() == {name: [good[name] for good in GOODS[1:7]] for name in ("name", "price")}
    user.point("p.old")
    user.press("Wrong match")
    user.press("Keep those")
    assert user.table()["price"] == [None if good is GOODS[4] else good["price"] for good in GOODS[1:7]]
    user.point("a")
    user.press("name", user.menu)
    assert user.table()["name"] == NAMES[:7]


def test_groups_are_pointed_at_in_a_page_and_in_json(serve, studio):
    def app(ask):
        page = int(ask.values.get("page", 1))
        answer = {"total": len(GOODS), "hits": GOODS[4 * page - 4 : 4 * page]}
        return Reply(json.dumps(answer), headers={"Content-Type": "application/json"}) if ask.path == "/api" else None

    def rows(group):
        return "".join("<tr><td>{name}<td>{price}".format(**good) for good in GOODS if good["group"] == group)

    user = studio(saved("".join(f"<h2>{group}</h2><table>{rows(group)}</table>" for group in GROUPS)))
    for name, words in GOODS[0].items():
        user.pick(text(words), name)
    assert user.table() == {name: [good[name] for good in GOODS] for name in GOODS[0]}
    user.open(serve(app).url + "/api?page=1")
    user.press("Start over")
    for name, words in GOODS[0].items():
        user.pick(text(words), name)
    user.run()
    assert user.records() == GOODS
    user.press("Teach")
    Path("answer.json").write_text(json.dumps({"hits": GOODS[:5]}))
    user.open("answer.json")
    assert user.table()["name"] == NAMES[:5]


def test_the_list_behind_a_category_becomes_the_records(serve, studio):
    def app(ask):
        if ask.path == "/":
            return "<ul>" + "".join(f'<li><a href="/c/{n}">{name}</a></li>' for n, name in enumerate(GROUPS)) + "</ul>"
        if not ask.path.startswith("/c/"):
            return None
        goods = [good for good in GOODS if good["group"] == list(GROUPS)[int(ask.path[3:])]]
        page = int(ask.values.get("page", 1))
        rows = ("<li><b>{name}</b> <i>{price}</i></li>".format(**good) for good in goods[2 * page - 2 : 2 * page])
        return f"<ol>{''.join(rows)}</ol>" + f'<a rel="next" href="?page={page + 1}">Weiter</a>' * (
            2 * page < len(goods)
        )

    user = studio(serve(app).url)
    user.pick("a", "group")
    user.follow("a")
    user.point("b")
    user.click(user.menu.get_by_label("This is a category"))
    user.name("name")
    user.pick("i", "price")
    assert user.table()["name"][:3] == ["Apfel", "Birne", "Lauch"]
    user.run()
    assert user.records() == GOODS
    user.press("Teach")


@pytest.mark.parametrize("is_followed", [False, True])
def test_a_link_that_few_records_have_gives_way_to_one_that_all_have(serve, call, is_followed):
    def card(number, name):
        photo = f'<p class="photo"><a href="/p/{number}">Foto</a></p>' * (number % 3 == 0)
        users = f'<a class="last" href="/u/{number}">Zuletzt</a>' * (number < 5)
        users += f'<a class="by" href="/u/{number * 2}">Von</a>'
        return f'<li>{photo}<p><a href="/p/{number}">{name}</a></p>{users}</li>'

    url = serve(lambda ask: f"<ul>{''.join(map(card, range(9), NAMES))}</ul>" if ask.path == "/" else ask.path).url
    studio = call(url)
    studio.name("Apfel", "name")
    studio.do("name", spot=studio.link("Zuletzt"), name="last")
    assert studio.table()["last"][:5] == [f"{url}/u/{number}" for number in range(5)]
    if is_followed:
        links = [row["link"] for row in studio.do("follow", spot=studio.link("Foto"))["work"]["rows"]]
    else:
        studio.do("name", spot=studio.link("Foto"), name="link")
        links = studio.table()["link"]
    assert links == [f"{url}/p/{number}" for number in range(9)]


def test_what_scripts_would_show_can_be_picked_and_so_can_a_card_under_its_link(serve, studio):
    frame = """<!doctype html><style>
    .screen, .notice { position: fixed; inset: 0; z-index: 9 } .card { position: relative; opacity: 0 }
    .card a { position: absolute; inset: 0 } .photo { height: 40px } .pane { display: none }</style>
    <div class="screen"></div><div class="notice"><button>Akzeptieren</button></div>"""
    card = """<div class="card"><a href="/{name}"></a><div class="photo" style="background: url(/{name}.png)"></div>
    <h2>{name}</h2><p>{group} ab {price}</p></div>"""
    detail = """<a href="#more">Herkunft</a><div id="more" class="pane"><b>Hof {0}</b></div>
    <details><summary>Lager</summary><i>Halle {0}</i></details>"""
    cards = "".join(card.format(**good) for good in GOODS[:3])
    url = serve(lambda ask: frame + (cards if ask.path == "/" else detail.format(ask.path[1:]))).url
    user = studio(url)
    user.point("button")
    user.press("Hide this box")
    expect(user.site.locator(".card").first).to_have_css("opacity", "1")
    user.pick("h2", "name")
    user.pick(".photo", "photo")
    user.select("p", "10,50 €")
    user.name("price")
    user.follow("h2")
    expect(user.site.locator(".notice")).to_be_hidden()
    for control, value, name in (("a", "b", "farm"), ("summary", "i", "store")):
        user.point(control)
        user.press("Show the section that this opens")
        user.pick(value, name)
    assert user.table() == {
        "name": NAMES[:3],
        "photo": [f"{url}/{name}.png" for name in NAMES[:3]],
        "price": [good["price"] for good in GOODS[:3]],
        "farm": [f"Hof {name}" for name in NAMES[:3]],
        "store": [f"Halle {name}" for name in NAMES[:3]],
    }


def test_a_label_ticks_its_box_and_a_click_takes_the_whole_of_a_price_in_parts(serve, studio):
    form = """<form><input type="checkbox" name="bio" id="bio" hidden><label for="bio">Nur Bio</label>
    <button>Suchen</button></form>"""
    row = """<li><h2>{0}</h2><span><span hidden>${1}.90</span><span aria-hidden="true"><span>$</span><span
    class="whole">{1}<span>.</span></span><span class="cents">90</span></span></span></li>"""
    rows = "".join(map(row.format, NAMES[:3], (7, 12, 31)))
    user = studio(serve(lambda ask: form + f"<ul>{rows}</ul>" * ("bio" in ask.values)).url)
    user.point("label", menu=False)
    user.point("button", menu=False)
    user.pick(".whole", "price")
    assert user.table() == {"price": ["$7.90", "$12.90", "$31.90"]}


def test_a_discovered_list_that_misses_a_page_gives_way_to_one_from_the_first_pick():
    def outline(look, names):
        rows = "".join(f"<li><b>{name}</b></li>" for name in names)
        return Outline(Page(f'<meta charset=utf-8><ul class="{look}">{rows}</ul>'.encode()))

    outlines = [outline("grid", NAMES[:5]), outline("grid wide", NAMES[5:])]
    found = List(name="record", rules=('SkipTo(<ul class="grid">) Inside Each(<li>)',), children=())
    annotator = Annotator(Draft.of(Catalog(records="record", children=(found,))), None, outlines[0])
    mark = Mark("Apfel", outlines[0].runs[0].start)
    draft = relearn(*annotator.new_field("name", [mark], False, Pager(), False), outlines)
    assert [hit.value for one in outlines for _, hit in matched_items(draft, None, one.page).all_hits()] == NAMES
