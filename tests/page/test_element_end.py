import pytest
import turbohtml
from support.markup import shown, value, values

from pagelet.page import Page
from pagelet.page.element_tree import Outline


@pytest.mark.parametrize(
    "html",
    [
        "<p id=x>a<div>b</div></p>",
        "<p id=x>a<b>b</b><p>c",
        "<p id=x>a<table><tr><td>b</table>",
        "<ul><li id=x>a<ul><li>b<li>c</ul>d<li>e</ul>",
        "<ul><li id=x><div>a<li>b</li></ul>",
        "<ul><li id=x>a<ul></li>b</ul>c</li>d</ul>",
        "<dl><dd id=x>a<dt>b</dl>",
        "<select><option id=x>a<option>b</select>",
        "<a id=x>a<a>b</a></a>",
        "<h2 id=x>a</h3>b",
        "<div id=x>a</p>b</div>c",
        "<div id=x><span>a</div>b</span>",
        "<span id=x><div>a</span>b</div></span>c",
        "<section><div id=x>a</section>b</div>",
        "<div id=x><table><tr><td>a </div>b</table>c</div>d",
        "<table><tr><td><div id=x>a<td>b</div></table>",
        "<table><tr><td><span id=x>a</td><td>b</span></table>",
        "<table><tr><td id=x>a<table><tr><td>b</td></tr></table>c<th>d</table>",
        "<table><tr id=x><td>a<!-- </tr> --><td>b</table><table><tr><td>c</td></tr></table>",
        "<table><tr><td><table><tr id=x><td>a</table>b</td></tr></table>",
        "<table><thead id=x><tr><td>a<tbody><tr><td>b</table>",
        "<table><thead><tr id=x><td>a</thead><tfoot><td>b</tr></table>",
        '<table id=x class="table"><tr><td title="</table>">a <b class=table>table</b></table>b',
        "<table><tr><td id=x><table-row>a</table-row></td><td>b</table>",
        "<svg><g id=x /><text>a</text></svg>",
        "<body id=x>a </body>b </html>c",
        "<div id=x>" + "<div>" * 30 + "a" + "</div>" * 30 + "b</div>c",
    ],
)
def test_an_element_ends_where_the_parser_ends_it(html):
    element = turbohtml.parse(f"<!doctype html>{html}").select_one("#x")
    text = shown(element)
    assert (value(f'SkipTo(<{element.tag} id="x">) Inside', html) or "") == text
    assert (value('SkipTo(<* id="x">) Inside', html) or "") == text


def test_the_outline_has_the_elements_that_rules_find():
    page = Page("<ul class='a b'><li>one <b>two</b><li><!-- no -->three</ul>")
    outline = Outline(page)
    assert [page.data[node.start : node.end] for node in outline.nodes[1:3]] == [b"one <b>two</b>", b"two"]
    assert [run.text for run in outline.runs] == ["one", "two", "three"]
    assert outline.nodes[0].classes == ["a", "b"]
    assert outline.holder(outline.runs[0].start, outline.runs[1].end) is outline.nodes[1]


@pytest.mark.parametrize(
    "odd",
    [
        "<div class=item><div>{0}</div></div><div class=banner>banner</div>",
        "<div class=item><div>{0}<!-- </div> --></div><div>more</div></div>",
        "<div class=item><div>{0}</div><!-- </div><div class=item> --></div>",
        "<div class=item><div>{0}<script>'<div>'</script></div></div>",
        "<div class=item><div>{0}</div><div class=item>inner</div></div>",
        "<div class=item><div>{0}{0}{0}{0}{0}{0}</div></div>",
        "<div class=item><div>{0}</div ></div >",
    ],
)
def test_an_odd_item_among_regular_ones_has_its_true_end(odd):
    regular = "<div class=item><div>{0}</div></div>" * 4
    html = f"<main>{regular}{odd}{regular}</main>".format("word " * 50)
    true = [shown(item) for item in turbohtml.parse(html).select("main > .item")]
    assert values('Each(<div class~="item">)', html) == true
