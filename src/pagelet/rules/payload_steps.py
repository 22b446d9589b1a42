"""Reads single values from the JSON that a page embeds, for a page whose rules otherwise read its HTML."""

import re
from collections import defaultdict
from functools import lru_cache
from urllib.parse import unquote

from pagelet.page import Page
from pagelet.page.data.markup import scalars
from pagelet.page.data.payloads import find_payloads
from pagelet.page.text import tidy

CACHED_PAGES = 16

_URL_PART = re.compile(r"[^/?&=#]+")
_DIGITS = re.compile(r"\d+")
Position = tuple[int, ...]
"""The list items around a value, outermost first. Each item of a page has its own number."""


@lru_cache(CACHED_PAGES)
def payload_values(page: Page) -> dict[str, list[tuple[Position, str]]]:
    """The embedded values by path, in order."""
    found = defaultdict(list)
    for path, position, text in scalars(find_payloads(page.data, page.folded).values):
        if text := tidy(text):
            found[path].append((position, text))
    return dict(found)


@lru_cache(4 * CACHED_PAGES)
def joined_values(page: Page, key_path: str, path: str) -> dict[str, list[str]]:
    """For each record's key, its values. A key that records with different values share has none."""
    values = defaultdict(list)
    for position, text in payload_values(page).get(path, ()):
        for item in position:
            values[item].append(text)
    found: dict[str, list[str]] = {}
    for position, key in payload_values(page).get(key_path, ()):
        if position and found.setdefault(key, values[position[-1]]) != values[position[-1]]:
            found[key] = []
    return found


def key_in(page: Page, text: str, keys: dict[str, list[str]]) -> str | None:
    """The text or its URL, if that is a key. An id may also be a part of the text, if no other key is."""
    if text in keys or " " in text:
        return text if text in keys else None
    if "/" in text and (url := page.absolute(text)) in keys:
        return url
    for part in (_URL_PART, _DIGITS):
        if found := set(map(unquote, part.findall(text))).intersection(keys):
            return found.pop() if len(found) == 1 else None
    return None


def look_up(page: Page, text: str, key_path: str, path: str) -> list[str]:
    keys = joined_values(page, key_path, path)
    return keys.get(key_in(page, text, keys) or "", [])
