"""Identifiers, facilitators and plain attributes: naming them, proposing them, and AssignAttributes.

Kovalev et al., sections 3.3, 3.4 and 4.2. The paper stores a hash of a key's value; we store the value.
Keys are proposed from a column's name and values, which suggest whether it is unique, stable or volatile.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from pagelet.errors import UsageError, WrapperError
from pagelet.wrapper.catalog import Catalog, Element, Record, Semantic, with_elements
from pagelet.wrapper.output_schema import (
    MISSING_FACILITATOR,
    Field,
    FieldPath,
    Key,
    paths,
    record_nodes,
    schema_of,
    text_of,
    unknown_field,
)

MIN_RECORDS = 4  # Any field looks unique in fewer.
MAX_FACILITATORS = 2
LONGEST_STABLE = 120  # Longer text is prose, which gets edited.
LONGEST_COUNTER = 30

_CHANGING_NAME = re.compile(
    r"(?<![a-z])(price|cost|amount|total|count|views?|votes?|likes?|points|score|rating|rank|position|stock|status"
    r"|bids?|comments|replies|reviews|downloads|stars|miles|mileage|age|updated|modified|edited|availab\w+)(?![a-z])"
)
_CHANGING_VALUE = re.compile(r"[$€£¥₹%]|\b(USD|EUR|GBP|ago|left)\b|^[-+]?\d{1,3}([.,\s]\d+)+( ?[^\W\d]+)?$")
_COUNTER = re.compile(r"(?<![a-z])(views?|hits|visits|visitors|watchers|impressions|aufrufe|vues|vistas)(?![a-z])")
_RELATIVE_TIME = re.compile(r"\b(ago|just now|yesterday|today|vor|il y a|hace|há|fa|geleden|назад)\b|前$|전$")
_IDENTIFYING_NAME = re.compile(r"(?<![a-z])(id|no|number|key|code|ref|reference|sku|isbn|vin|doi|uuid)(?![a-z])")
_TITLE_NAME = re.compile(r"@?(title|name|headline|heading|subject|summary|label|model)", re.I)
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}$|\d\d?:\d\d|\d{4}[./]\d\d?(?:[./]\d\d?)?\.?$")
_LETTERED_CODE = re.compile(r"[A-Z]+-?\d{3,}\w*")
_PEOPLE = frozenset({"author", "user", "username", "owner", "seller", "poster", "reporter", "assignee", "by"})
_IMAGE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|avif|svg)\b")
_WORDS, _LETTERS, _DIGITS = re.compile(r"[^\W_]+"), re.compile(r"[^\W\d_]+"), re.compile(r"\d+")
_WORD_IN_A_CODE = re.compile(r"[g-z][a-z]{2}")

# What sites print where a value is missing. Taken for an identifier, it would merge unrelated records.
_PLACEHOLDER = re.compile(r"[-–—_.?*()\[\]<>\s]*(?:(?:null|none|n/a|unknown|not available)[-_.)\]>\s]*)?", re.I)


def looks_volatile(name: str, texts: Sequence[str]) -> bool:
    """Whether a column can differ for one and the same thing, as a price, a count or a row number does."""
    if _CHANGING_NAME.search(name.lower()) and not all(map(_LETTERED_CODE.fullmatch, texts)):
        return True
    numbers = [int(digits) for text in texts if len(text) < 7 and (digits := text.strip("#.)")).isdecimal()]
    if numbers == list(range(1, len(texts) + 1)) and not has_identifying_name(name):
        return True
    changing = sum(
        not text.startswith("http") and (len(text) > LONGEST_STABLE or bool(_CHANGING_VALUE.search(text)))
        for text in texts
    )
    return changing * 2 >= len(texts)


def changes_by_itself(name: str, text: str) -> bool:
    """Whether a value changes by itself, as a view count or "3 hours ago" does."""
    text = text.lower()
    is_counter = text[:1].isdigit() and bool(_COUNTER.search(f"{name.lower()} {text}"))
    return len(text) <= LONGEST_COUNTER and (is_counter or bool(_RELATIVE_TIME.search(text)))


def looks_identifying(name: str, texts: Sequence[str]) -> bool:
    """Whether a column's values all differ, and are codes or URLs."""
    return len(set(texts)) == len(texts) and (has_identifying_name(name) or all(map(_is_code, texts)))


def has_identifying_name(name: str) -> bool:
    return bool(_IDENTIFYING_NAME.search(name.lower()))


def has_title_name(name: str) -> bool:
    return bool(_TITLE_NAME.fullmatch(name))


def _is_code(text: str) -> bool:
    if text.startswith("http"):
        return True
    return len(text) > 5 and any(map(str.isdigit, text)) and " " not in text and not _DATE_OR_TIME.match(text)


def assign_attributes(keys: Sequence[Key], ancestors: Sequence[Record]) -> dict[str, str]:
    """AssignAttributes (Figure 13) for one item. `ancestors` runs from its record down to the item itself."""
    attributes = {}
    for key in keys:
        if text := key_text(ancestors[-1 - key.up], key.path):
            attributes[key.name] = text
        elif key.type == "facilitator":
            attributes[key.name] = MISSING_FACILITATOR
    return attributes


def key_adder(shape: Field) -> Callable[..., Record]:
    """A function that gives a record `_Id` and `_F_1`…`_F_n` at every depth, as formats other than XML carry keys.

    Proposed keys are left out: they are guesses, and must not bind a later comparison.
    """
    keys = [replace(key, name=f"_{key.name}") for key in binding_keys(shape)]
    lists = [(field.name, key_adder(field)) for field in shape.fields if field.fields]

    def with_keys(item: Record, above: Sequence[Record] = ()) -> Record:
        ancestors = (*above, item)
        keyed = item | assign_attributes(keys, ancestors) if keys else item.copy()
        for name, inner_with_keys in lists:
            if item.get(name):
                keyed[name] = [inner_with_keys(inner, ancestors) for inner in item[name]]
        return keyed

    return with_keys


def binding_keys(shape: Field) -> list[Key]:
    """The identifier and facilitators that the user named."""
    return [key for key in shape.keys if key.type != "attribute" and not key.proposed]


def key_column(key: Key, items: Sequence[Record]) -> list[Any]:
    """One key of many items at once. `items` are the ancestors that its path starts from."""
    values: list[Any] = [item.get(key.path[0]) for item in items]
    if set(map(type, values)) == {str} and not any(map(_PLACEHOLDER.fullmatch, values)):
        return values
    keys = [replace(key, up=0)]
    return [assign_attributes(keys, [item]).get(key.name) for item in items]


def key_text(item: Record, path: FieldPath) -> str:
    """The value at `path` as a key, or "". Several values are sorted, since results are unordered trees."""
    value = item.get(path[0])
    if isinstance(value, str):
        return "" if _PLACEHOLDER.fullmatch(value) else value
    return " | ".join(sorted(map(text_of, values_at([item], path))))


def values_at(items: Sequence[Any], path: FieldPath) -> list[Any]:
    """All the values that `items` have at `path`, through any lists."""
    for name in path:
        found = (item.get(name) for item in items if isinstance(item, dict))
        items = [v for value in found for v in (value if isinstance(value, list) else [value]) if v is not None]
    return list(items)


def mark_keys(
    catalog: Catalog,
    identifiers: Sequence[str] = (),
    facilitators: Sequence[str] = (),
    attributes: Sequence[str] = (),
    only_attributes: Sequence[str] = (),
    parents: Mapping[str, str] | None = None,
) -> Catalog:
    """Make the named fields semantic nodes. A field of a nested list is named as in `reviews.author`.

    `only_attributes` sets isOnlyAttribute, and `parents` maps a field to its ParentNode. A new identifier
    takes the place of its list's earlier one.
    """
    parents = parents or {}
    kinds: dict[str, Literal["identifier", "facilitator", "attribute"]]
    kinds = dict.fromkeys([*attributes, *only_attributes, *parents], "attribute")
    kinds |= dict.fromkeys(facilitators, "facilitator")
    kinds |= dict.fromkeys(identifiers, "identifier")
    if twice := set(identifiers) & set(facilitators):
        raise UsageError(f"{min(twice)!r} cannot be both the identifier and a facilitator. Choose one.")
    elements = _elements(catalog)
    replaced = {_path_named(name, catalog)[:-1] for name in identifiers}
    marks: dict[FieldPath, Semantic | None] = {
        path: None
        for path, node in elements.items()
        if node.semantic and node.semantic.type == "identifier" and path[:-1] in replaced
    }
    for name, kind in kinds.items():
        semantic = Semantic(type=kind, parent_node=parents.get(name), is_only_attribute=name in only_attributes)
        marks[_path_named(name, catalog)] = semantic
    marked = _with_marks(catalog, marks)
    try:
        schema_of(marked)
    except WrapperError as error:
        raise UsageError(str(error)) from error
    return marked


class KeyProposal(NamedTuple):
    """A key chosen from the data."""

    field: str
    type: Literal["identifier", "facilitator"]
    reason: str

    def __str__(self) -> str:
        return f"{self.field} is proposed as {'the' if self.type == 'identifier' else 'a'} {self.type}: {self.reason}"


def propose_keys(catalog: Catalog, records: Sequence[Record]) -> tuple[Catalog, list[KeyProposal]]:
    """Choose the keys that the user did not name, from a sample of records. Earlier proposals are dropped."""
    earlier = [path for path, node in _elements(catalog).items() if node.semantic and node.semantic.proposed]
    catalog = _with_marks(catalog, dict.fromkeys(earlier))
    taken = {path for path, node in _elements(catalog).items() if node.semantic}
    # The pages of a list that grows in place repeat its earlier records.
    distinct = list({repr(record): record for record in records}.values())
    chosen = dict(_proposals(schema_of(catalog).record, (), distinct, taken))
    marks = {path: Semantic(type=proposal.type, proposed=True) for path, proposal in chosen.items()}
    return _with_marks(catalog, marks), list(chosen.values())


def _proposals(
    shape: Field, above: FieldPath, items: Sequence[Record], taken: set[FieldPath]
) -> Iterator[tuple[FieldPath, KeyProposal]]:
    named = {key.type for key in shape.keys}
    if len(items) >= MIN_RECORDS and "facilitator" not in named:
        columns = {
            (*above, name): texts for name, texts in _stable_columns(shape, items) if (*above, name) not in taken
        }
        has_prose = any(len(key_text(item, (field.name,))) > LONGEST_STABLE for item in items for field in shape.fields)
        unique = [
            path
            for path, texts in columns.items()
            if looks_identifying(path[-1], texts) and not _names_something_else(path[-1], texts, shape, has_prose)
        ]
        links = [path for path in unique if all(text.startswith("http") for text in columns[path])]
        own = max(links, key=lambda path: (len(columns[path]), path[-1] == "link", path[-1] == "url"), default=None)
        unique = [path for path in unique if not (own and _is_outside_link(path[-1], own[-1], items))]
        if unique and "identifier" not in named:
            path = max(unique, key=lambda path: (_preference(path[-1], is_own_link=path == own), len(columns[path])))
            reason = f"all {len(columns.pop(path))} of its values differ, and they look like codes"
            yield path, KeyProposal(".".join(path), "identifier", reason)
        # Guideline 2: the more distinct values, the fewer records are left to compare.
        distinct = {path: len(set(texts)) for path, texts in columns.items()}
        for path in sorted(distinct, key=distinct.__getitem__, reverse=True)[:MAX_FACILITATORS]:
            reason = f"it helps to match records between runs, with {distinct[path]} distinct values among {len(items)}"
            yield path, KeyProposal(".".join(path), "facilitator", reason)
    for field in shape.fields:
        if field.fields:
            yield from _proposals(field, (*above, field.name), values_at(items, (field.name,)), taken)


def _preference(name: str, *, is_own_link: bool) -> tuple[bool, ...]:
    """A field that is called just `number` may be a count, so the record's own link is safer."""
    return has_identifying_name(name) and name != "number", is_own_link, name == "number"


def _is_outside_link(name: str, link: str, items: Sequence[Record]) -> bool:
    """Whether a code that may be of something else, such as `autor_id`, is missing from the records' own links."""
    pairs = [(key_text(item, (name,)).casefold(), key_text(item, (link,)).casefold()) for item in items]
    is_qualified = not _IDENTIFYING_NAME.fullmatch(name.lower())
    return is_qualified and all(url and code not in url for code, url in pairs if code)


def _names_something_else(name: str, texts: Sequence[str], shape: Field, has_prose: bool) -> bool:
    """Whether values that all differ belong to something that records can share, such as an author or a picture."""
    words = _WORDS.findall(name.lower()) or [name]
    first, *others = (field.name.lower() for field in shape.fields)
    # `shop_id` identifies the `shop`. The first field names the record, even if that is a shop or a person,
    # unless the person has written a text.
    is_of_a_field = len(words) > 1 and words[0] in others and not has_title_name(words[0])
    is_person, is_first = not _PEOPLE.isdisjoint(words), first in (name.lower(), words[0])
    if ((is_of_a_field or is_person) and not is_first) or (is_person and has_prose):
        return True
    if all(text.startswith("http") for text in texts):
        return name == "image" or any(map(_IMAGE.search, texts))
    # Codes are issued in a few formats. Names that people chose, such as `ada99` and `bo_1984`, are not.
    formats = {_DIGITS.sub("0", _LETTERS.sub("a", text)) for text in texts}
    is_chosen = len(formats) > 1 and len(set(map(len, texts))) > 2 and any(map(_WORD_IN_A_CODE.search, texts))
    return is_chosen and not has_identifying_name(name)


def _stable_columns(shape: Field, items: Sequence[Record]) -> Iterator[tuple[str, list[str]]]:
    """Guideline 1: the fields that are filled, varied, and of a kind that stays the same for one thing."""
    for field in shape.fields:
        if field.repeated or field.type in ("price", "decimal"):
            continue
        texts = [text for item in items if (text := key_text(item, (field.name,)))]
        if len(texts) * 2 >= len(items) and len(set(texts)) > 1 and not looks_volatile(field.name, texts):
            yield field.name, texts


def _elements(catalog: Catalog) -> dict[FieldPath, Element]:
    return {path: node for path, node in paths(record_nodes(catalog)) if isinstance(node, Element)}


def _path_named(name: str, catalog: Catalog) -> FieldPath:
    known = {".".join(path): path for path in _elements(catalog)}
    if name in known:
        return known[name]
    if inner := [dotted for dotted in known if dotted.startswith(f"{name}.")]:
        raise UsageError(f"{name!r} is a list, so it cannot be a key. Name one of its fields, such as {inner[0]!r}.")
    raise unknown_field(name, list(known))


def _with_marks(catalog: Catalog, marks: Mapping[FieldPath, Semantic | None]) -> Catalog:
    # By identity, because equal elements may stand in different lists.
    semantics = {id(node): marks[path] for path, node in _elements(catalog).items() if path in marks}
    return with_elements(catalog, lambda node: replace(node, semantic=semantics.get(id(node), node.semantic)))
