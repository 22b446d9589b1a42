"""Carries a wrapper's profile over an edit.

The site may have changed before the edit. A profile made from today's pages would accept a broken field as it is, so
only a field whose rules were learned anew gets one. Fields are matched by their rules, since names can be edited.
"""

from msgspec.structs import replace

from pagelet.maintenance.verification.wrapper_page_types import PageType, page_types
from pagelet.wrapper.profile import FieldProfile, PageProfile
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import CompiledNode, all_nodes


def with_earlier_profile(edited: WrapperFile, earlier: WrapperFile | None) -> WrapperFile:
    """`edited` has a profile of today's pages, or none if no page was read."""
    if earlier is None or not earlier.profile:
        return edited
    (first, *details), (old_first, *old_details) = page_types(edited), page_types(earlier)
    profile = [_merged(first, old_first)]
    for page_type in details:
        old = max(old_details, key=lambda old: _shared_rules(page_type, old), default=None)
        profile.append(_merged(page_type, old) if old else page_type.profile)
    return replace(edited, profile=tuple(profile))


def _shared_rules(page_type: PageType, old: PageType) -> tuple[int, bool]:
    rules = {node.definition.rules for node in all_nodes(old.nodes)}
    has_same_link = bool(page_type.fanout and old.fanout and page_type.fanout.rules == old.fanout.rules)
    return sum(node.definition.rules in rules for node in all_nodes(page_type.nodes)), has_same_link


def _merged(page_type: PageType, old: PageType) -> PageProfile:
    nodes, fresh = list(all_nodes(page_type.nodes)), page_type.profile
    kept = {node.path: field for node in nodes if (field := _earlier_field(node, page_type, old))}
    accepted = " ".join(sorted({*old.profile.accepted.split(), *fresh.accepted.split()}))
    if kept and (len(kept) == len(nodes) or not fresh.seen):
        return replace(old.profile, fields=kept, accepted=accepted)
    # The old class names are what shows that a field without values has moved to new markup.
    is_lost = any(field.filled and not fresh.fields.get(path, field).filled for path, field in kept.items())
    return replace(
        fresh, fields=fresh.fields | kept, names=old.profile.names if is_lost else fresh.names, accepted=accepted
    )


def _earlier_field(node: CompiledNode, page_type: PageType, old: PageType) -> FieldProfile | None:
    """Fields of different lists may have the same rules. Then their lists' rules decide, and then their paths."""
    same = [other for other in all_nodes(old.nodes) if other.definition.rules == node.definition.rules]
    lists = _list_rules(node, page_type)
    best = max(same, key=lambda other: (_list_rules(other, old) == lists, other.path == node.path), default=None)
    return old.profile.fields.get(best.path) if best else None


def _list_rules(node: CompiledNode, page_type: PageType) -> list[tuple[str, ...]]:
    return [outer.definition.rules for outer in all_nodes(page_type.nodes) if node in all_nodes(outer.children)]
