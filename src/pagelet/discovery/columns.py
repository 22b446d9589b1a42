"""From aligned records to columns of values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from statistics import fmean
from typing import Literal, NamedTuple

from pagelet.discovery.alignment import Piece, align
from pagelet.discovery.boxes import TEXT, Box
from pagelet.discovery.kinds import kind_of
from pagelet.discovery.labels import Labels
from pagelet.discovery.phrases import SEVERAL, is_inline, regrouped
from pagelet.learning.examples import Mark

LONGEST_TAG = 60  # Characters. Longer values in a row are the paragraphs of one text.
LONGEST_UNIT = 4  # Characters, as in `95 m²`. A longer word is the number's name, as in `26 votes`.
MOST_CONSTANT = 12  # Pieces of text. A larger part that never changes is a menu, and is not looked into.
PROSE = 60  # Characters.

_WRITERS = frozenset(
    {"a", "b", "blockquote", "code", "em", "font", "i", "li", "ol", "p", "span", "strong", "sup", "u", "ul"}
)
_SEPARATORS = "|·•,-–—/ "
_LAZY = re.compile(r"data-.*(?:src|original|lazy|image|thumb|url)(?!.*set)")


class Value(NamedTuple):
    text: str
    box: Box
    at: int

    @property
    def mark(self) -> Mark:
        return Mark(self.text, self.at)


@dataclass(eq=False)
class Column:
    form: Literal["text", "link", "image"]
    label: str | None
    cells: dict[int, list[Value]] = field(default_factory=dict)  # By record.
    header: str | None = None

    @cached_property
    def values(self) -> list[Value]:
        """The first of each cell."""
        return [cell[0] for cell in self.cells.values()]

    @cached_property
    def texts(self) -> list[str]:
        return [" ".join(value.text for value in cell) for cell in self.cells.values()]

    @cached_property
    def kind(self) -> str | None:
        return kind_of([value.text for value in self.values]) if self.form == "text" else self.form

    @cached_property
    def variety(self) -> float:
        """0 if all its values are the same, 1 if all differ."""
        return (len(set(self.texts)) - 1) / max(1, len(self.texts) - 1)

    @cached_property
    def length(self) -> float:
        return fmean(map(len, self.texts))

    @property
    def repeated(self) -> bool:
        return any(cell[1:] for cell in self.cells.values())


def columns_of(records: Sequence[Box], labels: Labels) -> list[Column]:
    """Everything that the records show, constants and duplicates too."""
    found = _below([Piece(row, record) for row, record in enumerate(records)], None, labels)
    return [column for column in found if column.cells]


def _columns(pieces: list[Piece], label: str | None, labels: Labels) -> Iterator[Column]:
    tag = pieces[0].box.tag
    if tag == "img":
        yield _addresses("image", pieces, label)
    elif len(pieces[0].box.runs) > MOST_CONSTANT and _is_constant(pieces):
        return
    elif tag == TEXT or _is_paragraphs(pieces):
        yield _texts(pieces, label, labels)
    elif tag == SEVERAL:
        yield from _columns([Piece(row, child) for row, box in pieces for child in box.children], label, labels)
    else:
        if tag == "a":
            yield _addresses("link", pieces, label)
        below = list(_below(pieces, label, labels))
        if _is_one_value(pieces, below) or _is_free_text(pieces, below):
            labelled = next((column.label for column in below if column.form == "text"), label)
            below = [_texts(pieces, labelled, labels), *(column for column in below if column.form != "text")]
        yield from below


def _below(pieces: list[Piece], label: str | None, labels: Labels) -> Iterator[Column]:
    broods = regrouped([box.children for _, box in pieces], labels)
    for slot in align([row for row, _ in pieces], broods, labels):
        yield from _columns(slot.pieces, slot.label or label, labels)


def _is_constant(pieces: list[Piece]) -> bool:
    if len(pieces) < 3 or len({len(box.runs) for _, box in pieces}) > 1:
        return False
    return len({tuple(box.outline.runs[index].text for index in box.runs) for _, box in pieces}) == 1


def _is_paragraphs(pieces: list[Piece]) -> bool:
    parts = [child for _, box in pieces if box.tag == SEVERAL for child in box.children]
    is_long = bool(parts) and fmean(len(part.text) for part in parts) > LONGEST_TAG
    return is_long and parts[0].tag in ("p", "div") and fmean(len(part.runs) for part in parts) < 4


def _is_one_value(pieces: list[Piece], below: list[Column]) -> bool:
    """Whether the parts of an element mean something only together, as `$`, `59` and `.99` do."""
    parts = [column for column in below if column.form == "text" and column.cells]
    if len(parts) < 2 or any(column.repeated for column in parts) or len({column.label for column in parts}) > 1:
        return False
    filled = [box for _, box in pieces if box.runs]
    if max(Counter(row for column in parts for row in column.cells).values()) == 1:
        return all(len(column.values[0].box.classes) == 0 and column.length < 200 for column in parts) and _alike(parts)
    if any(len(box.text) > 40 for box in filled) or not all(is_inline(one) for one in list(filled[0].walk())[1:]):
        return False
    whole = kind_of([box.text for box in filled])
    if whole in ("price", "date"):
        return not any(column.kind == whole for column in parts)
    units = [column for column in parts if column.length <= LONGEST_UNIT and len(set(column.texts)) <= 2]
    return len(parts) == 2 and parts[0].kind == "number" and units[-1:] == parts[1:] and parts[1].kind is None


def _is_free_text(pieces: list[Piece], below: list[Column]) -> bool:
    """Whether its markup is a writer's, with links and breaks anywhere, and not the template's."""
    parts = [column for column in below if column.form == "text" and column.cells]
    filled = sum(bool(box.runs) for _, box in pieces)
    steady = [column for column in parts if len(column.cells) >= 0.7 * filled and not column.repeated]
    values = [value for column in parts for value in column.values]
    if len(parts) < 2 or len(parts) == len(steady) or sum(len(value.text) for value in values) < PROSE * filled:
        return False
    tops = {box.node for _, box in pieces}

    def is_plain(value: Value) -> bool:
        inner = takewhile(lambda node: node not in tops, value.box.node.lineage())
        return all(node.name in _WRITERS and (node.name == "a" or not node.classes) for node in inner)

    return (
        all(
            column.length > PROSE / 2 and not column.kind and column.values[0].box.node.name != "a" for column in steady
        )
        and len({column.label for column in parts if len(column.cells) > filled / 2}) < 2
        and sum(map(is_plain, values)) >= 0.9 * len(values)
    )


def _alike(parts: list[Column]) -> bool:
    """A value that is a link or in bold in only some records is still the same field."""
    return len({value.box.node.attributes.get("class") for column in parts for value in column.values} - {None}) < 2


def _texts(pieces: list[Piece], label: str | None, labels: Labels) -> Column:
    column = Column("text", label)
    for row, box in pieces:
        if text := labels.value_part(box):
            at = box.outline.runs[box.runs[-1]].start
            column.cells.setdefault(row, []).append(Value(text, box, at))
    return _trimmed(column)


def _trimmed(column: Column) -> Column:
    """Without the bars and commas that part all of its values from their neighbours."""
    texts = [value.text for cell in column.cells.values() for value in cell]
    if len(texts) < 3 or not all(text.strip(_SEPARATORS) for text in texts):
        return column
    front = _SEPARATORS * all(text[0] in _SEPARATORS and text[1] == " " for text in texts)
    back = _SEPARATORS * all(text[-1] in _SEPARATORS and text[-2] == " " for text in texts)
    for cell in column.cells.values():
        cell[:] = [value._replace(text=value.text.lstrip(front).rstrip(back)) for value in cell]
    return column


def _addresses(form: Literal["link", "image"], pieces: list[Piece], label: str | None) -> Column:
    column = Column(form, label)
    for row, box in pieces:
        lazy = [name for name in box.node.attributes if _LAZY.match(name)]
        spelled = (box.node.get(name).strip() for name in (["href"] if form == "link" else [*lazy, "src"]))
        if address := next((one for one in spelled if _is_address(one, form)), None):
            column.cells.setdefault(row, []).append(Value(box.outline.page.absolute(address), box, box.node.tag))
    return column


def _is_address(text: str, form: str) -> bool:
    leads_nowhere = text.lower().startswith(("#", "javascript:", "data:", "{", "["))
    return bool(text) and not leads_nowhere and (form == "link" or "/" in text or "." in text)
