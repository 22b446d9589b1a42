"""Ranks the candidate lists by how likely each is to be the pages' main list, and rejects menus and the like."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import log, sqrt
from statistics import fmean, median
from typing import NamedTuple

from pagelet.discovery.candidate_lists import candidate_lists, with_outliers
from pagelet.discovery.own_text import TextNovelty, is_boilerplate_element
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.learning.shapes.non_records import leads_to_own_page
from pagelet.learning.shapes.outer_values import RANKED_HEADINGS
from pagelet.page.features import overlap
from pagelet.page.semantics import LONGEST_LABEL, ends_with_colon, is_hidden
from pagelet.page.table_grid import enclosing
from pagelet.subsample import even_sample

# Fitted on a corpus of real sites, with five-fold cross-validation by site.
WEIGHTS = {
    "data": 1.0,  # The logarithm of its amount of text that occurs nowhere else. More records count for more.
    "count": 0.85,  # The logarithm of the number of records in a page, up to FULL_PAGE.
    "parts": 1.1,  # The logarithm of the number of runs of text in a record, up to RICH.
    "digits": 1.35,  # Records have dates, prices and counts, and menus seldom do.
    "alike": 2.1,  # The records have the same structure.
    "alternating": -5.0,  # Every second or third item is alike, so one record spans several items.
    "even": 1.3,  # The records have about the same amount of text.
    "headed": 0.5,  # Each has a heading.
    "boilerplate": -1.2,  # In a menu, a footer or a side bar.
    "hidden": -1.5,
    "copies": -1.0,  # Nearly all the items repeat others, as those of a list inside every record do.
    "cells": -2.0,  # A table's cells with little in them are fields, not records.
    "no_own_element": -0.45,
}
FULL_PAGE = 20
RICH = 5
LONGEST_PERIOD = 5
MAX_SAMPLED = 24  # Records examined in each list.
MIN_ALIKE = 0.75  # For a list of few records. Less similar ones are the sections of a page.
FEW = 4  # Records in a page.
LONGEST_MENU = 15  # Entries. More links than this are an index, such as a list of names.
MIN_GROUP = 3  # Links.
LONGEST_ENTRY = 25  # Characters.

_FACET_COUNT = re.compile(r"[(（\[][\d.,\s]+[)）\]]$")


class RankedList(NamedTuple):
    score: float
    records: list[VisibleNode]
    signals: dict[str, float]
    share: float  # The list's share of the pages' unrepeated text.


def ranked_lists(pages: Sequence[VisibleNode]) -> list[RankedList]:
    """Best first. Of lists that cover mostly the same text, only the best is kept."""
    novelty = TextNovelty([page.outline for page in pages])
    total = sum(novelty.of(page.outline, page.runs) for page in pages) or 1

    def scored(records: list[VisibleNode]) -> RankedList:
        amounts = {record: novelty.of(record.outline, record.runs) for record in records}
        signals = _signals(records, amounts, len(pages))
        score = sum(weight * signals[name] for name, weight in WEIGHTS.items())
        return RankedList(score, records, signals, sum(amounts.values()) / total)

    candidates = (scored(records) for records in candidate_lists(pages) if records[1:])
    ranked = sorted((candidate for candidate in candidates if candidate.share), key=lambda candidate: -candidate.score)
    ranked += [scored(with_outliers(candidate.records, pages)) for candidate in ranked[:3]]
    ranked.sort(key=lambda candidate: -candidate.score)
    taken: dict[object, set[int]] = {page.outline: set() for page in pages}
    distinct = []
    for candidate in ranked:
        shared = sum(len(taken[visible.outline].intersection(visible.runs)) for visible in candidate.records)
        if 2 * shared < sum(len(visible.runs) for visible in candidate.records):
            distinct.append(candidate)
            # The list may be in one of the page's sections.
            for visible in () if _are_sections(candidate, len(pages)) else candidate.records:
                taken[visible.outline].update(visible.runs)
    return distinct


def _signals(records: list[VisibleNode], amounts: Mapping[VisibleNode, float], pages: int) -> dict[str, float]:
    """`amounts` has the novelty of each record's text."""
    sample = even_sample(records, MAX_SAMPLED)
    counts = Counter(part for visible in sample for part in visible.structure)
    model = frozenset(part for part, count in counts.items() if 2 * count >= len(sample))
    sizes = [len(visible.runs) for visible in sample]
    usual = median(sizes)
    distinct = {visible.texts: visible for visible in records}.values()
    return {
        "data": log(1e-3 + sum(sqrt(amounts[visible]) for visible in distinct) / pages),
        "count": log(min(len(distinct) / pages, FULL_PAGE)),
        "digits": fmean(any(map(str.isdigit, _FACET_COUNT.sub("", "".join(visible.texts)))) for visible in sample),
        "parts": log(fmean(min(size, RICH) for size in sizes)),
        "alike": fmean(overlap(visible.structure, model) for visible in sample),
        "alternating": _alternation(records[:MAX_SAMPLED]),
        "even": fmean(min(size, usual) / max(size, usual) for size in sizes),
        "headed": fmean(not visible.structure.isdisjoint(RANKED_HEADINGS) for visible in sample),
        "boilerplate": fmean(is_boilerplate(visible.children[0]) for visible in even_sample(sample, 4)),
        "hidden": fmean(is_hidden(visible.children[0].node) for visible in even_sample(sample, 4)),
        "copies": float(5 * len(distinct) < len(records)),
        "cells": float(sample[0].children[0].tag in ("td", "th") and usual < RICH - 1),
        "no_own_element": float(len(sample[0].children) > 1),
    }


def _alternation(records: list[VisibleNode]) -> float:
    """How much more similar a record is to one a few places on than to the next. Row striping is ignored."""
    structures = [visible.structure - visible.children[0].classes for visible in records]
    steps = range(1, min(LONGEST_PERIOD, len(structures) // 3) + 1)
    similarity = [fmean(map(overlap, structures, structures[step:])) for step in steps]
    return max(similarity) - similarity[0] if similarity else 0.0


def _is_pair(record: VisibleNode) -> bool:
    first = record.outline.runs[record.runs.start]
    tags = [node.name for node in list(first.parent.lineage())[:2]]
    if len(record.runs) > 3 or len(first.text) > LONGEST_LABEL or "a" in tags:
        return False
    if ends_with_colon(first.text):
        return not first.text[0].isdigit()
    return "dt" in tags or ("2 cells" in record.structure and not {"th", "b", "strong"}.isdisjoint(tags))


def _links(record: VisibleNode) -> list[VisibleNode]:
    return [visible for visible in record.walk() if visible.tag == "a" and "href" in visible.node.attributes]


def is_boilerplate(visible: VisibleNode) -> bool:
    return any(is_boilerplate_element(visible.outline, node) for node in visible.node.lineage())


def holds_records(ranked: RankedList, pages: int) -> bool:
    """False for a menu, column headings, the sections of a page, and one record's labelled values."""
    signals, sample = ranked.signals, even_sample(ranked.records, MAX_SAMPLED)
    linked = sum(len(link.runs) for record in sample for link in _links(record))
    are_links = linked > 0.75 * sum(len(record.runs) for record in sample)
    is_marked = max(signals["boilerplate"], are_links * signals["hidden"]) >= 0.5
    is_a_menu = is_marked and (are_links or ranked.share < 0.4)
    is_pairs = fmean(map(_is_pair, sample)) >= 0.6
    return not (
        _are_sections(ranked, pages)
        or is_a_menu
        or is_pairs
        or _is_bare_menu(ranked, pages)
        or _are_headings(ranked, pages)
    )


def _are_sections(ranked: RankedList, pages: int) -> bool:
    """Whether the items are a few parts of a page, such as its header and footer, or the hints on an empty one."""
    records = [record for record in ranked.records if record.outline is ranked.records[0].outline]
    if len(ranked.records) > FEW * pages:
        return False
    are_apart = any(record.runs.stop < following.runs.start for record, following in pairwise(records))
    are_sentences = all(len(record.runs) == 1 and "a" not in record.structure for record in records)
    return (
        ranked.signals["alike"] < MIN_ALIKE
        or (are_apart and len({record.children[0].kind for record in records}) == len(records))
        or (are_sentences and ("p" in records[0].structure or not ranked.signals["digits"]))
    )


def _is_bare_menu(ranked: RankedList, pages: int) -> bool:
    """Whether the items are facets, or a few short links with no digits that do not lead to numbered records."""
    sample = even_sample(ranked.records, MAX_SAMPLED)
    links = [link for record in sample for link in _links(record) if link.runs]
    if not links or fmean(len(link.text) for link in links) > LONGEST_ENTRY:
        return False
    groups = len({record.node for record in ranked.records})
    is_short = len(ranked.records) <= LONGEST_MENU * max(pages, groups)
    are_counted = all(len(record.runs) < 3 and _FACET_COUNT.search(record.text) for record in sample)
    if are_counted and all(leads_to_own_page(link.node) for link in links):
        return True
    varies = pages > 1 and len({record.texts for record in ranked.records}) > 1.5 * len(ranked.records) / pages
    if varies or ranked.signals["digits"] >= 0.5:
        return False  # A menu is the same on every page.
    # A menu's pages may be numbered too, but its links come in several groups, or in boxes with a heading.
    are_boxes = len(links) >= MIN_GROUP * len(sample) and links[0].runs.start > sample[0].runs.start
    is_one_list = groups <= pages and not are_boxes
    firsts = (link.node.get("href") for record in sample for link in _links(record)[:1])
    is_numbered = is_one_list and all(any(map(str.isdigit, href)) for href in firsts)
    linked = sum(len(link.text) for link in links) / sum(len(text) for record in sample for text in record.texts)
    if not is_one_list:
        linked = max(linked, len(links) / sum(len(record.runs) for record in sample))
    return linked > 0.7 and is_short and not is_numbered


def _are_headings(ranked: RankedList, pages: int) -> bool:
    """Whether the items are the cells of a single row, or have only text that heads a table's columns."""
    is_one_row = ranked.signals["cells"] and len({record.node for record in ranked.records}) <= pages
    runs = (run for record in even_sample(ranked.records, MAX_SAMPLED) for run in record.text_nodes)
    return bool(is_one_row) or all(enclosing(run.parent, "th", "thead") for run in runs)
