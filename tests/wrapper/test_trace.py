import pytest

from pagelet.page import Page
from pagelet.wrapper.catalog import Catalog, Element, Fanout, List
from pagelet.wrapper.explain import explain
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.trace_spans import compile_nodes, trace

TITLE = Element(name="title", rules=("SkipTo(<h2>) Inside",))
PRICE = Element(name="price", rules=("SkipTo(<b>) Inside",))
OFFERS = List(name="offers", rules=("Each(<p>)",), children=(PRICE,))
DETAIL = Fanout(rules=("SkipTo(<a>) Attribute(href) Link",), children=(Element(name="vin", rules=("Text",)),))
PAGE = Page(
    "<ul><li><h2>Advert</h2><p>Buy</p></li>\n"
    "<li><h2>Golf</h2><p>From</p><p><b>1</b></p><p>only</p></li>\n"
    "<li><a href=/3>more</a></li></ul>",
    "http://example.test/",
)


def cars(*children, **quorum):
    return Catalog(records="car", children=(List(name="car", rules=("Each(<li>)",), children=children, **quorum),))


@pytest.mark.parametrize("most_items", [None, 3])
@pytest.mark.parametrize(
    ("catalog", "records"),
    [
        (cars(TITLE, PRICE), [True, True, False]),
        (cars(TITLE, PRICE, usual=("title", "price"), quorum=2), [False, True, False]),
        (cars(TITLE, OFFERS, usual=("offers",)), [False, True, False]),
        (cars(PRICE, DETAIL), [False, True, True]),
        (cars(PRICE, DETAIL, usual=("price",)), [False, True, False]),
    ],
)
def test_the_trace_and_the_extractor_agree_on_which_items_are_records(catalog, records, most_items):
    (match,) = trace(compile_nodes(catalog.children, {}), PAGE, most_items)
    assert [item.is_record for item in match.items] == records
    assert len(match.hits) == len(Extractor(catalog).extract(PAGE)) == sum(records)


def test_explain_numbers_only_the_items_that_are_records():
    explanations = explain(cars(TITLE, PRICE, usual=("price",)), PAGE)
    assert explanations[0].values == ("1 items, and 2 skipped for too few fields",)
    assert [(entry.where, entry.values) for entry in explanations if entry.field == "title"] == [
        ("skipped item at line 1, column 5", ("Advert",)),
        ("car 1", ("Golf",)),
        ("skipped item at line 3, column 1", ()),
    ]
