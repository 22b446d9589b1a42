"""A wrapper's page types: its start pages, and the detail pages of each fanout."""

from pagelet.wrapper.catalog import Catalog, Fanout, List, walk
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import LINK, all_nodes, compile_nodes


class PageType:
    """The start pages, or the pages behind one fanout. `index` is its position in the profile."""

    def __init__(self, index: int, fanout: Fanout | None, catalog: Catalog, profile: PageProfile) -> None:
        self.index = index
        self.fanout = fanout
        self.profile = profile
        self.nodes = compile_nodes((fanout or catalog).children, catalog.wildcards)
        # On result pages, the lists from the outermost down to that of the records.
        self.record_lists = [
            node
            for node in all_nodes(self.nodes)
            if node.children
            and any(isinstance(inner, List) and inner.name == catalog.records for inner in walk((node.definition,)))
        ]
        self.results = next(iter(self.record_lists), None)
        for node in self.record_lists[-1].children if self.results else ():
            node.is_url = node.path.endswith(f".{LINK}") and self.record_lists[-1].name == catalog.records


def page_types(blueprint: WrapperFile) -> list[PageType]:
    """If a fanout was added or removed by hand, the profile no longer applies."""
    catalog = blueprint.catalog
    fanouts = [None, *(node for node in walk(catalog.children) if isinstance(node, Fanout))]
    profile = blueprint.profile if len(blueprint.profile) == len(fanouts) else [PageProfile()] * len(fanouts)
    return [PageType(index, fanout, catalog, profile[index]) for index, fanout in enumerate(fanouts)]
