"""Page numbers and offsets in URLs."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from pagelet.page import Request
from pagelet.page.request import IN_PATH, PAGE_IN_PATH

_DIGITS = re.compile(r"(%[0-9A-Fa-f]{2})|(?<![0-9])([0-9]{1,9})(?![0-9])")
_PAGE_NAME = (
    r"[\w.\[\]-]*?(?:page|pag(?:ed|ina|ing)|seite|strona|sayfa|sida)"
    r"(?:[_-]?(?:n[or]?|num|number|index|idx|\d)|\[number\])?|p|pg|pn|pno"
)
_OFFSET_NAME = r"[\w.\[\]$-]*?(?:offset|start|skip)(?:[_-]?(?:at|row|record|index))?\]?|from|first"
_PAGE_KEY = re.compile(rf"(?!.*(?:per|size|items))(?:{_PAGE_NAME})", re.IGNORECASE)
_OFFSET_KEY = re.compile(_OFFSET_NAME, re.IGNORECASE)
_HEADLINE = re.compile(r"((?:[a-z]{2,30}-){3}[a-z]{2,30})[^/]{0,200}/?(?:\d{4,}\.\w+)?$")
DATED = re.compile(
    r"(?<!\d)(?:19|20)\d\d[/-]?(?:0[1-9]|1[0-2])[/-]?(?:[0-2]\d|3[01])/?$|[?&](?:day|date|month)=", re.IGNORECASE
)


class ListPosition(NamedTuple):
    """A page number or record offset in a URL."""

    name: str
    value: int
    is_offset: bool


class UrlTemplate(NamedTuple):
    """A URL with a placeholder for one number."""

    before: str
    after: str

    def fill(self, value: int) -> str:
        return f"{self.before}{value}{self.after}"

    def read(self, url: str) -> int | None:
        middle = url.removeprefix(self.before).removesuffix(self.after)
        return int(middle) if middle.isdecimal() and len(middle) < 10 and self.fill(int(middle)) == url else None


@lru_cache(maxsize=64)  # The page's own URL is looked up once for each of its links.
def positions(url: str) -> tuple[ListPosition, ...]:
    """The numbers in a URL whose names say that they count pages or records."""
    parts = urlsplit(url)
    found = [ListPosition(IN_PATH, int(number), False) for number in PAGE_IN_PATH.findall(parts.path)[-1:]]
    for name, value in parse_qsl(parts.query.replace(";", "&")):
        if value.isdecimal() and len(value) < 8 and (kind := position_kind(name)):
            found.append(ListPosition(name, int(value), kind == "offset"))
    return tuple(found)


def position_kind(name: str) -> Literal["page", "offset"] | None:
    return "page" if _PAGE_KEY.fullmatch(name) else "offset" if _OFFSET_KEY.fullmatch(name) else None


def with_parameter(url: str, name: str, value: int | str) -> str:
    """The URL with one parameter set, and every other byte unchanged."""
    return Request(url).with_parameter(name, value).url


def without_parameter(url: str, name: str) -> str:
    path, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if unquote(pair.partition("=")[0]) != name]
    return f"{path}?{'&'.join(kept)}".removesuffix("?")


def parameters(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


def difference(url: str, other: str) -> tuple[UrlTemplate, int, int] | None:
    """If two URLs differ in just one number: their common template, and the number in each."""
    for match in _DIGITS.finditer(url):
        if match[2]:
            template = UrlTemplate(url[: match.start()], url[match.end() :])
            if not other.startswith(template.before):
                break
            if (value := template.read(other)) is not None and value != int(match[2]):
                return template, int(match[2]), value
    return None


def advance(page_url: str, target_url: str) -> int | None:
    """How many pages `target_url` is past `page_url`, if the URLs say so. A greater offset counts as one page."""
    known = {position.name: position.value for position in positions(page_url)}
    moves = []
    for name, value, is_offset in positions(target_url):
        if is_offset:
            start = known.get(name, min(value, 1))
            moves.append((value > start) - (value < start))
        else:
            moves.append(value - known.get(name, 1))
    return next(filter(None, moves), 0) if moves else None


def same_list(page_url: str, target_url: str) -> bool:
    """Whether two URLs have the same path, apart from a page number."""
    return _list_path(page_url) == _list_path(target_url)


@lru_cache(maxsize=64)
def _list_path(url: str) -> str:
    path = PAGE_IN_PATH.sub("", unquote(urlsplit(url).path))
    return re.sub(r"(?:[/_-]\d{1,4}|/index|/default)?/*(?:\.\w{2,5})?$", "", path).rstrip("/_-")


def same_page(url: str, other: str) -> bool:
    return _canonical(url) == _canonical(other)


@lru_cache(maxsize=64)
def _canonical(url: str) -> tuple[str, str, list[tuple[str, str]]]:
    parts = urlsplit(url)
    return parts.netloc, unquote(parts.path).rstrip("/"), sorted(parse_qsl(parts.query, keep_blank_values=True))


def same_origin(url: str, other: str) -> bool:
    return urlsplit(url)[:2] == urlsplit(other)[:2]


def same_site(url: str, other: str) -> bool:
    """Whether two hosts share a domain. A URL with no host matches any."""
    first, second = ((urlsplit(either).hostname or "").split(".")[-2:] for either in (url, other))
    return first == second or [""] in (first, second)


def other_article(page_url: str, target_url: str) -> bool:
    """Whether `target_url` ends in a headline, as in /2019/the-gun-moment/, that `page_url` does not have."""
    headline = _HEADLINE.search(urlsplit(target_url).path)
    return bool(headline and headline[1] not in page_url)
