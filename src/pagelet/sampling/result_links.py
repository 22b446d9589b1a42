"""Which links of a result page lead to documents: those that change with the query."""

import re
from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, urldefrag, urlencode, urlsplit

from turbohtml import Element

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.web.scope import is_web

_FURNITURE = "nav, footer, [role=navigation]"
_ACTION = re.compile(r"(?i)delete|remove|destroy|edit|(?:log|sign)[ _-]?(?:out|off)|add[ _-]?to[ _-]?(?:cart|basket)")
_DEPTH = 6  # Of the tag path that names a link's place.
_LONGEST_LABEL = 60
_LINK = 10  # What a new address counts for, in characters of label.
_HEADING = 3  # What a label in a heading counts for, against one elsewhere.


class ResultLink(NamedTuple):
    place: str
    url: str
    label: str


class ResultLinkFinder:
    """`blank` is the site's answer to a query that matches nothing. A `selector` names the links outright."""

    def __init__(self, blank: Page, blank_query: str, selector: str | None = None) -> None:
        self.blank, self._selector = blank, selector
        self._query_shows = blank_query in (blank.url or "")
        self._blank_query = blank_query
        self._blank_links = [] if selector else self._links(blank, blank_query)
        self._seen: set[tuple[str, str]] = set()
        self._scores: Counter[str] = Counter()  # For each place, how much that was new has been there.

    def is_document(self, page: Page, query: str) -> bool:
        """Some sites go straight to a document that is the only hit, or has the query as its title."""
        address = urlsplit(page.url or "")
        stated = [value for _, value in parse_qsl(address.query)] + address.path.split("/")
        return self._query_shows and query.isascii() and query.isalnum() and query not in stated

    def hits(self, page: Page, query: str) -> list[str]:
        """In the page's order. The place that has shown the most new labels, over all queries, holds them."""
        places: dict[str, dict[str, None]] = defaultdict(dict)
        constant = self._constant(query)
        for place, url, label in self._links(page, query):
            if (place, url) not in constant and (place, label) not in constant:
                places[place][url] = None
                self._scores[place] += _LINK * self._is_new(place, identity(url, query))
                self._scores[place] += _worth(place, label) * self._is_new(place, label)
        return [url for place, _ in self._scores.most_common(1) for url in places[place]]

    def _constant(self, query: str) -> set[tuple[str, str]]:
        """The addresses and labels that the site would show in each place if this query matched nothing."""
        return {
            (place, text.replace(self._blank_query, query))
            for place, url, label in self._blank_links
            for text in (url, label)
            if text
        }

    def _is_new(self, place: str, thing: str) -> bool:
        is_new = (place, thing) not in self._seen
        self._seen.add((place, thing))
        return is_new

    def _links(self, page: Page, query: str) -> list[ResultLink]:
        try:
            elements = page.parse().select(self._selector or "a")
        except ValueError as error:
            raise UsageError(f"--links takes a CSS selector, and {self._selector!r} is none ({error}).") from error
        found = []
        for element in elements:
            anchor = element.closest("a[href]") or element.select_one("a[href]")
            url = _target(page, anchor) if anchor else None
            label = " ".join(element.text.split())
            if url and self._selector:
                found.append(ResultLink("", url, label))
            elif url and not (element.closest(_FURNITURE) or _acts(url, label) or _searches_again(url, page, query)):
                found.append(ResultLink(_place(element), url, label))
        return found


def identity(url: str, query: str) -> str:
    """A document's address, less the parameters that carry the query, to highlight it or to lead back to it."""
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    kept = [(name, value) for name, value in pairs if value != query and query not in dict(parse_qsl(value)).values()]
    return parts._replace(query=urlencode(kept)).geturl()


def _target(page: Page, anchor: Element) -> str | None:
    try:
        url = urldefrag(page.absolute(anchor.attr("href") or "")).url
        return url if is_web(url) and urlsplit(url).hostname and url != page.url else None
    except ValueError:
        return None


def _acts(url: str, label: str) -> bool:
    """Behind a login, a plain link may change something."""
    parts = urlsplit(url)
    actions = [value for name, value in parse_qsl(parts.query) if name in ("action", "do", "op", "mode")]
    return any(map(_ACTION.fullmatch, [label, *parts.path.split("/"), *actions]))


def _searches_again(url: str, page: Page, query: str) -> bool:
    """A pager, a facet, a sorting link, or the same results in another format."""
    own, target = (urlsplit(one).path for one in (page.url or "", url))
    return (target == own or target.startswith(f"{own}.")) and identity(url, query) != identity(url, "\0")


def _place(link: Element) -> str:
    """Tags alone, since classes stripe rows and mark kinds of hits. A table's columns are places of their own."""
    names = []
    for node in islice(link.ancestors, _DEPTH):
        if isinstance(node, Element):
            is_cell = node.tag in ("td", "th")
            column = sum(isinstance(one, Element) for one in node.previous_siblings) if is_cell else ""
            names.append(f"{node.tag}{column}")
    return " ".join(names)


def _worth(place: str, label: str) -> int:
    return min(len(label), _LONGEST_LABEL) * (_HEADING if re.search(r"\b(?:h[1-6]|dt|b|strong)\b", place) else 1)
