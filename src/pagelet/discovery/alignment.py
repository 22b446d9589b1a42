"""Partial tree alignment (Zhai and Liu, 2005), one level at a time: which child of each record is the same field."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pagelet.discovery.labels import LabelIndex
from pagelet.discovery.visible_tree import TEXT, VisibleNode, link_section
from pagelet.page.features import overlap, shape_of

MAX_CHILDREN = 120  # Of one element. The time to align them grows with the square.
MAX_MODELS = 4  # Distinct sets of features that a slot keeps for comparison.
FEW_RUNS = 3  # The wording of an element with more runs of text than this says little about which field it is.


class RecordPart(NamedTuple):
    """A part of the record with this index."""

    row: int
    visible: VisibleNode


class _PartFeatures(NamedTuple):
    tag: str
    classes: frozenset[str]
    structure: frozenset[str]
    wording: frozenset[str]  # Of a short text, its shape and size.


@dataclass(eq=False)
class TemplateSlot:
    """One position in the records' common template."""

    label: str | None = None
    parts: list[RecordPart] = field(default_factory=list)
    features: list[_PartFeatures] = field(default_factory=list)


def align(rows: Sequence[int], child_lists: Sequence[Sequence[VisibleNode]], labels: LabelIndex) -> list[TemplateSlot]:
    """A labelled child is aligned by its label, wherever it is. The others are aligned by order and features."""
    labelled: dict[tuple[str, str, int], TemplateSlot] = {}
    sequences: defaultdict[tuple[_PartFeatures, ...], list[list[RecordPart]]] = defaultdict(list)
    common = _common_classes(child_lists)
    for row, siblings in zip(rows, child_lists, strict=True):
        others, seen = [], Counter[tuple[str, str]]()
        for visible, label in zip(siblings, _labels_of(siblings, labels), strict=True):
            if label is None:
                others.append(RecordPart(row, visible))
            elif not labels.is_label(visible):
                seen[label, visible.tag] += 1
                slot = labelled.setdefault((label, visible.tag, seen[label, visible.tag]), TemplateSlot(label))
                slot.parts.append(RecordPart(row, visible))
        others = others[:MAX_CHILDREN]
        sequences[tuple(_features_of(part.visible, common) for part in others)].append(others)
    is_rigid = len({tuple(feature.tag for feature in features) for features in sequences}) == 1
    slots: list[TemplateSlot] = []
    for features in sorted(sequences, key=lambda features: (-len(features), -len(sequences[features]))):
        assigned = slots if is_rigid and slots else _assign_slots(slots, features)
        for at, (slot, feature) in enumerate(zip(assigned, features, strict=True)):
            slot.parts += [parts[at] for parts in sequences[features]]
            if feature not in slot.features and len(slot.features) < MAX_MODELS:
                slot.features.append(feature)
    for slot in slots:
        slot.parts.sort(key=lambda part: (part.row, part.visible.start))
    return [*slots, *labelled.values()]


def _labels_of(siblings: Sequence[VisibleNode], labels: LabelIndex) -> list[str | None]:
    found: list[str | None] = []
    pending_label = None
    for visible in siblings:
        label = labels.opening(visible)
        has_words = visible.runs and (len(visible.runs) > 1 or visible.text.strip(" :："))
        found.append(label or (pending_label if has_words else None))
        if has_words or visible.tag in ("td", "dd"):
            pending_label = label if labels.is_label(visible) else None
    return found


def _common_classes(child_lists: Sequence[Sequence[VisibleNode]]) -> set[str]:
    """The classes that siblings share, which therefore do not distinguish fields."""
    counts = (Counter(name for visible in siblings for name in _classes(visible)) for siblings in child_lists)
    return {name for count in counts for name, number in count.items() if number > 1}


def _classes(visible: VisibleNode) -> frozenset[str]:
    """Its classes and its link's section, and those of any only child, recursively."""
    section = link_section(visible.node) if visible.tag == "a" else ""
    own = visible.classes | {f"/{section}"} if section else visible.classes
    return own | _classes(visible.children[0]) if len(visible.children) == 1 else own


def _features_of(visible: VisibleNode, common: set[str]) -> _PartFeatures:
    classes = _classes(visible)
    text = visible.text if len(visible.runs) <= FEW_RUNS or visible.tag == TEXT else ""
    wording = shape_of(text[:30]) | {f"size {len(text).bit_length() // 2}"}
    return _PartFeatures(visible.tag, classes - common or classes, visible.structure, wording)


def _assign_slots(slots: list[TemplateSlot], features: Sequence[_PartFeatures]) -> list[TemplateSlot]:
    """The best order-preserving slot for each item. Items that fit none get new slots, inserted into `slots`."""
    fits = [[max(_fit(feature, model) for model in slot.features) for feature in features] for slot in slots]
    best = [[0.0] * (len(features) + 1) for _ in range(len(slots) + 1)]
    for s in reversed(range(len(slots))):
        for k in reversed(range(len(features))):
            best[s][k] = max(best[s + 1][k], best[s][k + 1], best[s + 1][k + 1] + fits[s][k])
    assigned: list[TemplateSlot] = []
    merged: list[TemplateSlot] = []
    s = 0
    while (k := len(assigned)) < len(features):
        if s < len(slots) and fits[s][k] > 0 and best[s][k] == best[s + 1][k + 1] + fits[s][k]:
            assigned.append(slots[s])
        elif s == len(slots) or best[s][k] > best[s + 1][k]:
            assigned.append(TemplateSlot())
            merged.append(assigned[-1])
            continue
        merged.append(slots[s])
        s += 1
    slots[:] = merged + slots[s:]
    return assigned


def _fit(first: _PartFeatures, second: _PartFeatures) -> float:
    if first.tag != second.tag:
        return 0.0
    fit = 0.2 + 2 * overlap(first.classes, second.classes) + 2 * overlap(first.structure, second.structure) ** 2
    fit += overlap(first.wording, second.wording)
    return fit + 5 * (first.tag in ("td", "th"))  # A cell keeps its column, whatever its content.
