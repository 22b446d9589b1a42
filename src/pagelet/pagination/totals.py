"""The number of results that a page states outside its records, in any language.

A total is read by a phrase such as "^# - # of {total}", in which # is any number and ^ the start of a line.
A phrase that begins with ~ reads an estimate.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from pagelet.page.data.markup import ROOT
from pagelet.page.text_lines import Line, TextAround, without, words_in
from pagelet.pagination.data_totals import is_named_total, key_words, stated_numbers

_NUMBER = r"(?:\d{1,3}(?:[,.'’٬]\d{2,3})*[,.'’٬]\d{3}(?!\d)|\d+)"
_WHOLE_NUMBER = re.compile(rf"(?<![\d$€£¥₹])(?<!\d[,.:]){_NUMBER}(?![\d%$€£]|[,.:]\d)")
# Telephone numbers, postal codes and dates: three joined groups, or groups after a plus sign or a leading zero.
# Also ids in which letters and digits alternate many times.
_CODE = re.compile(
    r"\d+(?:[-–]\d+){2,}|(?<![\w,.:'’٬])(?:\+|\(?0)\d+(?:[-– ()]{1,2}\d+)+|\(\d{2,4}\) ?\d+-\d+"
    r"|(?<!\d)(?:\d++[A-Za-z]++){4,}\d*"
)
_TOTAL = "{total}"
_TOKEN = re.compile(r"[^\W\d_]+|\S")
_HEDGE = re.compile(r"(?:\b(?:about|around|approx\w*\.?|over|than|least|up to|ca\.|etwa|environ)|[~≈>≥]) ?$")
_CONTEXTS = ((2, 1), (4, 2), (6, 4))  # Tokens before and after the number. A wider one is tried if one is ambiguous.
NEAR = 6  # Lines between a list and a remark about it.
MAX_CANDIDATES = 30


class Total(NamedTuple):
    value: int
    is_exact: bool = True


class ListPage(NamedTuple):
    """What totals need to know of a result page."""

    text: TextAround
    size: int  # Its records.


class TotalCandidate(NamedTuple):
    """A number that may be the total: it is the same on each page, and no smaller than the records seen."""

    phrase: str
    value: int
    line: Line
    is_near: bool  # To the list.
    ends_range: bool  # Its line also has the positions of each page's records, as in "11–20 of 137".
    fits_pager: bool  # It needs just as many pages as the highest number in the pager.


def numbers_in(text: str) -> list[int]:
    """Whole numbers only: no prices, decimals, times or telephone numbers."""
    return [_to_number(match[0]) for match in _whole_numbers(text)]


def _whole_numbers(text: str) -> Iterator[re.Match[str]]:
    return _WHOLE_NUMBER.finditer(_CODE.sub(lambda code: " " * len(code[0]), text))


def stated_total(phrase: str, text: TextAround) -> Total | None:
    """The number where `phrase` has {total}, if there is just one. It is an estimate if the wording has grown."""
    if phrase.lstrip("~").startswith(ROOT) and _TOTAL not in phrase:
        value = stated_numbers(text).get(phrase.lstrip("~"))
        return None if value is None else Total(value, not phrase.startswith("~"))
    joined = "\n".join(line.text for line in text.lines).casefold()
    matches = list(_pattern(phrase).finditer(joined))
    whole_lines = [match for match in matches if not match.start() or joined[match.start() - 1] == "\n"]
    is_anchored = phrase.lstrip("~").startswith("^")
    if is_anchored and whole_lines:
        matches = whole_lines
    if len({_to_number(match["total"]) for match in matches}) != 1:
        return None
    match = matches[0]
    is_hedged = match["more"] or _HEDGE.search(joined[max(0, match.start("total") - 20) : match.start("total")])
    has_grown = bool(match["extra"]) or (is_anchored and not whole_lines)
    return Total(_to_number(match["total"]), not (phrase.startswith("~") or is_hedged or has_grown))


def total_candidates(pages: Sequence[ListPage], terms: Sequence[str] = ()) -> list[TotalCandidate]:
    """`pages` begin one chain, which searched for `terms`. The best supported come first."""
    text, seen, size = pages[0].text, sum(page.size for page in pages), pages[0].size
    near = text.nearest(NEAR)
    last_page = max((int(line.text) for line in text.lines if line.is_control and _is_page_number(line)), default=0)
    found: dict[str, TotalCandidate] = {}
    for line in dict.fromkeys(line for line in (*near, *text.lines) if not (line.is_control and line.text[0] == ROOT)):
        for value, phrases in _phrases(line, terms) if len(found) < MAX_CANDIDATES else ():
            phrase = next((phrase for phrase in phrases if value >= seen and _is_steady(phrase, value, pages)), None)
            if phrase and size:
                fits_pager = 1 < last_page == ceil(value / size) and bool(words_in(line.text))
                ends_range = _ends_range(phrase, value, pages)
                found.setdefault(phrase, TotalCandidate(phrase, value, line, line in near, ends_range, fits_pager))
    return _path_candidates(pages) + sorted(
        found.values(), key=lambda it: (not it.ends_range, not it.fits_pager, it.line.is_control)
    )


def evident_total(pages: Sequence[ListPage]) -> str | None:
    """The phrase of a total that these pages prove by themselves."""
    named = [found for found in _path_candidates(pages, is_for_this_search=True) if found.fits_pager]
    return next((found.phrase for found in named or total_candidates(pages)[:1] if found.ends_range or named), None)


def _path_candidates(pages: Sequence[ListPage], *, is_for_this_search: bool = False) -> list[TotalCandidate]:
    """The numbers of a JSON or XML document. For one that is named as a total, `fits_pager` is set."""
    first, *later = (stated_numbers(page.text) for page in pages)
    seen, found = sum(page.size for page in pages), []
    for path, value in first.items():
        words = key_words(path.rpartition(".")[2])
        # A list of one page does not show whether its count is the page's or the list's.
        may_count_page = value == seen and not later and "total" not in words and not is_for_this_search
        if value >= seen > 0 and not may_count_page and all(other.get(path) == value for other in later):
            is_named = is_named_total(path)
            is_near = is_named or path.count(".") < 4
            rank = not is_named, "filtered" not in words, value if is_named else -value
            if is_named or not {"page", "pages", "limit"}.intersection(words):
                found.append((rank, TotalCandidate(path, value, Line(path, False), is_near, False, is_named)))
    return [candidate for _, candidate in sorted(found)]


def _phrases(line: Line, terms: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each number with phrases of growing width. None reaches past a search term, which differs in other searches."""
    for index, part in enumerate(without(line.text, terms).split("\n")):
        for match in _whole_numbers(part):
            before, after = (re.sub(_NUMBER, "#", side) for side in (part[: match.start()], part[match.end() :]))
            starts = [token.start() for token in _TOKEN.finditer(before)]
            ends = [token.end() for token in _TOKEN.finditer(after)]
            phrases = [
                ("^" * (not index) + before.lstrip() if len(starts) <= left else before[starts[-left] :])
                + _TOTAL
                + after[: ends[:right][-1] if ends else 0].removeprefix("+")
                for left, right in _CONTEXTS
            ]
            if starts or ends:
                yield _to_number(match[0]), phrases


def _is_steady(phrase: str, value: int, pages: Sequence[ListPage]) -> bool:
    return all((total := stated_total(phrase, page.text)) and total.value == value for page in pages)


def _ends_range(phrase: str, value: int, pages: Sequence[ListPage]) -> bool:
    """Some sites count from 0, and some show only the first position or the last."""
    start = 0
    for page in pages:
        lines = (line.text for line in page.text.lines if _pattern(phrase).search(line.text.casefold()))
        numbers = numbers_in(next(lines, ""))
        if value != max(numbers, default=None):
            return False
        numbers.remove(value)
        has_first, has_last = (bool({end, end - 1} & set(numbers)) for end in (start + 1, start + page.size))
        is_chance = page.size < 4 and not pages[1:]  # As in a row of page numbers: "1 2 … 340".
        if is_chance or (page.size < 2 and not start) or not ((has_first and has_last) or (has_last and pages[1:])):
            return False
        start += page.size
    return True


def _is_page_number(line: Line) -> bool:
    return line.text.isdecimal() and len(line.text) < 7


@lru_cache(maxsize=256)
def _pattern(phrase: str) -> re.Pattern[str]:
    """A word may have another ending, as plurals do, and one or two more words may stand before the number."""
    before, _, after = (
        "".join(_token_pattern(token) for token in re.findall(r"[^\W\d_]+|.", side))
        for side in phrase.casefold().lstrip("~").removeprefix("^").partition(_TOTAL)
    )
    extra = r"(?P<extra>(?:[^\W\d_]{1,20}\.? )?[^\W\d_]{1,20}[.-]? ?|[~≈>≥] ?)?" if before else "(?P<extra>)"
    return re.compile(rf"(?<![a-z\d])(?<!\d[,.]){before}{extra}(?P<total>{_NUMBER})(?![,.]?\d)(?P<more> ?\+)?{after}")


def _token_pattern(token: str) -> str:
    if token.isalpha():
        return re.escape(token[: max(4, len(token) - 2)]) + r"[^\W\d_]{0,4}(?![a-z])"
    return {"#": _NUMBER, " ": r"\s"}.get(token, re.escape(token))


def _to_number(digits: str) -> int:
    return int(re.sub(r"\D", "", digits)[:18])
