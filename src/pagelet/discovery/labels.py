"""Finds the labels that say what a value is: `Price:`, a `<dt>`, or the first of a row's two cells."""

import re
from collections import Counter
from collections.abc import Sequence

from pagelet.discovery.visible_tree import VisibleNode
from pagelet.page.element_tree import ElementNode, Outline, TextNode
from pagelet.page.semantics import LONGEST_LABEL, ends_with_colon
from pagelet.page.table_grid import enclosing

MAX_RUNS = 5  # A label at the start of an element with more runs of text does not describe the whole element.
MIN_SHARE = 0.15  # The share of the records that must have a label. Values recur too, but seldom as often.
USUAL_SHARE = 0.8
TEMPLATE_SHARE = 0.5  # Text in this share of the records belongs to the template.

PREFIX = re.compile(r"\W{0,3}([^\W\d][^:：\d]{0,30}?) ?(?:: |： ?)(?=\S)")
_ROWS = frozenset({"tr", "li", "p", "dd", "td"})
_SUBHEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6"})
_LABEL_CLASS = re.compile(r"(?i)label|(?<![a-z])(key|term|caption)(?![a-z])")


class LabelIndex:
    """The texts that recur among these records, and which of those are labels."""

    def __init__(self, records: Sequence[VisibleNode]) -> None:
        self._counts = Counter(text for record in records for text in set(record.texts))
        self._records = len(records)
        self._roots = {part.node for record in records for part in record.children}
        self._wholes = {record.children[0] for record in records if len(record.children) == 1}
        self._labels = self._prefixes(records) | self._lone_labels(records)

    def is_label(self, visible: VisibleNode) -> bool:
        """Whether the node is a label and nothing else."""
        return 0 < len(visible.runs) <= 2 and visible.text_nodes[0] in self._labels and not self.value_part(visible)

    def value_part(self, visible: VisibleNode) -> str:
        """The node's text, without the label that it begins with."""
        label = self._labels.get(visible.outline.runs[visible.runs.start]) if visible.runs else None
        return visible.text.partition(label)[2].lstrip(" :：") if label else visible.text

    def opening(self, visible: VisibleNode) -> str | None:
        """The label that a node begins with, if it describes the whole node."""
        if not visible.runs or visible in self._wholes or (len(visible.runs) > MAX_RUNS and visible.tag not in _ROWS):
            return None
        first = visible.outline.runs[visible.runs.start]
        if first not in self._labels or any(run in self._labels for run in visible.text_nodes[1:]):
            return None
        return self._labels[first]

    def _prefixes(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Labels in the same run as their value. A title may begin with `Re:` too, but the other titles do not."""
        found = {run: match[1] for record in records for run in record.text_nodes if (match := PREFIX.match(run.text))}
        least = max(min(2, len(records)), MIN_SHARE * len(records))
        uses = Counter(
            label for record in records for label in {found[run] for run in record.text_nodes if run in found}
        )
        found = {run: label for run, label in found.items() if uses[label] >= least}
        contexts = Counter(_context(run) for record in records for run in record.text_nodes)
        labelled = Counter(map(_context, found))
        return {
            run: label
            for run, label in found.items()
            if labelled[_context(run)] >= 0.7 * contexts[_context(run)]
            or uses[label] >= max(3, USUAL_SHARE * len(records))
        }

    def _lone_labels(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Without a colon, a label is in most records or is one of several. A recurring author is neither."""
        known = set()
        for record in records:
            runs = [run for run in record.text_nodes if self._stands_alone(record.outline, run)]
            contexts = Counter(_context(run)[0] for run in runs)
            for run in runs:
                is_usual = self._counts[run.text] >= USUAL_SHARE * self._records
                if ends_with_colon(run.text) or is_usual or contexts[_context(run)[0]] > 1:
                    known.add((run.text, _context(run)[0]))
        # A record with only one of the labels has no second pair to show it.
        runs = [run for record in records for run in record.text_nodes if (run.text, _context(run)[0]) in known]
        return {run: run.text.strip(" :：|,·•-") for run in runs}

    def _stands_alone(self, outline: Outline, run: TextNode) -> bool:
        text = run.text
        if len(text) > LONGEST_LABEL or self._counts[text] < min(2, self._records) or not any(map(str.isalpha, text)):
            return False
        if ends_with_colon(text):
            return True
        is_linked = bool(enclosing(run.parent, "a"))
        if self._counts[text] < MIN_SHARE * self._records or (is_linked and not self._is_template(text)):
            return False
        for node in list(run.parent.lineage())[:3]:
            texts = [outline.runs[index].text for index in outline.run_range(node.start, node.end)[:3]]
            if node in self._roots or texts not in ([text], [text, ":"]):
                break
            if node.name in ("dt", "label") or (node.name in ("th", "td") and self._is_first_cell(node)):
                return True
            if node.name in _SUBHEADINGS and self._counts[text] >= max(2, USUAL_SHARE * self._records):
                return not is_linked
            if _opens_a_pair(outline, node) and not is_linked:
                is_constant = self._is_template(text) or self._records == 1
                is_named = is_constant and _LABEL_CLASS.search(node.attributes.get("class", ""))
                return bool(is_named) or (self._records > 1 and _has_similar_pair(node))
        return False

    def _is_template(self, text: str) -> bool:
        return self._counts[text] >= max(2, TEMPLATE_SHARE * self._records)

    def _is_first_cell(self, cell: ElementNode) -> bool:
        if cell.parent is None or cell.parent in self._roots:
            return False
        cells = [child for child in cell.parent.children if isinstance(child, ElementNode)]
        names = [child.name for child in cells]
        if cell.name == "th":
            return names == ["th", "td"] * (len(names) // 2)
        return len(cells) == 2 and cells[0] is cell


def _context(run: TextNode) -> tuple[object, ...]:
    return tuple((node.name, node.attributes.get("class")) for node in (run.parent, run.parent.parent) if node)


def _opens_a_pair(outline: Outline, node: ElementNode) -> bool:
    pair = node.parent
    return bool(pair and pair.children[:-1] == [node] and len(outline.run_range(pair.start, pair.end)) < 5)


def _has_similar_pair(node: ElementNode) -> bool:
    """One pair could be any two fields. Several sibling pairs of the same structure are labels with their values."""
    pair = node.parent
    siblings = pair.parent.children[:40] if pair and pair.parent else []
    firsts = (other.children[0] for other in siblings if isinstance(other, ElementNode) and len(other.children) == 2)
    elements = (first for first in firsts if isinstance(first, ElementNode) and first is not node)
    return any((first.name, first.classes) == (node.name, node.classes) for first in elements)
