"""Turns aligned records into columns of values."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

from pagelet.discovery.alignment import RecordPart, TemplateSlot, align
from pagelet.discovery.columns.column import Cell, DiscoveredColumn, text_cell
from pagelet.discovery.labels import LabelIndex
from pagelet.discovery.value_boundaries import (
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
from pagelet.page.semantics import image_attributes

MAX_CONSTANT = 12  # Runs of text. A larger part that never changes is a menu, and is skipped.
MAX_UNDER_A_LABEL = 3  # Columns. A label above more is a section heading, and names none of them.


def columns_of(records: Sequence[VisibleNode]) -> list[DiscoveredColumn]:
    """All the records' columns, including constants and duplicates."""
    found = _below([RecordPart(row, record) for row, record in enumerate(records)], LabelIndex(records))
    return [part for column in found for part in (split(trimmed(column)) if column.form == "text" else (column,))]


def _below(record_parts: list[RecordPart], labels: LabelIndex) -> list[DiscoveredColumn]:
    child_lists = regrouped([visible.children for _, visible in record_parts], labels)
    slots = align([row for row, _ in record_parts], child_lists, labels)
    return [column for slot in slots for column in _labelled(slot, labels) if column.cells]


def _labelled(slot: TemplateSlot, labels: LabelIndex) -> list[DiscoveredColumn]:
    columns = list(_columns(slot.parts, labels))
    texts = [column for column in columns if column.form == "text"]
    if slot.label and texts[1:] and are_one_list(texts):
        columns = [as_one_list(texts)]
    elif slot.label and len(texts) > MAX_UNDER_A_LABEL:
        inner_labels = sum(bool(column.label) and len(column.cells) > len(slot.parts) / 2 for column in texts)
        if inner_labels > 1 or not is_prose(texts):
            return columns
        columns = [_texts(slot.parts, labels)]
    for column in columns:
        column.label = column.label or slot.label
    return columns


def _columns(record_parts: list[RecordPart], labels: LabelIndex) -> Iterator[DiscoveredColumn]:
    tag = record_parts[0].visible.tag
    if tag == "img":
        yield _urls("image", record_parts)
    elif tag == TEXT or _are_paragraphs(record_parts):
        yield _texts(record_parts, labels)
    elif tag == SEVERAL:
        children = [RecordPart(row, child) for row, visible in record_parts for child in visible.children]
        yield from _columns(children, labels)
    elif not _is_a_menu(record_parts):
        if tag == "a":
            yield _urls("link", record_parts)
        below = _below(record_parts, labels)
        parts = [column for column in below if column.form == "text"]
        if is_one_value([visible for _, visible in record_parts if visible.runs], parts):
            whole = _texts(record_parts, labels)
            whole.label = max(parts, key=lambda column: len(column.cells)).label
            below = [whole, *(column for column in below if column.form != "text")]
        yield from below


def _is_a_menu(record_parts: list[RecordPart]) -> bool:
    first = record_parts[0].visible
    is_large = len(record_parts) > 2 and len(first.runs) > MAX_CONSTANT
    return is_large and all(visible.texts == first.texts for _, visible in record_parts)


def _are_paragraphs(record_parts: list[RecordPart]) -> bool:
    """Whether a row of similar elements is one text, and not several values."""
    parts = [child for _, visible in record_parts if visible.tag == SEVERAL for child in visible.children]
    return bool(parts) and parts[0].tag == "p" and fmean(len(part.text) for part in parts) > PROSE


def _texts(record_parts: list[RecordPart], labels: LabelIndex) -> DiscoveredColumn:
    column = DiscoveredColumn("text")
    for row, visible in record_parts:
        if text := labels.value_part(visible):
            column.cells.setdefault(row, []).append(text_cell(text, visible))
    return column


def _urls(form: Literal["link", "image"], record_parts: list[RecordPart]) -> DiscoveredColumn:
    column = DiscoveredColumn(form)
    for row, visible in record_parts:
        names = ["href"] if form == "link" else image_attributes(visible.node)
        spelled = (visible.node.get(name).strip() for name in names)
        if url := next((text for text in spelled if is_url(text, form)), None):
            column.cells.setdefault(row, []).append(Cell(visible.outline.page.absolute(url), visible, visible.node.tag))
    return column


def is_url(text: str, form: str = "link") -> bool:
    leads_nowhere = text.lower().startswith(("#", "javascript:", "data:", "mailto:", "tel:", "{", "["))
    return bool(text) and not leads_nowhere and (form == "link" or "/" in text or "." in text)
