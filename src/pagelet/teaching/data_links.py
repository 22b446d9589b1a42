"""The links of a record in JSON or XML: the URLs among its values, and those that its id may make."""

import re
from collections.abc import Sequence
from urllib.parse import quote, urlsplit

from pagelet.learning.parent_spans import Parent
from pagelet.page.data.nodes import path_of, scalar_of
from pagelet.page.data.structure import URL, last_key
from pagelet.page.element_tree import ElementNode
from pagelet.page.urls import is_web
from pagelet.pagination.data_totals import key_words
from pagelet.pagination.urls import same_origin
from pagelet.teaching.link_guard import DetailLink, leads_to_a_page, names_a_command

MAX_IDS = 2

_ID_WORDS = frozenset({"id", "pk", "uuid", "guid", "slug", "key", "number", "code"})
_LINK_WORDS = frozenset({"url", "uri", "href", "link", "links", "id", "path", "permalink", "html", "api", "web"})
_PATH = re.compile(r"[A-Za-z][\w-]*(?:/[\w.%-]+)+/?")
_ID = re.compile(r"[\w.:-]{1,64}")


def data_links(record: Parent) -> list[DetailLink]:
    """Likeliest first. No label says what a URL does, so its key must, or it must have no rival in the record."""
    if record.page.document is None:
        return []
    here = record.page.url or ""
    values = [(node, text) for node in record.nodes if (text := scalar_of(node))]
    first = values[0][0] if values else None
    values.sort(key=lambda pair: path_of(pair[0]).count("."))
    ids = [(node, text) for node, text in values if _ID.fullmatch(text) and (node is first or _is_named_as_an_id(node))]
    ids.sort(key=lambda pair: (path_of(pair[0]).count("."), not _is_named_as_an_id(pair[0])))
    urls = [(node, text) for node, text in values if URL.fullmatch(text) or _PATH.fullmatch(text)]
    found = [DetailLink(record.page.absolute(text), node, "") for node, text in urls]
    found = [link for link in found if leads_to_a_page(link.url)]
    own = [link for link in found if _last_part(link.url) in (text for _, text in ids)] or found
    links = [
        link
        for link in found
        if (_is_named_as_a_link(link.node) or [link] == own) and not names_a_command(link, _key_words(link.node))
    ]
    links.sort(key=lambda link: not same_origin(link.url, here))
    is_item = record.span.start > 0 and is_web(here)
    guesses = (DetailLink(url, node, "") for node, text in ids[:MAX_IDS] if is_item for url in _urls_for(here, text))
    by_url: dict[str, DetailLink] = {}
    named = [link for link in links if _is_named_as_a_link(link.node)]
    for link in (*named[:2], *(guess for guess in guesses if not names_a_command(guess, ())), *links):
        by_url.setdefault(link.target, link)
    return list(by_url.values())


def seen_links(record: Parent, urls: Sequence[str]) -> list[DetailLink]:
    """Those of a browser's detail URLs that have one of the record's values, which the other URLs lack."""
    values = [(node, text) for node in record.nodes if (text := scalar_of(node))] if urls else []
    values.sort(key=lambda pair: (not _is_named_as_an_id(pair[0]), -len(pair[1])))
    found = []
    for node, text in values:
        whole = re.compile(rf"(?<![^\W_]){re.escape(quote(text, ''))}(?![^\W_])")
        having = [url for url in urls if whole.search(url.split("/", 3)[-1]) or url == record.page.absolute(text)]
        found += [DetailLink(url, node, "") for url in having if len(having) == 1]
    return found[:MAX_IDS]


def _last_part(url: str) -> str:
    return re.split("[/=]", url.rstrip("/"))[-1].partition(".")[0]


def _key_words(node: ElementNode) -> list[str]:
    return key_words(last_key(path_of(node)))


def _is_named_as_a_link(node: ElementNode) -> bool:
    """`url` and `links.self.href` are, and `like_url` and `links.like.href` are not."""
    *_, outer, own = ("", *path_of(node).split("."))
    words = {*key_words(own), *(key_words(outer) if "links." in path_of(node) else ())}
    return words <= _LINK_WORDS or not words.isdisjoint({"self", "detail", "details"})


def _is_named_as_an_id(node: ElementNode) -> bool:
    return not _ID_WORDS.isdisjoint(_key_words(node)[-1:])


def _urls_for(list_url: str, value: str) -> list[str]:
    """By the custom of REST, an item is below its collection. A search is often below the collection too."""
    parts = urlsplit(list_url)
    path, suffix = re.findall(r"^(.*?)(/|\.json|\.xml|)$", parts.path)[0]
    folders = [path, path.rpartition("/")[0]][: 1 + (path.count("/") > 1)]
    return [f"{parts.scheme}://{parts.netloc}{folder}/{quote(value, '')}{suffix}" for folder in folders]
