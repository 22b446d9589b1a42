"""When the parts of an element are one value, and when one text is several."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from pagelet.discovery.boxes import Box
from pagelet.discovery.columns import Column, Value
from pagelet.discovery.kinds import kind_of
from pagelet.discovery.labels import PREFIX
from pagelet.discovery.phrases import is_inline

LONGEST_AMOUNT = 40  # Characters of a price, a date or a measure.
LONGEST_UNIT = 4  # Characters, as in `95 m²`. A longer word is the number's name, as in `26 votes`.
PROSE = 60  # Characters.

_WRITERS = frozenset(
    {"a", "b", "blockquote", "code", "em", "font", "i", "li", "ol", "p", "span", "strong", "sup", "u", "ul"}
)
_CENTS = re.compile(r"[.,]\d\d\W*")
_EDGES = "|·•,-–—/ "
_SEPARATOR = re.compile(r" [|·•–-] ")


def is_one_value(boxes: Sequence[Box], parts: Sequence[Column]) -> bool:
    """`boxes` are one element in each record that has text in it, and `parts` the columns of text below them."""
    return len(parts) > 1 and (_are_variants(parts) or _is_amount(boxes, parts) or _is_free_text(boxes, parts))


def _are_variants(parts: Sequence[Column]) -> bool:
    """A value that is a link or in bold in only some records is still the same field."""
    if any(column.repeated for column in parts) or len({column.label for column in parts}) > 1:
        return False
    classes = {value.box.node.attributes.get("class") for column in parts for value in column.values}
    return len(classes - {None}) < 2 and max(Counter(row for column in parts for row in column.cells).values()) == 1


def _is_amount(boxes: Sequence[Box], parts: Sequence[Column]) -> bool:
    """Whether the parts mean something only together, as `$`, `59` and `.99` do."""
    if any(column.repeated for column in parts) or len({column.label for column in parts}) > 1:
        return False
    if any(len(box.text) > LONGEST_AMOUNT for box in boxes) or not all(map(is_inline, list(boxes[0].walk())[1:])):
        return False
    whole = kind_of([box.text for box in boxes])
    if whole in ("price", "date"):
        return all(column.kind != whole for column in parts) or all(map(_CENTS.fullmatch, parts[1].texts))
    number, unit = parts[:2]
    is_unit = unit.length <= LONGEST_UNIT and len(set(unit.texts)) <= 2 and unit.kind is None
    return len(parts) == 2 and number.kind == "number" and is_unit


def _is_free_text(boxes: Sequence[Box], parts: Sequence[Column]) -> bool:
    """Whether its markup is a writer's, with links and breaks anywhere, and not the template's."""
    steady = [column for column in parts if len(column.cells) >= 0.7 * len(boxes) and not column.repeated]
    values = [value for column in parts for value in column.values]
    if len(parts) == len(steady) or sum(len(value.text) for value in values) < PROSE * len(boxes):
        return False
    tops = {box.node for box in boxes}

    def is_plain(value: Value) -> bool:
        inner = takewhile(lambda node: node not in tops, value.box.node.lineage())
        return all(node.name in _WRITERS and (node.name == "a" or not node.classes) for node in inner)

    return (
        all(one.length > PROSE / 2 and not one.kind and one.values[0].box.node.name != "a" for one in steady)
        and len({column.label for column in parts if len(column.cells) > len(boxes) / 2}) < 2
        and sum(map(is_plain, values)) >= 0.9 * len(values)
    )


def are_one_list(parts: Sequence[Column]) -> bool:
    """Whether the columns under a label are links of one kind, of which each record happens to have as many."""
    kinds = {(node.name, *node.classes) for node in (column.values[0].box.node for column in parts)}
    return len(kinds) == 1 and next(iter(kinds))[0] == "a" and not any(column.label for column in parts)


def as_one_list(parts: Sequence[Column]) -> Column:
    rows = sorted({row for column in parts for row in column.cells})
    cells = {row: [value for column in parts for value in column.cells.get(row, ())] for row in rows}
    return Column("text", cells={row: sorted(cell, key=lambda value: value.at) for row, cell in cells.items()})


def is_prose(parts: Sequence[Column]) -> bool:
    """Whether most of the text is in sentences, and not in links or short fields."""
    values = [value for column in parts for cell in column.cells.values() for value in cell]
    long = sum(len(value.text) for value in values if len(value.text) > PROSE / 2 and value.box.node.name != "a")
    return long > 0.6 * sum(len(value.text) for value in values)


def trimmed(column: Column) -> Column:
    """Without the bars and commas that part all of its values from their neighbours."""
    texts = [value.text for cell in column.cells.values() for value in cell]
    if len(texts) < 3 or not all(text.strip(_EDGES) for text in texts):
        return column
    front = _EDGES * all(text[0] in _EDGES and text[1] == " " for text in texts)
    back = _EDGES * all(text[-1] in _EDGES and text[-2] == " " for text in texts)
    cells = {
        row: [value._replace(text=value.text.lstrip(front).rstrip(back)) for value in cell]
        for row, cell in column.cells.items()
    }
    return replace(column, cells=cells)


def split(column: Column) -> Iterator[Column]:
    """`2 KB - 3 May 2024` is two fields, if every record has it so and one of the parts says what it is."""
    pieces = [_SEPARATOR.split(text) for text in column.texts]
    is_even = len(pieces) > 2 and len(set(map(len, pieces))) == 1 and 1 < len(pieces[0]) < 6
    if not is_even or column.repeated or column.length > 2 * PROSE or column.values[0].box.node.name == "a":
        yield column
        return
    parts = [_part(column, texts) for texts in zip(*pieces, strict=True)]
    kinds = {part.kind for part in parts}
    if any(part.label for part in parts) or (len(kinds) > 1 and kinds & {"date", "price"} and "time" not in kinds):
        parts[0].label = parts[0].label or column.label
        yield from parts
    else:
        yield column


def _part(column: Column, texts: Sequence[str]) -> Column:
    prefixes = {found and found[0] for found in map(PREFIX.match, texts)}
    prefix = next(iter(prefixes)) if len(prefixes) == 1 else None
    cells = {
        row: [cell[0]._replace(text=text.removeprefix(prefix or ""))]
        for (row, cell), text in zip(column.cells.items(), texts, strict=True)
    }
    return Column("text", prefix and prefix.strip(" :："), cells)
