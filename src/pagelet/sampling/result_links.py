"""Finds the links of a result page that lead to documents: those that change with the query."""

import re
from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, urldefrag, urlencode, urlsplit

from turbohtml import Element

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.semantics import NAVIGATION_SELECTOR
from pagelet.page.urls import is_web
from pagelet.teaching.link_guard import LinkGuard

_DEPTH = 6  # Ancestors in a link's tag path.
_LONGEST_LABEL = 60
_NEW_URL_SCORE = 10  # The score of a new URL, in characters of label.
_HEADING_WEIGHT = 3  # The weight of a label in a heading, relative to one elsewhere.


class ResultLink(NamedTuple):
    tag_path: str
    url: str
    label: str


class ResultLinkFinder:
    """`blank` is the result page of a query that matches nothing. A `selector` replaces the heuristics."""

    def __init__(self, blank: Page, blank_query: str, selector: str | None = None) -> None:
        self.blank, self._selector = blank, selector
        self._url_has_query = blank_query in (blank.url or "")
        self._blank_query = blank_query
        self._blank_links = [] if selector else self._links(blank, blank_query)
        self._seen: set[tuple[str, str]] = set()
        self._scores: Counter[str] = Counter()  # For each tag path, the score of its new URLs and labels.

    def is_document(self, page: Page, query: str) -> bool:
        """Whether the site skipped the results and went to a document: the only hit, or one titled as the query."""
        parts = urlsplit(page.url or "")
        url_values = [value for _, value in parse_qsl(parts.query)] + parts.path.split("/")
        return self._url_has_query and query.isascii() and query.isalnum() and query not in url_values

    def hits(self, page: Page, query: str) -> list[str]:
        """The result URLs in page order, from the tag path that has had the most new content over all queries."""
        urls_by_path: dict[str, dict[str, None]] = defaultdict(dict)
        constant = self._constant(query)
        for tag_path, url, label in self._links(page, query):
            if (tag_path, url) not in constant and (tag_path, label) not in constant:
                urls_by_path[tag_path][url] = None
                self._scores[tag_path] += _NEW_URL_SCORE * self._is_new(tag_path, identity(url, query))
                self._scores[tag_path] += _label_score(tag_path, label) * self._is_new(tag_path, label)
        return [url for tag_path, _ in self._scores.most_common(1) for url in urls_by_path[tag_path]]

    def _constant(self, query: str) -> set[tuple[str, str]]:
        """The URLs and labels that the site would show at each tag path if this query matched nothing."""
        return {
            (tag_path, text.replace(self._blank_query, query))
            for tag_path, url, label in self._blank_links
            for text in (url, label)
            if text
        }

    def _is_new(self, tag_path: str, text: str) -> bool:
        is_new = (tag_path, text) not in self._seen
        self._seen.add((tag_path, text))
        return is_new

    def _links(self, page: Page, query: str) -> list[ResultLink]:
        try:
            elements = page.parse().select(self._selector or "a")
        except ValueError as error:
            raise UsageError(
                f"{option('links')} takes a CSS selector, and {self._selector!r} is none ({error})."
            ) from error
        found, actions = [], _action_urls(page)
        for element in elements:
            anchor = element.closest("a[href]") or element.select_one("a[href]")
            url = _target(page, anchor) if anchor else None
            label = " ".join(element.text.split())
            if url and self._selector:
                found.append(ResultLink("", url, label))
            elif url and not (
                element.closest(NAVIGATION_SELECTOR) or url in actions or _is_same_search(url, page, query)
            ):
                found.append(ResultLink(_tag_path(element), url, label))
        return found


def identity(url: str, query: str) -> str:
    """A document's URL without the parameters that carry the query, for highlighting or for a back link."""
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


def _action_urls(page: Page) -> set[str]:
    guard = LinkGuard(Outline(page))
    links = guard.links.values()
    return {link.target for link in links} - {link.target for link in links if guard.allows(link)}


def _is_same_search(url: str, page: Page, query: str) -> bool:
    """Whether the link is a pager, a facet, a sort order, or the same results in another format."""
    current, target = urlsplit(page.url or "").path, urlsplit(url).path
    return (target == current or target.startswith(f"{current}.")) and identity(url, query) != identity(url, "\0")


def _tag_path(link: Element) -> str:
    """Ancestors' tags with table column numbers. Classes are left out: they vary by row and by kind of hit."""
    names = []
    for node in islice(link.ancestors, _DEPTH):
        if isinstance(node, Element):
            is_cell = node.tag in ("td", "th")
            column = sum(isinstance(sibling, Element) for sibling in node.previous_siblings) if is_cell else ""
            names.append(f"{node.tag}{column}")
    return " ".join(names)


def _label_score(tag_path: str, label: str) -> int:
    weight = _HEADING_WEIGHT if re.search(r"\b(?:h[1-6]|dt|b|strong)\b", tag_path) else 1
    return weight * min(len(label), _LONGEST_LABEL)
