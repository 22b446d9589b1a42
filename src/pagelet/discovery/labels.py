"""The words with which a page says what a value is: `Price:`, a `<dt>`, the first of a row's two cells."""

import re
from collections import Counter
from collections.abc import Sequence

from pagelet.discovery.boxes import Box
from pagelet.page.outline import Node, Run

LONGEST = 40  # Characters of a label.
MOST_RUNS = 5  # An element with more text than this is not what the label at its start is about.
TEMPLATE_SHARE = 0.5  # Text in this share of the records is the template's.

_PREFIX = re.compile(r"\W{0,3}([^\W\d][^:：\d]{0,30}?) ?(?:: |： ?)(?=\S)")
_ROWS = frozenset({"tr", "li", "p", "dd", "td"})
_LABEL_CLASS = re.compile(r"(?i)label|(?<![a-z])(key|term|caption)(?![a-z])")


class Labels:
    """Knows which texts recur among these records, and which of those are labels."""

    def __init__(self, records: Sequence[Box]) -> None:
        self._counts: Counter[str] = Counter()
        self._prefixes: Counter[str] = Counter()
        self._records = len(records)
        self._roots = {part.node for record in records for part in record.children}
        for record in records:
            texts = {run.text for run in _runs(record)}
            self._counts.update(texts)
            self._prefixes.update({found[1] for found in map(_PREFIX.match, texts) if found})
        self._labels = {run: label for record in records for run in _runs(record) if (label := self._label(run))}

    def is_template(self, text: str) -> bool:
        return self._counts[text] >= max(2, TEMPLATE_SHARE * self._records)

    def is_label(self, box: Box) -> bool:
        """Whether the box is a label and nothing else."""
        return 0 < len(box.runs) <= 2 and _runs(box)[0] in self._labels and not self.value_part(box)

    def value_part(self, box: Box) -> str:
        """The box's text, less the label that it begins with."""
        label = self._labels.get(box.outline.runs[box.runs.start]) if box.runs else None
        return box.text.partition(label)[2].lstrip(" :：") if label else box.text

    def opening(self, box: Box) -> str | None:
        """The label that a box begins with, if it is about all of the box."""
        if not box.runs or (len(box.runs) > MOST_RUNS and box.tag not in _ROWS):
            return None
        first = box.outline.runs[box.runs.start]
        if first not in self._labels or any(run in self._labels for run in _runs(box)[1:]):
            return None
        return self._labels[first]

    def _label(self, run: Run) -> str | None:
        text = run.text
        if found := _PREFIX.match(text):
            share = 0.8 if _in_a_link(run) else 0.25  # Many titles begin with "Re:".
            return found[1] if self._prefixes[found[1]] >= max(min(2, self._records), share * self._records) else None
        if len(text) > LONGEST or self._counts[text] < min(2, self._records) or not any(map(str.isalpha, text)):
            return None
        return text.strip(" :：|,·•-") if text.endswith((":", "：")) or self._is_placed_as_one(run) else None

    def _is_placed_as_one(self, run: Run) -> bool:
        for node in list(run.parent.lineage())[:3]:
            if node in self._roots or node.end - node.start > 6 * LONGEST:
                break
            if node.name in ("dt", "label") or (node.name in ("th", "td") and self._opens_a_pair(node)):
                return True
            if _LABEL_CLASS.search(node.attributes.get("class", "")) and _opens_its_parent(node):
                return self.is_template(run.text) or self._records == 1
        return False

    def _opens_a_pair(self, cell: Node) -> bool:
        if cell.parent is None or cell.parent in self._roots:
            return False
        cells = [one for one in cell.parent.children if isinstance(one, Node)]
        names = [one.name for one in cells]
        if cell.name == "th":
            return names == ["th", "td"] * (len(names) // 2)
        return len(cells) == 2 and cells[0] is cell


def _runs(box: Box) -> list[Run]:
    return box.outline.runs[box.runs.start : box.runs.stop]


def _in_a_link(run: Run) -> bool:
    return any(node.name == "a" for node in run.parent.lineage())


def _opens_its_parent(node: Node) -> bool:
    return node.parent is not None and len(node.parent.children) == 2 and node.parent.children[0] is node
