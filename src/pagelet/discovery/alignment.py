"""Partial tree alignment (Zhai and Liu, 2005), one level at a time: which child of each record is the same field."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pagelet.discovery.labels import LabelIndex
from pagelet.discovery.visible_tree import TEXT, VisibleNode
from pagelet.learning.value_features import overlap, shape_of

MOST_CHILDREN = 120  # Of one element. The time to align them grows with the square.
MOST_MODELS = 4  # Different looks that a slot remembers.
FEW_RUNS = 3  # The wording of an element with more text than this says little of which field it is.


class RecordPart(NamedTuple):
    """A part of the record with this index."""

    row: int
    box: VisibleNode


class _PartFeatures(NamedTuple):
    tag: str
    classes: frozenset[str]
    build: frozenset[str]
    wording: frozenset[str]
    is_plain: bool  # It has one piece of text at most.


@dataclass(eq=False)
class TemplateSlot:
    """One place in the records' common template."""

    label: str | None = None
    pieces: list[RecordPart] = field(default_factory=list)
    looks: list[_PartFeatures] = field(default_factory=list)


def align(rows: Sequence[int], broods: Sequence[Sequence[VisibleNode]], labels: LabelIndex) -> list[TemplateSlot]:
    """A child with a label goes by its label, wherever it stands. The others go by their order and their looks."""
    labelled: dict[tuple[str, str, int], TemplateSlot] = {}
    sequences: defaultdict[tuple[_PartFeatures, ...], list[list[RecordPart]]] = defaultdict(list)
    common = _common_classes(broods)
    for row, brood in zip(rows, broods, strict=True):
        others, seen = [], Counter[tuple[str, str]]()
        for box, label in zip(brood, _labels_of(brood, labels), strict=True):
            if label is None:
                others.append(RecordPart(row, box))
            elif not labels.is_label(box):
                seen[label, box.tag] += 1
                labelled.setdefault((label, box.tag, seen[label, box.tag]), TemplateSlot(label)).pieces.append(
                    RecordPart(row, box)
                )
        others = others[:MOST_CHILDREN]
        sequences[tuple(_look(piece.box, labels, common) for piece in others)].append(others)
    is_rigid = len({tuple(look.tag for look in looks) for looks in sequences}) == 1
    slots: list[TemplateSlot] = []
    for looks in sorted(sequences, key=lambda looks: (-len(looks), -len(sequences[looks]))):
        homes = slots if is_rigid and slots else _homes(slots, looks)
        for at, (slot, look) in enumerate(zip(homes, looks, strict=True)):
            slot.pieces += [pieces[at] for pieces in sequences[looks]]
            if look not in slot.looks and len(slot.looks) < MOST_MODELS:
                slot.looks.append(look)
    for slot in slots:
        slot.pieces.sort(key=lambda piece: (piece.row, piece.box.start))
    return [*slots, *labelled.values()]


def _labels_of(brood: Sequence[VisibleNode], labels: LabelIndex) -> list[str | None]:
    found: list[str | None] = []
    waiting = None
    for box in brood:
        own = labels.opening(box)
        has_words = box.runs and (len(box.runs) > 1 or box.text.strip(" :："))
        found.append(own or (waiting if has_words else None))
        if has_words or box.tag in ("td", "dd"):
            waiting = own if labels.is_label(box) else None
    return found


def _common_classes(broods: Sequence[Sequence[VisibleNode]]) -> set[str]:
    """Those that siblings share, and so do not tell one field from another."""
    counts = (Counter(name for box in brood for name in _classes(box)) for brood in broods if brood[1:])
    return {name for count in counts for name, number in count.items() if number > 1}


def _classes(box: VisibleNode) -> frozenset[str]:
    """Its own, and those of what it only wraps."""
    return box.classes | _classes(box.children[0]) if len(box.children) == 1 else box.classes


def _look(box: VisibleNode, labels: LabelIndex, common: set[str]) -> _PartFeatures:
    texts = [box.outline.runs[index].text for index in box.runs[:FEW_RUNS]]
    wording = frozenset(filter(labels.is_template, texts))
    if len(box.runs) <= FEW_RUNS or box.tag == TEXT:
        wording |= shape_of(box.text[:30]) | {f"size {len(box.text).bit_length() // 2}"}
    return _PartFeatures(box.tag, _classes(box) - common or _classes(box), box.build, wording, len(box.runs) < 2)


def _homes(slots: list[TemplateSlot], looks: Sequence[_PartFeatures]) -> list[TemplateSlot]:
    """The best slot for each look that keeps their order. New slots are put into `slots` for those that fit none."""
    fits = [[max(_fit(look, model) for model in slot.looks) for look in looks] for slot in slots]
    best = [[0.0] * (len(looks) + 1) for _ in range(len(slots) + 1)]
    for s in reversed(range(len(slots))):
        for k in reversed(range(len(looks))):
            best[s][k] = max(best[s + 1][k], best[s][k + 1], best[s + 1][k + 1] + fits[s][k])
    homes: list[TemplateSlot] = []
    merged: list[TemplateSlot] = []
    s = 0
    while (k := len(homes)) < len(looks):
        if s < len(slots) and fits[s][k] > 0 and best[s][k] == best[s + 1][k + 1] + fits[s][k]:
            homes.append(slots[s])
        elif s == len(slots) or best[s][k] > best[s + 1][k]:
            homes.append(TemplateSlot())
            merged.append(homes[-1])
            continue
        merged.append(slots[s])
        s += 1
    slots[:] = merged + slots[s:]
    return homes


def _fit(one: _PartFeatures, other: _PartFeatures) -> float:
    if one.tag != other.tag:
        return 0.0
    classes, build = overlap(one.classes, other.classes), overlap(one.build, other.build)
    fit = 0.2 + 2 * classes + 2 * build**2 + overlap(one.wording, other.wording)
    if one.tag in ("td", "th"):
        return 5 + fit  # A cell keeps its column, whatever is in it.
    strangers = one.classes and other.classes and classes < 0.3 and (build < 0.5 or one.is_plain or other.is_plain)
    return 0.0 if strangers else fit
