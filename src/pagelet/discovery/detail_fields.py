"""Finds the fields of detail pages: the labelled values, and the most salient of the others."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.columns.extraction import columns_of
from pagelet.discovery.columns.merging import merge_columns
from pagelet.discovery.columns.naming import meanings_of, microdata_of, names_for
from pagelet.discovery.columns.pruning import in_order, is_control, repeats
from pagelet.discovery.discovered_table import DiscoveredTable
from pagelet.discovery.list_signals import is_boilerplate
from pagelet.discovery.table_headers import header_of
from pagelet.discovery.value_boundaries import PROSE
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.page.semantics import is_hidden
from pagelet.page.table_grid import enclosing
from pagelet.pagination.vocabulary import NAMED_BACK, NAMED_NEXT, name_words

MAX_SEEN = 1500  # Columns, in page order.
MAX_LABELLED = 24
MAX_OTHERS = 8
FEW_PAGES = 4
MIN_SHARE = 0.35  # The share of the pages that must have a labelled field; twice this for an unlabelled one.
# More links than this, or longer ones, lead to other records and are not a field.
LONGEST_LIST = 30
LONGEST_TAG = 28  # Characters.
FOOT = 8  # The last runs of text in a page.

_SHORT_TIME = re.compile(r"(?i)\d ?(?:[mµμ]s|мс)\b|\d[.,]\d+ ?(?:(?:s|se[ckg]\w*|с|сек\w*)\b|[秒초毫])")


def detail_fields(pages: Sequence[VisibleNode], known: Sequence[DiscoveredColumn] = ()) -> DiscoveredTable:
    """The `known` columns come from the result pages, and are not found again."""
    columns = [column for column in columns_of(pages) if column.form != "link"][:MAX_SEEN]
    for column in columns:
        column.header = None if column.label else header_of(column)
    rows = Counter(column.header for column in columns if column.form == "text" for _ in range(1 + column.repeated))
    # The others are the columns of a list.
    columns = [column for column in columns if not column.header or rows[column.header] == 1]
    columns = in_order([column for column in merge_columns(columns) if _is_data(column, len(pages))])
    title = _title(columns, pages)
    labelled = [column for column in columns if (column.label or column.header) and column.form == "text"]
    salience = {column: _salience(column, title) for column in columns if column not in labelled}
    ranked = sorted((column for column in salience if salience[column] >= 1), key=lambda column: -salience[column])
    kinds = [column.kind for column in ranked]
    others = [column for at, column in enumerate(ranked) if not column.kind or kinds[:at].count(column.kind) < 2]
    kept: list[DiscoveredColumn] = []
    for group, most in (([title] if title else [], 1), (labelled, MAX_LABELLED), (others, MAX_OTHERS)):
        room = len(kept) + most
        for column in group:
            if len(kept) < room and not any(_is_covered(column, other) for other in (*known, *kept)):
                kept.append(column)
    kept = sorted(in_order(kept), key=lambda column: (column is not title, column.form != "text"))
    return DiscoveredTable(pages, dict(zip(names_for(kept, title), kept, strict=True)))


def _is_data(column: DiscoveredColumn, pages: int) -> bool:
    is_named = bool(column.label or column.header)
    if len(column.cells) < MIN_SHARE * pages * (1 if is_named else 2):
        return False
    if max(map(len, column.cells.values())) > LONGEST_LIST or not any(map(str.isalnum, "".join(column.texts))):
        return False
    are_links = column.repeated and column.values[0].box.node.name == "a"
    if are_links and fmean(len(value.text) for value in column.values) > LONGEST_TAG:
        return False
    if _is_render_time(column) or _leads_to_a_neighbour(column):
        return False
    if column.variety > 0:
        return is_named or not is_hidden(column.values[0].box.node)
    # With a few pages, or one, what is the same on all may still be data.
    visible = column.values[0].box
    is_navigation = not enclosing(visible.node, "h1") and (is_boilerplate(visible) or is_control(column))
    is_template = is_navigation or is_hidden(visible.node)
    return not is_template and (pages == 1 or (is_named and len(column.cells) < FEW_PAGES))


def _leads_to_a_neighbour(column: DiscoveredColumn) -> bool:
    """Whether it is the title of the next or the previous record, which changes as records come and go."""
    if not (link := enclosing(column.values[0].box.node, "a")):
        return False
    names = name_words(" ".join([column.label or "", link.get("rel"), *(link.parent or link).classes, *link.classes]))
    return bool(NAMED_NEXT.search(names) or NAMED_BACK.search(names))


def _is_render_time(column: DiscoveredColumn) -> bool:
    """Whether it is a short time at the foot of the page, and not in a table of facts."""
    visible = column.values[0].box
    is_at_the_foot = is_boilerplate(visible) or len(visible.outline.runs) - visible.runs.stop < FOOT
    is_a_fact = column.label and enclosing(visible.node, "td", "dd") and not is_boilerplate(visible)
    return is_at_the_foot and not is_a_fact and all(map(_SHORT_TIME.search, column.texts))


def _title(columns: Sequence[DiscoveredColumn], pages: Sequence[VisibleNode]) -> DiscoveredColumn | None:
    """The column of the page's main heading, preferably one that is in its `<title>` too."""
    page_titles = [" ".join(run.text for run in page.outline.runs[:2] if run.parent.name == "title") for page in pages]

    def score(column: DiscoveredColumn) -> float:
        tags = {node.name for node in list(column.values[0].box.node.lineage())[:4]}
        in_title = fmean(cell[0].text in page_titles[row] for row, cell in column.cells.items())
        return (2 * ("h1" in tags) + ("h2" in tags) + 1.5 * in_title) * len(column.cells) / len(pages) + column.variety

    texts = (column for column in columns if column.form == "text" and not (column.repeated or column.label))
    best = max((column for column in texts if column.length > 3), key=score, default=None)
    return best if best and score(best) >= 2 else None


def _salience(column: DiscoveredColumn, title: DiscoveredColumn | None) -> float:
    """Scores an unlabelled column by other evidence of what it is, and by its nearness to the title."""
    rows = [row for row in column.cells if title and row in title.cells]
    gaps = [column.cells[row][0].box.runs.start - title.cells[row][0].box.runs.start for row in rows if title]
    if column.form == "image":
        return 1.2 * (column.variety > 0.8 and not column.repeated and not is_boilerplate(column.values[0].box))
    distance = fmean(gap if gap >= 0 else -4 * gap for gap in gaps) if gaps else 30
    evidence = (
        2 * bool(microdata_of(column))
        + 1.5 * (column.kind in ("price", "date", "rating", "phone", "email"))
        + any(meanings_of(column))
        + 1.5 * (column.length > PROSE and not column.repeated)
        + 0.7 * (column.variety > 0.3)
    )
    evidence /= 1 + is_boilerplate(column.values[0].box) + is_control(column)
    return evidence * (0.3 + 1.7 / (1 + distance / 15))


def _is_covered(column: DiscoveredColumn, other: DiscoveredColumn) -> bool:
    if column is other or column.form == other.form == "image" or repeats(column, other):
        return True
    return bool(column.label) and column.label == other.label and len(column.cells) < len(other.cells)
