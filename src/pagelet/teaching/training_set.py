"""The training set, which is everything that the user gives to learn from, and the examples file."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from pagelet.errors import UsageError, WrapperError
from pagelet.learning.assign_types_and_keys import FieldOptions
from pagelet.learning.examples import Example, example_of, record_of
from pagelet.learning.hierarchy import by_name
from pagelet.learning.learner import EMPTY_CATALOG, ExampleInput, with_wildcards
from pagelet.page import Page
from pagelet.page.data.documents import described_json_error
from pagelet.wrapper.catalog import Catalog, List, Node, Record
from pagelet.wrapper.storage import WrapperFile, read_json_text

_NOT_SPACE = re.compile(r"\S|\Z")
_SECTIONS = {"records", "catalog", "wildcards"}


class SourcedExample(NamedTuple):
    example: Example
    source: str | None = None  # The page that it is on, if that is not among the first few.
    earlier: bool = False  # From an earlier round. The site may have dropped it since.
    page: Page | None = None  # The copy of the page that its offsets refer to.
    url: str | None = None  # The `_url` of an extracted record: its detail page, or else its result page.

    @property
    def record(self) -> Record:
        """The example in the form that a wrapper stores."""
        places = {"_page": self.source, "_url": self.url}
        return record_of(self.example) | {name: place for name, place in places.items() if place}


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    examples: Sequence[SourcedExample] = ()
    base: Catalog = EMPTY_CATALOG  # An earlier round's catalog, or one that the user wrote without rules.
    field_options: FieldOptions = field(default_factory=FieldOptions)
    pages_are: Literal["results", "records"] | None = None  # None infers it from the pages.

    def without(self, name: str) -> "TrainingSet | None":
        """Without the new examples' values of this field. None if they have none, or have no other value."""
        examples = [own if own.earlier else own._replace(example=own.example.without(name)) for own in self.examples]
        examples = [own for own in examples if own.example.locating_texts()]
        if examples == list(self.examples) or not any(own.example.marks() for own in examples if not own.earlier):
            return None
        options = self.field_options
        keys = {
            key: [other for other in names if other != name] for key, names in vars(options).items() if key != "types"
        }
        types = {field: kind for field, kind in options.types.items() if field != name}
        return dataclasses.replace(self, examples=examples, field_options=FieldOptions(**keys, types=types))

    def masked(self, mask: Callable[[Record], Record]) -> "TrainingSet":
        """With the examples as the pages show them once their secrets are masked."""
        examples = [
            sourced if (record := mask(sourced.record)) == sourced.record else given(record, sourced.earlier)
            for sourced in self.examples
        ]
        return dataclasses.replace(self, examples=examples)


def given(record: ExampleInput, earlier: bool = False) -> SourcedExample:
    example = example_of(record)
    source = None if isinstance(record, Example) else record.get("_page")
    if not isinstance(source, str | None):
        raise UsageError(f"an example's _page is {source!r:.60}. Give the page's address or file name.")
    url = None if isinstance(record, Example) else record.get("_url")
    return SourcedExample(example, source, earlier, url=url if isinstance(url, str) else None)


def build_training_set(
    records: Iterable[ExampleInput],
    files: Iterable[str | PathLike[str]] = (),
    earlier: WrapperFile | None = None,
    wildcards: Mapping[str, str] | None = None,
) -> TrainingSet:
    """Combines the examples of an earlier round, of files and of this call. The last catalog given is used."""
    base = earlier.catalog if earlier else EMPTY_CATALOG
    examples = [given(record, earlier=True) for record in (earlier.examples if earlier else ())]
    for training_set in map(read_examples_file, files):
        examples += training_set.examples
        classes = base.wildcards | training_set.base.wildcards
        base = replace(training_set.base if training_set.base.children else base, wildcards=classes)
    examples += map(given, records)
    return TrainingSet(examples=examples, base=with_wildcards(base, {**base.wildcards, **(wildcards or {})}))


def read_examples_file(path: str | PathLike[str]) -> TrainingSet:
    """Reads an array of records, one record, JSON Lines, or an object with `records`, `catalog` and `wildcards`."""
    content = _parse(path)
    if not _has_sections(content):
        content = {"records": content if isinstance(content, list) else [content]}
    if unknown := set(content) - _SECTIONS:
        raise UsageError(f"{path} has a section {min(unknown)!r}. Its sections may be records, catalog and wildcards.")
    try:
        base = msgspec.convert(content.get("catalog", {"children": []}), Catalog)
        wildcards = msgspec.convert(content.get("wildcards", {}), dict[str, str])
    except msgspec.ValidationError as error:
        raise UsageError(f"the catalog in {path} is not valid: {error}.") from None
    # A line such as a partial run's marker gives an empty example.
    examples = [sourced for sourced in map(given, content.get("records", ())) if sourced.example != Example()]
    named = {name for sourced in examples for name in sourced.example.names}
    records = base.records or _record_list(base.children, named)
    return TrainingSet(examples=examples, base=replace(base, records=records, wildcards=base.wildcards | wildcards))


def _has_sections(content: object) -> bool:
    """Whether the object has sections. A record may have a field named `records`, but has plain values beside it."""
    if not isinstance(content, dict) or not _SECTIONS & set(content):
        return False
    others = [value for name, value in content.items() if name != "records"]
    return isinstance(content.get("records", []), list) and all(isinstance(value, dict) for value in others)


def _record_list(nodes: tuple[Node, ...], named: set[str]) -> str | None:
    """The list whose items the examples are: one in the user's catalog that no example names as a field."""
    for node in by_name(nodes).values():
        if isinstance(node, List) and node.name not in named:
            return (_record_list(node.children, named) if named else None) or node.name
    return None


def _parse(path: str | PathLike[str]) -> Any:
    try:
        text = read_json_text(path, "Give a JSON array of records")
    except WrapperError as error:
        raise UsageError(str(error)) from None
    # A number keeps its spelling, so that 46.920 is looked for as the page has it.
    decoder = json.JSONDecoder(parse_float=str, object_pairs_hook=_reject_duplicate_keys, strict=False)
    values: list[Any] = []
    at = 0
    try:
        while (at := next(_NOT_SPACE.finditer(text, at)).start()) < len(text) or not values:
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        problem = described_json_error(error)
        raise UsageError(f'{path} is not JSON: {problem}. Write it as [{{"title": "…"}}].') from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a list of examples.") from None
    return values if values[1:] else values[0]


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Record:
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise UsageError(f"an example has {max(names, key=names.count)!r} twice. Give its values as one list.")
    return dict(pairs)
