"""Records that have no element of their own, or are not all in one container, each learned from one example."""

import pytest

import pagelet

BOATS = [
    ("Silbermöwe", "03.05.2024", "Husum", "41"),
    ("Alte Liebe", "17.06.2023", "Kiel", "208"),
    ("Nordwind zwei", "29.01.2025", "Emden", "7"),
    ("Kranich", "08.11.2022", "Wismar", "96"),
    ("Stern des Südens", "21.09.2024", "Bad Doberan", "350"),
    ("Flunder", "12.02.2021", "Leer", "18"),
    ("Grauer Reiher", "30.07.2025", "Stade", "63"),
]
RECORDS = [{"name": name, "date": date, "port": port} for name, date, port, _ in BOATS]


def rows(template, boats=BOATS):
    return [template.format(name=name, date=date, port=port, id=number) for name, date, port, number in boats]


def joined(template, boats=BOATS, between=""):
    return between.join(rows(template, boats))


def html(body):
    menu = '<nav><a href="#start">Start</a> <a href="#hilfe">Hilfe</a></nav>'
    return f'<!doctype html><meta charset="utf-8"><title>Register</title>{menu}<main>{body}</main>'


@pytest.fixture
def taught(tmp_path):
    """Gives the wrapper that is taught on a saved page, and its records there."""

    def run(body, example):
        (tmp_path / "page.html").write_text(html(body))
        wrapper = pagelet.teach(tmp_path / "page.html", example)
        return wrapper, wrapper.extract(pagelet.Page(html(body).encode()))

    return run


def thread(template):
    first, second, third, *rest = rows(template)
    replies = f"<ul><li>{second}<ul><li>{third}</li></ul></li></ul>"
    return f"<ul><li>{first}{replies}</li>{''.join(f'<li>{post}</li>' for post in rest)}</ul>"


FACTS = '<a href="/b/{id}">{name}</a> <time>{date}</time> <i>{port}</i>'
CARD = '<div class=boot><h3 class=n><a href="/b/{id}">{name}</a></h3><p class=d>{date}</p><p class=h>{port}</p></div>'
CELLS = "<td>{name}</td><td>{date}</td><td>{port}</td>"
HEADINGS = "<th>Name</th><th>Seit</th><th>Hafen</th>"
LAYOUTS = {
    "lines that begin with text": f"<p>{joined('{date} - <a href=/b/{id}>{name}</a> ({port})', between='<br>')}</p>",
    "lines with no markup": f"<p>{joined('{date} / {name} / {port}', between='<br>')}</p>",
    "lines in several paragraphs": "".join(
        f"<h3>Teil {number}</h3><p>{joined('{date}: <b>{name}</b> <i>{port}</i>', part, '<br>')}</p>"
        for number, part in enumerate((BOATS[:2], BOATS[2:3], BOATS[3:]))
    ),
    "blocks between empty lines": f"<div>{joined('{name}<br>{date}<br>{port}', between='<br><br>')}</div>",
    "blocks between rules": f"<h1>Boote</h1>{joined('{name}<br><b>{port}</b><br>{date}', between='<hr>')}",
    "a listing in pre": "<pre>" + joined('<a href="{id}.pdf">{name}</a>  {date}  {port}\n') + "</pre>",
    "a grid of like cells": f"<div>{joined('<div>{name}</div><div>{date}</div><div>{port}</div>')}</div>",
    "two like rows": f"<table>{joined('<tr><td>{name}<td>{date}</tr><tr><td>{port}<td>-</tr>')}</table>",
    "two records in a row": f"<table><tr>{HEADINGS * 2}</tr>"
    + "".join(f"<tr>{joined(CELLS, BOATS[at : at + 2])}</tr>" for at in (0, 2, 4, 6))
    + "</table>",
    "a grid with a row for each field": "<table>"
    + "".join(
        f"<tr>{joined(cell, BOATS[at : at + 3])}</tr>"
        for at in (0, 3, 6)
        for cell in ("<td class=n>{name}</td>", "<td>{date}</td>", "<td>{port}</td>")
    )
    + "</table>",
    "a wide second row": "<table>"
    + joined("<tr><td>{date}</td><td>{name}</td></tr><tr><td colspan=2>{port}</td></tr>")
    + "</table>",
    "striped rows of cards": "".join(
        f'<div class="{kind}">{joined(CARD, BOATS[at : at + 3])}</div>'
        for at, kind in ((0, "reihe odd first"), (3, "reihe even"), (6, "reihe odd last"))
    ),
    "a lead item": joined(CARD, BOATS[:1]).replace("h3", "h2")
    + f'<h2>Weitere</h2><div class="rest">{joined(CARD, BOATS[1:])}</div>',
    "two lines each": f"<p>{joined('* {date} {port}<br><a href=/b/{id}>{name}</a><br>')}</p>",
    "a thread": thread(FACTS),
    "a thread of articles": thread(f'<article class="post">{FACTS}</article>'),
    "like items in a sidebar": f"<ul>{joined(f'<li>{FACTS}</li>')}</ul>"
    f"<aside><ul>{joined(f'<li>{FACTS}</li>', [('Anker', '01.01.2020', 'Ulm', '1')] * 3)}</ul></aside>",
}


@pytest.mark.parametrize("example", [0, 2])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_record_is_found(taught, layout, example):
    assert taught(LAYOUTS[layout], RECORDS[example])[1] == RECORDS


ONE_VALUE = {
    "a table with headings": f"<table><tr>{HEADINGS}</tr>{joined(f'<tr>{CELLS}</tr>')}</table>",
    "a table with none": f"<table>{joined('<tr><td>{id}<td>{name}<td>{date}</tr>')}</table>",
    "rows of links": f"<ul>{joined('<li><a href=/b/{id}>{name}</a> <a href=/edit/{id}>Ändern</a></li>')}</ul>",
    "a grid of like cells": LAYOUTS["a grid of like cells"],
    "a grid of names": "<table>"
    + "".join(f"<tr>{joined('<td><a href=/b/{id}>{name}</a></td>', BOATS[at : at + 2])}</tr>" for at in (0, 2, 4, 6))
    + "</table>",
}


@pytest.mark.parametrize("layout", ONE_VALUE)
def test_one_value_gives_its_column_and_no_other(taught, layout):
    assert taught(ONE_VALUE[layout], {"name": BOATS[2][0]})[1] == [{"name": name} for name, *_ in BOATS]


@pytest.mark.parametrize(
    "headings",
    [
        '<tr bgcolor="#999"><td>Name</td><td>Hafen</td></tr>',
        "<tr><td><b><span>Name</span></b></td><td><b><span>Hafen</span></b></td></tr>",
    ],
)
def test_column_headings_over_words_are_known_by_their_style(taught, headings):
    expected = [{"name": name, "port": port} for name, _, port, _ in BOATS]
    body = headings + joined("<tr><td>{name}</td><td>{port}</td></tr>")
    assert taught(f"<table>{body}</table>", expected[1])[1] == expected


def test_a_record_may_hold_the_heading_of_those_after_it(taught):
    items = rows("<a href=/b/{id}>{name}</a><i>{port}</i>")
    body = "".join(f"<li>{f'<span class=t>{BOATS[at][1]}</span>' * (at % 3 == 0)}{items[at]}</li>" for at in range(7))
    expected = [record | {"date": BOATS[at // 3 * 3][1]} for at, record in enumerate(RECORDS)]
    assert taught(f"<ul>{body}</ul>", expected[1])[1] == expected


def test_a_picture_with_no_caption_is_a_record():
    captions = [None if at == 3 else boat[0] for at, boat in enumerate(BOATS)]
    expected = [{"image": f"http://boats.test/{at}.jpg", "name": name} for at, name in enumerate(captions)]
    body = "".join(
        f'<figure><img src="{image}">{f"<figcaption>{name}</figcaption>" if name else ""}</figure>'
        for image, name in map(dict.values, expected)
    )
    page = pagelet.Page(html(body).encode(), url="http://boats.test/")
    assert pagelet.learn([(page, expected[:1])]).extract(page) == expected


def test_column_headings_that_recur_are_no_records(taught):
    headings = "<tr><td>Name</td><td>Hafen</td></tr>"
    body = "".join(
        headings + joined("<tr><td>{name}</td><td>{port}</td></tr>", part) for part in (BOATS[:4], BOATS[4:])
    )
    expected = [{"name": name, "port": port} for name, _, port, _ in BOATS]
    assert taught(f"<table>{body}</table>", expected[0])[1] == expected


SIZES = {"Segler": BOATS[:3], "Kutter": BOATS[3:4], "Fähren": BOATS[4:]}
GROUPINGS = {
    "an item with a further class": ('<li class="e an">{}</li>{}', '<li class="e">{name}<b>{date}</b></li>', "ul"),
    "the cell beside the list": ("<tr><td>{}</td><td><ul>{}</ul></td></tr>", f"<li>{FACTS}</li>", "table"),
    "lines that begin with text": ("<b>{}</b><br>{}<br>", "{date} <a href=/b/{id}>{name}</a><br>", "div"),
    "terms with more text": (
        "<h3>{}</h3><dl>{}</dl>",
        "<dt><b>{date}</b> Nr. {id}</dt><dd><div>{name}</div><p>Liegt in {port}</p></dd>",
        "div",
    ),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_records_get_their_groups_heading(taught, grouping):
    group, item, tag = GROUPINGS[grouping]
    body = "".join(group.format(kind, joined(item, boats)) for kind, boats in SIZES.items())
    expected = [{"kind": kind, "name": boat[0], "date": boat[1]} for kind, boats in SIZES.items() for boat in boats]
    assert taught(f"<{tag}>{body}</{tag}>", expected[0])[1] == expected


def test_a_heading_over_two_records_among_headings_over_one(taught):
    days = [BOATS[:1], BOATS[1:2], BOATS[2:4], *([boat] for boat in BOATS[4:])]
    body = "".join(f"<div><h2>Tag {boats[0][3]}</h2><div>{joined(CARD, boats)}</div></div>" for boats in days)
    expected = [{"day": f"Tag {boats[0][3]}", "name": boat[0], "port": boat[2]} for boats in days for boat in boats]
    assert taught(body, expected[0])[1] == expected


def test_an_inner_list_leaves_out_the_item_that_names_its_record(taught):
    group, item, _ = GROUPINGS["an item with a further class"]
    body = "".join(group.format(kind, joined(item, boats)) for kind, boats in SIZES.items())
    expected = [
        {"kind": kind, "boats": [{"name": boat[0], "date": boat[1]} for boat in boats]} for kind, boats in SIZES.items()
    ]
    assert taught(f"<ul>{body}</ul>", expected[0])[1] == expected


def test_a_record_may_be_a_heading_row_with_the_rows_under_it(taught):
    row = "<tr><td>{name}</td><td>{date}</td></tr>"
    body = "".join(f"<tr><th colspan=2>{kind}</th></tr>{joined(row, boats)}" for kind, boats in SIZES.items())
    expected = [
        {"kind": kind, "boats": [{"name": boat[0], "date": boat[1]} for boat in boats]} for kind, boats in SIZES.items()
    ]
    assert taught(f"<table>{body}</table>", expected[0])[1] == expected


def test_like_items_in_a_second_kind_of_container_raise_a_doubt(taught):
    body = f"<div class=a>{joined(CARD, BOATS[:5])}</div><h2>Tipps</h2><div class=b>{joined(CARD, BOATS[5:])}</div>"
    wrapper, _ = taught(body, RECORDS[0])
    assert (wrapper.doubts[0].field, wrapper.doubts[0].near.text) == (None, BOATS[5][1])


def test_items_that_every_page_has_outside_its_list_are_no_records():
    popular = f"<section><h2>Beliebt</h2><div>{joined(CARD, BOATS[5:])}</div></section>"
    first, second = (
        pagelet.Page(html(f"<div>{joined(CARD, part)}</div>{popular}").encode()) for part in (BOATS[:3], BOATS[3:5])
    )
    assert pagelet.learn([(first, RECORDS[:1])], [second]).extract(second) == RECORDS[3:5]


def test_a_record_that_links_as_the_others_do_may_lack_a_value_with_no_doubt(taught):
    cards = rows('<li><a href="/boot/{id}">{name}</a><b>{date}</b></li>')
    cards[3] = cards[3].replace(f"<b>{BOATS[3][1]}</b>", "")
    wrapper, found = taught(f"<ul>{''.join(cards)}</ul>", {"name": BOATS[0][0], "date": BOATS[0][1]})
    assert (len(found), wrapper.doubts) == (len(BOATS), [])
