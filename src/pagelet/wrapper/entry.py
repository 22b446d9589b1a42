"""The way into a site."""

from pagelet.wrapper.part import Part


class Entry(Part, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # Further hosts that the examples led to.
