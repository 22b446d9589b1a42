"""Reads a file of records in any supported format."""

from collections.abc import Callable
from io import BufferedReader, BytesIO, FileIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

import msgspec
from frostwork.encoding import autodetect_encoding, bom_encoding, decode

from pagelet.changes import Version
from pagelet.changes.gc_pause import gc_paused
from pagelet.formats.csv_records import read_csv
from pagelet.formats.json_records import read_json, read_json_lines
from pagelet.formats.writer_base import FormatError
from pagelet.formats.xml_reader import read_xml

HEAD = 1 << 20  # Bytes that are read to detect the encoding.

_Reader = Callable[[BinaryIO], Version]
_BY_EXTENSION: dict[str, _Reader] = {".csv": read_csv, ".tsv": read_csv, ".xml": read_xml}
_BY_START: dict[bytes, _Reader] = {b"<": read_xml, b"{": read_json_lines, b"[": read_json}
_UNSUPPORTED = (".xlsx", ".parquet", ".sqlite", ".sqlite3", ".db", ".html", ".htm")


@gc_paused()
def read(path: str | PathLike[str]) -> Version:
    """Reads XML, JSON Lines, JSON or CSV. Without an extension, as in a pipe, the first character decides."""
    extension = Path(path).suffix.lower()
    if extension in _UNSUPPORTED:
        raise FormatError(f"{path} is not XML, JSON Lines, JSON or CSV. Extract the records to one of those.")
    try:
        with BufferedReader(FileIO(path), HEAD) as stream:
            head = stream.peek()
            start = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
            if not start:
                raise FormatError(
                    f"{path} is empty, as the output of a failed run is too. If the run was complete and found nothing,"
                    " put [] in a .json or .jsonl file, or extract to JSON, CSV or XML, which can say so."
                )
            if b"\0\0\0" in head[:64]:  # UTF-16 text never has three NUL bytes in a row.
                raise ValueError("it is not text")
            if head.partition(b"\n")[0].strip() == b"{":
                raise ValueError("it is one JSON object, and not an array of records or a record on each line")
            reader = _BY_EXTENSION.get(extension) or _BY_START.get(
                start, read_json_lines if "json" in extension else read_csv
            )
            return reader(stream if reader is read_xml else _in_utf8(stream, head))
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except UnicodeError as error:
        raise FormatError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise FormatError(f"{path} is nested too deeply to be records.") from error
    except (ValueError, LookupError, ParseError, msgspec.DecodeError) as error:
        raise FormatError(f"Cannot read records from {path}: {error}. Fix the file, or extract it again.") from error


def _in_utf8(stream: BinaryIO, head: bytes) -> BinaryIO:
    """Converts the stream to UTF-8. Excel saves in the system's code page, and PowerShell's `>` in UTF-16."""
    encoding = mark[0] if (mark := bom_encoding(head)) else autodetect_encoding(head)
    return stream if encoding == "UTF-8" else BytesIO(decode(stream.read(), encoding).encode())
