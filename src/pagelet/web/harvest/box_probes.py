"""Works out what each box of the form does, by typing known records' values into it. Names and labels are not read."""

from collections.abc import Sequence
from math import floor

from pagelet.page.urls import is_web
from pagelet.web.harvest.keywords import WORD, KeywordBox
from pagelet.web.harvest.models import FormValues, Plan, Row, SearchRequest, SearchResult, first_page_of
from pagelet.web.harvest.scales import Scale, blind_scale, in_options, scales_for
from pagelet.web.harvest.search_form import Box
from pagelet.web.harvest.splitters import Bound, PrefixSplitter, RangeSplitter

_TYPED = ("number", "range", "date")
_UNIQUE = 0.8  # The share of different words in text, such as names, whose words hardly recur.
_MAX_FIELDS = 8  # That are tried in one text box.


class BoxProber:
    def __init__(self, values: FormValues, rows: Sequence[Row], *, needs_ends: bool) -> None:
        """`values` are those of a search that shows these `rows`."""
        self.splitters: list[RangeSplitter | PrefixSplitter] = []
        self.keyword_boxes: list[KeywordBox] = []
        self.bounds: set[str] = set()  # The names of the boxes that are one end of a range.
        self._values, self._rows, self._needs_ends = values, rows, needs_ends
        self._unpaired: list[Bound] = []
        self._last: object = None  # The kind and options of the box that was probed last.

    def probe(self, box: Box) -> Plan[None]:
        if bound := (yield from self._bound(box)):
            self.bounds.add(box.name)
            self._pair(bound)
        elif not box.options:
            yield from self._probe_text(box)

    def finish(self) -> None:
        """A lone bound splits nothing, but each of its field's values leads to other records."""
        self.bounds -= {bound.name for bound in self._unpaired}
        lone = (bound for bound in self._unpaired if bound.scale.write is str and bound.scale.field)
        self.keyword_boxes += [KeywordBox(bound.name, [bound.scale.field]) for bound in lone]

    def _pair(self, bound: Bound) -> None:
        for other in reversed(self._unpaired):
            is_same = (other.scale.field, other.scale.ends) == (bound.scale.field, bound.scale.ends)
            if is_same and other.is_lower != bound.is_lower:
                self._unpaired.remove(other)
                lower, upper = (bound, other) if bound.is_lower else (other, bound)
                self.splitters.append(RangeSplitter(lower, upper, self._needs_ends))
                return
        self._unpaired.append(bound)

    def _bound(self, box: Box) -> Plan[Bound | None]:
        waiting = [bound.scale for bound in self._unpaired[-1:] if bound.scale.field and self._last == box[1:]]
        self._last = box[1:]
        scales = (
            in_options(scale, box.options) if box.options else scale for scale in scales_for(box.kind, self._rows)
        )
        for scale in [*waiting, *filter(None, scales)]:
            if bound := (yield from self._bound_on(box, scale)):
                return bound
        if box.kind not in _TYPED:
            return None
        # No field follows the box. A bound still lets everything through at one extreme, and nothing at the other.
        scale, shown = blind_scale(box.kind), []
        for end in max(scale.ends[0], 0), scale.ends[1]:
            shown.append(bool((yield first_page_of({**self._values, box.name: scale.write(end)})).rows))
        return Bound(box.name, scale, shown[0], is_inclusive=False) if shown[0] != shown[1] else None

    def _bound_on(self, box: Box, scale: Scale) -> Plan[Bound | None]:
        """A bound at a middle value keeps the known records on one side of it, and shows none from the other."""
        steps = sorted({floor(value) for value in scale.values(self._rows)})
        if len(steps) < 3:
            return None
        pivot = steps[len(steps) // 2]

        def sides(result: SearchResult) -> set[bool]:
            return {value > pivot for value in scale.values(result.rows) if floor(value) != pivot}

        values = {**self._values, box.name: scale.write(pivot)}
        result = yield SearchRequest(values, lambda first_page: len(sides(first_page)) < 2)
        if len(sides(result)) != 1:
            return None
        [is_lower] = sides(result)
        known = [(row.key, value) for row in self._rows if (value := scale.of(row)) is not None]
        kept = {key for key, value in known if floor(value) != pivot and (value > pivot) == is_lower}
        if 2 * len(kept & result.keys) <= len(kept):
            return None
        at_pivot = {key for key, value in known if value == pivot}
        return Bound(box.name, scale, is_lower, at_pivot <= result.keys if at_pivot else is_lower and bool(box.options))

    def _probe_text(self, box: Box) -> Plan[None]:
        searched: dict[str, tuple[Row, str]] = {}
        for place in 0, -1:  # The box may be for the end of a value, as for a surname.
            samples = {field: sample for field in self._rows[0].texts if (sample := self._sample(field, box, place))}
            for field, (row, word) in list(samples.items())[:_MAX_FIELDS]:
                if (yield from self._finds(box, word, row)):
                    searched[field] = row, word
            if searched:
                break
        else:
            if box.kind not in _TYPED:  # It may search text that the list does not show.
                self.keyword_boxes.append(KeywordBox(box.name, list(samples)))
            return
        field, (row, word) = max(searched.items(), key=lambda item: len(item[1][1]))
        ignores_case = yield from self._finds(box, word.swapcase(), row)
        matches_parts = bool(word[2:]) and (yield from self._finds(box, word[1:], row))
        if not matches_parts and word[2:] and (yield from self._finds(box, word[:-1], row)):
            spell = str.lower if ignores_case or word.islower() else str.upper if word.isupper() else str.title
            self.splitters.append(PrefixSplitter(box.name, field, spell))
        else:
            words = [word for row in self._rows for field in searched for word in WORD.findall(row.texts[field])]
            takes_parts = matches_parts and len(set(words)) > _UNIQUE * len(words)
            self.keyword_boxes.append(KeywordBox(box.name, list(searched), takes_parts, ignores_case))

    def _sample(self, field: str, box: Box, place: int) -> tuple[Row, str] | None:
        """A row whose value in this field has a long word at this place, and that word."""
        texts = [(row, text) for row in self._rows if not is_web(text := row.texts.get(field, ""))]
        words = [(row, found[place]) for row, text in texts if (found := WORD.findall(text))]
        words = [(row, word) for row, word in words if box.kind not in _TYPED or word.isdecimal()]
        return max(words, key=lambda pair: min(len(pair[1]), 8), default=None)

    def _finds(self, box: Box, text: str, row: Row) -> Plan[bool]:
        """A box that the site ignores gives the same rows as before."""

        def is_ignored(result: SearchResult) -> bool:
            return any(text.lower() not in " ".join(row.texts.values()).lower() for row in result.rows) and all(
                row.key == other.key for row, other in zip(result.rows, self._rows, strict=False)
            )

        values = {**self._values, box.name: text}
        result = yield SearchRequest(values, lambda first: row.key not in first.keys and not is_ignored(first))
        return row.key in result.keys and not is_ignored(result)
