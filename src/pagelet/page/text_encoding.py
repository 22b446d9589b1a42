"""Encodes text as a browser does for a query or a form (Encoding Standard, the encoders of sections 9 to 13).

Python's codecs of the same names have other tables. So each table here is the inverse of the standard's decoder.
"""

import unicodedata
from functools import cache

from frostwork.encoding import decode

_JAPANESE = ("EUC-JP", "Shift_JIS")
_LEAD_BYTES = {
    "Big5": range(0xA1, 0xFF),  # The Hong Kong extensions below these are decoded but never encoded.
    "EUC-JP": (0x8E, *range(0xA1, 0xFF)),
    "EUC-KR": range(0x81, 0xFF),
    "GBK": range(0x81, 0xFF),
    "gb18030": range(0x81, 0xFF),
    "Shift_JIS": (*range(0x81, 0xA0), *range(0xE0, 0xED), *range(0xFA, 0xFD)),
}
_BIG5_LAST_CODE_WINS = "\u2550\u255e\u2561\u256a\u5341\u5345"
_ASCII, _ROMAN, _JIS0208 = b"\x1b(B", b"\x1b(J", b"\x1b$B"


def output_encoding(encoding: str) -> str:
    """The encoding in which a page of this one sends text."""
    return "UTF-8" if encoding in ("UTF-16BE", "UTF-16LE", "replacement") else encoding


def encode(text: str, encoding: str, missing: bytes = b"&#%d;") -> bytes:
    """`encoding` is a WHATWG name. A character that it lacks is written as `missing`, filled with its code point."""
    if encoding == "UTF-8" or text.isascii():
        return text.encode(errors="replace")
    if encoding == "ISO-2022-JP":
        return _iso_2022_jp(text, missing)
    table = _table(encoding)
    if encoding == "gb18030":  # All other characters have four bytes, which follow a formula.
        return b"".join(table.get(char) or char.encode("gb18030", "replace") for char in text)
    return b"".join(table.get(char) or missing % ord(char) for char in text)


@cache
def _table(encoding: str) -> dict[str, bytes]:
    codes = [bytes([byte]) for byte in range(0x80 if encoding == "gb18030" else 0x100)]
    codes += [bytes([lead, trail]) for lead in _LEAD_BYTES.get(encoding, ()) for trail in range(0x40, 0xFF)]
    table: dict[str, bytes] = {}
    for code in codes:
        char = decode(code, encoding)
        if (
            len(char) == 1
            and char != "\ufffd"
            and (char not in table or (encoding == "Big5" and char in _BIG5_LAST_CODE_WINS))
        ):
            table[char] = code
    if encoding in _JAPANESE:
        table |= {"\u00a5": b"\\", "\u203e": b"~", "\u2212": table["\uff0d"]}
    return table


def _iso_2022_jp(text: str, missing: bytes) -> bytes:
    output, state, table = bytearray(), _ASCII, _table("EUC-JP")
    for char in text:
        if "\uff61" <= char <= "\uff9f":  # It has katakana only in full width.
            char = {"\uff9e": "\u309b", "\uff9f": "\u309c"}.get(char) or unicodedata.normalize("NFKC", char)
        code = table.get(char)
        if code and len(code) == 2:
            needed, code = _JIS0208, bytes(byte & 0x7F for byte in code)
        elif char in "\u00a5\u203e":
            needed = _ROMAN
        else:
            needed = _ROMAN if state == _ROMAN and char not in "\\~" else _ASCII
        output += (needed if needed != state else b"") + (code or missing % ord(char))
        state = needed
    return bytes(output + (_ASCII if state != _ASCII else b""))
