"""The `Wrapper` class. Its methods import what they need when called, so that loading and extracting start quickly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from pagelet.api.arguments import PagesOrSources, Sources, as_page, pages_or_sources
from pagelet.api.notebook import RecordList, catalog_table, records_table
from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.page import Page
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import WrapperFile

if TYPE_CHECKING:
    from pagelet.api.crawling import Crawl
    from pagelet.api.site import Queries, SiteOptions
    from pagelet.learning.cotesting import Doubt
    from pagelet.maintenance.verification import Health
    from pagelet.teaching.explain_site import PageExplanation
    from pagelet.wrapper.explain import Explanation


class Wrapper:
    """A site's fields with their rules, and the entry that leads to its first result page.

    `doubts`, `notes` and `preview` (the records of the pages that were read) come from learning and are not saved.
    `path` is the file that the wrapper was last loaded from or saved to.
    """

    def __init__(
        self,
        blueprint: WrapperFile,
        doubts: Sequence[Doubt] = (),
        notes: Sequence[str] = (),
        preview: Sequence[Record] = (),
    ) -> None:
        self.blueprint = blueprint
        self.doubts = doubts
        self.notes = notes
        self.preview = RecordList(preview)
        self.path: Path | None = None
        self._extractor = Extractor(blueprint.catalog)

    def __reduce__(self) -> tuple[Any, ...]:
        return Wrapper, (self.blueprint,)

    def __str__(self) -> str:
        from pagelet.wrapper.tree_view import draw

        return "\n".join("".join(text for text, _ in line) for line in draw(self.blueprint.catalog))

    def _repr_html_(self) -> str:
        return catalog_table(self.blueprint.catalog) + (records_table(self.preview, None) if self.preview else "")

    def extract(self, page: Page) -> RecordList:
        """The records on this page alone, with no network. Fields behind links are None."""
        return RecordList(self._extractor.extract(self._extractor.view_of(as_page(page))))

    def crawl(
        self,
        sources: Sources = (),
        *,
        all: bool = False,
        queries: Queries = (),
        journal: FilePath | None = None,
        resume: bool = False,
        download: str | Sequence[str] = (),
        into: FilePath | None = None,
        **options: Unpack[SiteOptions],
    ) -> Crawl:
        """Every record, through chain and fanout, for `for` or `async for`. Afterwards, see `run.report.complete`.

        With no sources it starts where learning did. It searches once for each of the `queries`. Progress is kept in
        the file `journal` until the run is complete, and `resume` continues from it. With `resume` alone, the journal
        is beside the wrapper's file. The files that the fields in `download` link to are saved in the folder `into`.
        With `all`, it makes as many searches as it takes to cover the form.
        """
        from pagelet.api.crawling import Crawl
        from pagelet.api.site import Site, pinned_controls

        if resume and journal is None and self.path:
            journal = f"{self.path}.journal"
        site = Site.of(sources, options, self.blueprint.entry)
        run = Crawl(site.applied_to(self.blueprint), site.settings, queries, journal, resume)
        run.pinned = pinned_controls(all, options)
        return run.downloading(download, into)

    def check(self, pages: PagesOrSources | None = None, **options: Unpack[SiteOptions]) -> Health:
        """Whether the wrapper still fits: see `ok`, and else `problems`.

        Pages are checked with no network. From sources, or with no argument from where learning started, it reads
        the first result pages and a few detail pages.
        """
        from pagelet.api.check_and_explain import verify

        return verify(self.blueprint, pages, **options).health

    def accept(self, pages: PagesOrSources | None = None, **options: Unpack[SiteOptions]) -> Wrapper:
        """A new wrapper whose profile is made from the pages that `check` reads. Use it when their values are right."""
        from pagelet.api.check_and_explain import verify

        return Wrapper(verify(self.blueprint, pages, **options).accepted())

    @overload
    def explain(self, page: Page, field: str | None = None) -> list[Explanation]: ...

    @overload
    def explain(
        self,
        page: FilePath | None = None,
        field: str | None = None,
        *,
        record: int | None = None,
        **options: Unpack[SiteOptions],
    ) -> list[PageExplanation]: ...

    def explain(
        self,
        page: Page | FilePath | None = None,
        field: str | None = None,
        *,
        record: int | None = None,
        **options: Unpack[SiteOptions],
    ) -> list[Explanation] | list[PageExplanation]:
        """For each field of each record on the page: which rule fired and where, or which landmark was not found.

        A source, or with None the page where learning started, is fetched, and the explanations are grouped by page.
        Links are then followed for the `record` of that number, or for a `field` that is behind them.
        """
        from pagelet.wrapper.explain import explain

        given = pages_or_sources(page, options if record is None else {"record": record})
        if not isinstance(given, list):
            return explain(self.blueprint.catalog, as_page(page), field)
        from pagelet.api.check_and_explain import explain_sources

        return explain_sources(self.blueprint, given, field, record, options)

    def drop(self, *fields: str) -> Wrapper:
        """A new wrapper without these fields. A nested list's field is named as in `reviews.author`."""
        from pagelet.teaching.edit_fields import with_edited_fields

        if not all(isinstance(field, str) for field in fields):
            raise UsageError("Give each field's name as an argument, as in wrapper.drop('image', 'link').")
        return Wrapper(with_edited_fields(self.blueprint, fields, {}))

    def rename(self, names: Mapping[str, str]) -> Wrapper:
        """A new wrapper whose fields are renamed from the keys of `names` to its values."""
        from pagelet.teaching.edit_fields import with_edited_fields

        if not isinstance(names, Mapping):
            raise UsageError("Give a dict of old and new names, as in wrapper.rename({'text': 'dealer'}).")
        return Wrapper(with_edited_fields(self.blueprint, (), names))

    def save(self, path: FilePath) -> None:
        """Write the wrapper as JSON. The path `-` is standard output."""
        from pagelet.formats import replacing

        with replacing(path) as file:
            file.write(storage.encode(self.blueprint))
        self.path = self.path if path == "-" else Path(path)

    def save_over(self, path: FilePath) -> Path:
        """Save in place of an older wrapper, which is kept beside it. Returns the older one's new path."""
        from pagelet.formats import replacing

        file = Path(path)
        names = (file.with_name(f"{file.stem}.old{number if number > 1 else ''}{file.suffix}") for number in count(1))
        backup = next(name for name in names if not name.exists())
        with replacing(backup) as stream:
            stream.write(storage.read_json_text(file, "Check the path").encode())
        self.save(file)
        return backup


def load(path: FilePath) -> Wrapper:
    """Read a wrapper file. It is data: loading it runs no code."""
    wrapper = Wrapper(storage.load(path))
    wrapper.path = Path(path)
    return wrapper
