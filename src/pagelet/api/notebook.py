"""HTML tables for notebooks. All text is escaped, since it comes from pages."""

from collections.abc import Iterable, Sequence
from html import escape

from pagelet.wrapper.catalog import Catalog, Record

MAX_ROWS = 20
_LONGEST_VALUE = 200


class RecordList(list[Record]):
    """A list of records that a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return records_table(self, len(self))


def records_table(records: Sequence[Record], total: int | None, remark: str = "") -> str:
    """The first records. `total` is None if the number of all records is unknown."""
    rows = records[:MAX_ROWS]
    names = list(dict.fromkeys(name for record in rows for name in record))
    count = f"{len(rows)} record{'s' * (len(rows) != 1)}"
    caption = count if total == len(rows) else f"The first {count}" + (f" of {total:,}" if total else "")
    cells = ([_shortened(_text(record.get(name))) for name in names] for record in rows)
    return _table(names, cells, f"{caption}. {remark}".rstrip())


def catalog_table(catalog: Catalog) -> str:
    """A row for each node of the tree that `pagelet show` draws."""
    from pagelet.wrapper.tree_view import draw

    rows: list[list[str]] = []
    for line in draw(catalog):
        node = "".join(text for text, role in line if role in ("branch", "kind", "name"))
        key, rule = ("".join(text for text, role in line if role == wanted).strip() for wanted in ("key", "rule"))
        if line[0][1] == "branch" and "─" not in line[0][0]:  # No branch ends here: it is a rule of the node above.
            rows[-1][2] = f"{rows[-1][2]}\n{rule}".strip()
        else:
            rows.append([node, key, rule])
    return _table(["field", "key and type", "rules"], rows, "Wrapper")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], caption: str) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        style = "text-align: left; white-space: pre-wrap"
        return "<tr>" + "".join(f'<{tag} style="{style}">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    # Without these classes, MathJax would read the text between two prices in dollars as a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead>{row('th', headings)}</thead><tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"
    )


def _text(value: object) -> str:
    from pagelet.formats.reports.describe import one_line

    return one_line(value)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
