"""Parses JSON (RFC 8259) and XML into one form: dicts, lists, strings, booleans and None.

A number is the string that the source has, so 12.50 keeps its zero and a long id its digits.
"""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from frostwork.encoding import decode, detect_encoding

from pagelet.page.data.references import APOLLO_KEY, join_references

if TYPE_CHECKING:
    from lxml.etree import _Element

Document = dict[str, Any] | list[Any]
OWN_TEXT = "#text"  # The key of an XML element's text, where it has attributes too.
MIN_ROWS = 3  # In an object that is a table by columns.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)

# Some servers put a line before their JSON, so that it cannot be run as a script. JSONP puts a call around it.
_JSON = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|(?:/\*\*/)?\s*+([\w$.]++\())?\s*+(?=[\[{])"
)
_XML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(<\?xml\s[^>]*+>)?(?:\s++|<\?[^>]*+>|(?><!--.*?-->)|<!DOCTYPE[^>]*+>)*+<([\w:.-]++)([^>]*+)",
    re.S,
)
_HTML_OPENINGS = (b"<!DOCTYPE html", b"<!doctype html", b"<html")
_DECLARED = re.compile(rb"""encoding\s*=\s*["']([\w.:-]+)""")
_FEEDS = (b"rss", b"feed", b"rdf:RDF")
_KIND_ATTRIBUTES = {"link": "rel", "controlfield": "tag", "datafield": "tag", "subfield": "code"}
_ITEMS = ("item", "entry")  # A feed may have just one.


def looks_like_json(body: bytes) -> bool:
    return _JSON.match(body) is not None


def json_fault(text: str | bytes) -> str | None:
    """Why a text is not JSON. None if it is, or if no line is at fault."""
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        return described_json_error(error) if isinstance(error, json.JSONDecodeError) else None
    return None


def described_json_error(error: json.JSONDecodeError) -> str:
    place = f"line {error.lineno}, column {error.colno}"
    if error.doc[: error.pos].rstrip().endswith(",") and error.doc[error.pos :][:1] in ("]", "}"):
        return f"a comma too many before {place}"
    return f"{error.msg.lower().removesuffix(' at')} at {place}"


def parse_document(body: bytes, charset: str | None, content_type: str = "") -> tuple[Document, str] | None:
    """The document and its encoding. None if the body is HTML, or is not well-formed."""
    if body.startswith(_HTML_OPENINGS):
        return None
    try:
        if lead := _JSON.match(body):
            return _json(body[lead.end() :].rstrip(b"); \r\n") if lead[1] else body[lead.end() :], charset)
        if (head := _XML.match(body, 0, 4096)) and _is_xml(head, content_type):
            declared = _DECLARED.search(head[1] or b"")
            encoding = detect_encoding(body, charset or (declared[1].decode() if declared else "utf-8"))
            return _xml(decode(body, encoding).lstrip("\ufeff \t\r\n")), encoding
    except (ValueError, SyntaxError, RecursionError):
        pass
    return None


def _json(body: bytes, charset: str | None) -> tuple[Document, str]:
    """JSON is UTF-8 whatever the header says, but some old servers do send another encoding."""
    try:
        text, encoding = body.decode(), "UTF-8"
    except UnicodeDecodeError:
        text = decode(body, encoding := detect_encoding(body, charset))
    document, end = DECODER.raw_decode(text)
    if text[end:].strip():  # JSON Lines.
        return [document, *(DECODER.decode(line) for line in text[end:].split("\n") if line.strip())], encoding
    return expanded(document, text), encoding


def expanded(document: Any, source: str) -> Any:
    """Turns columns into rows, reads the JSON that the envelope holds as text, and joins references."""
    if type(document) is not dict:
        return document
    lengths = {len(value) if _is_column(value) else 0 for value in document.values()}
    if len(document) > 1 and len(lengths) == 1 and min(lengths) >= MIN_ROWS:
        return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
    for key, value in document.items():
        if type(value) is str and value.startswith(('{"', "[{", "[]")):
            with suppress(ValueError, RecursionError):
                document[key] = DECODER.decode(value)
    if type(document.get("included")) is list or f'"{APOLLO_KEY}"' in source:
        with suppress(RecursionError):
            join_references(document)
    return document


def _is_column(value: Any) -> bool:
    return type(value) is list and {dict, list}.isdisjoint(map(type, value))


def _is_xml(head: re.Match[bytes], content_type: str) -> bool:
    if head[2].lower() == b"html" or b"/1999/xhtml" in head[3].partition(b'xmlns="')[2][:30]:
        return False
    return bool(head[1]) or head[2] in _FEEDS or ("xml" in content_type and "html" not in content_type)


def _xml(text: str) -> Document:
    from lxml import etree

    # By default, lxml resolves no external entity and limits the growth of internal ones.
    parser = etree.XMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode(), parser)
    return {_name(root): _value(root)}


def _name(element: "_Element") -> str:
    """MARCXML's fields and Atom's links differ only in an attribute. No `rel` is "alternate" (RFC 4287, 4.2.7.2)."""
    local = str(element.tag).rpartition("}")[2]
    name = f"{element.prefix}:{local}" if element.prefix else local
    kind = element.get(_KIND_ATTRIBUTES[local]) if local in _KIND_ATTRIBUTES else None
    return name if kind in (None, "alternate") else f"{name}:{kind}"


def _value(element: "_Element") -> Any:
    value: dict[str, Any] = {f"@{str(name).rpartition('}')[2]}": text for name, text in element.items()}
    texts = (element.text, *(child.tail for child in element))
    if not len(element) or element.get("type") == "xhtml" or any(text and text.strip() for text in texts):
        text = "".join(map(str, element.itertext()))
        return value | {OWN_TEXT: text} if value else text
    groups: dict[str, list[Any]] = {}
    for child in element:
        groups.setdefault(_name(child), []).append(_value(child))
    return value | {name: group if group[1:] or name in _ITEMS else group[0] for name, group in groups.items()}
