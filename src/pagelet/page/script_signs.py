"""Signs in a page's source that its content is elsewhere: built by scripts, or in a frame."""

import re

from pagelet.page.page import Page
from pagelet.page.text import markup_text
from pagelet.page.urls import is_web

_LITTLE_TEXT = 200  # Characters of text below which a page with a script is probably built by it.
_SCRIPT = re.compile(rb"<script(?![^<>]*type *= *.?application/(?:ld\+)?json)[ >]")
_MAIN = "main, [role=main], #root, #app, #__next, app-root"
_MAY_LOAD = re.compile(rb"<script[^<>]* src *=|scroll|intersectionobserver")


def may_load_on_scroll(page: Page) -> bool:
    return has_scripts(page) and _MAY_LOAD.search(page.folded) is not None


def has_scripts(page: Page) -> bool:
    return not page.is_document and _SCRIPT.search(page.folded) is not None


def looks_script_built(page: Page) -> bool:
    """Whether it has scripts, and little text in all or in its main element, or a table with only headings."""
    if not has_scripts(page):
        return False
    return (
        (b"<thead" in page.folded and b"<td" not in page.folded)
        or len(markup_text(page.data)) < _LITTLE_TEXT * len(_SCRIPT.findall(page.folded)) ** 0.5
        or any(len(markup_text(main.html.encode())) < _LITTLE_TEXT / 2 for main in page.parse().select(_MAIN))
    )


def frame_urls(page: Page) -> list[str]:
    frames = page.parse().select("iframe[src], frame[src]") if b"frame" in page.folded else []
    found = (page.absolute(frame.attr("src") or "") for frame in frames)
    return list(dict.fromkeys(url for url in found if is_web(url) and url != page.url))
