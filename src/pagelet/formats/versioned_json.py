"""JSON files that state their format version, such as templates and summaries."""

from pathlib import Path
from typing import TypeVar

import msgspec
from frostwork.encoding import decode, detect_encoding

from pagelet.formats.writer_base import FormatError
from pagelet.page.data.documents import json_fault
from pagelet.wrapper.storage import FileHeader

T = TypeVar("T")


def encode_versioned(stored: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(stored)) + b"\n"


def read_versioned(path: Path, kind: type[T], version: int, what: str, advice: str) -> T:
    """`what` the file should hold, and the `advice` on how to get one, go into the messages."""
    try:
        data = path.read_bytes()
        # An editor may have saved it with a byte order mark, which outranks the encoding given.
        text = decode(data, detect_encoding(data, "utf-8")).lstrip("\ufeff")
        stated = msgspec.json.decode(text, type=FileHeader).format
        if stated != version:
            raise FormatError(f"{path} has format {stated}, and this pagelet reads format {version}. {advice}")
        return msgspec.json.decode(text, type=kind)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}. {advice}") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise FormatError(f"{path} does not hold {what} ({json_fault(text) or error}). {advice}") from error
