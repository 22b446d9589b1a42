"""The steps that leave the item: table cells by grid position, ancestors, and what stands before it."""

import pytest

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.rules import Matcher, Span, parse
from pagelet.wrapper.catalog import Catalog, Element, List
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.trace_spans import compile_nodes, trace


def column(html, items, rule):
    """The rule's value in each item, on which the matcher, the extractor and the trace must agree."""
    page = Page(html)
    values = [Matcher(parse(rule)).value(page, span) for span in Matcher(parse(items)).spans(page, Span.of(page))]
    node = List(name="item", rules=(items,), children=(Element(name="value", rules=(rule,)),), quorum=0)
    assert [record["value"] for record in Extractor(Catalog(records="item", children=(node,))).extract(page)] == values
    (traced,) = trace(compile_nodes((node,), {}), page)
    assert [next((hit.value for hit in item.matches[0].hits), None) for item in traced.items] == values
    return values


SPANS = """<table><tbody><tr><td rowspan=2>a<td colspan="2">b<td rowspan=0>c
<tr><td>d<td><table><td>e</table><tr><th>f<td rowspan=9 colspan=0>g<td>h</tbody><tbody><tr><td>i<td>j</table>"""


@pytest.mark.parametrize(
    ("number", "expected"),
    [(1, "aafi"), (2, "bdgj"), (3, ["b", "e", "h", None]), (4, ["c", "c", "c", None]), (5, [None] * 4)],
)
def test_a_spanning_cell_is_in_every_slot_of_its_row_group(number, expected):
    assert column(SPANS, "Each(<tr>)", f"Column({number})") == list(expected)


def test_records_in_columns_are_read_by_row_label_or_offset():
    html = """<table><tr><td></td><th>A</th><th>B</th><th>C</th></tr>
    <tr><th>Net price</th><td>0</td></tr><tr><th>Price</th><td colspan=2>1</td><td>2</td></tr></table>"""
    items = "SkipTo(<tr>) Inside EachColumn(2)"
    assert column(html, items, "Text") == ["A", "B", "C"]
    assert column(html, items, 'Row(^"Price" </th>)') == ["1", "1", "2"]
    assert column(html, items, "Row(1)") == ["0", None, None]
    assert column(html, items, "Row(-1)") == [None] * 3


def test_a_heading_holds_until_the_next_one_of_an_outer_level():
    html = "<p>0</p><h2>A</h2><h3>x</h3><p>1</p><!-- <h3>no</h3> --><p>2</p><h2>B</h2><p>3</p><h3>y</h3><p>4</p>"
    assert column(html, "Each(<p>)", "Before BackTo(<h2>) Inside") == [None, "A", "A", "B", "B"]
    assert column(html, "Each(<p>)", "Before BackTo(<h2>) BackTo(<h3>) Inside") == [None, "x", "x", None, "y"]


def test_ancestors_are_found_outwards():
    html = "<ul><li>A<ul><li>x<ul><li><i>1</i><li><i>2</i></ul><li>y<ul><li><i>3</i></ul></ul></ul>"
    assert column(html, "Each(<i>)", "Ancestor(<li>) Ancestor(<li>) StopAt(<ul>)") == ["x", "x", "y"]
    assert column(html, "Each(<i>)", "Ancestor(<table>)") == [None] * 3


@pytest.mark.parametrize("rule", ["Column", "Column(<td>)", "Row", "Before(<h2>)", 'Ancestor("x")', "Text Before"])
def test_a_misused_step_is_refused(rule):
    with pytest.raises(WrapperError):
        Matcher(parse(rule))
