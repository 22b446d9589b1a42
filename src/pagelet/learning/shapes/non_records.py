"""Finds the items of a list that are built much like its records but are none: headings, pagers, totals and footers."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import product, takewhile
from operator import itemgetter

from pagelet.learning.candidates.landmarks import STATE_CLASS
from pagelet.learning.candidates.start_rules import Refiner
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.list_rules import IterationRule, ListCovering
from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import kind_of
from pagelet.page.element_tree import ElementNode
from pagelet.page.semantics import LONGEST_LABEL, link_target
from pagelet.page.table_grid import cells_of, colspan, enclosing, rowspan
from pagelet.pagination.urls import advance, parameters, same_list
from pagelet.rules import Span, Step

MAX_GUARDS = 4
HEADER_ROWS = 5  # How far down a table its header may be.
AT_EACH_END = 3  # Items of a list that may be column headings or controls.
LEAST_TOTAL = 10  # A smaller number is a sum by chance too often.
RARE = 0.35  # The largest share of the items that rows of totals may be.
_NUMBER = re.compile(r"[-−]?\d+(?:[.,'’\s]\d+)*")

_Item = tuple[int, Span]  # The index of its parent, and its span.
_Form = tuple[tuple[str, int, str | None], ...]


def unwanted_items(name: str, covering: ListCovering, parents: Sequence[Parent]) -> set[_Item]:
    """The items of the chosen rules that are certainly no records, including all where an example's list is empty."""
    owners = [pair for iteration in covering.chosen for pair in iteration.owners.items()]
    examples = [Parent(location.parent.outline, span) for location, span in owners]
    least = min((len(example.runs) for example in examples), default=0)
    found: set[_Item] = set()
    for iteration in covering.chosen if examples else ():
        lists = [
            [Parent(parent.outline, span) for span, _ in spans]
            for parent, spans in zip(parents, iteration.items, strict=True)
        ]
        empty = [items for parent, items in zip(parents, lists, strict=True) if parent.example.says_empty(name)]
        # A notice such as "No comments yet" is a list's only item, in the same words each time.
        sole = Counter(items[0].texts for items in lists if len(items) == 1 and not _links(items[0]))
        notices = (items for items in lists if len(items) == 1 and sole[items[0].texts] > 1)
        leading = (_before_the_given(*pair, examples) for pair in zip(parents, lists, strict=True))
        forms = {_form(item) for items in (*empty, *notices, *leading) for item in items} - set(map(_form, examples))
        for index, items in enumerate(lists):
            # A record may begin with its group's name, which the records after it leave out.
            whole = {span for span, scored in iteration.items[index] if scored.fields == 1 and span.tag >= 0}
            headed = [item for item in items if covering.groups.has_heading(item.outline, item.span)]
            headings = {item for item in headed if item.span not in whole or len(item.runs) <= least}
            rest = [item for item in items if item not in headings]
            records = {*rest} - {*non_records(rest, examples, covering.rejected)} if items not in empty else ()
            found |= {(index, item.span) for item in items if item not in records or (forms and _form(item) in forms)}
    return found


def _before_the_given(parent: Parent, items: Sequence[Parent], examples: Sequence[Parent]) -> Sequence[Parent]:
    """An inner list's first item, if it shows a value of the list's own record, or that gives all the items but it."""
    given = {example.span for example in examples if example.outline is parent.outline}
    if len(items) < 2 or items[1].span not in given:
        return ()
    own = (mark.text for name in parent.example.labels for mark in parent.example.marks_of(name))
    gives_the_rest = len(items) > 2 and all(item.span in given for item in items[1:])
    return items[:1] if parent.example.labels and (gives_the_rest or not items[0].texts.isdisjoint(own)) else ()


def stricter_rule(
    chosen: IterationRule,
    rivals: Sequence[IterationRule],
    passes: Callable[[int, Span], bool],
    unwanted: set[_Item],
    evaluator: Evaluator,
) -> IterationRule:
    """A rule that drops the non-records for which `passes` says that they have enough fields to be kept."""
    passing = {item for item in chosen.spans(records=False) if passes(*item)}
    records = chosen.spans(records=True)
    for rival in rivals if passing else ():
        if rival.spans(records=True) == records and not passing & rival.spans(records=False):
            return rival
    left = passing & unwanted
    for _ in range(MAX_GUARDS):
        matches = evaluator.land(evaluator.start, chosen.rule)
        dropped: dict[Step, set[_Item]] = {}
        for step in _guards(evaluator, left):
            kept = {
                (index, span) for index, spans in enumerate(evaluator.land(matches, (step,)).spans) for span in spans
            }
            if records <= kept and left - kept:
                dropped[step] = left - kept
        if not dropped:
            break
        step = max(dropped, key=lambda step: len(dropped[step]))
        items = [
            [pair for pair in found if (index, pair[0]) not in dropped[step]]
            for index, found in enumerate(chosen.items)
        ]
        chosen, left = chosen._replace(rule=(*chosen.rule, step), items=items), left - dropped[step]
    return chosen


def _guards(evaluator: Evaluator, unwanted: set[_Item]) -> Iterator[Step]:
    """Steps that may drop the first of the items. Those that are least likely to drop a future record come first."""
    for index, span in sorted(unwanted)[:1]:
        item, refiner = Parent(evaluator.parents[index].outline, span), Refiner(evaluator, index, "")
        tags = [candidate for node in item.nodes[:20] for candidate in refiner.landmarks(node)]
        named = [
            candidate for candidate in tags if "class" in candidate.signals or "colspan" in str(candidate.landmark[0])
        ]
        opening = [candidate for node in item.nodes[:3] for candidate in refiner.openings(node)]
        # Words differ from one heading, pager or post to the next, but a total's label and column headings stay.
        is_fixed = len(item.runs) > 2 or (len(item.runs) == 2 and (_has_digits(item) or may_be_headings(item)))
        is_fixed = is_fixed and not any(map(refiner.parent.example.says_empty, refiner.parent.example.labels))
        runs = item.runs[:2] if is_fixed and not _links(item) else ()
        labels = [candidate for run in runs for candidate in refiner.labels(run)]
        for candidate in (*named, *labels, *opening, *tags):
            yield Step("Lacking", candidate.landmark)


def non_records(items: Sequence[Parent], examples: Sequence[Parent], rejected: Sequence[Parent]) -> list[Parent]:
    """`items` are those of one parent, in order. `examples` are known to be records, and `rejected` to be none."""
    usual, forms = set(map(_form, examples)), [_form(item) for item in items]
    counts, unwanted = Counter(forms), set(map(_form, rejected))
    odd = [form not in usual and counts[form] <= max(1, RARE * len(items)) for form in forms]
    found = {
        item
        for item, form, is_odd in zip(items, forms, odd, strict=True)
        if (is_odd and form in unwanted) or _is_no_data_row(item, examples[0]) or _numbers_the_columns(item)
    }
    rest = [(item, is_odd) for item, is_odd in zip(items, odd, strict=True) if item not in found]
    found |= {*_headers(rest), *_footers([item for item, _ in rest], examples), *_pagers(rest, examples[0])}
    rest = [pair for pair in rest if pair[0] not in found]
    # One row of words over one column of numbers may be a record with no price. It is kept, and raises a doubt.
    headings = plain_headings([item for item, _ in rest])
    if len(headings) > 1 or all(sum(bool(_NUMBER.search(run.text)) for run in item.runs) > 1 for item in examples):
        found |= headings
    rest = [pair for pair in rest if pair[0] not in found]
    found |= {*_totals(rest)} or {*_totals(rest[::-1])}
    taught = {(example.outline, example.span) for example in examples}
    return [item for item in items if item in found and (item.outline, item.span) not in taught]


def _form(item: Parent) -> _Form:
    return tuple(
        (kind_of(node), colspan(node), node.attributes.get("role") or node.attributes.get("bgcolor"))
        for node in item.nodes
    )


def _is_row(item: Parent) -> bool:
    return item.span.tag >= 0 and item.node.name == "tr"


def _is_no_data_row(item: Parent, example: Parent) -> bool:
    """Whether it is a header or footer row, or one cell that spans where a record has several."""
    if not (_is_row(item) and _is_row(example)):
        return False
    own, usual = (enclosing(row.node, "thead", "tfoot", "table") for row in (item, example))
    if own and usual and own.name not in ("table", usual.name):
        return True
    cells, columns = cells_of(item.node), cells_of(example.node)
    has_only_headers = all(cell.name == "th" for cell in cells) and any(cell.name == "td" for cell in columns)
    is_wide = len(cells) == 1 and len(columns) > 1 and colspan(cells[0]) * rowspan(cells[0]) > 1
    # A record that lacks a thumbnail may widen its other cell, which then keeps its class.
    return has_only_headers or (
        is_wide and not any(cell.classes and cell.classes == cells[0].classes for cell in columns)
    )


def _numbers_the_columns(item: Parent) -> bool:
    return len(item.runs) > 2 and all(run.text == str(number) for number, run in enumerate(item.runs, 1))


def _headers(items: Sequence[tuple[Parent, bool]]) -> list[Parent]:
    """A list's column headings, with what precedes them. `items` each say whether they are built unlike a record.

    The headings are words that are all marked as such, stand over numbers, or have a style that no other row has.
    """
    leading = [item for item, _ in takewhile(itemgetter(1), items[:AT_EACH_END])]
    are_numbered = all(_has_digits(item) for item, is_odd in items if not is_odd)
    for count, item in enumerate(leading if len(leading) < len(items) else (), 1):
        is_marked = all(_is_bold(item, run.parent) or run.parent.get("role") == "columnheader" for run in item.runs)
        has_own_style = bool(_styles(item).difference(*(_styles(other) for other, _ in items[count:])))
        is_wording = may_be_headings(item) or not (_has_digits(item) or _links(item))
        if len(item.runs) > 1 and is_wording and (is_marked or are_numbered or has_own_style):
            return leading[:count]
    return []


def _is_bold(item: Parent, node: ElementNode) -> bool:
    return bool((bold := enclosing(node, "b", "strong")) and item.holds(bold))


def _styles(item: Parent) -> set[str]:
    """The classes and colours of the item's element, but for classes that mark a position or a state."""
    names = {name for node in item.nodes[:1] for name in (*node.classes, node.get("bgcolor"), node.get("style"))}
    return {name for name in names if name and not STATE_CLASS.search(name.lower())}


def plain_headings(items: Sequence[Parent]) -> set[Parent]:
    """Column headings that are built like the records: they come first, and recur or stand over rows with digits."""
    table = enclosing(items[0].node, "table") if items and items[0].node.name == "tr" else None
    if table and any(enclosing(run.parent, "th") for run in items[0].outline.runs_in(table.start, items[0].span.start)):
        return set()
    leading = takewhile(lambda item: len(item.runs) < 2 or may_be_headings(item), items[:HEADER_ROWS])
    if (last := max((at for at, item in enumerate(leading) if may_be_headings(item)), default=-1)) < 0:
        return set()
    are_repeated = len(items[0].runs) > 1 and sum(item.texts == items[0].texts for item in items) > 1
    last *= not are_repeated
    headings = {item for item in items if item.texts == items[last].texts} | {*items[:last]}
    rest = [item for item in items if item not in headings]
    have_digits = all(_has_digits(item) for item in rest[1:])  # The first may lead to the parent folder.
    is_apart = all(item.texts.isdisjoint(items[last].texts) for item in rest)
    is_a_row = sum(len(item.runs) for item in items[: last + 1]) > 1
    return headings if len(rest) > 2 and (have_digits or are_repeated) and is_apart and is_a_row else set()


def may_be_headings(item: Parent) -> bool:
    """Whether it has only short texts with no digits, and no links but those that sort the list."""
    is_wording = all(len(run.text) <= LONGEST_LABEL and not any(map(str.isdigit, run.text)) for run in item.runs)
    return bool(item.runs) and is_wording and all(leads_to_own_page(node) for node in item.nodes if node.name == "a")


def leads_to_own_page(link: ElementNode) -> bool:
    """Whether the link differs from its page's URL in the query at most."""
    target, own = link.page.absolute(link_target(link)), link.page.url or ""
    return target.partition("?")[0] == own.partition("?")[0]


def _has_digits(item: Parent) -> bool:
    return any(_NUMBER.search(run.text) for run in item.runs)


def _pagers(items: Sequence[tuple[Parent, bool]], example: Parent) -> Iterator[Parent]:
    """The elements at the ends of a list that are built unlike a record, and link only to its other pages."""
    for item in (item for item, is_odd in (*items[:1], *items[-1:]) if is_odd and item.span.tag >= 0):
        own, usual = ({_turns(item.page.name, url) for url in _links(holder)} for holder in (item, example))
        if own == {True} and True not in usual:
            yield item


def _turns(page_url: str, url: str) -> bool:
    """Whether the link is to a page of the same list. The first page's URL may lack a number."""
    is_first = parameters(url).items() <= parameters(page_url).items()
    return same_list(page_url, url) and (is_first or advance(page_url, url) is not None)


def _footers(items: Sequence[Parent], examples: Sequence[Parent]) -> Iterator[Parent]:
    """The last rows of a table or group, if unlike the examples they begin with a wide cell and have no link."""

    def begins_wide(item: Parent) -> bool:
        return _is_row(item) and any(colspan(cell) > 1 for cell in cells_of(item.node)[:1])

    record = None  # The next one.
    for item in () if any(map(begins_wide, examples)) else reversed(items):
        is_last = not record or record.indices.start > item.indices.stop
        if is_last and begins_wide(item) and not _links(item):
            yield item
        else:
            record = item


def _totals(items: Sequence[tuple[Parent, bool]]) -> Iterator[Parent]:
    """The items with a number that is the sum of a column, since the last such item or since the start.

    A sum can occur by chance, so the item must also be built differently, or be the last of many.
    """
    since: defaultdict[tuple[int, str], list[Decimal]] = defaultdict(list)
    overall: defaultdict[tuple[int, str], list[Decimal]] = defaultdict(list)
    totals: set[_Form] = set()
    for position, (item, is_odd) in enumerate(items, 1):
        numbers = _numbers(item)
        least = 2 if is_odd else 4 if position == len(items) else 0
        columns = (pair for pair in (*since.items(), *overall.items()) if least and len(pair[1]) >= least)
        sums = {(place, total) for place, column in columns if LEAST_TOTAL <= (total := sum(column)) > max(column)}
        # An item that is built like a record has its sum in the same column.
        is_sum = any(total in numbers.values() if is_odd else numbers.get(place) == total for place, total in sums)
        if (is_sum or (is_odd and _form(item) in totals)) and not _links(item):
            totals.add(_form(item))
            since.clear()
            continue
        for place, number in numbers.items():
            since[place].append(number)
            overall[place].append(number)
    yield from (item for item, is_odd in items[:-1] if is_odd and _form(item) in totals)
    if items and not since and totals:
        yield items[-1][0]


def _links(item: Parent) -> list[str]:
    return [item.page.absolute(node.get("href")) for node in item.nodes if node.name == "a" and node.get("href")]


def _numbers(item: Parent) -> dict[tuple[int, str], Decimal]:
    """The item's numbers, by their position among them from the end and the decimal mark that they were read with."""
    found = {}
    numbers = (written[0] for run in reversed(item.runs[-12:]) if len(written := _NUMBER.findall(run.text)) == 1)
    for (position, number), mark in product(enumerate(numbers), ".,"):
        with suppress(InvalidOperation):
            found[position, mark] = Decimal(re.sub(rf"[^-\d{mark}]", "", number.replace("−", "-")).replace(mark, "."))
    return found
