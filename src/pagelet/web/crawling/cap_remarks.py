"""Finds the lines beside a list that may say that the site shows only some of its results, in any language."""

import re
from collections.abc import Collection, Sequence

from pagelet.maintenance.verification.known_text import unknown_lines
from pagelet.maintenance.verification.value_context import ANCHOR
from pagelet.page.text_lines import Line, TextAround, text_lines, without, words_in
from pagelet.pagination.totals import NEAR, numbers_in, stated_total
from pagelet.web.crawling.extract_and_verify import ExtractedPage
from pagelet.wrapper.site_markers import SiteMarkers

REMARK = 5  # Words. A count alone is shorter than a remark that only so many results are shown.
SAME_WORDING = 75  # Percent.
YEARS = range(1900, 2100)
_BLOCK_TAG = re.compile(rb"<(/?)(?:div|section|article|form|td)\b")


class CapRemarks:
    def __init__(
        self,
        found: int,
        texts: Collection[TextAround],
        phrase: str | None,
        terms: Sequence[str],
        markers: SiteMarkers,
        learned: SiteMarkers,
        asked: Collection[int],
    ) -> None:
        """`phrase` reads the total, and the search itself has the numbers `asked`.

        The run's `markers` may have this list's text, unlike the `learned` ones.
        """
        self._found, self._terms, self._asked = found, terms, asked
        usual = set(learned.result_text.split())
        self._is_learned = bool(usual)
        near = dict.fromkeys(line for text in texts for line in text.nearest(NEAR))
        # Column headings may stand between the list and a new line that states its count.
        further = [line for text in texts for line in text.nearest(3 * NEAR) if found in numbers_in(line.text)]
        near |= dict.fromkeys(unknown_lines(further, terms, usual) if usual else ())
        lines = unknown_lines(near, terms, set(markers.static_text.split()))
        new = unknown_lines(lines, terms, usual)
        # A site may state its limit on every search. A remark about the page size is no limit, unless it is new.
        is_one_page = found == markers.page_size
        self._limits = [line for line in (new if is_one_page else near) if _states_limit(line, found)]
        self._with_count = [line for line in (new if is_one_page else lines) if found in numbers_in(line.text)]
        self._remarks = [
            line for line in (*self._limits, *lines) if self._may_be_cap(line) and not self._is_total(line, phrase)
        ]
        # Learning from saved pages has not seen how other searches word their counts.
        untested = lines if learned.no_results is None else new
        self._counts = [line for line in untested if is_round(found) and numbers_in(line.text) == [found]]

    @property
    def are_present(self) -> bool:
        return bool(self._remarks or self._counts)

    def compared_with(self, narrower: TextAround, keyword: str, is_short: bool) -> list[Line]:
        """The remarks that hold up against the text of a narrower search, which may have fit on one short page."""
        from rapidfuzz.fuzz import ratio

        others, terms = narrower.lines, [*self._terms, keyword]
        counts = [wording(line, terms) for line in narrower.nearest(NEAR) if len(numbers_in(line.text)) == 1]

        def is_cap(line: Line) -> bool:
            own = wording(line, terms)
            alike = [other for other in others if ratio(own, wording(other, terms)) >= SAME_WORDING]
            numbers = [number for other in alike for number in numbers_in(other.text)]
            # A line with the count, which other records get too, is a limit however short it is.
            if self._found in numbers and (line in self._limits or (self._is_learned and line in self._with_count)):
                return True
            if is_short and any(map(self._exceeds, alike)):  # It is no count, but perhaps the highest price.
                return False
            # A greater number that the narrower search states too is the size of the whole collection.
            return not alike or self._exceeds(line, numbers)

        hedged = (line for line in self._counts if _is_hedged(wording(line, terms), counts))
        return [*filter(is_cap, [*self._remarks, *(line for line in self._counts if line in others)]), *hedged]

    def beside_list(self, first: ExtractedPage) -> list[Line]:
        """With no other search to compare, a greater number counts only if it stands with the list."""
        found, footer = self._found, _footer_lines(first)
        near = (line for line in self._remarks if line not in footer or found in numbers_in(line.text))
        return [line for line in near if line in self._limits or self._exceeds(line)]

    def lasts(self, remark: Line, again: TextAround) -> bool:
        """Whether its page makes the remark when it is read `again`. A tip, or the time taken, differs."""
        numbers = {number for number in numbers_in(remark.text) if number >= self._found}
        alike = (line for line in again.lines if wording(line, ()) == wording(remark, ()))
        return any(not numbers or numbers.intersection(numbers_in(line.text)) for line in alike)

    def _may_be_cap(self, line: Line) -> bool:
        found, numbers, words = self._found, numbers_in(line.text), len(words_in(line.text))
        if found in numbers:
            return numbers.count(found) < 2 and (words > 3 or is_round(found))
        return (found >= 5 and self._exceeds(line)) or (is_round(found) and words > REMARK and not numbers)

    def _exceeds(self, line: Line, others: Collection[int] = ()) -> bool:
        """Whether it has a greater count than was found. Years, the days beside them and the `others` are no counts."""
        numbers = set(numbers_in(line.text)).difference(self._asked, others)
        years = {number for number in numbers if number in YEARS}
        least = max(self._found, 31) if years else self._found
        return len(words_in(line.text)) <= 3 * REMARK and max(numbers - years, default=0) > least

    def _is_total(self, line: Line, phrase: str | None) -> bool:
        total = stated_total(phrase, TextAround([line], [])) if phrase else None
        return total is not None and not (total.value == self._found and self._exceeds(line))


def is_round(count: int) -> bool:
    return count % 10 == 0 or count % 25 == 0


def wording(line: Line, terms: Sequence[str]) -> str:
    return " ".join(words_in(without(line.text, terms)))


def _is_hedged(own: str, counts: Sequence[str]) -> bool:
    """Whether it is the wording of one of the other `counts` with more words, such as "or more"."""
    from rapidfuzz.distance import LCSseq

    letters = own.replace(" ", "")
    shorter = (other.replace(" ", "") for other in counts if 0 < len(other.split()) < len(own.split()))
    return own not in counts and any(LCSseq.similarity(letters, other) == len(other) for other in shorter)


def _states_limit(line: Line, found: int) -> bool:
    return found in numbers_in(line.text) and len(words_in(line.text)) >= REMARK


def _footer_lines(extracted: ExtractedPage) -> list[Line]:
    """The text after the outermost element that holds the list and its pager, if it is more than a single remark."""
    page, lines = extracted.page, list[Line]()
    end = max((span.end for span in extracted.page_result.spans.values()), default=len(page.data))
    depth = lowest = 0
    for tag in _BLOCK_TAG.finditer(page.folded, end):
        depth += -1 if tag[1] else 1
        if depth < lowest and ANCHOR.search(page.folded, end, tag.start()):
            lowest, lines = depth, text_lines(page.data[tag.start() :]) or lines
    return lines if lines[1:] else []
