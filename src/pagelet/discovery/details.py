"""The fields of pages that show one record each: what has a label, and what stands out among the rest."""

from collections.abc import Sequence
from statistics import fmean

from pagelet.discovery.boxes import Box
from pagelet.discovery.columns import Column
from pagelet.discovery.headers import header_of
from pagelet.discovery.naming import meanings_of, microdata_of, names_for
from pagelet.discovery.pruning import in_order, is_control, merged, repeats
from pagelet.discovery.ranking import is_furniture, is_hidden
from pagelet.discovery.reading import columns_of
from pagelet.discovery.tables import Table
from pagelet.discovery.wholes import PROSE

MOST_LABELLED = 30
MOST_OTHERS = 8
LEAST_SHARE = 0.35  # Of the pages, that must have a field with a label; twice this for one without.
LONGEST_LIST = 30  # A field with more values is a list of other records.


def details_of(pages: Sequence[Box], known: Sequence[Column] = ()) -> Table:
    """The `known` columns come from the result pages, and are not found again."""
    columns = [column for column in columns_of(pages) if column.form != "link"]
    for column in columns:
        column.header = None if column.repeated else header_of(column)
    columns = in_order([column for column in merged(columns) if _is_data(column, len(pages))])
    title = _title(columns, pages)
    labelled = [column for column in columns if (column.label or column.header) and column.form == "text"]
    others = sorted((one for one in columns if one not in labelled), key=lambda one: -_salience(one, title))
    others = [column for column in others if _salience(column, title) >= 1]
    kept: list[Column] = []
    for group, most in (([title] if title else [], 1), (labelled, MOST_LABELLED), (others, MOST_OTHERS)):
        room = len(kept) + most
        for column in group:
            if len(kept) < room and not any(_is_covered(column, other) for other in (*known, *kept)):
                kept.append(column)
    kept = sorted(in_order(kept), key=lambda column: (column is not title, column.form != "text"))
    return Table(pages, dict(zip(names_for(kept, title), kept, strict=True)))


def _is_data(column: Column, pages: int) -> bool:
    nodes = [value.box.node for value in column.values[:2]]
    least = LEAST_SHARE * pages * (1 if column.label or column.header else 2)
    if len(column.cells) < least or max(map(len, column.cells.values())) > LONGEST_LIST:
        return False
    if pages > 1 and column.variety == 0 and not (column.label and len(column.cells) < max(pages, 4)):
        return False
    is_heading = any(node.name == "h1" for node in nodes[0].lineage())
    is_aside = all(is_furniture(node) or is_hidden(node) for node in nodes) or (is_control(column) and not column.label)
    return any(map(str.isalnum, "".join(column.texts))) and (is_heading or not is_aside)


def _title(columns: Sequence[Column], pages: Sequence[Box]) -> Column | None:
    """The first heading; better, one that the browser's tab shows too."""
    tabs = [" ".join(run.text for run in page.outline.runs[:2] if run.parent.name == "title") for page in pages]

    def merit(column: Column) -> float:
        tags = {node.name for node in list(column.values[0].box.node.lineage())[:4]}
        in_tab = fmean(cell[0].text in tabs[row] for row, cell in column.cells.items())
        return (2 * ("h1" in tags) + ("h2" in tags) + 1.5 * in_tab) * len(column.cells) / len(pages) + column.variety

    texts = [one for one in columns if one.form == "text" and not (one.repeated or one.label) and one.length > 3]
    best = max(texts, key=merit, default=None)
    return best if best and merit(best) >= 2 else None


def _salience(column: Column, title: Column | None) -> float:
    """A value with no label counts if the page says in another way what it is, and more if it is near the title."""
    rows = [row for row in column.cells if title and row in title.cells]
    gaps = [column.cells[row][0].box.runs.start - title.cells[row][0].box.runs.start for row in rows if title]
    if column.form == "image":
        return 1.2 * (column.variety > 0.8 and not column.repeated)
    distance = fmean(gap if gap >= 0 else -4 * gap for gap in gaps) if gaps else 30
    evidence = (
        2 * bool(microdata_of(column))
        + 1.5 * (column.kind in ("price", "date", "rating", "phone", "email"))
        + any(meanings_of(column))
        + 1.5 * (column.length > PROSE and not column.repeated)
        + 0.7 * (column.variety > 0.3)
    )
    return evidence * (0.3 + 1.7 / (1 + distance / 15))


def _is_covered(column: Column, other: Column) -> bool:
    return column is other or column.form == other.form == "image" or repeats(column, other)
