"""Decides which of a page's links pagelet may open by itself. A plain link can vote, unsubscribe or delete.

A link that is named after its record, as a title is, leads to that record. A control has the same label in every
record, and nothing in its markup need tell Details from Delete. So where there is a choice, a control is opened only on
evidence that it reads, and a word that is not known keeps it shut.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urldefrag, urlsplit

from pagelet.page.commands import COMMAND, command_segments, is_marked_as_action, without_ids
from pagelet.page.element_tree import ElementNode, Outline
from pagelet.page.semantics import link_target
from pagelet.pagination.vocabulary import name_words
from pagelet.web.browser.rendered_page import RenderedPage

LONGEST_COMMAND = 25  # Characters. A longer text is a title, which may well have a word such as "delete" in it.
_MOST = 0.8

READS = re.compile(
    r"(?i)d[eé]t+a[gil]+|(?<![a-z])(?:view|more|info|show|read|open|spec|review|comment|profile|descri|about|tech|manual"
    r"|map\b|photo|mehr\b|anzeig|ansehen|voir\b|plus\b|fich[ae]|ver\b|m[aá]i?s\b|vedi|meer\b|bekijk|szczeg|więcej)"
    r"|подробн|詳|详|查看|상세|자세|تفاصيل"
)
FORGERY_TOKEN = re.compile(r"(?i)[cx]srf|nonce|sesskey|authenticity|verification.?token|^_token$|formhash|^auth$")
_FILE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|svg|pdf|zip|gz|mp[34]|docx?|xlsx?|csv)$")
_ROUTE = re.compile(r"#(?:!|.*[/=]).")
_ID = re.compile(r"[^/?&=]*\d[^/?&=]*")


class DetailLink(NamedTuple):
    """A link that may lead to a record's detail page."""

    url: str
    node: ElementNode
    text: str

    @property
    def target(self) -> str:
        """The URL without its fragment, unless a script takes that for a route."""
        url, fragment = urldefrag(self.url)
        return self.url if isinstance(self.node.page, RenderedPage) and _ROUTE.match(f"#{fragment}") else url

    @property
    def address(self) -> str:
        """The path, the query and the route."""
        parts = urlsplit(self.target)
        return unquote(f"{parts.path}?{parts.query}{parts.fragment}").rstrip("?")


class LinkGuard:
    """The links of one page."""

    def __init__(self, outline: Outline) -> None:
        self._url = outline.page.url or ""
        self.links = {link.node: link for link in _links(outline)}
        self._labels = {link: _label(link, outline) for link in self.links.values()}
        self._tokens = set(_session_tokens(outline))
        self._commands: set[DetailLink] = set()
        self._chance_commands: set[DetailLink] = set()
        self._doubtful: set[DetailLink] = set()
        controls, named = self._groups()
        for index, group in enumerate(groups := [*controls, *named]):
            says_so = [link for link in group if self._says_a_command(link)]
            # Among many titles, a few have such a word by chance.
            if 2 * len(says_so) < len(group):
                says_so = [link for link in group if command_segments(link.address)]
                self._chance_commands.update(says_so if index >= len(controls) else ())
            self._commands.update(says_so)
        others = [group for group in groups if not (group[0] in self._commands or is_marked_as_action(group[0].node))]
        titled = {link.target for group in named for link in group}
        for group in controls:
            if any(other is not group and _is_alternative(other, group) for other in others):
                self._doubtful.update(link for link in group if link.target not in titled)
        self._doubtful.update(self._lone_controls(named))
        for group in groups:
            with_token = list(filter(self._has_forgery_token, group))
            # Some sites add the token to every link, titles included.
            if len(with_token) < len(group) or len({self._labels[link] for link in group}) == 1:
                self._doubtful.update(with_token)

    def allows(self, link: DetailLink, shown: Collection[str] = (), fields: Collection[str] = ()) -> bool:
        """`shown` are values that the user says the record shows, and `fields` name what is looked for."""
        if is_marked_as_action(link.node):
            return False
        if link.text in shown:
            return True
        if link in self._commands:
            return False
        if link not in self._doubtful or link.url in shown or link.url.startswith("file:"):
            return True
        words = f"{self._labels[link]} {name_words(link.node.get('class'))} {_ID.sub(' ', link.address)}".casefold()
        named = (word[:5] for name in fields for word in re.findall(r"[^\W_]{4,}", name.casefold()))
        return bool(READS.search(words)) or any(re.search(rf"\b{re.escape(word)}", words) for word in named)

    @cached_property
    def command_urls(self) -> set[str]:
        """Those of the controls that change something. A title whose URL has such a word is left out."""
        acting = (link for link in self.links.values() if link in self._commands or is_marked_as_action(link.node))
        return {link.url for link in acting if link not in self._chance_commands}

    def doubtful_labels(self, nodes: Iterable[ElementNode]) -> list[str]:
        """The texts of the links among these that are shut only for lack of evidence."""
        links = [link for node in nodes if (link := self.links.get(node)) in self._doubtful and link]
        return [link.text for link in links if link.text and link not in self._commands and not self.allows(link)]

    def _has_forgery_token(self, link: DetailLink) -> bool:
        query = parse_qsl(urlsplit(link.url).query)
        return any(FORGERY_TOKEN.search(name) or value in self._tokens for name, value in query)

    def _says_a_command(self, link: DetailLink) -> bool:
        if len(link.text) > LONGEST_COMMAND:
            return bool(command_segments(link.address))
        captions = " ".join(map(link.node.get, ("title", "aria-label")))
        return bool(COMMAND.search(f"{link.text} {captions} {link.address}"))

    def _groups(self) -> tuple[list[list[DetailLink]], list[list[DetailLink]]]:
        """The controls by their label, and the other links by their place in the markup."""
        by_label, by_shape, named = defaultdict(list), defaultdict(set), defaultdict(list)
        for link, label in self._labels.items():
            by_label[label].append(link)
            by_shape[without_ids(link.address)].add(link.target)
        controls = []
        for links in by_label.values():
            alike = sum(len(by_shape[shape]) for shape in {without_ids(link.address) for link in links})
            # Records may share a title, but not most of them.
            if len({link.target for link in links}) >= max(2, alike / 2) and not _in_heading(links[0]):
                controls.append(links)
            else:
                for link in links:
                    named[tuple(node.name for node in link.node.lineage()), link.node.get("class")].append(link)
        return controls, list(named.values())

    def _lone_controls(self, named: list[list[DetailLink]]) -> Iterator[DetailLink]:
        """With one record on the page, a control is a word whose URL has the id of the page or of a longer link."""
        links = [link for group in named for link in group]
        shapes: defaultdict[str, set[str]] = defaultdict(set)
        for link in links:
            shapes[without_ids(link.address)].add(link.target)
        titles = {link.target: link.address for link in links if " " in link.text}
        own = urlsplit(self._url)
        ids = {found for address in (own.path, *titles.values()) for found in _ID.findall(address)}
        ids.update(value for _, value in parse_qsl(own.query) if _ID.fullmatch(value))
        for link in links:
            is_word = " " not in link.text and not any(map(str.isdigit, link.text)) and not _in_heading(link)
            is_alone = len(shapes[without_ids(link.address)]) == 1 and link.target not in titles
            if is_word and is_alone and not ids.isdisjoint(_ID.findall(link.address)):
                yield link


@lru_cache(maxsize=4)
def link_guard(outline: Outline) -> LinkGuard:
    """Cached, since each record of a page asks."""
    return LinkGuard(outline)


def _links(outline: Outline) -> Iterator[DetailLink]:
    for node in outline.nodes:
        href = link_target(node)
        if not href and node.name == "a" and isinstance(outline.page, RenderedPage) and _ROUTE.match(node.get("href")):
            href = node.get("href")
        if href.strip() and leads_to_a_page(url := outline.page.absolute(href)):
            yield DetailLink(url, node, " ".join(run.text for run in outline.runs_in(node.start, node.end)))


def leads_to_a_page(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https", "file") and not _FILE.search(parts.path)


def _label(link: DetailLink, outline: Outline) -> str:
    """The link's text or, for an icon or a picture, what its markup says."""
    if link.text:
        return link.text
    nodes = outline.nodes_in(link.node.tag, link.node.end)[:3]
    return " ".join(
        node.get(name) for node in nodes for name in ("title", "aria-label", "alt", "src", "data-src", "class")
    )


def _session_tokens(outline: Outline) -> Iterator[str]:
    for node in outline.nodes:
        if node.name in ("input", "meta") and FORGERY_TOKEN.search(node.get("name")):
            yield from (token for token in (node.get("value"), node.get("content")) if len(token) >= 8)


def _in_heading(link: DetailLink) -> bool:
    return any(re.fullmatch("h[1-6]", node.name) for node in link.node.lineage())


def names_a_command(link: DetailLink, words: Iterable[str]) -> bool:
    """For a URL with no label, given the `words` of its key."""
    has_token = any(FORGERY_TOKEN.search(name) for name, _ in parse_qsl(urlsplit(link.url).query))
    return has_token or bool(command_segments(link.address) or COMMAND.search(" ".join(words)))


def _is_alternative(other: list[DetailLink], control: list[DetailLink]) -> bool:
    """Whether the control's records have another link of their own, whose URL does not just add to the control's."""
    first, last = control[0].node.tag, control[-1].node.tag
    spacing = (last - first) / (len(control) - 1)
    own, site = {link.target for link in control}, urlsplit(control[0].url).netloc
    beside = {link.target for link in other if first - spacing < link.node.tag < last + spacing} - own
    beside = {url for url in beside if urlsplit(url).netloc == site and re.sub(r"[/?&][^/?&]*/?$", "", url) not in own}
    return len(beside) >= _MOST * len(own)
