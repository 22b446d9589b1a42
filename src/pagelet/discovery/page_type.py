"""Tells a result page from a detail page, which has lists too: reviews, a cast, related items.

One model weighs a list against the rest of its page. Discovery gives it the best list. With an example, it is given
the elements that are like the example's, and what the example's values show is added to its score.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log
from statistics import fmean
from urllib.parse import parse_qs, unquote_plus, urlsplit

from pagelet.discovery.list_ranking import RankedList
from pagelet.discovery.own_text import TextNovelty, is_boilerplate_element, reading_length, text_boxes
from pagelet.discovery.table_headers import is_header_row, text_of
from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import (
    OccurrencesByField,
    RecordRegion,
    best_region,
    occurrences_by_field,
    sibling_group_of,
    visible_occurrences,
)
from pagelet.learning.shapes.outer_values import outer_values
from pagelet.page.data.nodes import is_item
from pagelet.page.element_tree import ElementNode, Outline, TextNode
from pagelet.page.features import mask_numbers, mask_tokens
from pagelet.page.semantics import NOT_TEXT, hides, is_label
from pagelet.page.table_grid import enclosing
from pagelet.page.text_lines import text_lines, words_in
from pagelet.pagination import next_link
from pagelet.pagination.scoring import pager_candidates
from pagelet.pagination.totals import numbers_in
from pagelet.rules import Span
from pagelet.wrapper.catalog import Pager

# Log odds. A result page scores above 0.
WEIGHTS = {
    # A logistic model, fitted on real result and detail pages.
    "baseline": -1.4,  # Raised above its fitted value, because pagelet is mostly given result pages.
    "share": 1.9,  # The list's share of the page's runs of text.
    "count": 1.3,  # The logarithm of the number of records, up to FULL_PAGE.
    "linked": 3.1,  # The share of the records that have a link.
    "digits": 3.5,
    "next_page": 3.0,
    "text_before": -0.95,  # The logarithm of the amount of text before the list, outside links.
    "labels": -1.0,  # The logarithm of the number of labelled values outside the list.
    "own_heading": -1.95,  # The main heading is in the page's title, and no other page has it.
    "other_pages": -1.9,  # It offsets the template's text and labels, which other pages take out of the count.
    # The rest are not fitted.
    "is_all": 6,  # However plain its records are, the page has no other subject.
    "there is an example": -4,
    "all its values are in one element that repeats": 7,
    "most are": 4,
    "half are": 2,
    "the others have nothing like its numbers": -6,
    "the values also stand before those elements, whose links are to other things": -14,
    "a value is the page's heading or title": -10,
    "a value has a label that the page has only once": -12,
}
# With no example, more is needed. benchmarks/discovery_weights.py fits this second logistic model.
DISCOVERY_WEIGHTS = {
    "baseline": 3.1,
    "main_list": 1.0,  # The score of the first model.
    "alike": 6.0,
    "informative": 1.6,
    "hundreds": 5.0,  # Of records in one page.
    "titles_differ": -2.3,
    "repeats_its_query": 3.2,
    "title_length": -2.2,  # A logarithm. A record's name is longer than a category's or a search's.
    "declares_an_item": -2.3,  # Its Open Graph type is that of an article, a product, a film or the like.
}
FULL_PAGE = 20
HUNDREDS = 200
SHORTEST_TITLE = 8  # Characters. A shorter value in the page's title may be a make or a town that was searched for.


def result_page_score(ranked: RankedList, pages: Sequence[Outline]) -> float:
    """The log odds that the pages are there to show this list, which is the best that they have."""
    signals = result_page_signals(ranked, pages)
    return sum(weight * signals[name] for name, weight in DISCOVERY_WEIGHTS.items())


def result_page_signals(ranked: RankedList, pages: Sequence[Outline]) -> dict[str, float]:
    page = ranked.records[0].outline
    spans = [Span(-1, record.start, record.end) for record in ranked.records if record.outline is page]
    types = {node.get("content") for node in page.nodes if node.name == "meta" and node.get("property") == "og:type"}
    return ranked.signals | {
        "baseline": 1,
        "main_list": _main_list_score(page, spans, [other for other in pages if other is not page]),
        "hundreds": len(spans) >= HUNDREDS,
        "titles_differ": len({mask_numbers(_text_of(other, "title")) for other in pages}) > 1,
        "repeats_its_query": repeats_its_query(page),
        "title_length": log(10 + reading_length(_text_of(page, "title"))),
        "declares_an_item": bool(types - {"website", "blog", "object", ""}),
    }


def _main_list_score(page: Outline, records: Sequence[Span], other_pages: Sequence[Outline] = ()) -> float:
    """The log odds that the page is there to list these records, which are in page order."""
    texts = [page.runs_in(record.start, record.end) for record in records]
    listed = {run for runs in texts for run in runs}
    outside = [run for run in _own_runs(page) if run not in listed]
    unlinked = [run for run in outside if not enclosing(run.parent, "a")]
    prose = sum(len(run.text) for run in unlinked if run.parent.name not in ("h1", "th"))
    novelty = TextNovelty([page, *other_pages])
    before = (novelty.of(page, range(run.index, run.index + 1)) for run in unlinked if run.start < records[0].start)
    share, labels = len(listed) / (len(listed) + len(outside) or 1), _facts(page, unlinked, other_pages)
    size, times = Counter(map(len, texts)).most_common(1)[0]
    is_regular = size > 1 and times >= max(3, 0.7 * len(records))
    heading = _text_of(page, "h1")
    is_own_heading = len(heading) >= SHORTEST_TITLE and all(heading != _text_of(other, "h1") for other in other_pages)
    signals = {
        "baseline": 1,
        "share": share,
        "count": log(min(len(records), FULL_PAGE)),
        "linked": fmean(_has_a_link(page, record) for record in records),
        "digits": fmean(any(any(map(str.isdigit, run.text)) for run in runs) for runs in texts),
        "is_all": is_regular and not labels and sum(len(run.text) for run in listed) >= 2 * prose,
        "next_page": bool(next_link(page.page)),
        "text_before": log(50 + sum(before)),
        "labels": log(1 + labels),
        "own_heading": is_own_heading and heading in _text_of(page, "title"),
        "other_pages": bool(other_pages),
    }
    return sum(WEIGHTS[name] * amount for name, amount in signals.items())


def _own_runs(page: Outline) -> Iterator[TextNode]:
    """The texts that are displayed and are not boilerplate."""
    waiting: list[ElementNode | TextNode] = [page.root]
    while waiting:
        if isinstance(node := waiting.pop(), TextNode):
            yield node
        elif node.name not in NOT_TEXT and not hides(node.attributes) and not is_boilerplate_element(page, node):
            waiting += node.children


def _facts(page: Outline, runs: Sequence[TextNode], other_pages: Sequence[Outline]) -> int:
    """How many of the runs are labels that the page has once, with a value that not all the other pages have."""
    counts = Counter(run.text for run in page.runs)
    elsewhere = [{run.text for run in other.runs} for other in other_pages]
    labels = [run for run in runs if is_label(run) and counts[run.text] == 1 and run.parent.name != "label"]
    labels = [run for run in labels if not ((row := enclosing(run.parent, "tr")) and is_header_row(row))]
    pairs = ({run.text for run in page.runs[label.index : label.index + 2]} for label in labels)
    return sum(not elsewhere or any(pair - texts for texts in elsewhere) for pair in pairs)


def _text_of(page: Outline, name: str) -> str:
    """The longer text of the first two elements with this name, since a site's logo may be a heading too."""
    nodes = filter(None, map(page.node_at, page.named.get(name, [])[:2]))
    return max(map(text_of, nodes), key=len, default="")


def is_listed(page: Parent, example: Example) -> bool:
    """Whether the example is one of a list's records."""
    if page.page.document is not None:
        seen = occurrences_by_field(page, example)
        if (row := sibling_group_of(page, seen)) and (array := row.node.parent) and is_item(row.node):
            fills_the_page = 2 * (array.end - array.start) > len(page.page.data)
            return 2 * len(row.occurrences) + fills_the_page > len(seen)
        if page.page.is_document:  # An array of strings is a list too.
            repeated = {name for name, annotation in example.labels.items() if annotation.repeated}
            places = [place for name in seen.keys() - repeated for place in seen[name]]
            return bool(places) and all(place.node.parent and place.node.parent.name == "ol" for place in places)
    return _example_score(page, example) > 0


def is_sole_result(page: Parent, example: Example, *, searched: bool) -> bool:
    """Whether the page is a list with one result. `searched` says that a form led to the page."""
    seen = visible_occurrences(occurrences_by_field(page, example))
    if page.page.is_document or _is_the_subject(page, example, seen):
        return False
    if _counts_one_result(page, seen):
        return True
    is_linked = any(enclosing(place.node, "a") and not place.partial for places in seen.values() for place in places)
    rows = pager_candidates(page.page.parse(), page.page, Pager()).rows
    is_a_later_page = any(row.shown and row.shown.start > 1 for row in rows)
    return is_linked and (searched or repeats_its_query(page.outline) or is_a_later_page)


def _counts_one_result(page: Parent, seen: OccurrencesByField) -> bool:
    """Whether a short line before the values has the number 1 and no other, as "1 result" and "1–1 of 1" do."""
    start = min((place.start for places in seen.values() for place in places), default=0)
    lines = (line.text for line in text_lines(page.page.data[:start]) if not line.is_control)
    return any(set(numbers_in(line)) == {1} and 0 < len(words_in(line)) < 5 for line in lines)


def _example_score(page: Parent, example: Example) -> float:
    everywhere = occurrences_by_field(page, example)
    outer = outer_values(page, example, everywhere)
    if outer.first_column:  # The values are one column of a table that has a kind of value in each row.
        return 1
    seen = visible_occurrences({name: places for name, places in everywhere.items() if name not in outer.fields})
    region = best_region(page, seen)
    if region is None:
        return 0
    signals = ["there is an example", *_example_signals(page, example, region, seen)]
    return sum(WEIGHTS[signal] for signal in signals) + _main_list_score(page.outline, region.peers)


def _example_signals(page: Parent, example: Example, region: RecordRegion, seen: OccurrencesByField) -> Iterator[str]:
    together = len(region.places)
    if together == len(seen):
        yield "all its values are in one element that repeats"
    elif 2 * together >= len(seen):
        yield "most are" if 2 * together > len(seen) else "half are"
    if _has_lone_numbers(page, region):
        yield "the others have nothing like its numbers"
    if _also_occur_before(page, region, seen):
        yield "the values also stand before those elements, whose links are to other things"
    if _is_the_subject(page, example, seen):
        yield "a value is the page's heading or title"
    if _has_a_lone_label(page, region):
        yield "a value has a label that the page has only once"


def _has_lone_numbers(page: Parent, region: RecordRegion) -> bool:
    """Whether no peer has a number of the same format. A list's records do, but a detail page's sections do not."""
    unlinked = (place for place in region.places if not enclosing(place.node, "a"))  # A link such as "A4" is a name.
    texts = (place.runs[0].text for place in unlinked if place.runs and not place.partial)
    formats = {mask_tokens(text) for text in texts if 2 * sum(map(str.isdigit, text)) >= len(text)}
    peers = (peer for peer in region.peers if peer != region.span)
    others = (run for peer in peers for run in page.outline.runs_in(peer.start, peer.end))
    return bool(formats) and formats.isdisjoint(mask_tokens(run.text) for run in others)


def _also_occur_before(page: Parent, region: RecordRegion, seen: OccurrencesByField) -> bool:
    """Whether the values also occur before the region, as on a detail page that ends with a list of records."""
    plain = [
        [place for place in places if not enclosing(place.node, "a")] for places in (region.places, *seen.values())
    ]
    if len(seen) < 2 or plain[0] != region.places or not _has_a_link(page.outline, region.span):
        return False
    first = region.peers[0].opening
    return all(
        any(place.runs and place.start < first and not place.partial for place in places) for places in plain[1:]
    )


def _has_a_link(page: Outline, record: Span) -> bool:
    nodes = page.nodes_in(record.opening, record.end)
    return any(node.name == "a" for node in nodes) or bool(enclosing(page.holder(record.start, record.end), "a"))


def repeats_its_query(page: Outline) -> bool:
    """Whether a search box holds a value from the URL's query."""
    query = parse_qs(urlsplit(page.page.url or "").query)
    return any(box.get("value") in query.get(box.get("name"), ()) for box in text_boxes(page))


def _is_the_subject(page: Parent, example: Example, seen: OccurrencesByField) -> bool:
    """Whether a value is the page's heading, or is in its title and is no search term from the URL's query."""
    whole = (place for places in seen.values() for place in places if not place.partial)
    if any(enclosing(place.node, "h1") for place in whole) and len(page.outline.named["h1"]) <= 2:
        return True
    title = _text_of(page.outline, "title").casefold()
    query = unquote_plus(urlsplit(page.page.url or "").query).casefold()
    values = (mark.text.casefold() for _, mark in example.marks())
    return any(len(value) >= SHORTEST_TITLE and value in title and value not in query for value in values)


def _has_a_lone_label(page: Parent, region: RecordRegion) -> bool:
    """Whether a value's label occurs only once on the page. In a list, every record repeats the labels."""
    counts = Counter(run.text for run in page.runs)
    values = {place.runs[0] for place in region.places if place.runs}
    before = {page.run(run.index - 1) for run in values} - values
    labels = (run.text for run in before if run and run.start >= region.span.opening and is_label(run))
    return any(counts[text] == 1 and not any(map(str.isdigit, text)) for text in labels)
