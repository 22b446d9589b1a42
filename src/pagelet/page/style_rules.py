"""Finds the elements that a page's own `<style>` rules strike out or hide.

Only selectors of tags, classes and ids are read, and `>` is taken as any descent. Rules inside `@media` and the like
hold only sometimes, and are skipped. Linked style sheets are not fetched.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from pagelet.page.element_tree import ElementNode
from pagelet.page.page import Page
from pagelet.page.semantics import hides

_STYLE = re.compile(rb"<style(?![^>]*print)[^>]*>([^<]*)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_UP_TO_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_PLAIN_SELECTOR = re.compile(r"[\w\s.#>-]+")
_SIMPLE_SELECTOR = re.compile(r"[.#]?[\w-]+")

Selector = tuple[frozenset[str], ...]
"""The tag, `.class` and `#id` tests of an element, and then those of its ancestors."""


class StyleRules(NamedTuple):
    striking: tuple[Selector, ...]
    hiding: tuple[Selector, ...]


def style_rules(page: Page) -> StyleRules:
    return _parsed(b"\n".join(_STYLE.findall(page.folded)))


def is_selected(node: ElementNode, selectors: tuple[Selector, ...]) -> bool:
    own = _names(node) if selectors else set()
    for selector in selectors:
        if selector[0] <= own:
            ancestors = map(_names, list(node.lineage())[1:])
            if all(any(tests <= names for names in ancestors) for tests in selector[1:]):
                return True
    return False


def _names(node: ElementNode) -> set[str]:
    return {node.name, f"#{node.attributes.get('id', '')}".lower(), *(f".{name.lower()}" for name in node.classes)}


@lru_cache(maxsize=8)  # A site's pages have the same rules.
def _parsed(sheet: bytes) -> StyleRules:
    striking, hiding, preludes = list[Selector](), list[Selector](), list[str]()
    for text, brace in _UP_TO_BRACE.findall(_COMMENT.sub("", sheet.decode(errors="replace"))):
        if brace == "{":
            preludes.append(text.rpartition(";")[2])
        elif preludes:
            prelude = preludes.pop()
            if not preludes and "line-through" in text:
                striking += _selectors(prelude)
            elif not preludes and hides({"style": text}):
                hiding += _selectors(prelude)
    return StyleRules(tuple(striking), tuple(hiding))


def _selectors(prelude: str) -> list[Selector]:
    plain = (text.replace(">", " ").split() for text in prelude.split(",") if _PLAIN_SELECTOR.fullmatch(text))
    return [tuple(frozenset(_SIMPLE_SELECTOR.findall(part)) for part in reversed(parts)) for parts in plain if parts]
