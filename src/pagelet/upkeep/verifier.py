"""Holding pages against a wrapper's profile, during a crawl or on demand.

Every page is counted and has its frame tested. Values are looked at closely on the first pages, on those that seem
amiss, and on ever fewer of the rest. The choice depends on the pages alone, so a verdict can be repeated.
"""

from collections.abc import Iterable, Sequence

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.upkeep.familiarity import has_frame, is_familiar, share_of
from pagelet.upkeep.health import Cause, FieldHealth, Health, Problem
from pagelet.upkeep.surroundings import Surveyor
from pagelet.upkeep.survey import Kind, Slot, every, kinds_of, survey
from pagelet.upkeep.symptoms import NAMED_PAGES, Symptom, Watch
from pagelet.wrapper.blueprint import Blueprint
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, Record, walk
from pagelet.wrapper.extraction import Extractor, Reading
from pagelet.wrapper.obstacles import has_alarming_title, says_no_results
from pagelet.wrapper.profile import FieldProfile, PageProfile
from pagelet.wrapper.signs import Signs, seeming_obstacles, words

FIRST_LOOKS = 12  # Records of each kind of page that are always looked at.
ITEMS = 8  # Of one result page, to look at.
LONGEST_PAUSE = 200  # Pages between two close looks.
RESTYLED = 0.6  # With less of its frame, a page's template has changed.


class Verifier:
    def __init__(self, blueprint: Blueprint, *, thorough: bool = False) -> None:
        """`thorough` looks closely at every page."""
        kinds = kinds_of(blueprint.catalog)
        profiles = blueprint.profile if len(blueprint.profile) == len(kinds) else [PageProfile()] * len(kinds)
        self.desks = [
            Desk(kind, profile, blueprint.entry.signs, thorough) for kind, profile in zip(kinds, profiles, strict=True)
        ]
        self._by_node = {
            id(node): desk for desk in self.desks for node in (desk.kind.fanout, *_chains(desk.kind, blueprint.catalog))
        }

    def see(self, page: Page, node: Fanout | Chain | None, reading: Reading) -> Problem | None:
        """Take in a page that was read for `node`. A problem means that none of its values must be used."""
        desk = self._by_node[id(node)]
        # A detail page's chain may end on a page with nothing.
        return None if isinstance(node, Chain) and desk.kind.fanout else desk.see(page, reading)

    def health(self) -> Health:
        """Of all the pages so far."""
        for desk in self.desks:
            desk.judge(at_end=True)
        return Health(
            pages=sum(desk.pages for desk in self.desks),
            empty_pages=sum(desk.empty_pages for desk in self.desks),
            fields=tuple(field for desk in self.desks for field in desk.fields()),
            problems=tuple(problem for desk in self.desks for problem in desk.problems()),
        )


class Desk:
    """Verifies one kind of page."""

    def __init__(self, kind: Kind, profile: PageProfile, signs: Signs, thorough: bool) -> None:
        self.kind = kind
        self.profile = profile
        self.pages = self.empty_pages = 0
        labels = {field.label for field in profile.fields.values() if field.label}
        self.watches = {
            slot.path: Watch(slot, profile.fields.get(slot.path, FieldProfile(seen=0)), labels)
            for slot in every(kind.slots)
            if slot is not kind.results
        }
        self.symptoms: dict[str, Symptom] = {}
        self._misread: set[str] = set()
        self._refused: dict[tuple[Cause, str], list[str]] = {}
        self._harmless = signs.harmless
        self._thorough = thorough
        self._looked = self._restyled = self._records_looked = self._due = 0
        self._suspicions = 0

    def see(self, page: Page, reading: Reading) -> Problem | None:
        self.pages += 1
        values, results = reading.values, self.kind.results
        is_found = bool(values.get(results.name) if results else reading.links or any(map(_is_filled, values.values())))
        is_framed = has_frame(self.profile, page) or not self.profile.frame
        if (not is_found or not is_framed or has_alarming_title(page)) and (fault := self._fault(page, is_found)):
            pages = self._refused.setdefault(fault, [])
            pages += [page.name] * (len(pages) < NAMED_PAGES)
            return Problem(*fault, (page.name,))
        if results and not is_found:
            self.empty_pages += 1
            return None
        is_amiss = self._count(self.kind.slots, [values], page, reading) or not is_framed
        self._suspicions += is_amiss
        is_due = self._records_looked < FIRST_LOOKS or self.pages >= self._due
        if self.profile.seen and (self._thorough or is_due or (is_amiss and self._suspicions <= FIRST_LOOKS)):
            self._look(page)
        self._withhold(self.kind.slots, [values])
        return None

    def _fault(self, page: Page, is_found: bool) -> tuple[Cause, str] | None:
        """Why a page with nothing on it, or with an unknown frame, is not to be used."""
        profile, text = self.profile, words(page)
        familiar = is_familiar(profile, page)
        if is_found and (familiar or self._is_confirmed(page)):
            return None
        is_results = self.kind.results is not None and not is_found
        # A redesigned page is as long as ever, and may well mention a login or a CAPTCHA somewhere.
        is_full = is_results and len(text) > profile.bare + 2 * profile.record
        says_empty = is_results and not (profile.says_empty and is_full) and says_no_results(text)
        obstacles = [name for name in seeming_obstacles(page) if not familiar or name not in self._harmless]
        if says_empty and (familiar or not obstacles):
            return None if familiar or len(text) < 1_500 else _FOREIGN
        if obstacles and (has_alarming_title(page) or len(text) < 1_500 or not profile.seen):
            return "blocked", f"the site sent {obstacles[0]}"
        if not familiar:
            return _FOREIGN
        if not is_results:
            is_restyled = not profile.seen or share_of(profile.frame, page) < RESTYLED
            return ("redesign", "none of the fields is on the page") if is_restyled else None
        has_records = profile.record_frame and share_of(profile.record_frame, page) >= 0.5
        if profile.seen and (has_records or is_full or (profile.frame and not has_frame(profile, page))):
            return "redesign", "the page seems to have results, and no record is found on it"
        return None

    def _is_confirmed(self, page: Page) -> bool:
        """Whether the values stand just as they did, so that only the frame around them is new."""
        fresh = Desk(self.kind, self.profile, Signs(), thorough=True)
        fresh._look(page)
        watches = [watch for watch in fresh.watches.values() if watch.profile.filled and not watch.slot.inner]
        sure = [any(look.is_confirmed and not look.strangeness for look in watch.looks) for watch in watches]
        return 2 * sum(sure) > len(sure)

    def _count(self, slots: Sequence[Slot], parents: list[Record], page: Page, reading: Reading) -> bool:
        """Whether a field that was always there is missing from most of the parents."""
        is_amiss = False
        for slot in slots:
            if isinstance(slot.node, Fanout):
                filled = sum(link.fanout is slot.node for link in reading.links)
            else:
                column = [parent.get(slot.node.name) for parent in parents]
                filled = len(column) - column.count([] if slot.repeated or slot.inner else None)
                if slot.inner and (items := [item for own in column for item in own or ()]):
                    is_amiss |= self._count(slot.inner, items, page, reading)
            if watch := self.watches.get(slot.path):
                watch.count(page, len(parents), filled)
                is_amiss |= 2 * filled < len(parents) and watch.profile.filled == watch.profile.seen
        return is_amiss

    def _look(self, page: Page) -> None:
        surveyor, records = Surveyor(page), 1
        for find in survey(self.kind.slots, page, 3 * ITEMS if self._thorough else ITEMS):
            if find.slot is self.kind.results:
                records = len(find.hits)
            elif not find.slot.inner:
                self.watches[find.slot.path].look(find, surveyor)
        self._looked += 1
        self._records_looked += records
        self._restyled += share_of(self.profile.frame, page) < RESTYLED
        is_doubtful = any(watch.looks and _is_doubtful(watch) for watch in self.watches.values())
        self._due = self.pages + (
            1 if is_doubtful and self._looked < 10 * FIRST_LOOKS else min(self.pages, LONGEST_PAUSE)
        )
        if self._records_looked >= ITEMS:
            self.judge(at_end=False)

    def judge(self, at_end: bool) -> None:
        """Values may be missing from the first pages by chance, so their loss is only judged at the end."""
        watches = list(self.watches.values())
        moved = [watch.has_moved for watch in watches if watch.looks]
        is_changed = 2 * self._restyled > self._looked or (sum(moved) > 1 and 2 * sum(moved) >= len(moved))
        doubtful = [watch for watch in watches if watch.looks and not all(map(watch.expected.knows, _latest(watch)))]
        for path, watch in self.watches.items():
            if path in self._misread:
                continue
            swaps = (watch.swapped_with(other) for other in doubtful if watch in doubtful)
            if symptom := next(filter(None, swaps), None) or watch.misread(is_changed):
                self._misread.add(path)
            elif at_end:
                symptom = watch.lost(is_changed)
            if symptom:
                self.symptoms[path] = symptom

    def _withhold(self, slots: Sequence[Slot], parents: list[Record]) -> None:
        """A wrong value is worse than none."""
        for slot in slots if self._misread else ():
            if slot.inner:
                self._withhold(slot.inner, [item for parent in parents for item in parent.get(slot.name, ())])
            elif slot.path in self._misread and not isinstance(slot.node, Fanout):
                for parent in parents:
                    parent[slot.name] = [] if slot.repeated else None

    def problems(self) -> list[Problem]:
        found = [Problem(cause, reason, tuple(pages)) for (cause, reason), pages in self._refused.items()]
        for path, (reason, pages) in self.symptoms.items():
            found.append(Problem("redesign", reason, pages, self.watches[path].slot.name))
        return found

    def fields(self) -> list[FieldHealth]:
        return [
            FieldHealth(
                name=watch.slot.name,
                seen=watch.seen,
                filled=watch.filled,
                usual=watch.profile.filled / watch.profile.seen if watch.profile.seen else None,
                ok=path not in self.symptoms,
                example=watch.looks[0].value if watch.looks else None,
            )
            for path, watch in self.watches.items()
            if watch.seen
        ]


_FOREIGN: tuple[Cause, str] = "foreign", "the page has neither the markup nor the words of the wrapper's site"


def _latest(watch: Watch) -> list[str]:
    return [watch.looks[-1].value, watch.looks[0].value]


def _is_doubtful(watch: Watch) -> bool:
    last = watch.looks[-1]
    return last.under is not None or (last.is_odd and last.strangeness > 0) or watch.gaps[-1]


def _is_filled(value: object) -> bool:
    return value is not None and value != []


def _chains(kind: Kind, catalog: Catalog) -> list[Chain]:
    own = (kind.fanout or catalog).children
    deeper = {id(node) for fanout in walk(own) if isinstance(fanout, Fanout) for node in walk(fanout.children)}
    return [node for node in walk(own) if isinstance(node, Chain) and id(node) not in deeper]


def check(blueprint: Blueprint, pages: Iterable[Page]) -> Health:
    """Whether the wrapper fits these pages, which may be result pages and detail pages together."""
    verifier, extractor = Verifier(blueprint, thorough=True), Extractor(blueprint.catalog)
    for page in pages:
        kind = kind_of(page, verifier.desks)
        verifier.see(page, kind.fanout, extractor.read(page, kind.fanout))
    health = verifier.health()
    if not health.pages:
        raise UsageError("there is no page to check. Give at least one.")
    return health


def kind_of(page: Page, desks: Sequence[Desk]) -> Kind:
    from pagelet.upkeep.familiarity import share_of_phrases

    def merit(desk: Desk) -> float:
        finds = [find for find in survey(desk.kind.slots, page, 3) if desk.kind.results in (None, find.slot)]
        found = sum(bool(find.hits) for find in finds) / len(finds)
        return found + share_of(desk.profile.frame, page) + share_of_phrases(desk.profile, page)

    return max(desks, key=merit).kind if desks[1:] else desks[0].kind
