"""ExtractNode (Kovalev et al., Figure 12) for one page. Following the links is the crawl's work."""

from typing import NamedTuple

from pagelet.page import Page
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, Record


class Link(NamedTuple):
    """A detail page still to be read: `into.update(extractor.read(page, fanout).values)`."""

    fanout: Fanout
    url: str
    into: Record


class Reading(NamedTuple):
    """What one page gives. `values` has every field in catalog order, with None or [] for those behind links."""

    values: Record
    links: list[Link]  # In page order, at any depth of lists.
    chain: Chain | None  # Its children are read again on the next page.


class Extractor:
    """A catalog with its rules compiled."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def read(self, page: Page, node: Fanout | Chain | None = None) -> Reading:
        """Read the children of `node`, or of the root. For a chain, `Reading.chain` is that chain."""
        raise NotImplementedError

    def records(self, values: Record) -> list[Record]:
        """The records in a root or root-chain reading's values: the very dicts that its links fill."""
        raise NotImplementedError
