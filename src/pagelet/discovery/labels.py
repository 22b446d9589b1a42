"""Finds the labels that say what a value is: `Price:`, a `<dt>`, or the first of a row's two cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import unquote_plus, urlsplit

from pagelet.discovery.own_text import text_boxes
from pagelet.discovery.visible_tree import TEXT, VisibleNode
from pagelet.learning.value_features import is_inflection
from pagelet.page.element_tree import ElementNode, Outline, TextNode, common_ancestor, elements_in
from pagelet.page.semantics import LONGEST_LABEL, SUBHEADINGS, ends_with_colon
from pagelet.page.table_grid import enclosing
from pagelet.page.text import markup_text

MAX_RUNS = 5  # A label at the start of an element with more runs of text does not describe the whole element.
MIN_SHARE = 0.15  # The share of the records that must have a label. Values recur too, but seldom as often.
USUAL_SHARE = 0.8
LONGEST_UNIT = 4  # Characters, as in `95 m²`. A longer word is the number's name, as in `26 votes`.
TEMPLATE_SHARE = 0.5  # Text in this share of the records belongs to the template.

PREFIX = re.compile(r"\W{0,3}([^\W\d][^:：\d]{0,30}?) ?(?:: |： ?)(?=\S)")
_ICON = re.compile(r"(?:\bfa|\bbi|\bmdi|ico|icon)[-_]+(?!(?:solid|regular|light|fw|sm|lg)\b)([a-z][a-z_-]{2,})")
_DIGIT = re.compile(r"\d")
_ROWS = frozenset({"tr", "li", "p", "dd", "td"})
_LABEL_CLASS = re.compile(r"(?i)label|(?<![a-z])(key|term|caption)(?![a-z])")


class LabelIndex:
    """The texts that recur among these records, and which of those are labels."""

    def __init__(self, records: Sequence[VisibleNode]) -> None:
        self._counts = Counter(text for record in records for text in set(record.texts))
        self._records = len(records)
        self._roots = {part.node for record in records for part in record.children}
        self._wholes = {record.children[0] for record in records if len(record.children) == 1}
        self._trailing = self._trailing_labels(records)
        self._labels = self._prefixes(records) | self._lone_labels(records) | self._trailing
        self._icons = _icon_labels(records)
        self.search_terms = " ".join(map(_search_terms, {record.outline for record in records}))

    def is_label(self, visible: VisibleNode) -> bool:
        """Whether the node is a label and nothing else."""
        return 0 < len(visible.runs) <= 2 and visible.text_nodes[0] in self._labels and not self.value_part(visible)

    def value_part(self, visible: VisibleNode) -> str:
        """The node's text, without the label that it begins with."""
        label = self._labels.get(visible.outline.runs[visible.runs.start]) if visible.runs else None
        if visible.runs and visible.text_nodes[0] in self._trailing:
            return ""
        return visible.text.partition(label)[2].lstrip(" :：") if label else visible.text

    def opening(self, visible: VisibleNode) -> str | None:
        """The label that a node begins or ends with, if it describes the whole node."""
        if not visible.runs or visible in self._wholes or (len(visible.runs) > MAX_RUNS and visible.tag not in _ROWS):
            return None
        runs = visible.text_nodes
        found = [run for run in runs if run in self._labels]
        if runs[0] in self._labels and self._has_own_value(visible):
            return None
        is_trailing = len(runs) == 2 and runs[1] in self._trailing
        if not found and visible.start == visible.node.tag:
            return self._icons.get(visible.node)
        return self._labels[found[0]] if found == [runs[is_trailing]] else None

    def _has_own_value(self, visible: VisibleNode) -> bool:
        """Whether the label that it begins with shares an element with a value, and so is not about what follows."""
        first, *others = [child for child in visible.children if child.runs] or [visible]
        if first.tag == TEXT or self.is_label(first):
            return False
        return bool(others) or self._has_own_value(first)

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
        usual = {_context(run) for run, label in found.items() if uses[label] >= max(3, USUAL_SHARE * len(records))}
        return {
            run: label
            for run, label in found.items()
            if labelled[_context(run)] >= 0.7 * contexts[_context(run)] or _context(run) in usual
        }

    def _lone_labels(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """Without a colon, a label is in most records or is one of several. A recurring author is neither."""
        known = set()
        for record in records:
            runs = [run for run in record.text_nodes if self._stands_alone(record.outline, run)]
            contexts = Counter(_context(run)[0] for run in runs)
            for run in runs:
                is_usual = self._counts[run.text] >= USUAL_SHARE * self._records
                is_named = _LABEL_CLASS.search(run.parent.attributes.get("class", ""))
                if ends_with_colon(run.text) or is_usual or is_named or contexts[_context(run)[0]] > 1:
                    known.add((run.text, _context(run)[0]))
        # A record with only one of the labels has no second pair to show it.
        runs = [run for record in records for run in record.text_nodes if (run.text, _context(run)[0]) in known]
        # `Sticky:` before some titles is a value, since every record has such a title.
        pairs = [pair for record in records for pair in pairwise(record.text_nodes)]
        counts = Counter(_context(run) for record in records for run in record.text_nodes if run.parent.classes)
        flags = {run for run, value in pairs if counts[_context(value)] == self._records and value.parent.name == "a"}
        runs = [run for run in runs if run not in flags or self._is_template(run.text)]
        return {run: run.text.strip(" :：|,·•-") for run in runs}

    def _trailing_labels(self, records: Sequence[VisibleNode]) -> dict[TextNode, str]:
        """The captions in a row of figures such as `3` `Bedrooms`, each pair in an element of its own."""
        rows = defaultdict(list)
        for record in records:
            for value, run in pairwise(record.text_nodes):
                if self._counts[run.text] > 1 and _DIGIT.search(value.text) and _is_a_caption(run.text):
                    pair = common_ancestor(value.parent, run.parent)
                    if len(record.outline.run_range(pair.start, pair.end)) == 2 and pair not in self._roots:
                        rows[pair.parent, pair.name, _context(run)[0]].append(run)
        found = {run: run.text for row in rows.values() if row[1:] for run in row}
        uses = Counter(found.values())
        usual = [text for text, count in uses.most_common() if count >= MIN_SHARE * self._records]
        if len(usual) < 2 or uses[usual[1]] < TEMPLATE_SHARE * self._records:
            return {}  # Values recur too, as the towns after times do.
        # A caption is inflected with its number, as in `1 vote`.
        forms = (
            (run, next((name for name in usual if is_inflection(name, text)), None)) for run, text in found.items()
        )
        return {run: name for run, name in forms if name}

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
            if node.name in SUBHEADINGS and self._counts[text] >= max(2, USUAL_SHARE * self._records):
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
        cells = elements_in(cell.parent)
        names = [child.name for child in cells]
        if cell.name == "th":
            return names == ["th", "td"] * (len(names) // 2)
        return len(cells) == 2 and cells[0] is cell


def _icon_labels(records: Sequence[VisibleNode]) -> dict[ElementNode, str]:
    """The elements in a row that each begin with another icon, with the icon's name, if the texts after it vary."""
    rows: defaultdict[object, dict[VisibleNode, str]] = defaultdict(dict)
    for visible in (visible for record in records for visible in record.walk()):
        if visible.start == visible.node.tag and 0 < len(visible.runs) < 3 and (icon := _icon_of(visible.node)):
            rows[visible.node.parent, visible.tag][visible] = icon
    varied = (row for row in rows.values() if 1 < len(row) == len(set(row.values())))
    icons = {visible: icon for row in varied for visible, icon in row.items()}
    variety = Counter(icon for icon, _ in {(icon, visible.text) for visible, icon in icons.items()})
    return {visible.node: icon for visible, icon in icons.items() if variety[icon] >= max(2, MIN_SHARE * len(records))}


def _icon_of(node: ElementNode) -> str:
    """The name of the icon that the element begins with: `bed` for `<i class="fa fa-bed">`."""
    icon = node.children[0]
    if not isinstance(icon, ElementNode) or icon.name not in ("i", "span", "svg"):
        return ""
    found = _ICON.search(icon.page.data[icon.tag : icon.end].decode(errors="replace"))
    return found[1] if found and not markup_text(icon.page.data[icon.start : icon.end]) else ""


def _is_a_caption(text: str) -> bool:
    return LONGEST_UNIT <= len(text.encode()) <= LONGEST_LABEL and not _DIGIT.search(text)


def _search_terms(page: Outline) -> str:
    """The texts in which a page repeats what was searched for: its URL's query, its text boxes and its title."""
    titles = (run.text for run in page.runs[:2] if run.parent.name == "title")
    query = unquote_plus(urlsplit(page.page.url or "").query)
    return " ".join([query, *(box.get("value") for box in text_boxes(page)), *titles]).casefold()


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
