"""All that a wrapper file holds."""

from pagelet.wrapper.catalog import Catalog
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.part import Part

FORMAT = 1


class Blueprint(Part, frozen=True, kw_only=True):
    format: int
    entry: Entry = Entry()
    catalog: Catalog
