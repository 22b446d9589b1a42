import pickle

import pytest

import pagelet
from pagelet.api.wrapper import Wrapper
from pagelet.page import Page
from pagelet.page.urls import as_sent
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import FORMAT, WrapperFile
from pagelet.wrapper.type_conversion import Conversion

TITLE = Element(name="title", rules=("SkipTo(<h2>) Inside",))
PRICE = Element(name="price", rules=("SkipTo(<ins>) Inside", "SkipTo(<b>) Inside"))
TAGS = Element(name="tags", rules=("Each(<i>)", "Each(<u>)"), repeated=True)
DETAIL = Fanout(rules=("SkipTo(<a>) Attribute(href) Link",), children=(Element(name="vin", rules=("Text",)), TAGS))


def cars(*children, rules=("Each(<li>)",), beside=(), **options):
    listed = List(name="car", rules=rules, children=children, **options)
    return Extractor(Catalog(records="car", children=(*beside, Chain(children=(listed,)))))


@pytest.fixture(params=[1, 3], ids=["item by item", "in columns"])
def times(request):
    return request.param


def test_an_absent_field_is_none_and_no_other_value_moves(times):
    page = Page("<li><h2>A</h2><li><h2>B</h2><b>2</b>" * times + "</ul><b>9</b>")
    assert cars(TITLE, PRICE).extract(page) == [{"title": "A", "price": None}, {"title": "B", "price": "2"}] * times


def test_the_first_disjunct_that_gives_a_value_wins(times):
    page = Page("<li><b>9</b><ins>7</ins><i>a</i><u>x</u><li><ins> </ins><b>5</b><u>b</u><u>c</u>" * times)
    assert (
        cars(PRICE, TAGS).extract(page) == [{"price": "7", "tags": ["a"]}, {"price": "5", "tags": ["b", "c"]}] * times
    )


def test_items_of_several_iteration_rules_come_once_and_in_page_order():
    page = Page("<li><h2>A</h2></li><p><h2>x</h2><div><h2>B</h2></div><li><div><h2>C</h2></div></li>")
    records = cars(TITLE, rules=("Each(<div>)", "Each(<li>)")).extract(page)
    assert [record["title"] for record in records] == ["A", "B", "C"]


def test_an_item_without_its_usual_fields_is_no_record_and_its_link_is_not_followed(times):
    extractor = cars(TITLE, PRICE, DETAIL, usual=("title", "price"), quorum=2)
    page = Page("<li><h2>Ad</h2><a href=/ad></a><li><h2>A</h2><b>1</b><a href=/a></a>" * times, "http://a.test/")
    reading = extractor.read(page)
    assert [link.url for link in reading.links] == ["http://a.test/a"] * times
    assert extractor.records(reading.values) == [{"title": "A", "price": "1", "vin": None, "tags": []}] * times


def test_a_link_fills_its_own_record_in_catalog_order(times):
    extractor = cars(DETAIL, TITLE)
    reading = extractor.read(Page("<li><a href=/a></a><li><h2>B</h2>" * times, "http://a.test/"))
    link = reading.links[0]
    link.into.update(extractor.read(Page("<i>V1</i>"), link.fanout).values)
    first, second, *_ = extractor.records(reading.values)
    assert list(first.items()) == [("vin", "V1"), ("tags", ["V1"]), ("title", None)]
    assert second == {"vin": None, "tags": [], "title": "B"}
    assert reading.chain is extractor.catalog.children[0]


def test_inner_lists_have_their_own_lengths():
    offers = List(name="offers", rules=("Each(<p>)",), children=(PRICE,))
    page = Page("".join(f"<li><h2>A</h2>{'<p><b>1</b></p>' * count}" for count in (0, 1, 7)))
    assert [record["offers"] for record in cars(TITLE, offers).extract(page)] == [
        [{"price": "1"}] * n for n in (0, 1, 7)
    ]


def test_fields_of_the_page_and_of_outer_lists_are_handed_down():
    inner = List(name="car", rules=("Each(<li>)",), children=(PRICE,))
    makes = List(name="make", rules=("Each(<ul>)",), children=(TITLE, inner))
    catalog = Catalog(records="car", children=(Element(name="query", rules=("SkipTo(<h1>) Inside",)), makes))
    page = Page("<h1>q</h1><ul><h2>A</h2><li><b>1</b><li><b>2</b></ul><ul><h2>B</h2><li><b>3</b></ul>")
    found = [(record["query"], record["title"], record["price"]) for record in Extractor(catalog).extract(page)]
    assert found == [("q", "A", "1"), ("q", "A", "2"), ("q", "B", "3")]


def test_a_converted_zero_is_a_value(times):
    number = Element(name="price", rules=PRICE.rules, conversion=Conversion(type="number"))
    assert cars(number).extract(Page("<li><b>0</b><li>" * times)) == [{"price": 0}] * times


@pytest.mark.parametrize("body", [b"", b"<p>No results</p>", bytes(range(256))])
def test_a_page_without_the_fields_has_no_records(body):
    assert cars(TITLE).extract(Page(body)) == []
    assert Extractor(Catalog(children=(TITLE, TAGS))).extract(Page(body)) == []


def test_one_page_leaves_no_trace_on_the_next():
    extractor = cars(Element(name="price", rules=('SkipTo(<b class~="p">) Inside',)), rules=("EachFrom(<li>)",))
    pages = ['<li><b class="p"', '<li><b class="p" id=a>1</b>', '<li><!--<b class="p" id=a>0</b>--><b class=p>2</b>']
    assert [extractor.extract(Page(html)) for html in pages] == [[], [{"price": "1"}], [{"price": "2"}]]


def test_a_wrapper_that_has_run_can_be_pickled():
    wrapper, page = Wrapper(WrapperFile(format=FORMAT, catalog=cars(TITLE).catalog)), Page("<li><h2>A</h2>" * 3)
    records = wrapper.extract(page)
    assert (
        pickle.loads(pickle.dumps(wrapper)).extract(pickle.loads(pickle.dumps(page))) == records == [{"title": "A"}] * 3
    )


@pytest.mark.parametrize(
    ("href", "sent"),
    [("a  b{}.pdf", "a%20%20b{}.pdf"), ("資料\u3000{}.pdf", "%E8%B3%87%E6%96%99%E3%80%80{}.pdf"), (" t/\n{} ", "t/{}")],
)
def test_white_space_inside_a_link_is_treated_as_a_browser_treats_it(href, sent):
    rows = "".join(f'<li><a href="{href.format(n)}">Minutes {n}</a> <i>{n + 2} pages</i></li>' for n in range(50))
    page, wanted = (
        Page(f"<ul>{rows}</ul>", "http://town.test/"),
        [f"http://town.test/{sent.format(n)}" for n in range(50)],
    )
    wrapper = pagelet.learn([(page, [{"title": "Minutes 0", "file": wanted[0]}])])
    assert [as_sent(record["file"]) for record in wrapper.extract(page)] == wanted
    single = Page(f'<h1>Minutes</h1><a href="{href.format(7)}">Download</a>', page.url)
    assert as_sent(pagelet.learn([(single, {"file": wanted[7]})]).extract(single)[0]["file"]) == wanted[7]
