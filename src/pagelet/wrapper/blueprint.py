"""All that a wrapper file holds."""

from msgspec import field

from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.part import Part
from pagelet.wrapper.profile import Profile

FORMAT = 1


class Blueprint(Part, frozen=True, kw_only=True):
    schema: str | None = field(default=None, name="$schema")  # Where an editor finds the JSON Schema.
    format: int
    entry: Entry = Entry()
    catalog: Catalog
    examples: tuple[Record, ...] = ()  # As they were given, so that a later round adds to them.
    profile: Profile = ()
