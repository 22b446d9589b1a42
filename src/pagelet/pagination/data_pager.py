"""The chain of a JSON or XML document: a `Link` header, a next URL, a cursor, an offset or a page number.

No control shows which it is, so learning tries the `candidates` in turn, and keeps the first that `continues` the list.
Names only order the trials.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeGuard
from urllib.parse import unquote

from msgspec.structs import replace

from pagelet.page import Page, Request
from pagelet.page.data.markup import HEADERS, scalars
from pagelet.page.data.structure import URL, RecordArray, envelope, items_at, last_key, main_list, record_lists
from pagelet.page.request import IN_PATH
from pagelet.pagination import urls
from pagelet.pagination.data_totals import is_named_total, key_words
from pagelet.wrapper.catalog import Pager

HEADER = "Link"  # The `path` of a pager that follows that header.
LAST_ITEM = "[-1]"  # In a `path`, after the list whose last record has the cursor.
MAX_CURSORS = 3
MAX_LISTS = 2
MIN_LIMIT = 10  # A smaller number in a request may equal the count of records by chance.

_LINK = re.compile(r'<([^<>]*)>((?:\s*;\s*[^\s;,=]+(?:\s*=\s*(?:"(?:[^"\\]|\\.)*"|[^\s;,]*))?)*)')
_RELATION = re.compile(r'(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))')
_NEXT = re.compile(r"\b(?:next|continu\w*|resumption)\b")
# An archived feed links to its older entries with `prev-archive` (RFC 5005, section 4).
_FORWARD = re.compile(rf"{_NEXT.pattern}|\b(?:after|end cursor|scroll id|prev archive)\b")
_BACKWARD = re.compile(r"\b(?:prev\w*|before|first|self|current|start cursor)\b")
_CURSOR = re.compile(r"\b(?:cursor|token|marker|bookmark)\b")
_MORE = re.compile(r"\b(?:has (?:more|next)(?: \w+)?|more|truncated|incomplete\w*(?: results)?|exceeded\b.*)$")
_TOKEN = re.compile(r"\S{1,2000}")
_VARIABLE = re.compile(r"\$(\w+)\s*:")
_NO_CURSOR = ("", "0", "-1")
_CURSOR_NAMES = ("cursor", "after", "page_token", "pageToken", "token", "pagination_token", "starting_after")
_POSITION_NAMES = ("page", "offset", "skip", "start", "from")
# Those of OData, SODA, JSON:API, Strapi, ArcGIS, OpenSearch, SRU and some frameworks.
_RARE_POSITION_NAMES = (
    *("$skip", "$offset", "page[number]", "page[offset]", "pagination[page]", "resultOffset", "startIndex"),
    *("startRecord", "pageNumber", "pageNo", "pageIndex", "p"),
)
_OAI_TOKEN = re.compile(r"\$\.OAI-PMH\.\w+\.resumptionToken")


def linked_next(header: str) -> str | None:
    """The target of `rel="next"` in a `Link` header (RFC 8288, section 3)."""
    for target, parameters in _LINK.findall(header):
        if (relation := _RELATION.search(parameters)) and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(target)
    return None


def next_request(pager: Pager, page: Page) -> Request | None:
    """The page's own request, moved on. With no learned pager, only a link that says so is followed."""
    request = _request(page)
    if pager.means is None:
        pager = evident_pager(page)
    if pager.means == "parameter" and pager.parameter:
        # An offset moves by the records that came, since another search may ask for another page size.
        return incremented(pager, page, (pager.step > 1 and len(_list_at(page, pager.path))) or pager.step)
    if not (value := _value_at(page, pager.path or "")) or value in _NO_CURSOR:
        return None
    if pager.means == "cursor" and pager.parameter:
        if _OAI_TOKEN.fullmatch(pager.path or ""):  # It replaces the search's arguments (OAI-PMH 2.0, section 4.5).
            for name in ("metadataPrefix", "from", "until", "set"):
                request = request._replace(url=urls.without_parameter(request.url, name))
        return request.with_parameter(pager.parameter, value)
    url = page.absolute(value)
    # The link may leave out a parameter that chose the format.
    accepted = {"Accept": f"{kind.partition(';')[0]},*/*;q=0.8"} if (kind := page.headers.get("Content-Type")) else {}
    headers = accepted | dict(request.headers if urls.same_origin(url, request.url) else ())
    return request._replace(url=url, headers=tuple(headers.items()))


def incremented(pager: Pager, page: Page, step: int) -> Request:
    """The page's own request, with its page number or offset raised."""
    request, name = _request(page), pager.parameter or ""
    stated = request.path_number if name == IN_PATH else request.parameters().get(name, "")
    first = int(pager.step == 1) if pager.first is None else pager.first
    return request.with_parameter(name, (int(stated) if _is_count(stated) else first) + step)


def evident_pager(page: Page) -> Pager:
    """One that needs no trial. It is empty if the page has none."""
    named = (pager for pager in _links(page) if pager.path == HEADER or _FORWARD.search(_words(pager.path or "")))
    return next(named, Pager())


def flag_of_more(page: Page) -> str | None:
    """The path of a flag that says that there are more records."""
    return next((path for path, value in _envelope(page).items() if value is True and _MORE.search(_words(path))), None)


def sign_of_more(page: Page) -> str | None:
    """The path of such a flag, or of a cursor, which may also lead to an empty page."""
    values = _envelope(page)
    for path, value in values.items():
        words, is_attribute = _words(path), path.rpartition(".")[0] in values
        is_cursor = isinstance(value, str) and value.strip() not in _NO_CURSOR and _NEXT.search(words)
        if (
            is_cursor
            and not is_attribute
            and (_CURSOR.search(words) or re.search("page|offset|position|continu", words))
        ):
            return path
    return flag_of_more(page)


def reached_limit(page: Page, size: int) -> str | None:
    """The part of the request, such as `limit=50`, that asks for just as many records as came. There may be more."""
    request = _request(page)
    sent = unquote(f"/{request.url.split('/', 3)[-1]} {(request.body or b'').decode(errors='replace')}")
    found = re.search(rf'[\w$"]{{0,40}}(?:\]?=|: ?"?|/){size}(?![\w.:/-])', sent)
    return found[0].replace('"', "") if found and size >= MIN_LIMIT and size % 5 == 0 else None


def likely_lists(page: Page, texts: Collection[str] = ()) -> list[RecordArray]:
    """The list that has the most of the examples' `texts`, or else the largest lists, since one may be of facets."""
    lists = record_lists(page.document or {})
    counts = [len({text for _, _, text in scalars(listed.items) if text in texts}) if texts else 0 for listed in lists]
    return [lists[counts.index(max(counts))]] if any(counts) else lists[:MAX_LISTS]


def candidates(page: Page, lists: Sequence[RecordArray]) -> Iterator[Pager]:
    """The pagers that may lead on from this page, likeliest first."""
    if not lists:
        return
    values, given = _envelope(page), _request(page).parameters()
    yield from _links(page)
    totals = {path: value for path, value in values.items() if is_named_total(path)}
    if {value for path, value in totals.items() if "total" in _words(path)} == {str(len(lists[0].items))}:
        return
    size, last = len(lists[0].items), envelope(lists[0].items[-1], lists[0].path + LAST_ITEM)
    keys = set(last.values()) - {*envelope(lists[0].items[0]).values(), str(size)}
    yield from _cursors(values, given, keys)
    names = _position_names(_request(page), values, size)
    for listed in lists:
        yield from _positions(names, given, listed)
    ids = {path: value for path, value in last.items() if last_key(path).lstrip("_") in ("cursor", "id")}
    is_cut = size % 100 == 0 or any(_is_count(total) and int(total) > size for total in totals.values())
    is_cut = is_cut or bool(sign_of_more(page) or reached_limit(page, size))
    yield from (pager for pager in _cursors(ids, given, ids.values()) if is_cut or pager.parameter in given)
    if is_cut:
        yield from _positions([name for name in _RARE_POSITION_NAMES if name not in names], given, lists[0])


def stated_position(page: Page, listed: RecordArray) -> Pager | None:
    """The pager for a page number or offset that the request has, though this list ends on its first page."""
    for name, value in _request(page).parameters().items():
        if value.isdecimal() and (kind := urls.position_kind(last_key(name))):
            step = max(2, len(listed.items)) if kind == "offset" else 1
            return Pager(means="parameter", parameter=name, step=step, path=listed.path)
    return None


def continues(pager: Pager, lists: Sequence[RecordArray], page: Page, following: Page) -> bool:
    """Whether the second page has further records of one of the first one's `lists`."""
    path = pager.path or ""
    if pager.means == "parameter":
        return any(_has_further(listed, following) for listed in lists if listed.path == path)
    # A link to the last page is the same on every page, and a next link is not.
    has_moved = path == HEADER or _value_at(page, path) != _value_at(following, path)
    return has_moved and any(_has_further(listed, following) for listed in lists)


def aligned(pager: Pager, page: Page, following: Page) -> Pager:
    """An offset that counts from 1 repeats the first page's last record, if it is taken to count from 0."""
    is_offset = pager.means == "parameter" and pager.step > 1 and pager.parameter not in _request(page).parameters()
    repeats = is_offset and _list_at(page, pager.path)[-1:] == _list_at(following, pager.path)[:1]
    return replace(pager, first=1) if repeats else pager


def _has_further(listed: RecordArray, following: Page) -> bool:
    """An offset that is taken for a page number gives the same list from its second item."""
    items = _list_at(following, listed.path)
    return 2 * sum(item in listed.items for item in items) < len(items) and listed.items[1:2] != items[:1]


def _request(page: Page) -> Request:
    return page.request or Request(page.url or "")


def may_be_a_filter(pager: Pager, page: Page, following: Page) -> bool:
    """A number with an unknown name could choose a category, unless some count of the whole list stays the same."""
    named = [position.name for position in urls.positions(page.url or "")]
    if pager.means != "parameter" or pager.parameter in named or urls.position_kind(last_key(pager.parameter or "")):
        return False
    before, after = _envelope(page), _envelope(following)
    counts = [int(value) for path, value in before.items() if _is_count(value) and after.get(path) == value]
    return max(counts, default=0) < len(_list_at(page, pager.path)) + len(_list_at(following, pager.path))


def has_same_list(page: Page, other: Page) -> bool:
    return main_list(page.document or {}) == main_list(other.document or {})


def _envelope(page: Page) -> dict[str, str | bool | None]:
    page = page.container or page
    headers = {name: value for name, value in page.headers.items() if name not in (HEADER, "Content-Type")}
    return envelope(page.document) | envelope(headers, HEADERS)


def _words(path: str) -> str:
    """The words of its last two keys, as `next.href` needs both."""
    return " ".join(key_words(" ".join(path.split(".")[-2:])))


def _is_count(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value.isdecimal() and len(value) < 10


def _list_at(page: Page, path: str | None) -> list[Any]:
    return items_at(page.document, path or "")


def _value_at(page: Page, path: str) -> str | None:
    if path == HEADER:
        return linked_next(page.headers.get(HEADER, ""))
    listed, is_in_item, _ = path.partition(LAST_ITEM)
    if is_in_item:
        value = envelope((_list_at(page, listed) or [None])[-1], listed + LAST_ITEM).get(path)
    else:
        value = _envelope(page).get(path)
    return value.strip() if isinstance(value, str) else None


def _links(page: Page) -> Iterator[Pager]:
    if _value_at(page, HEADER):
        yield Pager(means="link", path=HEADER)
    here, found = page.url or "", []
    for path, value in _envelope(page).items():
        if isinstance(value, str) and URL.fullmatch(value) and not urls.same_page(here, url := page.absolute(value)):
            is_named, advance = bool(_FORWARD.search(_words(path))), urls.advance(here, url)
            is_forward = not _BACKWARD.search(_words(path)) and (advance is None or advance > 0)
            if is_named or (is_forward and urls.same_list(here, url) and urls.same_origin(here, url)):
                numbers = [int(number) for number in re.findall(r"\d{1,9}", url)]
                found.append((not is_named, numbers, path))
    yield from (Pager(means="link", path=path) for _, _, path in sorted(found)[:MAX_CURSORS])


def _cursors(values: dict[str, Any], given: dict[str, str], keys: Collection[object]) -> Iterator[Pager]:
    """A cursor has a name that says so, is one of the last record's `keys`, or looks random.

    The parameter is in the request, or is named like the cursor.
    """
    found = []
    for path, value in values.items():
        words = _words(path)
        if not isinstance(value, str) or not _TOKEN.fullmatch(value) or URL.fullmatch(value) or _BACKWARD.search(words):
            continue
        is_named = value in keys or bool(_FORWARD.search(words) or _CURSOR.search(words))
        if value not in given.values() and (is_named or (len(value) > 5 and not value.isdecimal())):
            found.append((not _FORWARD.search(words), not is_named, path))
    declared = [f"variables.{name}" for name in _VARIABLE.findall(given.get("query", ""))]
    unset = [name for name in (*given, *declared) if given.get(name, "") in (*_NO_CURSOR, "*")]
    for _, is_unnamed, path in sorted(found)[:MAX_CURSORS]:
        key = last_key(path).lower().removeprefix("x-") if path.startswith(HEADERS) else last_key(path)
        parts = re.findall(r"[A-Z]?[^A-Z_-]+", key)
        short = key[len(parts[0]) :].lstrip("_-") if parts[1:] else key
        own = [short[:1].lower() + short[1:], key, *parts[:1]]
        respelled = [short, "-".join(key_words(short)), "_".join(key_words(short)), f"start{key[len(own[-1]) :]}"]
        likely = [name for name in given if last_key(name) in (*own, *_CURSOR_NAMES)]
        guessed = [] if declared else [*own, "cursor"] if is_unnamed else [*own[:2], *_CURSOR_NAMES, *respelled]
        for name in dict.fromkeys([*likely, *unset[:MAX_CURSORS], *guessed]):
            yield Pager(means="cursor", parameter=name, path=path)


def _position_names(request: Request, values: dict[str, Any], size: int) -> list[str]:
    """The request's own numbers, then those that the answer repeats, then the usual names, beside the page size."""
    numbers = {name: value for name, value in request.parameters().items() if _is_count(value)}
    in_url = [position.name for position in urls.positions(request.url)]
    if named := [name for name in numbers if urls.position_kind(last_key(name))] or in_url:
        return named
    others = [name for name, value in numbers.items() if value in ("0", "1")]
    others += [IN_PATH] * bool(re.search(r"[/_-][01](?:\.\w+|/)?$", request.url.partition("?")[0]))
    echoed = [last_key(path) for path, value in values.items() if value in ("0", "1")][:MAX_CURSORS]
    sizes = [name for name, value in numbers.items() if value == str(size)][:1]
    beside = [_named_like(name, usual) for name in sizes for usual in _POSITION_NAMES]
    return list(dict.fromkeys([*others, *echoed, *beside, *_POSITION_NAMES, *map(str.lower, echoed)]))


def _named_like(model: str, word: str) -> str:
    """A name in the scope and case of one such as `Paging.Size`, `page[size]` or `$top`."""
    scope, key, end = re.findall(r"(.*[.\[]|[$_]|)([^\]]*)(.*)", model)[0]
    return f"{scope}{word.title() if key[:1].isupper() else word}{end}"


def _positions(names: Sequence[str], given: dict[str, str], listed: RecordArray) -> Iterator[Pager]:
    size = len(listed.items)
    for name in names:
        kind, pager = urls.position_kind(last_key(name)), Pager(means="parameter", parameter=name, path=listed.path)
        if kind != "offset":
            # Where the first page is number 0, asking for 2 would skip a page.
            yield from [pager] if name in (*given, IN_PATH) else [replace(pager, first=0), pager]
        if kind == "offset" or (size > 1 and (kind is None or given.get(name) == "0")):
            yield replace(pager, step=size)
