"""Keeping a login's secrets out of the wrapper, and finding them again."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from pagelet.errors import UsageError, WrapperError
from pagelet.wrapper.entry import kept_login, variable_in


class Parted(NamedTuple):
    kept: dict[str, str]  # For `Entry.login`: a user name, or `env:PAGELET_…`.
    secrets: dict[str, str]  # For `Settings.secrets`: by variable.


def part_login(given: Mapping[str, str | None]) -> Parted:
    """What a wrapper may keep of each control's value, and what it may not. None is a value still to be had."""
    kept = {name: kept_login(name, value) for name, value in given.items()}
    try:
        variables = {name: variable_in(value) for name, value in kept.items()}
    except WrapperError as error:
        raise UsageError(str(error)) from None
    typed = {name: value for name, value in given.items() if value is not None and value != kept[name]}
    return Parted(kept, {variable: typed[name] for name, variable in variables.items() if variable and name in typed})


def lacking(login: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    """The variables that have no value, by the name of their control."""
    variables = {name: variable_in(value) for name, value in login.items()}
    return {name: one for name, one in variables.items() if one and one not in secrets and one not in os.environ}


def reveal(login: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    """What to type into each control."""
    for name, variable in lacking(login, secrets).items():
        raise UsageError(f"The login needs {name!r}. Set the environment variable {variable}.")
    known = {**os.environ, **secrets}
    return {name: known[one] if (one := variable_in(value)) else value for name, value in login.items()}
