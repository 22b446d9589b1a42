"""Generates the groups of elements that could be the records of one list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise, takewhile
from operator import attrgetter
from statistics import median_low, mode
from typing import NamedTuple

from pagelet.discovery.own_text import is_boilerplate_element
from pagelet.discovery.visible_tree import TEXT, VisibleNode, joined, link_section, visible_element
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_similarity import ExampleRecord, adjoin, is_nested_alike, structure_of
from pagelet.learning.shapes.non_records import leads_to_own_page
from pagelet.page.features import overlap
from pagelet.rules import Span

ALIKE = 0.5  # The least overlap between the structures of two records.
OUTLIER_ALIKE = 0.6
MIN_PARTS = 10  # A structure with this many parts is unlikely to occur again by chance.
MAX_MODELS = 12  # Structures in a cluster that a new one is compared with.
MAX_CLUSTERS = 30
MAX_CLASSES = 6  # Of one group of siblings, to split it by.


class ListMember(NamedTuple):
    """An element, as the child at this index."""

    parent: VisibleNode
    at: int

    @property
    def visible(self) -> VisibleNode:
        return self.parent.children[self.at]


def candidate_lists(pages: Sequence[VisibleNode]) -> Iterator[list[VisibleNode]]:
    """Each list is in page order. It may span several pages and several parents, as in the rows of a grid."""
    seen: set[tuple[VisibleNode, ...]] = set()
    for same_path in _by_tag_path(pages):
        for group in _groups(same_path):
            visibles = tuple(member.visible for member in group)
            if visibles not in seen and _has_siblings(group):
                seen.add(visibles)
                yield [joined([visible]) for visible in visibles if visible.runs]
                yield from _with_followers(group)


def with_outliers(records: list[VisibleNode], pages: Sequence[VisibleNode]) -> list[VisibleNode]:
    """The list plus records of the same structure that are nested differently, as featured ones often are."""
    elements = {visible.children[0] for visible in records}
    models = [structure for structure, _ in Counter(visible.structure for visible in elements).most_common(MAX_MODELS)]
    first = records[len(records) // 2].children[0]
    if any(visible.children[1:] for visible in records) or len(models[0]) < MIN_PARTS:
        return records
    around = {node for visible in elements for node in visible.node.lineage()}

    def found(visible: VisibleNode) -> Iterator[VisibleNode]:
        is_similar = visible.tag == first.tag and overlap(visible.classes, first.classes) >= ALIKE
        least = OUTLIER_ALIKE / (1.5 if visible.classes and visible.classes == first.classes else 1)
        is_outlier = is_similar and visible.runs and visible.node not in around
        if visible in elements or (is_outlier and any(overlap(visible.structure, model) >= least for model in models)):
            yield joined([visible])
        elif visible.node in around or not is_boilerplate_element(visible.outline, visible.node):
            for child in visible.children:
                yield from found(child)

    return [record for page in pages for record in found(page)]


def with_other_pages(records: list[VisibleNode], others: Iterable[list[VisibleNode]]) -> list[VisibleNode]:
    """The list plus those that stand in its place, in other markup, on the pages that lack it."""

    def place(record: VisibleNode) -> list[tuple[str, str]]:
        return [(node.name, node.get("id")) for node in record.node.lineage()]

    for other in others:
        is_elsewhere = {record.outline for record in records}.isdisjoint(record.outline for record in other)
        if is_elsewhere and place(other[0]) == place(records[0]):
            records = records + other
    return records


def with_lead(records: Sequence[VisibleNode]) -> list[VisibleNode]:
    """The list plus the featured record that stands before it on a page, in other markup."""
    found: list[VisibleNode] = []
    for _, group in groupby(records, attrgetter("outline")):
        listed = list(group)
        found += [*islice(_leads(listed), 1), *listed]
    return found


def _leads(records: Sequence[VisibleNode]) -> Iterator[VisibleNode]:
    """The elements that adjoin the first record and are like it, with a link of its kind to another page."""
    first, outline = records[0], records[0].outline
    model = first.as_parent()
    example = ExampleRecord(model, [run.parent for run in first.text_nodes])
    known = {link.node.get("href") for record in records for link in record.links}
    sections = [link_section(link.node) for link in first.links[:1]]
    for run in reversed(outline.runs[max(0, first.runs.start - 2) : first.runs.start]):
        for node in takewhile(lambda node: node.end <= first.start, run.parent.lineage()):
            item = Parent(outline, Span.of_element(node))
            if len(item.runs) > 2 * len(first.runs) or not (lead := visible_element(outline, node)):
                break
            links = [link.node for link in lead.links[:1] if not leads_to_own_page(link.node)]
            is_new = any(link.get("href") not in known and link_section(link) in sections for link in links)
            if is_new and lead.runs[1:] and adjoin(outline, item.span, model.span, is_lead=True):
                score = example.compare(structure_of(item))
                if score.is_record and not score.merged:
                    yield joined([lead])


def with_replies(records: list[VisibleNode]) -> list[VisibleNode]:
    """The list plus the records that are nested in its own, as in a thread. Each then ends where its replies begin."""

    def flattened(outer: VisibleNode) -> Iterator[VisibleNode]:
        replies: list[VisibleNode] = []
        for inner in islice(outer.walk(), 1, None):
            is_next = inner.tag == outer.tag and (not replies or inner.start >= replies[-1].end)
            replies += [inner] * (is_next and is_nested_alike(outer.outline, inner.node, outer.node))
        own = visible_element(outer.outline, outer.node, stop=replies[0].start) if replies else outer
        if own and own.runs:
            yield joined([own])
        for reply in replies:
            yield from flattened(reply)

    return [each for record in records for each in ([record] if record.children[1:] else flattened(record.children[0]))]


def _by_tag_path(pages: Sequence[VisibleNode]) -> Iterator[list[ListMember]]:
    """Groups of elements that have the same tag path."""
    stack = [list(pages)]
    while stack:
        by_tag: defaultdict[str, list[ListMember]] = defaultdict(list)
        for parent in stack.pop():
            for index, child in enumerate(parent.children):
                if child.tag != TEXT:
                    by_tag[child.tag].append(ListMember(parent, index))
        for members in by_tag.values():
            stack.append([member.visible for member in members])
            if _has_siblings(members):
                yield members


def _has_siblings(members: Sequence[ListMember]) -> bool:
    return any(member.parent is other.parent for member, other in pairwise(members))


def _groups(same_path: list[ListMember]) -> Iterator[list[ListMember]]:
    """The elements that have a similar structure, and those that have a class in common."""
    # The classes and IDs above them distinguish the main list from one of the same structure in a sidebar.
    by_container: defaultdict[object, list[ListMember]] = defaultdict(list)
    for member in same_path:
        above = islice(member.parent.node.lineage(), 3)
        by_container[tuple((node.attributes.get("class"), node.attributes.get("id")) for node in above)].append(member)
    for members in filter(_has_siblings, [same_path, *by_container.values()] if len(by_container) > 1 else [same_path]):
        yield from _clusters(members)
        if members[0].visible.tag == "tr":  # Rows are all similar, so only equal ones tell where records begin.
            usual = mode(member.visible.structure for member in members)
            yield [member for member in members if member.visible.structure == usual]
        classes = Counter(name for member in members for name in sorted(member.visible.classes))
        for name, _ in classes.most_common(MAX_CLASSES):
            yield [member for member in members if name in member.visible.classes]


def _clusters(members: list[ListMember]) -> Iterator[list[ListMember]]:
    clusters: list[list[frozenset[str]]] = []
    for structure, _ in Counter(member.visible.structure for member in members).most_common():
        for cluster in clusters[:MAX_CLUSTERS]:
            if any(overlap(structure, model) >= ALIKE for model in cluster[:MAX_MODELS]):
                cluster.append(structure)
                break
        else:
            clusters.append([structure])
    for structures in map(set, clusters[:MAX_CLUSTERS]):
        yield [member for member in members if member.visible.structure in structures]


def _begins_earlier(siblings: Sequence[VisibleNode], leaders: Sequence[int]) -> bool:
    """Whether what ends each run also stands before the first and not in the last, and so begins the records."""
    if not leaders[0] or len(leaders) < 2 or not (ending := siblings[leaders[1] - 1]).runs:
        return False
    last = leaders[-1] + leaders[1] - leaders[0] - 1
    is_in_last = last < len(siblings) and siblings[last].structure == ending.structure
    return ending.tag != TEXT and siblings[leaders[0] - 1].structure == ending.structure and not is_in_last


def _with_followers(leaders: list[ListMember]) -> Iterator[list[VisibleNode]]:
    """Records with no element of their own: each runs from one of `leaders` up to the next."""
    by_parent = groupby(leaders, lambda member: member.parent)
    child_lists = [(parent, [member.at for member in group]) for parent, group in by_parent]
    gaps = [parent.children[at + 1 : stop] for parent, indexes in child_lists for at, stop in pairwise(indexes)]
    if 2 * sum(any(visible.runs for visible in gap) for gap in gaps) <= len(gaps):
        return
    if 2 * sum(_begins_earlier(parent.children, indexes) for parent, indexes in child_lists) > len(child_lists):
        return
    kinds = Counter(kind for gap in gaps for kind in {visible.kind for visible in gap})
    usual = {kind for kind, count in kinds.items() if 4 * count > len(gaps)}
    longest = 2 * median_low(map(len, gaps))
    records: list[VisibleNode] = []
    for parent, indexes in child_lists:
        records += (joined(parent.children[at:stop]) for at, stop in pairwise(indexes))
        # The last record ends at the first element that is unlike the other records' parts.
        leader, *rest = parent.children[indexes[-1] :][: longest + 1]
        records.append(joined([leader, *takewhile(lambda visible: visible.kind in usual, rest)]))
    yield [record for record in records if record.runs]
