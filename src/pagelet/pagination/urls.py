"""Page numbers and offsets inside addresses."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urldefrag, urlsplit

_DIGITS = re.compile(r"(%[0-9A-Fa-f]{2})|(?<![0-9])([0-9]{1,9})(?![0-9])")
_PAGE_NAME = (
    r"[\w.\[\]-]*?(?:page|pag(?:ed|ina|ing)|seite|strona|sayfa|sida)"
    r"(?:[_-]?(?:n[or]?|num|number|index|idx|\d)|\[number\])?|p|pg|pn|pno"
)
_OFFSET_NAME = r"[\w.\[\]-]*?(?:offset|start|skip)(?:[_-]?(?:at|row|index))?\]?|from|first"
_PAGE_KEY = re.compile(rf"(?!.*(?:per|size|items))(?:{_PAGE_NAME})", re.IGNORECASE)
_OFFSET_KEY = re.compile(_OFFSET_NAME, re.IGNORECASE)
_PAGE_IN_PATH = re.compile(
    r"(?<![a-z])(?:page|pagina|seite|strona|sayfa|index|pg|p)[/_:=-]?(\d{1,5})(?=[/.]|$)", re.IGNORECASE
)
_HEADLINE = re.compile(r"((?:[a-z]{2,30}-){3}[a-z]{2,30})[^/]{0,200}/?(?:\d{4,}\.\w+)?$")
DATED = re.compile(
    r"(?<!\d)(?:19|20)\d\d[/-]?(?:0[1-9]|1[0-2])[/-]?(?:[0-2]\d|3[01])/?$|[?&](?:day|date|month)=", re.IGNORECASE
)


class ListPosition(NamedTuple):
    """Where in a list an address says it is."""

    name: str
    value: int
    is_offset: bool


class UrlTemplate(NamedTuple):
    """An address with a hole for one number."""

    before: str
    after: str

    def fill(self, value: int) -> str:
        return f"{self.before}{value}{self.after}"

    def read(self, address: str) -> int | None:
        middle = address.removeprefix(self.before).removesuffix(self.after)
        return int(middle) if middle.isdecimal() and len(middle) < 10 and self.fill(int(middle)) == address else None


@lru_cache(maxsize=64)  # The page's own address is asked about for each of its links.
def positions(address: str) -> tuple[ListPosition, ...]:
    """The numbers in an address whose names say that they count pages or records."""
    parts = urlsplit(address)
    found = [ListPosition("/", int(number), False) for number in _PAGE_IN_PATH.findall(parts.path)[-1:]]
    for name, value in parse_qsl(parts.query.replace(";", "&")):
        if value.isdecimal() and len(value) < 8:
            if _PAGE_KEY.fullmatch(name):
                found.append(ListPosition(name, int(value), False))
            elif _OFFSET_KEY.fullmatch(name):
                found.append(ListPosition(name, int(value), True))
    return tuple(found)


def with_parameter(address: str, name: str, value: int) -> str:
    """The address with one parameter of its query set, and every other byte as it was."""
    path, _, query = urldefrag(address).url.partition("?")
    pairs = [pair for pair in query.split("&") if pair]
    place = next((index for index, pair in enumerate(pairs) if unquote(pair.partition("=")[0]) == name), len(pairs))
    pairs[place : place + 1] = [f"{quote(name, '[]')}={value}"]
    return f"{path}?{'&'.join(pairs)}"


def parameters(address: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(address).query))


def difference(one: str, other: str) -> tuple[UrlTemplate, int, int] | None:
    """The slot in which two addresses differ, with each one's number, if they differ in nothing else."""
    for match in _DIGITS.finditer(one):
        if match[2]:
            slot = UrlTemplate(one[: match.start()], one[match.end() :])
            if not other.startswith(slot.before):
                break
            if (value := slot.read(other)) is not None and value != int(match[2]):
                return slot, int(match[2]), value
    return None


def advance(here: str, there: str) -> int | None:
    """How many pages `there` lies past `here`, where their addresses say so. A greater offset counts as one."""
    known = {position.name: position.value for position in positions(here)}
    moves = []
    for name, value, is_offset in positions(there):
        if is_offset:
            start = known.get(name, min(value, 1))
            moves.append((value > start) - (value < start))
        else:
            moves.append(value - known.get(name, 1))
    return next(filter(None, moves), 0) if moves else None


def same_list(here: str, there: str) -> bool:
    """Whether two addresses have one path, apart from a page number."""
    return _list_path(here) == _list_path(there)


@lru_cache(maxsize=64)
def _list_path(address: str) -> str:
    path = _PAGE_IN_PATH.sub("", unquote(urlsplit(address).path))
    return re.sub(r"(?:[/_-]\d{1,4}|/index|/default)?/*(?:\.\w{2,5})?$", "", path).rstrip("/_-")


def same_page(one: str, other: str) -> bool:
    return _canonical(one) == _canonical(other)


@lru_cache(maxsize=64)
def _canonical(address: str) -> tuple[str, str, list[tuple[str, str]]]:
    parts = urlsplit(address)
    return parts.netloc, unquote(parts.path).rstrip("/"), sorted(parse_qsl(parts.query, keep_blank_values=True))


def same_site(one: str, other: str) -> bool:
    """Whether two hosts share a domain. A page of unknown address is at home anywhere."""
    first, second = ((urlsplit(url).hostname or "").split(".")[-2:] for url in (one, other))
    return first == second or [""] in (first, second)


def other_article(here: str, there: str) -> bool:
    """Whether `there` ends in a headline, as in /2019/the-gun-moment/, that `here` does not have."""
    headline = _HEADLINE.search(urlsplit(there).path)
    return bool(headline and headline[1] not in here)
