"""The entry to a site: its start URLs, search form values and login."""

import re

from msgspec import field

from pagelet.errors import WrapperError
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.stored_struct import Stored

FROM_ENVIRONMENT = "env:"
_OWN_VARIABLE = re.compile(r"PAGELET_[A-Za-z0-9_]+")
_NAMES_A_USER = re.compile(r"(?i)(?!.*(?:pass|pw|pin|secret|token|key|code)).*(?:user|login|mail|account|name)")


class Entry(Stored, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # Further hosts that the examples led to.
    fill: dict[str, str | tuple[str, ...]] = field(default_factory=dict)  # What goes into the search form.
    login: dict[str, str] = field(default_factory=dict)  # A user name, or `env:PAGELET_…` for a secret.
    login_url: str | None = None  # For a site that does not redirect to its login form.
    browser: bool = False
    browser_details: bool = False  # Detail pages need scripts too.
    signs: SiteMarkers = SiteMarkers()


def names_a_user(control: str) -> bool:
    """Whether a login control holds a user name. Any other control is treated as a secret."""
    return _NAMES_A_USER.match(control) is not None


def stored_login(control: str, value: str | None) -> str:
    """What a wrapper may keep for a login's control: a user name, or the variable to read the secret from."""
    if value is not None and (value.startswith(FROM_ENVIRONMENT) or names_a_user(control)):
        return value
    return FROM_ENVIRONMENT + variable_for(control)


def variable_for(name: str) -> str:
    """The environment variable for the secret of a control, a parameter or a header."""
    words = re.findall(r"[A-Z0-9]+", name.upper()) or [name.encode().hex().upper()]
    return f"PAGELET_{'_'.join(words)}"


def variable_in(value: str) -> str | None:
    """The environment variable that a login value names. An untrusted wrapper may read only `PAGELET_…` ones."""
    if not value.startswith(FROM_ENVIRONMENT):
        return None
    name = value.removeprefix(FROM_ENVIRONMENT)
    if not _OWN_VARIABLE.fullmatch(name):
        raise WrapperError(f"The login names the variable {name!r}. Use one whose name begins with PAGELET_.")
    return name
