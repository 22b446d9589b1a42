"""When the parts of an element are one value, and when one text is several.

What a reader takes in as one though the markup cuts it up: text with highlights in it, or a row of tags.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from pagelet.discovery.columns import Cell, DiscoveredColumn
from pagelet.discovery.labels import PREFIX, LabelIndex
from pagelet.discovery.value_types import value_type_of
from pagelet.discovery.visible_tree import TEXT, NodeKind, VisibleNode, joined
from pagelet.learning.value_features import overlap
from pagelet.page import tags

SEVERAL = "#several"
"""The tag of a box whose children are the values of one repeated field."""

_EMPHASIS = frozenset({"b", "em", "strong", "mark", "i", "u", "sub", "sup", "code", "wbr"})
_HIGHLIGHT = re.compile(r"(?i)highlight|match|keyword|^hl$|^hit$")
_LISTED = frozenset({"a", "li", "p", "dd"})

Siblings = Sequence[VisibleNode]
"""The children of one element."""
LONGEST_AMOUNT = 40  # Characters of a price, a date or a measure.
LONGEST_UNIT = 4  # Characters, as in `95 m²`. A longer word is the number's name, as in `26 votes`.
PROSE = 60  # Characters.

_WRITERS = frozenset(
    {"a", "b", "blockquote", "code", "em", "font", "i", "li", "ol", "p", "span", "strong", "sup", "u", "ul"}
)
_CENTS = re.compile(r"[.,]\d\d\W*")
_EDGES = "|·•,-–—/ "
_SEPARATOR = re.compile(r" [|·•–-] ")


def regrouped(broods: Sequence[Siblings], labels: LabelIndex) -> list[Siblings]:
    """These are the children of the same element in each record. Only all of them together show what is regular."""
    emphasis = _emphasis(broods, labels)
    broods = [list(_phrases(brood, emphasis, labels)) for brood in broods]
    for members in _repeating(broods, labels):
        broods = [_gathered(brood, members) for brood in broods]
    return list(broods)


def is_inline(box: VisibleNode) -> bool:
    return box.tag.encode() not in tags.BREAKS


def _emphasis(broods: Sequence[Siblings], labels: LabelIndex) -> set[NodeKind]:
    """The kinds of element that turn up anywhere amid a text."""
    texts = Counter(box.text for brood in broods for box in brood if box.tag == TEXT)

    def is_prose(box: VisibleNode) -> bool:
        is_rare = box.tag == TEXT and texts[box.text] <= max(1, len(broods) / 4)
        return is_rare and any(map(str.isalpha, box.text)) and not labels.is_label(box)

    settings: defaultdict[NodeKind, list[list[tuple[bool, bool]]]] = defaultdict(lambda: [[] for _ in broods])
    shown: defaultdict[NodeKind, set[str]] = defaultdict(set)
    for row, brood in enumerate(broods if texts else ()):
        prose = [False, *map(is_prose, brood), False]
        for at, box in enumerate(brood):
            if box.tag != TEXT and (is_inline(box) or box.tag == "br") and not labels.is_label(box):
                settings[box.kind][row].append((prose[at], prose[at + 2]))
                shown[box.kind].add(box.text.casefold())
    return {kind for kind, rows in settings.items() if _is_emphasis(kind, rows, len(shown[kind]))}


def _is_emphasis(kind: NodeKind, rows: list[list[tuple[bool, bool]]], wordings: int) -> bool:
    """`rows` tell, for each such element in each record, whether there is prose before it and after it."""
    tag, classes = kind
    before, after = (sum(sides[side] for row in rows for sides in row) for side in (0, 1))
    if tag == "br":
        return len({row.count((True, True)) for row in rows}) > 3
    if any(map(_HIGHLIGHT.search, classes)) or tag == "mark":
        return bool(before or after)
    patterns = Counter(map(tuple, rows))
    is_regular = max(patterns.values()) > 0.85 * sum(map(bool, rows)) and patterns[()] < len(rows) / 2
    if tag in _EMPHASIS and not classes:
        return bool(before or after) and (not is_regular or wordings <= 2)
    total = sum(map(len, rows))
    return not is_regular and 4 * min(before, after) >= total


def _phrases(brood: Siblings, emphasis: set[NodeKind], labels: LabelIndex) -> Iterator[VisibleNode]:
    def is_text(box: VisibleNode) -> bool:
        return (box.tag == TEXT or box.kind in emphasis) and not labels.is_label(box)

    for are_text, group in groupby(brood, is_text):
        boxes = list(group)
        if not are_text or [box.tag for box in boxes] == [TEXT]:
            yield from boxes
        elif (phrase := joined(boxes, TEXT)).runs:
            phrase.children, phrase.build = (), frozenset()
            yield phrase


def _repeating(broods: Sequence[Siblings], labels: LabelIndex) -> Iterator[set[VisibleNode]]:
    """Elements that stand in a row, more of them in one record and fewer in another."""
    uses = Counter(name for brood in broods for box in brood for name in box.classes)
    kinds: defaultdict[NodeKind, list[tuple[int, VisibleNode]]] = defaultdict(list)
    for row, brood in enumerate(broods):
        for box in (box for box in brood if box.runs and box.tag not in (TEXT, "td", "th")):
            # Only its commonest classes count, since each value may have one of its own.
            most = max(map(uses.__getitem__, box.classes), default=0)
            kinds[box.tag, frozenset(name for name in box.classes if uses[name] == most)].append((row, box))
    for (tag, _), found in kinds.items():
        counts, boxes = Counter(row for row, _ in found), {box for _, box in found}
        if len(set(counts.values())) < (2 if tag in _LISTED else 3):
            continue
        usual = Counter(box.build for _, box in found).most_common(1)[0][0]
        alike = sum(overlap(box.build, usual) >= 0.65 or (tag == "p" and not box.classes) for box in boxes)
        labelled = sum(bool(labels.opening(box)) for box in boxes)
        rows = sum(box.tag == SEVERAL for brood in broods for box in _gathered(brood, boxes))
        if alike >= 0.8 * len(boxes) and labelled < 0.2 * len(boxes) and rows <= 1.2 * len(counts):
            yield boxes


def _gathered(brood: Siblings, members: set[VisibleNode]) -> Siblings:
    gathered: list[VisibleNode] = []
    row: list[VisibleNode] = []
    for box in brood:
        if box in members:
            row.append(box)
        elif not row or not _is_separator(box):
            gathered += [joined(row, SEVERAL), box] if row else [box]
            row = []
    return [*gathered, joined(row, SEVERAL)] if row else gathered


def _is_separator(box: VisibleNode) -> bool:
    return "img" not in box.build and (not any(map(str.isalnum, box.text)) or box.text in ("and", ", and"))


def is_one_value(boxes: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """`boxes` are one element in each record that has text in it, and `parts` the columns of text below them."""
    return len(parts) > 1 and (_are_variants(parts) or _is_amount(boxes, parts) or _is_free_text(boxes, parts))


def _are_variants(parts: Sequence[DiscoveredColumn]) -> bool:
    """A value that is a link or in bold in only some records is still the same field."""
    if any(column.repeated for column in parts) or len({column.label for column in parts}) > 1:
        return False
    classes = {value.box.node.attributes.get("class") for column in parts for value in column.values}
    return len(classes - {None}) < 2 and max(Counter(row for column in parts for row in column.cells).values()) == 1


def _is_amount(boxes: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether the parts mean something only together, as `$`, `59` and `.99` do."""
    if any(column.repeated for column in parts) or len({column.label for column in parts}) > 1:
        return False
    if any(len(box.text) > LONGEST_AMOUNT for box in boxes) or not all(map(is_inline, list(boxes[0].walk())[1:])):
        return False
    whole = value_type_of([box.text for box in boxes])
    if whole in ("price", "date"):
        return all(column.kind != whole for column in parts) or all(map(_CENTS.fullmatch, parts[1].texts))
    number, unit = parts[:2]
    is_unit = unit.length <= LONGEST_UNIT and len(set(unit.texts)) <= 2 and unit.kind is None
    return len(parts) == 2 and number.kind == "number" and is_unit


def _is_free_text(boxes: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether its markup is a writer's, with links and breaks anywhere, and not the template's."""
    steady = [column for column in parts if len(column.cells) >= 0.7 * len(boxes) and not column.repeated]
    values = [value for column in parts for value in column.values]
    if len(parts) == len(steady) or sum(len(value.text) for value in values) < PROSE * len(boxes):
        return False
    tops = {box.node for box in boxes}

    def is_plain(value: Cell) -> bool:
        inner = takewhile(lambda node: node not in tops, value.box.node.lineage())
        return all(node.name in _WRITERS and (node.name == "a" or not node.classes) for node in inner)

    return (
        all(one.length > PROSE / 2 and not one.kind and one.values[0].box.node.name != "a" for one in steady)
        and len({column.label for column in parts if len(column.cells) > len(boxes) / 2}) < 2
        and sum(map(is_plain, values)) >= 0.9 * len(values)
    )


def are_one_list(parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether the columns under a label are links of one kind, of which each record happens to have as many."""
    kinds = {(node.name, *node.classes) for node in (column.values[0].box.node for column in parts)}
    return len(kinds) == 1 and next(iter(kinds))[0] == "a" and not any(column.label for column in parts)


def as_one_list(parts: Sequence[DiscoveredColumn]) -> DiscoveredColumn:
    rows = sorted({row for column in parts for row in column.cells})
    cells = {row: [value for column in parts for value in column.cells.get(row, ())] for row in rows}
    return DiscoveredColumn(
        "text", cells={row: sorted(cell, key=lambda value: value.at) for row, cell in cells.items()}
    )


def is_prose(parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether most of the text is in sentences, and not in links or short fields."""
    values = [value for column in parts for cell in column.cells.values() for value in cell]
    long = sum(len(value.text) for value in values if len(value.text) > PROSE / 2 and value.box.node.name != "a")
    return long > 0.6 * sum(len(value.text) for value in values)


def trimmed(column: DiscoveredColumn) -> DiscoveredColumn:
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


def split(column: DiscoveredColumn) -> Iterator[DiscoveredColumn]:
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


def _part(column: DiscoveredColumn, texts: Sequence[str]) -> DiscoveredColumn:
    prefixes = {found and found[0] for found in map(PREFIX.match, texts)}
    prefix = next(iter(prefixes)) if len(prefixes) == 1 else None
    cells = {
        row: [cell[0]._replace(text=text.removeprefix(prefix or ""))]
        for (row, cell), text in zip(column.cells.items(), texts, strict=True)
    }
    return DiscoveredColumn("text", prefix and prefix.strip(" :："), cells)
