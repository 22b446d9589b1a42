"""Selects the useful columns: no constants, duplicates or buttons, and a limited number."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import log
from statistics import fmean, median

from pagelet.discovery.columns.column import Cell, DiscoveredColumn
from pagelet.discovery.columns.extraction import is_url
from pagelet.discovery.columns.naming import meanings_of
from pagelet.discovery.value_boundaries import PROSE
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.learning.shapes.outer_values import wrappers
from pagelet.page.features import value_type_of
from pagelet.page.semantics import RANKED_HEADINGS, is_hidden
from pagelet.page.table_grid import enclosing
from pagelet.page.text_lines import text_lines

WEIGHTS = {
    "filled": 3.0,  # The share of records that have it.
    "varied": 2.0,
    "labelled": 1.0,
    "hidden": -1.5,
    "control": -2.5,
}
MIN_SCORE = 0.4
MIN_SHARE = 0.06  # The share of the records that must have a field.
MIN_VARIETY = 0.3  # Of titles and links. Records may share one, as the meetings of a committee do.
MAX_CONSTANTS = 2
MAX_SHARED = 12  # Values in each record.
LONGEST_WORDING = 16  # Bytes.
LONGEST_TITLE = 150  # Characters, of one that is neither a link nor a heading.
FEW = 6  # Records.
SAME = 0.9  # The share of its values in which a duplicate agrees with the original.

_CONTROLS = frozenset({"button", "label"})
_BUTTON = re.compile(r"(?i)(?<![a-z])(btn|button|tooltip|popover|dropdown)(?![a-z])")


def title_of(columns: Sequence[DiscoveredColumn], records: int) -> DiscoveredColumn | None:
    """The column that names the records."""

    def is_marked(column: DiscoveredColumn) -> bool:
        return bool(enclosing(column.values[0].box.node, "a", *RANKED_HEADINGS))

    def score(column: DiscoveredColumn) -> float:
        around = [list(value.box.node.lineage())[:4] for value in column.values[:10]]
        return (
            4 * len(column.cells) / records
            + 3 * column.variety
            + 1.5 * fmean(any(node.name in RANKED_HEADINGS for node in nodes) for nodes in around)
            + 1.5 * fmean(_is_linked(value.box) for value in column.values[:10])
            - 0.7 * abs(log(column.length / 40))
            - 0.3 * min(order.index(column), 4)
            - 3 * _is_hidden(column)
            - bool(column.label)
            - 3 * _names_an_owner(column, order)
            - 2 * (len({text[:9] for text in column.texts}) == 1)  # As in "View details of …".
        )

    texts = (column for column in columns if column.form == "text" and not column.repeated)
    order = in_order([column for column in texts if column.variety > MIN_VARIETY])
    names = [column for column in order if column.kind is None and not is_writer(column, columns)]
    names = [column for column in names if column.length < LONGEST_TITLE or is_marked(column)]
    return max(names, key=score, default=None)


def is_writer(column: DiscoveredColumn, columns: Sequence[DiscoveredColumn]) -> bool:
    """Whether it is a user's name or link in records that are posts, with a date and a text."""
    shown = [value.box.text for value in column.values]
    is_name = fmean(map(len, shown)) < PROSE / 2 and value_type_of(shown) != "date"
    is_person = is_name and not {"user", "author"}.isdisjoint(meanings_of(column, 1))
    texts = [other for other in columns if other.form == "text"]
    return is_person and any(other.kind == "date" for other in texts) and any(other.length > PROSE for other in texts)


def _names_an_owner(column: DiscoveredColumn, columns: Sequence[DiscoveredColumn]) -> bool:
    """Whether a longer text links to a page below this column's, as `/ada/post-7` is below `/ada`.

    A user name that ends its own link is one too, if the record's date is a link, as a post's is.
    """

    def target(cells: list[Cell]) -> str:
        link = enclosing(cells[0].box.node, "a")
        return link.get("href").rstrip("/") if link else ""

    is_user_name = all(target(cells).endswith(f"/{cells[0].text}") for cells in column.cells.values())
    if is_user_name and any(other.kind == "date" and _is_linked(other.values[0].box) for other in columns):
        return True
    return any(
        all((own := target(column.cells[row])) and target(other.cells[row]).startswith(f"{own}/") for row in rows)
        for other in columns
        if other.length > column.length and (rows := [row for row in column.cells if row in other.cells][:FEW])
    )


def _is_linked(visible: VisibleNode) -> bool:
    return bool(enclosing(visible.node, "a")) or "a" in visible.structure


def link_of(
    columns: Sequence[DiscoveredColumn], title: DiscoveredColumn | None, records: int
) -> DiscoveredColumn | None:
    """The column of links to each record's detail page."""

    def score(column: DiscoveredColumn) -> float:
        titles = title.cells if title else {}
        pairs = [(cell[0].box, titles[row][0].box) for row, cell in column.cells.items() if row in titles]
        around = sum(link.start < text.end and text.start < link.end for link, text in pairs)
        fullness = 2 * len(column.cells) / records + 2 * column.variety
        is_dated = value_type_of([value.box.text for value in column.values]) == "date"  # As a post's own link is.
        return fullness + 1.5 * around / records + 0.3 * is_dated - 0.1 * links.index(column) - 2 * bool(column.label)

    links = [column for column in columns if column.form == "link" and column.variety > MIN_VARIETY]
    links = [column for column in links if not is_writer(column, columns) and 2 * len(column.cells) >= records]
    links = [column for column in links if column.variety > 0.5] or links
    links = in_order([column for column in links if not column.repeated]) or [
        replace(column, cells={row: cells[:1] for row, cells in column.cells.items()})
        for column in links
        if len({value.text for value in column.values}) == len(column.cells)
    ]
    return max(links, key=score, default=None)


def in_order(columns: Sequence[DiscoveredColumn]) -> list[DiscoveredColumn]:
    """The columns in reading order. Two columns are compared in the records that have both."""
    ordered: list[DiscoveredColumn] = []
    for column in sorted(columns, key=lambda column: -len(column.cells)):
        at = max((index + 1 for index, other in enumerate(ordered) if _follows(column, other)), default=0)
        ordered.insert(at, column)
    return ordered


def _follows(column: DiscoveredColumn, other: DiscoveredColumn) -> bool:
    gaps = [cell[0].at - other.cells[row][0].at for row, cell in column.cells.items() if row in other.cells]
    return bool(gaps) and median(gaps) > 0


def pruned(
    columns: Sequence[DiscoveredColumn], records: int, first: Sequence[DiscoveredColumn], most: int
) -> list[DiscoveredColumn]:
    """The best columns, in reading order. Those in `first` are always kept."""
    kept = list(first)
    fields = [column for column in columns if column.variety and column.form == "text"]
    candidates = (column for column in columns if _is_data(column, records) and not _is_wording_of(column, fields))
    scores = {column: _column_score(column, records) for column in candidates}
    for column in sorted(scores, key=lambda column: -scores[column]):
        if column in kept or scores[column] < MIN_SCORE or any(repeats(column, other) for other in kept):
            continue
        if column.form == "text":
            named = {(other.header, other.label) for other in kept if other.form == "text"} | {(None, None)}
            is_named = not _is_hidden(column) and (column.header, column.label) not in named
            constants = sum(_is_constant(other, records) for other in kept) if _is_constant(column, records) else 0
            has_room = len(kept) < most and constants < MAX_CONSTANTS
            if has_room or (is_named and (not column.label or 3 * len(column.cells) >= records)):
                kept.append(column)
        elif len(kept) < most and (all(other.form != column.form for other in kept) or _is_headed_link(column, kept)):
            kept.append(column)
    return in_order(kept)


def _is_wording_of(column: DiscoveredColumn, fields: Sequence[DiscoveredColumn]) -> bool:
    """Whether it is a constant text that always comes with one field and right beside it, as `by` does."""
    if column.variety or column.kind or column.form != "text" or len(column.cells) < 2:
        return False
    text = column.texts[0]
    if text[0].isupper() or len(text.encode()) > LONGEST_WORDING:
        return False

    def are_adjacent(first: Cell, second: Cell) -> bool:
        box, other = first.box, second.box
        is_near = text.islower() or box.node in list(other.node.lineage())[:3] or box.node.parent is other.node.parent
        return is_near and (box.runs.stop == other.runs.start or other.runs.stop == box.runs.start)

    return any(
        (field.cells.keys(), field.label, field.header) == (column.cells.keys(), column.label, column.header)
        and all(are_adjacent(cell[0], field.cells[row][0]) for row, cell in column.cells.items())
        for field in fields
    )


def _is_headed_link(column: DiscoveredColumn, kept: Sequence[DiscoveredColumn]) -> bool:
    """Whether it is the first link under a table's heading, and its text is no value, as in `Minutes: PDF`."""
    is_first = all((other.form, other.header) != ("link", column.header) for other in kept)
    texts = {value.box.text for value in column.values}
    return column.form == "link" and bool(column.header) and is_first and 3 * len(texts) <= len(column.cells)


def _is_constant(column: DiscoveredColumn, records: int) -> bool:
    """Whether nearly all the records have one text, and nothing on the page calls it a field."""
    is_named = column.label or column.header or column.kind in ("price", "date")
    return not (column.variety or is_named) and len(column.cells) >= 0.9 * records


def _is_data(column: DiscoveredColumn, records: int) -> bool:
    filled = len(column.cells)
    share = MIN_SHARE / 3 if column.header or column.label else MIN_SHARE
    if filled < max(1 + (records > 12), share * records):
        return False
    if column.form != "text":
        return (column.variety > 0.5 or records == 1) and 2 * filled >= records and not column.repeated
    values = [value.text for cell in column.cells.values() for value in cell]
    if len(values) > MAX_SHARED * filled and len(set(values)) < 2 * len(values) / filled:
        return False  # A long list that is much the same in each record, such as a chain's shops.
    if not any(character.isalnum() for text in column.texts for character in text):
        return False
    if all(text.startswith("<") and text.endswith(">") for text in column.texts):  # Markup for a script to put in.
        return False
    if column.variety > 0 or column.kind in ("price", "date"):
        return True
    if column.label or column.header:  # The site calls it a field, and it may differ on later pages.
        return not is_control(column) and not _is_hidden(column)
    return _is_a_value(column) if _is_constant(column, records) else 1 < column.length < 30


def _is_a_value(column: DiscoveredColumn) -> bool:
    """Whether a constant text is a value that these records share, such as a venue, and not the template's."""
    # `Details` leads to each record's page, and a category or an author to one page.
    links = {link.get("href") for value in column.values if (link := enclosing(value.box.node, "a"))}
    if _is_hidden(column) or _is_button(column) or len(links) > 1 or not all(map(is_url, links)):
        return False
    boxes = (value.box for value in column.values)
    visible = max(boxes, key=lambda box: len((box.node.parent or box.node).children))  # In the fullest record.
    outline = visible.outline
    own = [node for node in wrappers(outline, visible.node) if outline.run_range(node.start, node.end) == visible.runs]
    around = (own[-1].parent if own else None) or visible.node
    first, *others = outline.runs_in(around.start, around.end)
    is_first = first.index == visible.runs.start
    if len(others) == 1 and (is_first or value_type_of([first.text]) in ("number", "price")):
        return False  # It is the other text's label or unit.
    is_a_line = any(line.text == visible.text for line in text_lines(outline.page.data[around.start : around.end]))
    return any(meanings_of(column, len(own))) or (is_a_line and not is_first and not _is_linked(visible))


def is_control(column: DiscoveredColumn) -> bool:
    """Whether it is a button, or a link with the same one or two texts in every record."""
    visible = column.values[0].box
    link = enclosing(visible.node, "a")
    is_link = "a" in visible.structure or bool(link and len(visible.outline.run_range(link.start, link.end)) < 3)
    return (is_link and len(set(column.texts)) <= 2 < len(column.texts) and not column.kind) or _is_button(column)


def _is_button(column: DiscoveredColumn) -> bool:
    nodes = list(column.values[0].box.node.lineage())[:3]
    return not column.kind and any(node.name in _CONTROLS or _BUTTON.search(" ".join(node.classes)) for node in nodes)


def _column_score(column: DiscoveredColumn, records: int) -> float:
    signals = {
        "filled": len(column.cells) / records,
        "varied": column.variety**0.5,
        "labelled": bool(column.label or column.header),
        "hidden": _is_hidden(column),
        "control": is_control(column) and not _is_constant(column, records),
    }
    return sum(WEIGHTS[name] * amount for name, amount in signals.items())


def _is_hidden(column: DiscoveredColumn) -> bool:
    return all(is_hidden(value.box.node) for value in column.values[:3])


def repeats(column: DiscoveredColumn, other: DiscoveredColumn) -> bool:
    """Whether it adds nothing to the other, as "Add Blue Mug to the cart" adds nothing to "Blue Mug"."""
    if column.form != other.form or (column.label and other.label and column.label != other.label):
        return False
    if column.header and other.header and column.header != other.header and column.variety < 0.9:
        return False
    theirs = dict(zip(other.cells, other.texts, strict=True))
    pairs = [(text, theirs.get(row)) for row, text in zip(column.cells, column.texts, strict=True)]
    if sum(_is_same(text, original or "") for text, original in pairs) >= SAME * len(pairs):
        return True
    remainders = [text.replace(original, "", 1) for text, original in pairs if original and original in text]
    return len(remainders) >= max(3, SAME * len(pairs)) and len(set(remainders)) == 1 and other.variety > 0.5


def _is_same(first: str, second: str) -> bool:
    """Whether the texts are equal, or one is the other truncated with an ellipsis."""
    short, long = sorted((first, second), key=lambda text: len(text.rstrip(". …")))
    return first == second or (short.endswith(("...", "…")) and long.startswith(short.rstrip(". …")))
