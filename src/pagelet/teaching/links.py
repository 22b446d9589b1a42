"""Which links to open when a value is not in the record itself."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urldefrag, urlsplit

from pagelet.learning.parents import Parent
from pagelet.page.outline import Node

WEIGHTS = {
    "on the same site": 8,
    "its text is one of the values": 4,
    "promises more": 2,
    "below this page's path": 2,
    "to another path": 1,
    "in the page's frame": -6,
}
LONGEST_COMMAND = 25  # Characters. A longer text is a title, which may well have a word such as "delete" in it.

# Opening one of these could change something, and none leads to a record's details.
_ACTS = re.compile(
    r"(?i)(?<![a-z])(log.?(out|off)|sign.?(out|off)|delete|remove|destroy|unsubscribe|add.?to|vote|upvote|downvote"
    r"|cancel|approve|checkout|toggle)(?![a-z])"
)
_FILE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|svg|pdf|zip|gz|mp[34]|docx?|xlsx?|csv)$")
_PROMISES_MORE = re.compile(r"(?i)detail|view|more|info|show|read")
_FRAME = frozenset({"nav", "header", "footer", "aside"})


class Door(NamedTuple):
    """A link that may lead to more of a record."""

    url: str
    node: Node
    text: str


def doors(record: Parent, shown: Sequence[str] = ()) -> list[Door]:
    """One for each address, the likeliest first. `shown` are the values that the record is known to show."""

    def merit(door: Door) -> int:
        return sum(WEIGHTS[signal] for signal in _signals(door, record, shown))

    best: dict[str, Door] = {}
    for door in sorted(_harmless(record, shown), key=merit, reverse=True):
        best.setdefault(urldefrag(door.url).url, door)
    best.pop(urldefrag(record.page.url or "").url, None)
    return list(best.values())


def main_doors(page: Parent) -> list[Door]:
    """Each record's likeliest link, with no example to go by: the links of one build that have the most text."""
    families: defaultdict[tuple[str, ...], list[Door]] = defaultdict(list)
    for door in _harmless(page, ()):
        signals = set(_signals(door, page, ()))
        if "on the same site" in signals and "in the page's frame" not in signals:
            families[tuple(node.name for node in door.node.lineage())].append(door)
    lists = [family for family in families.values() if len(family) > 1]
    return max(lists, key=lambda family: sum(len(door.text) for door in family), default=[])


def _harmless(record: Parent, shown: Sequence[str]) -> Iterator[Door]:
    for node in record.nodes:
        href = node.get("href") if node.name in ("a", "area") else node.get("data-href") or node.get("data-url")
        if not href.strip() or href.startswith("#"):
            continue
        text = " ".join(run.text for run in record.outline.runs_in(node.start, node.end))
        door = Door(record.page.absolute(href), node, text)
        if _leads_to_a_page(door) and not _acts(door, shown):
            yield door


def _leads_to_a_page(door: Door) -> bool:
    try:
        address = urlsplit(door.url)
    except ValueError:
        return False
    return address.scheme in ("http", "https", "file") and not _FILE.search(address.path)


def _acts(door: Door, shown: Sequence[str]) -> bool:
    if door.text in shown:
        return False
    address = urlsplit(door.url)
    if len(door.text) > LONGEST_COMMAND:  # A title's words may be in its address too, but not as a step of their own.
        steps = [*address.path.split("/"), *(part for pair in parse_qsl(address.query) for part in pair)]
        return any(_ACTS.fullmatch(step.partition(".")[0]) for step in steps)
    captions = " ".join(map(door.node.get, ("title", "aria-label")))
    return bool(_ACTS.search(f"{door.text} {captions} {address.path}?{address.query}"))


def _signals(door: Door, record: Parent, shown: Sequence[str]) -> Iterator[str]:
    here, there = urlsplit(record.page.url or ""), urlsplit(door.url)
    if there.netloc == here.netloc:
        yield "on the same site"
    if any(value in door.text for value in shown[:2]):
        yield "its text is one of the values"
    if _PROMISES_MORE.search(f"{door.text[:30]} {door.node.get('title')} {there.path}"):
        yield "promises more"
    if there.path != here.path:
        yield "to another path"
    if len(here.path) > 1 and there.path.startswith(here.path.rstrip("/") + "/"):
        yield "below this page's path"
    if any(node.name in _FRAME for node in door.node.lineage(record.node)):
        yield "in the page's frame"
