"""Recognises what repeats like a list but holds no records: menus, column headings, sections and labelled values."""

import re
from statistics import fmean

from pagelet.discovery.list_ranking import MAX_SAMPLED, RankedList, links_in
from pagelet.page.table_grid import enclosing
from pagelet.subsample import even_sample

MIN_ALIKE = 0.75  # For a list of few records. Less similar ones are the sections of a page.
FEW = 4  # Records in a page.
LONGEST_MENU = 15  # Entries. More links than this are an index, such as a list of names.
LONGEST_ENTRY = 25  # Characters.

_NUMBER = re.compile(r"\d+")


def holds_records(ranked: RankedList, pages: int) -> bool:
    signals = ranked.signals
    is_sections = len(ranked.records) <= FEW * pages and signals["alike"] < MIN_ALIKE
    is_marked = max(signals["boilerplate"], signals["hidden"] * (signals["only_links"] > 0)) >= 0.5
    is_a_menu = (is_marked and (ranked.share < 0.4 or signals["only_links"] > 0)) or _is_bare_menu(ranked, pages)
    return not (is_sections or is_a_menu or signals["pairs"] >= 0.6 or _are_headings(ranked, pages))


def _is_bare_menu(ranked: RankedList, pages: int) -> bool:
    """Whether the items are a few short links with no digits, whose URLs are not those of numbered records."""
    sample = even_sample(ranked.records, MAX_SAMPLED)
    links = [link for record in sample for link in links_in(record) if link.runs]
    if not links or ranked.signals["digits"] >= 0.5 or fmean(len(link.text) for link in links) > LONGEST_ENTRY:
        return False
    if pages > 1 and len({record.texts for record in ranked.records}) > 1.5 * len(ranked.records) / pages:
        return False  # A menu is the same on every page.
    firsts = [link.node.get("href") for record in sample for link in links_in(record)[:1]]
    is_numbered = all(map(_NUMBER.search, firsts))
    linked = sum(len(link.text) for link in links) / sum(len(text) for record in sample for text in record.texts)
    groups = len({record.node for record in ranked.records})
    is_short = len(ranked.records) <= LONGEST_MENU * max(pages, groups)
    return linked > 0.7 and is_short and not is_numbered


def _are_headings(ranked: RankedList, pages: int) -> bool:
    """Whether the items are the cells of a single row, or have only text that heads a table's columns."""
    if ranked.signals["cells"] and len({record.node for record in ranked.records}) <= pages:
        return True
    runs = (record.outline.runs[index] for record in even_sample(ranked.records, MAX_SAMPLED) for index in record.runs)
    return all(enclosing(run.parent, "th", "thead") for run in runs)
