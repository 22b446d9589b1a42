"""Markers that identify a site's pages, and the total number of results that they state."""

import re
from html import unescape

from pagelet.page import Page
from pagelet.wrapper.soft_errors import soft_errors_in_markup, soft_errors_in_text
from pagelet.wrapper.stored_struct import Stored

NUMBER = r"\d{1,3}(?:[,.'’]\d{3})+(?!\d)|\d+"
TOTAL = "{total}"
_HEDGE = re.compile(r"(?i)(?:\b(?:about|around|approx\w*\.?|over|than|least|up to|top|first|ca\.|etwa|environ)|~|>) ?$")
_SPACED_THOUSANDS = re.compile(r"(\d)[ \xa0\u2009\u202f](?=\d{3}(?!\d))")
_MARKUP = re.compile(rb"(?is)<!--.*?(?:-->|\Z)|<(script|style|select|template)\b.*?(?:</\1|\Z)[^<>]*>?|<[/!a-z][^<>]*>")


class SiteMarkers(Stored, frozen=True, kw_only=True):
    total: str | None = None  # The words around the stated total: "# - # of {total}", where # is any number.
    # Markup fragments that the site's own pages have, with or without records, and a challenge page lacks.
    result_frame: tuple[str, ...] = ()
    detail_frame: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()  # Soft errors that good pages also match, as when each has a login form.


def page_text(page: Page) -> str:
    """The page's text, roughly, without the cost of a tree."""
    text = unescape(_MARKUP.sub(b"\n", page.data).decode(errors="replace"))
    return " ".join(_SPACED_THOUSANDS.sub(r"\1", text).split())


def apparent_soft_errors(page: Page) -> list[str]:
    return soft_errors_in_text(page_text(page)) + soft_errors_in_markup(page)


def stated_total(phrase: str, text: str) -> int | None:
    """The one exact number that stands where `phrase` has {total}. An estimate is none."""
    before, _, after = (re.escape(part).replace(r"\#", f"(?:{NUMBER})") for part in phrase.partition(TOTAL))
    found = {
        to_number(match["total"])
        for match in re.finditer(rf"(?i)(?<![\w,.]){before}(?P<total>{NUMBER}){after}(?![\w+])", text)
        if not _HEDGE.search(text[max(0, match.start("total") - 20) : match.start("total")])
    }
    return found.pop() if len(found) == 1 else None


def to_number(digits: str) -> int:
    return int(re.sub(r"\D", "", digits)[:18])


def frame_of(pages: list[Page], most: int = 16) -> tuple[str, ...]:
    """The template: attributes that each page has exactly once. Those of records and rows occur more often."""
    pattern = rb"""\b(?:id|class|action|role)=(?:"[^"<>?;]{1,60}"|'[^'<>?;]{1,60}'|[\w/-]{1,60})|<title>[A-Za-z]{3,}"""
    distinct = list(dict.fromkeys(re.findall(pattern, pages[0].data)))
    # The template is at the top and the bottom of a page.
    outer = distinct if len(distinct) <= 4 * most else distinct[: 3 * most] + distinct[-most:]
    once = [fragment for fragment in outer if all(page.data.count(fragment) == 1 for page in pages)]
    return tuple(fragment.decode(errors="replace") for fragment in once[:: -(-len(once) // most) or 1])


def has_frame(page: Page, template: tuple[str, ...]) -> bool:
    """A quarter is enough, since a page with no results also lacks the table, the pager and the sorting links."""
    return 4 * sum(fragment.encode() in page.data for fragment in template) >= len(template)
