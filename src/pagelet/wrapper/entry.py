"""The entry to a site: its start URLs, search form values and login."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal
from urllib.parse import quote

from msgspec import field

from pagelet.errors import UsageError, WrapperError
from pagelet.page import Request
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.stored_struct import Stored

FROM_ENVIRONMENT = "env:"
SEARCH_VALUE = "VALUE-OF-SEARCH"  # Its place in a longer parameter or, if the parameter is "", in the URL's path.
_OWN_VARIABLE = re.compile(r"PAGELET_[A-Za-z0-9_]+")
_NAMES_A_USER = re.compile(r"(?i)(?!.*(?:pass|pw|pin|secret|token|key|code)).*(?:user|login|mail|account|name)")


class Token(Stored, frozen=True, kw_only=True):
    """Where the site gives a value that a request needs. It is read on each run."""

    url: str | None = None  # The page, script or answer that has it or sets its cookie. None is the source.
    cookie: str | None = None
    before: str = ""  # The texts around it, if it is in no cookie.
    after: str = ""


class EntryRequest(Stored, frozen=True, kw_only=True):
    """The request for the first result page, where that is more than a GET of the source."""

    url: str | None = None  # None is the source's.
    method: Literal["GET", "POST"] = "GET"
    headers: dict[str, str] = field(default_factory=dict)  # They are also sent for later pages and details.
    body: str | None = None
    content_type: str | None = None
    # For a name in `fill`, its parameter in the query or the body, such as `variables.q`, if the two differ.
    parameters: dict[str, str] = field(default_factory=dict)
    choices: dict[str, dict[str, str]] = field(default_factory=dict)  # For a name in `fill`, what each option sends.
    tokens: dict[str, Token] = field(default_factory=dict)  # By the placeholder that the request has in their place.
    html_path: str | None = None  # Where the response is JSON that holds the page as HTML, such as `$.data.html`.
    # The POST for a record's details. A fanout names it by its URL, with its `parameters` in the query.
    detail: "EntryRequest | None" = None

    @property
    def path(self) -> str:
        """Its URL without the query."""
        return (self.url or "").partition("?")[0]

    def filled(self, source: str, values: Mapping[str, str | Sequence[str]]) -> Request:
        """The request with these search values. Only a parameter that it has can be set."""
        body = None if self.body is None else self.body.encode(errors="replace")
        request = Request(self.url or source, self.method, body, self.content_type, tuple(self.headers.items()))
        known = request.parameters()
        for name, value in values.items():
            parameter = self.parameters.get(name, name)
            if name not in self.parameters and parameter not in known:
                names = ", ".join(dict.fromkeys([*self.parameters, *known])) or "none"
                raise UsageError(f"The request to {request.url} has no parameter {name!r}. It has: {names}.")
            if not isinstance(value, str):
                raise UsageError(f"The request to {request.url} takes one value for {name!r}.")
            if choices := self.choices.get(name):
                from pagelet.page.forms.fill import pick
                from pagelet.page.forms.form import SelectOption

                value = pick(name, [SelectOption(sent, text) for text, sent in choices.items()], value)
            if not parameter:
                request = request._replace(url=request.url.replace(SEARCH_VALUE, quote(value, ""), 1))
            elif SEARCH_VALUE in known.get(parameter, ""):
                request = request.with_parameter(parameter, known[parameter].replace(SEARCH_VALUE, value))
            else:
                request = request.with_parameter(parameter, value)
        return request


class DetailClick(Stored, frozen=True, kw_only=True):
    """The control in each record that brings up its details."""

    selector: str
    label: str | None = None  # Its text, if that is the same in every record.
    depth: int = 0  # How many elements up from it the record is.


class Entry(Stored, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # Further hosts that the examples led to.
    fill: dict[str, str | tuple[str, ...]] = field(default_factory=dict)  # What goes into the search form.
    login: dict[str, str] = field(default_factory=dict)  # A user name, or `env:PAGELET_…` for a secret.
    login_url: str | None = None  # For a site that does not redirect to its login form.
    request: EntryRequest | None = None  # It is sent in place of opening the source and submitting its form.
    browser: bool = False
    browser_details: bool = False  # Detail pages need scripts too.
    click: DetailClick | None = None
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
