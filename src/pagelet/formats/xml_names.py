"""Text and names as XML 1.0 can hold them."""

import re
from collections.abc import Container
from itertools import chain, count

_FORBIDDEN = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_IN_TEXT = re.compile(f"[&<>\r{_FORBIDDEN}]")
_IN_ATTRIBUTE = re.compile(f'[&<>"\t\n\r{_FORBIDDEN}]')
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}


def _reference(match: re.Match[str]) -> str:
    return _REFERENCES.get(match[0], "\ufffd")  # XML has no way to write most control characters.


def escape(text: str) -> str:
    return _IN_TEXT.sub(_reference, text)


def attribute(name: str, text: str) -> str:
    return f' {name}="{_IN_ATTRIBUTE.sub(_reference, text)}"'


def xml_name(name: str, taken: Container[str] = ()) -> str:
    """The nearest XML name to a field's name that is not `taken`."""
    if not (name.isascii() and name.isidentifier()):
        name = re.sub("\0+", "_", "".join(one if _is_name(f"a{one}b") else "\0" for one in name).strip("\0")) or "field"
        name = name if _is_name(name) else f"field_{name}"
    return next(one for one in chain([name], (f"{name}_{number}" for number in count(2))) if one not in taken)


def _is_name(name: str) -> bool:
    # Expat holds to the fourth edition's names, which every parser reads. The fifth edition allows more.
    from pyexpat import ExpatError, ParserCreate

    try:
        ParserCreate(namespace_separator=" ").Parse(f"<{name}></{name}>".encode(errors="replace"), True)
    except ExpatError:
        return False
    return True
