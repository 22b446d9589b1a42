"""Recognising known records on new pages."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pagelet.learning.occurrences import address_form
from pagelet.learning.parents import Parent
from pagelet.maintenance.verification.value_context import ContextReader
from pagelet.page.text import squeeze, tidy
from pagelet.wrapper.catalog import Element, Record
from pagelet.wrapper.schema import as_list, text_of
from pagelet.wrapper.trace import CompiledNode

RECOGNISED = 0.5  # The share of a record, by weight and by count, that a page or an item must show.
CERTAIN = 0.8
TELLING = 20  # Characters. A longer value says no more of which record it is.


@dataclass(eq=False)
class Sample:
    """A page or an item of the new site, and the known record that it seems to be."""

    parent: Parent
    known: Record | None = None
    is_certain: bool = False  # It shows so much of that record that this is no chance.

    @cached_property
    def surveyor(self) -> ContextReader:
        return ContextReader(self.parent.page)

    @cached_property
    def content(self) -> str:
        """All that a value could be read from, in the form that `searched` gives."""
        parent = self.parent
        pieces = [squeeze("".join(run.text for run in parent.runs))]
        for node in parent.nodes:
            if node.name == "script":
                pieces.append(squeeze(parent.page.data[node.start : node.end].decode(errors="replace")))
            elif node.name in ("a", "img", "meta", "time", "link", "input") or parent.span.start:
                pieces += [address_form(node.get(name)) for name in node.attributes if name not in ("class", "style")]
        return "\n".join(pieces)


def known_values(node: CompiledNode, record: Record | None) -> list[str] | None:
    """None if the record does not say, and empty if it had no value."""
    if record is None:
        return None
    if not isinstance(node.definition, Element):
        return [record["_url"]] if node.is_url and isinstance(record.get("_url"), str) else None
    if node.name not in record:
        return None
    values = [tidy(text_of(one)) for one in as_list(record[node.name]) if not isinstance(one, Mapping | None)]
    return list(filter(None, values))


def searched(value: str) -> str:
    """An address may be relative on the page, so only its end is looked for."""
    return address_form(value.rstrip("/").rpartition("/")[2] or value) if "://" in value[:8] else squeeze(value)


class KnownRecords:
    """Known records, as far as they tell of the fields of one parent."""

    def __init__(self, nodes: Sequence[CompiledNode], records: Sequence[Mapping[str, Any]]) -> None:
        # A typed value is not spelled as on the page.
        plain = [node for node in nodes if not node.children and not getattr(node.definition, "conversion", None)]
        by_values: dict[tuple[tuple[str, str], ...], Record] = {}
        for record in map(dict, records):
            values = ((node.path, known_values(node, record)) for node in plain)
            by_values.setdefault(tuple((path, searched(texts[0])) for path, texts in values if texts), record)
        counts = Counter(pair for pairs in by_values for pair in pairs)
        # A value that many records have says little about any of them.
        self._records = [
            (record, [(text, min(len(text), TELLING) / counts[path, text]) for path, text in pairs])
            for pairs, record in by_values.items()
            if pairs
        ]

    def shown_on(self, case: Sample) -> list[Record]:
        """Each record that it seems to show, the surest first."""
        return [record for _, record in sorted(self._shares(case), key=lambda pair: -pair[0])]

    def recognise(self, cases: Sequence[Sample]) -> None:
        """Give each case its record. A page may mention other records, so the closest pairs go first."""
        pairs = [(share, case, record) for case in cases if not case.known for share, record in self._shares(case)]
        taken = set()
        for share, case, record in sorted(pairs, key=lambda pair: -pair[0]):
            if case.known is None and id(record) not in taken:
                case.known, case.is_certain = record, share >= CERTAIN
                taken.add(id(record))

    def _shares(self, case: Sample) -> list[tuple[float, Record]]:
        content, found = case.content, []
        for record, clues in self._records:
            weights = [weight for text, weight in clues if text in content]
            share = (weight := sum(weights)) / sum(weight for _, weight in clues)
            if share >= RECOGNISED and len(weights) >= RECOGNISED * len(clues):
                is_its_page = not case.parent.span.start and record.get("_url", "") == case.parent.page.url
                found.append((share + weight / 1000 + is_its_page, record))
        return found
