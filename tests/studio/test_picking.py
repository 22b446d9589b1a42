"""A pick joins the record that it belongs to, and a correction changes only what the user knows of."""

import json
from pathlib import Path

import pytest
from support.loopback import Reply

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


def test_a_value_joins_the_label_beside_it(demo, call):
    studio = call(f"{demo.url}/search")
    studio.name("2002 Ford F350", "title")
    studio.do("follow", spot=studio.link("2002 Ford F350"))
    studio.name("Mileage", "label")
    studio.do("nest", part=studio.id("label"), new_list="specs")
    studio.name("22,361", "value")
    specs = studio.records()[0]["specs"]
    assert len(specs) == 5
    assert {"label": "VIN", "value": "1FTWW33F62"} in specs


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
        {"title": title, "reviews": [dict(zip(("who", "when", "said"), one, strict=True)) for one in reviews]}
        for title, reviews in books.items()
    ]


def test_a_record_with_an_empty_inner_list_is_kept(call):
    def offers(number):
        return "".join(
            f'<li class="offer"><b>Shop {n}</b> <i>${n}{number}.00</i></li>' for n in range(1, 4) if number != 4
        )

    items = (
        f'<div class="product"><h2>{name}</h2><ul>{offers(number)}</ul></div>' for number, name in enumerate(NAMES[:8])
    )
    studio = call(saved("".join(items)))
    studio.name("Apfel", "title")
    assert studio.table() == {"title": NAMES[:8]}


def test_dropping_a_row_leaves_another_with_the_same_title(demo, call):
    studio = call(f"{demo.url}/search")
    studio.name("2002 Ford F350", "title")
    titles = studio.table()["title"]
    assert sum(car.shown()["title"] == titles[2] for car in demo.cars[:30]) == 2
    assert studio.do("dismiss", at=studio.at(titles[2]))["notice"] is None
    assert studio.table()["title"] == titles[:2] + titles[3:]
    assert studio.run()["records"] == len(demo.cars) - 1


def test_a_rejection_says_what_else_it_removed(demo, call):
    studio = call(f"{demo.url}/search")
    studio.name("2002 Ford F350", "title")
    studio.name("$36,999", "price")
    prices = studio.table()["price"]
    studio.do("reject", part=studio.id("price"), at=studio.at(prices[1]))
    lost = [old for old, new in zip(prices, studio.table()["price"], strict=True) if old != new]
    assert lost[0] == prices[1]
    assert lost[1] in studio.view["notice"]
    assert "No rule tells" in studio.act("restore")["error"]
    studio.do("undo")
    assert studio.table()["price"] == prices


def test_the_other_values_that_a_rejection_removed_can_be_kept(call):
    kinds = ["plain", "plain", "sale", "sale old", "plain", "sale"]
    rows = (
        f'<li><h2>{good["name"]}</h2><p class="{kind}">{good["price"]}</p></li>'
        for good, kind in zip(GOODS, kinds, strict=False)
    )
    studio = call(saved(f"<ul>{''.join(rows)}</ul>"))
    studio.name("Apfel", "name")
    studio.name(GOODS[0]["price"], "price")
    studio.do("add", spot=studio.text(GOODS[3]["price"]), part=studio.id("price"))
    assert studio.do("reject", part=studio.id("price"), at=studio.at(GOODS[3]["price"]))["canRestore"]
    studio.do("restore")
    assert studio.table()["price"] == [None if good is GOODS[3] else good["price"] for good in GOODS[:6]]


@pytest.mark.parametrize(
    "row",
    [
        '<tr><td class="a">{name}</td><td class="b">{price}</td><td class="a">{group}</td></tr>',
        '<tr><td class="a">{name}</td></tr><tr><td class="b">{price}</td><td class="c">{group}</td></tr>',
    ],
)
def test_picks_join_one_record_where_none_was_discovered(call, row):
    studio = call(saved(f"<table>{''.join(row.format(**good) for good in GOODS[:2])}</table>"))
    for name, text in GOODS[0].items():
        studio.name(text, name)
    assert studio.records() == GOODS[:2]


def test_a_pick_after_a_dropped_row_joins_its_own_record(call):
    row = '<li class="repo"><a href="/{name}">{name}</a>{badge}<p>{price}</p></li>'
    rows = (row.format(**good, badge="<s>Archiv</s>" * (good is GOODS[0])) for good in GOODS)
    studio = call(saved(f"<ul>{''.join(rows)}</ul>"))
    studio.name("Apfel", "name")
    studio.do("dismiss", at=studio.at("Archiv"))
    studio.name(GOODS[3]["price"], "price")
    assert studio.table() == {name: [good[name] for good in GOODS[1:]] for name in ("name", "price")}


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


def test_the_list_behind_a_category_becomes_the_records(serve, call):
    def app(ask):
        if ask.path == "/":
            return "<ul>" + "".join(f'<li><a href="/c/{n}">{name}</a></li>' for n, name in enumerate(GROUPS)) + "</ul>"
        if not ask.path.startswith("/c/"):
            return None
        goods, page = (
            [good for good in GOODS if good["group"] == list(GROUPS)[int(ask.path[3:])]],
            int(ask.values.get("page", 1)),
        )
        rows = "".join(
            "<li><b>{name}</b> <i>{price}</i></li>".format(**good) for good in goods[2 * page - 2 : 2 * page]
        )
        return f"<ol>{rows}</ol>" + f'<a rel="next" href="?page={page + 1}">Weiter</a>' * (2 * page < len(goods))

    studio = call(serve(app).url)
    studio.name("Obst", "group")
    studio.do("follow", spot=studio.link("Obst"))
    assert studio.do("look", spot=studio.text("Apfel"))["mayList"]
    studio.name("Apfel", "name", lists_records=True)
    studio.name("10,50 €", "price")
    assert studio.table()["name"][:3] == ["Apfel", "Birne", "Lauch"]
    assert studio.records() == GOODS


def test_values_are_picked_in_a_json_answer(serve, call):
    def app(ask):
        page = int(ask.values.get("page", 1))
        answer = {"total": len(GOODS), "hits": GOODS[4 * page - 4 : 4 * page]}
        return Reply(json.dumps(answer), headers={"Content-Type": "application/json"}) if ask.path == "/api" else None

    studio = call(serve(app).url + "/api?page=1")
    for name, text in GOODS[0].items():
        studio.name(text, name)
    assert studio.records() == GOODS
    Path("answer.json").write_text(json.dumps({"hits": GOODS[:5]}))
    studio.do("open", source="answer.json")
    assert studio.table()["name"] == NAMES[:5]
