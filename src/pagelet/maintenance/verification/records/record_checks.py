"""Checks every record of every page for values that were lost, or read from the wrong place.

Each column is screened as a whole, and only the records that the screen flags are traced. The verdict depends on the
profile and the page alone. What a run remembers only saves work.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product, repeat
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from pagelet.maintenance.verification.data_pages import is_stated_as_null
from pagelet.maintenance.verification.records.expected_field import ELLIPSES, ExpectedField
from pagelet.maintenance.verification.records.garbled_text import GARBLED, is_garbled
from pagelet.maintenance.verification.records.misplaced_values import Fault, PageInspection
from pagelet.maintenance.verification.records.missed_records import MAX_REMEMBERED, MissedRecordFinder, rejected_texts
from pagelet.maintenance.verification.value_context import ContextReader, skeleton_of
from pagelet.maintenance.verification.wrapper_page_types import PageType, page_types
from pagelet.option_names import command
from pagelet.page import Page
from pagelet.page.byte_search import count
from pagelet.rules import Span
from pagelet.wrapper.catalog import Chain, Fanout, Record
from pagelet.wrapper.extraction import Extractor, PageResult
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import CompiledNode

_LETTERS = bytes([*range(65, 91), *range(97, 123)])
_SHAPE = bytes.maketrans(b"0123456789" + _LETTERS, b"9" * 10 + b"a" * 52)
_TAG_OR_MARK = re.compile(r"<[^<>]*>|[^\w\s]")
_NOT_LETTERS = bytes(set(range(1, 128)) - set(_LETTERS) - {ord(":")} | {0xC2, 0xE2} | set(range(0x80, 0xC0)))


class RecordGap(NamedTuple):
    kind: Literal["block", "page"]  # A block that gave no record, or a value that is missing.
    reason: str
    structures: frozenset[str]  # What the profile must hold to accept it.
    is_corrected: bool = False  # The rules misread a field that is absent, and the records are right without it.

    @property
    def advice(self) -> str:
        what = "a record" if self.kind == "block" else "a fault"
        return (
            f"If that is {what}, give {command('learn --update')} an example of it. "
            f"If not, run {command('check --accept')} on this page."
        )


class RecordChecker:
    def __init__(self, blueprint: WrapperFile) -> None:
        types = page_types(blueprint)
        self._by_node = {id(page_type.fanout): LevelChecker(page_type.nodes, page_type) for page_type in types}
        for node in blueprint.catalog.children if types[0].results else ():
            if isinstance(node, Chain):
                self._by_node[id(node)] = LevelChecker([inner for inner in types[0].nodes if inner.children], types[0])
        self.finder = MissedRecordFinder(types[0], blueprint.examples) if types[0].results else None

    def check(
        self, page: Page, node: Fanout | Chain | None, result: PageResult, records: Sequence[Record] | None
    ) -> list[RecordGap]:
        """The page's gaps. Misread values are emptied, in `result`. `records` are those of a result page."""
        gaps = []
        if level := self._by_node.get(id(node)):
            by_field: dict[str, list[Fault]] = {}
            for name, fault in level.check(page, [result.values], [Span.of(page)], result):
                by_field.setdefault(name, []).append(fault)
            for name, faults in by_field.items():
                where = f" in {len(faults):,} records" if faults[1:] else ""
                structures = frozenset(fault.structure for fault in faults)
                reason = f"{name} is left empty{where}: {faults[0].reason}"
                gaps.append(RecordGap("page", reason, structures, all(fault.is_absent for fault in faults)))
        if self.finder and records and (missed := self.finder.find(page, _spans_of(records, result))):
            what = f"{len(missed):,} blocks are" if missed[1:] else "a block is"
            what += " built like records" if missed[1:] else " built like a record"
            structures = frozenset(block.structure for block in missed)
            gaps.append(RecordGap("block", f"{what} and gave none: {missed[0].text[:60]!r}", structures))
        return gaps


def with_accepted(blueprint: WrapperFile, pages: Sequence[Sequence[Page]], *, everything: bool) -> WrapperFile:
    """Adds to the profile the blocks that the examples reject or the template has, or else every gap of these pages."""
    has_rejected = any(rejected_texts(blueprint.examples))
    checker, extractor, profile = RecordChecker(blueprint), Extractor(blueprint.catalog), []
    for page_type, given in zip(page_types(blueprint), pages, strict=True):
        accepted = set(page_type.profile.accepted.split())
        for page in given if everything or (has_rejected and page_type.results) else ():
            result = extractor.read(page, page_type.fanout)
            records = extractor.records(result.values) if page_type.results else None
            gaps = checker.check(page, page_type.fanout, result, records)
            accepted.update(*(gap.structures for gap in gaps if everything))
        if page_type.results and checker.finder:
            accepted |= checker.finder.rejected_structures
            if given[1:] and extractor.extract(given[0]) != extractor.extract(given[1]):
                results = ((page, extractor.read(page)) for page in given[:2])
                spans = ((page, _spans_of(extractor.records(result.values), result)) for page, result in results)
                accepted |= checker.finder.template_structures(spans)
        profile.append(replace(page_type.profile, accepted=" ".join(sorted(accepted))))
    return replace(blueprint, profile=tuple(profile))


class LevelChecker:
    """Checks the fields that are read inside one kind of parent: the page, or the items of one list."""

    def __init__(self, nodes: Sequence[CompiledNode], page_type: PageType) -> None:
        profile = page_type.profile
        self._lists = [(node.name, LevelChecker(node.children, page_type)) for node in nodes if node.children]
        self._fields = [
            ExpectedField(node, profile)
            for node in nodes
            if not node.children and node.path in profile.fields and profile.fields[node.path].patterns
        ]
        self._screens = [ColumnScreen(field) for field in self._fields]
        pairs = [pair for pair in combinations(self._fields, 2) if pair[0].may_take_value_of(pair[1])]
        definitions = (field.node.definition for pair in pairs for field in pair)
        self._confusable = list({node.name for node in definitions if not isinstance(node, Fanout)})
        self._headed = next((field for field in self._fields if field.profile.heading), None)
        self._texts = [field.node.name for field in self._fields if field.is_text and GARBLED not in field.accepted]
        self._harmless: set[object] = set()  # The screens' keys that proved to be no fault.

    def check(
        self, page: Page, records: list[Record], spans: list[Span], result: PageResult
    ) -> Iterator[tuple[str, Fault]]:
        """The name of each field that is lost or misread in a record, with the fault."""
        if is_garbled(page, (value for record in records for name in self._texts if (value := record.get(name)))):
            yield from self._empty_garbled(records)
        flagged: dict[int, list[object]] = {}
        for screen in self._screens:
            for index, key in screen.suspects(page, records, spans, result):
                if key is None or key not in self._harmless:
                    flagged.setdefault(index, []).append(key)
        for index in _with_equal_values(records, self._confusable):
            key = ("equal", _skeleton(page, spans[index])) if spans[index].start else None
            if key not in self._harmless or key is None:
                flagged.setdefault(index, []).append(key)
        if self._headed and (hits := self._headed.node.hits(page, spans[0])):
            _, headings = ContextReader(page).heading(spans[0].opening, hits[0].span.start)
            if headings not in self._harmless:
                for index in range(len(records)):
                    flagged.setdefault(index, []).append(headings)
        if flagged:
            yield from self._inspect(page, spans, flagged, records, result)
        for name, level in self._lists:
            if items := [item for record in records for item in record.get(name) or ()]:
                yield from level.check(page, items, [result.spans[id(item)] for item in items], result)

    def _empty_garbled(self, records: list[Record]) -> Iterator[tuple[str, Fault]]:
        for record, name in product(records, self._texts):
            if (value := record.get(name)) and not value.isascii():
                record[name] = None
                yield name, Fault(f"the page is not in the encoding that it declares: {value[:40]!r}", GARBLED)

    def _inspect(
        self, page: Page, spans: list[Span], flagged: dict[int, list[object]], records: list[Record], result: PageResult
    ) -> Iterator[tuple[str, Fault]]:
        inspection = PageInspection(page, self._fields, spans)
        harmless: set[object] = set()
        faulty: set[object] = set()
        for index, keys in sorted(flagged.items()):
            if not faulty and None not in keys and harmless.issuperset(keys):
                continue
            faults, record = inspection.faults(index), records[index]
            if page.document is not None:
                span = spans[index]
                faults = {field: faults[field] for field in faults if not is_stated_as_null(page, span, field.node)}
            (faulty if faults else harmless).update(keys)
            for field, fault in faults.items():
                definition = field.node.definition
                if isinstance(definition, Fanout):
                    result.links[:] = [
                        link for link in result.links if link.into is not record or link.fanout is not definition
                    ]
                elif field.is_text and not record[definition.name] and inspection.has_value(field, index):
                    continue  # The checks of the whole run have emptied this field, and they report it.
                else:
                    record[definition.name] = [] if field.node.repeated else None
                yield field.node.name, fault
        if len(self._harmless) < MAX_REMEMBERED:
            self._harmless |= harmless - faulty


class ColumnScreen:
    """Picks the records in which one field needs a closer look."""

    def __init__(self, field: ExpectedField) -> None:
        self._field = field
        self._node = field.node
        # Whether another row could take its place, which only the label would show. Its class must not be unique.
        self._is_positional: bool | None = None
        self._usual_shapes: set[bytes] = set()
        self._known: set[str | None] = set()  # The values so far that the profile has too.

    def suspects(
        self, page: Page, records: list[Record], spans: list[Span], result: PageResult
    ) -> list[tuple[int, object]]:
        """Each with a key that other records share if they need the same look, or None."""
        field, definition = self._field, self._node.definition
        column: list[Any]
        if isinstance(definition, Fanout):
            linked = {id(link.into) for link in result.links if link.fanout is definition}
            column = [id(record) in linked or None for record in records]
        else:
            column = list(map(dict.get, records, repeat(definition.name)))
        found: list[tuple[int, object]] = []
        if not all(column):
            for index, value in enumerate(column):
                if value is None or value == []:
                    found += self._empty(page, index, spans[index])
        texts = list(filter(None, column)) if field.is_text else []
        if odd := self._odd_values(texts) if texts else ():
            for index, value in enumerate(column):
                if value in odd:
                    shape = value.encode(errors="replace").translate(_SHAPE)
                    found.append((index, (field, shape, _skeleton(page, spans[index])) if spans[0].start else None))
        if texts and field.is_wordy and any(map("".join(texts).__contains__, (*ELLIPSES, "}"))):
            odd = {text for text in texts if field.is_newly_shortened(text) or field.is_placeholder(text)}
            found += [(index, None) for index, value in enumerate(column) if value in odd]
        if field.is_text and field.is_enumeration and spans[0].start:
            found += self._unknown_values(page, column, spans)
        if self._is_positional is None and column[0]:
            counts = (count(page.folded, name, spans[0].start, spans[0].end) for name in field.rule_classes)
            self._is_positional = field.ignores_label and 1 not in counts
        if self._is_positional:
            for index, span in enumerate(spans):
                if column[index] and (hits := self._node.hits(page, span)):
                    found.append((index, (field, _text_before(page, hits[0].span.start))))
        return found

    def _unknown_values(self, page: Page, column: list[Any], spans: list[Span]) -> Iterator[tuple[int, object]]:
        """The new values of a field whose values recur. One of its known ones may stand elsewhere in the record."""
        field, new = self._field, set(column) - self._known
        self._known |= {value for value in new if not value or field.knows(value)}
        is_elsewhere: dict[str, bool] = {}  # For each value, in the first record that has it.
        for index, value in enumerate(column) if new else ():
            if value not in self._known:
                span = spans[index]
                if value not in is_elsewhere:
                    texts = _TAG_OR_MARK.split(page.data[span.start : span.end].decode(errors="replace"))
                    is_elsewhere[value] = any(map(field.knows, filter(str.strip, texts)))
                if field.is_unmarked or is_elsewhere[value]:
                    yield index, (field, is_elsewhere[value], _skeleton(page, span))

    def _empty(self, page: Page, index: int, span: Span) -> list[tuple[int, object]]:
        field = self._field
        if page.document is not None and is_stated_as_null(page, span, self._node):
            return []
        if not span.start:
            return [(index, None)] if field.is_usual or field.profile.label else []
        if getattr(self._node.definition, "conversion", None) and self._node.hits(page, span):
            return [(index, None)]  # Its type rejected the text.
        if field.is_usual and field.profile.label:
            return [(index, None)]
        return [(index, (field, _skeleton(page, span)))]

    def _odd_values(self, values: list[str]) -> set[str]:
        field, joined = self._field, "\0".join(values).encode(errors="replace")
        if field.is_wordy:  # Free text has too many shapes, so only numbers and labels stand out.
            letters = b"\0%b\0" % joined.translate(None, _NOT_LETTERS)
            if b"\0\0" not in letters and b":\0" not in letters:
                return set()
            return {value for value in values if value.endswith(":") or not any(map(str.isalpha, value))}
        shapes = joined.translate(_SHAPE).split(b"\0")
        if self._usual_shapes.issuperset(shapes):
            return set()
        odd = set()
        for value, shape in zip(values, shapes, strict=False):
            if shape in self._usual_shapes:
                continue
            if field.is_odd(value):
                odd.add(value)
            elif len(self._usual_shapes) < MAX_REMEMBERED:
                self._usual_shapes.add(shape)
        return odd


def _spans_of(records: Sequence[Record], result: PageResult) -> list[Span]:
    return list(filter(None, map(result.spans.get, map(id, records))))


def _with_equal_values(records: list[Record], names: list[str]) -> Iterator[int]:
    """The indexes of the records in which two of these fields have the same value."""
    for index, row in enumerate(map(itemgetter(*names), records) if names else ()):
        if len(set(row)) < len(row) and len(set(row) - {None}) < len(row) - row.count(None):
            yield index


def _skeleton(page: Page, span: Span) -> int:
    return hash(skeleton_of(page.folded[span.start : span.end]))


def _text_before(page: Page, at: int) -> bytes:
    folded = page.folded
    while at > 0:
        start = folded.rfind(b">", 0, at) + 1
        if text := folded[start:at].partition(b"<")[0].strip():
            return text[-100:]
        at = start - 1
    return b""
