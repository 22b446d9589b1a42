"""Reading a file of records, whatever its format."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

import msgspec

from pagelet.changes import Version
from pagelet.changes.collector import collector_paused
from pagelet.formats.csv_records import read_csv
from pagelet.formats.json_records import read_json, read_json_lines
from pagelet.formats.output import FormatError
from pagelet.formats.xml_reader import read_xml

_Reader = Callable[[BinaryIO], Version]
_BY_ENDING: dict[str, _Reader] = {".csv": read_csv, ".tsv": read_csv, ".xml": read_xml}
_BY_START: dict[bytes, _Reader] = {b"<": read_xml, b"{": read_json_lines, b"[": read_json, b"": read_json_lines}
_UNREAD = (".xlsx", ".parquet", ".sqlite", ".sqlite3", ".db", ".html", ".htm")


@collector_paused()
def read(path: str | PathLike[str]) -> Version:
    """The records of an XML, JSON Lines, JSON or CSV file. A pipe, which has no ending, is known by its start."""
    ending = Path(path).suffix.lower()
    if ending in _UNREAD:
        raise FormatError(f"{path} is not XML, JSON Lines, JSON or CSV. Extract the records to one of those.")
    try:
        with Path(path).open("rb") as stream:
            start = stream.peek().lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
            if not start and ending == ".json":
                raise ValueError("it is empty")
            reader = _BY_ENDING.get(ending) or _BY_START.get(start, read_json_lines if "json" in ending else read_csv)
            return reader(stream)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except UnicodeError as error:
        raise FormatError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise FormatError(f"{path} is nested too deeply to be records.") from error
    except (ValueError, LookupError, ParseError, msgspec.DecodeError) as error:
        raise FormatError(f"Cannot read records from {path}: {error}. Mend the file, or extract it again.") from error
