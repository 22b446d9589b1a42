"""Which of a record's links to open when a value is not in the record itself."""

import re
from typing import NamedTuple
from urllib.parse import urldefrag, urlsplit

from pagelet.learning.parents import Parent
from pagelet.page.outline import Node

# Opening one of these could change something, and none leads to a record's details.
_ACTS = re.compile(
    r"(?i)(?<![a-z])(log.?(out|off)|sign.?(out|off)|delete|remove|destroy|unsubscribe|add.?to|vote|upvote|downvote"
    r"|cancel|approve|checkout|toggle)(?![a-z])"
)
_FILE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|svg|pdf|zip|gz|mp[34]|docx?|xlsx?|csv)$")
_SAYS_MORE = re.compile(r"(?i)detail|view|more|info|show|read")
_FURNITURE = frozenset({"nav", "header", "footer", "aside"})


class Door(NamedTuple):
    url: str
    node: Node


def doors(record: Parent, shown: list[str]) -> list[Door]:
    """The likeliest first: on the same site, and with one of the record's `shown` values as its text."""
    here = urlsplit(record.page.url or "")
    found: dict[str, tuple[int, Door]] = {}
    for node in record.nodes:
        href = node.get("href") if node.name in ("a", "area") else node.get("data-href") or node.get("data-url")
        url = record.page.absolute(href) if href.strip() and not href.startswith("#") else ""
        try:
            there = urlsplit(url)
        except ValueError:
            continue
        text = " ".join(run.text for run in record.outline.runs_in(node.start, node.end))
        if (
            there.scheme not in ("http", "https", "file")
            or _FILE.search(there.path)
            or _acts(text, there.path, there.query, shown)
        ):
            continue
        merit = (
            8 * (there.netloc == here.netloc)
            + 4 * any(value in text for value in shown[:2])
            + 2 * bool(_SAYS_MORE.search(f"{text[:30]} {node.get('title')} {there.path}"))
            + (there.path != here.path)
            + 2 * (there.path.startswith(here.path.rstrip("/") + "/") and len(here.path) > 1)
            - 6 * any(one.name in _FURNITURE for one in node.lineage(record.node))
        )
        key = urldefrag(url).url
        if key != urldefrag(record.page.url or "").url and (key not in found or merit > found[key][0]):
            found[key] = merit, Door(url, node)
    return [door for _, door in sorted(found.values(), key=lambda pair: -pair[0])]


def _acts(text: str, path: str, query: str, shown: list[str]) -> bool:
    """A title may well have such a word in it, and then so has its address."""
    is_title = len(text) > 25 or any(value in text for value in shown)
    return not is_title and bool(_ACTS.search(f"{text} {path}?{query}"))
