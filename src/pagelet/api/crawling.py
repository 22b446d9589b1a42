"""A crawl as programs use it: with its schema, the clean-up of its journal, and a table for notebooks."""

import dataclasses
from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from contextlib import aclosing, closing, contextmanager
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from pagelet import formats
from pagelet.api.arguments import as_names
from pagelet.api.notebook import MAX_ROWS, records_table
from pagelet.api.site import Queries, as_queries
from pagelet.errors import PageletError, UsageError
from pagelet.file_path import FilePath
from pagelet.option_names import option
from pagelet.page.urls import is_web
from pagelet.web import Run, Settings
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema, schema_of
from pagelet.wrapper.storage import WrapperFile


class Crawl(Run):
    """A run of a wrapper. Iterate over it, sync or async, or `write` it. Then `report` says if it is complete."""

    def __init__(
        self, blueprint: WrapperFile, settings: Settings, queries: Queries, journal: FilePath | None, resume: bool
    ) -> None:
        if resume and journal is None:
            raise UsageError("`resume` needs a file to keep the progress in. Name it with `journal`.")
        self._schema = schema_of(blueprint.catalog)
        self._first_records: list[Record] | None = None
        super().__init__(blueprint, settings, as_queries(queries), Path(journal) if journal else None, resume)

    def downloading(self, fields: str | Sequence[str], folder: FilePath | None) -> Self:
        if bool(fields) != bool(folder):
            raise UsageError(f"Give both {option('download')}, a field with links, and {option('into')}, a folder.")
        if folder:
            from pagelet.web.crawling.downloads import with_file_fields

            if not any(map(is_web, self.blueprint.entry.sources)):
                raise UsageError(f"Saved pages never lead to the network, so {option('download')} needs a URL.")
            self._schema = replace(self._schema, record=with_file_fields(self._schema.record, as_names(fields)))
            self.downloads = as_names(fields), Path(folder).expanduser()
        return self

    @property
    def schema(self) -> Schema:
        return self._schema.with_query(bool(self.queries))

    def __iter__(self) -> Generator[Record, None, None]:
        with self._cleaning_journal(), closing(super().__iter__()) as records:
            yield from records

    async def __aiter__(self) -> AsyncGenerator[Record, None]:
        first = self._first_records = []
        with self._cleaning_journal():
            async with aclosing(super().__aiter__()) as records:
                async for record in records:
                    if len(first) < MAX_ROWS:
                        first.append(record)
                    yield record

    def write(self, path: FilePath | None, format: str | None = None) -> None:
        """Run it into a file, or with None to standard output. The journal is kept until the file is whole."""
        with self._cleaning_journal(), closing(self.batches()) as batches:
            formats.write_records(batches, path, format, self.schema, lambda: self.report.reasons)

    def _repr_html_(self) -> str:
        if self._first_records is not None:
            remark = "" if self.report.complete else f"The run is partial: {self.report.reasons[0]}"
            return records_table(self._first_records, self.report.records, remark)
        limit = min(self.settings.max_records or MAX_ROWS, MAX_ROWS)
        settings = dataclasses.replace(self.settings, max_records=limit, warc=None)
        try:
            records = list(Run(self.blueprint, settings, self.queries, None, False))
        except PageletError as error:
            return records_table([], 0, str(error))
        return records_table(records, None, "This is a preview. Iterate over the run for all of them.")

    def batches(self) -> Generator[list[Record], None, None]:
        first = self._first_records = []
        with closing(super().batches()) as batches:
            for batch in batches:
                first += batch[: MAX_ROWS - len(first)]
                yield batch

    @contextmanager
    def _cleaning_journal(self) -> Iterator[None]:
        """However the run ends, the journal is kept only if there is something to resume."""
        is_new = self.journal is not None and not self.journal.exists()
        try:
            yield
        finally:
            if self.journal and ((is_new and not self.report.pages) or self.report.health.needs_repair):
                self.journal.unlink(missing_ok=True)
        if self.journal and self.report.complete:
            self.journal.unlink(missing_ok=True)
