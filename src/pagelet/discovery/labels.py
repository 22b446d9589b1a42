"""Finds the labels that say what a value is: `Price:`, a `<dt>`, or the first of a row's two cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pagelet.discovery.visible_tree import VisibleNode
from pagelet.page.element_tree import ElementNode, TextNode
from pagelet.page.semantics import ends_with_colon

LONGEST = 40  # Characters of a label.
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
        self._counts: Counter[str] = Counter()
        self._records = len(records)
        self._roots = {part.node for record in records for part in record.children}
        for record in records:
            self._counts.update({run.text for run in _runs(record)})
        self._labels = self._prefixes(records) | self._lone_labels(records)

    def is_template(self, text: str) -> bool:
        return self._counts[text] >= max(2, TEMPLATE_SHARE * self._records)

    def runs(self) -> Iterable[TextNode]:
        """The runs that are labels, or begin with one."""
        return self._labels

    def is_label(self, visible: VisibleNode) -> bool:
        """Whether the node is a label and nothing else."""
        return 0 < len(visible.runs) <= 2 and _runs(visible)[0] in self._labels and not self.value_part(visible)

    def value_part(self, visible: VisibleNode) -> str:
        """The node's text, without the label that it begins with."""
        label = self._labels.get(visible.outline.runs[visible.runs.start]) if visible.runs else None
        return visible.text.partition(label)[2].lstrip(" :：") if label else visible.text

    def opening(self, visible: VisibleNode) -> str | None:
        """The label that a node begins with, if it describes the whole node."""
        if not visible.runs or (len(visible.runs) > MAX_RUNS and visible.tag not in _ROWS):
            return None
        first = visible.outline.runs[visible.runs.start]
        if first not in self._labels or any(run in self._labels for run in _runs(visible)[1:]):
            return None
        return self._labels[first]

    def _prefixes(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Labels in the same run as their value. A title may begin with `Re:` too, but the other titles do not."""
        found = {run: match[1] for record in records for run in _runs(record) if (match := PREFIX.match(run.text))}
        uses = Counter(label for record in records for label in {found[run] for run in _runs(record) if run in found})
        found = {
            run: label
            for run, label in found.items()
            if uses[label] >= max(min(2, len(records)), MIN_SHARE * len(records))
        }
        contexts = Counter(_context(run) for record in records for run in _runs(record))
        labelled = Counter(map(_context, found))
        return {
            run: label
            for run, label in found.items()
            if labelled[_context(run)] >= 0.7 * contexts[_context(run)]
            or uses[label] >= max(3, USUAL_SHARE * len(records))
        }

    def _lone_labels(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Without a colon, a label is in most records or is one of several. A recurring author is neither."""
        labels = {}
        for record in records:
            runs = list(filter(self._stands_alone, _runs(record)))
            contexts = Counter(_context(run)[0] for run in runs)
            for run in runs:
                is_usual = self._counts[run.text] >= USUAL_SHARE * self._records
                if ends_with_colon(run.text) or is_usual or contexts[_context(run)[0]] > 1:
                    labels[run] = run.text.strip(" :：|,·•-")
        # A record with only one of the labels has no second pair to show it.
        known = {(run.text, _context(run)[0]): label for run, label in labels.items()}
        return {
            run: label
            for record in records
            for run in _runs(record)
            if (label := known.get((run.text, _context(run)[0]))) is not None
        }

    def _stands_alone(self, run: TextNode) -> bool:
        text = run.text
        if len(text) > LONGEST or self._counts[text] < min(2, self._records) or not any(map(str.isalpha, text)):
            return False
        if ends_with_colon(text):
            return True
        if self._counts[text] < MIN_SHARE * self._records or (_is_linked(run) and not self.is_template(text)):
            return False
        for node in list(run.parent.lineage())[:3]:
            if node in self._roots or _texts_in(node) not in ([text], [text, ":"]):
                break
            if node.name in ("dt", "label") or (node.name in ("th", "td") and self._is_first_cell(node)):
                return True
            if node.name in _SUBHEADINGS and self._counts[text] >= max(2, USUAL_SHARE * self._records):
                return not _is_linked(run)
            if _opens_a_pair(node) and not _is_linked(run):
                is_constant = self.is_template(text) or self._records == 1
                is_named = is_constant and _LABEL_CLASS.search(node.attributes.get("class", ""))
                return bool(is_named) or (self._records > 1 and _has_similar_pair(node))
        return False

    def _is_first_cell(self, cell: ElementNode) -> bool:
        if cell.parent is None or cell.parent in self._roots:
            return False
        cells = [child for child in cell.parent.children if isinstance(child, ElementNode)]
        names = [child.name for child in cells]
        if cell.name == "th":
            return names == ["th", "td"] * (len(names) // 2)
        return len(cells) == 2 and cells[0] is cell


def _runs(visible: VisibleNode) -> list[TextNode]:
    return visible.outline.runs[visible.runs.start : visible.runs.stop]


def _is_linked(run: TextNode) -> bool:
    return any(node.name == "a" for node in islice(run.parent.lineage(), 3))


def _context(run: TextNode) -> tuple[object, ...]:
    return tuple((node.name, node.attributes.get("class")) for node in (run.parent, run.parent.parent) if node)


def _texts_in(node: ElementNode, most: int = 3) -> list[str]:
    """The first few texts, at any depth."""
    return list(islice(_all_texts_in(node), most))


def _all_texts_in(node: ElementNode) -> Iterator[str]:
    stack = [iter(node.children)]
    while stack:
        child = next(stack[-1], None)
        if child is None:
            stack.pop()
        elif isinstance(child, TextNode):
            yield child.text
        else:
            stack.append(iter(child.children))


def _opens_a_pair(node: ElementNode) -> bool:
    pair = node.parent
    return pair is not None and len(pair.children) == 2 and pair.children[0] is node and len(_texts_in(pair, 5)) < 5


def _has_similar_pair(node: ElementNode) -> bool:
    """One pair could be any two fields. Several sibling pairs of the same structure are labels with their values."""
    pair = node.parent
    siblings = pair.parent.children[:40] if pair and pair.parent else []
    firsts = [
        child.children[0]
        for child in siblings
        if isinstance(child, ElementNode) and child is not pair and len(child.children) == 2
    ]
    return any(
        isinstance(child, ElementNode) and (child.name, child.classes) == (node.name, node.classes) for child in firsts
    )
