"""Marks where one field's known values stand on the new pages, and notes which are gone or look outdated."""

import re
from collections.abc import Sequence

from pagelet.learning.examples import Mark
from pagelet.learning.occurrences import occurrences
from pagelet.maintenance.repair.known_records import Sample, known_values
from pagelet.maintenance.repair.locate_fields import FieldLocator
from pagelet.maintenance.verification.value_display import ValueDisplay
from pagelet.rules import Span
from pagelet.wrapper.output_schema import text_of

FIRST_EXAMPLES = 3
MAX_OCCURRENCES = 6  # Of a known value, that are examined.

_ORIGIN = re.compile(r"^https?://[^/]+")

Marks = dict[Sample, tuple[Mark, ...]]


class KnownValues:
    def __init__(self, locator: FieldLocator, samples: Sequence[Sample]) -> None:
        self._locator, self._node, self._profile = locator, locator.node, locator.profile
        self._samples = samples
        known = {sample: values for sample in samples if (values := known_values(self._node, sample.known)) is not None}
        known |= {sample: [value] for sample, value in self._current_values().items() if not known.get(sample)}
        self.with_values = [sample for sample, values in known.items() if values]
        # A known value that is no longer on its page has changed, and says nothing.
        on_page = {sample: marks for sample in self.with_values if (marks := self._marks(sample, known[sample]))}
        # If most have, the site may have dropped the field.
        self.are_gone = len(self.with_values) >= max(FIRST_EXAMPLES, 2 * len(on_page) + 1)
        # One that is displayed as outdated is no proof. What has plainly replaced it is marked instead.
        self.doubted = {
            sample: displays for sample, marks in on_page.items() if (displays := self._doubts(sample, marks))
        }
        self.marks: Marks = {
            sample: current
            for sample, marks in on_page.items()
            if (current := self._successor(self.doubted[sample]) if sample in self.doubted else marks)
        }
        self.absent = [sample for sample, values in known.items() if not values]

    @property
    def are_stable(self) -> bool:
        """Whether most known values are still on their pages, so that they are not there by chance."""
        return 0 < len(self.with_values) <= 2 * sum(map(bool, self.marks.values()))

    def _current_values(self) -> dict[Sample, str]:
        """If the old rules read some values that have been replaced: the replacements, and their other values."""
        kept, replaced = {}, {}
        for sample in self._samples if self._locator.expected.is_amount else ():
            for hit in self._node.hits(sample.parent.page, sample.parent.span)[:1]:
                display = sample.display_of(hit.span, hit.value)
                if marks := self._successor([display]):
                    replaced[sample] = marks[0].text
                elif not display.is_unusual(self._profile) and not self._locator.expected.is_odd(hit.value):
                    kept[sample] = hit.value
        return kept | replaced if replaced else {}

    def _marks(self, sample: Sample, values: list[str]) -> tuple[Mark, ...]:
        conversion = getattr(self._node.definition, "conversion", None)
        if conversion and conversion.type != "url":
            texts = (hit.value for _, _, hits in self._locator.readings(sample) for hit in hits)
            spellings = {text_of(conversion.apply(text)): text for text in texts if _may_spell(text, values)}
            values = [spellings.get(value, value) for value in values]
        if self._node.is_link and not occurrences(sample.parent, Mark(values[0])):  # The site may be a saved copy.
            values = [sample.parent.page.absolute(_ORIGIN.sub("", value)) for value in values]
        marks = tuple(map(Mark, values if self._node.repeated else values[:1]))
        return marks if all(occurrences(sample.parent, mark) for mark in marks) else ()

    def _doubts(self, sample: Sample, marks: tuple[Mark, ...]) -> list[ValueDisplay]:
        """How a known value is displayed, if that is unusual wherever the page has it as text."""
        places = [place for place in occurrences(sample.parent, marks[0]) if place.runs][:MAX_OCCURRENCES]
        displays = [sample.display_of(Span(-1, place.start, place.end), marks[0].text) for place in places]
        return displays if all(display.is_unusual(self._profile) for display in displays) else []

    def _successor(self, displays: list[ValueDisplay]) -> tuple[Mark, ...]:
        """A profile of format 1 does not say whether the field is the struck-out value itself."""
        rivals = [
            display.successor for display in displays if display.is_withdrawn(self._profile) and display.successor
        ]
        if self._node.repeated or not self._profile.displays or len({rival.text for rival in rivals}) != 1:
            return ()
        return (Mark(rivals[0].text, rivals[0].runs[0].start),)


def _may_spell(text: str, typed: list[str]) -> bool:
    """Converting is slow, and a number or date keeps its last digit however it is written."""
    return len(text) < 60 and any(value.rstrip("0.")[-1:] in text for value in typed) and any(map(str.isdigit, text))
