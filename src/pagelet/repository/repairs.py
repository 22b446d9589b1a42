"""Putting a stored wrapper to use. Its way in was censored, so that has to come from the user's own."""

from msgspec.structs import replace

from pagelet.wrapper.blueprint import Blueprint


def applied_to(own: Blueprint, stored: Blueprint) -> Blueprint:
    """The stored rules, with the sources, form values and login of `own`."""
    return replace(stored, entry=replace(own.entry, signs=stored.entry.signs, hosts=stored.entry.hosts))
