"""What one run of a watched search takes from the earlier ones, and leaves for the next."""

from collections import ChainMap
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pagelet.repository import Gap, Repository
from pagelet.repository.redaction import redacted_record, redacted_text
from pagelet.watching.search import Search
from pagelet.watching.stored_pages import StoredPages
from pagelet.web import Run
from pagelet.web.crawling.dupefilter import digest, identifier_of
from pagelet.web.crawling.scheduler import IsVolatile
from pagelet.web.secret_mask import SecretMask
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import changes_by_itself
from pagelet.wrapper.storage import WrapperFile


class Savings(NamedTuple):
    detail_pages: int = 0  # Records whose detail pages were not requested.
    not_modified: int = 0  # Requests that were answered with 304, and no page.


class Reuse:
    def __init__(self, search: Search, repository: Repository, started: datetime) -> None:
        self._search, self._started = search, started
        self._cache = repository.fetch_cache(search.name)
        self._pages = StoredPages(self._cache, SecretMask(search.blueprint.entry, search.settings, search.queries))
        self._details: dict[int, ChainMap[int, Record]] = {}  # By `_version`: this run's, and then the stored ones.
        last = repository.last_with_records(search.name)
        self._noisy = {*search.ignore, *(repository.run(last).noise if last else ())}
        self.is_new_only = search.is_new_only and last is not None
        self._known = repository.known_without_gaps(search.name) if self.is_new_only else []

    def apply_to(self, run: Run) -> None:
        search, catalog, version = self._search, run.blueprint.catalog, _version(run.blueprint)
        if version not in self._details:
            stored = self._cache.details(catalog, version, self._started - search.reread) if search.reread else {}
            self._details[version] = ChainMap({}, stored)
        run.known_details = self._details[version]
        run.is_volatile = self._is_volatile
        run.cache = self._pages if search.is_conditional else None
        # A member's page may have other secrets beside those that are recognised.
        if not (run.blueprint.entry.login or search.settings.cookies or search.settings.headers):
            self._pages.blank_secrets_for(catalog)
        run.is_known = _KnownRecords(self._known, identifier_of(catalog), self._is_volatile) if self._known else None

    def _is_volatile(self, name: str, value: object) -> bool:
        if value is None or isinstance(value, list):  # It may be still to come from a detail page.
            return False
        return name in self._noisy or (isinstance(value, str) and changes_by_itself(name, value))

    def store(self, blueprint: WrapperFile, records: Sequence[Record] | None, gaps: Sequence[Gap]) -> Savings:
        """A page that may be why the run failed or is partial is dropped, so that no 304 can bring it back."""
        cache, pages, version = self._cache, self._pages, _version(blueprint)
        pages.flush()
        if records is None:
            cache.drop_pages(pages.asked)
            return Savings()
        urls = {redacted_text(record["_url"]) for record in records}
        is_whole = not self.is_new_only and all(gap.kind != "page" for gap in gaps)
        cache.drop_pages(cache.page_urls() - pages.asked - urls if is_whole else ())
        cache.drop_pages(pages.outdated | {gap.url for gap in gaps if gap.url and gap.kind != "limit"})
        seen, stored = self._details[version].maps
        cache.drop_details(seen, None if is_whole else urls)
        cache.put_details({key: record for key, record in seen.items() if key not in stored}, version, self._started)
        return Savings(len(seen.keys() & stored.keys()), pages.not_modified)


def _version(blueprint: WrapperFile) -> int:
    """Values are reused only with the rules that read them, and for the user who saw them."""
    return digest((blueprint.catalog, blueprint.entry.login, blueprint.entry.browser_details))


class _KnownRecords:
    """Recognises a record on its result page: by its identifier if that is there, or else by all that is."""

    def __init__(self, records: Sequence[Record], identifier: str | None, is_volatile: IsVolatile) -> None:
        self._records, self._identifier, self._is_volatile = records, identifier or "", is_volatile
        self._digests: dict[tuple[str, ...], set[int]] = {}

    def __call__(self, record: Record, has_own_page: bool) -> bool:
        shown = (name for name, value in record.items() if value is not None and not isinstance(value, list))
        names = (
            *(name for name in shown if name[0] != "_" and not self._is_volatile(name, record[name])),
            *["_url"] * has_own_page,
        )
        if record.get(self._identifier):
            names = (self._identifier,)
        if names not in self._digests:
            self._digests[names] = {_digest(known, names) for known in self._records}
        return bool(names) and _digest(redacted_record(record), names) in self._digests[names]


def _digest(record: Record, names: Sequence[str]) -> int:
    return digest([str(record.get(name)) for name in names])
