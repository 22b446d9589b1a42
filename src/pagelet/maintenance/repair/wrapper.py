"""Reinduction (Lerman, Minton and Knoblock 2003): a wrapper for the new pages, or a refusal.

Unlike in the paper, whole known records mark the values where they can, and the profile only where they cannot.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.learning.parents import Parent
from pagelet.maintenance.repair.catalog import MOST_PAGES, CatalogRepairer, Fetch, RepairedNodes
from pagelet.maintenance.repair.known_records import KnownRecords, Sample
from pagelet.maintenance.repair.result import Repair, RepairError, RuleChange
from pagelet.maintenance.verification.health import ADVICE, Health
from pagelet.maintenance.verification.learn_markers import learn_site_markers
from pagelet.maintenance.verification.page_checks import soft_error_on
from pagelet.maintenance.verification.page_parameter import is_cut_short, pager_by_parameter
from pagelet.maintenance.verification.page_types import PageType, page_types
from pagelet.maintenance.verification.profiling import with_profiles
from pagelet.maintenance.verification.verifier import check_as, kind_of
from pagelet.page import Page
from pagelet.page.outline import Outline
from pagelet.pagination.learn import learn_pager
from pagelet.pagination.next_page import read_block
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Chain, Node, Pager, Record
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.storage import WrapperFile

MOST_KNOWN = 20_000  # Records. A run's first ones are those of the first pages, which is where repair looks.
MOST_TO_SORT_BY = 2_000
MOST_SORTED = 120  # Pages of a large folder.


def repair(
    blueprint: WrapperFile,
    pages: Iterable[Page],
    known: Iterable[Mapping[str, Any]] = (),
    fetch: Fetch | None = None,
    is_live: bool = False,
) -> Repair:
    """`known` are records that the wrapper gave before. Without `fetch`, detail pages must be among the `pages`.

    `is_live` says that the `pages` are first pages, and that `fetch` reaches the site.
    """
    given = list(dict.fromkeys(pages))
    if not given:
        raise UsageError("there is no page to repair from. Give some of the site's pages as they are now.")
    records = _records(known, blueprint)
    kinds = page_types(blueprint)
    if not kinds[0].profile.seen and not records:
        raise RepairError("cannot repair: the wrapper has no profile. Give an earlier output with --known.")
    obstacles = [soft_error_on(page, kinds[0].profile) for page in given]
    if all(obstacles):
        raise RepairError(f"cannot repair: {given[0].name} is {obstacles[0]}. {ADVICE['blocked']}")
    loose = [given, *([] for _ in kinds[1:])] if is_live else _sorted(given, kinds, records)
    health = _health(blueprint, [spread(pages, MOST_PAGES) for pages in loose])
    if health.status == "empty":
        raise RepairError(f"cannot repair: {given[0].name} has no results. Give a search that has some.")
    by_url = {page.url: page for page in given}

    def at_hand(links: Sequence[tuple[str, Parent]]) -> list[Page | None]:
        return [by_url.get(url) for url, _ in links]

    work = CatalogRepairer(kinds, loose, records, fetch or at_hand, health, is_live).pages(kinds[0])
    used = [work.pages.get(kind.index, []) for kind in kinds]
    children = tuple(_with_pager(node, used[0], work) for node in work.rebuilt(blueprint.catalog.children))
    mended = replace(blueprint, catalog=replace(blueprint.catalog, children=children))
    mended = _with_signs(_with_profile(mended, used, work), used)
    if not work.changes and _health(blueprint, used).ok and blueprint.profile:
        return Repair(blueprint, ())
    health = _health(mended, used)
    if not any(field.filled for field in health.fields):
        raise RepairError("cannot repair: none of the fields is found on the pages. Check the address.")
    if problems := health.problems:
        raise RepairError(f"cannot repair: even with new rules, {problems[0]}. Give a new example.", problems[0].field)
    unseen = [node.name for kind, node in work.unseen if used[kind.index] or not any(used[kind.index :])]
    return Repair(mended, tuple(work.changes), tuple(unseen))


def _health(blueprint: WrapperFile, pages: list[list[Page]]) -> Health:
    sample = [(page, kind.fanout) for kind in page_types(blueprint) for page in pages[kind.index]]
    return check_as(blueprint, sample)


def _records(known: Iterable[Mapping[str, Any]], blueprint: WrapperFile) -> list[Record]:
    records = list(islice(known, MOST_KNOWN))
    if stranger := next(([one] for one in records if not isinstance(one, Mapping)), None):
        raise UsageError(f"known records are mappings of fields to values, not {stranger[0]!r:.60}.")
    return [dict(record) for record in (*records, *blueprint.examples) if not record.get("_not")]


def _sorted(pages: list[Page], kinds: list[PageType], known: list[Record]) -> list[list[Page]]:
    """The pages of each kind. Known records tell it whatever a page looks like now; else its looks have to."""
    if len(kinds) == 1:
        return [pages]
    details = {url for record in known if isinstance(url := record.get("_url"), str)}
    memories = [
        KnownRecords(kind.record_lists[-1].children if kind.results else kind.nodes, known[:MOST_TO_SORT_BY])
        for kind in kinds
    ]
    found: list[list[Page]] = [[] for _ in kinds]
    for page in spread(pages, MOST_SORTED):
        case = Sample(Parent.of(Outline(page)))
        shown = [len(memory.shown_on(case)) for memory in memories]
        likely = [kind for kind, count in zip(kinds, shown, strict=True) if count >= (3 if kind.results else 1)]
        found[kind_of(page, kinds[1:] if page.url in details else likely or kinds).index].append(page)
    return found


def _with_pager(node: Node, pages: list[Page], work: RepairedNodes) -> Node:
    if not isinstance(node, Chain) or not pages:
        return node
    old, new = node.pager, learn_pager(pages[:3])
    if new.means in (None, "parameter") and is_cut_short(old, pages[0]):
        new = pager_by_parameter(old, pages[0]) or new
    # Pages with no pager say nothing of it, and a parameter does not depend on markup.
    if new.means is None or old.means in (None, "parameter") or new == old or _turns_alike(old, new, pages[0]):
        return node
    work.changes.append(RuleChange("the chain", (old.describe(),), (new.describe(),), "leads on from the first page"))
    return replace(node, pager=new)


def _turns_alike(old: Pager, new: Pager, page: Page) -> bool:
    has_block = not old.block or read_block(old, page) is not None
    return has_block and (old.means, old.label) == (new.means, new.label) and not is_cut_short(old, page)


def _with_profile(blueprint: WrapperFile, pages: list[list[Page]], work: RepairedNodes) -> WrapperFile:
    """A field that the pages do not show keeps its old profile, by which its loss may yet be noticed."""
    profile = list(with_profiles(blueprint, pages).profile)
    for kind, node in work.unseen:
        if node.path in kind.profile.fields:
            kept = {node.path: kind.profile.fields[node.path]}
            profile[kind.index] = replace(profile[kind.index], fields=profile[kind.index].fields | kept)
    return replace(blueprint, profile=tuple(profile))


def _with_signs(blueprint: WrapperFile, pages: list[list[Page]]) -> WrapperFile:
    old = blueprint.entry.signs
    if old == SiteMarkers():
        return blueprint
    results, details = (pages[0], pages[1:2]) if blueprint.catalog.records else ([], pages[:1])
    extractor = Extractor(blueprint.catalog)
    new = learn_site_markers(results[:3], [len(extractor.extract(page)) for page in results[:3]], *details)
    signs = replace(
        new,
        total=new.total or old.total,
        result_frame=new.result_frame or old.result_frame,
        detail_frame=new.detail_frame or old.detail_frame,
    )
    return replace(blueprint, entry=replace(blueprint.entry, signs=signs))
