"""A list of records is told from one record's own page."""

import pytest

from pagelet import Page
from pagelet.discovery.page_type import is_listed, is_sole_result
from pagelet.learning.examples import example_of
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import Outline

NAMES = ["Copper Kettle", "Oak Stool", "Linen Apron", "Iron Skillet", "Clay Teapot", "Wool Blanket"]
CARDS = [f'<li><a href="/{n}">{name}</a> <b>Price:</b> <i>£{n + 20}</i></li>' for n, name in enumerate(NAMES)]
FACTS = {"Maker": "Hob & Co", "Weight": "2 kg", "Colour": "Brown", "Height": "21 cm", "Origin": "Wales"}
SPECS = "".join(f'<tr><th>{label}</th><td><a href="/f">{value}</a></td></tr>' for label, value in FACTS.items())
KETTLE = {"name": "Copper Kettle", "price": "£20"}


def listed(body, example, title="Shop", query=""):
    page = Page(f"<title>{title}</title><body>{body}</body>", f"http://shop.test/{query}")
    return is_listed(Parent.of(Outline(page)), example_of(example))


@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("example", [KETTLE, {"name": "Copper Kettle"}, {"price": "£20"}])
def test_a_list_is_one_however_short(count, example):
    assert listed(f"<h1>Results</h1><ul>{''.join(CARDS[:count])}</ul>", example)


def test_a_list_may_have_what_was_searched_for_in_its_title():
    assert listed(f"<ul>{''.join(CARDS)}</ul>", KETTLE, "Results for copper kettle", "?q=copper+kettle")


def test_records_need_no_element_of_their_own():
    runs = (f'<h3><a href="/{n}">{name}</a></h3><p>£{n + 20}</p><small>Lot {n}</small>' for n, name in enumerate(NAMES))
    assert listed("".join(runs), KETTLE | {"lot": "Lot 0"})


@pytest.mark.parametrize("example", [{"weight": "2 kg"}, {"weight": "2 kg", "colour": "Brown"}])
def test_a_table_of_labels_and_values_is_no_list(example):
    assert not listed(f"<h1>Copper Kettle</h1><table>{SPECS}</table>", example)


@pytest.mark.parametrize(("heading", "title"), [("h1", "Shop"), ("h2", "Copper Kettle | Shop")])
def test_a_record_with_a_trail_and_recommendations_is_no_list(heading, title):
    trail = "".join(f'<li><a href="/">{step}</a></li>' for step in ("Home", "Kitchen", "Copper Kettle"))
    body = f"<ol>{trail}</ol><{heading}>Copper Kettle</{heading}><p>£20</p><ul>{''.join(CARDS[1:])}</ul>"
    assert not listed(body, KETTLE, title)
    assert not listed(body, {"name": "Copper Kettle"}, title)


PROSE = "<p>A kettle of hammered copper, lined with tin, that sings when the water boils.</p>"
OWN = f"<p><span>£20</span> <span>Wales</span></p>{PROSE * 3}"


@pytest.mark.parametrize(
    "body",
    [
        f"<div><h2>Facts</h2><p>£20</p><p>Wales</p></div><div><h2>About</h2>{PROSE}</div><div><h2>Care</h2>{PROSE}</div>",
        "<table><tr><td>Price<td>£20<tr><td>From<td>Wales</table><table><tr><td>By<td>Hob<tr><td>Hue<td>Red</table>",
        OWN + "".join(f'<li><a href="/{n}">{name}</a> <i>£2{n}</i> <b>Wales</b></li>' for n, name in enumerate(NAMES)),
    ],
    ids=["boxes", "tables", "similar records"],
)
def test_a_record_is_no_list_when_the_example_leaves_out_its_title(body):
    assert not listed(f"<h1>Copper Kettle</h1>{body}", {"price": "£20", "origin": "Wales"})


def test_a_list_may_have_a_price_in_one_record_only():
    unpriced = "".join(card.replace("£", "Sold in 20") for card in CARDS[1:])
    assert listed(f"<ul>{CARDS[0]}{unpriced}</ul>", KETTLE)


BOX = '<form><input name="q" value="copper"></form>'


@pytest.mark.parametrize(
    ("body", "searched", "expected"),
    [
        (f"<p>1 result</p><ul>{CARDS[0]}</ul>", False, True),
        (f"{BOX}<ul>{CARDS[0]}</ul>", False, True),
        (f"<ul>{CARDS[0]}</ul>", True, True),
        (f"<ul>{CARDS[0]}</ul>", False, False),
        (f"{BOX}<h2>Copper Kettle</h2><p>£20</p>", True, False),
        (f'{BOX}<p>1 result</p><h1><a href="/0">Copper Kettle</a></h1><p>£20</p>', True, False),
    ],
)
def test_a_sole_result_is_told_from_a_records_own_page(body, searched, expected):
    page = Parent.of(Outline(Page(f"<title>Shop</title><body>{body}</body>", "http://shop.test/?q=copper")))
    assert is_sole_result(page, example_of(KETTLE), searched=searched) is expected
