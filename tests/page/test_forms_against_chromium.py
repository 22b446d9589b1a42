"""Random forms must make the request that Chromium makes."""

import random
import re
from html import escape

import pytest
from playwright.sync_api import sync_playwright
from support.loopback import Reply, serving

from pagelet.page import Page
from pagelet.page.forms.form import forms
from pagelet.page.urls import as_sent
from pagelet.web.browser.chromium import find_browser

pytestmark = pytest.mark.skipif(not find_browser(), reason="Chromium is not installed")

ENCODINGS = [
    "utf-8",
    "windows-1252",
    "koi8-u",
    "windows-1255",
    "shift_jis",
    "euc-jp",
    "iso-2022-jp",
    "gbk",
    "gb18030",
    "big5",
    "euc-kr",
]
TEXTS = ["", "a b", " a~*+&=% ", "x\ny", 'q"r', "é€ß", "①髙ｶﾞ", "¥a‾−", "中═十", "ўשלום", "한😀"]
NUMBERS = ["0", "7", "-3", "2.5", "0.1", "1e-1", "200", "1,000", "+4", " 5", ""]
VALUES = {
    **dict.fromkeys(["text", "search", "HIDDEN", "password", "unknown", "checkbox", "file", "reset"], TEXTS),
    **dict.fromkeys(["number", "range", "Range"], NUMBERS),
    **dict.fromkeys(["email", "url"], (" a@b.test , c@d.test ", "\nhttp://a.test/ ")),
    **dict.fromkeys(["radio", "Radio"], ("a", "b", "")),
    "color": ["#A0b1C2", "#abc", "12", ""],
    "date": ["2024-02-29", "2023-02-29", "dd/mm/yyyy"],
    "month": ["2024-02", "2024-13"],
    "week": ["2020-W53", "2021-W53"],
    "time": ["09:30", "09:30:00", "24:00", "9:30"],
    "datetime-local": ["2024-02-29 09:30:00", "2024-02-29T09:00:10", "2024-02-29"],
}
GROUPS = [
    *["{}"] * 8,
    "<fieldset disabled>{}</fieldset>",
    "<fieldset disabled><legend>{}</legend></fieldset>",
    "<fieldset disabled><legend></legend><legend>{}</legend></fieldset>",
    "<template>{}</template>",
    "<div dir=rtl>{}</div>",
    "<!-- </form> -->\r\n{}",
    "<script>'</form>'</script><b title='</form>'>{}</b>",
]
LAYOUTS = ["<form {}>{}</form>", "<table><form {}><tr><td>{}</td></tr></form></table>", "<div><form {}></div>{}</form>"]


def attributes(chance, **options):
    """Each attribute has a probability and its possible values."""
    chosen = {name: chance.choice(values) for name, (share, values) in options.items() if chance.random() < share}
    return " ".join(f'{name.replace("_", "-")}="{escape(value)}"' for name, value in chosen.items())


def control(chance):
    kind = chance.choice([*VALUES, "textarea", "select", "select", "select"])
    names = ["r"] if kind.lower() == "radio" else ["a", "b[]", "é c", "_charset_"]
    common = attributes(
        chance, name=(0.95, names), disabled=(0.1, [""]), form=(0.1, ["f", "none"]), multiple=(0.3, [""])
    )
    if kind == "select":
        options = "".join(
            chance.choice(["", "", "<optgroup>", "<optgroup disabled>"])
            + f"<option {attributes(chance, value=(0.5, TEXTS), selected=(0.3, ['']), disabled=(0.2, ['']))}>"
            + escape(chance.choice(TEXTS))
            for _ in range(chance.randrange(4))
        )
        return f"<select {common} {attributes(chance, size=(0.3, ['0', '1', '3', 'x', '01']))}>{options}</select>"
    common += " " + attributes(chance, dirname=(0.1, ["d"]), dir=(0.2, ["auto", "rtl"]))
    if kind == "textarea":
        return f"<textarea {common}>\n{escape(chance.choice(TEXTS))}</textarea>"
    limits = {"min": (0.5, NUMBERS), "max": (0.5, NUMBERS), "step": (0.5, [*NUMBERS, "any"])}
    return (
        f"<input type={kind} {common} {attributes(chance, value=(0.7, VALUES[kind]), checked=(0.7, ['']), **limits)}>"
    )


def form(chance):
    sending = {
        "action": (0.7, ["/go", "go?old=é#top", "../é//go", ""]),
        "method": (0.5, ["post", "POST", "put"]),
        "enctype": (0.5, ["multipart/form-data", "text/plain", "other"]),
    }
    overrides = {f"form{name}": (0.15, values) for name, (_, values) in sending.items()}
    own = attributes(chance, accept_charset=(0.2, ["bogus utf-8", "euc-jp,gbk", "utf-16"]), **sending)
    # Against the standard, Chromium mixes up text/plain if the form and its button differ in their method.
    overrides["formenctype"] = 0.15, ["multipart/form-data", "other"]
    if "text/plain" in own:
        del overrides["formmethod"]
    button = chance.choice(["<input type=submit {}>", "<button {}>Go</button>", "<input type=image {}>"])
    parts = [chance.choice(GROUPS).format(control(chance)) for _ in range(12)]
    parts.insert(
        chance.randrange(12),
        button.format(f"id=send {attributes(chance, name=(0.7, ['go']), value=(0.5, TEXTS), **overrides)}"),
    )
    return chance.choice(LAYOUTS).format(f"id=f novalidate target=sink {own}", "".join(parts)) + control(chance)


def without_boundary(body, content_type):
    kind, _, boundary = (content_type or "").partition("; boundary=")
    return kind, (body or b"").replace(boundary.encode(), b"") if boundary else body or b""


@pytest.fixture(scope="module")
def window():
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=find_browser(), args=flags).new_page()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_random_form_makes_chromiums_request(window, encoding):
    with serving(None) as site:
        for seed in range(6):
            html = "<link rel=icon href=data:,><iframe name=sink></iframe>" + form(random.Random(f"{encoding} {seed}"))
            body = html.encode("ascii", "xmlcharrefreplace")
            site.app = lambda ask, body=body: Reply(body, headers={"Content-Type": f"text/html; charset={encoding}"})
            window.goto(url := f"{site.url}/a/b?c=d")
            with window.expect_response(re.compile("")):
                window.evaluate("document.getElementById('send').click()")
            sent = site.asked[-1]
            ours = forms(Page(body, url, encoding))[0]
            request = ours.submit(button=ours.buttons[0])
            assert (request.method, as_sent(request.url)) == (sent.method, site.url + sent.target), html
            assert without_boundary(request.body, request.content_type) == without_boundary(
                sent.body, sent.headers["Content-Type"]
            ), html
