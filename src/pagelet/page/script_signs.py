"""Signs in a page's source that its content is elsewhere: built by scripts, or in a frame."""

import re

from pagelet.page.page import Page
from pagelet.page.text import markup_text
from pagelet.page.urls import is_web

_LITTLE_TEXT = 200  # Characters of text below which a page with a script is probably built by it.
_SCRIPT = re.compile(rb"<script(?![^<>]*type *= *.?application/(?:ld\+)?json)[ >]")


def has_scripts(page: Page) -> bool:
    return not page.is_document and _SCRIPT.search(page.folded) is not None


def looks_script_built(page: Page) -> bool:
    """Whether it has scripts, and little text or a table with only headings."""
    scripts = 0 if page.is_document else len(_SCRIPT.findall(page.folded))
    is_empty_table = b"<thead" in page.folded and b"<td" not in page.folded
    return bool(scripts) and (is_empty_table or len(markup_text(page.data)) < _LITTLE_TEXT * scripts**0.5)


def frame_urls(page: Page) -> list[str]:
    frames = page.parse().select("iframe[src], frame[src]") if b"frame" in page.folded else []
    found = (page.absolute(frame.attr("src") or "") for frame in frames)
    return list(dict.fromkeys(url for url in found if is_web(url) and url != page.url))
