"""What learning found out about a site's pages, beyond the profile of those that have records.

Pages may be private, so their text is stored as digests.
"""

from pagelet.wrapper.profile import Count
from pagelet.wrapper.stored_struct import Stored


class SiteMarkers(Stored, frozen=True, kw_only=True):
    total: str | None = None  # The words around the stated total: "# - # of {total}", where # is any number.
    page_size: Count = 0  # The records on a full result page, if one was seen.
    no_results: str | None = None  # The words that only a search with no results shows. None if none was seen.
    rotating_lines: Count = 0  # How many lines of that page differ from one request to the next, as a tip does.
    static_text: str = ""  # The lines on the home page and on other searches, which say nothing about this one.
    result_text: str = ""  # The lines around the records on the result pages.
    home: tuple[str, ...] = ()  # Markup fragments that only the home page has.
    listed_field: str | None = None  # A field of the results whose value the first fanout's page shows too.
    verbatim_fields: tuple[str, ...] = ()  # Those that every such page showed word for word, the most varied first.
