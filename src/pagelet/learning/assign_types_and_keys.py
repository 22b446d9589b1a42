"""Sets the fields' types and keys, from the user's options and the records that the learned rules extract."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from pagelet.wrapper.catalog import Catalog, Element, Record, with_elements
from pagelet.wrapper.key_assignment import mark_keys, propose_keys, values_at
from pagelet.wrapper.output_schema import paths, record_nodes, unknown_field
from pagelet.wrapper.type_conversion import Conversion, choose_conversion


@dataclass(frozen=True, kw_only=True)
class FieldOptions:
    """The keys and types that the user chose. A nested list's field is named as in `reviews.author`."""

    identifiers: Sequence[str] = ()
    facilitators: Sequence[str] = ()
    attributes: Sequence[str] = ()
    only_attributes: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)


def apply_field_options(
    catalog: Catalog, records: Sequence[Record], field_options: FieldOptions
) -> tuple[Catalog, list[str]]:
    """The catalog with its types and keys, and notes for the user on what was chosen."""
    catalog, notes = _typed(catalog, records, field_options.types)
    catalog = mark_keys(
        catalog,
        field_options.identifiers,
        field_options.facilitators,
        field_options.attributes,
        field_options.only_attributes,
    )
    catalog, proposals = propose_keys(catalog, records)
    return catalog, [*notes, *(f"{proposal}." for proposal in proposals)]


def _typed(catalog: Catalog, records: Sequence[Record], types: Mapping[str, str]) -> tuple[Catalog, list[str]]:
    known = {".".join(path): (path, node) for path, node in paths(record_nodes(catalog)) if isinstance(node, Element)}
    conversions: dict[int, Conversion | None] = {}
    notes = []
    for name, kind in types.items():
        if name not in known:
            raise unknown_field(name, list(known))
        path, element = known[name]
        texts = [value for value in values_at(records, path) if isinstance(value, str)]
        settled = None if kind == "text" else choose_conversion(kind, texts)
        conversions[id(element)] = None if isinstance(settled, str) else settled
        if isinstance(settled, str):
            notes.append(f"{name} stays text: {settled}.")

    return _converted(catalog, lambda node: conversions.get(id(node), node.conversion)), notes


def as_text(catalog: Catalog) -> Catalog:
    """The catalog without its conversions, for extracting the sample that they are inferred from."""
    return _converted(catalog, lambda _: None)


def _converted(catalog: Catalog, conversion_of: Callable[[Element], Conversion | None]) -> Catalog:
    return with_elements(catalog, lambda node: replace(node, conversion=conversion_of(node)))
