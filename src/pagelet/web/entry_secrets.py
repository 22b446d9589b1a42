"""Prepares an entry for a run or for storage, so that no secret reaches the wrapper file or another host."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from pagelet.errors import UsageError, WrapperError
from pagelet.option_names import option
from pagelet.page import Request
from pagelet.page.urls import is_web
from pagelet.web.scope import host_of
from pagelet.wrapper.entry import Entry, EntryRequest, stored_login, variable_in
from pagelet.wrapper.secret_references import REFERENCE, SecretReferences, is_secret

_CREDENTIALS = re.compile(r"(?i)(https?://)([^/?#]*)@(.*)")


class SplitLogin(NamedTuple):
    kept: dict[str, str]  # For `Entry.login`: a user name, or `env:PAGELET_…`.
    secrets: dict[str, str]  # For `Settings.secrets`: by variable.


def split_login(given: Mapping[str, str | None]) -> SplitLogin:
    """Split login values into those that a wrapper may store and secrets. None is a value not yet given."""
    kept = {name: stored_login(name, value) for name, value in given.items()}
    try:
        variables = {name: variable_in(value) for name, value in kept.items()}
    except WrapperError as error:
        raise UsageError(str(error)) from None
    typed = {name: value for name, value in given.items() if value is not None and value != kept[name]}
    secrets = {variable: typed[name] for name, variable in variables.items() if variable and name in typed}
    return SplitLogin(kept, secrets)


def missing_secrets(login: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    """The secrets' variables that have no value, by control name."""
    variables = {name: variable_in(value) for name, value in login.items()}
    return {
        name: variable
        for name, variable in variables.items()
        if variable and variable not in secrets and variable not in os.environ
    }


def resolve_secrets(login: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    """The value for each control, with variables replaced by their secrets."""
    for name, variable in missing_secrets(login, secrets).items():
        raise UsageError(f"The login needs {name!r}. Set the environment variable {variable}.")
    known = {**os.environ, **secrets}
    return {name: known[key] if (key := variable_in(value)) else value for name, value in login.items()}


def with_sources(entry: Entry, sources: Sequence[str]) -> Entry:
    """Replace the sources with result pages, which need no form. The login is kept only on the same hosts."""
    if not sources or tuple(sources) == entry.sources:
        return entry
    if not entry.sources or _without_secrets(sources) == _without_secrets(entry.sources):
        return replace(entry, sources=tuple(sources))
    known_hosts = {host_of(source) for source in entry.sources if is_web(source)}
    if not known_hosts.issuperset(host_of(source) for source in sources if is_web(source)):
        entry = replace(entry, login={}, login_url=None)
    request = entry.request
    if request and request.url and not all(_is_another_search(entry, request, source) for source in sources):
        request = None
    return replace(entry, sources=tuple(sources), fill={}, request=request)


def _is_another_search(entry: Entry, request: EntryRequest, source: str) -> bool:
    """Whether the source differs from the entry's own only in parameters that its request takes."""
    old, new = (Request(url).parameters() for url in (entry.sources[0], source))
    changed = {name for name in (*old, *new) if old.get(name) != new.get(name)}
    is_same_page = source.partition("?")[0] == entry.sources[0].partition("?")[0]
    return is_same_page and changed <= request.parameters.keys() & new.keys()


def with_body(entry: Entry, body: str) -> Entry:
    """The entry that POSTs this JSON or form to its sources. A secret in it moves to `fill`, which stores none."""
    is_json = body.lstrip().startswith(("{", "["))
    try:
        if is_json:
            json.loads(body)
        elif "=" not in body:
            raise ValueError("it has no NAME=VALUE")
    except ValueError as error:
        raise UsageError(f"The body of {option('post')} is neither JSON nor a form: {error}.") from None
    request = Request("", "POST", body.encode(errors="replace"))
    given = request.parameters().items()
    secrets = {
        name: text for name, text in given if is_secret(name.rpartition(".")[2], text) or REFERENCE.fullmatch(text)
    }
    for name in secrets:
        request = request.with_parameter(name, "")
    kind = "application/json" if is_json else None
    stored = EntryRequest(method="POST", body=(request.body or b"").decode(), content_type=kind)
    return replace(entry, request=stored, fill=secrets | entry.fill)


def _without_secrets(sources: Sequence[str]) -> list[str]:
    return list(map(SecretReferences().url, sources))


def split_credentials(url: str) -> tuple[str, tuple[str, str] | None]:
    """Split `https://user:password@host/` into the bare URL, and the user and password."""
    match = _CREDENTIALS.fullmatch(url)
    if match is None:
        return url, None
    user, _, password = match[2].partition(":")
    return match[1] + match[3], (unquote(user), unquote(password))


def storable(source: str) -> str:
    """A source as a wrapper stores it: an absolute path, or a URL without credentials."""
    if is_web(source) or source.startswith("file:"):
        return split_credentials(source)[0]
    return source if source == "-" else str(Path(source).expanduser().resolve())
