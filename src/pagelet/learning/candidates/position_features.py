"""Signals of the place where an example stands, for choosing among the places that show the same text."""

import re
from math import log

from pagelet.learning.candidates.start_rules import Refiner
from pagelet.learning.occurrences import Occurrence, occurrences
from pagelet.learning.weights import Signals
from pagelet.page.outline import ElementNode

NEAR = 4  # Ancestors that say what a value is.
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6"})
_ASIDE = re.compile(r"crumb|\bnav|menu|footer|sidebar|aside|related|similar|recommend|share|modal|popup|tooltip")
_UNSEEN = re.compile(r"display: ?none|sr-only|hidden|screen-?reader|offscreen")
_NAMES_A_LINK = re.compile(r"link|url|href|image|img|photo|src", re.IGNORECASE)


def position_signals(router: Refiner, one: Occurrence) -> Signals:
    lineage = list(one.node.lineage(router.parent.node))
    tags = {node.name for node in lineage[:NEAR]}
    is_link = bool(one.reading) and one.reading[-1].verb == "Link"
    before = router.parent.run(one.runs[0].index - 1) if one.runs else None
    holds = {
        "in_head": "title" in tags,
        "shares_a_run": one.partial,
        "shown_earlier": one.runs and _is_shown_earlier(router, one),
        "in_address": is_link,
        "address_for_a_link": is_link and _NAMES_A_LINK.search(router.name),
        "in_data_address": is_link and one.reading[0].argument not in ("href", "src"),
        "link_with_text": is_link and router.parent.outline.run_range(one.node.start, one.node.end),
        "link_on_a_value": is_link and _holds_a_value(router, one.node),
        "in_meta": not one.runs and not is_link and one.node.name == "meta",
        "in_attribute": not one.runs and not is_link and one.node.name != "meta",
        "in_main_heading": "h1" in tags,
        "in_heading": not tags.isdisjoint(_HEADINGS),
        "in_link_text": one.runs and "a" in tags,
        "in_control": not tags.isdisjoint(("button", "option", "label")),
        "in_aside": any(_ASIDE.search(_described(node)) for node in lineage[: 2 * NEAR]),
        "unseen": any(_UNSEEN.search(_described(node) + node.attributes.get("style", "")) for node in lineage[:NEAR]),
        "place_names_the_field": any(router.names_the_field(_described(node)) for node in lineage[:2]),
        "after_its_name": before and len(before.text) < 30 and router.names_the_field(before.text),
    }
    return (*(name for name, found in holds.items() if found), *["far_from_the_rest"] * _remoteness(router, one))


def _described(node: ElementNode) -> str:
    return " ".join((node.name, *(node.attributes.get(name, "") for name in ("class", "id", "itemprop")))).lower()


def _others(router: Refiner) -> list[list[Occurrence]]:
    """Where each of the record's other fields is shown."""
    labels = router.parent.example.labels
    firsts = [label.marks[0] for name, label in labels.items() if label.marks and name != router.name]
    shown = ([one for one in occurrences(router.parent, mark) if one.runs] for mark in firsts)
    return [places for places in shown if places]


def _is_shown_earlier(router: Refiner, one: Occurrence) -> bool:
    marks = router.parent.example.labels[router.name].marks or ()
    whole = (other for other in occurrences(router.parent, marks[0]) if other.runs and not other.partial)
    return any(other.start < one.start and other.node.name != "title" for other in whole)


def _holds_a_value(router: Refiner, node: ElementNode) -> bool:
    return any(node.start <= one.start < node.end for places in _others(router)[:1] for one in places)


def _remoteness(router: Refiner, one: Occurrence) -> int:
    """A record's fields stand together. This is the distance to the others, in orders of magnitude."""
    if not one.runs or not (others := _others(router)):
        return 0
    own = one.runs[0].index
    distances = [min(abs(other.runs[0].index - own) for other in places if other.runs) for places in others]
    return round(sum(log(1 + distance, 3) for distance in distances) / len(distances))
