"""JSON Lines and JSON. A partial run ends with one more object, `{"_partial": [reasons]}`."""

from collections.abc import Sequence

import msgspec

from pagelet.formats.output import Writer
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.keys import with_keys

PARTIAL = "_partial"

encode = msgspec.json.Encoder(decimal_format="number").encode


class JsonLinesWriter(Writer):
    def begin(self, first: Record) -> None:
        """A line a record, and so no header."""

    def add(self, record: Record) -> None:
        self.stream.write(encode(with_keys(self.schema.record, record)) + b"\n")

    def end(self, reasons: Sequence[str]) -> None:
        if reasons:
            self.stream.write(encode({PARTIAL: reasons}) + b"\n")


class JsonWriter(Writer):
    def begin(self, first: Record) -> None:
        self.stream.write(b"[")

    def add(self, record: Record) -> None:
        self._element(with_keys(self.schema.record, record))

    def end(self, reasons: Sequence[str]) -> None:
        if reasons:
            self._element({PARTIAL: reasons})
        self.stream.write(b"\n]\n")

    def _element(self, value: Record) -> None:
        self.stream.write((b",\n" if self.count else b"\n") + encode(value))
