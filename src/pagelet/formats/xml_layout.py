"""Which element and attribute stands for each field and key, and the DTD that says so (Figure 18)."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.formats.xml_names import xml_name
from pagelet.wrapper.schema import Field, Key, Schema


class Layout(NamedTuple):
    """A field under its XML names. Each key's `name` is its attribute's."""

    field: Field
    tag: str
    keys: tuple[Key, ...] = ()
    about: tuple[tuple[str, str], ...] = ()  # A record's key, and its attribute.
    children: tuple["Layout", ...] = ()


def layout_of(schema: Schema) -> Layout:
    """The root element, whose only child is the record."""
    # A DTD declares a name once, so only leaves can share one. They go first, to keep their own names.
    leaves: dict[str, str] = {}
    for name in sorted(_leaf_names(schema.record), key=lambda name: xml_name(name) != name):
        leaves[name] = leaves.get(name) or xml_name(name, leaves.values())
    taken = set(leaves.values())

    def laid_out(field: Field, about: Sequence[str] = ()) -> Layout:
        tag = xml_name(field.name, taken)
        taken.add(tag)
        keys = _named(field.keys)
        children = tuple(
            laid_out(child, schema.about if child is schema.record else ())
            if child.fields or child is schema.record
            else Layout(child, leaves[child.name])
            for child in field.fields
            if not child.is_only_attribute
        )
        return Layout(field, tag, keys, tuple((name, xml_name(name)) for name in about), children)

    return laid_out(Field(name=schema.name, fields=(schema.record,), keys=schema.keys))


def dtd(root: Layout) -> str:
    lines = [f"<!ELEMENT {root.tag} ({root.children[0].tag})*>", *_attributes(root), *_declarations(root.children[0])]
    return f"<!DOCTYPE {root.tag} [\n" + "".join(f"  {line}\n" for line in dict.fromkeys(lines)) + "]>\n"


def _leaf_names(shape: Field) -> Iterator[str]:
    for field in shape.fields:
        yield from _leaf_names(field) if field.fields else [field.name]


def _named(keys: Sequence[Key]) -> tuple[Key, ...]:
    """A plain attribute must not pass for an identifier, a facilitator or a namespace."""
    named: dict[str, Key] = {}
    for key in keys:
        name = key.name
        if key.type == "attribute":
            name = xml_name(name)
            name = xml_name(f"field_{name}" if re.fullmatch(r"Id|F_\d+|xmlns", name) else name, named)
        named[name] = replace(key, name=name)
    return tuple(named.values())


def _declarations(item: Layout) -> Iterator[str]:
    content = ", ".join(child.tag + ("*" if child.field.repeated else "?") for child in item.children)
    yield f"<!ELEMENT {item.tag} {f'({content})' if content else 'EMPTY'}>"
    yield from _attributes(item)
    for child in item.children:
        yield from _declarations(child) if child.field.fields else [f"<!ELEMENT {child.tag} (#PCDATA)>"]
        if child.field.type:
            yield f"<!ATTLIST {child.tag} type (text) #IMPLIED>"


def _attributes(item: Layout) -> Iterator[str]:
    for key in item.keys:
        default = "#REQUIRED" if key.type == "facilitator" else "#IMPLIED"
        source = "" if key.type == "attribute" else f" <!-- {re.sub('-+', '-', xml_name('.'.join(key.path)))} -->"
        yield f"<!ATTLIST {item.tag} {key.name} CDATA {default}>{source}"
    for _, name in item.about:
        yield f"<!ATTLIST {item.tag} {name} CDATA #IMPLIED>"
