"""Saves the files that records link to, and gives each record their paths."""

import asyncio
import mimetypes
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.message import Message
from hashlib import blake2b
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.web.crawling.fanout import skip_for
from pagelet.web.crawling.report import Report
from pagelet.web.errors import FetchError
from pagelet.web.event_loop import cancel_all
from pagelet.web.http.conditional import conditions_for
from pagelet.web.http.download import Download, saving_in
from pagelet.web.offline.saved_pages import is_page_name
from pagelet.web.scope import require_web
from pagelet.web.session import Session
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Field, as_list, unknown_field

INDEX = ".pagelet-files.jsonl"
_AT_ONCE = 64  # Files that wait for the host's throttle.
_STEM_BYTES = 100
_NAME = re.compile(r"(?s)(.*?)((?:\.tar)?\.[A-Za-z0-9]{1,8})?")
_HTML = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b")


class _SavedFile(msgspec.Struct):
    key: str  # The digest of its URL.
    name: str
    size: int
    conditions: dict[str, str]


def with_file_fields(shape: Field, names: Sequence[str], prefix: str = "") -> Field:
    """The shape with FIELD_file after each named field."""
    if not prefix and (unknown := set(names) - set(_value_fields(shape))):
        raise unknown_field(min(unknown), list(_value_fields(shape)))
    fields = []
    for field in shape.fields:
        fields.append(with_file_fields(field, names, f"{prefix}{field.name}.") if field.fields else field)
        if prefix + field.name in names:
            fields.append(Field(name=f"{field.name}_file", repeated=field.repeated))
            if any(other.name == fields[-1].name for other in shape.fields):
                raise UsageError(f"The files' paths need the name {fields[-1].name!r}. Rename the field that has it.")
    return replace(shape, fields=tuple(fields))


def _value_fields(shape: Field, prefix: str = "") -> Iterator[str]:
    for field in shape.fields:
        yield from _value_fields(field, f"{prefix}{field.name}.") if field.fields else [prefix + field.name]


class Downloader:
    def __init__(self, session: Session, report: Report, fields: Sequence[str], folder: Path) -> None:
        self._session, self._report, self._fields, self._folder = session, report, fields, folder
        self._paths: dict[str, str | None] = {}  # By URL, which this run fetches once. None if it failed.
        self._earlier: dict[str, _SavedFile] = {}
        self._slots = asyncio.Semaphore(_AT_ONCE)
        with saving_in(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for line in (folder / INDEX).read_bytes().splitlines() if (folder / INDEX).exists() else ():
                with suppress(msgspec.DecodeError):  # A killed run may leave half a line.
                    saved = msgspec.json.decode(line, type=_SavedFile)
                    self._earlier[saved.key] = saved

    async def with_files(self, records: Sequence[Record]) -> list[Record]:
        wanted: dict[str, str] = {}
        for record in records:
            self._with_paths(record, wanted, record["_url"])
        tasks = [asyncio.create_task(self._try(url, referrer)) for url, referrer in wanted.items()]
        try:
            await asyncio.gather(*tasks)
        finally:
            await cancel_all(tasks)
        done = [self._with_paths(record, wanted, "") for record in records]
        self._report.filled.update(f"{name}_file" for name in self._fields for row in done if row.get(f"{name}_file"))
        return done

    def _with_paths(self, item: Record, wanted: dict[str, str], referrer: str, prefix: str = "") -> Record:
        """A copy with the paths that are known. The other URLs go into `wanted`."""
        copy: Record = {}
        for name, value in item.items():
            copy[name] = value
            if prefix + name in self._fields:
                urls = [str(url).partition("#")[0] for url in as_list(value)]
                wanted |= {url: referrer for url in urls if url not in self._paths}
                paths = [self._paths.get(url) for url in urls]
                copy[f"{name}_file"] = paths if isinstance(value, list) else next(iter(paths), None)
            elif value and isinstance(value, list) and isinstance(value[0], dict):
                copy[name] = [self._with_paths(inner, wanted, referrer, f"{prefix}{name}.") for inner in value]
        return copy

    async def _try(self, url: str, referrer: str) -> None:
        try:
            async with self._slots:
                self._paths[url] = str(self._folder / await self._save(url, referrer))
        except FetchError as error:
            self._paths[url] = None
            self._report.skipped.append(skip_for(error, url))

    async def _save(self, url: str, referrer: str) -> str:
        require_web(url)
        key = blake2b(url.encode(errors="replace"), digest_size=8).hexdigest()
        earlier = self._earlier.get(key)
        download = Download(self._folder, earlier.conditions if earlier and self._is_intact(earlier) else {})
        try:
            await self._session.download(url, referrer, download)
            if earlier and download.is_unchanged:
                self._report.unchanged_files += 1
                return earlier.name
            name = _file_name(url, self._session.mask.masked(dict(download.headers)), key)
            if _HTML.match(download.head) and mimetypes.guess_type(name)[0] and not is_page_name(name):
                raise FetchError(url, "the site sent a web page in place of the file", "Open it in a browser.")
            download.save_as(self._folder / name)
        finally:
            download.discard()
        with saving_in(self._folder), (self._folder / INDEX).open("ab") as index:
            saved = _SavedFile(key, name, (self._folder / name).stat().st_size, conditions_for(download.headers))
            if saved != earlier:
                index.write(msgspec.json.encode(saved) + b"\n")
        self._report.files += 1
        return name

    def _is_intact(self, saved: _SavedFile) -> bool:
        path = self._folder / saved.name
        return path.name == saved.name and path.is_file() and path.stat().st_size == saved.size


def _file_name(url: str, headers: dict[str, str], key: str) -> str:
    """Only letters and digits are taken from the site. The URL's digest keeps equal names apart."""
    message = Message()
    for header, value in headers.items():
        message[header] = value.encode(errors="replace").decode()
    suggested = message.get_filename() or unquote(urlsplit(url).path)
    parts = _NAME.fullmatch(re.split(r"[/\\]", suggested)[-1])
    assert parts is not None
    stem = re.sub(r"\W+", "-", parts[1]).strip("-").encode()[:_STEM_BYTES].decode(errors="ignore")
    by_type = mimetypes.guess_extension(message.get_content_type()) if "Content-Type" in message else None
    # The ending of a script, as in get.php, says nothing about the file that it sends.
    is_known = parts[2] and (message.get_filename() or not is_page_name(f"a{parts[2]}"))
    return f"{stem or 'file'}-{key}{parts[2] if is_known else by_type or ''}"
