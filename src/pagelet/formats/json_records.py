"""JSON Lines and JSON. A partial run ends with one more object, `{"_partial": [reasons]}`."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, BinaryIO

import msgspec

from pagelet.changes import Version
from pagelet.formats.writer_base import Writer
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import key_adder
from pagelet.wrapper.output_schema import as_list

PARTIAL = "_partial"

_encoder = msgspec.json.Encoder(decimal_format="number")
encode = _encoder.encode
decode = msgspec.json.Decoder(float_hook=Decimal).decode


class JsonLinesWriter(Writer):
    def begin(self, first: Record) -> None:
        self.with_keys = key_adder(self.schema.record)

    def add(self, records: Sequence[Record]) -> None:
        self.write_lines(_encoder.encode_lines(map(self.with_keys, records)))

    def end(self, reasons: Sequence[str]) -> None:
        if reasons:
            self.write_lines(encode({PARTIAL: reasons}) + b"\n")
        self.end_last_line()


class JsonWriter(Writer):
    def begin(self, first: Record) -> None:
        self.with_keys = key_adder(self.schema.record)
        self.stream.write(b"[")

    def add(self, records: Sequence[Record]) -> None:
        self._write_elements(map(self.with_keys, records))

    def end(self, reasons: Sequence[str]) -> None:
        if reasons:
            self._write_elements([{PARTIAL: reasons}])
        self.stream.write(b"\n]\n")

    def _write_elements(self, values: Iterable[Record]) -> None:
        self.stream.write((b",\n" if self.count else b"\n") + b",\n".join(map(encode, values)))


def read_json(stream: BinaryIO) -> Version:
    values = decode(stream.read().removeprefix(BOM_UTF8))
    if not isinstance(values, list):
        raise ValueError("it is not an array of records")
    return version_of(values)


def read_json_lines(stream: BinaryIO) -> Version:
    return version_of(_lines(stream))


def version_of(values: Iterable[Any]) -> Version:
    """The records among decoded JSON values, and the reasons in any `_partial` object."""
    records, reasons = [], []
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise ValueError(f"record {number} is {str(value)[:40]!r}, which has no fields")
        if PARTIAL in value and len(value) == 1:
            reasons += as_list(value[PARTIAL])
        else:
            records.append(value)
    return Version(records, tuple(map(str, reasons)))


def _lines(stream: BinaryIO) -> Iterator[Any]:
    for number, line in enumerate(stream, 1):
        try:
            if text := line.removeprefix(BOM_UTF8).strip():
                yield decode(text)
        except msgspec.DecodeError as error:
            remark = "" if line.endswith(b"\n") else ". Its run may have been killed, or the file cut off"
            raise ValueError(f"line {number}: {error}{remark}") from error
