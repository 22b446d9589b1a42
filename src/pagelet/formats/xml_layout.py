"""Maps fields and keys to XML elements and attributes, escapes their text, and writes the DTD (Figure 18)."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.wrapper.output_schema import Field, Key, Schema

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
        name = (
            re.sub("\0+", "_", "".join(char if _is_name(f"a{char}b") else "\0" for char in name).strip("\0")) or "field"
        )
        name = name if _is_name(name) else f"field_{name}"
    return next(
        candidate for candidate in chain([name], (f"{name}_{number}" for number in count(2))) if candidate not in taken
    )


def _is_name(name: str) -> bool:
    # Expat follows XML 1.0's fourth edition, whose names every parser reads. The fifth edition allows more.
    from pyexpat import ExpatError, ParserCreate

    try:
        ParserCreate(namespace_separator=" ").Parse(f"<{name}></{name}>".encode(errors="replace"), True)
    except ExpatError:
        return False
    return True


class XmlLayout(NamedTuple):
    """A field under its XML names. Each key's `name` is its attribute's."""

    field: Field
    tag: str
    keys: tuple[Key, ...] = ()
    about: tuple[tuple[str, str], ...] = ()  # A record's key, and its attribute.
    children: tuple["XmlLayout", ...] = ()


def layout_of(schema: Schema) -> XmlLayout:
    """The root element, whose only child is the record."""
    # A DTD declares a name once, so only leaves can share one. They go first, to keep their own names.
    leaves: dict[str, str] = {}
    for name in sorted(_leaf_names(schema.record), key=lambda name: xml_name(name) != name):
        leaves[name] = leaves.get(name) or xml_name(name, leaves.values())
    taken = set(leaves.values())

    def laid_out(field: Field, about: Sequence[str] = ()) -> XmlLayout:
        tag = xml_name(field.name, taken)
        taken.add(tag)
        keys = _with_attribute_names(field.keys)
        children = tuple(
            laid_out(child, schema.about if child is schema.record else ())
            if child.fields or child is schema.record
            else XmlLayout(child, leaves[child.name])
            for child in field.fields
            if not child.is_only_attribute
        )
        return XmlLayout(field, tag, keys, tuple((name, xml_name(name)) for name in about), children)

    return laid_out(Field(name=schema.name, fields=(schema.record,), keys=schema.keys))


def dtd(root: XmlLayout) -> str:
    lines = [f"<!ELEMENT {root.tag} ({root.children[0].tag})*>", *_attributes(root), *_declarations(root.children[0])]
    return f"<!DOCTYPE {root.tag} [\n" + "".join(f"  {line}\n" for line in dict.fromkeys(lines)) + "]>\n"


def _leaf_names(shape: Field) -> Iterator[str]:
    for field in shape.fields:
        yield from _leaf_names(field) if field.fields else [field.name]


def _with_attribute_names(keys: Sequence[Key]) -> tuple[Key, ...]:
    """Names the keys' attributes. A plain attribute must not look like an identifier, facilitator or namespace."""
    named: dict[str, Key] = {}
    for key in keys:
        name = key.name
        if key.type == "attribute":
            name = xml_name(name)
            name = xml_name(f"field_{name}" if re.fullmatch(r"Id|F_\d+|xmlns", name) else name, named)
        named[name] = replace(key, name=name)
    return tuple(named.values())


def _declarations(item: XmlLayout) -> Iterator[str]:
    content = ", ".join(child.tag + ("*" if child.field.repeated else "?") for child in item.children)
    yield f"<!ELEMENT {item.tag} {f'({content})' if content else 'EMPTY'}>"
    yield from _attributes(item)
    for child in item.children:
        yield from _declarations(child) if child.field.fields else [f"<!ELEMENT {child.tag} (#PCDATA)>"]
        if child.field.type:
            yield f"<!ATTLIST {child.tag} type (text) #IMPLIED>"


def _attributes(item: XmlLayout) -> Iterator[str]:
    for key in item.keys:
        default = "#REQUIRED" if key.type == "facilitator" else "#IMPLIED"
        source = "" if key.type == "attribute" else f" <!-- {re.sub('-+', '-', xml_name('.'.join(key.path)))} -->"
        yield f"<!ATTLIST {item.tag} {key.name} CDATA {default}>{source}"
    for _, name in item.about:
        yield f"<!ATTLIST {item.tag} {name} CDATA #IMPLIED>"
