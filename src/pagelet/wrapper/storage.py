"""The wrapper file: JSON that a person can read, and that is checked whole before any of it is used."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

import msgspec
from msgspec import field

from pagelet.errors import WrapperError
from pagelet.option_names import command
from pagelet.page.data.documents import json_fault
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, Record, fields, walk
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.profile import Profile
from pagelet.wrapper.secret_references import SecretReferences
from pagelet.wrapper.stored_struct import Stored

FORMAT = 2
LARGEST = 20_000_000  # Bytes.


class WrapperFile(Stored, frozen=True, kw_only=True):
    """Everything that a wrapper file holds."""

    schema: str | None = field(default=None, name="$schema")  # Where an editor finds the JSON Schema.
    format: int
    entry: Entry = Entry()
    catalog: Catalog
    examples: tuple[Record, ...] = ()  # As they were given, so that a later round adds to them.
    profile: Profile = ()


class FileHeader(msgspec.Struct):
    format: int


def encode(blueprint: WrapperFile) -> bytes:
    """The file names a variable in place of each secret in the entry."""
    stored = msgspec.structs.replace(blueprint, entry=SecretReferences().entry(blueprint.entry))
    return msgspec.json.format(msgspec.json.encode(stored), indent=2) + b"\n"


def json_schema() -> bytes:
    """The file's JSON Schema, derived from the types that decode it."""
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A pagelet wrapper"}
    return msgspec.json.format(msgspec.json.encode(heading | msgspec.json.schema(WrapperFile)), indent=2) + b"\n"


def decode(source: bytes | str, name: str = "the wrapper") -> WrapperFile:
    try:
        version = msgspec.json.decode(source, type=FileHeader).format
        if version > FORMAT:
            raise WrapperError(f"its format is {version}, and this pagelet reads up to {FORMAT}. Upgrade pagelet")
        blueprint = msgspec.json.decode(_from_format_1(source) if version < FORMAT else source, type=WrapperFile)
        check(blueprint)
    except (msgspec.DecodeError, RecursionError) as error:
        fault = json_fault(source) or error
        raise WrapperError(
            f"{name} is damaged or is no wrapper: {fault}. Fix it, or run {command('learn')} again."
        ) from None
    except WrapperError as error:
        raise WrapperError(f"{name} cannot be used: {str(error).rstrip('.')}.") from None
    return blueprint


def _from_format_1(source: bytes | str) -> bytes:
    """Format 1 had a second copy of each template, and notes on which English phrases to disregard."""
    stored = msgspec.json.decode(source)
    with suppress(AttributeError, TypeError):  # Decoding names what is damaged.
        for key in ("result_frame", "detail_frame", "harmless"):
            stored.get("entry", {}).get("signs", {}).pop(key, None)
        for profile in stored.get("profile", ()):
            profile.pop("says_empty", None)
    return msgspec.json.encode(stored | {"format": FORMAT})


def load(path: str | PathLike[str]) -> WrapperFile:
    return decode(read_json_text(path, f"Make one with {command('learn')}"), str(path))


def read_json_text(path: str | PathLike[str], advice: str) -> str:
    """A JSON file's text, in whichever Unicode encoding an editor saved it."""
    from json import detect_encoding

    try:
        with Path(path).open("rb") as file:
            source = file.read(LARGEST + 1)
        if len(source) > LARGEST:
            raise WrapperError(f"{path} is larger than the limit of {LARGEST:,} bytes. {advice}.")
        return source.decode(detect_encoding(source))
    except OSError as error:
        raise WrapperError(f"cannot read {path}: {error.strerror}. {advice}.") from None
    except UnicodeDecodeError as error:
        raise WrapperError(f"{path} is not UTF-8 text at byte {error.start}. Save it as UTF-8.") from None


def check(blueprint: WrapperFile) -> None:
    """Raise `WrapperError` for faults that the struct types cannot express."""
    catalog = blueprint.catalog
    nodes = list(walk(catalog.children))
    for node in nodes:
        if not isinstance(node, Chain) and not node.rules:
            raise WrapperError(f"{'a fanout' if isinstance(node, Fanout) else repr(node.name)} has no rule")
    for children in (catalog.children, *(node.children for node in nodes if isinstance(node, List))):
        _check_names(children)
    if catalog.records and not any(isinstance(node, List) and node.name == catalog.records for node in nodes):
        raise WrapperError(f"it has no list named {catalog.records!r} to take the records from")
    if not any(isinstance(node, Element) for node in nodes):
        raise WrapperError("it has no field")
    Extractor(catalog)


def _check_names(nodes: tuple[Node, ...]) -> None:
    names = [node.name for node in fields(nodes)]
    if len(set(names)) < len(names):
        raise WrapperError(f"two fields are named {max(names, key=names.count)!r}")
