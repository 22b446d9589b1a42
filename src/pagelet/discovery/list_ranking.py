"""Ranks the candidate lists by how likely each is to be the pages' main list, and rejects menus and the like."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from pagelet.discovery.candidate_lists import candidate_lists, with_other_pages, with_outliers, with_replies
from pagelet.discovery.list_signals import WEIGHTS, ListSignals, is_counted
from pagelet.discovery.visible_tree import VisibleNode, link_section
from pagelet.learning.shapes.non_records import leads_to_own_page
from pagelet.page.semantics import LONGEST_LABEL, ends_with_colon
from pagelet.page.table_grid import enclosing
from pagelet.subsample import even_sample

MAX_SAMPLED = 24  # Records examined in each list.
MAX_JOINED = 10  # The best lists, among which one may continue another on other pages.
MIN_SCORE = 30.0  # For a list that is less than half of its page, with its share added.
SHARE_WEIGHT = 20.0
NEAR_TIE = 0.9  # A list is preferred to a part or to groups of its records that score higher by less than this.
CONVINCING = 29.0  # An informative list with this score holds records, even in what is marked as boilerplate.
MIN_ALIKE = 0.75  # For a list of few records. Less similar ones are the sections of a page.
FEW = 4  # Records in a page.
LONGEST_MENU = 15  # Entries. More links than this are an index, such as a list of names.
MIN_GROUP = 3  # Links.
LONGEST_ENTRY = 25  # Characters.


class RankedList(NamedTuple):
    score: float
    records: list[VisibleNode]
    signals: dict[str, float]
    share: float  # The list's share of the pages' unrepeated text.


def scored_lists(pages: Sequence[VisibleNode]) -> list[RankedList]:
    """Every candidate, best first."""
    measured = ListSignals([page.outline for page in pages])
    total = sum(measured.novelty.of(page.outline, page.runs) for page in pages) or 1

    def scored(records: list[VisibleNode]) -> RankedList:
        signals = measured.of(records)
        score = sum(weight * signals[name] for name, weight in WEIGHTS.items())
        amount = sum(measured.novelty.of(record.outline, record.runs) for record in records)
        return RankedList(score, records, signals, amount / total)

    candidates = (scored(records) for records in candidate_lists(pages) if records[1:])
    ranked = sorted((candidate for candidate in candidates if candidate.share), key=lambda candidate: -candidate.score)
    leading = [candidate.records for candidate in ranked[:MAX_JOINED]]
    for records in leading[:3]:
        fuller = with_outliers(records, pages), with_replies(records), with_other_pages(records, leading)
        ranked += [scored(more) for more in fuller if len(more) > len(records)]
    return sorted(ranked, key=lambda candidate: -candidate.score)


def ranked_lists(pages: Sequence[VisibleNode]) -> list[RankedList]:
    """Best first. Of lists that cover mostly the same text, only the best is kept."""
    if ranked := scored_lists(pages):
        close = (other for other in ranked if other.score > ranked[0].score - NEAR_TIE and _covers(other, ranked[0]))
        ranked.insert(0, max(close, key=lambda other: len(other.records)))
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


def _covers(first: RankedList, second: RankedList) -> bool:
    """Whether the first list has the second's records, each whole or divided into about two."""
    owners = {run: record for record in second.records for run in record.text_nodes}
    parts = [[owners[run] for run in record.text_nodes if run in owners] for record in first.records]
    are_few = sum(map(bool, parts)) <= 2 * len(second.records)
    return are_few and all(len(set(part)) <= 1 for part in parts) and sum(map(len, parts)) >= 0.9 * len(owners)


def _is_pair(record: VisibleNode) -> bool:
    first = record.outline.runs[record.runs.start]
    tags = [node.name for node in list(first.parent.lineage())[:2]]
    if len(record.runs) > 3 or len(first.text) > LONGEST_LABEL or "a" in tags:
        return False
    if first.text[0].isdigit():
        return False
    if ends_with_colon(first.text):
        return True
    return "dt" in tags or ("2 cells" in record.structure and not {"th", "b", "strong"}.isdisjoint(tags))


def _is_a_fragment(record: VisibleNode) -> bool:
    """Whether it is only an unlinked word of a line, or a page's or a day's number."""
    is_a_word = record.children[0].tag == "span" and "a" not in record.structure
    return len(record.runs) == 1 and (is_a_word or (record.text.isdecimal() and len(record.text) < 3))


def holds_records(ranked: RankedList, pages: int) -> bool:
    """False for a menu, column headings, the sections of a page, and one record's labelled values."""
    signals, sample = ranked.signals, even_sample(ranked.records, MAX_SAMPLED)
    linked = sum(len(link.runs) for record in sample for link in record.links)
    are_links = linked > 0.75 * sum(len(record.runs) for record in sample)
    is_marked = max(signals["boilerplate"], are_links * signals["hidden"], are_links * signals["above_heading"]) >= 0.5
    is_convincing = ranked.score >= CONVINCING and signals["informative"] >= 0.5
    is_a_menu = is_marked and (are_links or ranked.share < 0.5) and not is_convincing
    is_pairs = fmean(map(_is_pair, sample)) >= 0.6
    return not (
        _are_sections(ranked, pages)
        or (ranked.share < 0.5 and ranked.score + SHARE_WEIGHT * ranked.share < MIN_SCORE)
        or is_a_menu
        or is_pairs
        or all(map(_is_a_fragment, sample))
        or _are_controls(ranked)
        or _is_bare_menu(ranked, pages)
        or _are_headings(ranked, pages)
    )


def _are_sections(ranked: RankedList, pages: int) -> bool:
    """Whether the items are a few parts of a page, such as its header and footer or a calendar's weeks."""
    records = [record for record in ranked.records if record.outline is ranked.records[0].outline]
    if 2 * sum(map(_is_a_week, records[:MAX_SAMPLED])) > len(records[:MAX_SAMPLED]):
        return True
    if len(ranked.records) > FEW * pages:
        return False
    are_apart = any(record.runs.stop < following.runs.start for record, following in pairwise(records))
    are_sentences = all(len(record.runs) == 1 and "a" not in record.structure for record in records)
    return (
        ranked.signals["alike"] < MIN_ALIKE
        or (are_apart and len({record.children[0].kind for record in records}) == len(records))
        or (are_sentences and ("p" in records[0].structure or not ranked.signals["digits"]))
    )


def _is_a_week(record: VisibleNode) -> bool:
    cells = record.children[0].children
    days = [cell.texts[0] for cell in cells if cell.runs] if len(cells) == 7 else []
    numbers = [int(day) for day in days if day.isdecimal() and len(day) < 3]
    return sum(second == first + 1 for first, second in pairwise(numbers)) >= 5


def _is_bare_menu(ranked: RankedList, pages: int) -> bool:
    """Whether the items are facets, or a few short links with no digits that do not lead to numbered records."""
    sample = even_sample(ranked.records, MAX_SAMPLED)
    links = [link for record in sample for link in record.links if link.runs]
    if all(map(is_counted, sample)) and links and all(leads_to_own_page(link.node) for link in links):
        return True
    if not links or fmean(len(link.text) for link in links) > LONGEST_ENTRY:
        return False
    groups = len({record.node for record in ranked.records})
    is_short = len(ranked.records) <= LONGEST_MENU * max(pages, groups)
    varies = pages > 1 and len({record.texts for record in ranked.records}) > 1.5 * len(ranked.records) / pages
    if varies or ranked.signals["digits"] >= 0.5:
        return False  # A menu is the same on every page.
    # A menu's pages may be numbered too, but its links come in several groups, or in boxes with a heading.
    are_boxes = len(links) >= MIN_GROUP * len(sample) and links[0].runs.start > sample[0].runs.start
    is_one_list = (groups <= pages or (ranked.share > 0.7 and not ranked.signals["gaps"])) and not are_boxes
    firsts = (link.node.get("href") for record in sample for link in record.links[:1])
    is_numbered = is_one_list and all(any(map(str.isdigit, href)) for href in firsts)
    # An index under the page's heading, such as members from A to Z, leads to one section of the site.
    sections = {link_section(link.node) for link in links if not leads_to_own_page(link.node)}
    if ranked.signals["below_heading"] and len(sections) == 1 and all(sections):
        return False
    linked = sum(len(link.text) for link in links) / sum(len(text) for record in sample for text in record.texts)
    if not is_one_list:
        linked = max(linked, len(links) / sum(len(record.runs) for record in sample))
    return linked > 0.7 and is_short and not is_numbered


def _are_controls(ranked: RankedList) -> bool:
    """Whether the items are the captions of a form's fields or filters."""
    sample = even_sample(ranked.records, MAX_SAMPLED)

    def is_a_field(record: VisibleNode) -> bool:
        names = {node.name for node in record.outline.nodes_in(record.start, record.end)}
        return len(record.runs) <= 3 and "input" in names and "a" not in names

    return ranked.signals["digits"] < 0.5 and all(map(is_a_field, sample))


def _are_headings(ranked: RankedList, pages: int) -> bool:
    """Whether the items are the cells of a single row, or have only text that heads a table's columns."""
    first = ranked.records[0]
    are_cells = first.children[0].tag in ("td", "th") and median(len(record.runs) for record in ranked.records) < 4
    is_one_row = are_cells and len({record.node for record in ranked.records}) <= pages
    runs = (run for record in even_sample(ranked.records, MAX_SAMPLED) for run in record.text_nodes)
    return is_one_row or all(enclosing(run.parent, "th", "thead") for run in runs)
