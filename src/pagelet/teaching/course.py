"""All that the user gives to learn from, and the file that can hold it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from pagelet.errors import UsageError, WrapperError
from pagelet.learning.examples import Example, example_of, record_of
from pagelet.learning.finishing import Wishes
from pagelet.learning.learner import NOTHING_YET, Told, with_wildcards
from pagelet.page import Page
from pagelet.wrapper.blueprint import Blueprint
from pagelet.wrapper.catalog import Catalog, Element, Fanout, List, Node, Record, walk
from pagelet.wrapper.storage import read_json_text

_SECTIONS = {"records", "catalog", "wildcards"}


class Given(NamedTuple):
    example: Example
    source: str | None = None  # The page that it is on, if that is not among the first few.
    earlier: bool = False  # From an earlier round. The site may have dropped it since.
    page: Page | None = None  # The very copy that its offsets count in.

    @property
    def record(self) -> Record:
        """As a wrapper keeps it."""
        return record_of(self.example) | ({"_page": self.source} if self.source else {})


@dataclass(frozen=True, kw_only=True)
class Course:
    examples: Sequence[Given] = ()
    base: Catalog = NOTHING_YET  # An earlier round's catalog, or one that is spelled out without rules.
    wishes: Wishes = field(default_factory=Wishes)
    pages_are: Literal["results", "records"] | None = None  # None leaves it to be seen from the pages.


def given(record: Told, earlier: bool = False) -> Given:
    example = example_of(record)
    return Given(example, None if isinstance(record, Example) else record.get("_page"), earlier)


def gather(
    records: Iterable[Told],
    files: Iterable[str | PathLike[str]] = (),
    earlier: Blueprint | None = None,
    wildcards: Mapping[str, str] | None = None,
) -> Course:
    """The examples of an earlier round, of files and of this call, added up."""
    read = [read_course(path) for path in files]
    examples = [given(record, earlier=True) for record in (earlier.examples if earlier else ())]
    examples += [*(one for course in read for one in course.examples), *map(given, records)]
    bases = [earlier.catalog if earlier else NOTHING_YET, *(course.base for course in read)]
    base = next((one for one in reversed(bases) if one.children), bases[-1])
    classes = {name: pattern for one in bases for name, pattern in one.wildcards.items()} | dict(wildcards or {})
    return Course(examples=examples, base=with_wildcards(base, classes))


def read_course(path: str | PathLike[str]) -> Course:
    """An array of records; one record; a record a line; or an object with `records`, `catalog` and `wildcards`."""
    content = _parse(path)
    if not isinstance(content, dict) or not (set(content) <= _SECTIONS and isinstance(content.get("records"), list)):
        content = {"records": content if isinstance(content, list) else [content]}
    try:
        base = msgspec.convert(content.get("catalog", {"children": []}), Catalog)
        wildcards = msgspec.convert(content.get("wildcards", {}), dict[str, str])
    except msgspec.ValidationError as error:
        raise UsageError(f"the catalog in {path} is not valid: {error}.") from None
    base = replace(base, records=base.records or _first_list(base.children), wildcards=base.wildcards | wildcards)
    return Course(examples=[given(record) for record in content["records"]], base=base)


def _first_list(nodes: tuple[Node, ...]) -> str | None:
    """A spelled-out catalog's records are the items of its one outermost list, if it has nothing beside that."""
    for node in walk(nodes):
        if isinstance(node, Element | Fanout | List):
            return node.name if isinstance(node, List) else None
    return None


def _parse(path: str | PathLike[str]) -> Any:
    try:
        text = read_json_text(path, "Give a JSON array of records")
    except WrapperError as error:
        raise UsageError(str(error)) from None
    # A number keeps its spelling, so that 46.920 is looked for as the page has it.
    decoder = json.JSONDecoder(parse_float=str, object_pairs_hook=_without_repeats, strict=False)
    values: list[Any] = []
    at = len(text) - len(text.lstrip())
    try:
        while at < len(text) or not values:
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            at = len(text) - len(text[at:].lstrip())
    except json.JSONDecodeError as error:
        problem = f"{error.msg.lower().removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise UsageError(f'{path} is not JSON: {problem}. Write it as [{{"title": "…"}}].') from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a list of examples.") from None
    return values if values[1:] else values[0]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise UsageError(f"an example has {max(names, key=names.count)!r} twice. Give its values as one list.")
    return dict(pairs)
