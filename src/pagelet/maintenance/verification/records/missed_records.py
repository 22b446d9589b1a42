"""Finds the blocks of a result page that are built like its records, and gave none.

A few byte searches screen every page. The page is parsed only if the markup around its records is new to the run.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from pagelet.maintenance.verification.value_context import DIGITS, INLINE_TAGS, skeleton_of
from pagelet.maintenance.verification.value_patterns import category_of, digest, pattern_of
from pagelet.maintenance.verification.wrapper_page_types import PageType
from pagelet.page import Page
from pagelet.page.byte_search import count
from pagelet.page.element_tree import ElementNode, Outline
from pagelet.page.semantics import is_hidden, marks_boilerplate
from pagelet.page.text import markup_text, squeeze
from pagelet.rules import Matcher, Span
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.trace_spans import CompiledNode, trace_item

SAMPLE = 12  # The records of a page that a block is compared with.
USUAL = 0.8  # A trait is usual if this share of them has it.
LEAST_RECALL = 0.75  # The share of the records' usual traits that a block must have.
LEAST_PRECISION = 0.5  # The share of a block's traits that some record must have.
SAME = 0.9  # With this share of their traits in common, a block and one record are alike whatever is usual.
MARKERS = 3  # How many fragments of the records' markup are searched for outside them.
PATTERNS_IN_PROSE = 3  # A column of words and numbers with more patterns than this is free text.
MAX_WRAPPERS = 4
NEARBY = 600  # Bytes before the first record and after the last.
MAX_REMEMBERED = 10_000

_FRAGMENT = re.compile(rb"""<[a-z][a-z0-9]*[ >]|class=["']?[^"'<>\d]{1,40}["']?""")
_TAG_NAME = re.compile(rb"</?[a-z]+")
_INLINE = frozenset(name.decode() for name in INLINE_TAGS)
_NO_DIGITS = dict.fromkeys(DIGITS)

Traits = Counter[tuple[str, ...]]


class MissedRecord(NamedTuple):
    text: str
    structure: str  # A digest of the markup that sets it apart from the records.
    span: Span
    is_apart: bool  # It is outside the element that holds the records.


class MissedRecordFinder:
    def __init__(self, page_type: PageType, examples: Sequence[Record] = ()) -> None:
        self._list = page_type.record_lists[-1]
        self._non_records = set(page_type.profile.accepted.split())
        self.rejected_structures: set[str] = set()
        self._rejected = list(rejected_texts(examples))
        steps = [step for matcher in self._list.matchers for step in matcher.rule]
        self._takes_columns = any(step.verb == "EachColumn" for step in steps)  # The other cells are their fields.
        # With no rejected example, these are the guards by which the learner leaves out headings and totals.
        guards = [] if self._rejected else [step for step in steps if step.verb == "Lacking"]
        self._guard = Matcher(tuple(guards), self._list.wildcards)
        self._markers: list[bytes] | None = None
        self._harmless: set[object] = set()  # The surroundings in which no record was missed.

    def find(self, page: Page, spans: Sequence[Span]) -> list[MissedRecord]:
        """`spans` are those of the page's records, in page order."""
        places = dict(self._surroundings(page, spans)) if spans and not self._takes_columns else {}
        if not (new := places.keys() - self._harmless):
            return []
        has_room = any(_has_room(page, spans, places[key]) for key in new)
        blocks = list(RecordModel(self._list, page, spans).similar_blocks()) if has_room else []
        blocks = [block for block in blocks if self._guard.spans(page, block.span)]
        for block in blocks:
            if any(all(text in squeeze(block.text) for text in texts) for texts in self._rejected):
                self.rejected_structures.add(block.structure)
        self._non_records |= self.rejected_structures
        missed = [block for block in blocks if block.structure not in self._non_records]
        if not missed and len(self._harmless) < MAX_REMEMBERED:
            self._harmless |= new
        return missed

    def template_structures(self, pages: Iterable[tuple[Page, Sequence[Span]]]) -> set[str]:
        """Those of the blocks that all of these pages repeat apart from their records, as under "Most popular"."""
        blocks = ({block[:2] for block in self.find(*page) if block.is_apart} for page in pages)
        return {structure for _, structure in set.intersection(*blocks)}

    def _surroundings(self, page: Page, spans: Sequence[Span]) -> Iterator[tuple[object, bytes | None]]:
        """Each place between, beside or away from the records that could hold another: a key, and any markup."""
        folded, start, end = page.folded, spans[0].opening, spans[-1].end
        reach = NEARBY + 3 * (end - start) // len(spans)
        depth = 1  # How many elements end from one record to the next, since each may have a wrapper of its own.
        for between in {folded[span.end : following.opening] for span, following in pairwise(spans)}:
            if between.count(b"<") > 1:
                depth = max(depth, min(between.count(b"</"), MAX_WRAPPERS))
                yield skeleton_of(between), between
        if spans[0].tag < 0 and (opener := _TAG_NAME.match(folded, start)):
            # A record that runs up to the next one takes in a skipped one, and then has its first tag more often.
            times = [folded.count(opener[0], span.start, span.end) for span in spans]
            least = min(times)
            for span in (span for span, found in zip(spans, times, strict=True) if found >= 2 * least):
                yield skeleton_of(folded[span.start : span.end]), None
        before = _TAG_NAME.findall(folded, max(0, start - NEARBY), start)[-depth - 5 :]
        if any(name.startswith(b"</") for name in before[-depth:]):
            yield ("before", *before), folded[max(0, start - reach) : start]
        after = _TAG_NAME.findall(folded, end, end + NEARBY)[: depth + 5]
        if not all(name.startswith(b"</") for name in after[: depth + 1]):
            yield ("after", *after), folded[end : end + reach]

        def outside(fragment: bytes) -> int:
            return count(folded, fragment, 0, start) + count(folded, fragment, end, len(folded))

        if self._markers is None:
            found = [_FRAGMENT.findall(folded, span.start, span.end) for span in spread(spans, SAMPLE)]
            shared = sorted(set(found[0]).intersection(*found))
            self._markers = sorted(spread(shared, 30), key=outside)[:MARKERS]
        counts = tuple(map(outside, self._markers))
        if 2 * counts.count(0) <= len(counts):
            yield counts, None


class RecordModel:
    """How one page's records are built: their tags, classes, kinds of text and values."""

    def __init__(self, node: CompiledNode, page: Page, spans: Sequence[Span]) -> None:
        self._list, self._page, self._spans = node, page, spans
        self._outline = outline = Outline(page)
        sample = spread(spans, SAMPLE)
        self._tags = [self._tags_in(span) for span in sample]
        self._classes = [self._classes_in(span) for span in sample]
        self._usual_tags, self._usual_classes = _usual(self._tags), _usual(self._classes)
        self._sizes = [len(outline.nodes_in(span.start, span.end)) for span in sample]
        self._roots = [root for span in spans for root in self._top_nodes(span)[:1]]
        self._parents = {_path(root.parent) for root in self._roots}
        self._width = Counter(len(self._top_nodes(span)) for span in sample).most_common(1)[0][0]
        self._values = [self._values_in(span) for span in sample]

    @cached_property
    def _all_values(self) -> list[dict[CompiledNode, str]]:
        return [self._values_in(span) for span in self._spans]

    def similar_blocks(self) -> Iterator[MissedRecord]:
        """The outermost blocks outside the records that are built like them and hold values like theirs."""
        taken = bytearray(len(self._page.data) + 1)
        for record in self._spans:
            top = self._top_nodes(record) if record.tag < 0 else []
            end = top[self._width].tag if len(top) >= 2 * self._width > 0 else record.end
            taken[record.opening : end] = b"\1" * (end - record.opening)
        names, least, most = {root.name for root in self._roots}, min(self._sizes), max(self._sizes)
        containers = {root.parent for root in self._roots}
        for node in self._outline.nodes if self._roots else ():
            span = self._block_at(node) if self._spans[0].tag >= 0 or node.name in names else None
            if span is None or taken.find(1, node.tag, span.end) >= 0:
                continue
            if not least / 2 <= len(self._outline.nodes_in(span.start, span.end)) <= 2 * most + 5:
                continue
            is_read = self._is_read_by_class(node, span)
            if (is_read or self._is_built_alike(node, span)) and self._has_record_values(node, span, is_read):
                taken[node.tag : span.end] = b"\1" * (span.end - node.tag)
                text, is_apart = markup_text(self._page.data[span.start : span.end]), node.parent not in containers
                yield MissedRecord(text, self._structure(node, span), span, is_apart)

    def _top_nodes(self, span: Span) -> list[ElementNode]:
        nodes = self._outline.nodes_in(span.opening, span.end)
        return [node for node in nodes if node.parent is nodes[0].parent]

    def _block_at(self, node: ElementNode) -> Span:
        """The element, or as many siblings from it on as a record has."""
        if self._spans[0].tag >= 0 or node.parent is None:
            return Span.of_element(node)
        following = islice(node.parent.children, node.parent.children.index(node), None)
        *_, last = islice((part for part in following if isinstance(part, ElementNode)), max(1, self._width))
        return Span(-1, node.tag, last.end)

    def _tags_in(self, span: Span) -> Traits:
        """Each element's name with its parent's, and each text's category with its element's name."""

        def name(node: ElementNode | None) -> str:
            while node and node.name in _INLINE and node.tag >= span.start:
                node = node.parent
            return node.name if node and node.tag >= span.start else ""

        nodes, runs = self._outline.nodes_in(span.start, span.end), self._outline.runs_in(span.start, span.end)
        traits: Traits = Counter((name(node.parent), node.name) for node in nodes)
        traits.update((name(run.parent), "", "text") for run in runs)
        return traits

    def _classes_in(self, span: Span) -> Traits:
        return Counter((name,) for name in _class_names(self._outline.nodes_in(span.start, span.end)))

    def _values_in(self, span: Span) -> dict[CompiledNode, str]:
        matches = trace_item(self._list, self._page, span, 3).matches
        return {match.node: match.hits[0].value for match in matches if match.hits and not match.node.children}

    def _is_read_by_class(self, node: ElementNode, span: Span) -> bool:
        """Whether it is among the records, with a link, their classes and all their fields. A sale adds tags."""
        if node.name != self._roots[0].name or _path(node.parent) not in self._parents:
            return False
        classes, fields = self._classes_in(span), set(self._values[0]).intersection(*self._values)
        shared = max((classes & own).total() for own in self._classes)
        if shared < max(2, LEAST_PRECISION * min(classes.total(), self._usual_classes.total())):
            return False
        has_link = any(part.get("href") for part in self._outline.nodes_in(span.opening, span.end))
        return has_link and len(fields) > 1 and fields <= self._values_in(span).keys()

    def _is_built_alike(self, node: ElementNode, span: Span) -> bool:
        """In the records' own container, the tags decide. Elsewhere, the classes must agree too."""
        if not _is_like(self._tags_in(span), self._usual_tags, self._tags):
            return False
        if _path(node.parent) in self._parents:
            return True
        if any(map(marks_boilerplate, set(node.lineage()).difference(self._roots[0].lineage()))):
            return False
        if self._usual_classes:
            return _is_like(self._classes_in(span), self._usual_classes, self._classes)
        is_plain = all(any(name in classes for classes in self._classes) for name in self._classes_in(span))
        return is_plain and node.name == self._roots[0].name and self._usual_tags.total() > 3

    def _has_record_values(self, node: ElementNode, span: Span, is_read_by_class: bool) -> bool:
        """Whether it has a value like each of the records' usual ones, and is no heading, total or second copy."""
        page, read = self._page, self._values_in(span)
        texts = [run.text for run in self._outline.runs_in(span.start, span.end)]
        nodes = self._outline.nodes_in(span.opening, span.end)
        urls = [page.absolute(url) for part in nodes for url in (part.get("href"), part.get("src")) if url]
        if not texts or any(part.name in ("thead", "tfoot") for part in node.lineage()):
            return False
        if is_hidden(node) and not is_hidden(self._roots[0]):
            return False
        seen = Counter(field for values in self._values for field in values)
        usual = [field for field, times in seen.items() if times >= USUAL * len(self._values)]
        is_read = 2 * len(read) >= len(usual)
        fitting = has_evidence = 0
        for field in usual:
            column = [values[field] for values in self._values if field in values]
            kinds = {_kind(value, field.is_link) for value in column}
            candidates = [read[field]] if is_read and field in read else urls if field.is_link else texts
            is_varied = field.is_link and len(kinds) > 1
            is_prose = "words" in kinds or ("mixed" in kinds and len(set(map(pattern_of, column))) > PATTERNS_IN_PROSE)
            kinds |= {"words", "mixed"} if is_prose else set()
            fits = any(is_varied or _kind(value, field.is_link) in kinds for value in candidates)
            # A heading has no digits where the records have them.
            has_digits = (any(map(str.isdigit, "".join(values))) for values in (column, candidates))
            fitting += fits or (is_read_by_class and all(has_digits))
            has_evidence += fits and "words" not in kinds and not is_varied
            if not urls and any(_is_total(value, column) for value in candidates):
                return False
        if not usual or len(usual) - fitting > len(usual) // 4:
            return False
        if not (has_evidence or is_read or _is_same(self._tags_in(span), self._tags)):
            return False
        # With words alone, the first row may be the heading: of a table, or of any list whose records have numbers.
        has_numbers = all(any(map(str.isdigit, "".join(values.values()))) for values in self._values)
        is_first = (node.name == "tr" or has_numbers) and not any(root.tag < node.tag for root in self._roots)
        if is_first and not has_evidence and not urls and not any(map(str.isdigit, "".join(texts))):
            return False
        return not (read and any(read.items() <= values.items() for values in self._all_values))

    def _structure(self, node: ElementNode, span: Span) -> str:
        """Its own and its containers' names that no record has; failing those, the ones inside it."""
        outer = _class_names(node.lineage()) - _class_names({part for root in self._roots for part in root.lineage()})
        inner = {name for (name,) in self._classes_in(span).keys() - {key for own in self._classes for key in own}}
        return digest(" ".join([*(part.name for part in node.lineage()), *sorted(outer or inner)]))


def rejected_texts(examples: Iterable[Record]) -> Iterator[list[str]]:
    """The texts of each item that the user marked as no record."""
    for example in examples:
        parts = [part for value in example.values() for part in (value if isinstance(value, list) else [value])]
        if not example.get("_not"):
            yield from rejected_texts(part for part in parts if isinstance(part, dict))
        elif texts := [squeeze(part) for part in parts if isinstance(part, str)]:
            yield texts


def _has_room(page: Page, spans: Sequence[Span], markup: bytes | None) -> bool:
    """Whether the markup has most of the tags of some record. If not, the page need not be parsed."""
    if markup is None:
        return True
    tags = Counter(_TAG_NAME.findall(markup))
    records = (Counter(_TAG_NAME.findall(page.folded, span.start, span.end)) for span in spread(spans, SAMPLE))
    return any((tags & record).total() >= LEAST_PRECISION * record.total() for record in records)


def _class_names(nodes: Iterable[ElementNode]) -> set[str]:
    return {name.translate(_NO_DIGITS) for node in nodes for name in node.classes}


def _path(node: ElementNode | None) -> tuple[tuple[str, ...], ...]:
    return tuple((part.name, *sorted(_class_names([part]))) for part in node.lineage()) if node else ()


def _usual(records: list[Traits]) -> Traits:
    rank = int((1 - USUAL) * len(records))
    keys = {key for traits in records for key in traits}
    return +Counter({key: sorted(traits[key] for traits in records)[rank] for key in keys})


def _is_same(block: Traits, records: list[Traits]) -> bool:
    return any((block & traits).total() >= SAME * (block | traits).total() for traits in records)


def _is_like(block: Traits, usual: Traits, records: list[Traits]) -> bool:
    if _is_same(block, records):
        return True
    if (block & usual).total() < LEAST_RECALL * usual.total():
        return False
    return max((block & traits).total() for traits in records) >= LEAST_PRECISION * block.total()


def _kind(value: str, is_link: bool) -> str:
    pattern = pattern_of(value, is_link)
    return pattern if is_link else category_of(pattern)


def _is_total(value: str, column: list[str]) -> bool:
    """Whether it is an amount as large as the others together. The digits are compared, whatever the separators."""
    if category_of(pattern := pattern_of(value)) == "words" or pattern.count("9") > 1 or len(column) < 2:
        return False
    total, *amounts = (int(re.sub(r"\D", "", text)[:18] or 0) for text in (value, *column))
    is_same_pattern = all(pattern_of(text) == pattern for text in column)
    return is_same_pattern and total >= sum(amounts) > 0 and (total == sum(amounts) or len(column) > 3)
