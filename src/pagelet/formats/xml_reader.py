"""Reads records from our own XML, and from any XML whose elements carry `Id` and `F_n` attributes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

import msgspec

from pagelet.changes import Version
from pagelet.changes.models import TAG
from pagelet.changes.value_types import parsed
from pagelet.formats.xml_layout import XmlLayout, layout_of
from pagelet.formats.xml_writer import FORMAT, XmlHeader
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import MISSING_FACILITATOR, as_list

CHUNK = 1 << 16
_KEY = re.compile(r"Id|F_\d+")


def read_xml(stream: BinaryIO) -> Version:
    instructions: dict[str, str] = {}
    read: Callable[[Element], Record] | None = None
    records: list[Record] = []
    for element in _children_of_root(stream, instructions):
        read = read or (_schema_reader(instructions["pagelet"]) if "pagelet" in instructions else _generic_record)
        records.append(read(element))
    reasons = msgspec.json.decode(instructions.get("pagelet-partial", "[]"), type=tuple[str, ...])
    return Version(records if "pagelet" in instructions else _unwrapped(records), reasons)


def _children_of_root(stream: BinaryIO, instructions: dict[str, str]) -> Iterator[Element]:
    """Streams the root's children. Expat loads no external entities, and limits how far the others expand."""
    builder = TreeBuilder(insert_pis=True)
    document = builder.start("document", {})  # Gives access to the tree while it is being parsed.
    parser = XMLParser(target=builder)
    chunk = None
    while chunk != b"":
        if chunk := stream.read(CHUNK):
            parser.feed(chunk)
        else:
            parser.close()
        instructions.update((node.text or "").partition(" ")[::2] for node in document if not _is_element(node))
        for root in document:
            complete = slice(-1 if chunk else None)
            yield from filter(_is_element, root[complete])
            del root[complete]


def _is_element(node: Element) -> bool:
    return isinstance(node.tag, str)


def _schema_reader(instruction: str) -> Callable[[Element], Record]:
    if (found := msgspec.json.decode(instruction, type=dict[str, Any]).get("format")) != FORMAT:
        raise ValueError(f"it has format {found}, and this pagelet reads format {FORMAT}")
    return _ItemReader(layout_of(msgspec.json.decode(instruction, type=XmlHeader).schema).children[0])


class _ItemReader:
    """Reverses the writer: restores the fields' names and types, and drops proposed keys."""

    def __init__(self, layout: XmlLayout) -> None:
        self.blank = dict.fromkeys(field.name for field in layout.field.fields)
        self.lists = [field.name for field in layout.field.fields if field.repeated]
        self.children = {child.tag: child for child in layout.children}
        fields = {child.tag: child.field for child in layout.children}
        self.texts = {tag: field.name for tag, field in fields.items() if not (field.repeated or field.type)}
        self.items = {tag: _ItemReader(child) for tag, child in self.children.items() if child.field.fields}
        self.only_attributes = [key for key in layout.keys if key.is_only_attribute]
        self.about = [(attribute, name) for name, attribute in layout.about]
        self.about += [
            (key.name, f"_{key.name}") for key in layout.keys if key.type != "attribute" and not key.proposed
        ]

    def __call__(self, element: Element) -> Record:
        item = self.blank.copy()
        for name in self.lists:
            item[name] = []
        texts = self.texts
        for child in element:
            if child.tag in texts:
                item[texts[child.tag]] = child.text or ""
            elif _is_element(child):
                self._add(item, child)
        for key in self.only_attributes:
            text = element.get(key.name)
            item[key.path[-1]] = None if key.type == "facilitator" and text == MISSING_FACILITATOR else text
        for attribute, name in self.about:
            if (text := element.get(attribute)) is not None:
                item[name] = text
        return item

    def _add(self, item: Record, child: Element) -> None:
        if child.tag not in self.children:
            item[child.tag] = _generic_value(child)
            return
        field = self.children[child.tag].field
        value: Any = self.items[child.tag](child) if field.fields else child.text or ""
        if field.type and child.get("type") != "text":
            value = parsed(value, field.type)
        if field.repeated:
            item[field.name].append(value)
        else:
            item[field.name] = value


def _generic_value(element: Element) -> Record | str:
    """Child elements are fields, other attributes are `@name`, and text beside them is `#text`."""
    text = " ".join(" ".join([element.text or "", *(child.tail or "" for child in element)]).split())
    if not element.attrib and not len(element):
        return text
    item: Record = {"#text": text} if text else {}
    for child in filter(_is_element, element):
        name, value = child.tag.rpartition("}")[2].lstrip("_"), _generic_value(child)
        if name not in item:
            item[name] = value
        elif isinstance(item[name], list):
            item[name].append(value)
        else:
            item[name] = [item[name], value]
    for name, value in element.items():
        if name.startswith("_") or _KEY.fullmatch(name):
            item[f"_{name.lstrip('_')}"] = value
        # A facilitator whose value is in no child element is also kept as a field.
        if not name.startswith("_") and name != "Id" and not (_KEY.fullmatch(name) and _is_repeated(value, element)):
            item[f"@{name.rpartition('}')[2]}"] = value
    return item


def _is_repeated(text: str, element: Element) -> bool:
    return text == MISSING_FACILITATOR or any((child.text or "").strip() == text for child in element)


def _generic_record(element: Element) -> Record:
    tag, value = element.tag.rpartition("}")[2], _generic_value(element)
    return (value if isinstance(value, dict) else {tag: value}) | {TAG: tag}


def _unwrapped(records: list[Record]) -> list[Record]:
    """If a single element only wraps keyed elements, as `<Cars>` wraps each `<Car>`, those are the records."""
    tags = Counter(record[TAG] for record in records)
    found = []
    for record in records:
        names = [name for name in record if name != TAG and not name.startswith("@")]
        items = as_list(record[names[0]]) if tags[record[TAG]] == len(names) == 1 else []
        if all(isinstance(item, dict) for item in items) and any(map(_has_keys, items)):
            found += [item | {TAG: names[0]} for item in items]
        else:
            found.append(record)
    return found


def _has_keys(item: Record) -> bool:
    return any(_KEY.fullmatch(name.removeprefix("_")) for name in item if name.startswith("_"))
