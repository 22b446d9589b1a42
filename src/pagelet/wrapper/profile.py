"""What a site's pages and values looked like when its wrapper was made (Lerman, Minton and Knoblock 2003).

Pages may be private, so their values and phrases are kept as digests. Only labels and markup are spelled out.
"""

from typing import Annotated

from msgspec import Meta, field

from pagelet.wrapper.stored_struct import Stored

Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Counts = dict[str, Count]


class FieldProfile(Stored, frozen=True, kw_only=True):
    """Statistics of one field, link or list, over the pages or items that could contain it."""

    seen: Count  # The number of those pages or items.
    filled: Count = 0  # The number in which it had a value.
    lengths: tuple[Count, Count] = (0, 0)  # The least and the most characters of a value.
    patterns: Counts = field(default_factory=dict)  # "$9" is a price, "9 a" a number and words.
    label: str | None = None  # The text that usually precedes it.
    heading: str | None = None  # The heading of its column in a table.
    holders: Counts = field(default_factory=dict)  # The start tag that contains it, with its classes.
    leads: Counts = field(default_factory=dict)  # The tags before that.
    tails: Counts = field(default_factory=dict)  # The tags after it.
    nestings: tuple[str, ...] = ()  # The nesting of the markup around a few of its values.
    displays: Counts = field(default_factory=dict)  # How it is shown: plain, struck out, hidden or beside a rival.
    vocabulary: str = ""  # Digests of some of its values.

    def __post_init__(self) -> None:
        if self.filled > self.seen or (self.patterns and not self.filled):
            raise ValueError("`filled` does not agree with `seen` and `patterns`")


class PageProfile(Stored, frozen=True, kw_only=True):
    """The profile of one page type: the result pages, or the detail pages of one fanout."""

    seen: Count = 0
    frame: tuple[str, ...] = ()  # The template: markup fragments that each page had once.
    record_frame: tuple[str, ...] = ()  # Markup fragments that each record had, and the rest of the page had not.
    phrases: str = ""  # Digests of the template's text, which survives a change of markup.
    names: str = ""  # Digests of all the classes and ids in the records, to detect new ones.
    accepted: str = ""  # Digests of the structure of blocks and texts that the user said are no record or value.
    size: Count = 0  # Characters of text on the shortest page.
    bare: Count = 0  # Characters of text outside the records: the size of an empty result.
    record: Count = 0  # Characters of text in a record.
    closing: str = ""  # The end tag that closed each page, as in "</html".
    fields: dict[str, FieldProfile] = field(default_factory=dict)  # By path, as in "record.price".


Profile = tuple[PageProfile, ...]
"""The first pages, then those behind each fanout in catalog order. Empty if the wrapper was never profiled."""
