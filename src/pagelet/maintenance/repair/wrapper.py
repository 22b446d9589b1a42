"""Reinduction (Lerman, Minton and Knoblock 2003): a wrapper for the new pages, or a refusal.

Unlike in the paper, whole known records mark the values where they can, and the profile only where they cannot.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.learning.parent_spans import Parent
from pagelet.maintenance.repair.catalog import MAX_PAGES, CatalogRepairer, Fetch, RepairedNodes
from pagelet.maintenance.repair.known_records import KnownRecords, Sample
from pagelet.maintenance.repair.result import Repair, RepairError, RuleChange
from pagelet.maintenance.verification.field_checks import ENOUGH_VALUES
from pagelet.maintenance.verification.health import Health, advice_for
from pagelet.maintenance.verification.page_parameter import is_cut_short, pager_by_parameter
from pagelet.maintenance.verification.profiling import with_profiles
from pagelet.maintenance.verification.soft_errors import soft_error_on
from pagelet.maintenance.verification.verifier import check_as, page_type_of
from pagelet.maintenance.verification.wrapper_page_types import PageType, page_types
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.pagination.learn import learn_pager
from pagelet.pagination.next_page import read_block
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Chain, Node, Pager, Record
from pagelet.wrapper.list_levels import has_one_list
from pagelet.wrapper.profile import FieldProfile
from pagelet.wrapper.storage import WrapperFile

MAX_KNOWN = 20_000  # Records. A run's first records come from the first pages, which repair uses.
MAX_TO_GROUP_BY = 2_000
MAX_GROUPED = 120  # Pages of a large folder.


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
    if not has_one_list(blueprint.catalog):
        raise RepairError("cannot repair categories or a tree from single pages. Give a URL, a folder or an archive.")
    records = _records(known, blueprint)
    types = page_types(blueprint)
    if not types[0].profile.seen and not records:
        raise RepairError(f"cannot repair: the wrapper has no profile. Give an earlier output with {option('known')}.")
    soft_errors = [soft_error_on(page, types[0].profile) for page in given]
    if all(soft_errors):
        raise RepairError(f"cannot repair: {given[0].name} is {soft_errors[0]}. {advice_for('blocked')}")
    by_type = [given, *([] for _ in types[1:])] if is_live else _group_by_type(given, types, records)
    health = _health(blueprint, [spread(pages, MAX_PAGES) for pages in by_type])
    if health.status == "empty":
        raise RepairError(f"cannot repair: {given[0].name} has no results. Give a search that has some.")
    by_url = {page.url: page for page in given}

    def among_given(links: Sequence[tuple[str, Parent]]) -> list[Page | None]:
        return [by_url.get(url) for url, _ in links]

    result = CatalogRepairer(types, by_type, records, fetch or among_given, health, is_live).pages(types[0])
    used = [result.pages.get(page_type.index, []) for page_type in types]
    children = tuple(_with_pager(node, used[0], result) for node in result.rebuilt(blueprint.catalog.children))
    repaired = replace(blueprint, catalog=replace(blueprint.catalog, children=children))
    repaired = _with_profile(repaired, used, result)
    if not result.changes and _health(blueprint, used).ok and blueprint.profile:
        return Repair(blueprint, ())
    health = _health(repaired, used)
    if not any(field.filled for field in health.fields):
        raise RepairError("cannot repair: none of the fields is found on the pages. Check the address.")
    if problems := health.problems:
        raise RepairError.of_problem(problems[0])
    unseen = [
        node.name for page_type, node in result.unseen if used[page_type.index] or not any(used[page_type.index :])
    ]
    return Repair(repaired, tuple(result.changes), tuple(unseen))


def _health(blueprint: WrapperFile, pages: list[list[Page]]) -> Health:
    sample = [(page, page_type.fanout) for page_type in page_types(blueprint) for page in pages[page_type.index]]
    return check_as(blueprint, sample, each_record=False)


def _records(known: Iterable[Mapping[str, Any]], blueprint: WrapperFile) -> list[Record]:
    records = list(islice(known, MAX_KNOWN))
    if invalid := [record for record in records if not isinstance(record, Mapping)]:
        raise UsageError(f"known records are mappings of fields to values, not {invalid[0]!r:.60}.")
    return [dict(record) for record in (*records, *blueprint.examples) if not record.get("_not")]


def _group_by_type(pages: list[Page], types: list[PageType], known: list[Record]) -> list[list[Page]]:
    """Groups the pages by page type: by the known records that they show, or else by their markup and words."""
    if len(types) == 1:
        return [pages]
    details = {url for record in known if isinstance(url := record.get("_url"), str)}
    known_by_type = [
        KnownRecords(
            page_type.record_lists[-1].children if page_type.results else page_type.nodes, known[:MAX_TO_GROUP_BY]
        )
        for page_type in types
    ]
    found: list[list[Page]] = [[] for _ in types]
    for page in spread(pages, MAX_GROUPED):
        sample = Sample(Parent.of(Outline(page)))
        shown = [len(records.shown_on(sample)) for records in known_by_type]
        likely = [
            page_type for page_type, count in zip(types, shown, strict=True) if count >= (3 if page_type.results else 1)
        ]
        found[page_type_of(page, types[1:] if page.url in details else likely or types).index].append(page)
    return found


def _with_pager(node: Node, pages: list[Page], result: RepairedNodes) -> Node:
    if not isinstance(node, Chain) or not pages:
        return node
    old, new = node.pager, learn_pager(pages[:3])
    if new.means in (None, "parameter") and is_cut_short(old, pages[0]):
        new = pager_by_parameter(old, pages[0]) or new
    # Pages with no pager say nothing of it, and a parameter does not depend on markup.
    if new.means is None or old.means in (None, "parameter") or new == old or _is_equivalent(old, new, pages[0]):
        return node
    result.changes.append(RuleChange("the chain", (old.describe(),), (new.describe(),), "leads on from the first page"))
    return replace(node, pager=new)


def _is_equivalent(old: Pager, new: Pager, page: Page) -> bool:
    has_block = not old.block or read_block(old, page) is not None
    return has_block and (old.means, old.label) == (new.means, new.label) and not is_cut_short(old, page)


def _with_profile(blueprint: WrapperFile, pages: list[list[Page]], result: RepairedNodes) -> WrapperFile:
    """A field that the pages do not show keeps its old profile, so that its loss can be detected later."""
    old_types, blueprint = page_types(blueprint), with_profiles(blueprint, pages)
    profile = list(blueprint.profile)
    for page_type in old_types:
        old, new = page_type.profile.fields, profile[page_type.index]
        merged = {path: _with_old_values(field, old.get(path)) for path, field in new.fields.items()}
        profile[page_type.index] = replace(new, fields=merged)
    for page_type, node in result.unseen:
        if node.path in page_type.profile.fields:
            kept = {node.path: page_type.profile.fields[node.path]}
            profile[page_type.index] = replace(profile[page_type.index], fields=profile[page_type.index].fields | kept)
    return replace(blueprint, profile=tuple(profile))


def _with_old_values(new: FieldProfile, old: FieldProfile | None) -> FieldProfile:
    """A record or two show the new markup, but not how the values vary or how often there is one."""
    if old is None or new.seen >= min(old.seen, ENOUGH_VALUES) or not (new.filled and old.filled):
        return new
    return replace(
        new,
        seen=old.seen,
        filled=old.filled,
        lengths=(min(old.lengths[0], new.lengths[0]), max(old.lengths[1], new.lengths[1])),
        patterns=new.patterns | old.patterns,
        vocabulary=old.vocabulary,
    )
