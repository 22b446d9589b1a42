"""Names for columns: from table headers, labels, microdata, units, class names and kinds of value, in that order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pagelet.discovery.boxes import Box
from pagelet.discovery.columns import Column
from pagelet.page.outline import Node
from pagelet.page.text import read_text

LONGEST_NAME = 4  # Words.
PROSE = 70  # Characters. Text that is longer on average is a description.

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNIT = re.compile(r"\(?[\d.,]+[kKM+]? ([^\W\d]{3,15})\)?|([^\W\d]{3,15}) ?[(\[]\d[\d.,]*[)\]]")
# Words that say what a value is. Most class names say how it looks, so only these are believed.
_TELLING = """
    address age answers area artist author availability badge board brand category channel city code color comments
    company condition country court date deadline delivery department description director discount distance domain
    duration email employer format genre id isbn language level likes location manufacturer mileage model name
    owner phone points posts price publisher quantity rank rating replies reputation reviews rooms salary score
    seller shipping shop sku source status stock store subtitle summary tags time title type user venue
    version views votes weight year
"""
_MEANINGS = {word: word for word in _TELLING.split()} | {
    "abstract": "summary", "authors": "author", "byline": "author", "cat": "category", "categories": "category",
    "comment": "comments", "cost": "price", "desc": "description", "excerpt": "summary", "intro": "summary",
    "posted": "date", "published": "date", "reply": "replies", "review": "reviews", "snippet": "summary",
    "stars": "rating", "tag": "tags", "teaser": "summary", "username": "user", "vendor": "seller", "vote": "votes",
}  # fmt: skip
_QUALIFIERS = frozenset({"old", "original", "regular", "list", "sale", "unit", "last", "start", "end", "total"})
_BOLD = re.compile(rb"<(?:b|strong)[ >]")
_STRUCK = frozenset({"del", "s", "strike"})
_FORMS = {
    "price": {"price", "salary", "shipping", "discount", "delivery"},
    "date": {"date", "deadline", "delivery"},
}


def names_for(columns: Sequence[Column], title: Column | None) -> list[str]:
    """One each, all different. A column takes its best name that a column with better evidence has not."""
    most = max((len(column.cells) for column in columns), default=1)
    chiefs: dict[str | None, Column] = {}  # Of the columns under one header, the one that it is about.
    for column in sorted(columns, key=lambda one: (one is not title, -round(len(one.cells) / most, 1))):
        if column.form == "text" and not column.label:
            chiefs.setdefault(column.header, column)
    offers = {column: list(_offers(column, column is title, column in chiefs.values())) for column in columns}
    names: dict[Column, str] = {}
    for rank in range(max(map(len, offers.values()), default=0)):
        for column in sorted(columns, key=lambda column: -len(column.cells)):
            name = offers[column][rank] if rank < len(offers[column]) else None
            if name and column not in names and name not in names.values():
                names[column] = name
    for column in (column for column in columns if column not in names):
        stem = next(filter(None, offers[column]), "text")
        names[column] = next(f"{stem}_{n}" for n in range(2, len(columns) + 2) if f"{stem}_{n}" not in names.values())
    return [names[column] for column in columns]


def _offers(column: Column, is_title: bool, is_chief: bool) -> Iterator[str | None]:
    if column.form != "text":
        yield column.form
        return
    yield slug(column.label or (is_chief and column.header) or "")
    yield "title" if is_title else None
    yield microdata_of(column)
    yield _unit(column)
    yield slug(column.texts[0]) if column.variety == 0 and len(column.texts) > 1 else None
    meanings = list(dict.fromkeys(meanings_of(column)))
    yield from (*meanings, None, None)[:2]
    yield column.kind or ("description" if column.length > PROSE else "tags" if column.repeated else None)
    yield _own_class(column)
    yield slug(column.header or "")
    yield None if column.kind or meanings or column.label or column.header else "text"


def slug(text: str) -> str | None:
    words = re.findall(
        r"[^\s!-/:-@\[-`{-~\u00a1-\u00a9\u00ab-\u00bf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a]+", text.lower()
    )
    return "_".join(words[:LONGEST_NAME]) if any(map(str.isalpha, text)) else None


def _around(column: Column, levels: int) -> list[Node]:
    """The elements that hold a typical value and little else, innermost first."""
    box = column.values[len(column.values) // 2].box
    inner = box.outline.runs[box.runs.start].parent if len(box.runs) == 1 else box.node
    nodes = list(inner.lineage())[:levels]
    return [one for one in nodes if len(box.outline.run_range(one.start, one.end)) <= len(box.runs) + 3]


def microdata_of(column: Column) -> str | None:
    names = [node.get("itemprop") for node in _around(column, 3) if node.get("itemprop")]
    name = names[1] if names[1:] and names[0] == "name" else next(iter(names), "")
    return "_".join(_WORD.findall(name)).lower()


def _unit(column: Column) -> str | None:
    """The word in "12 reviews" or "Orders (152)", also where it is an element of its own."""
    texts = column.texts
    if column.kind == "number":
        following = ((value, value.box.outline.runs[value.box.runs.stop :][:1]) for value in column.values[:20])
        texts = [
            f"{value.text} {run.text}"
            for value, runs in following
            for run in runs
            if _is_beside(value.box.node, run.parent)
        ]
    units = Counter(found[1] or found[2] for found in map(_UNIT.fullmatch, texts) if found)
    if (
        column.kind in ("date", "price")
        or not units
        or units.total() < 0.7 * min(20, len(column.texts))
        or len(units) > 2
    ):
        return None
    return slug(max(units, key=len))


def _is_beside(number: Node, word: Node) -> bool:
    return word.parent in list(number.lineage())[:3] and word.name != "a" and word.name != "td"


def meanings_of(column: Column) -> Iterator[str]:
    nodes = _around(column, 4)
    if column.kind == "price" and any(node.name in _STRUCK for node in nodes):
        yield "old_price"
    for node in nodes:
        names = [*node.classes, *(node.attributes.get(name, "") for name in ("data-testid", "data-hook", "id"))]
        for words in ([word.lower() for word in _WORD.findall(name)] for name in names):
            meaning = next((_MEANINGS[word] for word in reversed(words) if word in _MEANINGS), None)
            if meaning == "name" and len(words) > 1:
                meaning = _MEANINGS.get(words[words.index("name") - 1], meaning)
            if meaning and meaning in _FORMS.get(column.kind or "", {meaning}):
                qualifier = next((word for word in words[-2:] if word in _QUALIFIERS and meaning in _FORMS), None)
                yield f"{qualifier}_{meaning}" if qualifier else meaning


def _own_class(column: Column) -> str | None:
    """A class that is a plain word or two, and the only one that its element has."""
    for node in _around(column, 2):
        if len(node.classes) == 1 and re.fullmatch(r"[a-z]{4,}(?:[-_]*[A-Za-z][a-z]{2,})?", node.classes[0]):
            return "_".join(_WORD.findall(node.classes[0])).lower()
    return None


def header_of(column: Column, records: Sequence[Box]) -> str | None:
    """The heading above a column's values, if they are in a table that has one."""
    box = column.values[len(column.values) // 2].box
    cell = next((node for node in box.node.lineage() if node.name in ("td", "th")), None)
    table = cell and next((node for node in cell.lineage() if node.name == "table"), None)
    if not cell or not cell.parent or not table:
        return None
    width = sum(map(_span, _cells(cell.parent)))
    position = sum(map(_span, _cells(cell.parent)[: _cells(cell.parent).index(cell)]))
    first = next((one.start for one in records if one.outline is box.outline and one.end > table.start), 0)
    rows = [
        node
        for node in box.outline.nodes_in(
            table.start, min(cell.parent.tag, first if first > table.start else cell.parent.tag)
        )
        if node.name == "tr"
    ]
    for row in reversed([row for row in rows[:4] if _is_header(row) and sum(map(_span, _cells(row))) == width]):
        heading = [one for one in _cells(row) for _ in range(_span(one))][position]
        if text := read_text(heading.page.data, heading.page.folded, heading.start, heading.end):
            return text
    return None


def _is_header(row: Node) -> bool:
    cells = _cells(row)
    names = " ".join(node.attributes.get("class", "") for node in (row, *cells[:1]))
    is_named = row.parent is not None and (row.parent.name == "thead" or "head" in names.lower())
    bold = sum(cell.name == "th" or bool(_BOLD.search(cell.page.folded, cell.start, cell.end)) for cell in cells)
    return len(cells) > 1 and (is_named or bold > 0.7 * len(cells))


def _cells(row: Node) -> list[Node]:
    return [one for one in row.children if isinstance(one, Node) and one.name in ("td", "th")]


def _span(cell: Node) -> int:
    span = cell.attributes.get("colspan", "")
    return min(max(int(span), 1), 100) if span.isdecimal() and len(span) < 5 else 1
