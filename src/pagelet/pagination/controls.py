"""The links and buttons that could be part of a pager, with their labels, targets and states."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, islice, takewhile
from urllib.parse import urlsplit

from turbohtml import Document, Element, Node

from pagelet.page import Page
from pagelet.page.semantics import HIDDEN_SELECTOR
from pagelet.page.urls import script_url
from pagelet.pagination import urls
from pagelet.pagination import vocabulary as words
from pagelet.pagination.vocabulary import LabelKind

CLICKABLE = (
    "a, area, button, link[rel~=next i], input:is([type=submit i], [type=image i], [type=button i]),"
    ":is([onclick], [role=button], [role=link], [data-page], :is(li, span, div)[class*=next i])"
    ":not(:has(a, button, input), a *, button *)"
)
LONGEST_LABEL = 80
_LONGEST_PAGER = 400  # Characters.
_SHORTEST_LIST = 5
_FUNCTION_CALL = re.compile(r"(?<!void)\(")
_PLAIN_LINK = "a[href]:not([href=''], [href^='#'], [href^='javascript:' i])"
_HINT = re.compile(r"next|nxt|right|forward|fwd|older|more|pag[ei]|offset|start=|after=|cursor=", re.IGNORECASE)
_URL_ATTRIBUTES = ("data-href", "data-url", "hx-get")
_ASK_FOR_MORE = (LabelKind.MORE, LabelKind.MORE_THINGS)
_NAME_ATTRIBUTES = ("class", "id", "name", "data-testid", "data-action", "data-icon")


def names_of(element: Element) -> str:
    return words.name_words(" ".join(filter(None, map(element.attr, _NAME_ATTRIBUTES))))


def label_of(element: Element) -> str:
    text = element.attr("value") or "" if element.tag == "input" else element.text
    return words.plain(" ".join(text.split())[: LONGEST_LABEL + 1])


class PagerControl:
    """A link or a button."""

    def __init__(self, element: Element, page: Page) -> None:
        self.element = element
        self.page = page
        self.label = label_of(element)
        self.label_kind = words.label_kind(self.label)
        self.numbers = words.page_numbers(self.label)

    @cached_property
    def url(self) -> str | None:
        """The URL that it leads to without running a script or submitting a form."""
        href = (self.element.attr("href") or "").strip()
        if not href or href.startswith("#") or href.lower().startswith("javascript:"):
            href = script_url(self.script) or self._url_for_script
        if not href or href.startswith("#"):
            return None
        try:
            url = self.page.absolute(href).partition("#")[0]
            return url if urlsplit(url).scheme in ("http", "https", "file", "") else None
        except ValueError:
            return None

    @property
    def _url_for_script(self) -> str:
        """That of "load more" may be an endpoint to which the script adds the position, so only a click is sure."""
        href = next(filter(None, map(self.element.attr, _URL_ATTRIBUTES)), "")
        with suppress(ValueError):
            if href and self.label_kind in _ASK_FOR_MORE:
                return href if urls.same_list(self.page.url or "", self.page.absolute(href)) else ""
        return href

    @cached_property
    def script(self) -> str:
        href = (self.element.attr("href") or "").strip()
        in_href = href if href.lower().startswith("javascript:") else ""
        return f"{self.element.attr('onclick') or ''};{in_href}".strip(";")

    @property
    def target(self) -> str:
        """What distinguishes it from neighbouring controls: its URL, or else its script."""
        return self.url or self.script

    @cached_property
    def wrapping_elements(self) -> list[Element]:
        """The element and the ancestors that contain nothing else, such as its `li`."""
        found = [self.element]
        for parent in self.ancestors[:2]:
            if _has_several_controls(parent) or parent.text.strip() != self.element.text.strip():
                break
            found.append(parent)
        return found

    @cached_property
    def ancestors(self) -> list[Element]:
        near = islice(self.element.ancestors, 5)
        return [node for node in near if isinstance(node, Element) and node.tag not in ("body", "html")]

    @cached_property
    def parts(self) -> list[Element]:
        return [*self.wrapping_elements, *islice(self.element.iter_elements(), 6)]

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
    def ancestor_names(self) -> str:
        """The words in its ancestors' class names, ids and ARIA labels."""
        return " ".join(
            f"{names_of(ancestor)} {(ancestor.attr('aria-label') or '').lower()}" for ancestor in self.ancestors
        )

    @cached_property
    def label_kinds(self) -> set[LabelKind]:
        """The kinds of its label, its tooltip and its icon's alternative text."""
        captions = (part.attr(name) for part in self.parts for name in ("title", "aria-label", "alt"))
        kinds = {words.label_kind(words.plain(caption[:LONGEST_LABEL])) for caption in captions if caption}
        return {kind for kind in (*kinds, self.label_kind) if kind}

    @cached_property
    def disabled(self) -> bool:
        if any(
            "disabled" in element.attrs or element.attr("aria-disabled") == "true" for element in self.wrapping_elements
        ):
            return True
        classes = words.name_words(
            " ".join(name for element in self.wrapping_elements for name in _plain_classes(element))
        )
        return bool(words.NAMED_DISABLED.search(classes) or (not self.numbers and words.NAMED_DIMMED.search(classes)))

    @property
    def is_inert(self) -> bool:
        """Whether it has no target although the controls beside it are plain links, as a last page's Next."""
        if self.url or self.element.tag in ("button", "input") or _FUNCTION_CALL.search(self.script):
            return False
        if self.label_kind in _ASK_FOR_MORE or any(name.startswith("data-") for name in self.element.attrs):
            return False
        containers = self.ancestors[: len(self.wrapping_elements)]
        return any(container.select_one(_PLAIN_LINK) for container in containers if _is_short(container))

    @property
    def follows_a_list(self) -> bool:
        """Whether it comes directly after many similar elements, or after the element that holds them."""
        outermost, text = self.element, self.element.text.strip()
        for ancestor in takewhile(lambda node: _has_only(node, text), self.ancestors):
            outermost = ancestor
        siblings = (node for node in outermost.previous_siblings if isinstance(node, Element) and node.text.strip())
        before = list(islice(siblings, _SHORTEST_LIST))
        holders = [*before[:1], *(before[0].select(":scope > *, :scope > * > *")[:4] if before else ())]
        return any(map(_are_list_items, [before, *(holder.select(":scope > *") for holder in holders)]))

    @property
    def document(self) -> Document:
        return next(node for node in self.element.ancestors if isinstance(node, Document))

    @property
    def hidden(self) -> bool:
        return self.element.closest(HIDDEN_SELECTOR) is not None

    def has_rel(self, relation: str) -> bool:
        return relation in (self.element.attr("rel") or "").lower().split()


def _is_short(element: Element) -> bool:
    return all(length < _LONGEST_PAGER for length in accumulate(map(len, element.strings)))


def _has_only(element: Element, text: str) -> bool:
    """Stops early, since the element may hold a whole list."""
    lengths = accumulate(len(string.strip()) for string in element.strings)
    return all(length <= len(text) for length in lengths) and element.text.strip() == text


def _are_list_items(elements: list[Element]) -> bool:
    tags = Counter(element.tag for element in elements if element.tag != "p")
    return max(tags.values(), default=0) >= _SHORTEST_LIST


def _has_several_controls(element: Element) -> bool:
    """Stops at the second control, since this may run on the same parent for each of a thousand links."""
    return len(list(islice(element.iter_elements(("a", "button", "input")), 2))) > 1


def _plain_classes(element: Element) -> Iterator[str]:
    # A class such as `disabled:opacity-50` styles the disabled state. It does not mean that the element is disabled.
    return (name for name in (element.attr("class") or "").split() if ":" not in name)


def controls(tree: Node, page: Page, known_label: str | None) -> list[PagerControl]:
    """The controls that could be part of a pager, in page order."""
    found = (PagerControl(element, page) for element in tree.select(CLICKABLE))
    return [
        control
        for control in found
        if control.label_kind or control.numbers or control.label == known_label or _may_be_pager_control(control)
    ]


def _may_be_pager_control(control: PagerControl) -> bool:
    """A cheap first filter, since a page may have thousands of links."""
    if len(control.label) > LONGEST_LABEL:
        return False
    parent = control.element.parent
    named = f"{parent.attr('class') if isinstance(parent, Element) else ''} {control.element.html[:600]}"
    return len(control.label) <= 3 or bool(_HINT.search(named))
