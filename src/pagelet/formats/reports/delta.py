"""The XML delta of the paper's Change Representation Module, which is enough to turn OLD into NEW."""

from collections.abc import Iterator
from os import PathLike
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pagelet.changes import Change, Diff, FieldChange
from pagelet.changes.value_types import NAMES, parsed
from pagelet.formats.reports.describe import values
from pagelet.formats.writer_base import FormatError
from pagelet.formats.xml_layout import attribute, escape, xml_name
from pagelet.formats.xml_writer import DECLARATION
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import text_of

FORMAT = "1"


def delta_lines(diff: Diff) -> Iterator[str]:
    yield f'{DECLARATION}<delta format="{FORMAT}">'
    for run, reasons in (("old", diff.old_partial), ("new", diff.new_partial)):
        yield from (f'  <partial run="{run}">{escape(reason)}</partial>' for reason in reasons)
    for change in diff:
        yield from _change(change, "  ")
    yield "</delta>"


def read_delta(path: str | PathLike[str]) -> list[Change]:
    """The changes. An update holds only its changed fields."""
    try:
        root = ElementTree.parse(path).getroot()
        if (root.tag, root.get("format")) != ("delta", FORMAT):
            raise ValueError(f"it is not a delta of format {FORMAT}")
        return [_read_change(element) for element in root if element.tag != "partial"]
    except (OSError, ValueError, LookupError, RecursionError, ElementTree.ParseError) as error:
        raise FormatError(f"Cannot read the delta {path}: {error}. Write it with: pagelet diff --format xml") from error


def _change(change: Change, indent: str) -> Iterator[str]:
    at = "" if change.position is None else f' at="{change.position}"'
    if change.change != "update":
        yield from _value(change.change, at, change.item, indent)
        return
    yield f"{indent}<update{at}{_keys(change.new)}>"
    for edit in change.fields:
        tag = "list" if edit.items else "field"
        yield f"{indent}  <{tag}{attribute('name', edit.field)}>"
        for item in edit.items:
            yield from _change(item, f"{indent}    ")
        for side, value in (("old", edit.old), ("new", edit.new)):
            if not edit.items and value is not None:
                yield from _value(side, "", value, f"{indent}    ")
        yield f"{indent}  </{tag}>"
    yield f"{indent}</update>"


def _value(tag: str, attributes: str, value: Any, indent: str) -> Iterator[str]:
    if not isinstance(value, list | dict):
        attributes += attribute("type", NAMES[type(value)]) if type(value) in NAMES else ""
        yield f"{indent}<{tag}{attributes}>{escape(text_of(value))}</{tag}>"
        return
    if isinstance(value, list):
        children = [("item", "", item) for item in value if item is not None]
    else:
        attributes += _keys(value)
        children = [("field", attribute("name", name), inner) for name, inner in values(value)]
    if not children:
        yield f"{indent}<{tag}{attributes}/>"
        return
    yield f"{indent}<{tag}{attributes}>"
    for child in children:
        yield from _value(*child, f"{indent}  ")
    yield f"{indent}</{tag}>"


def _keys(item: Record) -> str:
    """The attributes for an item's `_` entries. `Id` and `F_n` lose the underscore, as in XML records."""
    about = ((name, value) for name, value in item.items() if value is not None and name.startswith("_"))
    return "".join(
        attribute(name[1:] if name[1:2].isupper() else name, text_of(value))
        for name, value in about
        if xml_name(name) == name and xml_name(name[1:]) == name[1:]
    )


def _read_change(element: Element) -> Change:
    if element.tag == "insert":
        return Change("insert", None, _read_value(element))
    position = int(element.attrib["at"])
    if element.tag == "delete":
        return Change("delete", _read_value(element), None, (), position)
    edits = tuple(
        FieldChange(child.attrib["name"], None, None, tuple(map(_read_change, child)))
        if child.tag == "list"
        else FieldChange(child.attrib["name"], _read_side(child.find("old")), _read_side(child.find("new")))
        for child in element
    )
    return Change("update", {}, _read_keys(element), edits, position)


def _read_side(element: Element | None) -> Any:
    return None if element is None else _read_value(element) if len(element) or element.text else ""


def _read_value(element: Element) -> Any:
    if kind := element.get("type"):
        return parsed(element.text or "", kind)
    if len(element) and element[0].tag == "item":
        return list(map(_read_value, element))
    record = {child.attrib["name"]: _read_value(child) for child in element} | _read_keys(element)
    return record or element.text or {}


def _read_keys(element: Element) -> Record:
    return {f"_{name.removeprefix('_')}": text for name, text in element.items() if name not in ("at", "name")}
