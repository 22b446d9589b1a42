"""Verifying one kind of page.

Every page is counted and has its frame tested. Values are looked at closely on the first pages, on those that seem
amiss, and on ever fewer of the rest. The choice depends on the pages alone, so a verdict can be repeated.
"""

from collections import defaultdict
from collections.abc import Sequence

from pagelet.maintenance.verification.field_checks import NAMED_PAGES, FieldChecker, FieldProblem, ValueCheck, is_stray
from pagelet.maintenance.verification.fingerprint import has_frame, is_familiar, share_of
from pagelet.maintenance.verification.health import Cause, FieldHealth, Problem
from pagelet.maintenance.verification.page_types import PageType
from pagelet.maintenance.verification.value_context import ContextReader
from pagelet.page import Page
from pagelet.rules import Span
from pagelet.wrapper.catalog import Fanout, Record
from pagelet.wrapper.extraction import PageResult
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.site_markers import apparent_soft_errors, page_text
from pagelet.wrapper.soft_errors import has_alarming_title, says_no_results
from pagelet.wrapper.trace import CompiledNode, all_nodes, flattened, trace

FEW_ITEMS, ALL_ITEMS = 3, 24  # Of one result page, to look at.
ENOUGH_LOOKS = 8  # Records, for a verdict before the end.
LONGEST_PAUSE = 100  # Pages between two looks.
DOUBTS, DOUBTS_ONE_IN = 40, 200  # Doubts may cost a look at so many records, and at one in so many of the rest.
RESTYLED = 0.6  # With less of its frame, a page's template has changed.
SHORT = 1_500  # Characters of text. An obstacle has little to say.

Fault = tuple[Cause, str]
_FOREIGN: Fault = "foreign", "the page has neither the markup nor the words of the wrapper's site"


class PageChecker:
    def __init__(self, kind: PageType, harmless: Sequence[str] = (), thorough: bool = True) -> None:
        """`harmless` are the obstacles that good pages seem to be. `thorough` looks closely at every page."""
        self.kind = kind
        self.profile = profile = kind.profile
        self.pages = self.empty_pages = 0
        self.watches = {
            node.path: FieldChecker(node, profile) for node in all_nodes(kind.nodes) if node is not kind.results
        }
        self.symptoms: dict[str, FieldProblem] = {}
        self._misread: set[str] = set()
        self._refused: dict[Fault, list[str]] = {}
        self._strays: dict[str, list[str]] = defaultdict(list)
        self._harmless = harmless
        self._thorough = thorough
        self._excused = self._looked = self._restyled = self._records = self._records_looked = self._due = 0
        self._vocabulary = frozenset().union(*(watch.expected.vocabulary for watch in self.watches.values()))

    def see(self, page: Page, reading: PageResult) -> Problem | None:
        self.pages += 1
        values, results = reading.values, self.kind.results
        is_found = bool(values.get(results.name) if results else reading.links or any(map(_is_filled, values.values())))
        is_due = self._thorough or self.pages >= self._due
        is_framed = (self._excused >= ENOUGH_LOOKS and not is_due) or has_frame(self.profile, page)
        if not (is_found and is_framed) and (fault := self._fault(page, is_found)):
            pages = self._refused.setdefault(fault, [])
            pages += [page.name] * (len(pages) < NAMED_PAGES)
            return Problem(*fault, (page.name,))
        self._excused += not is_framed  # A new frame that proves harmless is not worth testing on every page.
        if results and not is_found:
            self.empty_pages += 1
            return None
        self._records += len(values[results.name]) if results else 1
        is_amiss = self._count(self.kind.nodes, [values], page, reading)
        if self.profile.seen and (is_amiss or is_due):
            self._look(page)
        if self._misread:
            self._withhold(self.kind.nodes, [values], reading)
        return None

    @property
    def is_withholding(self) -> bool:
        return bool(self._misread)

    def _fault(self, page: Page, is_found: bool) -> Fault | None:
        """Why a page with nothing on it, or with an unknown frame, is not to be used."""
        profile = self.profile
        familiar = is_familiar(profile, page)
        if is_found and (familiar or self._is_confirmed(page)):
            return None
        text, lacks_records = page_text(page), self.kind.results is not None and not is_found
        is_full = len(text) > profile.bare + 2 * profile.record
        obstacle = soft_error_on(page, profile, self._harmless if familiar else ())
        says_empty = lacks_records and not (profile.says_empty and is_full) and says_no_results(text)
        if says_empty and (familiar or (not obstacle and len(text) < SHORT)):
            return None
        if obstacle:
            return "blocked", f"the site sent {obstacle}"
        if not familiar:
            return _FOREIGN
        if not profile.seen:
            return None
        if not lacks_records:
            is_restyled = share_of(profile.frame, page) < RESTYLED
            return ("redesign", "none of the fields is on the page") if is_restyled else None
        if is_full or _has_records(page, profile) or not has_frame(profile, page):
            return "redesign", "the page seems to have results, and no record is found on it"
        return None

    def _is_confirmed(self, page: Page) -> bool:
        """Whether the values stand just as they did, so that only the frame around them is new."""
        fresh = PageChecker(self.kind)
        fresh._look(page)
        watches = [watch for watch in fresh.watches.values() if watch.profile.patterns]
        is_plain = len(self.profile.frame) < 3  # Its pages had next to no frame to be known by.
        fitting = ([look for look in watch.looks if not look.strangeness] for watch in watches)
        sure = sum(any(look.is_confirmed or (is_plain and not look.is_odd) for look in looks) for looks in fitting)
        return 2 * sure > sum(bool(watch.looks) for watch in watches) and 3 * sure >= len(watches)

    def _count(self, nodes: Sequence[CompiledNode], parents: list[Record], page: Page, reading: PageResult) -> bool:
        """Whether a field that is mostly there has begun to be missing."""
        is_amiss = False
        for node in nodes:
            if isinstance(node.definition, Fanout):
                filled = sum(link.fanout is node.definition for link in reading.links)
            else:
                column = [parent.get(node.definition.name) for parent in parents]
                filled = len(column) - column.count([] if node.repeated or node.children else None)
                if node.children and (items := [item for own in column for item in own or ()]):
                    is_amiss |= self._count(node.children, items, page, reading)
            if watch := self.watches.get(node.path):
                watch.tally.count(page, len(parents), filled)
                is_amiss |= not filled and watch.tally.is_usual and 2 < watch.tally.streak < 7 + len(parents)
        return is_amiss

    def _look(self, page: Page) -> None:
        """A glance at a few records, and at more of them and at the next page only if that raises a doubt."""
        self._looked += 1
        self._restyled += share_of(self.profile.frame, page) < RESTYLED
        looked: dict[Span, list[ValueCheck]] = {}
        is_doubtful = self._look_at(page, ALL_ITEMS if self._thorough else FEW_ITEMS, looked)
        may_go_on = self._records_looked < DOUBTS + self._records / DOUBTS_ONE_IN
        if is_doubtful and may_go_on and self.kind.results and not self._thorough:
            self._look_at(page, ALL_ITEMS // 2, looked)
        self._records_looked += len(looked)
        for looks in filter(is_stray, looked.values()) if self.kind.results else ():
            self._strays[" ".join(look.value for look in looks)[:60]].append(page.name)
        if is_doubtful and (self._records_looked >= ENOUGH_LOOKS or 2 * len(looked) >= ENOUGH_LOOKS):
            self.judge(at_end=False)
        goes_on = (is_doubtful and may_go_on) or self._records_looked < FEW_ITEMS
        self._due = self.pages + (1 if goes_on else min(3 * self.pages, LONGEST_PAUSE))

    def _look_at(self, page: Page, most_items: int, looked: dict[Span, list[ValueCheck]]) -> bool:
        """Whether any value is doubtful. The parents in `looked` are passed over, and the others join them."""
        surveyor, done, is_doubtful = ContextReader(page), set(looked), False
        for find in flattened(trace(self.kind.nodes, page, most_items)):
            watch = self.watches.get(find.node.path)
            if watch and find.parent not in done:
                looks = looked.setdefault(find.parent, [])
                if (look := watch.look(find, surveyor)) and find.node.path not in self._misread:
                    looks.append(look)
                    is_doubtful = is_doubtful or look.is_doubtful or self._is_anothers(look, watch)
        return is_doubtful

    def judge(self, at_end: bool) -> None:
        """Values may be missing from the first pages by chance, so their loss is only judged at the end."""
        watches = [watch for watch in self.watches.values() if watch.looks]
        moved = sum(watch.has_moved for watch in watches)
        is_changed = 2 * self._restyled > self._looked or (moved > 1 and 2 * moved >= len(watches))
        usual = [watch.tally for watch in self.watches.values() if watch.tally.is_usual and watch.tally.seen > 1]
        is_changed = is_changed or max(1, len(usual) / 2) < sum(not tally.filled for tally in usual)
        doubtful = [
            watch for watch in watches if any(look.is_odd or self._is_anothers(look, watch) for look in watch.looks)
        ]
        for path, watch in self.watches.items():
            if path in self._misread:
                continue
            swaps = (watch.swapped_with(other) for other in doubtful if watch in doubtful)
            if symptom := watch.misread(is_changed) or next(filter(None, swaps), None):
                self._misread.add(path)
            elif at_end:
                symptom = watch.lost(is_changed)
            if symptom:
                self.symptoms[path] = symptom

    def _is_anothers(self, look: ValueCheck, watch: FieldChecker) -> bool:
        return look.digest in self._vocabulary and look.digest not in watch.expected.vocabulary

    def _withhold(self, nodes: Sequence[CompiledNode], parents: list[Record], reading: PageResult) -> None:
        """A wrong value is worse than none, and a wrong link may even change something."""
        for node in nodes:
            if node.children:
                self._withhold(
                    node.children, [item for parent in parents for item in parent.get(node.name, ())], reading
                )
            elif node.path in self._misread and isinstance(node.definition, Fanout):
                reading.links[:] = [link for link in reading.links if link.fanout is not node.definition]
            elif node.path in self._misread:
                for parent in parents:
                    parent[node.name] = [] if node.repeated else None

    def problems(self) -> list[Problem]:
        found = [
            Problem(cause, reason, tuple(dict.fromkeys(pages))) for (cause, reason), pages in self._refused.items()
        ]
        for path, (reason, pages) in self.symptoms.items():
            found.append(Problem("redesign", reason, pages, self.watches[path].node.name))
        # A banner is the same on every page, and a featured record is not.
        for text, names in self._strays.items():
            if self.kind.results and len(set(names)) > 1:
                reason = f"{text!r} is read as a record on several pages"
                found.append(Problem("redesign", reason, tuple(names[:NAMED_PAGES]), self.kind.results.name))
        return found

    def fields(self) -> list[FieldHealth]:
        return [
            FieldHealth(
                name=watch.node.name,
                seen=watch.tally.seen,
                filled=watch.tally.filled,
                usual=watch.profile.filled / watch.profile.seen if watch.profile.seen else None,
                ok=path not in self.symptoms,
                example=watch.looks[0].value if watch.looks else None,
            )
            for path, watch in self.watches.items()
            if watch.tally.seen
        ]


def soft_error_on(page: Page, profile: PageProfile, harmless: Sequence[str] = ()) -> str | None:
    """A redesigned page may well mention a login or a CAPTCHA somewhere, but it is as long as ever."""
    is_short = len(page_text(page)) < min(SHORT, 0.7 * profile.size or SHORT)
    if not (is_short or has_alarming_title(page)) or _has_records(page, profile):
        return None
    return next((name for name in apparent_soft_errors(page) if name not in harmless), None)


def _has_records(page: Page, profile: PageProfile) -> bool:
    return bool(profile.record_frame) and share_of(profile.record_frame, page) >= 0.5


def _is_filled(value: object) -> bool:
    return value is not None and value != []
