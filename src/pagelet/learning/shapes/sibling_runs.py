"""Divides an element's content into the runs of siblings that may be records with no element of their own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from pagelet.learning.value_features import PROSE, kind_of
from pagelet.page.element_tree import ElementNode, Outline, elements_in
from pagelet.page.features import mask_tokens
from pagelet.page.semantics import RANKED_HEADINGS
from pagelet.page.table_grid import cells_of, enclosing

MAX_KINDS = 4  # Of the children nearest to a value, at which the runs may begin.
MAX_PERIOD = 8
MAX_CHILDREN = 120  # To compare in looking for a period.
LEAST_RUNS = 3
REGULAR = 0.85  # The share of the children that are like the one a period before them.


def leaders_in(container: ElementNode) -> list[ElementNode]:
    """The children, and those of its paragraphs, since a `<p>` with no end tag takes in the next record's start."""
    children = elements_in(container)
    unclosed = (node for node in children if node.name == "p" and not node.page.folded.startswith(b"</p", node.end))
    return sorted([*children, *(inner for node in unclosed for inner in elements_in(node))], key=lambda node: node.tag)


def line_ends(container: ElementNode) -> dict[str, list[ElementNode]]:
    """The line breaks that directly follow an element, by its name. Those after another break end a block."""
    found = defaultdict(list)
    for first, second in pairwise(container.children):
        if isinstance(first, ElementNode) and isinstance(second, ElementNode) and second.name == "br":
            found[first.name].append(second)
    return found


def like_containers(container: ElementNode) -> list[ElementNode]:
    """The element and its siblings of the same kind, among which the runs may be spread. Cells are other fields."""
    siblings = elements_in(container.parent) if container.parent and container.name != "td" else [container]
    return [node for node in siblings if kind_of(node) == kind_of(container)]


def title_of(container: ElementNode) -> ElementNode | None:
    """The heading that the content begins with, if no other like it follows."""
    children = elements_in(container)
    names = [child.name for child in children]
    return children[0] if names and names[0] in RANKED_HEADINGS and names[0] not in names[1:] else None


def nearest_kinds(children: Sequence[ElementNode], anchor: int) -> list[ElementNode]:
    """For each of the kinds of child that are nearest to this offset, the last before it or else the first."""
    nearest: dict[str, ElementNode] = {}
    for child in sorted(children, key=lambda child: abs(child.tag - anchor)):
        if nearest.setdefault(kind_of(child), child).tag > anchor >= child.tag:
            nearest[kind_of(child)] = child
    return list(nearest.values())[:MAX_KINDS]


def divisions(outline: Outline, container: ElementNode, anchor: int) -> Iterator[list[ElementNode]]:
    """Each set of children at which the runs may begin: those that begin alike, some breaks, or every so many."""
    leaders, children = leaders_in(container), elements_in(container)
    for leader in nearest_kinds(leaders, anchor):
        yield (alike := [node for node in leaders if kind_of(node) == kind_of(leader)])
        labels = {node: [run.text for run in outline.runs_in(node.start, node.end)[:1]] for node in alike}
        openings = {node: [kind_of(child) for child in elements_in(node)[:1]] for node in alike}
        for marks in (labels, openings):
            if len(marked := [node for node in alike if marks[node] == marks[leader]]) < len(alike):
                yield marked
    yield from line_ends(container).values()
    if period := period_of(outline, container):
        yield children[len(children) % period :: period]


def period_of(outline: Outline, container: ElementNode) -> int:
    """How many children make a record, if they are of one kind and only their contents repeat in turn. Else 0."""
    children = elements_in(container)[-MAX_CHILDREN:]
    if container.name == "tr":  # Only column headings that repeat tell two records in a row from one.
        rows = outline.nodes_in((enclosing(container, "table") or container).tag, container.tag)
        cells = next((cells_of(node) for node in rows if node.name == "tr" and len(cells_of(node)) > 1), [])
        texts = [[run.text for run in outline.runs_in(cell.start, cell.end)] for cell in cells]
        return next((n for n in range(2, len(texts) // 2 + 1) if texts[n:] == texts[:-n] and all(texts[:2])), 0)
    if len({kind_of(child) for child in children[len(children) // 2 :]}) > 1:
        return 0
    forms = [
        [(mask_tokens(run.text[:PROSE])[:3], len(run.text) > PROSE) for run in outline.runs_in(child.start, child.end)]
        for child in children
    ]

    def regularity(period: int) -> float:
        return fmean(first == second for first, second in zip(forms[period:], forms[2 * period :], strict=False))

    periods = range(1, min(MAX_PERIOD, len(forms) // LEAST_RUNS) + 1)
    period = next((period for period in periods if regularity(period) >= REGULAR), 0)
    return period if period > 1 and regularity(1) <= 1 - 1 / period else 0
