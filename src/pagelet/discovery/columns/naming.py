"""Names columns from table headers, labels, microdata, units, class names and value types, in that order."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from unicodedata import category

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.value_boundaries import PROSE
from pagelet.discovery.visible_tree import VisibleNode, link_section
from pagelet.page.element_tree import ElementNode
from pagelet.page.semantics import is_struck_out
from pagelet.page.table_grid import enclosing

LONGEST_NAME = 4  # Words.
MIN_SHARED = 3  # Columns.

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNIT = re.compile(r"\(?[\d.,]+[kKM+]? ([^\W\d]{3,15})\)?|([^\W\d]{3,15}) ?[(\[]\d[\d.,]*[)\]]")
# Words that say what a value is. Most class names describe style, so only these are trusted.
_FIELD_WORDS = """
    address age answers area artist author availability badge board brand category channel city code color comments
    company condition country court date deadline delivery department description director discount distance domain
    duration email employer format genre id isbn language level likes location manufacturer mileage model name
    owner phone points posts price publisher quantity rank rating replies reputation reviews rooms salary score
    seller shipping shop sku source status stock store subtitle summary tags time title type user venue
    version views votes weight year
"""
_MEANINGS = {word: word for word in _FIELD_WORDS.split()} | {
    "abstract": "summary", "authors": "author", "byline": "author", "cat": "category", "categories": "category",
    "comment": "comments", "cost": "price", "desc": "description", "excerpt": "summary", "intro": "summary",
    "posted": "date", "published": "date", "reply": "replies", "review": "reviews", "snippet": "summary",
    "stars": "rating", "tag": "tags", "teaser": "summary", "username": "user", "vendor": "seller", "vote": "votes",
}  # fmt: skip
_USER_URL = re.compile(r"(?:^|[/=])(?:u|users?|member[a-z]*|profil[a-z]*)(?:[/;&?]|\.\w+\?)")
_ELEMENT_MEANINGS = {"time": "date", "address": "address"}
_FILLERS = frozenset(
    {"box", "container", "count", "data", "field", "info", "item", "label", "link", "name", "text", "value", "wrapper"}
)
_PRONOUNCEABLE = re.compile(r"(?=.{4})[^aeiouy]{0,3}(?:[aeiouy]+[^aeiouy]{0,3})+")
_STYLE = re.compile(
    r"small|large|normal|bold|left|right|center|middle|bottom|clip|hidden|muted|gr[ae]y|green|blue|black|white|inner"
    r"|outer|cell|flex|clear|inline|block|wrap|content|default|primary|secondary|paragraph"
)
_QUALIFIERS = frozenset({"old", "original", "regular", "list", "sale", "unit", "last", "start", "end", "total"})
_NAMES_BY_TYPE = {
    "price": {"price", "salary", "shipping", "discount", "delivery"},
    "date": {"date", "deadline", "delivery"},
    "time": {"time", "duration"},
    "percent": {"discount", "rating", "score"},
}


def names_for(
    columns: Sequence[DiscoveredColumn], title: DiscoveredColumn | None, link: DiscoveredColumn | None = None
) -> list[str]:
    """A distinct name for each column: its best candidate that no column with better evidence has taken."""
    most = max((len(column.cells) for column in columns), default=1)
    main_columns: dict[str | None, DiscoveredColumn] = {}  # The main column under each header.
    for column in sorted(columns, key=lambda column: (column is not title, -round(len(column.cells) / most, 1))):
        if column.form == "text" and not column.label:
            main_columns.setdefault(column.header, column)
    main = {*main_columns.values(), link}
    meanings = {column: list(dict.fromkeys(meanings_of(column))) for column in columns}
    # A class that many columns have, such as `views-field`, says nothing about any of them.
    uses = Counter(name for column in columns if column.form == "text" and not column.kind for name in meanings[column])
    meanings = {column: [name for name in own if uses[name] < MIN_SHARED] for column, own in meanings.items()}
    candidates = {
        column: list(_candidate_names(column, column is title, column in main, most, own))
        for column, own in meanings.items()
    }
    names: dict[DiscoveredColumn, str] = {}
    for rank in range(max(map(len, candidates.values()), default=0)):
        for column in sorted(columns, key=lambda column: -len(column.cells)):
            name = candidates[column][rank] if rank < len(candidates[column]) else None
            if name and column not in names and name not in names.values():
                names[column] = name
    for column in (column for column in columns if column not in names):
        names[column] = unused_name(next(filter(None, candidates[column]), "text"), names.values())
    return [names[column] for column in columns]


def unused_name(name: str, taken: Collection[str]) -> str:
    folded = {other.casefold() for other in taken}
    names = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(free for free in names if free.casefold() not in folded)


def _candidate_names(
    column: DiscoveredColumn, is_title: bool, is_main: bool, records: int, meanings: Sequence[str]
) -> Iterator[str | None]:
    if column.form != "text":
        heading = slug(column.header or next(meanings_of(column, 1), ""))
        yield f"{heading}_link" if heading and column.form == "link" and not is_main else column.form
        return
    yield "sub" * (column.heading_level - 1) + "group" if column.heading_level else None
    yield slug(column.label or (is_main and column.header) or "")
    yield "title" if is_title else None
    yield "position" if _are_row_numbers(column) else microdata_of(column)
    yield _unit(column)
    is_flag = column.variety == 0 and 1 < len(column.texts) < 0.9 * records and not column.kind
    yield slug(column.texts[0]) if is_flag and len(column.texts[0].split()) < 3 else None
    yield _tooltip(column)
    yield from (*meanings, None, None)[:2]
    kind = "number" if column.kind == "code" and not any(map(str.isalpha, column.texts[0])) else column.kind
    yield kind or ("description" if column.length > PROSE else "tags" if column.repeated else None)
    yield "badge" if is_flag else None
    yield _sole_class(column)
    yield slug(column.header or "")
    yield None if column.kind or meanings or column.label or column.header else "text"


def _are_row_numbers(column: DiscoveredColumn) -> bool:
    """Whether the values count up in even steps. A long list is sampled, and each page may begin anywhere."""
    numbers = [int(digits) for text in column.texts[:6] if (digits := text.strip("#.[]()")[:9]).isdecimal()]
    steps = {second - first for first, second in pairwise(numbers)}
    return len(numbers) > 3 and len(steps) == 1 and (steps == {1} or numbers[0] == 1) and numbers[0] < 1000


def slug(text: str) -> str | None:
    words = "".join(" " if category(sign)[0] in "PSZ" else sign for sign in text.lower()).split()
    return "_".join(words[:LONGEST_NAME]) if any(map(str.isalpha, text)) else None


def _around(column: DiscoveredColumn, levels: int) -> list[ElementNode]:
    """The elements that contain a typical value and little else, innermost first."""
    visible = column.values[len(column.values) // 2].box
    inner = visible.outline.runs[visible.runs.start].parent if len(visible.runs) == 1 else visible.node
    nodes = list(inner.lineage())[:levels]
    return [node for node in nodes if len(visible.outline.run_range(node.start, node.end)) <= len(visible.runs) + 3]


def microdata_of(column: DiscoveredColumn) -> str | None:
    names = [node.get("itemprop") for node in _around(column, 3) if node.get("itemprop")]
    name = names[1] if names[1:] and names[0] == "name" else next(iter(names), "")
    return "_".join(_WORD.findall(name)).lower()


def _tooltip(column: DiscoveredColumn) -> str | None:
    """The `title` or `aria-label` that the elements of all the values have. A link's tells what a click does."""
    nodes = [value.box.node for value in column.values[:5] if not enclosing(value.box.node, "a")]
    texts = {node.get("title") or node.get("aria-label") or (node.parent or node).get("title") for node in nodes}
    return slug(min(texts)) if len(texts) == 1 < len(nodes) and column.variety and len(min(texts).split()) < 3 else None


def _unit(column: DiscoveredColumn) -> str | None:
    """The word in "12 reviews" or "Orders (152)", also where it is an element of its own."""
    texts = column.texts
    if column.kind == "number":
        texts = [f"{value.text} {_word_after(value.box)}" for value in column.values[:20]]
    units = Counter(found[1] or found[2] for found in map(_UNIT.fullmatch, texts) if found)
    is_usual = len(units) <= 2 and units.total() >= 0.7 * min(20, len(column.texts))
    return slug(max(units, key=len)) if is_usual and column.kind not in ("date", "price") else None


def _word_after(number: VisibleNode) -> str:
    """The next text, if it is close by and is neither a link nor another cell."""
    close = list(number.node.lineage())[:3]
    runs = number.outline.runs[number.runs.stop : number.runs.stop + 1]
    return "".join(run.text for run in runs if run.parent.parent in close and run.parent.name not in ("a", "td"))


def meanings_of(column: DiscoveredColumn, levels: int = 4) -> Iterator[str]:
    nodes = _around(column, levels)
    if column.kind == "price" and any(map(is_struck_out, nodes)):
        yield "old_price"
    for node in nodes:
        names = [*node.classes, *(node.attributes.get(name, "") for name in ("data-testid", "data-hook", "id"))]
        section = "user" if _USER_URL.search(node.get("href")) else link_section(node)
        names += [section, _ELEMENT_MEANINGS.get(node.name, "")]
        for words in map(_words, names):
            while words[1:] and words[-1] in _FILLERS:
                words.pop()
            meaning = _MEANINGS.get(words[-1]) if words else None
            if meaning and meaning in _NAMES_BY_TYPE.get(column.kind or "", {meaning}):
                is_qualified = meaning in _NAMES_BY_TYPE and words[1:] and words[-2] in _QUALIFIERS
                yield f"{words[-2]}_{meaning}" if is_qualified else meaning


def _words(name: str) -> list[str]:
    """In `post-summary__stats`, only the last part is about this element. A CSS module's hash is no part."""
    name = re.sub(r"__(?=[\w-]*[A-Z\d])[\w-]{5}$", "", name)
    return [word.lower() for word in _WORD.findall(re.split(r"__|--", name)[-1])]


def _sole_class(column: DiscoveredColumn) -> str | None:
    """A class that is a plain word or two, and the only one that its element has."""
    for node in _around(column, 2):
        words = [word for name in node.classes for word in _words(name) if word not in _FILLERS]
        is_plain = all(_PRONOUNCEABLE.fullmatch(word) and not _STYLE.search(word) for word in words)
        if len(node.classes) == 1 and 0 < len(words) < 3 and is_plain and not any(map(str.isdigit, node.classes[0])):
            return "_".join(words)
    return None
