"""Finding a list's items again: by its old rules, by known records, or by the profile of one of its fields."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.examples import Example, Label, Mark
from pagelet.learning.lists import cover_list
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parents import Parent
from pagelet.learning.sightings import obscurity
from pagelet.learning.trials import Trials
from pagelet.rules import written
from pagelet.upkeep.locating import SURE, Locator, mark_of
from pagelet.upkeep.recall import Case, Memory, known_values
from pagelet.upkeep.survey import Slot, spread
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.part import Disjunction
from pagelet.wrapper.profile import PageProfile

EXAMPLES = 3
MOST_ITEMS = 200  # Of one parent.
COVERAGE = 0.8  # The share of the known records on the pages that must each be in an item of its own.


class Listing(NamedTuple):
    rules: Disjunction
    items: list[Case]
    evidence: str


class Relister:
    def __init__(self, slot: Slot, kind: PageProfile, cases: Sequence[Case], known: Sequence[Record] | None) -> None:
        """`known` are the records, if these are result pages. A list inside a record is known from that record."""
        self.slot = slot
        self.cases = cases
        self._kind = kind
        shared = None if known is None else Memory(slot.inner, known)
        self._shown = {case: (shared or Memory(slot.inner, _items_of(slot, case))).shown_on(case) for case in cases}

    def listings(self) -> Iterator[Listing]:
        """The likeliest first."""
        old = self.listing(self.slot.node.rules)
        learned = [self.listing(rules) for rules in dict.fromkeys(self._by_known_records())] if self._lacks(old) else []
        most = max(map(_recognised, (old, *learned)))
        tried = set()
        for listing in sorted((old, *learned), key=lambda one: -_recognised(one)):
            if listing.items and _recognised(listing) >= COVERAGE * most:
                tried.add(listing.rules)
                yield listing
        for ways in (self._by_known_records(), self._by_profile()):
            for rules in ways:
                if rules not in tried and _recognised(listing := self.listing(rules)) >= COVERAGE * most:
                    tried.add(rules)
                    yield listing

    def listing(self, rules: Disjunction) -> Listing:
        slot = Slot(replace(self.slot.node, rules=rules), self.slot.path, self.slot.wildcards)
        items = []
        for case in self.cases:
            parent = case.parent
            own = [Case(Parent(parent.outline, span)) for span in slot.spans(parent.page, parent.span)[:MOST_ITEMS]]
            Memory(slot.inner, self._shown[case]).recognise(own)
            items += own
        count = sum(item.known is not None for item in items)
        return Listing(rules, items, f"finds {len(items)} items, {count} of them known records")

    def _lacks(self, listing: Listing) -> bool:
        return _recognised(listing) < min(MOST_ITEMS, sum(map(len, self._shown.values()))) or not listing.items

    def _by_known_records(self) -> Iterator[Disjunction]:
        cases = sorted(self.cases, key=lambda case: -len(self._shown[case]))
        examples = self._examples(cases[0]) if cases else []
        for some in (spread(examples[:40], EXAMPLES), examples[1:3], examples[:1]):
            if some and (rules := self._learn(cases[0], some)):
                yield rules

    def _examples(self, case: Case) -> list[Example]:
        """The known records of a page, in its order, each with those of its values that still stand together."""
        placed = []
        for record in self._shown[case][:40]:
            values = {slot.path: known_values(slot, record) for slot in self.slot.inner if not slot.inner}
            places = {path: occurrences(case.parent, Mark(texts[0])) for path, texts in values.items() if texts}
            plain = {path: [one for one in found if not obscurity(one)] or found for path, found in places.items()}
            if found := {path: own for path, own in plain.items() if own}:
                rarest = min(found, key=lambda path: (len(found[path]), obscurity(found[path][0])))
                starts = {path: [one.start for one in own] for path, own in found.items()}
                placed.append((starts[rarest][0], starts, values))
        placed.sort(key=lambda one: one[0])
        edges = [-1, *(at for at, _, _ in placed), len(case.parent.page.data)]
        return [
            Example(
                {
                    path: Label((Mark((values[path] or [""])[0]),))
                    for path, own in starts.items()
                    if any(before < start < after for start in own)
                }
            )
            for (_, starts, values), before, after in zip(placed, edges, edges[2:], strict=False)
        ]

    def _by_profile(self) -> Iterator[Disjunction]:
        """A field that every record had shows where the records are."""
        columns = []
        for slot in self.slot.inner:
            profile = self._kind.fields.get(slot.path)
            if profile and profile.patterns and not slot.repeated and profile.filled >= 0.9 * profile.seen:
                columns += Locator(slot, self._kind).columns(self.cases[:2], set(), many=True)[:1]
        for column in sorted(columns, key=lambda column: -column.score)[:EXAMPLES]:
            case, hits = max(column.hits.items(), key=lambda pair: len(pair[1]))
            examples = [Example({"value": Label((mark_of(hit, case),))}) for hit in spread(hits, EXAMPLES)]
            if column.score >= SURE and (rules := self._learn(case, examples)):
                yield rules

    def _learn(self, guide: Case, examples: Sequence[Example]) -> Disjunction | None:
        told = Example(lists={self.slot.name: tuple(one for one in examples if one.labels)})
        parents = [
            Parent(case.parent.outline, case.parent.span, told if case is guide else Example()) for case in self.cases
        ]
        try:
            covering = cover_list(self.slot.name, Trials(parents, self.slot.wildcards))
        except LearningError:
            return None
        return tuple(written(one.rule) for one in covering.chosen)


def _recognised(listing: Listing) -> int:
    return sum(item.known is not None for item in listing.items)


def _items_of(slot: Slot, case: Case) -> list[Record]:
    items = (case.known or {}).get(slot.name)
    return [item for item in (items if isinstance(items, list) else [items]) if isinstance(item, dict)]
