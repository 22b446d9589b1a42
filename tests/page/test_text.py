from random import Random

import pytest
import turbohtml

from pagelet.page.text import attribute_text, attribute_texts, markup_text, read_texts, squeeze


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
