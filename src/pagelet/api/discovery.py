"""Making wrappers with no examples."""

from collections.abc import Iterable

from pagelet.api.wrapper import Wrapper
from pagelet.discovery.discover import MOST_PAGES, Discoverer, PagesAre
from pagelet.errors import UsageError
from pagelet.learning.field_options import FieldOptions, apply_field_options
from pagelet.maintenance.verification import profiled
from pagelet.page import Page
from pagelet.page.outline import Outline
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import FORMAT, WrapperFile


def discover(pages: Page | Iterable[Page], *, choice: int | None = None, pages_are: PagesAre | None = None) -> Wrapper:
    """Find the records on pages of one kind, with no network: their main list, or the one record that each shows.

    The wrapper's `notes` offer the runner-up lists, and `choice=2` takes the first of those.
    """
    sample = _sample(pages)
    found = Discoverer([Outline(page) for page in sample]).find(choice, pages_are)
    extractor = Extractor(found.catalog)
    catalog, notes = apply_field_options(
        found.catalog, [record for page in sample for record in extractor.extract(page)], FieldOptions()
    )
    entry = Entry(sources=(sample[0].url,) if sample[0].url else ())
    blueprint = profiled(WrapperFile(format=FORMAT, entry=entry, catalog=catalog), sample)
    return Wrapper(blueprint, notes=[*notes, *found.notes])


def _sample(given: Page | Iterable[Page]) -> list[Page]:
    """The first few that differ. In two copies of a page, everything would seem to be template."""
    pages: dict[bytes, Page] = {}
    for page in [given] if isinstance(given, Page) else given:
        if not isinstance(page, Page):
            raise UsageError(f"discover takes pages, not {page!r:.60}. Make each with pagelet.Page(body, url).")
        page.require_text()
        pages.setdefault(page.data, page)
        if len(pages) == MOST_PAGES:
            break
    if not pages:
        raise UsageError("there is no page to discover records on. Give at least one.")
    return list(pages.values())
