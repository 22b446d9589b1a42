"""Finds, among the requests that the browser made, those that gave a list, its later pages and its details."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from pagelet.page import Page, Request
from pagelet.page.data.markup import scalars
from pagelet.page.data.structure import envelope, main_list
from pagelet.page.request import IN_PATH
from pagelet.page.text import markup_text, squeeze
from pagelet.pagination.data_pager import LAST_ITEM
from pagelet.teaching.page_cache import RequestHints
from pagelet.teaching.scripts.bind_request import RequestBinder, without_clock
from pagelet.teaching.scripts.shown_records import ShownRecords, texts_of
from pagelet.web.browser.exchange import Exchange
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.scope import host_of
from pagelet.wrapper.catalog import Pager
from pagelet.wrapper.entry import Entry, EntryRequest

MAX_CANDIDATES = 2
MIN_SHARE = 0.3  # Of the texts that a page shows, for an answer to be tried.
_MUTATION = re.compile(rb"\bmutation\b")


class ReplayPlan(NamedTuple):
    """A way to the same records that needs no browser. It is not yet known to work."""

    entry: Entry
    hints: RequestHints
    tokens: Sequence[str] = ()  # What the browser sent, and no wrapper may hold.


def replay_plans(shown: ShownRecords) -> Iterator[ReplayPlan]:
    """The likeliest first. The last is the page itself, if its source has the values."""
    session, first = shown.page_cache.session, shown.pages[0]
    if not isinstance(first, RenderedPage):
        return
    plain = replace(session.entry, browser=False, browser_details=False, click=None)
    by_page = list(_answers_by_page(shown))
    later = [answers[0] for answers in by_page[1:] if answers]
    size = len(shown.added[0])
    starts = [(exchange.request, exchange.response) for exchange in by_page[0][:MAX_CANDIDATES]]
    if later and not starts:  # The first page came as HTML, and a script gets the others.
        starts = [(request, later[0].response) for request in _rewound([exchange.request for exchange in later], size)]
    for request, response in starts:
        binder = RequestBinder(session, first)
        if stored := binder.search(request):
            urls, detail = _details(shown, binder)
            stored = replace(stored, detail=detail and replace(detail, tokens={}), tokens=binder.tokens)
            pagers = tuple(_pagers(request, response, later[0].request, size)) if later else ()
            hosts = {
                host_of(url) for url in (request.url, *urls, *(token.url for token in binder.tokens.values())) if url
            }
            entry, hints = replace(plain, hosts=tuple(sorted({*plain.hosts, *hosts}))), RequestHints(pagers, urls)
            for path in (*html_paths(response, set(texts_of(shown.records))), None):
                yield ReplayPlan(replace(entry, request=replace(stored, html_path=path)), hints, list(binder.values))
    documents = [exchange for exchange in first.exchanges if exchange.kind == "document"]
    if _holding(documents[-1:], texts_of(shown.added[0])):
        yield ReplayPlan(plain, RequestHints())


def _answers_by_page(shown: ShownRecords) -> Iterator[list[Exchange]]:
    """For each result page, the answers since the page before that have its new records."""
    earlier: Sequence[Exchange] = ()
    for page, records in zip(shown.pages, shown.added, strict=True):
        exchanges = _data_exchanges(page)
        new = [exchange for exchange in exchanges if exchange not in earlier]
        yield _holding(new, texts_of(records))
        earlier = exchanges


def _data_exchanges(page: Page) -> list[Exchange]:
    return (
        [exchange for exchange in page.exchanges if exchange.kind == "data"] if isinstance(page, RenderedPage) else []
    )


def _holding(exchanges: Sequence[Exchange], texts: Iterable[str], least: float = MIN_SHARE) -> list[Exchange]:
    """Those with the most of these texts first, and of equals the latest. Nothing that says it writes is repeated."""
    wanted = set(map(squeeze, texts))
    shares = {}
    for exchange in reversed(exchanges):
        request, response = exchange.request, exchange.response
        if wanted and request.method in ("GET", "POST") and not _MUTATION.search(request.body or b""):
            content = squeeze(markup_text(response.data) + response.body.decode(errors="replace"))
            shares[exchange] = sum(text in content for text in wanted) / len(wanted)
    return sorted(
        (exchange for exchange in shares if shares[exchange] >= least), key=lambda exchange: -shares[exchange]
    )


def html_paths(response: Page, texts: Collection[str], least: int = 2) -> list[str]:
    """The path of the string in JSON whose elements show the most of these texts, if they show at `least` so many."""
    strings = ((path, text.encode(errors="replace")) for path, _, text in scalars(response.document or {}))
    shown = [(markup_text(markup), path) for path, markup in strings if b"</" in markup]
    count, path = max(((sum(text in content for text in texts), path) for content, path in shown), default=(0, ""))
    return [path] * (count >= least)


def _changes(request: Request, following: Request) -> dict[str, tuple[str, str]]:
    before, after = (without_clock(sent).parameters() | {IN_PATH: sent.path_number} for sent in (request, following))
    return {name: (before.get(name, ""), value) for name, value in after.items() if before.get(name) != value}


def _rewound(later: Sequence[Request], size: int) -> list[Request]:
    """Requests for the first page, from those for the second and the third."""
    second = first = without_clock(later[0])
    if later[1:] and (changes := _changes(second, later[1])):
        for name, (old, new) in changes.items():
            is_count = old.isdecimal() and new.isdecimal() and 2 * int(old) >= int(new)
            first = first.with_parameter(name, 2 * int(old) - int(new) if is_count else "")
        return [first]
    firsts = {str(size): 0, "2": 1, "1": 0}
    found = [second.with_parameter(name, firsts[text]) for name, text in second.parameters().items() if text in firsts]
    return found[:MAX_CANDIDATES]


def _pagers(request: Request, response: Page, following: Request, size: int) -> Iterator[Pager]:
    """The second page's URL is in the first answer, or a parameter that changed is a cursor from there, or a count."""
    listed = main_list(response.document or {})
    values = envelope(response.document or {}) | envelope((listed.items or [{}])[-1], listed.path + LAST_ITEM)
    links = (path for path, value in values.items() if type(value) is str and response.absolute(value) == following.url)
    yield from (Pager(means="link", path=path) for path in islice(links, 1))
    for name, (old, new) in _changes(request, following).items():
        paths = [path for path, value in values.items() if value == new]
        cursors = [Pager(means="cursor", parameter=name, path=path) for path in paths[:MAX_CANDIDATES]]
        step = int(new) - int(old) if new.isdecimal() and old.isdecimal() else size if new == str(size) else 1
        if new.isdecimal() and step in (1, size, len(listed.items)) and (old or int(new) - step in (0, 1)):
            first = None if old else int(new) - step
            yield Pager(means="parameter", parameter=name, step=step, first=first, path=listed.path or None)
        yield from cursors


def _details(shown: ShownRecords, binder: RequestBinder) -> tuple[tuple[str, ...], EntryRequest | None]:
    """The URLs that have the details' values. A POST is named by a URL whose query has the record's id."""
    urls, posts = [], []
    if shown.page_cache.session.entry.click:
        clicked = (exchange.request for exchange in _data_exchanges(shown.pages[0]))
        urls = list(dict.fromkeys(without_clock(request).url for request in clicked if request.method == "GET"))
    for page, record in shown.details.items():
        own = {name: value for name, value in record.items() if name not in shown.listed_fields}
        request = next(
            (exchange.request for exchange in _holding(_data_exchanges(page), texts_of([own]))), Request(page.url or "")
        )
        if request.method == "POST":
            posts.append(request)
        else:
            urls.append(binder.stored(request._replace(headers=()), keeps=page.url or "").url or "")
    if not posts[1:] or len(changes := _changes(posts[0], posts[1])) != 1:
        return tuple(urls), None
    (name,) = changes
    stored = binder.stored(posts[0].with_parameter(name, "0" if changes[name][0].isdecimal() else ""))
    named = tuple(f"{stored.path}?id={quote(post.parameters().get(name, ''), '')}" for post in posts)
    return named, replace(stored, parameters={"id": name})
