"""From aligned records to columns of values."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

from pagelet.discovery.alignment import RecordPart, TemplateSlot, align
from pagelet.discovery.columns import Cell, DiscoveredColumn
from pagelet.discovery.labels import LabelIndex
from pagelet.discovery.segmentation import (
    PROSE,
    SEVERAL,
    are_one_list,
    as_one_list,
    is_one_value,
    is_prose,
    regrouped,
    split,
    trimmed,
)
from pagelet.discovery.visible_tree import TEXT, VisibleNode

MOST_CONSTANT = 12  # Pieces of text. A larger part that never changes is a menu, and is not looked into.
MOST_UNDER_A_LABEL = 3  # Columns. With more, it heads a section and names none of them.

_TITLES = frozenset({"a", "h1", "h2", "h3", "h4"})
_LAZY = re.compile(r"data-.*(?:src|original|lazy|image|thumb|url)(?!.*set)")


def columns_of(records: Sequence[VisibleNode]) -> list[DiscoveredColumn]:
    """Everything that the records show, constants and duplicates too."""
    found = _below([RecordPart(row, record) for row, record in enumerate(records)], LabelIndex(records))
    return [part for column in found for part in (split(trimmed(column)) if column.form == "text" else (column,))]


def _below(pieces: list[RecordPart], labels: LabelIndex) -> list[DiscoveredColumn]:
    broods = regrouped([box.children for _, box in pieces], labels)
    slots = align([row for row, _ in pieces], broods, labels)
    return [column for slot in slots for column in _labelled(slot, labels) if column.cells]


def _labelled(slot: TemplateSlot, labels: LabelIndex) -> list[DiscoveredColumn]:
    columns = list(_columns(slot.pieces, labels))
    texts = [column for column in columns if column.form == "text"]
    if slot.label and texts[1:] and are_one_list(texts):
        columns = [as_one_list(texts)]
    elif slot.label and len(texts) > MOST_UNDER_A_LABEL:
        if not is_prose(texts) or sum(bool(one.label) and len(one.cells) > len(slot.pieces) / 2 for one in texts) > 1:
            return columns
        columns = [_texts(slot.pieces, labels)]
    for column in columns:
        column.label = column.label or slot.label
    return columns


def _columns(pieces: list[RecordPart], labels: LabelIndex) -> Iterator[DiscoveredColumn]:
    tag = pieces[0].box.tag
    if tag == "img":
        yield _addresses("image", pieces)
    elif tag == TEXT or _are_one_text(pieces):
        yield _texts(pieces, labels)
    elif tag == SEVERAL:
        yield from _columns([RecordPart(row, child) for row, box in pieces for child in box.children], labels)
    elif not _is_a_menu(pieces):
        if tag == "a":
            yield _addresses("link", pieces)
        below = _below(pieces, labels)
        parts = [column for column in below if column.form == "text"]
        if is_one_value([box for _, box in pieces if box.runs], parts):
            whole = _texts(pieces, labels)
            whole.label = max(parts, key=lambda column: len(column.cells)).label
            below = [whole, *(column for column in below if column.form != "text")]
        yield from below


def _is_a_menu(pieces: list[RecordPart]) -> bool:
    if len(pieces) < 3 or len(pieces[0].box.runs) <= MOST_CONSTANT or len({len(box.runs) for _, box in pieces}) > 1:
        return False
    return len({tuple(box.outline.runs[index].text for index in box.runs) for _, box in pieces}) == 1


def _are_one_text(pieces: list[RecordPart]) -> bool:
    """Whether a row of like elements is one text, and not several values."""
    parts = [child for _, box in pieces if box.tag == SEVERAL for child in box.children]
    if parts and parts[0].tag == "span" and pieces[0].box.node.name in _TITLES:  # A title in lines, or in words.
        return not parts[0].classes or all(" " not in part.text for part in parts)
    if not parts or parts[0].tag not in ("p", "div"):
        return False
    return fmean(len(part.text) for part in parts) > PROSE and (
        parts[0].tag == "p" or fmean(len(part.runs) for part in parts) < 3
    )


def _texts(pieces: list[RecordPart], labels: LabelIndex) -> DiscoveredColumn:
    column = DiscoveredColumn("text")
    for row, box in pieces:
        if text := labels.value_part(box):
            column.cells.setdefault(row, []).append(Cell(text, box, box.outline.runs[box.runs[-1]].start))
    return column


def _addresses(form: Literal["link", "image"], pieces: list[RecordPart]) -> DiscoveredColumn:
    column = DiscoveredColumn(form)
    for row, box in pieces:
        lazy = [name for name in box.node.attributes if _LAZY.match(name)]
        spelled = (box.node.get(name).strip() for name in (["href"] if form == "link" else [*lazy, "src"]))
        if address := next((one for one in spelled if _is_address(one, form)), None):
            column.cells.setdefault(row, []).append(Cell(box.outline.page.absolute(address), box, box.node.tag))
    return column


def _is_address(text: str, form: str) -> bool:
    leads_nowhere = text.lower().startswith(("#", "javascript:", "data:", "{", "["))
    return bool(text) and not leads_nowhere and (form == "link" or "/" in text or "." in text)
