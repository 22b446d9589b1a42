"""Every way in which some of the pages' elements could be the records of one list."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from pagelet.discovery.visible_tree import TEXT, VisibleNode, joined
from pagelet.learning.value_features import overlap

ALIKE = 0.5  # The share of their builds that two records have in common, at least.
STRAY_ALIKE = 0.6
LEAST_PARTS = 10  # Of a build that is no mere chance where it is found again.
MOST_MODELS = 12  # Builds of one cluster that a newcomer is compared with.
MOST_CLUSTERS = 30
MOST_CLASSES = 6  # Of one group of siblings, to split it by.


class ListMember(NamedTuple):
    """An element, as the child at this index."""

    parent: VisibleNode
    at: int

    @property
    def box(self) -> VisibleNode:
        return self.parent.children[self.at]


def candidate_lists(pages: Sequence[VisibleNode]) -> Iterator[list[VisibleNode]]:
    """Each is in page order, and may take in several pages and several parents, as the rows of a grid are."""
    seen: set[tuple[VisibleNode, ...]] = set()
    for cousins in _cousins(pages):
        for group in _groups(cousins):
            boxes = tuple(member.box for member in group)
            if boxes not in seen and _has_siblings(group):
                seen.add(boxes)
                yield [joined([box]) for box in boxes if box.runs]
                yield from _with_followers(group)


def with_strays(records: list[VisibleNode], pages: Sequence[VisibleNode]) -> list[VisibleNode]:
    """The list, with records of the same build that are nested otherwise, as featured ones often are."""
    own = {box.children[0] for box in records}
    models = [build for build, _ in Counter(box.build for box in own).most_common(MOST_MODELS)]
    first = records[len(records) // 2].children[0]
    if any(box.children[1:] for box in records) or len(models[0]) < LEAST_PARTS:
        return records
    around = {node for box in own for node in box.node.lineage()}

    def found(box: VisibleNode) -> Iterator[VisibleNode]:
        is_kin = box.tag == first.tag and overlap(box.classes, first.classes) >= ALIKE and box.node not in around
        least = STRAY_ALIKE / (1.5 if box.classes and box.classes == first.classes else 1)
        if box in own or (is_kin and box.runs and any(overlap(box.build, one) >= least for one in models)):
            yield joined([box])
        else:
            for child in box.children:
                yield from found(child)

    return [record for page in pages for record in found(page)]


def _cousins(pages: Sequence[VisibleNode]) -> Iterator[list[ListMember]]:
    """The elements that have the same tags above them."""
    waiting = [list(pages)]
    while waiting:
        by_tag: defaultdict[str, list[ListMember]] = defaultdict(list)
        for parent in waiting.pop():
            for index, child in enumerate(parent.children):
                if child.tag != TEXT:
                    by_tag[child.tag].append(ListMember(parent, index))
        for members in by_tag.values():
            waiting.append([member.box for member in members])
            if _has_siblings(members):
                yield members


def _has_siblings(members: Sequence[ListMember]) -> bool:
    return any(one.parent is other.parent for one, other in pairwise(members))


def _groups(cousins: list[ListMember]) -> Iterator[list[ListMember]]:
    homes: defaultdict[object, list[ListMember]] = defaultdict(list)
    for member in cousins:
        homes[_home(member.parent)].append(member)
    for members in [cousins, *homes.values()] if len(homes) > 1 else [cousins]:
        if _has_siblings(members):
            yield from _clusters(members)
            for name, _ in Counter(name for one in members for name in sorted(one.box.classes)).most_common(
                MOST_CLASSES
            ):
                yield [one for one in members if name in one.box.classes]


def _home(parent: VisibleNode) -> object:
    """What tells the main list from one of the same build in a side bar."""
    return tuple((node.attributes.get("class"), node.attributes.get("id")) for node in list(parent.node.lineage())[:3])


def _clusters(members: list[ListMember]) -> Iterator[list[ListMember]]:
    clusters: list[list[frozenset[str]]] = []
    for build, _ in Counter(member.box.build for member in members).most_common():
        for cluster in clusters[:MOST_CLUSTERS]:
            if any(overlap(build, model) >= ALIKE for model in cluster[:MOST_MODELS]):
                cluster.append(build)
                break
        else:
            clusters.append([build])
    for cluster in clusters[:MOST_CLUSTERS]:
        builds = set(cluster)
        yield [member for member in members if member.box.build in builds]


def _with_followers(leaders: list[ListMember]) -> Iterator[list[VisibleNode]]:
    """Records with no element of their own: each runs from one of these up to the next."""
    broods = [(parent, [one.at for one in group]) for parent, group in groupby(leaders, lambda one: one.parent)]
    gaps = [parent.children[at + 1 : stop] for parent, places in broods for at, stop in pairwise(places)]
    if 2 * sum(any(box.runs for box in gap) for gap in gaps) <= len(gaps):
        return
    usual = {
        kind
        for kind, count in Counter(kind for gap in gaps for kind in {box.kind for box in gap}).items()
        if 4 * count > len(gaps)
    }
    longest = 2 * median_low(map(len, gaps))
    records = []
    for parent, places in broods:
        for at, stop in pairwise(places):
            records.append(joined(parent.children[at:stop]))
        # Nothing marks the last one's end but that what follows is unlike the others' parts.
        last = [parent.children[places[-1]]]
        for box in parent.children[places[-1] + 1 :][:longest]:
            if box.kind not in usual:
                break
            last.append(box)
        records.append(joined(last))
    yield [record for record in records if record.runs]
