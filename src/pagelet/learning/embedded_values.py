"""Finds values that a page contains but does not show: in its scripts and payloads, or as links made from its data."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote, urlsplit

from pagelet.learning.examples import Example, Mark
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.page import Page, tags
from pagelet.page.data.markup import ROOT
from pagelet.page.data.nodes import scalar_of
from pagelet.page.data.payloads import PRE
from pagelet.page.element_tree import ElementNode
from pagelet.page.text import markup_text, plain_text, squeeze
from pagelet.rules import Rule, Step, Words
from pagelet.rules.payload_steps import Position, joined_values, key_in, payload_values
from pagelet.rules.read_values import parse_json

MAX_BLOBS = 50  # In one script.
MAX_PATHS = 8
MAX_JSON_DEPTH = 40
_ASSIGNMENT = re.compile(rb"([\w$]+[\"'\]]{0,2} ?[=(]) *(?=[\[{])")
_GENERATED_KEY = re.compile(r"\d{2}|^\d")
SHORTEST_KEY = 4  # Characters. A shorter text may be on the page by chance.
CARDS = 0.75  # If the HTML shows fewer of the payload's records, scripts add the others.
MAX_KEYS = 30  # Of one record, to look for in its card.
IN_PRE = f"{ROOT}.{PRE}"
_TEXT, _LINK = Step("Text"), Step("Link")


def embedded_readings(node: ElementNode, value: str) -> Iterator[tuple[Rule, bool]]:
    """Steps that read the value from this element's content, and whether they give more than the value."""
    if node.name.encode() not in tags.OPAQUE:
        return
    source = node.page.data[node.start : node.end]
    if node.name == "script":
        readings = list(islice(_in_json(source, node.page.folded[node.start : node.end], squeeze(value)), MAX_PATHS))
        yield from ((reading, False) for reading in readings)
        if not readings and value in " ".join(source.decode(errors="replace").split()):
            yield (Step("Source"),), True
    elif node.name in ("template", "textarea") and squeeze(value) in squeeze(plain_text(source)):
        yield (Step("Text"),), True


def _in_json(source: bytes, folded: bytes, wanted: str) -> Iterator[Rule]:
    blobs: list[tuple[Rule, int]] = [((), 0)]
    for found in islice(_ASSIGNMENT.finditer(folded), MAX_BLOBS):
        name = source[slice(*found.span(1))].decode(errors="replace")
        blobs.append(((Step("SkipTo", (Words(name),)),), found.end()))
    for lead, start in blobs:
        for path in _paths(parse_json(source[start:]), wanted, ()):
            yield (*lead, Step("Json", tuple(map(Words, path))))


def _paths(value: Any, wanted: str, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, str):
        if path and squeeze(plain_text(value.encode(errors="replace"))) == wanted:
            yield path
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, wanted, path)
    elif isinstance(value, dict) and len(path) < MAX_JSON_DEPTH:
        if isinstance(kind := value.get("@type"), str):
            path = (*path, f"@type={kind}")
        for key, inner in value.items():
            for name in ("*", key) if _GENERATED_KEY.search(key) else (key,):  # `gtin13` only looks generated.
                yield from _paths(inner, wanted, (*path, name))


def is_in_a_payload_list(page: Page, examples: Iterable[Example]) -> bool:
    """Whether to read the payloads as the page: the HTML lacks an example's value, and a list there has the record.

    If the HTML has a card for each record, or shows values that the payload lacks, the two are joined instead.
    """
    for example in examples:
        wanted = {squeeze(mark.text) for _, mark in example.marks()}
        if page.is_document or not wanted or not (values := payload_values(page)):
            continue
        records: dict[int, set[str]] = {}
        is_in_pre = False
        for path, found in values.items():
            for position, text in found:
                if position and found[1:] and (value := _as_given(page, text, wanted)):
                    for item in position:
                        records.setdefault(item, set()).add(value)
                    is_in_pre |= path.startswith(IN_PRE)
        listed = max(records.values(), key=len, default=set())
        text = squeeze(markup_text(page.data))
        attributes = _attributes(page) if listed else set()
        shown = {value for value in wanted if value in text or value.encode() in attributes}
        if listed and (is_in_pre or (shown < listed and not _has_a_card_each(values, shown, text))):
            return True
    return False


def _has_a_card_each(values: dict[str, list[tuple[Position, str]]], shown: set[str], text: str) -> bool:
    """Whether the HTML shows most of a column that has an example's value and can serve as a key."""
    columns = ([squeeze(value) for _, value in found] for found in values.values())
    keys = (column for column in columns if shown.intersection(column) and len(set(column)) == len(column) > 1)
    return any(sum(key in text for key in column if len(key) >= SHORTEST_KEY) >= CARDS * len(column) for column in keys)


def _as_given(page: Page, text: str, wanted: set[str]) -> str | None:
    return (
        next((value for value in (squeeze(text), "/" in text and page.absolute(text)) if value in wanted), None) or None
    )


def _attributes(page: Page) -> set[bytes]:
    found = re.findall(rb'\b(?:href|src|data-[\w-]+)="([^"]*)"', page.data)
    return {*found, *(page.absolute(url.decode(errors="replace")).encode() for url in found)}


def as_data_link(parent: Parent, mark: Mark) -> Iterator[Occurrence]:
    """A URL that a value resolves to or, at the marked value, one that is made from it."""
    if parent.page.document is None or "://" not in mark.text:
        return
    for node in parent.nodes if mark.at is None else filter(None, [parent.outline.node_at(mark.at)]):
        if not (text := scalar_of(node)) or not parent.holds(node):
            continue
        if (text != mark.text or mark.at is not None) and parent.page.absolute(text) == mark.text:
            yield Occurrence(node, reading=(_TEXT, _LINK))
        elif template := _template(parent.page, mark.text, text):
            yield Occurrence(node, reading=(_TEXT, Step("Format", (Words(template),)), _LINK))


def _template(page: Page, url: str, value: str) -> str | None:
    """The URL with `{}` for the last whole occurrence of the value. On the page's own host it is relative."""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    rest = url[len(origin) :]
    found = list(re.finditer(rf"(?<![^\W_]){re.escape(quote(value, ''))}(?![^\W_])", rest))
    if not found or "{}" in url:
        return None
    is_own = (page.url or "").startswith(f"{origin}/")
    return f"{'' if is_own else origin}{rest[: found[-1].start()]}{{}}{rest[found[-1].end() :]}"


def in_payloads(parent: Parent, mark: Mark, within: str = ROOT) -> Iterator[Occurrence]:
    """A value of the whole page is read by its path. One of a list's record is looked up by a text of its card."""
    page, wanted = parent.page, squeeze(mark.text)
    if page.document is not None or (within == IN_PRE and b"<pre" not in page.folded):
        return
    values = payload_values(page)
    paths = [
        path for path in values if path.startswith(within) and any(squeeze(text) == wanted for _, text in values[path])
    ]
    for path in paths[:MAX_PATHS]:
        joined = list(_joined(parent, path, wanted)) if values[path][1:] and within == ROOT else []
        yield from joined
        if not joined and parent.span.start == 0 and (node := _holder(parent, path)):
            yield Occurrence(node, reading=(Step("Payload", (Words(path),)),))


def _holder(parent: Parent, path: str) -> ElementNode | None:
    name = PRE if path.startswith(IN_PRE) else "script"
    return next((node for node in reversed(parent.nodes) if node.name == name), None)


def _joined(parent: Parent, path: str, wanted: str) -> Iterator[Occurrence]:
    page, values = parent.page, payload_values(parent.page)
    position = next(position for position, text in values[path] if squeeze(text) == wanted)
    keys = [
        key_path
        for key_path, found in values.items()
        if key_path != path
        and 2 * len({text for _, text in found}) > len(found) > 1
        and any(at and at == position[: len(at)] for at, _ in found)
    ]
    for key_path in keys[:MAX_KEYS]:
        table, step = joined_values(page, key_path, path), Step("Lookup", (Words(key_path), Words(path)))
        own = {key for key, texts in table.items() if wanted in map(squeeze, texts)}
        for run in parent.runs:
            if run.text in own and len(run.parent.children) == 1:
                yield Occurrence(run.parent, reading=(_TEXT, step))
        for node in parent.nodes:
            for name in node.attributes:
                if (name in ("href", "id") or name.startswith("data-")) and key_in(page, node.get(name), table) in own:
                    yield Occurrence(node, reading=(Step("Attribute", argument=name), step))
