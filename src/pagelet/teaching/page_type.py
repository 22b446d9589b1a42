"""Whether a page is a list of records like the example, or the example's own page."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote_plus, urlsplit

from pagelet.learning.examples import Example
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import OccurrencesByField, is_one_of_many, occurrences_by_field, sibling_group_of
from pagelet.maintenance.verification.learn_markers import learn_site_markers
from pagelet.page.outline import TextNode
from pagelet.page.text import attribute_text
from pagelet.teaching.example_region import RecordRegion, best_region, in_the_body

WEIGHTS = {
    "all its values are in one element that repeats": 3,
    "most are": 2,
    "half are": 1,
    "that element is one of a row of look-alikes": 1,
    "that element repeats many times": 1,
    "that element has a link": 1,
    "those elements fill the page": 1,
    "those elements are a corner of the page": -2,
    "the others have nothing like its numbers": -3,
    "the values also stand before those elements, whose links are to other things": -4,
    "a value is the page's heading or title": -4,
    "a value has a label that the page has only once": -5,
}
ENOUGH = 3
MANY = 5
FILLS, CORNER = 0.4, 0.1  # Shares of the page's text.
LONGEST_LABEL = 30
SHORTEST_TITLE = 8  # Characters. A shorter value in the page's title may be a make or a town that was searched for.

_NUMBER = re.compile(r"\d[\d.,]*")
_LETTERS = re.compile(r"[^\W\d]+")


def is_listed(page: Parent, example: Example) -> bool:
    return sum(WEIGHTS[signal] for signal in signals(page, example)) >= ENOUGH


def is_sole_result(page: Parent, example: Example, *, searched: bool) -> bool:
    """A list of one has no look-alikes. `searched` says that a form led to the page."""
    seen = in_the_body(occurrences_by_field(page, example))
    if _is_the_heading(page, seen) or _is_in_the_title(page, example):
        return False
    if learn_site_markers([page.page], [1], whole=True).total:
        return True
    is_linked = any(_is_link(one) and not one.partial for places in seen.values() for one in places)
    return is_linked and (searched or _repeats_its_query(page))


def signals(page: Parent, example: Example) -> Iterator[str]:
    seen = in_the_body(occurrences_by_field(page, example))
    unit = best_region(page, seen)
    if unit is None:
        return
    together = max(len(unit.places), _in_a_run_of_siblings(page, seen))
    if together == len(seen):
        yield "all its values are in one element that repeats"
    elif 2 * together >= len(seen):
        yield "most are" if 2 * together > len(seen) else "half are"
    yield from _of_the_unit(page, unit)
    if is_one_of_many(page, example):
        yield "that element is one of a row of look-alikes"
    if _has_lone_numbers(page, unit):
        yield "the others have nothing like its numbers"
    if _also_stand_before(page, unit, seen):
        yield "the values also stand before those elements, whose links are to other things"
    if _is_the_heading(page, seen) or _is_in_the_title(page, example):
        yield "a value is the page's heading or title"
    if _has_a_lone_label(page, unit):
        yield "a value has a label that the page has only once"


def _in_a_run_of_siblings(page: Parent, seen: OccurrencesByField) -> int:
    """How many values a record with no element of its own holds, such as a `dt` with its `dd`s."""
    row = sibling_group_of(page, seen)
    spills = row and any(places[0].start > row.node.end for places in row.sights.values())
    return len(row.sights) if row and spills else 0


def _of_the_unit(page: Parent, unit: RecordRegion) -> Iterator[str]:
    if len(unit.peers) >= MANY:
        yield "that element repeats many times"
    if _has_a_link(page, unit):
        yield "that element has a link"
    length = sum(len(run.text) for peer in unit.peers for run in page.outline.runs_in(peer.start, peer.end))
    share = length / max(1, sum(len(run.text) for run in page.runs))
    if share >= FILLS:
        yield "those elements fill the page"
    elif share < CORNER:
        yield "those elements are a corner of the page"


def _has_lone_numbers(page: Parent, unit: RecordRegion) -> bool:
    """A list's records have the same kinds of value, which the boxes and rows of one record's page have not."""
    texts = (place.runs[0].text for place in unit.places if place.runs and not place.partial)
    own = {_form_of(text) for text in texts if 2 * sum(map(str.isdigit, text)) >= len(text)}
    others = (run for peer in unit.peers - {unit.node} for run in page.outline.runs_in(peer.start, peer.end))
    return bool(own) and own.isdisjoint(_form_of(run.text) for run in others)


def _form_of(text: str) -> str:
    return _NUMBER.sub("9", _LETTERS.sub("a", text))


def _also_stand_before(page: Parent, unit: RecordRegion, seen: OccurrencesByField) -> bool:
    """A record's page may end with a list of similar ones, or of all."""
    if len(seen) < 2 or not _has_a_link(page, unit) or any(map(_is_link, unit.places)):
        return False
    first = min(peer.tag for peer in unit.peers)
    return all(
        any(one.runs and one.start < first and not one.partial and not _is_link(one) for one in places)
        for places in seen.values()
    )


def _has_a_link(page: Parent, unit: RecordRegion) -> bool:
    inside = page.outline.nodes_in(unit.node.start, unit.node.end)
    return any(node.name == "a" for node in (*unit.node.lineage(), *inside))


def _is_link(place: Occurrence) -> bool:
    return any(node.name == "a" for node in place.node.lineage())


def _repeats_its_query(page: Parent) -> bool:
    """Whether a search box holds what the address asks for."""
    query = parse_qs(urlsplit(page.page.url or "").query)
    boxes = (node for node in page.nodes if node.name == "input" and node.get("type") in ("", "text", "search"))
    return any(box.get("value") in query.get(box.get("name"), ()) for box in boxes)


def _is_the_heading(page: Parent, seen: OccurrencesByField) -> bool:
    whole = (one for places in seen.values() for one in places if not one.partial)
    is_in_h1 = any(node.name == "h1" for one in whole for node in one.node.lineage())
    return is_in_h1 and len(page.outline.named["h1"]) <= 2


def _is_in_the_title(page: Parent, example: Example) -> bool:
    """What was searched for is in a result page's title too, and in its address."""
    title = next((node for node in page.nodes if node.name == "title"), None)
    text = attribute_text(page.page.data[title.start : title.end]).casefold() if title else ""
    query = unquote_plus(urlsplit(page.page.url or "").query).casefold()
    values = (mark.text.casefold() for _, mark in example.marks())
    return any(len(value) >= SHORTEST_TITLE and value in text and value not in query for value in values)


def _has_a_lone_label(page: Parent, unit: RecordRegion) -> bool:
    """In a list, each record has the same labels."""
    counts = Counter(run.text for run in page.runs)
    before = (page.run(place.runs[0].index - 1) for place in unit.places if place.runs)
    return any(run and run.start > unit.node.tag and _is_label(run) and counts[run.text] == 1 for run in before)


def _is_label(run: TextNode) -> bool:
    return len(run.text) <= LONGEST_LABEL and (run.text.endswith((":", "：")) or run.parent.name in ("th", "dt"))
