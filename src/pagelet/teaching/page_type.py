"""Decides whether a page is a list of records like the example, or the example's detail page."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote_plus, urlsplit

from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.record_regions import (
    OccurrencesByField,
    RecordRegion,
    best_region,
    is_one_of_many,
    occurrences_by_field,
    sibling_group_of,
    visible_occurrences,
)
from pagelet.learning.shapes.outer_values import outer_values
from pagelet.page.data.nodes import is_item
from pagelet.page.features import mask_tokens
from pagelet.page.semantics import is_label
from pagelet.page.text import attribute_text
from pagelet.page.text_lines import text_lines, words_in
from pagelet.pagination.totals import numbers_in

WEIGHTS = {
    "all its values are in one element that repeats": 3,
    "its values are one column of a table that has a kind of value in each row": 3,
    "some of its values head a group of those elements": 1,
    "most are": 2,
    "half are": 1,
    "that element is one of several similar siblings": 1,
    "that element repeats many times": 1,
    "that element has a link": 1,
    "those elements fill the page": 1,
    "those elements are a small part of the page": -2,
    "the others have nothing like its numbers": -3,
    "the values also stand before those elements, whose links are to other things": -4,
    "a value is the page's heading or title": -4,
    "a value has a label that the page has only once": -5,
}
LIST_THRESHOLD = 3
MANY_PEERS = 5
LARGE_SHARE, SMALL_SHARE = 0.4, 0.1  # Shares of the page's text.
SHORTEST_TITLE = 8  # Characters. A shorter value in the page's title may be a make or a town that was searched for.


def is_listed(page: Parent, example: Example) -> bool:
    if page.page.document is not None:
        seen = occurrences_by_field(page, example)
        if (row := sibling_group_of(page, seen)) and (array := row.node.parent) and is_item(row.node):
            fills_the_page = 2 * (array.end - array.start) > len(page.page.data)
            return 2 * len(row.occurrences) + fills_the_page > len(seen)
        if page.page.is_document:  # An array of strings is a list too.
            places = [place for name, places in seen.items() for place in places if not _is_repeated(example, name)]
            return bool(places) and all(place.node.parent and place.node.parent.name == "ol" for place in places)
    return sum(WEIGHTS[signal] for signal in signals(page, example)) >= LIST_THRESHOLD


def is_main_list(page: Parent, example: Example) -> bool:
    """Whether the page is there to list records like the example, unlike a detail page that has a short list too."""
    if page.page.is_document:
        return is_listed(page, example)
    found = set(signals(page, example))
    return (
        sum(WEIGHTS[signal] for signal in found) > LIST_THRESHOLD
        and "those elements are a small part of the page" not in found
    )


def is_sole_result(page: Parent, example: Example, *, searched: bool) -> bool:
    """Whether the page is a list with one result. `searched` says that a form led to the page."""
    seen = visible_occurrences(occurrences_by_field(page, example))
    if page.page.is_document or _is_the_heading(page, seen) or _is_in_the_title(page, example):
        return False
    if _counts_one_result(page, seen):
        return True
    is_linked = any(_is_link(place) and not place.partial for places in seen.values() for place in places)
    return is_linked and (searched or _repeats_its_query(page))


def _counts_one_result(page: Parent, seen: OccurrencesByField) -> bool:
    """Whether a short line before the values has the number 1 and no other, as "1 result" and "1–1 of 1" do."""
    start = min((place.start for places in seen.values() for place in places), default=0)
    lines = (line.text for line in text_lines(page.page.data[:start]) if not line.is_control)
    return any(set(numbers_in(line)) == {1} and 0 < len(words_in(line)) < 5 for line in lines)


def signals(page: Parent, example: Example) -> Iterator[str]:
    everywhere = occurrences_by_field(page, example)
    outer = outer_values(page, example, everywhere)
    if outer.first_column:
        yield "its values are one column of a table that has a kind of value in each row"
        return
    if outer.fields:
        yield "some of its values head a group of those elements"
        example = example.only(set(example.names) - outer.fields)
    seen = visible_occurrences({name: places for name, places in everywhere.items() if name not in outer.fields})
    region = best_region(page, seen)
    if region is None:
        return
    together = max(len(region.places), _in_a_run_of_siblings(page, seen))
    if together == len(seen):
        yield "all its values are in one element that repeats"
    elif 2 * together >= len(seen):
        yield "most are" if 2 * together > len(seen) else "half are"
    yield from _region_signals(page, region)
    if is_one_of_many(page, example):
        yield "that element is one of several similar siblings"
    if _has_lone_numbers(page, region):
        yield "the others have nothing like its numbers"
    if _also_occur_before(page, region, seen):
        yield "the values also stand before those elements, whose links are to other things"
    if _is_the_heading(page, seen) or _is_in_the_title(page, example):
        yield "a value is the page's heading or title"
    if _has_a_lone_label(page, region):
        yield "a value has a label that the page has only once"


def _in_a_run_of_siblings(page: Parent, seen: OccurrencesByField) -> int:
    """How many values a record with no element of its own holds, such as a `dt` with its `dd`s."""
    row = sibling_group_of(page, seen)
    spans_siblings = row and any(places[0].start > row.node.end for places in row.occurrences.values())
    return len(row.occurrences) if row and spans_siblings else 0


def _region_signals(page: Parent, region: RecordRegion) -> Iterator[str]:
    if len(region.peers) >= MANY_PEERS:
        yield "that element repeats many times"
    if _has_a_link(page, region):
        yield "that element has a link"
    length = sum(len(run.text) for peer in region.peers for run in page.outline.runs_in(peer.start, peer.end))
    share = length / max(1, sum(len(run.text) for run in page.runs))
    if share >= LARGE_SHARE:
        yield "those elements fill the page"
    elif share < SMALL_SHARE:
        yield "those elements are a small part of the page"


def _has_lone_numbers(page: Parent, region: RecordRegion) -> bool:
    """Whether no peer has a number of the same format. A list's records do, but a detail page's sections do not."""
    texts = (place.runs[0].text for place in region.places if place.runs and not place.partial)
    formats = {_number_format(text) for text in texts if 2 * sum(map(str.isdigit, text)) >= len(text)}
    others = (run for peer in region.peers - {region.node} for run in page.outline.runs_in(peer.start, peer.end))
    return bool(formats) and formats.isdisjoint(_number_format(run.text) for run in others)


def _number_format(text: str) -> str:
    return mask_tokens(text)


def _also_occur_before(page: Parent, region: RecordRegion, seen: OccurrencesByField) -> bool:
    """Whether the values also occur before the region, as on a detail page that ends with a list of records."""
    if len(seen) < 2 or not _has_a_link(page, region) or any(map(_is_link, region.places)):
        return False
    first = min(peer.tag for peer in region.peers)
    return all(
        any(place.runs and place.start < first and not place.partial and not _is_link(place) for place in places)
        for places in seen.values()
    )


def _has_a_link(page: Parent, region: RecordRegion) -> bool:
    inside = page.outline.nodes_in(region.node.start, region.node.end)
    return any(node.name == "a" for node in (*region.node.lineage(), *inside))


def _is_link(place: Occurrence) -> bool:
    return any(node.name == "a" for node in place.node.lineage())


def _repeats_its_query(page: Parent) -> bool:
    """Whether a search box holds a value from the URL's query."""
    query = parse_qs(urlsplit(page.page.url or "").query)
    inputs = (node for node in page.nodes if node.name == "input" and node.get("type") in ("", "text", "search"))
    return any(control.get("value") in query.get(control.get("name"), ()) for control in inputs)


def _is_the_heading(page: Parent, seen: OccurrencesByField) -> bool:
    whole = (place for places in seen.values() for place in places if not place.partial)
    is_in_h1 = any(node.name == "h1" for place in whole for node in place.node.lineage())
    return is_in_h1 and len(page.outline.named["h1"]) <= 2


def _is_in_the_title(page: Parent, example: Example) -> bool:
    """Whether a value is in the page's title. One that is also in the URL's query is a search term, and ignored."""
    title = next((node for node in page.nodes if node.name == "title"), None)
    text = attribute_text(page.page.data[title.start : title.end]).casefold() if title else ""
    query = unquote_plus(urlsplit(page.page.url or "").query).casefold()
    values = (mark.text.casefold() for _, mark in example.marks())
    return any(len(value) >= SHORTEST_TITLE and value in text and value not in query for value in values)


def _has_a_lone_label(page: Parent, region: RecordRegion) -> bool:
    """Whether a value's label occurs only once on the page. In a list, every record repeats the labels."""
    counts = Counter(run.text for run in page.runs)
    values = {place.runs[0] for place in region.places if place.runs}
    before = {page.run(run.index - 1) for run in values} - values
    return any(run and run.start > region.node.tag and is_label(run) and counts[run.text] == 1 for run in before)


def _is_repeated(example: Example, name: str) -> bool:
    return name in example.labels and example.labels[name].repeated
