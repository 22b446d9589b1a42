"""Reads lists with stray rows, cells that span, group headings, or a record in each column."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile
from operator import attrgetter

from pagelet.discovery.candidate_lists import with_lead
from pagelet.discovery.columns.column import DiscoveredColumn, text_cell
from pagelet.discovery.table_headers import text_of
from pagelet.discovery.visible_tree import VisibleNode, joined, visible_element
from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.non_records import non_records, plain_headings
from pagelet.learning.shapes.sibling_runs import period_of
from pagelet.page.element_tree import ElementNode, elements_in
from pagelet.page.features import overlap, shape_of
from pagelet.page.semantics import LONGEST_LABEL, RANKED_HEADINGS
from pagelet.page.table_grid import TableGrid, cells_of, colspan, enclosing
from pagelet.rules.context_steps import grid_of

COLUMN = "#column"
"""The tag of a record that is a column of a table."""

MAX_LEVELS = 3
LONGEST_HEADING = 100  # Characters.
MAX_BESIDE_HEADING = 6  # Runs of text.
MAX_COMPARED = 12  # Rows and columns of a table that are compared to tell which way its records run.

_HEADINGS = (*RANKED_HEADINGS, "caption", "legend", "summary")


def records_of(items: Sequence[VisibleNode]) -> Sequence[VisibleNode]:
    return _as_columns(items) or _on_the_grid(_without_non_records(with_lead(_by_period(items))))


def _by_period(items: Sequence[VisibleNode]) -> list[VisibleNode]:
    """Joins like siblings whose contents repeat in turn, such as a record's two rows with the same markup."""
    records: list[VisibleNode] = []
    for (outline, parent), group in groupby(items, attrgetter("outline", "node")):
        parts = [item.children[0] for item in group if not item.children[1:]]
        period = period_of(outline, parent) if len(parts) == len(elements_in(parent)) else 0
        if not period or len(parts) % period or all("a" in part.structure for part in parts):
            return list(items)
        records += (joined(parts[at : at + period]) for at in range(0, len(parts), period))
    return records


def _without_non_records(records: Sequence[VisibleNode]) -> list[VisibleNode]:
    items = [record.as_parent() for record in records]
    counts = Counter(record.structure for record in records)
    typical = max(range(len(items)), key=lambda at: (counts[records[at].structure], at == len(items) // 3))
    pages = groupby(items, attrgetter("outline"))
    unwanted = {item for _, group in pages for item in stray_items(list(group), items[typical])}
    return [record for record, item in zip(records, items, strict=True) if item not in unwanted]


def stray_items(items: Sequence[Parent], typical: Parent) -> set[Parent]:
    """Those of one page's items that are headings, page links, totals or the site's menus."""
    found = set(non_records(items, [typical], ()) if typical.span.tag >= 0 else ())
    found.update(item for item in (items[0], items[-1]) if _is_a_menu(item, typical))
    if not _is_navigation(typical):
        found.update(takewhile(_is_navigation, items))
    return found | plain_headings([item for item in items if item not in found])


def _is_navigation(item: Parent) -> bool:
    """Whether it has no digits, and links only to its own page or one above it, as `../` does."""
    paths = [
        item.page.absolute(node.get("href")).partition("?")[0] for node in (item.node, *item.nodes) if node.name == "a"
    ]
    has_digits = any(map(str.isdigit, "".join(item.texts)))
    return bool(paths) and not has_digits and all((item.page.url or "").startswith(path) for path in paths)


def _is_a_menu(item: Parent, typical: Parent) -> bool:
    """Whether it has only short texts, more links than a record, and none of a record's classes."""
    own, usual = (sum(bool(enclosing(run.parent, "a")) for run in each.runs) for each in (item, typical))
    is_unlike = bool(typical.node.classes) and set(typical.node.classes).isdisjoint(item.node.classes)
    return is_unlike and own >= usual + 2 and all(len(run.text) <= LONGEST_LABEL for run in item.runs)


def _on_the_grid(records: Sequence[VisibleNode]) -> Sequence[VisibleNode]:
    """If the records are rows whose cells span, each gets one cell for each of the table's columns."""
    rows = [record.children[0] for record in records if len(record.children) == 1 and record.children[0].tag == "tr"]
    if len(rows) < len(records) or len({len(row.children) for row in rows}) == 1:
        return records

    def filled(row: VisibleNode) -> VisibleNode:
        grid = grid_of(row.node)
        if not grid or row.node not in grid.row_number:
            return row
        cells = (visible_element(row.outline, cell) for cell in grid.slots[grid.row_number[row.node]] if cell)
        return replace(row, children=list(filter(None, cells)))

    return [replace(record, children=[filled(record.children[0])]) for record in records]


def heading_columns(records: Sequence[VisibleNode], sample: Sequence[VisibleNode]) -> list[DiscoveredColumn]:
    """A column for each level of headings that divides the records into groups, outermost first."""
    by_level: defaultdict[tuple[str, ...], dict[VisibleNode, ElementNode]] = defaultdict(dict)
    for record, headings in _with_headings(records):
        for level, heading in headings.items():
            by_level[level][record] = heading
    columns: list[DiscoveredColumn] = []
    # A heading between a featured record and the rest does not make groups of them.
    lead = records[0] if records[0].children[0].kind != records[-1].children[0].kind else None
    for found in by_level.values():
        groups = {heading for record, heading in found.items() if record is not lead}
        divides = len(groups) > len({heading.page for heading in groups}) and len(set(map(text_of, groups))) > 1
        if divides and 1.5 * len(groups) <= len(found) >= 0.8 * len(records):
            boxes = {
                row: visible_element(each.outline, found[each]) for row, each in enumerate(sample) if each in found
            }
            names = {row: _name_in(box) for row, box in boxes.items() if box and box.runs}
            cells = {row: [text_cell(name.text, name)] for row, name in names.items()}
            columns.append(DiscoveredColumn("text", cells=cells, heading_level=len(columns) + 1))
    return columns[:MAX_LEVELS]


def _name_in(heading: VisibleNode) -> VisibleNode:
    """The heading without the count and the controls that follow its name."""
    first, *others = (child for child in heading.children if child.runs)
    are_extras = all(child.tag in ("a", "button") or child.text.strip("()[]").isdecimal() for child in others)
    return first if others and are_extras and all(child.classes for child in others) else heading


def _with_headings(records: Sequence[VisibleNode]) -> Iterator[tuple[VisibleNode, dict[tuple[str, ...], ElementNode]]]:
    """Each record with the latest heading of each kind before it. A heading ends the groups of the kinds below it."""
    for _, group in groupby(records, attrgetter("outline")):
        on_page = list(group)
        gaps = [_headings_before(following, record.end) for record, following in pairwise(on_page)]
        levels = {_level(node) for nodes in gaps for node in nodes}
        first = [node for node in _headings_before(on_page[0], 0) if _level(node) in levels] if levels else []
        current: dict[tuple[str, ...], ElementNode] = {}
        for record, nodes in zip(on_page, [first, *gaps], strict=True):
            for node in nodes:
                current = {level: above for level, above in current.items() if level < _level(node)}
                current[_level(node)] = node
            yield record, current


def _headings_before(record: VisibleNode, start: int) -> list[ElementNode]:
    outline = record.outline

    def is_heading(node: ElementNode) -> bool:
        if node.name in ("th", "td"):
            return colspan(node) > 1 and node.parent is not None and cells_of(node.parent) == [node]
        if node.name in _HEADINGS:
            return colspan(enclosing(node, "th", "td") or node) == 1
        # Any other element is one if it is a single text between the records.
        runs = outline.runs_in(node.start, node.end) if node.parent is record.node and node.name != "tr" else []
        return len(runs) == 1 and runs[0].parent.name not in ("a", *_HEADINGS)

    def stands_alone(node: ElementNode) -> bool:
        """A heading that shares its box with a form or an advert is about that."""
        boxes = takewhile(lambda box: box.end <= record.start, node.lineage())
        return all(len(outline.run_range(box.start, box.end)) <= MAX_BESIDE_HEADING for box in boxes)

    headings = filter(is_heading, outline.nodes_in(start, record.start))
    return [node for node in headings if 0 < len(text_of(node)) <= LONGEST_HEADING and stands_alone(node)]


def _level(heading: ElementNode) -> tuple[str, ...]:
    """Sorts outer headings first."""
    rank = str(_HEADINGS.index(heading.name)) if heading.name in _HEADINGS else "9"
    return rank, str(len(list(heading.lineage()))), *heading.classes[:1]


def _as_columns(records: Sequence[VisibleNode]) -> list[VisibleNode]:
    """The columns of the rows' table as records, if each row holds one kind of value and each column several."""
    grids = [grid_of(record.node) if record.children[0].tag in ("tr", "td", "th") else None for record in records]
    tables = {record.outline: grid for record, grid in zip(records, grids, strict=True) if grid}
    are_cards = all(record.children[0].tag == "td" and len(record.runs) > 1 for record in records)
    if are_cards or set(grids) != set(tables.values()) or not all(map(_is_transposed, tables.values())):
        return []
    columns = [
        [cell for row in grid.slots if (node := row[at]) and (cell := visible_element(outline, node))]
        for outline, grid in tables.items()
        for at in range(1, len(grid.slots[0]))
    ]
    # A record's extent is its top cell, from which the rules reach the others.
    return [replace(joined(cells[:1], COLUMN), children=cells) for cells in columns if cells[0].runs]


def _is_transposed(grid: TableGrid) -> bool:
    is_full = len({*map(len, grid.slots)}) == 1 and all(map(all, grid.slots))
    if not is_full or min(len(grid.rows), len(grid.slots[0])) < 3:
        return False
    # The first row is left out, since a heading differs from its column in any table.
    rows = (row[1:MAX_COMPARED] for row in grid.slots[1 : MAX_COMPARED + 1])
    # So is a row that is one wide cell, such as the details that open below a record.
    shapes = [[shape_of(text_of(cell)) for cell in row if cell] for row in rows if row[0] is not row[-1]]
    along, down = (
        [overlap(*pair) for line in lines for pair in pairwise(line)] for lines in (shapes, zip(*shapes, strict=True))
    )
    return bool(down) and sum(along) / len(along) > max(0.7, sum(down) / len(down) + 0.4)
