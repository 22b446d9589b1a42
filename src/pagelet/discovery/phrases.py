"""What a reader takes in as one though the markup cuts it up: text with highlights in it, or a row of tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from pagelet.discovery.boxes import TEXT, Box, Kind, joined
from pagelet.discovery.labels import Labels
from pagelet.learning.looks import overlap
from pagelet.page import tags

SEVERAL = "#several"
"""The tag of a box whose children are the values of one repeated field."""

_EMPHASIS = frozenset({"b", "em", "strong", "mark", "i", "u", "sub", "sup", "code", "wbr"})
_HIGHLIGHT = re.compile(r"(?i)highlight|match|keyword|^hl$|^hit$")
_LISTED = frozenset({"a", "li", "p", "dd"})

Brood = Sequence[Box]
"""The children of one element."""


def regrouped(broods: Sequence[Brood], labels: Labels) -> list[Brood]:
    """These are the children of the same element in each record. Only all of them together show what is regular."""
    emphasis = _emphasis(broods, labels)
    broods = [list(_phrases(brood, emphasis, labels)) for brood in broods]
    for members in _repeating(broods, labels):
        broods = [_gathered(brood, members) for brood in broods]
    return list(broods)


def is_inline(box: Box) -> bool:
    return box.tag.encode() not in tags.BREAKS


def _emphasis(broods: Sequence[Brood], labels: Labels) -> set[Kind]:
    """The kinds of element that turn up anywhere amid a text."""
    texts = Counter(box.text for brood in broods for box in brood if box.tag == TEXT)

    def is_prose(box: Box) -> bool:
        is_rare = box.tag == TEXT and texts[box.text] <= max(1, len(broods) / 4)
        return is_rare and any(map(str.isalpha, box.text)) and not labels.is_label(box)

    settings: defaultdict[Kind, list[list[tuple[bool, bool]]]] = defaultdict(lambda: [[] for _ in broods])
    shown: defaultdict[Kind, set[str]] = defaultdict(set)
    for row, brood in enumerate(broods if texts else ()):
        prose = [False, *map(is_prose, brood), False]
        for at, box in enumerate(brood):
            if box.tag != TEXT and (is_inline(box) or box.tag == "br") and not labels.is_label(box):
                settings[box.kind][row].append((prose[at], prose[at + 2]))
                shown[box.kind].add(box.text.casefold())
    return {kind for kind, rows in settings.items() if _is_emphasis(kind, rows, len(shown[kind]))}


def _is_emphasis(kind: Kind, rows: list[list[tuple[bool, bool]]], wordings: int) -> bool:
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


def _phrases(brood: Brood, emphasis: set[Kind], labels: Labels) -> Iterator[Box]:
    def is_text(box: Box) -> bool:
        return (box.tag == TEXT or box.kind in emphasis) and not labels.is_label(box)

    for are_text, group in groupby(brood, is_text):
        boxes = list(group)
        if not are_text or [box.tag for box in boxes] == [TEXT]:
            yield from boxes
        elif (phrase := joined(boxes, TEXT)).runs:
            phrase.children, phrase.build = (), frozenset()
            yield phrase


def _repeating(broods: Sequence[Brood], labels: Labels) -> Iterator[set[Box]]:
    """Elements that stand in a row, more of them in one record and fewer in another."""
    uses = Counter(name for brood in broods for box in brood for name in box.classes)
    kinds: defaultdict[Kind, list[tuple[int, Box]]] = defaultdict(list)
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


def _gathered(brood: Brood, members: set[Box]) -> Brood:
    gathered: list[Box] = []
    row: list[Box] = []
    for box in brood:
        if box in members:
            row.append(box)
        elif not row or not _is_separator(box):
            gathered += [joined(row, SEVERAL), box] if row else [box]
            row = []
    return [*gathered, joined(row, SEVERAL)] if row else gathered


def _is_separator(box: Box) -> bool:
    return "img" not in box.build and (not any(map(str.isalnum, box.text)) or box.text in ("and", ", and"))
