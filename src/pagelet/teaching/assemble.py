"""The last step of learning and of discovery: from learned rules to a complete wrapper."""

from collections.abc import Sequence

from msgspec.structs import replace

from pagelet.learning.assign_types_and_keys import FieldOptions, apply_field_options, as_text
from pagelet.maintenance.verification import profiled
from pagelet.page import Page
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.preview import preview
from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import WrapperFile, decode, encode


def assemble(
    draft: WrapperFile, pages: Sequence[Page], field_options: FieldOptions | None, page_cache: PageCache | None = None
) -> tuple[WrapperFile, list[str]]:
    """The wrapper with the types, keys and profile that its records on `pages` give, and notes on what was chosen.

    With no `field_options`, types and keys stay as they are. Detail pages come from the `page_cache`.
    """
    notes: list[str] = []
    if field_options is not None:
        records = records_on(as_text(draft.catalog), pages, page_cache)
        catalog, notes = apply_field_options(draft.catalog, records, field_options)
        draft = replace(draft, catalog=catalog)
    blueprint = profiled(draft, pages, page_cache.seen) if page_cache else profiled(draft, pages)
    decode(encode(blueprint), "the learned wrapper")  # A wrapper that would not load must not be saved.
    return blueprint, notes


def records_on(catalog: Catalog, pages: Sequence[Page], page_cache: PageCache | None = None) -> list[Record]:
    if page_cache:
        return preview(catalog, pages, page_cache)
    return [record for records in map(Extractor(catalog).extract, pages) for record in records]
