"""Which of the possible lists is the one that the pages are there to show."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import log, sqrt
from statistics import fmean, median
from typing import NamedTuple

from pagelet.discovery.candidate_lists import candidate_lists, with_strays
from pagelet.discovery.labels import LONGEST
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.learning.value_features import overlap
from pagelet.page.outline import ElementNode, TextNode

WEIGHTS = {
    "data": 1.0,  # The logarithm of how much text it holds that is found nowhere else; more records count for more.
    "parts": 1.0,  # The logarithm of the pieces of text in a record, up to RICH.
    "alike": 2.0,  # The records have the same build.
    "alternating": -5.0,  # Every second or third is alike, so it takes several to make a record.
    "even": 1.0,  # And about the same amount of text.
    "linked": 0.7,  # Each has a link of its own.
    "pictured": 0.2,
    "furniture": -1.2,  # In a menu, a footer or a side bar.
    "hidden": -1.0,
    "cells": -1.0,  # A table's cells are more often fields than records.
    "pairs": -1.5,  # Labels with their values, which are one record's fields.
    "only_links": -0.4,  # Like a menu.
    "no_own_element": -0.1,
}
RICH = 5
LONGEST_PERIOD = 5
LONGEST_RUN = 120  # Characters. A longer text counts as this long.
MOST_SAMPLED = 24  # Records of one list to look into.

_FURNITURE_TAGS = frozenset({"nav", "footer", "aside", "header"})
_FURNITURE = re.compile(
    r"(?i)(?<!has)(?<!with)(?<!no)(?:^|[ _-])(?:nav|navbar|navigation|menu|submenu|megamenu|dropdown|footer|sidebar"
    r"|breadcrumbs?|facets?|filters?|pagination|carousel|related)(?:$|[ _-])"
)
_UNSEEN = frozenset(
    {"hidden", "hide", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only"}
)
_HIDDEN = re.compile(r"(?i)display *: *none")


class RankedList(NamedTuple):
    score: float
    records: list[VisibleNode]
    signals: dict[str, float]
    share: float  # Of the text that is the pages' own.


class TextNovelty:
    """Hedley et al.'s insight as a measure: text counts for less the more often it is repeated."""

    def __init__(self, pages: Sequence[VisibleNode]) -> None:
        counts = Counter(run.text for page in pages for run in page.outline.runs)
        copies = Counter(text for page in pages for text in {run.text for run in page.outline.runs})
        self._sums = {}
        for page in pages:
            amounts = (_amount(run) / counts[run.text] / copies[run.text] for run in page.outline.runs)
            self._sums[page.outline] = [0.0, *accumulate(amounts)]

    def of(self, box: VisibleNode) -> float:
        sums = self._sums[box.outline]
        return sums[box.runs.stop] - sums[box.runs.start]


def _amount(run: TextNode) -> float:
    """A form's captions are no data. A Chinese character says about as much as two letters."""
    if run.parent.name in ("label", "button", "legend", "option"):
        return 0
    return min((len(run.text) + len(run.text.encode())) / 2, LONGEST_RUN)


def ranked_lists(pages: Sequence[VisibleNode]) -> list[RankedList]:
    """Best first. Of lists that are only other cuts of the same text, the best stands for all."""
    novelty = TextNovelty(pages)
    total = sum(map(novelty.of, pages)) or 1

    def scored(records: list[VisibleNode]) -> RankedList:
        signals = _signals(records, novelty, pages)
        score = sum(WEIGHTS[name] * amount for name, amount in signals.items())
        return RankedList(score, records, signals, sum(map(novelty.of, records)) / total)

    ranked = sorted(
        (scored(one) for one in candidate_lists(pages) if one[1:] and any(map(novelty.of, one))),
        key=lambda one: -one.score,
    )
    ranked += [scored(with_strays(one.records, pages)) for one in ranked[:3]]
    ranked.sort(key=lambda one: -one.score)
    taken: dict[object, set[int]] = {page.outline: set() for page in pages}
    distinct = []
    for one in ranked:
        shared = sum(len(taken[box.outline].intersection(box.runs)) for box in one.records)
        if 2 * shared < sum(len(box.runs) for box in one.records):
            distinct.append(one)
            for box in one.records:
                taken[box.outline].update(box.runs)
    return distinct


def _signals(records: list[VisibleNode], novelty: TextNovelty, pages: Sequence[VisibleNode]) -> dict[str, float]:
    sample = records[:: len(records) // MOST_SAMPLED + 1]
    counts = Counter(part for box in sample for part in box.build)
    model = frozenset(part for part, count in counts.items() if 2 * count >= len(sample))
    sizes = [len(box.runs) for box in sample]
    usual = median(sizes)
    links = [_links(box) for box in sample]
    uses = Counter(href for own in links for href in {link.node.attributes["href"] for link in own})
    linked_runs = sum(len(link.runs) for own in links for link in own)
    return {
        "data": log(1e-3 + sum(sqrt(novelty.of(box)) for box in records) / len(pages)),
        "parts": log(fmean(min(size, RICH) for size in sizes)),
        "alike": fmean(overlap(box.build, model) for box in sample),
        "alternating": _alternation(records[:MOST_SAMPLED]),
        "even": fmean(min(size, usual) / max(size, usual) for size in sizes),
        "linked": fmean(any(uses[link.node.attributes["href"]] == 1 for link in own) for own in links),
        "pictured": float("img" in model),
        "furniture": fmean(is_boilerplate(box.children[0]) for box in sample[:: len(sample) // 4 + 1]),
        "hidden": fmean(is_hidden(box.children[0].node) for box in sample[:: len(sample) // 4 + 1]),
        "cells": float(sample[0].children[0].tag in ("td", "th")) * (1 if usual < RICH - 1 else 0.2),
        "pairs": fmean(map(_is_pair, sample)),
        "only_links": max(0.0, 4 * linked_runs / sum(sizes) - 3),
        "no_own_element": float(len(sample[0].children) > 1),
    }


def _alternation(records: list[VisibleNode]) -> float:
    """How much more a record is like the one a few places on than like the next. Stripes do not count."""
    builds = [box.build - box.children[0].classes for box in records]
    steps = range(1, min(LONGEST_PERIOD, len(builds) // 3) + 1)
    likeness = [fmean(map(overlap, builds, builds[step:])) for step in steps]
    return max(likeness) - likeness[0] if likeness else 0.0


def _is_pair(record: VisibleNode) -> bool:
    first = record.outline.runs[record.runs.start]
    holders = [node.name for node in list(first.parent.lineage())[:2]]
    if len(first.text) > LONGEST or "a" in holders:
        return False
    if first.text.endswith((":", "：")):
        return len(record.runs) < 4 and not first.text[0].isdigit()
    return len(record.runs) < 4 and (
        "dt" in holders or ("2 cells" in record.build and bool({"th", "b", "strong"} & {*holders}))
    )


def _links(record: VisibleNode) -> list[VisibleNode]:
    if "a" not in record.build:
        return []
    return [box for box in record.walk() if box.tag == "a" and "href" in box.node.attributes]


def is_boilerplate(box: VisibleNode) -> bool:
    """A name such as `has-sidebar` on what holds most of the page's text says nothing of what is inside."""
    outline = box.outline
    return any(
        node.name in _FURNITURE_TAGS
        or _FURNITURE.search(" ".join(node.attributes.get(name, "") for name in ("class", "id", "role")))
        for node in box.node.lineage()
        if node.name == "nav" or 2 * len(outline.run_range(node.start, node.end)) < len(outline.runs)
    )


def is_hidden(node: ElementNode) -> bool:
    return any(
        "hidden" in one.attributes
        or _HIDDEN.search(one.attributes.get("style", ""))
        or _UNSEEN.intersection(one.classes)
        for one in node.lineage()
    )
