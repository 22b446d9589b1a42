"""Fetches the sources' own pages, and lists their forms."""

from collections.abc import Iterator
from typing import Unpack

from pagelet.api.arguments import Sources, as_page, pages_or_sources
from pagelet.api.site import Site, SiteOptions
from pagelet.file_path import FilePath
from pagelet.page import Page
from pagelet.page.forms.form import Form, forms_and_loose_controls
from pagelet.web import Report, Session
from pagelet.web.first_pages import pages_of


class FetchedPages:
    """Iterate over it for the pages. One that cannot be fetched goes into `report.skipped`, unless all do."""

    def __init__(self, site: Site) -> None:
        self.report = Report()
        self._session = Session(site.entry, site.settings)

    def __iter__(self) -> Iterator[Page]:
        return pages_of(self._session, self.report)

    @property
    def count(self) -> int:
        """How many pages the sources have. It is known once iteration has begun."""
        return len(self._session.starts)


def fetch(sources: Sources, **options: Unpack[SiteOptions]) -> FetchedPages:
    """The page of each URL, through the login and the form, and each saved page. It follows no link."""
    return FetchedPages(Site.of(sources, options))


def forms(page: Page | FilePath, **options: Unpack[SiteOptions]) -> list[Form]:
    """The forms of a page or a source. Controls that are in no form come last, if any of them takes a value."""
    given = pages_or_sources(page, options)
    if isinstance(given, list):
        page = Site.of(given, options).run(lambda session: session.open(session.starts[0]))
    *found, loose = forms_and_loose_controls(as_page(page))
    return [*found, loose] if any(not (control.is_button or control.is_tick) for control in loose.controls) else found
