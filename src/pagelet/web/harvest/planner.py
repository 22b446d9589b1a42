"""Decides which searches to make, and whether they cover the form: one that overflows is split, and any other is read.

The parts of a search cover it if their records reach its stated total. With no total, every part must fit, and each
record that the search showed must come again in one of them. Prefixes and keywords need the total.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pagelet.web.crawling.cap_remarks import is_round
from pagelet.web.crawling.completeness import ESTIMATE
from pagelet.web.crawling.report import Evidence, Skip
from pagelet.web.harvest.box_probes import BoxProber
from pagelet.web.harvest.cap import Cap
from pagelet.web.harvest.keywords import KeywordBox, KeywordQueue
from pagelet.web.harvest.models import FormValues, Plan, Row, SearchRequest, SearchResult, first_page_of
from pagelet.web.harvest.search_form import Choice, SearchForm
from pagelet.web.harvest.splitters import ChoiceSplitter, PrefixSplitter, Splitter, Subquery
from pagelet.web.queries_file import Query

ENOUGH = 0.97  # The estimated coverage at which keywords stop, if no total says how many records are left.
PATIENCE = 100  # Keywords in a row that find nothing new.
_USUAL_PARTS = 8  # Into which a search with no total is best split.
_SAMPLE = 100  # Rows by which the boxes are probed.


@dataclass
class Coverage:
    """What a search and its parts found."""

    keys: set[int] = field(default_factory=set)
    gaps: dict[Skip, int] = field(default_factory=dict)  # Each with the size of the cap that it presumes, or 0.
    presumed: set[Splitter] = field(default_factory=set)  # Those that no total has shown to leave nothing out.

    def add(self, other: "Coverage") -> None:
        self.keys |= other.keys
        self.gaps |= other.gaps
        self.presumed |= other.presumed


class Planner:
    def __init__(self, form: SearchForm, *, knows_no_results: bool, is_thorough: bool) -> None:
        """`is_thorough` goes on with keywords for as long as they find anything."""
        self._form, self._widest = form, form.widest
        self._is_thorough = is_thorough
        self._cap = Cap()
        self._first: SearchResult | None = None  # The widest search's, unless other searches reach beyond it.
        self._seen: set[int] = set()
        self._whole: dict[tuple[str, ...], set[int]] = {}  # The keys of each search that fitted.
        self._answered: set[frozenset[str]] = set()  # The sets of controls that have given records.
        self._example: tuple[FormValues, Sequence[Row]] = self._widest, ()  # A search that has records.
        self._refusal: frozenset[str] | None = None  # The text of the widest search, if it shows no list.
        self._no_results: frozenset[str] | None = frozenset({""}) if knows_no_results else None
        self._splitters: list[Splitter] | None = None
        self._keyword_boxes: list[KeywordBox] = []
        self._lossy: set[Splitter] = set()  # Some records are in none of their parts.
        self._neutral: set[Choice] = set()  # Their other options find nothing that the default does not.

    @property
    def total(self) -> int | None:
        """The records behind the whole form, if the site states that."""
        return (self._first and self._cap.total_of(self._first)) or None

    @property
    def _has_accepted_a_capped_search(self) -> bool:
        """Whether a search was taken for whole before the cap was known, and the total does not show that it was."""
        cap = self._cap
        return cap.is_confirmed and cap.largest_accepted >= cap.size and self.total != len(self._seen)

    def plan(self) -> Plan[Sequence[Skip | Evidence]]:
        first = self._first = yield from self._begin()
        required = [choice for choice in self._form.choices if not choice.is_optional]
        coverage = yield from self._cover_options(Subquery(self._widest), required, first)
        if self._has_accepted_a_capped_search:
            self._whole = {values: keys for values, keys in self._whole.items() if len(keys) < self._cap.size}
            self._cap.largest_accepted = 0
            coverage = yield from self._cover_options(Subquery(self._widest), required, first)
        cap, found = self._cap, len(self._seen)
        if not found:
            return [self._gap(self._widest, first, "found nothing, and neither did any other")]
        gaps = [gap for gap, size in coverage.gaps.items() if not 0 < size < cap.largest]
        if not gaps and self.total == found:
            return [Evidence(first.url, "total", f"the site states {found:,} result{'s' * (found != 1)}")]
        if not gaps and (coverage.presumed & self._lossy or self._seen - coverage.keys):
            gaps = [self._gap(self._widest, first, "has records that the form's controls do not select")]
        if not gaps and self._has_accepted_a_capped_search:
            gaps = [
                Skip(first.url, f"an early search was not split, though it showed {cap.size:,} results", "", "total")
            ]
        return gaps or [Evidence(first.url, "searches", "searches that the site shows in full cover the form")]

    def _begin(self) -> Plan[SearchResult]:
        """Makes the widest search. A narrower one that finds other records shows a cap of which there is no sign."""
        first = yield SearchRequest(self._widest)
        self._example, found = (self._widest, first.rows[:_SAMPLE]), len(first.rows)
        optional = [choice for choice in self._form.choices if choice.is_optional and choice.options]
        narrower = {
            **self._widest,
            **(self._form.learned or {choice.name: choice.options[-1] for choice in optional[:1]}),
        }
        if not found:
            self._refusal = first.lines
            self._example = narrower, (yield SearchRequest(narrower)).rows[:_SAMPLE]
        elif first.total is None or (first.total == found and is_round(found)):
            narrower |= {choice.name: choice.default for choice in self._form.choices if not choice.is_optional}
            if narrower != self._widest and (yield SearchRequest(narrower)).keys - first.keys:
                self._cap.confirm(first)
        return first

    def observe(self, values: FormValues, result: SearchResult) -> None:
        """To be called with each result, before it is sent to the plan."""
        for splitter in self._splitters or ():
            if isinstance(splitter, PrefixSplitter):
                splitter.observe(result.rows)
        if result.state == "read" and not result.gaps:
            self._cap.observe(result, len(result.rows))
        self._seen |= result.keys
        if result.rows:
            self._answered.add(frozenset(self._restrictions(values)))

    def _cover_options(self, query: Subquery, choices: list[Choice], first: SearchResult | None) -> Plan[Coverage]:
        """A choice with no empty option may hide records from the widest search, so its other options are tried."""
        if not (choices := [choice for choice in choices if choice not in self._neutral]):
            return (yield from self._cover(query, first))
        choice, *rest = choices
        coverage = yield from self._cover_options(query, rest, first)
        is_neutral, has_records, total_of = True, False, self._cap.total_of
        for text in choice.options:
            other, inner = query.narrowed({choice.name: text}), rest
            if (keys := self._whole.get(tuple(other.values.values()))) is not None:
                is_covered = keys <= coverage.keys
            else:
                result = yield SearchRequest(other.values, lambda page: not total_of(page))
                keys, is_listed = result.keys, result.state in ("read", "first page")
                is_covered = is_listed and keys <= coverage.keys and (total_of(result) or 0) <= len(coverage.keys)
                if choice.is_checkbox and first and 0 < (total_of(result) or 0) < (total_of(first) or 0):
                    inner = [later for later in rest if not later.is_checkbox]  # Filters need not be combined.
            has_records |= bool(keys)
            if not is_covered or not (keys or self._neutral.issuperset(rest)):
                coverage.add(more := (yield from self._cover_options(other, inner, None)))
                is_neutral &= not more.keys
        if is_neutral and has_records:
            self._neutral.add(choice)
        elif not is_neutral and len(coverage.keys) != self.total:
            self._first = None
        return coverage

    def _cover(self, query: Subquery, result: SearchResult | None = None) -> Plan[Coverage]:
        if (keys := self._whole.get(tuple(query.values.values()))) is not None:
            return Coverage(set(keys))
        result = result or (yield self._unless_overflowing(query.values))
        if result.state == "failed":
            return Coverage(gaps=dict.fromkeys(result.gaps, 0))
        if not self._cap.overflows(result) if result.rows else (yield from self._is_empty(query.values, result)):
            self._whole[tuple(query.values.values())] = result.keys
            return Coverage(result.keys)
        found, has_parts = Coverage(result.keys), False
        for splitter in (yield from self._splitters_for(query, self._cap.total_of(result))):
            parts = yield from self._cover_parts(query, result, splitter)
            has_parts |= bool(parts.keys)
            if not parts.gaps and result.keys <= parts.keys:
                self._cap.observe(result, len(parts.keys))
            is_lossy = self._is_lossy(result, parts.keys)
            if not result.keys or not parts.keys.isdisjoint(result.keys):
                found.keys |= parts.keys
            if self._reaches_total(result, found.keys) and result.keys <= parts.keys:
                return Coverage(found.keys)
            if parts.gaps:
                return self._confirmed(result, Coverage(found.keys | parts.keys, parts.gaps, parts.presumed))
            if is_lossy:
                self._lossy.add(splitter)
            elif splitter not in self._lossy and not isinstance(splitter, PrefixSplitter):
                return self._confirmed(result, Coverage(found.keys, {}, {splitter, *parts.presumed}))
        if result.state == "first page":
            result = yield SearchRequest(query.values)
            found.keys |= result.keys
            if not self._cap.overflows(result):
                return found
        share = None
        for box in self._keyword_boxes:
            share = yield from self._add_keywords(query.values, box, result, found.keys)
            has_parts = True
        self._confirmed(result, found)
        is_guess = bool(result.rows) and not (result.gaps or result.has_cap_remark or self._cap.is_confirmed)
        if self._reaches_total(result, found.keys) or (is_guess and has_parts and found.keys == result.keys):
            return found
        found.gaps[self._overflow_gap(query.values, result, len(found.keys), share)] = len(result.rows) * is_guess
        return found

    def _cover_parts(self, query: Subquery, result: SearchResult, splitter: Splitter) -> Plan[Coverage]:
        parts, total = Coverage(), self._cap.total_of(result)
        for part in splitter.parts(query, result._replace(total=total)):
            first = None
            if isinstance(splitter, ChoiceSplitter) and splitter.choice.is_checkbox and total:
                first = yield self._unless_overflowing(part.values)
                if (self._cap.total_of(first) or 0) >= total:  # Among alternatives, a further tick widens the search.
                    continue
            coverage = yield from self._cover(part, first)
            is_repeat = coverage.keys == parts.keys and len(parts.keys) > self._cap.size > 0  # As by another order.
            parts.add(coverage)
            is_done = self._reaches_total(result, parts.keys) if self._cap.total_of(result) else is_repeat
            if is_done and result.keys <= parts.keys:
                break
        return parts

    def _reaches_total(self, result: SearchResult, keys: set[int]) -> bool:
        return 0 < (self._cap.total_of(result) or 0) <= len(keys)

    def _is_lossy(self, result: SearchResult, keys: set[int]) -> bool:
        estimate = result.estimate or 0
        expected = self._cap.total_of(result) or (ESTIMATE * estimate if is_round(estimate) else estimate)
        return not keys or len(keys) < expected or not result.keys <= keys

    def _confirmed(self, result: SearchResult, found: Coverage) -> Coverage:
        if result.state == "read" and len(found.keys) > len(result.rows) > 0:
            self._cap.confirm(result)
        return found

    def _add_keywords(
        self, values: FormValues, box: KeywordBox, result: SearchResult, keys: set[int]
    ) -> Plan[float | None]:
        """Adds to `keys`, and returns the estimated share of the search's records that are among them."""
        queue, total, idle = KeywordQueue(box, result.rows or self._example[1]), self._cap.total_of(result), 0
        for term in queue:
            is_enough = len(keys) >= total if total else not self._is_thorough and (queue.coverage or 0) >= ENOUGH
            if is_enough or idle == PATIENCE:
                break
            found = yield self._unless_overflowing({**values, box.name: term})
            queue.add(term, found.rows, keys, overflows=bool(found.rows) and self._cap.overflows(found))
            idle = idle + 1 if found.keys <= keys else 0
            keys |= found.keys
        return queue.coverage

    def _unless_overflowing(self, values: FormValues) -> SearchRequest:
        return SearchRequest(values, lambda first_page: not self._cap.expects_overflow(first_page))

    def _is_empty(self, values: FormValues, result: SearchResult) -> Plan[bool]:
        """Whether a search with no rows has no records. A site may show none for too many, or for too few values."""
        if not any(names <= self._restrictions(values).keys() for names in self._answered) or result.total:
            return False
        if result.state == "no list" and self._no_results is None and result.lines != self._refusal:
            # The no-results page is not known. It is the one that comes again just after another search has worked.
            works = (yield first_page_of(self._example[0])).rows
            if works and (yield first_page_of(values)).lines == result.lines:
                self._no_results = result.lines
        return result.state == "read" or result.lines == self._no_results

    def _splitters_for(self, query: Subquery, total: int | None) -> Plan[list[Splitter]]:
        if self._splitters is None:
            self._splitters = yield from self._probe_controls()
        needed = max(2, 2 * total / self._cap.size) if total and self._cap.size else _USUAL_PARTS
        usable = [splitter for splitter in self._splitters if splitter.can_split(query)]
        return sorted(usable, key=lambda splitter: (splitter in self._lossy, splitter.cost(needed)))

    def _probe_controls(self) -> Plan[list[Splitter]]:
        values, rows = self._example
        prober = BoxProber(values, rows, needs_ends=self._refusal is not None)
        for box in self._form.boxes if rows else ():
            yield from prober.probe(box)
        prober.finish()
        self._keyword_boxes, texts = prober.keyword_boxes, {text for row in rows for text in row.texts.values()}
        for splitter in prober.splitters:
            if isinstance(splitter, PrefixSplitter):
                splitter.observe(rows)
            elif self._no_results is None:  # A range beyond every value provokes the no-results page.
                far = splitter.lower.scale.write(splitter.lower.scale.ends[1])
                empty = yield first_page_of({**values, splitter.lower.name: far, splitter.upper.name: far})
                self._no_results = empty.lines if empty.state == "no list" else None
        # A default that the records show is itself a restriction, so its other options are no parts of it.
        choices = [choice for choice in self._form.choices if not choice.default or choice.default not in texts]
        choices = [choice for choice in choices if choice.name not in prober.bounds]
        return [
            *(ChoiceSplitter(choice, choice.is_optional or not texts.isdisjoint(choice.options)) for choice in choices),
            *prober.splitters,
        ]

    def _overflow_gap(self, values: FormValues, result: SearchResult, found: int, share: float | None) -> Skip:
        if total := self._cap.total_of(result):
            return self._gap(values, result, f"has {total:,} results, of which {found:,} were reached")
        if share:
            return self._gap(values, result, f"was tried by keywords, which reached about {share:.0%} of its records")
        if found > len(result.rows):
            return self._gap(values, result, f"gave {found:,} records in parts, and nothing shows that they are all")
        if result.gaps:
            return self._gap(values, result, f"cannot be narrowed, and {result.gaps[0].reason}")
        return self._gap(values, result, f"cannot be narrowed, and may have more than the {found:,} records it shows")

    def _gap(self, values: FormValues, result: SearchResult, fault: str) -> Skip:
        tag = Query(self._restrictions(values)).tag
        return Skip(result.url, f"{f'the search for {tag}' if tag else 'the widest search'} {fault}", kind="total")

    def _restrictions(self, values: FormValues) -> dict[str, str]:
        return {name: value for name, value in values.items() if value != self._widest[name]}
