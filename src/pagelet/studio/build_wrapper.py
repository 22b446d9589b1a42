"""Builds a complete wrapper from a draft and the pages that are already fetched."""

from collections.abc import Sequence

from msgspec import structs

from pagelet.learning.examples import record_of
from pagelet.learning.learner import pager_of
from pagelet.studio.draft import Draft
from pagelet.studio.edit_catalog import chained
from pagelet.studio.relearn import example_of_page
from pagelet.studio.site_pages import SitePages
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, Record, walk
from pagelet.wrapper.storage import FORMAT, WrapperFile


def build_wrapper(
    draft: Draft, site_pages: SitePages, saved: WrapperFile | None, probed: WrapperFile | None, profiled: bool
) -> WrapperFile:
    """Keeps the draft's rules unchanged. `probed` adds the site's markers and the chains of detail pages."""
    earlier = saved.examples if saved else ()
    followed = [page.url or "" for kind, pages in site_pages.pages.items() if kind is not None for page in pages]
    entry = site_pages.session.web.entry_to_store(followed)
    blueprint = WrapperFile(
        schema=saved.schema if saved else None,
        format=FORMAT,
        entry=structs.replace(entry, signs=probed.entry.signs) if probed else entry,
        catalog=(_with_detail_chains(draft, probed.catalog) if probed else draft).catalog(),
        examples=(*(example for example in earlier if _still_applies(example, draft)), *_examples(draft, earlier)),
    )
    pages = site_pages.pages if profiled else {}
    return site_pages.session.revised(blueprint, pages.get(None, []), pages.get(draft.records_kind, []), saved)


def _with_detail_chains(draft: Draft, learned: Catalog) -> Draft:
    """Adds a chain wherever the site learner found that a detail page's list is paginated."""
    fanouts = [part for part in draft.with_fields() if isinstance(part.node, Fanout)]
    for part, node in zip(fanouts, (node for node in walk(learned.children) if isinstance(node, Fanout)), strict=False):
        has_chain = any(isinstance(child.node, Chain) for child in draft.children(part.id))
        if not has_chain and (pager := pager_of(node.children)):
            draft = chained(draft, part.id, pager)
    return draft


def _still_applies(example: Record, draft: Draft) -> bool:
    """Otherwise `pagelet learn --update` would bring back a field that was renamed or deleted."""
    return {name for name in example if not name.startswith("_")} <= {part.name for part in draft.parts}


def _examples(draft: Draft, earlier: Sequence[Record]) -> list[Record]:
    """The new picks on the start pages, in the form of typed examples."""
    records = draft.root.records
    page_examples = (example_of_page(draft, None, page) for page in dict.fromkeys(pick.page for pick in draft.picks))
    items = (item for example in page_examples for item in (example.lists.get(records, ()) if records else [example]))
    shown = (item.only([name for name in item.names if not name.startswith("_")]) for item in items)
    return [record for item in shown if item.locating_texts() and (record := record_of(item)) not in earlier]
