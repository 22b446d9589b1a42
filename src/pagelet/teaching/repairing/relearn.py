"""Repairs a wrapper by learning it anew from known records that the site still shows.

That finds what no single rule holds: the request behind a page, the page that a field is on, group headings,
categories and the links down a tree.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing, suppress
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.assign_types_and_keys import as_text
from pagelet.maintenance.repair.fields import MAX_ODD
from pagelet.maintenance.repair.result import Repair, RepairError, RuleChange
from pagelet.maintenance.repair.wrapper import MAX_KNOWN
from pagelet.maintenance.verification.value_display import HIDDEN, STRUCK_OUT
from pagelet.maintenance.verification.value_patterns import ValueModel
from pagelet.option_names import command
from pagelet.page.script_signs import looks_script_built
from pagelet.page.text import squeeze
from pagelet.teaching.learn_site import SiteLearner
from pagelet.teaching.preview import preview
from pagelet.teaching.scripts.shown_records import texts_of
from pagelet.teaching.scripts.teacher import SiteTeacher
from pagelet.teaching.training_set import TrainingSet, given
from pagelet.web import Session, Settings
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, Record, walk
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.list_levels import levels_of
from pagelet.wrapper.output_schema import paths, record_nodes
from pagelet.wrapper.profile import FieldProfile
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.storage import WrapperFile

MAX_ATTEMPTS = 3
_EVIDENCE = "learned anew from known records that the site still shows"


async def relearn(old: WrapperFile, known: Sequence[Mapping[str, Any]], settings: Settings | None) -> Repair:
    """The fields keep their names, types and keys."""
    entry = replace(old.entry, signs=SiteMarkers())
    if has_request := bool(entry.request and entry.request.url):
        entry = replace(entry, request=None, browser=True)
    async with Session(entry, settings) as session:
        session.record_requests()
        learner = SiteLearner(session)
        pages, _ = await learner.page_cache.chain((await learner.page_cache.starts())[0])
        shown = {text for page in pages for text in learner.page_cache.parent(page).texts}
        needs_scripts = has_request or looks_script_built(pages[0])
        for examples in _attempts(old, known, shown):
            async with aclosing(SiteTeacher(learner, is_settled=not needs_scripts)) as teacher:
                with suppress(LearningError):
                    if new := await _learned(old, examples, known, teacher):
                        return Repair(new, tuple(_changes(old, new)))
    raise RepairError(
        f"cannot repair: no known record was found from {pages[0].name} with all of its fields. "
        f"Give a new example, with {command('learn')}."
    )


def _attempts(old: WrapperFile, known: Sequence[Mapping[str, Any]], shown: set[str]) -> Iterator[list[Record]]:
    """Records that between them have every field. The first is the one of which the first pages show most."""
    examples = (_example(record) for record in (*old.examples, *known) if not record.get("_not"))
    records = list({repr(sorted(example.items())): example for example in examples if example}.values())

    def count_shown(record: Record) -> int:
        return len(shown.intersection(texts_of([record])))

    records.sort(key=lambda record: (count_shown(record), len(record)), reverse=True)
    for first, least_shown in zip(records[:MAX_ATTEMPTS], sorted(records, key=count_shown), strict=False):
        # A tree is only looked for if an example is below the first page.
        chosen = [first, least_shown] if old.catalog.subpages and least_shown is not first else [first]
        for record in records:
            if record.keys() - {name for example in chosen for name in example}:
                chosen.append(record)
        yield chosen


def _example(record: Mapping[str, Any]) -> Record:
    """Without dates, which are no longer spelled as on the page. A number is found in any spelling."""
    return {
        name: value
        for name, value in record.items()
        if value and isinstance(value, str | list | int | Decimal) and name[0] != "_"
    }


async def _learned(
    old: WrapperFile, examples: list[Record], known: Sequence[Mapping[str, Any]], teacher: SiteTeacher
) -> WrapperFile | None:
    """None unless it has the old wrapper's shape, and values like the old ones."""
    training_set = TrainingSet(
        examples=list(map(given, examples)), pages_are="results" if old.catalog.records else "records"
    )
    new = (await teacher.teach(training_set)).blueprint
    before, page_cache = _elements(old.catalog), teacher.learner.page_cache
    is_same_way = (len(levels_of(old)), not old.catalog.subpages) == (len(levels_of(new)), not new.catalog.subpages)
    if not is_same_way or before.keys() != _elements(new.catalog).keys():
        return None
    records = preview(as_text(new.catalog), await page_cache.starts(), page_cache)
    for path, node in paths(record_nodes(old.catalog)):
        if isinstance(node, Element) and _is_unlike(_profile(old, node), _profile(new, node), values_at(records, path)):
            return None
    if _contradicts(records, known, [name for name, node in before.items() if not node.conversion]):
        return None
    pagers = (node.pager for node in walk(old.catalog.children) if isinstance(node, Chain))
    is_same_request = old.entry.request == new.entry.request

    def declared(node: Node) -> Node:
        if isinstance(node, Element):
            return replace(node, semantic=before[node.name].semantic, conversion=before[node.name].conversion)
        # With the old pager, a run can tell that a list goes on behind a control that is no longer recognised.
        if isinstance(node, Chain) and (pager := next(pagers, None)) and is_same_request and not node.pager.means:
            node = replace(node, pager=pager)
        return replace(node, children=tuple(map(declared, node.children)))

    base = replace(new.catalog, name=old.catalog.name, children=tuple(map(declared, new.catalog.children)))
    return (await teacher.teach(dataclasses.replace(training_set, base=base))).blueprint


def _is_unlike(old: FieldProfile, new: FieldProfile, values: Sequence[str]) -> bool:
    """A known value may still be on the page as another field's, or as an outdated one."""
    if not old.filled:
        return False
    withdrawn = sum(new.displays.get(state, 0) for state in (STRUCK_OUT, HIDDEN) if state not in old.displays)
    odd = sum(map(ValueModel(old, any(pattern[:1] == "@" for pattern in old.patterns)).is_odd, values))
    is_scarce = 2 * new.filled * old.seen < old.filled * new.seen
    return is_scarce or 2 * withdrawn > new.filled or (old.filled > 1 and odd > MAX_ODD * len(values))


def _contradicts(records: Sequence[Record], known: Sequence[Mapping[str, Any]], names: Sequence[str]) -> bool:
    """Whether a field has lost its value in most of the known records, so that its example was found by chance."""

    def values(record: Mapping[str, Any]) -> dict[str, str]:
        return {name: squeeze(str(record[name])).casefold() for name in names if record.get(name)}

    earlier, balance = list(map(values, known[:MAX_KNOWN])), Counter[str]()
    for now in map(values, records):
        same = max(earlier, key=lambda old: len(old.items() & now.items()), default={})
        if 2 * len(same.items() & now.items()) > len(same):
            balance.update({name: 1 if now.get(name) == value else -1 for name, value in same.items()})
    return min(balance.values(), default=0) < 0


def _profile(blueprint: WrapperFile, node: Element) -> FieldProfile:
    fields = (pair for profile in blueprint.profile for pair in profile.fields.items())
    return next((field for path, field in fields if f".{path}".endswith(f".{node.name}")), FieldProfile(seen=0))


def _elements(catalog: Catalog) -> dict[str, Element]:
    return {node.name: node for node in walk(catalog.children) if isinstance(node, Element)}


def _changes(old: WrapperFile, new: WrapperFile) -> Iterator[RuleChange]:
    before, after = _rules(old), _rules(new)
    return (
        RuleChange(name, before.get(name, ()), rules, _EVIDENCE)
        for name, rules in after.items()
        if before.get(name) != rules
    )


def _rules(blueprint: WrapperFile) -> dict[str, tuple[str, ...]]:
    catalog = blueprint.catalog
    nodes = list(walk(catalog.children))
    return {
        "the request": (_way(blueprint.entry),),
        "the lists": tuple(rule for node in nodes if isinstance(node, List) for rule in node.rules),
        "the links": (
            *(rule for node in nodes if isinstance(node, Fanout) for rule in node.rules),
            *(catalog.subpages.rules if catalog.subpages else ()),
        ),
        "the chain": tuple(node.pager.describe() for node in nodes if isinstance(node, Chain)),
    } | {name: node.rules for name, node in _elements(catalog).items()}


def _way(entry: Entry) -> str:
    request = entry.request
    return f"{request.method} {request.url}" if request else "Chromium" if entry.browser else "the page itself"
