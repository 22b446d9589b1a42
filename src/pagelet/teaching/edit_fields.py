"""Drops and renames a wrapper's fields, in its catalog, its stored examples and its profile."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from pagelet.learning.examples import example_of
from pagelet.maintenance.verification.profile_carryover import with_earlier_profile
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.editing import renamed, without
from pagelet.wrapper.storage import WrapperFile


def with_edited_fields(blueprint: WrapperFile, dropped: Iterable[str], new_names: Mapping[str, str]) -> WrapperFile:
    """Both arguments use the old field names. A nested list's field is named as in `reviews.author`."""
    gone = dict.fromkeys(dropped)
    catalog = renamed(without(blueprint.catalog, gone), new_names)
    examples = (_amended(record, {**new_names, **gone}, "") for record in blueprint.examples)
    kept = tuple(record for record in examples if example_of(record).locating_texts())
    return with_earlier_profile(replace(blueprint, catalog=catalog, examples=kept, profile=()), blueprint)


def _amended(record: Record, changes: Mapping[str, str | None], prefix: str) -> Record:
    kept = {}
    for name, value in record.items():
        if isinstance(value, list):
            value = [_amended(item, changes, f"{prefix}{name}.") if isinstance(item, dict) else item for item in value]
        if new_name := changes.get(prefix + name, name):
            kept[new_name] = value
    return kept
