"""The things on a page that a reader can click, as a reader perceives them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from urllib.parse import urlsplit

from turbohtml import Document, Element, Node

from pagelet.page import Page
from pagelet.pagination import vocabulary as words
from pagelet.pagination.vocabulary import LabelKind

CLICKABLE = (
    "a, area, button, link[rel~=next i], input:is([type=submit i], [type=image i], [type=button i]),"
    ":is([onclick], [role=button], [role=link], [data-page], :is(li, span, div)[class*=next i])"
    ":not(:has(a, button, input), a *, button *)"
)
LONGEST_LABEL = 80
_LONGEST_PAGER = 400  # Characters.
_SCRIPTED_ADDRESS = re.compile(
    r"""location(?:\.href\s*=|\s*=|\.assign\(|\.replace\()\s*(['"])([^'"]+)\1\s*(?:[;)]|$)"""
)
_DOES_SOMETHING = re.compile(r"(?<!void)\(")
_PLAIN_LINK = "a[href]:not([href=''], [href^='#'], [href^='javascript:' i])"
_HINT = re.compile(r"next|nxt|right|forward|fwd|older|more|pag[ei]|offset|start=", re.IGNORECASE)
_ADDRESS_HOLDERS = ("data-href", "data-url", "hx-get")
_NAMING = ("class", "id", "name", "data-testid", "data-action", "data-icon")


def names_of(element: Element) -> str:
    return words.name_words(" ".join(filter(None, map(element.attr, _NAMING))))


def label_of(element: Element) -> str:
    text = element.attr("value") or "" if element.tag == "input" else element.text
    return words.plain(" ".join(text.split())[: LONGEST_LABEL + 1])


class PagerControl:
    """A link or a button."""

    def __init__(self, element: Element, page: Page) -> None:
        self.element = element
        self.page = page
        self.label = label_of(element)
        self.says = words.label_kind(self.label)
        self.numbers = words.page_numbers(self.label)

    @cached_property
    def address(self) -> str | None:
        """Where it leads without a script or a form."""
        href = (self.element.attr("href") or "").strip()
        if not href or href.startswith("#") or href.lower().startswith("javascript:"):
            scripted = _SCRIPTED_ADDRESS.search(self.script)
            href = scripted[2] if scripted else next(filter(None, map(self.element.attr, _ADDRESS_HOLDERS)), "")
        if not href or href.startswith("#"):
            return None
        try:
            address = self.page.absolute(href).partition("#")[0]
            return address if urlsplit(address).scheme in ("http", "https", "file", "") else None
        except ValueError:
            return None

    @cached_property
    def script(self) -> str:
        href = (self.element.attr("href") or "").strip()
        in_href = href if href.lower().startswith("javascript:") else ""
        return f"{self.element.attr('onclick') or ''};{in_href}".strip(";")

    @property
    def target(self) -> str:
        """What tells it from its neighbours: its address, or else its script."""
        return self.address or self.script

    @cached_property
    def wrappers(self) -> list[Element]:
        """It and the elements that hold nothing else, such as its `li`."""
        found = [self.element]
        for parent in self.ancestors[:2]:
            if _has_several_controls(parent) or parent.text.strip() != self.element.text.strip():
                break
            found.append(parent)
        return found

    @cached_property
    def ancestors(self) -> list[Element]:
        near = islice(self.element.ancestors, 5)
        return [one for one in near if isinstance(one, Element) and one.tag not in ("body", "html")]

    @cached_property
    def parts(self) -> list[Element]:
        return [*self.wrappers, *islice(self.element.iter_elements(), 6)]

    @cached_property
    def names(self) -> str:
        """The words in its class names, ids and icons' file names."""
        icons = (
            part.attr("src") or part.attr("xlink:href") or (part.tag == "use" and part.attr("href"))
            for part in self.parts
        )
        files = (words.name_words(icon.rpartition("/")[2][:60]) for icon in icons if icon)
        return " ".join([*map(names_of, self.parts), *files])

    @cached_property
    def surroundings(self) -> str:
        """The words that name the elements around it."""
        return " ".join(f"{names_of(one)} {(one.attr('aria-label') or '').lower()}" for one in self.ancestors)

    @cached_property
    def sayings(self) -> set[LabelKind]:
        """What its label, tooltip and icon's alternative text say."""
        captions = (part.attr(name) for part in self.parts for name in ("title", "aria-label", "alt"))
        said = {words.label_kind(words.plain(caption[:LONGEST_LABEL])) for caption in captions if caption}
        return {one for one in (*said, self.says) if one}

    @cached_property
    def disabled(self) -> bool:
        if any("disabled" in one.attrs or one.attr("aria-disabled") == "true" for one in self.wrappers):
            return True
        classes = words.name_words(" ".join(name for one in self.wrappers for name in _plain_classes(one)))
        return bool(words.NAMED_DISABLED.search(classes) or (not self.numbers and words.NAMED_DIMMED.search(classes)))

    @property
    def idle(self) -> bool:
        """Whether it leads nowhere, where the controls beside it are plain links: a Next with no page to go to."""
        if self.address or self.element.tag in ("button", "input") or _DOES_SOMETHING.search(self.script):
            return False
        if self.says is LabelKind.MORE or any(name.startswith("data-") for name in self.element.attrs):
            return False
        holders = self.ancestors[: len(self.wrappers)]
        return any(holder.select_one(_PLAIN_LINK) for holder in holders if _is_short(holder))

    @property
    def document(self) -> Document:
        return next(one for one in self.element.ancestors if isinstance(one, Document))

    @property
    def hidden(self) -> bool:
        return self.element.closest("[hidden], [style*='display:none' i], [style*='display: none' i]") is not None

    def has_rel(self, relation: str) -> bool:
        return relation in (self.element.attr("rel") or "").lower().split()


def _is_short(element: Element) -> bool:
    return all(length < _LONGEST_PAGER for length in accumulate(map(len, element.strings)))


def _has_several_controls(element: Element) -> bool:
    """It stops at the second, since each of a thousand links may ask this of the same parent."""
    return len(list(islice(element.iter_elements(("a", "button", "input")), 2))) > 1


def _plain_classes(element: Element) -> Iterator[str]:
    # `disabled:opacity-50` says how it would look, not that it is disabled.
    return (name for name in (element.attr("class") or "").split() if ":" not in name)


def controls(tree: Node, page: Page, known_label: str | None) -> list[PagerControl]:
    """The controls that could be part of a pager, in page order."""
    found = (PagerControl(element, page) for element in tree.select(CLICKABLE))
    return [one for one in found if one.says or one.numbers or one.label == known_label or _may_point(one)]


def _may_point(control: PagerControl) -> bool:
    """A cheap first test, since a page may have thousands of links."""
    if len(control.label) > LONGEST_LABEL:
        return False
    parent = control.element.parent
    named = f"{parent.attr('class') if isinstance(parent, Element) else ''} {control.element.html[:600]}"
    return len(control.label) <= 3 or bool(_HINT.search(named))
