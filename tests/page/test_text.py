from random import Random

import pytest
import turbohtml

from pagelet.page import Page
from pagelet.page.tags import opaque_end
from pagelet.page.text import attribute_text, attribute_texts, markup_text, read_texts, squeeze
from pagelet.rules import Matcher, Span, parse


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Wireless <b>Acme</b> Mouse", "Wireless Acme Mouse"),
        ("<span>N</span>o one", "No one"),
        ("<h3>a</h3><P>b</P>c<Br/>d", "a b c d"),
        ("21,50&nbsp;€\r\n\u3000 &quot;x&quot;", '21,50 € "x"'),
        ("soft\xadware &shy;\u200b", "software"),
        ("&amp;nbsp; &amp;lt;", "&nbsp; &lt;"),
        ("1 < 2 <3 &#128; &#0;", "1 < 2 <3 € \ufffd"),
        ("&#" + "9" * 500 + ";", "\ufffd"),
        ("a<!-- <p> -->b<SCRIPT>'</p>'</script >c<?php ?>d<![if x]>e", "abcde"),
        ("a<script><!-- w('<SCRIPT src=x></script>'); b //--></script>c", "ac"),
        ("a<iframe src=x><p>Kein Rahmen</p></iframe>b<noembed>c</noembed><noframes><b>d</noframes>e", "abe"),
        ('a<img alt="x > y">b', "ab"),
        ("a<b title='cut off", "a"),
    ],
)
def test_text_is_what_a_reader_sees(html, text):
    assert markup_text(html.encode()) == text


def test_references_are_read_as_the_parser_reads_them():
    pieces = ["&", "&", "amp", "copy", "not", "in", "nbsp", "lt", ";", "=", "#", "x", "38", "9", " ", "é"]
    for seed in range(3000):
        random = Random(seed)
        source = "".join(random.choices(pieces, k=random.randint(1, 7)))
        element = turbohtml.parse(f'<p title="{source}">{source}</p>').select_one("p")
        assert attribute_text(source.encode()) == element.attr("title"), source
        assert markup_text(source.encode()) == " ".join(element.text.split()), source


@pytest.mark.parametrize("odd", [b"a\0b", b"<!-- open", b"<b title='", b"<script>", b"&am", b"\xc3", b""])
def test_no_text_spills_into_its_neighbours(odd):
    sources = [b" a ", odd, b"p;\xa9 -->'></script> c"]
    assert read_texts(sources) == [markup_text(source) for source in sources]
    assert attribute_texts(sources) == [attribute_text(source).strip() for source in sources]


def test_squeezing_leaves_no_white_space():
    assert squeeze(" a\xa0b\u200b\nc ") == "abc"


def test_scripts_and_frames_end_where_the_parser_ends_them():
    pieces = ["<script>", "</script>", "<script ", "<!--", "-->", "<!-->", "-", "<", ">", "a", "b", "</scripts>"]
    for seed in range(2000):
        random = Random(seed)
        name = random.choice(["script", "script", "iframe", "noembed", "noframes"])
        source = f"<div><{name}>{''.join(random.choices(pieces, k=random.randint(1, 8)))}</{name}><i>z</i>"
        content = turbohtml.parse(source).select_one(name).text
        page, start = Page(source), len(f"<div><{name}>")
        end = start + len(content)
        assert opaque_end(name.encode(), page.folded, start) == end, source
        assert markup_text(source.encode()) == markup_text(source[end:].encode()), source
        if "</script>a" in content:
            assert page.markup_context.until(0, start + content.index("</script>a") + 9) == end, source


@pytest.mark.parametrize("name", ["textarea", "style", "template", "iframe", "noembed", "script"])
@pytest.mark.parametrize("stray", ["</div>", "<div>", "<div class=item>"])
def test_a_stray_tag_in_raw_text_does_not_move_the_end_of_an_item(name, stray):
    def item(number):
        raw = f"<{name}>{stray}</{name}>" if number == 6 else ""
        return f"<div class=item><div>{'word ' * 50}{raw}</div>end{number}</div><hr><hr>"

    page = Page("".join(item(number).removesuffix("<hr><hr>" * (number == 6)) for number in range(10)))
    texts = Matcher(parse('Each(<div class="item">) Text'), {}).values(page, Span(-1, 0, len(page.data)))
    assert [text.split()[-1] for text in texts] == [f"end{number}" for number in range(10)]
