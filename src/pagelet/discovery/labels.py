"""The words with which a page says what a value is: `Price:`, a `<dt>`, the first of a row's two cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pagelet.discovery.visible_tree import VisibleNode
from pagelet.page.outline import ElementNode, TextNode

LONGEST = 40  # Characters of a label.
MOST_RUNS = 5  # An element with more text than this is not what the label at its start is about.
LEAST_SHARE = 0.15  # Of the records, that have a label. Values recur too, but seldom as often.
STEADY = 0.8
TEMPLATE_SHARE = 0.5  # Text in this share of the records is the template's.

PREFIX = re.compile(r"\W{0,3}([^\W\d][^:：\d]{0,30}?) ?(?:: |： ?)(?=\S)")
_ROWS = frozenset({"tr", "li", "p", "dd", "td"})
_SUBHEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6"})
_LABEL_CLASS = re.compile(r"(?i)label|(?<![a-z])(key|term|caption)(?![a-z])")


class LabelIndex:
    """Knows which texts recur among these records, and which of those are labels."""

    def __init__(self, records: Sequence[VisibleNode]) -> None:
        self._counts: Counter[str] = Counter()
        self._records = len(records)
        self._roots = {part.node for record in records for part in record.children}
        for record in records:
            self._counts.update({run.text for run in _runs(record)})
        self._labels = self._prefixes(records) | self._lone_labels(records)

    def is_template(self, text: str) -> bool:
        return self._counts[text] >= max(2, TEMPLATE_SHARE * self._records)

    def runs(self) -> Iterable[TextNode]:
        """Those that are labels, or begin with one."""
        return self._labels

    def is_label(self, box: VisibleNode) -> bool:
        """Whether the box is a label and nothing else."""
        return 0 < len(box.runs) <= 2 and _runs(box)[0] in self._labels and not self.value_part(box)

    def value_part(self, box: VisibleNode) -> str:
        """The box's text, less the label that it begins with."""
        label = self._labels.get(box.outline.runs[box.runs.start]) if box.runs else None
        return box.text.partition(label)[2].lstrip(" :：") if label else box.text

    def opening(self, box: VisibleNode) -> str | None:
        """The label that a box begins with, if it is about all of the box."""
        if not box.runs or (len(box.runs) > MOST_RUNS and box.tag not in _ROWS):
            return None
        first = box.outline.runs[box.runs.start]
        if first not in self._labels or any(run in self._labels for run in _runs(box)[1:]):
            return None
        return self._labels[first]

    def _prefixes(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Labels that share a run with their value. A title may begin with `Re:` too, but then its peers do not."""
        found = {run: match[1] for one in records for run in _runs(one) if (match := PREFIX.match(run.text))}
        uses = Counter(label for one in records for label in {found[run] for run in _runs(one) if run in found})
        found = {
            run: label
            for run, label in found.items()
            if uses[label] >= max(min(2, len(records)), LEAST_SHARE * len(records))
        }
        places = Counter(_place(run) for one in records for run in _runs(one))
        labelled = Counter(map(_place, found))
        return {
            run: label
            for run, label in found.items()
            if labelled[_place(run)] >= 0.7 * places[_place(run)] or uses[label] >= max(3, STEADY * len(records))
        }

    def _lone_labels(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Without a colon, a label is in most records or is one of several. A recurring author is neither."""
        labels = {}
        for record in records:
            runs = list(filter(self._stands_alone, _runs(record)))
            places = Counter(map(_place, runs))
            for run in runs:
                is_usual = self._counts[run.text] >= STEADY * self._records
                if run.text.endswith((":", "：")) or is_usual or places[_place(run)] > 1:
                    labels[run] = run.text.strip(" :：|,·•-")
        return labels

    def _stands_alone(self, run: TextNode) -> bool:
        text = run.text
        if len(text) > LONGEST or self._counts[text] < min(2, self._records) or not any(map(str.isalpha, text)):
            return False
        if text.endswith((":", "：")):
            return True
        if self._counts[text] < LEAST_SHARE * self._records or (_is_linked(run) and not self.is_template(text)):
            return False
        for node in list(run.parent.lineage())[:3]:
            if node in self._roots or _texts_in(node) not in ([text], [text, ":"]):
                break
            if node.name in ("dt", "label") or (node.name in ("th", "td") and self._is_first_cell(node)):
                return True
            if node.name in _SUBHEADINGS and self._counts[text] >= max(2, STEADY * self._records):
                return True
            if _opens_a_pair(node) and not _is_linked(run):
                is_steady = self.is_template(text) or self._records == 1
                is_named = is_steady and _LABEL_CLASS.search(node.attributes.get("class", ""))
                return bool(is_named) or (self._records > 1 and _has_a_twin_pair(node))
        return False

    def _is_first_cell(self, cell: ElementNode) -> bool:
        if cell.parent is None or cell.parent in self._roots:
            return False
        cells = [one for one in cell.parent.children if isinstance(one, ElementNode)]
        names = [one.name for one in cells]
        if cell.name == "th":
            return names == ["th", "td"] * (len(names) // 2)
        return len(cells) == 2 and cells[0] is cell


def _runs(box: VisibleNode) -> list[TextNode]:
    return box.outline.runs[box.runs.start : box.runs.stop]


def _is_linked(run: TextNode) -> bool:
    return any(node.name == "a" for node in islice(run.parent.lineage(), 3))


def _place(run: TextNode) -> object:
    return tuple((node.name, node.attributes.get("class")) for node in (run.parent, run.parent.parent) if node)


def _texts_in(node: ElementNode, most: int = 3) -> list[str]:
    """The first few, at any depth."""
    return list(islice(_all_texts_in(node), most))


def _all_texts_in(node: ElementNode) -> Iterator[str]:
    waiting = [iter(node.children)]
    while waiting:
        one = next(waiting[-1], None)
        if one is None:
            waiting.pop()
        elif isinstance(one, TextNode):
            yield one.text
        else:
            waiting.append(iter(one.children))


def _opens_a_pair(node: ElementNode) -> bool:
    pair = node.parent
    return pair is not None and len(pair.children) == 2 and pair.children[0] is node and len(_texts_in(pair, 5)) < 5


def _has_a_twin_pair(node: ElementNode) -> bool:
    """One pair could be any two fields. Several of the same build, side by side, are labels with their values."""
    pair = node.parent
    siblings = pair.parent.children[:40] if pair and pair.parent else []
    firsts = [
        one.children[0]
        for one in siblings
        if isinstance(one, ElementNode) and one is not pair and len(one.children) == 2
    ]
    return any(isinstance(one, ElementNode) and (one.name, one.classes) == (node.name, node.classes) for one in firsts)
