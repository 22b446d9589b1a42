"""Finds where a value occurs on a page: in its text, in an attribute, or in a script."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from urllib.parse import unquote

from pagelet.learning.embedded_values import IN_PRE, as_data_link, embedded_readings, in_payloads
from pagelet.learning.examples import Mark
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.page.data.nodes import path_of
from pagelet.page.element_tree import TextNode, common_ancestor
from pagelet.page.text import squeeze
from pagelet.page.urls import embedded_urls, script_url
from pagelet.rules import Step

_URL_ATTRIBUTE = re.compile(r"href|src|action|poster|data-.*(src|href|url|original|link|image|lazy)")
_LAYOUT_ATTRIBUTES = frozenset({"class", "width", "height", "size", "border", "colspan", "rowspan", "tabindex"})
MAX_OCCURRENCES = 5000
_ESCAPED_OR_RELATIVE = re.compile(rb"""%|&#|=\s*["']?[?#.]""")
_LATIN_LETTER = re.compile(r"[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]")  # Of any script that puts spaces between words.


def occurrences(parent: Parent, mark: Mark) -> list[Occurrence]:
    """In page order within each kind. Scripts and parts of attributes count only if the value is nowhere else."""
    if mark not in parent.found:
        parent.found[mark] = _search(parent, mark)
    return parent.found[mark]


def _search(parent: Parent, mark: Mark) -> list[Occurrence]:
    if mark.at is not None and (found := list(as_data_link(parent, mark))):
        return found
    kinds: list[Callable[[], Iterable[Occurrence]]] = [
        lambda: in_payloads(parent, mark, IN_PRE),
        lambda: _whole_data_values([*_in_text(parent, mark.text), *_in_attributes(parent, mark)]),
        lambda: as_data_link(parent, mark),
        lambda: _embedded(parent, mark),
        lambda: _in_parts_of_attributes(parent, mark.text) if not parent.page.is_document else (),
    ]
    for kind in kinds:
        found = list(kind())
        found = [place for place in found if mark.at is None or place.start <= mark.at < place.end]
        if found := _as_typed(found, mark):
            return found
    return []


def _whole_data_values(found: list[Occurrence]) -> list[Occurrence]:
    """Two values of a JSON or XML document never make one."""
    return [place for place in found if not (place.runs and path_of(place.node) and place.node.name != "p")]


def _embedded(parent: Parent, mark: Mark) -> list[Occurrence]:
    """A lookup by the card's key comes first, since a script's path alone gives the first record's value."""
    by_path = list(in_payloads(parent, mark))
    if joined := [place for place in by_path if place.reading[-1].verb == "Lookup"]:
        return joined + list(_in_scripts(parent, mark.text))
    found = list(_in_scripts(parent, mark.text))
    # `Json` decodes entities, as JSON-LD needs. An application's state has each text just as the page shows it.
    if by_path and found and all(place.node.get("type") == "application/json" for place in found):
        return by_path
    return found if any(not place.partial for place in found) else by_path or found


def _as_typed(found: list[Occurrence], mark: Mark) -> list[Occurrence]:
    """Links are extracted as absolute URLs, so a number, or a relative URL that is also shown, means that text."""
    is_shown = any(place.runs and not (place.partial and "/" in mark.text) for place in found)
    if "://" in mark.text or not (is_shown or mark.text.isdecimal()):
        return found
    return [place for place in found if Step("Link") not in place.reading]


def normalised_url(url: str) -> str:
    return squeeze(unquote(url))


def _in_text(parent: Parent, value: str) -> Iterator[Occurrence]:
    """The value may be all the text of its runs, or what a reader sees of them."""
    found: dict[tuple[TextNode, TextNode] | None, list[Occurrence]] = {}
    for text, offsets in (parent.outline.displayed, parent.outline.squeezed):
        for runs, places in groupby(_in_squeezed(parent, value, text, offsets), key=lambda place: place.runs):
            found.setdefault(runs, list(places))
    return iter(sorted(chain.from_iterable(found.values()), key=lambda place: place.start))


def _in_squeezed(parent: Parent, value: str, text: str, offsets: list[int]) -> Iterator[Occurrence]:
    wanted, runs = squeeze(value), parent.outline.runs
    at, end = offsets[parent.indices.start], offsets[max(parent.indices.stop, parent.indices.start)]
    for _ in range(MAX_OCCURRENCES):
        if not wanted or (at := text.find(wanted, at, end)) < 0:
            return
        stop = at + len(wanted)
        first, last = runs[bisect_right(offsets, at) - 1], runs[bisect_right(offsets, stop - 1) - 1]
        lead, tail = at - offsets[first.index], stop - offsets[last.index]
        marks = parent.outline.decimal_marks if text is parent.outline.displayed[0] else {}
        if all(_between_words(marks.get(run.index, "") + run.text, n) for run, n in ((first, lead), (last, tail))):
            partial = lead > 0 or stop < offsets[last.index + 1]
            node = common_ancestor(first.parent, last.parent)
            yield Occurrence(node, (first, last), partial=partial, lead=first.text[: unsqueezed(first.text, lead)])
        at += 1


def unsqueezed(text: str, count: int) -> int:
    """The offset in tidy text after this many characters other than spaces."""
    at = count
    while (reached := count + text.count(" ", 0, at)) != at:
        at = reached
    return at


def _between_words(text: str, count: int) -> bool:
    at = unsqueezed(text, count)
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) < 2 or not (pair.isdigit() or all(map(_LATIN_LETTER.match, pair)))


def _in_attributes(parent: Parent, mark: Mark) -> Iterator[Occurrence]:
    value, at = mark.text, mark.at
    wanted, url = squeeze(value), normalised_url(parent.page.absolute(value))
    ending = re.split(r"[^\w-]", url.rstrip("/"))[-1][-8:]
    keyword = max(re.findall(r"[A-Za-z0-9]+", value if "/" not in value else ending), key=len, default="").encode()
    for node in parent.nodes if at is None else [node for node in parent.nodes if node.tag <= at < node.start]:
        tag = parent.page.data[node.tag : node.start]
        # Parsing every tag's attributes would be slow. An escape or a relative URL can hide the keyword.
        if keyword not in tag and not _ESCAPED_OR_RELATIVE.search(tag):
            continue
        for name, source in node.attributes.items():
            if name in _LAYOUT_ATTRIBUTES or not source:
                continue
            reading = (Step("Attribute", argument=name),)
            text = node.get(name) if "&" in source else source
            if name == "style" or name.endswith("srcset") or script_url(text):
                urls = [normalised_url(parent.page.absolute(found)) for found in embedded_urls(text)]
                if url in urls:
                    number = -1 if url == urls[-1] else urls.index(url) + 1
                    yield Occurrence(node, reading=(*reading, Step("Url", argument=number), Step("Link")))
            elif _URL_ATTRIBUTE.fullmatch(name) or text.startswith(("http://", "https://")):
                may_match = ending in text or "%" in text or text[0] in "?#."  # Resolving every link would be slow.
                if may_match and normalised_url(parent.page.absolute(text)) == url and text.strip():
                    yield Occurrence(node, reading=(*reading, Step("Link")))
            elif len(text) >= len(wanted) and wanted[:1] in text and squeeze(text) == wanted:
                yield Occurrence(node, reading=reading)


def _in_parts_of_attributes(parent: Parent, value: str) -> Iterator[Occurrence]:
    whole_words = re.compile(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])")
    # A class may have a number directly after its letters, as `star4` does.
    in_a_class = re.compile(rf"(?<!\d){value}(?![^\W_])") if value.isdecimal() else whole_words
    for node in parent.nodes:
        for name in node.attributes:
            if (in_a_class if name == "class" else whole_words).search(node.get(name)):
                yield Occurrence(node, reading=(Step("Attribute", argument=name),), partial=True)


def _in_scripts(parent: Parent, value: str) -> Iterator[Occurrence]:
    for node in parent.nodes:
        for reading, partial in embedded_readings(node, value):
            yield Occurrence(node, reading=reading, partial=partial)
