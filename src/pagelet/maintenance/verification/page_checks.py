"""Checks the fields of one page type over a run: how often they are filled, and whether they read what they did.

Values are checked on the first pages, on those where a field goes missing, and on ever fewer of the rest. The choice
depends on the pages alone, so the result is reproducible.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat

from pagelet.maintenance.verification.field_checks import FieldChecker, FieldProblem, ValueCheck, is_non_record
from pagelet.maintenance.verification.fill_rate import NAMED_PAGES
from pagelet.maintenance.verification.fingerprint import share_of
from pagelet.maintenance.verification.health import FieldHealth, Problem
from pagelet.maintenance.verification.value_context import ContextReader
from pagelet.maintenance.verification.value_display import display_keys
from pagelet.maintenance.verification.wrapper_page_types import PageType
from pagelet.page import Page
from pagelet.rules import Span
from pagelet.wrapper.catalog import Fanout, Record
from pagelet.wrapper.extraction import PageResult
from pagelet.wrapper.trace_spans import CompiledNode, NodeMatch, all_nodes, flattened, trace, trace_item

FEW_ITEMS, ALL_ITEMS = 3, 24  # How many items of one result page are checked.
ENOUGH_CHECKS = 8  # The records to check before a conclusion is drawn during a run.
LONGEST_PAUSE = 300  # The most pages between two checks.
CHECK_BUDGET, CHECK_ONE_IN = 40, 200  # Doubtful values allow checking 40 records, plus one in 200.
RESTYLED = 0.6  # A page with a smaller share of the template has been restyled.


class PageChecker:
    def __init__(self, page_type: PageType, thorough: bool = True) -> None:
        """`thorough` checks the values of every page."""
        self.page_type = page_type
        self.profile = profile = page_type.profile
        self.pages = self.empty_pages = 0
        self.field_checkers = {
            node.path: FieldChecker(node, profile)
            for node in all_nodes(page_type.nodes)
            if node is not page_type.results
        }
        self.field_problems: dict[str, FieldProblem] = {}
        self._misread: set[str] = set()
        self._non_records: dict[str, list[str]] = defaultdict(list)
        self._thorough, self._is_changed = thorough, False
        self._records = self._records_checked = self._pages_checked = self._restyled = 0
        self._has_amounts = any(checker.expected.is_amount for checker in self.field_checkers.values())
        self._display_keys: set[tuple[int, ...]] = set()  # Those of records whose values are not outdated.
        self._due = 0  # The number of the next page whose values are checked.
        self._vocabulary = frozenset().union(*(checker.expected.vocabulary for checker in self.field_checkers.values()))

    def check(self, page: Page, result: PageResult) -> None:
        """Takes in a page that is known to be of this type."""
        self.pages += 1
        values, results = result.values, self.page_type.results
        is_due = self._thorough or self.pages >= self._due
        if results and not values.get(results.name):
            self.empty_pages += 1
            return
        self._records += len(values[results.name]) if results else 1
        is_missing = self._count(self.page_type.nodes, [values], page, result)
        if self.profile.seen and (is_missing or is_due):
            self._check_page(page)
        if self._has_amounts and not page.is_document:
            self._check_displays(page, result)
        if self._misread:
            self._withhold(self.page_type.nodes, [values], result)

    @property
    def is_withholding(self) -> bool:
        return bool(self._misread)

    def _count(self, nodes: Sequence[CompiledNode], parents: list[Record], page: Page, result: PageResult) -> bool:
        """Updates the fill rates, and returns whether a usual field has begun to be missing."""
        is_missing = False
        for node in nodes:
            if isinstance(definition := node.definition, Fanout):
                filled = sum(link.fanout is definition for link in result.links)
            else:
                column = list(map(dict.get, parents, repeat(definition.name)))
                filled = len(column) - column.count([] if node.repeated or node.children else None)
                if node.children and (items := [item for nested in column for item in nested or ()]):
                    is_missing |= self._count(node.children, items, page, result)
            if checker := self.field_checkers.get(node.path):
                rate = checker.fill_rate
                rate.count(page, len(parents), filled)
                is_missing |= not filled and rate.is_usual and 2 < rate.streak < 7 + len(parents)
        return is_missing

    def _check_page(self, page: Page) -> None:
        """Checks a few records. If a value is doubtful, it checks more of them and also the next page."""
        self._pages_checked += 1
        self._restyled += share_of(self.profile.frame, page) < RESTYLED
        checked: dict[Span, list[ValueCheck]] = {}
        is_doubtful = self._check_items(page, ALL_ITEMS if self._thorough else FEW_ITEMS, checked)
        may_go_on = self._records_checked < CHECK_BUDGET + self._records / CHECK_ONE_IN
        if is_doubtful and may_go_on and self.page_type.results and not self._thorough:
            self._check_items(page, ALL_ITEMS // 2, checked)
        self._records_checked += len(checked)
        for checks in filter(is_non_record, checked.values()) if self.page_type.results else ():
            self._non_records[" ".join(check.value for check in checks)[:60]].append(page.name)
        if is_doubtful and (self._records_checked >= ENOUGH_CHECKS or 2 * len(checked) >= ENOUGH_CHECKS):
            self.conclude(at_end=False)
        goes_on = (is_doubtful and may_go_on) or self._records_checked < FEW_ITEMS
        self._due = self.pages + (1 if goes_on else min(3 * self.pages, LONGEST_PAUSE))

    def _check_displays(self, page: Page, result: PageResult) -> None:
        """A sale may touch one record in a thousand, so one record of each build is checked, whatever its page."""
        lists, records = self.page_type.record_lists, [result.values]
        for node in lists:
            records = [item for record in records for item in record.get(node.name) or ()]
        spans = [result.spans[id(record)] for record in records] if lists else [Span.of(page)]
        if not spans or self._display_keys.issuperset(keys := display_keys(page, spans)):
            return
        for span, key in zip(spans, keys, strict=True):
            if len(self._display_keys) > CHECK_BUDGET + self._records / CHECK_ONE_IN:
                return
            if key in self._display_keys:
                continue
            found = trace_item(lists[-1], page, span).matches if lists else trace(self.page_type.nodes, page, 1)
            values, context_reader = _values_by_parent(found), ContextReader(page)
            outdated = [
                checker
                for match in found
                if (checker := self.field_checkers[match.node.path]).expected.is_amount
                and match.hits
                and match.node.path not in self._misread
                and checker.check_display(match, context_reader, values[match.parent])
            ]
            if not outdated:
                self._display_keys.add(key)
            elif any(checker.outdated() for checker in outdated):
                self.conclude(at_end=False)

    def _check_items(self, page: Page, most_items: int, checked: dict[Span, list[ValueCheck]]) -> bool:
        """Whether any value is doubtful. Parents already in `checked` are skipped, and the others are added to it."""
        context_reader, done, is_doubtful = ContextReader(page), set(checked), False
        matches = list(flattened(trace(self.page_type.nodes, page, most_items)))
        values = _values_by_parent(matches)
        for match in matches:
            checker = self.field_checkers.get(match.node.path)
            if checker and match.parent not in done:
                checks = checked.setdefault(match.parent, [])
                check = checker.check(match, context_reader, values[match.parent])
                if check and match.node.path not in self._misread:
                    checks.append(check)
                    is_doubtful = is_doubtful or check.is_doubtful or self._is_other_fields_value(check, checker)
        return is_doubtful

    def conclude(self, at_end: bool) -> None:
        """Records each field's problem. Values may be missing from early pages by chance, so loss waits for the end."""
        field_checkers = [checker for checker in self.field_checkers.values() if checker.checks]
        moved = sum(checker.has_moved for checker in field_checkers)
        is_changed = 2 * self._restyled > self._pages_checked or (moved > 1 and 2 * moved >= len(field_checkers))
        rates = (checker.fill_rate for checker in self.field_checkers.values())
        usual = [rate for rate in rates if rate.is_usual and rate.seen]
        is_changed = is_changed or max(1, len(usual) / 2) < sum(not fill_rate.filled for fill_rate in usual)
        is_changed = is_changed or sum(fill_rate.seems_moved for fill_rate in usual) > 1
        self._is_changed = is_changed
        doubtful = [
            checker
            for checker in field_checkers
            if any(check.is_odd or self._is_other_fields_value(check, checker) for check in checker.checks)
        ]
        for path, checker in self.field_checkers.items():
            if path in self._misread:
                continue
            swaps = (checker.swapped_with(other) for other in doubtful if checker in doubtful)
            if problem := checker.misread(is_changed) or next(filter(None, swaps), None):
                self._misread.add(path)
            elif at_end:
                problem = checker.lost(is_changed)
            if problem:
                self.field_problems[path] = problem

    def _is_other_fields_value(self, check: ValueCheck, checker: FieldChecker) -> bool:
        return check.digest in self._vocabulary and check.digest not in checker.expected.vocabulary

    def _withhold(self, nodes: Sequence[CompiledNode], parents: list[Record], result: PageResult) -> None:
        """Empties misread fields: a wrong value is worse than none, and following a wrong link may change data."""
        for node in nodes:
            if node.children:
                items = [item for parent in parents for item in parent.get(node.name, ())]
                self._withhold(node.children, items, result)
            elif node.path in self._misread and isinstance(node.definition, Fanout):
                result.links[:] = [link for link in result.links if link.fanout is not node.definition]
            elif node.path in self._misread:
                for parent in parents:
                    parent[node.name] = [] if node.repeated else None

    def problems(self) -> list[Problem]:
        found = []
        for path, (reason, pages, is_by_count) in self.field_problems.items():
            found.append(Problem("redesign", reason, pages, self.field_checkers[path].node.name, is_by_count))
        # A banner is the same on every page, and a featured record is not.
        for text, names in self._non_records.items():
            if self.page_type.results and len(set(names)) > 1:
                reason = f"{text!r} is read as a record on several pages"
                found.append(Problem("redesign", reason, tuple(names[:NAMED_PAGES]), self.page_type.results.name))
        return found

    def fields(self) -> list[FieldHealth]:
        return [
            FieldHealth(
                name=checker.node.name,
                seen=checker.fill_rate.seen,
                filled=checker.fill_rate.filled,
                usual=checker.profile.filled / checker.profile.seen if checker.profile.seen else None,
                ok=path not in self.field_problems,
                example=checker.checks[0].value if checker.checks else None,
                changed=checker.fill_rate.seen * self._is_changed,
            )
            for path, checker in self.field_checkers.items()
            if checker.fill_rate.seen
        ]


def has_usual_values(page_type: PageType, page: Page) -> bool:
    """Whether the values have their usual context, so that only the template is new."""
    fresh = PageChecker(page_type)
    fresh._check_page(page)
    field_checkers = [checker for checker in fresh.field_checkers.values() if checker.profile.patterns]
    is_plain = len(page_type.profile.frame) < 3  # The profiled pages had almost no template to recognise.
    fitting = ([check for check in checker.checks if not check.new_traits] for checker in field_checkers)
    sure = sum(any(check.is_confirmed or (is_plain and not check.is_odd) for check in checks) for checks in fitting)
    return 2 * sure > sum(bool(checker.checks) for checker in field_checkers) and 3 * sure >= len(field_checkers)


def _values_by_parent(matches: list[NodeMatch]) -> dict[Span, list[str]]:
    values = defaultdict[Span, list[str]](list)
    for match in matches:
        values[match.parent] += [hit.value for hit in match.hits]
    return values
