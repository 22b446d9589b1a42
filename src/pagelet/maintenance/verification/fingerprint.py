"""Compares a page's markup and text with the site's template."""

import re

from pagelet.maintenance.verification.value_context import DIGITS, NAMES
from pagelet.maintenance.verification.value_patterns import digest
from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.rules import Span
from pagelet.wrapper.profile import PageProfile

FAMILIAR = 0.3  # The least share of the template's markup or phrases that a page of the same site has.
SURELY_FAMILIAR = 0.5

_FRAGMENT = re.compile(
    rb"""\b(?:id|class|action|role)=(?:"[^"<>?;]{1,60}"|'[^'<>?;]{1,60}'|[\w/-]{1,60})|<title>[A-Za-z]{3,}"""
)
_PHRASE = re.compile(rb">([^<>{}=;]{4,200})<")


def phrases_in(page: Page, start: int = 0, end: int | None = None) -> list[str]:
    """The page's short texts, without duplicates."""
    found = dict.fromkeys(map(bytes.strip, _PHRASE.findall(page.folded, start, len(page.data) if end is None else end)))
    return [text.decode(errors="replace") for text in found if 4 <= len(text) <= 60]


def names_in(page: Page, span: Span) -> dict[str, int]:
    """The span's classes and ids, as in `td.price` and without digits, each with its first offset."""
    names: dict[str, int] = {}
    for found in NAMES.finditer(page.folded, span.opening, span.end):
        tag = page.folded[page.folded.rfind(b"<", 0, found.start()) + 1 : found.start()][:20].partition(b" ")[0]
        for name in b"".join(found.groups(b"")).translate(None, DIGITS).decode(errors="replace").split():
            names.setdefault(f"{tag.decode(errors='replace')}.{name}", found.start())
    return names


def frame_of(pages: list[Page], most: int = 16) -> tuple[str, ...]:
    """The template: attributes that each page has exactly once. Those of records and rows occur more often."""
    distinct = list(dict.fromkeys(_FRAGMENT.findall(pages[0].data)))
    # The template is at the top and the bottom of a page.
    outer = distinct if len(distinct) <= 4 * most else distinct[: 3 * most] + distinct[-most:]
    once = [fragment for fragment in outer if all(page.data.count(fragment) == 1 for page in pages)]
    return tuple(fragment.decode(errors="replace") for fragment in once[:: -(-len(once) // most) or 1])


def share_of(fragments: tuple[str, ...], page: Page) -> float:
    """The share of these markup fragments that the page has, or 1 if there are none."""
    return sum(_has(page, fragment) for fragment in fragments) / len(fragments) if fragments else 1.0


def has_template(profile: PageProfile, page: Page) -> bool:
    """Called for every page, so it returns as soon as enough fragments are found."""
    needed = FAMILIAR * len(profile.frame)
    for fragment in profile.frame:
        needed -= _has(page, fragment)
        if needed <= 0:
            return True
    return not profile.seen


def has_records(profile: PageProfile, page: Page) -> bool:
    return bool(profile.record_frame) and share_of(profile.record_frame, page) >= 0.5


def share_of_phrases(profile: PageProfile, page: Page) -> float:
    known = set(profile.phrases.split())
    return len(known.intersection(map(digest, phrases_in(page)))) / len(known) if known else 1.0


def is_familiar(profile: PageProfile, page: Page) -> bool:
    """A redesign keeps the markup or the words. A page with neither is another site's, as far as can be told."""
    if has_template(profile, page):
        return True
    return share_of_phrases(profile, page) >= FAMILIAR if profile.phrases else not profile.frame


def is_surely_familiar(profile: PageProfile, page: Page) -> bool:
    """Sites of the same kind share many labels, so repair asks for more than `is_familiar` does."""
    shares = [share_of(profile.frame, page)] if profile.frame else []
    shares += [share_of_phrases(profile, page)] if profile.phrases else []
    return max(shares, default=1) >= SURELY_FAMILIAR


def _has(page: Page, fragment: str) -> bool:
    """A browser or a minifier may have changed the quotes."""
    if find(page.data, fragment.encode()) >= 0:
        return True
    name, _, value = fragment.lower().encode().partition(b"=")
    value = value.strip(b"\"'")
    return any(find(page.folded, form % (name, value)) >= 0 for form in (b'%s="%s"', b"%s='%s'", b"%s=%s>", b"%s=%s "))
