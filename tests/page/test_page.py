import codecs

import pytest
from support.markup import value, values

from pagelet.errors import PageError
from pagelet.page import Page


def declared(charset, text):
    return f'<meta charset="{charset}"><p class="x">{text}</p>'


@pytest.mark.parametrize(
    ("body", "charset", "text"),
    [
        (declared("utf-8", "東京 €5").encode(), None, "東京 €5"),
        (codecs.BOM_UTF8 + declared("latin1", "Größe").encode(), "latin1", "Größe"),
        (declared("utf-8", "東京 €5").encode("utf-16"), None, "東京 €5"),
        (codecs.BOM_UTF16_BE + declared("", "東京").encode("utf-16-be"), None, "東京"),
        (declared("Shift_JIS", "表示ソ").encode("shift_jis"), None, "表示ソ"),  # Their second bytes are backslashes.
        (declared("ISO-2022-JP", "七実").encode("iso2022_jp"), None, "七実"),  # Their bytes hold a `<`.
        (declared("iso-8859-1", "“€5”").encode("cp1252"), None, "“€5”"),
        (declared("windows-1252", "plain").encode(), None, "plain"),
        (declared("utf-8", "Цена").encode("cp1251"), "windows-1251", "Цена"),
        (declared("utf-8", "Größe").encode(), "no-such-charset", "Größe"),
        ('<p class="x">Größe</p>'.encode(), None, "Größe"),
        ('<p class="x">Die Größe für Häuser</p>'.encode("cp1252"), None, "Die Größe für Häuser"),
        (b'<meta charset=utf-8><p class="x">a\xffb</p>', None, "a\ufffdb"),
        (declared("shift_jis", "東京"), None, "東京"),
    ],
)
def test_text_is_the_same_in_any_encoding(body, charset, text):
    assert value('SkipTo(<p class="x">) Inside', Page(body, encoding=charset)) == text


def test_a_landmark_is_found_in_any_encoding():
    pages = [Page("<b>価格:</b> 5".encode(codec), encoding=codec) for codec in ("utf-8", "shift_jis", "euc-jp")]
    assert [value('SkipTo("価格:" </b>)', page) for page in pages] == ["5"] * 3


@pytest.mark.parametrize("body", [b"", b" \r\n", "", codecs.BOM_UTF8, codecs.BOM_UTF8 + b"\n"])
def test_an_empty_page_has_no_values_and_is_refused(body):
    assert values("Each(<p>)", Page(body)) == values("Text", Page(body)) == []
    with pytest.raises(PageError, match=r"^http://a\.test/ is empty\. Check"):
        Page(body, "http://a.test/").require_text()


@pytest.mark.parametrize("body", [b"%PDF-1.7\nabc", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 9, bytes(range(256))])
def test_a_binary_page_is_refused(body):
    with pytest.raises(PageError, match="binary file, not HTML"):
        Page(body).require_text()


def test_a_stray_control_character_does_not_make_a_page_binary():
    page = Page("<p>" + "word " * 50 + "\0</p>")
    page.require_text()
    assert value("Text Take(Alphabetic)", page) == "word"


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("", "https://a.test/dir/x"),
        ('<base href="https://b.test/p/">', "https://b.test/p/x"),
        ("<BASE\nHREF=/other/>", "https://a.test/other/x"),
        ('<base target=_top><base href="../"><base href="/second/">', "https://a.test/x"),
        ('<!-- <base href="/old/"> --><script>"<base href=/js/>"</script>', "https://a.test/dir/x"),
    ],
)
def test_links_start_from_the_base(head, expected):
    assert Page(head, "https://a.test/dir/page?q=1/2").absolute("x") == expected
