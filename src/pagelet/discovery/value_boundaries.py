"""Decides where values begin and end: joins parts that are one value, and splits a text that is several.

Markup often cuts up what reads as one value, such as a text with highlighted words or a row of tags.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, groupby, pairwise, takewhile
from operator import attrgetter
from statistics import fmean

from pagelet.discovery.columns.column import Cell, DiscoveredColumn
from pagelet.discovery.labels import LONGEST_UNIT, PREFIX, LabelIndex
from pagelet.discovery.visible_tree import TEXT, NodeKind, VisibleNode, joined, link_section
from pagelet.page import tags
from pagelet.page.features import overlap, shape_of, value_type_of
from pagelet.page.semantics import EMPHASIS
from pagelet.page.text import markup_text

SEVERAL = "#several"
"""The tag of a node whose children are the values of one repeated field."""

_WITHIN_TEXT = EMPHASIS - {"br", "font"} | {"u", "sub", "sup", "code"}
_LISTED = frozenset({"a", "li", "p", "dd"})

Siblings = Sequence[VisibleNode]
"""The children of one element."""
LONGEST_AMOUNT = 40  # Characters of a price, a date or a measure.
PROSE = 60  # Characters.
RECURRING = 0.8  # The variety of a field whose values some records share, such as a town.
MIN_SCATTERED = 5  # Columns that few records have, for their parent to be free text whatever their markup.

_PROSE_TAGS = _WITHIN_TEXT | {"a", "blockquote", "font", "li", "ol", "p", "span", "ul"}
_CENTS = re.compile(r"[.,]\d\d\W*")
_EDGES = "|·•,-–—/ "
_RANGE_MARKS = frozenset("-–—~～〜")
_BAR = re.compile(r" [|·•] ")
_DASH = re.compile(r" [–-] ")


def regrouped(child_lists: Sequence[Siblings], labels: LabelIndex) -> Sequence[Siblings]:
    """Joins phrases and repeated values among the children of one element, comparing it across all the records."""
    emphasis = _emphasis(child_lists, labels)
    child_lists = [list(_phrases(siblings, emphasis, labels)) for siblings in child_lists]
    for members in _repeating(child_lists, labels):
        child_lists = [_gathered(siblings, members) for siblings in child_lists]
    return child_lists


def _is_inline(visible: VisibleNode) -> bool:
    return visible.tag.encode() not in tags.BREAKS


def _emphasis(child_lists: Sequence[Siblings], labels: LabelIndex) -> set[NodeKind]:
    """The kinds of element that occur at varying positions within a text."""
    texts = Counter(visible.text for siblings in child_lists for visible in siblings if visible.tag == TEXT)

    def is_prose(visible: VisibleNode) -> bool:
        is_rare = visible.tag == TEXT and texts[visible.text] <= max(1, len(child_lists) / 4)
        return is_rare and any(map(str.isalpha, visible.text)) and not labels.is_label(visible)

    neighbours: defaultdict[NodeKind, list[list[tuple[bool, bool]]]] = defaultdict(lambda: [[] for _ in child_lists])
    shown: defaultdict[NodeKind, set[str]] = defaultdict(set)
    places: Counter[tuple[NodeKind, int, int]] = Counter()
    for row, siblings in enumerate(child_lists if texts else ()):
        prose = [False, *map(is_prose, siblings), False]
        for at, visible in enumerate(siblings):
            if visible.tag != TEXT and _is_inline(visible) and not labels.is_label(visible):
                neighbours[visible.kind][row].append((prose[at], prose[at + 2]))
                shown[visible.kind].add(visible.text.casefold())
                places[visible.kind, at, len(siblings)] += 1
    # An element that is the same child of every record, with other words each time, is a field.
    fields = {kind for (kind, *_), count in places.items() if count == len(child_lists) <= 2 * len(shown[kind]) - 3}
    return {
        kind
        for kind, rows in neighbours.items()
        if kind not in fields
        and (_is_emphasis(kind, rows, len(shown[kind])) or _is_highlight(rows, shown[kind], labels.search_terms))
    }


def _is_highlight(rows: list[list[tuple[bool, bool]]], texts: set[str], search_terms: str) -> bool:
    """Whether the elements are words that were searched for and stand beside prose, or one word within prose."""
    sides = [pair for row in rows for pair in row]
    is_within = len(texts) == 1 and min(texts).isalpha() and 2 * sum(map(all, sides)) > len(sides)
    return is_within or (any(map(any, sides)) and all(text and text in search_terms for text in texts))


def _is_emphasis(kind: NodeKind, rows: list[list[tuple[bool, bool]]], wordings: int) -> bool:
    """`rows` tell, for each such element in each record, whether there is prose before it and after it."""
    tag, classes = kind
    before, after = (sum(sides[side] for row in rows for sides in row) for side in (0, 1))
    patterns = Counter(map(tuple, rows))
    is_regular = max(patterns.values()) > 0.85 * sum(map(bool, rows)) and patterns[()] < len(rows) / 2
    if tag in _WITHIN_TEXT and not classes:
        return bool(before or after) and (not is_regular or wordings <= 2)
    total = sum(map(len, rows))
    return not is_regular and 4 * min(before, after) >= total


def _phrases(siblings: Siblings, emphasis: set[NodeKind], labels: LabelIndex) -> Iterator[VisibleNode]:
    def is_text(visible: VisibleNode) -> bool:
        return (visible.tag == TEXT or visible.kind in emphasis) and not labels.is_label(visible)

    for are_text, group in groupby(siblings, is_text):
        visibles = list(group)
        if not are_text or [visible.tag for visible in visibles] == [TEXT]:
            yield from visibles
        elif (phrase := joined(visibles, TEXT)).runs:
            phrase.children, phrase.structure = (), frozenset()
            yield phrase


def _repeating(child_lists: Sequence[Siblings], labels: LabelIndex) -> Iterator[set[VisibleNode]]:
    """Sets of consecutive similar elements whose number varies from record to record."""
    uses = Counter(name for siblings in child_lists for visible in siblings for name in visible.classes)
    kinds: defaultdict[NodeKind, list[tuple[int, VisibleNode]]] = defaultdict(list)
    for row, siblings in enumerate(child_lists):
        for visible in (visible for visible in siblings if visible.runs and visible.tag not in (TEXT, "td", "th")):
            # Only its commonest classes count, since each value may have one of its own.
            most = max(map(uses.__getitem__, visible.classes), default=0)
            kinds[visible.tag, frozenset(name for name in visible.classes if uses[name] == most)].append((row, visible))
    for (tag, _), every in kinds.items():
        if not (found := _without_single_links(every) if tag == "a" else every):
            continue
        counts, visibles = Counter(row for row, _ in found), {visible for _, visible in found}
        varies = len(set(counts.values())) >= (2 if tag in _LISTED else 3)
        if not varies and not (tag == "li" and _are_bullet_points(found)):
            continue
        usual = Counter(visible.structure for _, visible in found).most_common(1)[0][0]
        alike = sum(
            overlap(visible.structure, usual) >= 0.65 or (tag == "p" and not visible.classes) for visible in visibles
        )
        labelled = sum(bool(labels.opening(visible)) for visible in visibles)
        rows = sum(visible.tag == SEVERAL for siblings in child_lists for visible in _gathered(siblings, visibles))
        if alike >= 0.8 * len(visibles) and labelled < 0.2 * len(visibles) and rows <= 1.2 * len(counts):
            yield visibles


def _without_single_links(links: list[tuple[int, VisibleNode]]) -> list[tuple[int, VisibleNode]]:
    """Leaves out the sections of the site to which each record has one link. Those are fields of their own."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, link in links:
        rows[link_section(link.node)].append(row)
    records = len({row for row, _ in links})
    single = {section for section, own in rows.items() if len(own) == len(set(own)) >= 0.9 * records}
    return [(row, link) for row, link in links if link_section(link.node) not in single]


def _are_bullet_points(found: Sequence[tuple[int, VisibleNode]]) -> bool:
    """Whether list items, of which each record has as many, are free text and not one field for each position."""
    rows = [[visible.text for _, visible in group] for _, group in groupby(found, lambda pair: pair[0])]
    positions = list(zip(*rows, strict=False))
    if len(rows) < 2 or len(positions) < 3 or any(map(value_type_of, positions)):
        return False
    changes_place = any(not set(first).isdisjoint(second) for first, second in pairwise(positions))
    return changes_place or all(fmean(map(len, texts)) > PROSE / 3 for texts in positions)


def _gathered(siblings: Siblings, members: set[VisibleNode]) -> Siblings:
    gathered: list[VisibleNode] = []
    row: list[VisibleNode] = []
    for visible in siblings:
        if visible in members:
            row.append(visible)
        elif not row or not _is_separator(visible):
            gathered += [joined(row, SEVERAL), visible] if row else [visible]
            row = []
    return [*gathered, joined(row, SEVERAL)] if row else gathered


def _is_separator(visible: VisibleNode) -> bool:
    return "img" not in visible.structure and not any(map(str.isalnum, visible.text.removesuffix("and")))


def is_one_value(visibles: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """`visibles` are the same element in each record where it has text, and `parts` the text columns below them."""
    if len(parts) < 2:
        return False
    are_single = not any(column.repeated for column in parts) and len({column.label for column in parts}) == 1
    return (are_single and (_are_variants(visibles, parts) or _is_amount(visibles, parts))) or _is_free_text(
        visibles, parts
    )


def _are_variants(visibles: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """A value that is a link or in bold in only some records is still the same field."""
    parts = [column for column in parts if "".join(column.texts).strip(_EDGES)] or parts
    inner = {value.box.node for column in parts for value in column.values} - {visible.node for visible in visibles}
    classes = {node.attributes.get("class") for node in inner}
    return len(classes - {None}) < 2 and max(Counter(row for column in parts for row in column.cells).values()) == 1


def _is_amount(visibles: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether the parts mean something only together, as `$`, `59` and `.99` do, or the ends of a range."""
    is_short = all(len(visible.text) <= LONGEST_AMOUNT for visible in visibles)
    if not is_short or not all(map(_is_inline, list(visibles[0].walk())[1:])):
        return False
    if len(parts) == 3 and set(parts[1].texts) <= _RANGE_MARKS and parts[0].kind:
        return True
    whole = value_type_of([visible.text for visible in visibles])
    if whole in ("price", "date"):
        return all(column.kind != whole for column in parts) or all(map(_CENTS.fullmatch, parts[1].texts))
    number, unit = parts[:2]
    is_unit = unit.length <= LONGEST_UNIT and len(set(unit.texts)) <= 2 and unit.kind is None
    return len(parts) == 2 and number.kind == "number" and is_unit


def _is_free_text(visibles: Sequence[VisibleNode], parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether the markup is free-form, with links and breaks anywhere, and not the template's."""
    regular = [column for column in parts if len(column.cells) >= 0.7 * len(visibles) and not column.repeated]
    values = [value for column in parts for value in column.values]
    if len(parts) == len(regular) or sum(len(value.text) for value in values) < PROSE * len(visibles):
        return False
    tops = {visible.node for visible in visibles}

    def is_plain(value: Cell) -> bool:
        inner = takewhile(lambda node: node not in tops, value.box.node.lineage())
        return all(node.name in _PROSE_TAGS and (node.name == "a" or not node.classes) for node in inner)

    irregular = [column for column in parts if column not in regular]
    scattered = sum(len(text) for column in irregular for text in column.texts)
    # An article or a post has so many parts that some are short by chance, and its quotations have classes.
    is_article = len(irregular) >= MIN_SCATTERED and 3 * scattered > sum(len(visible.text) for visible in visibles)
    for part in regular:
        node = part.values[0].box.node
        if part.kind or node.name == "a" or (part.length <= PROSE / 2 and not (is_article and node in tops)):
            return False
    nodes = (value.box.node for value in values)
    if is_article and 3 * sum(not node.classes or node in tops or node.name == "a" for node in nodes) > 2 * len(values):
        values = [value for column in regular for value in column.values]
    labels = {column.label for column in parts if len(column.cells) > len(visibles) / 2}
    return len(labels) < 2 and sum(map(is_plain, values)) >= 0.9 * len(values)


def are_one_list(parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether the columns under a label are links of one kind, of which each record happens to have as many."""
    nodes = (column.values[0].box.node for column in parts)
    kinds = {(node.name, link_section(node), *node.classes) for node in nodes}
    return len(kinds) == 1 and next(iter(kinds))[0] == "a" and not any(column.label for column in parts)


def as_one_list(parts: Sequence[DiscoveredColumn]) -> DiscoveredColumn:
    merged = DiscoveredColumn("text")
    for row in sorted({row for column in parts for row in column.cells}):
        merged.cells[row] = sorted((value for part in parts for value in part.cells.get(row, ())), key=attrgetter("at"))
    return merged


def is_prose(parts: Sequence[DiscoveredColumn]) -> bool:
    """Whether most of the text is in sentences, and not in links or short fields."""
    values = [value for column in parts for cell in column.cells.values() for value in cell]
    long = sum(len(value.text) for value in values if len(value.text) > PROSE / 2 and value.box.node.name != "a")
    return long > 0.6 * sum(len(value.text) for value in values)


def trimmed(column: DiscoveredColumn) -> DiscoveredColumn:
    """The column without the separators, such as bars and commas, that all its values begin or end with."""
    texts = [value.text for cell in column.cells.values() for value in cell]
    if len(texts) < 3 or not all(text.strip(_EDGES) for text in texts):
        return column
    front = _EDGES * all(text[0] == "|" or (text[0] in _EDGES and text[1] == " ") for text in texts)
    back = _EDGES * all(text[-1] in ",|" or (text[-1] in _EDGES and text[-2] == " ") for text in texts)
    rows = ([value.part(value.text.lstrip(front).rstrip(back)) for value in cell] for cell in column.cells.values())
    return replace(column, cells=dict(zip(column.cells, rows, strict=True))) if front or back else column


def split(column: DiscoveredColumn) -> Iterator[DiscoveredColumn]:
    """Splits `2 KB - 3 May 2024` into two columns, if most records have that form and a part has a label or type."""
    has_bars = any(map(_BAR.search, column.texts[:5]))
    splits = dict(zip(column.cells, map((_BAR if has_bars else _DASH).split, column.texts), strict=True))
    if is_aligned := column.values[0].box.node.name == "pre":
        splits = {row: _aligned_texts(cell[0].box) for row, cell in column.cells.items()}
    most = max(map(len, splits.values()))
    full = [texts for texts in splits.values() if len(texts) == most]
    # A dash that only some records have is within a value, as in a range of prices.
    is_usual = len(splits) > 2 and len(full) >= len(splits) * (0.5 if has_bars or is_aligned else 1) and 1 < most < 6
    if not is_usual or column.repeated or column.length > 2 * PROSE or column.values[0].box.node.name == "a":
        yield column
        return
    models = [frozenset[str]().union(*map(_features, texts[:5])) for texts in zip(*full, strict=True)]
    by_position: list[dict[int, str]] = [{} for _ in models]
    for row, texts in splits.items():
        for position, text in zip(_positions(texts, models), texts, strict=True):
            by_position[position][row] = text
    parts = [_part(column, texts) for texts in by_position]
    kinds = {part.kind for part in parts}
    has_types = len(kinds) > 1 and kinds & {"date", "price"} and "time" not in kinds
    if has_types or any(part.label or (has_bars and part.variety < RECURRING) for part in parts):
        parts[0].label = parts[0].label or column.label
        yield from parts
    else:
        yield column


def _aligned_texts(line: VisibleNode) -> list[str]:
    """The parts of preformatted text that are set apart with spaces."""
    return list(filter(None, map(markup_text, re.split(rb"\s{2,}", line.outline.page.data[line.start : line.end]))))


def _features(text: str) -> frozenset[str]:
    prefix = PREFIX.match(text)
    return shape_of(text) | {f"type {value_type_of([text])}", f"label {prefix and prefix[1]}"}


def _positions(texts: Sequence[str], models: Sequence[frozenset[str]]) -> tuple[int, ...]:
    """Which of a line's parts these are, when some may be absent."""
    fits = [[overlap(features, model) for model in models] for features in map(_features, texts)]
    choices = combinations(range(len(models)), len(texts))
    return max(choices, key=lambda choice: sum(fit[at] for fit, at in zip(fits, choice, strict=True)))


def _part(column: DiscoveredColumn, texts: Mapping[int, str]) -> DiscoveredColumn:
    prefixes = {found and found[0] for found in map(PREFIX.match, texts.values())}
    prefix = next(iter(prefixes)) if len(prefixes) == 1 else None
    cells = {row: [column.cells[row][0].part(text.removeprefix(prefix or ""))] for row, text in texts.items()}
    return DiscoveredColumn("text", prefix and prefix.strip(" :："), cells)
