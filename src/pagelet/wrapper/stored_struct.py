"""The base class and types that the structs in a wrapper file share."""

from msgspec import Struct

Disjunction = tuple[str, ...]
"""Rules in their written form. The first that matches gives the result."""


class Stored(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Anything stored in a wrapper file."""
