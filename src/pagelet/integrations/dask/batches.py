"""Splits the sources into batches. A batch is one task, and gives one part of the output."""

import glob
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pagelet.errors import UsageError
from pagelet.integrations.dask.locations import Location, reporting
from pagelet.page.urls import is_web
from pagelet.web import Query, Settings
from pagelet.web.entry_secrets import storable
from pagelet.web.offline.saved_pages import STDIN, is_archive, is_ignored_folder, is_source
from pagelet.web.scope import host_of
from pagelet.web.secret_mask import SecretMask
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, walk
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.storage import WrapperFile

PAGES, BYTES, SEARCHES = 1_000, 16_000_000, 10  # In a batch.
MAX_SENT = 1_000_000_000  # Bytes of one batch that may travel from this machine.


class OfflineBatch(NamedTuple):
    """An archive, or some pages of a folder."""

    location: Location
    root: str  # The archive or the folder.
    files: dict[str, int]  # With their sizes.

    @property
    def name(self) -> str:
        """What a message calls it."""
        first = next(iter(self.files))
        first = self.location.fs.unstrip_protocol(first) if self.location.is_shared else first
        return first if len(self.files) == 1 else f"{first} and the {len(self.files) - 1:,} files after it"


class LiveBatch(NamedTuple):
    """Searches or URLs on the web. Batches of one host group never run at once, so a host's pace holds."""

    host_group: str
    sources: Sequence[str]
    queries: Sequence[Query]

    @property
    def name(self) -> str:
        mask = SecretMask(Entry(sources=(storable(self.sources[0]),)), Settings(), self.queries)
        tags = " / ".join(query.tag for query in mask.queries)
        return mask.entry.sources[0] + (f" for {tags}" if tags else "")


Batch = OfflineBatch | LiveBatch


def batches_of(blueprint: WrapperFile, settings: Settings, queries: Sequence[Query], size: int | None) -> list[Batch]:
    """`size` is the most pages, or searches, in one."""
    sources = blueprint.entry.sources
    if not sources or STDIN in sources:
        raise UsageError("A cluster needs sources that it can reach. Give WARC files, folders or URLs.")
    saved = [source for source in sources if not is_web(source)]
    if saved and queries:
        raise UsageError(f"Queries need a site's search form, and {saved[0]} is saved. Give a URL.")
    shares_hosts = bool(blueprint.entry.hosts or blueprint.entry.login_url or settings.allow_hosts)
    return [
        *_live_batches(list(filter(is_web, sources)), queries, size or SEARCHES, shares_hosts),
        *_offline_batches(saved, None if _follows_links(blueprint.catalog) else size or PAGES),
    ]


def _live_batches(
    sources: Sequence[str], queries: Sequence[Query], size: int, shares_hosts: bool
) -> Iterator[LiveBatch]:
    host_groups: dict[str, list[str]] = {}
    for source in dict.fromkeys(sources):
        host_groups.setdefault("" if shares_hosts else host_of(source), []).append(source)
    for host_group, own in host_groups.items():
        for at in range(0, len(queries or own), size):
            yield LiveBatch(host_group, own if queries else own[at : at + size], queries[at : at + size])


def _follows_links(catalog: Catalog) -> bool:
    """A record may then need any page of its folder, which therefore stays together."""
    return any(
        isinstance(node, Fanout) or (isinstance(node, Chain) and not catalog.records) for node in walk(catalog.children)
    )


def _offline_batches(sources: Iterable[str], size: int | None) -> Iterator[OfflineBatch]:
    groups: dict[tuple[Any, str], OfflineBatch] = {}
    known: set[tuple[Any, str]] = set()
    for location in map(Location, sources):
        with reporting("read", location.name):
            files = list(_files(location))
        if not files:
            raise UsageError(f"There are no pages or WARC files at {location.name}. Check the path.")
        for folder, path, length in files:
            if (location.fs, path) not in known:
                known.add((location.fs, path))
                root = path if is_archive(path) else folder
                groups.setdefault((location.fs, root), OfflineBatch(location, root, {})).files[path] = length
    for group in groups.values():
        for batch in _split_batch(group, size) if size else [group]:
            if not batch.location.is_shared and sum(batch.files.values()) > MAX_SENT:
                advice = "Put it where the workers can read it, and give its URL, such as s3://… or file://…."
                raise UsageError(f"{batch.root} has over {MAX_SENT:,} bytes that would travel at once. {advice}")
            yield batch


def _files(location: Location) -> Iterator[tuple[str, str, int]]:
    """Each page or archive, with the folder that it counts to and its size."""
    fs = location.fs
    is_pattern = glob.has_magic(location.path) and not fs.exists(location.path)
    for match in fs.glob(location.path) if is_pattern else [location.path]:
        if fs.isfile(match):
            if not is_pattern or is_source(match):
                yield posixpath.dirname(match), match, fs.size(match)
            continue
        for path, info in sorted(fs.find(match, detail=True).items()):
            *folders, name = posixpath.relpath(path, match).split("/")
            is_hidden = name.startswith(".") or any(map(is_ignored_folder, folders))
            if not is_hidden and ("." not in name or is_source(name)):
                yield match, path, info["size"]


def _split_batch(group: OfflineBatch, size: int) -> Iterator[OfflineBatch]:
    files: dict[str, int] = {}
    total = 0
    for path, length in group.files.items():
        if len(files) == size or (files and total + length > BYTES):
            yield group._replace(files=files)
            files, total = {}, 0
        files[path] = length
        total += length
    yield group._replace(files=files)
