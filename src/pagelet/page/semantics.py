"""What markup means to a reader: hidden, struck out, boilerplate, emphasis, a lazy image or a label.

No style sheet is read, so the tests rest on tags, attributes and the class names of common frameworks. A selector
beside a test says the same for code that works on an HTML5 tree.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from pagelet.page.urls import script_url

COLONS = (":", "：")
LONGEST_LABEL = 50  # Characters.
RANKED_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
SUBHEADINGS = frozenset(RANKED_HEADINGS[1:])
LABEL_TAGS = SUBHEADINGS | {"th", "dt", "label", "b", "strong", "legend", "caption"}
"""Elements whose text often says what the text after it is."""

EMPHASIS = frozenset({"b", "em", "strong", "mark", "i", "font", "wbr", "br"})
"""Tags that come and go within one value, as when a search highlights its words."""

NOT_TEXT = frozenset({"head", "title", "script", "style", "template", "textarea", "select", "option", "svg", "iframe"})
"""Elements whose content is not part of a page's running text."""

BOILERPLATE_TAGS = frozenset({"nav", "header", "footer", "aside"})
NAVIGATION_SELECTOR = "nav, footer, [role=navigation]"
BOILERPLATE_SELECTOR = f"{NAVIGATION_SELECTOR}, header, [role=banner]"
_BOILERPLATE_ROLES = frozenset({"banner", "complementary", "contentinfo", "dialog", "alertdialog"})
_BOILERPLATE_NAME = re.compile(
    r"(?i)(?<!has)(?<!with)(?<!no)(?:^|[ _-])(?:nav|navbar|navigation|menu|submenu|megamenu|dropdown|footer|sidebar"
    r"|breadcrumbs?|facets?|filters?|pagination|carousel|related)(?:$|[ _-])"
)

_SCREEN_READER_CLASSES = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only"}
_HIDING_CLASSES = frozenset({"hidden", "is-hidden", "hide", "d-none", *_SCREEN_READER_CLASSES})
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl|xxl|2xl)[:-](?:block|inline|flex|grid|table|contents|not-sr-only)")
_HIDING_STYLE = re.compile(r"(?i)(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
HIDING_WORDS = (b"hid", b"none", b"sr-only", b"screen-reader")
"""Every start tag that hides its element has one of these."""
HIDDEN_SELECTOR = ", ".join(
    [
        "[hidden]:not([hidden=until-found])",
        *(f".{name}:not([class*=':'], [class*=' d-'])" for name in sorted(_HIDING_CLASSES)),
        *(f"[style*='{style}' i]" for style in ("display:none", "display: none")),
        *(f"[style*='{style}' i]" for style in ("visibility:hidden", "visibility: hidden")),
    ]
)

_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_STRUCK_NAME = re.compile(r"(?i)(?<![a-z])(?:old|strike\w*|line-through|crossed)(?![a-z])")
_LABEL_AT_END = re.compile(r"[^\W\d_]+(?:[ .'’/-]+[^\W\d_]+){0,3}\.? ?[:：]$")
_LAZY_SOURCE = re.compile(r"data-(?!.*set).*(?:src|original|lazy|image|thumb|url).*")


class TaggedNode(Protocol):
    """An `ElementNode`. Reading text depends on this module, so it cannot import the element tree."""

    name: str

    @property
    def attributes(self) -> Mapping[str, str]: ...
    def get(self, attribute: str) -> str: ...
    def lineage(self, top: Any = None) -> Iterator[TaggedNode]: ...


class TaggedText(Protocol):
    text: str

    @property
    def parent(self) -> TaggedNode: ...


def hides(attributes: Mapping[str, str]) -> bool:
    """Whether an element with these attributes is not displayed."""
    if attributes.get("hidden", "until-found") != "until-found" or _HIDING_STYLE.search(attributes.get("style", "")):
        return True
    classes = attributes.get("class", "")
    return not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes)


def is_hidden(node: TaggedNode, top: TaggedNode | None = None) -> bool:
    """Whether this element, or an ancestor below `top`, is not displayed."""
    return any(hides(ancestor.attributes) for ancestor in node.lineage(top))


def is_struck_out(node: TaggedNode) -> bool:
    """Whether this element marks its text as no longer valid, as an old price is marked."""
    styling = f"{node.attributes.get('class', '')} {node.attributes.get('style', '')}"
    return node.name in _STRUCK_TAGS or bool(_STRUCK_NAME.search(styling))


def marks_boilerplate(node: TaggedNode) -> bool:
    """Whether this element's tag or names say that it is a menu, a sidebar or the like."""
    names = " ".join(node.attributes.get(name, "") for name in ("class", "id", "role"))
    is_landmark = node.name in BOILERPLATE_TAGS or node.attributes.get("role", node.name) in _BOILERPLATE_ROLES
    return is_landmark or bool(_BOILERPLATE_NAME.search(names))


def is_lazy_source(attribute: str) -> bool:
    """Whether a script may copy this attribute of an image to `src`."""
    return bool(_LAZY_SOURCE.fullmatch(attribute))


def image_attributes(node: TaggedNode) -> list[str]:
    """The attributes that may hold an image's URL. `src` is last, since it may be a placeholder."""
    lazy = (name for name, value in node.attributes.items() if is_lazy_source(name) and {".", "/"} & {*value})
    return [*lazy, "src"]


def link_target(node: TaggedNode) -> str:
    """The URL that a click on the element leads to, as it is written, or the empty string."""
    href = node.get("href") if node.name in ("a", "area") else node.get("data-href") or node.get("data-url")
    if href.strip() and not href.lstrip().lower().startswith(("#", "javascript:")):
        return href
    return script_url(node.get("onclick")) or script_url(href) or ""


def label_at_end(text: str) -> str:
    """The words before a final colon, with that colon. The text may begin with an earlier label and its value."""
    found = _LABEL_AT_END.search(text[-LONGEST_LABEL:]) if ends_with_colon(text) else None
    return found[0] if found else ""


def ends_with_colon(text: str) -> bool:
    return text.endswith(COLONS)


def is_label(run: TaggedText) -> bool:
    """Whether the text is certainly a label: it is short, and has a colon or is a table's or a list's heading."""
    return len(run.text) <= LONGEST_LABEL and (ends_with_colon(run.text) or run.parent.name in ("th", "dt"))
