"""Gives both versions the same keys."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain

from pagelet.changes.models import FACILITATOR, ID, is_key
from pagelet.errors import UsageError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import key_text
from pagelet.wrapper.output_schema import MISSING_FACILITATOR, as_list

SAMPLE = 200


def with_chosen_keys(
    records: Sequence[Record], identifiers: Sequence[str], facilitators: Sequence[str]
) -> Sequence[Record]:
    """The records with the named fields as their keys. A nested list's field is named as in `reviews.author`."""
    present = {name for record in records for name in record} if identifiers or facilitators else set()
    chosen = list(filter(present.__contains__, identifiers))
    if len(chosen) > 1:
        raise UsageError(
            f"Only one of {chosen[0]!r} and {chosen[1]!r} can be the identifier. Make the other a facilitator."
        )
    sources = {ID: chosen[0]} if chosen else {}
    sources |= {f"{FACILITATOR}{n}": name for n, name in enumerate(filter(present.__contains__, facilitators), 1)}
    records = _with_sources(records, sources)
    for name in present:
        inner = [
            [dotted.removeprefix(f"{name}.") for dotted in names if dotted.startswith(f"{name}.")]
            for names in (identifiers, facilitators)
        ]
        if any(inner):
            records = [record | {name: _keyed_items(record.get(name), *inner)} for record in records]
    return records


def with_matching_key_names(old: Sequence[Record], new: Sequence[Record]) -> Sequence[Record]:
    """The old records with the new ones' spelling of each field, such as `unit_price` for `Unit Price`."""
    before, after = (set(chain.from_iterable(records[:SAMPLE])) for records in (old, new))
    spellings = {_normalised_name(name): name for name in after - before}
    names = {
        name: spellings.pop(_normalised_name(name))
        for name in sorted(before - after)
        if _normalised_name(name) in spellings
    }
    return [{names.get(name, name): value for name, value in record.items()} for record in old] if names else old


def _normalised_name(name: str) -> str:
    return name[:1].casefold() + re.sub(r"[\s_-]", "", name[1:]).casefold()


def align_keys(old: Sequence[Record], new: Sequence[Record]) -> tuple[Sequence[Record], Sequence[Record]]:
    """If the versions' keys differ, gives both the new one's, or else the old one's, if both have the fields."""
    before, after = _sources(old), _sources(new)
    if all(before.get(key, set()) & after.get(key, set()) for key in before | after):
        return old, new
    if not all((after or before).values()):  # A key that is not a copy of a field cannot be computed for the other.
        return old, new
    shared = set(chain.from_iterable(old[:SAMPLE])).intersection(chain.from_iterable(new[:SAMPLE]))
    if not shared:
        return old, new
    usable = (keys for keys in (after, before) if keys and all(names & shared for names in keys.values()))
    sources = {key: min(names & shared) for key, names in next(usable, {}).items()}
    return _with_sources(old, sources, replace=True), _with_sources(new, sources, replace=True)


def _keyed_items(value: object, identifiers: Sequence[str], facilitators: Sequence[str]) -> list[object]:
    return [
        with_chosen_keys([item], identifiers, facilitators)[0] if isinstance(item, dict) else item
        for item in as_list(value)
    ]


def _sources(records: Sequence[Record]) -> dict[str, set[str]]:
    """For each key, the fields that it could have been copied from."""
    sources: dict[str, set[str]] = {}
    for record in records[:SAMPLE]:
        for key, text in record.items():
            if is_key(key) and text not in (None, MISSING_FACILITATOR):
                names = sources.get(key, record.keys())
                sources[key] = {
                    name for name in names if not name.startswith("_") and key_text(record, (name,)) == text
                }
    return sources


def _with_sources(records: Sequence[Record], sources: Mapping[str, str], replace: bool = False) -> Sequence[Record]:
    """Sets each key from its source field. New facilitators replace all earlier ones."""
    if not sources and not replace:
        return records
    stale = tuple(prefix for prefix in (ID, FACILITATOR) if replace or any(key.startswith(prefix) for key in sources))
    return [
        {name: value for name, value in record.items() if not name.startswith(stale)}
        | {key: text for key, name in sources.items() if (text := key_text(record, (name,)))}
        for record in records
    ]
