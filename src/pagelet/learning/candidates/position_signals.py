"""Signals of an occurrence's position, for choosing among several occurrences of the same text."""

import re
from math import log

from pagelet.learning.candidates.start_rules import Refiner
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Occurrence
from pagelet.learning.record_similarity import is_number
from pagelet.learning.value_features import like_siblings
from pagelet.learning.weights import Signals
from pagelet.page.element_tree import ElementNode
from pagelet.page.features import mask_numbers
from pagelet.page.semantics import hides

NEAR = 4  # Ancestors whose names describe a value.
SERIES = 5  # Like siblings. Fewer may be different fields of one record.
_ASIDE = re.compile(r"crumb|\bnav|menu|footer|sidebar|aside|related|similar|recommend|share|modal|popup|tooltip")
_NAMES_A_LINK = re.compile(r"link|url|href|image|img|photo|src", re.IGNORECASE)


def position_signals(refiner: Refiner, occurrence: Occurrence) -> Signals:
    ancestors = list(occurrence.node.lineage(refiner.parent.node))
    tags = {node.name for node in ancestors[:NEAR]}
    is_link = bool(occurrence.reading) and occurrence.reading[-1].verb == "Link"
    has_company = occurrence.partial and not occurrence.label and _shares_its_run_with_a_field(refiner, occurrence)
    holds = {
        "in_head": "title" in tags or (is_link and "meta" in tags),
        "shares_a_run": occurrence.partial and not occurrence.label and not has_company,
        "shares_a_run_with_a_field": has_company,
        "shares_a_run_with_its_label": occurrence.label,
        "shown_earlier": occurrence.runs and _is_shown_earlier(refiner, occurrence),
        "in_address": is_link,
        "address_for_a_link": is_link and _NAMES_A_LINK.search(refiner.name),
        "link_with_text": is_link and refiner.parent.outline.run_range(occurrence.node.start, occurrence.node.end),
        "link_on_a_value": is_link and _holds_a_value(refiner, occurrence.node),
        "in_meta": not occurrence.runs and not is_link and occurrence.node.name == "meta",
        "in_attribute": not occurrence.runs and not is_link and occurrence.node.name != "meta",
        "in_main_heading": "h1" in tags,
        "in_aside": any(_ASIDE.search(_described(node)) for node in ancestors[: 2 * NEAR]),
        "one_of_a_series": occurrence.runs and _is_one_of_a_series(refiner, occurrence.node),
        "unseen": any(hides(node.attributes) for node in ancestors[:NEAR]),
    }
    return (
        *(name for name, found in holds.items() if found),
        *["far_from_the_rest"] * _distance_to_other_fields(refiner, occurrence),
    )


def _is_one_of_a_series(refiner: Refiner, node: ElementNode) -> bool:
    """Whether many like siblings have a number of the same pattern, as the times in a list of other articles do."""

    def pattern(element: ElementNode) -> str:
        return mask_numbers(" ".join(run.text for run in refiner.parent.outline.runs_in(element.start, element.end)))

    if node.name == "td" or not node.parent or not refiner.parent.holds(node) or not is_number(own := pattern(node)):
        return False
    return sum(pattern(sibling) == own for sibling in like_siblings(node)) >= SERIES


def _described(node: ElementNode) -> str:
    return " ".join((node.name, *(node.attributes.get(name, "") for name in ("class", "id", "itemprop")))).lower()


def _other_fields(refiner: Refiner) -> list[list[Occurrence]]:
    """Where each of the record's other fields is shown."""
    labels = refiner.parent.example.labels
    firsts = [annotation.marks[0] for name, annotation in labels.items() if annotation.marks and name != refiner.name]
    shown = ([occurrence for occurrence in occurrences(refiner.parent, mark) if occurrence.runs] for mark in firsts)
    return [places for places in shown if places]


def _shares_its_run_with_a_field(refiner: Refiner, occurrence: Occurrence) -> bool:
    """Whether the example's values make up most of the run, as a time and a date do."""
    if not occurrence.runs:
        return False
    text = occurrence.runs[0].text
    values = {mark.text for _, mark in refiner.parent.example.marks() if mark.text in text and mark.text != text}
    return len(values) > 1 and sum(map(len, values)) > 0.8 * len(text)


def _is_shown_earlier(refiner: Refiner, occurrence: Occurrence) -> bool:
    marks = refiner.parent.example.labels[refiner.name].marks or ()
    whole = (other for other in occurrences(refiner.parent, marks[0]) if other.runs and not other.partial)
    return any(other.start < occurrence.start and other.node.name != "title" for other in whole)


def _holds_a_value(refiner: Refiner, node: ElementNode) -> bool:
    return any(
        node.start <= occurrence.start < node.end for places in _other_fields(refiner)[:1] for occurrence in places
    )


def _distance_to_other_fields(refiner: Refiner, occurrence: Occurrence) -> int:
    """The distance to the record's other fields, on a log scale. A record's fields are usually close together."""
    if not occurrence.runs or not (others := _other_fields(refiner)):
        return 0
    position = occurrence.runs[0].index
    distances = [min(abs(other.runs[0].index - position) for other in places if other.runs) for places in others]
    return round(sum(log(1 + distance, 3) for distance in distances) / len(distances))
