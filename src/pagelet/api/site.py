"""Combines a wrapper's stored entry with the sources and options of one call."""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from msgspec.structs import replace

from pagelet.api.arguments import Sources, as_sources, check_keywords
from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.option_names import option
from pagelet.page.urls import is_web
from pagelet.web import Query, Session, Settings, read_queries, run_sync
from pagelet.web.entry_secrets import missing_secrets, split_login, storable, with_body, with_sources
from pagelet.web.offline import saved_pages
from pagelet.web.scope import host_of
from pagelet.web.secret_mask import SecretMask
from pagelet.web.settings import SettingsOptions
from pagelet.web.url_lists import has_list_name, with_listed_urls
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.storage import WrapperFile

T = TypeVar("T")
Queries = FilePath | Iterable[Query | Mapping[str, str]]
"""A CSV file, or the form values of each search."""
ENTRY_OPTIONS = ("fill", "login", "login_url", "browser", "post")


class SiteOptions(SettingsOptions, total=False):
    """The keyword arguments of every function that fetches: the fields of `Settings`, and these."""

    fill: Mapping[str, str | Sequence[str]] | None  # Values for the search form, over those that the wrapper has.
    login: Mapping[str, str | None] | None  # Values for the login form. None is read from the environment.
    login_url: str | None  # The login page, if the site does not lead there.
    browser: bool  # Run the pages' scripts in Chromium.
    post: str | Mapping[str, Any] | None  # JSON or a form, to POST to the sources. `fill` sets its parameters.
    ask_secret: Callable[[str], str] | None  # Called with the name of each login control that has no value.


@dataclass(frozen=True)
class Site:
    """Where to fetch, and how. A login's secrets are in the settings, and never in the entry."""

    entry: Entry
    settings: Settings

    @classmethod
    def of(cls, sources: Sources, options: Mapping[str, Any], stored: Entry | None = None) -> Self:
        """`options` are `SiteOptions`, and `stored` is the entry that they and the `sources` override."""
        check_keywords(options, SiteOptions.__annotations__)
        login = split_login(_mapping("login", options))
        given = {name: value for name, value in options.items() if name in SettingsOptions.__annotations__}
        limits = Settings(**{name: given[name] for name in ("max_bytes", "allow_hosts") if name in given})
        entry = with_sources(stored or Entry(), list(with_listed_urls(as_sources(sources), limits)))
        entry = replace(
            entry,
            fill=entry.fill | {name: _form_value(value) for name, value in _mapping("fill", options).items()},
            login=entry.login | login.kept,
            login_url=options.get("login_url") or entry.login_url,
            browser=bool(options.get("browser")) or entry.browser,
        )
        if (body := options.get("post")) is not None:
            entry = with_body(entry, body if isinstance(body, str) else json.dumps(body))
        secrets = login.secrets | _mapping("secrets", options)
        if (ask := options.get("ask_secret")) and any(map(is_web, entry.sources)):
            secrets |= {variable: ask(name) for name, variable in missing_secrets(entry.login, secrets).items()}
        settings: dict[str, Any] = given | {"secrets": secrets}
        return cls(entry, Settings(**settings))

    def run(self, work: Callable[[Session], Awaitable[T]]) -> T:
        """Open a session, wait for `work` on it, and close it."""

        async def in_session() -> T:
            async with Session(self.entry, self.settings) as session:
                return await work(session)

        return run_sync(in_session())

    def applied_to(self, blueprint: WrapperFile) -> WrapperFile:
        return replace(blueprint, entry=self.entry)

    @property
    def hosts(self) -> frozenset[str]:
        """The hosts of the sources that are URLs."""
        return frozenset(host_of(source) for source in self.entry.sources if is_web(source))

    @property
    def host_name(self) -> str | None:
        """The first source's host without its port, or None if that source is saved."""
        return next((urlsplit(source).hostname for source in self.entry.sources[:1] if is_web(source)), None)

    @property
    def start(self) -> str:
        """The first source without any secret, or "" if there is none."""
        return next(iter(self.stored_sources), "")

    @property
    def stored_sources(self) -> tuple[str, ...]:
        return tuple(map(storable, self.mask.entry.sources))

    @property
    def mask(self) -> SecretMask:
        return SecretMask(self.entry, self.settings)


def is_source(name: str) -> bool:
    """Whether the name is that of a source, rather than of a wrapper."""
    return saved_pages.is_source(name) or (has_list_name(name) and not name.lower().endswith(".json"))


def pinned_controls(is_all: bool, options: Mapping[str, Any]) -> list[str] | None:
    """For `Run.pinned`: with `all`, the values that this call gives stay, and those of the wrapper do not."""
    if not is_all and options.get("max_searches"):
        raise UsageError(f"{option('max_searches')} limits the searches of {option('all', True)}. Add that too.")
    return list(_mapping("fill", options)) if is_all else None


def as_queries(queries: Queries) -> list[Query]:
    if isinstance(queries, str | PathLike):
        return read_queries(queries)
    found = []
    for query in queries:
        values = query.values if isinstance(query, Query) else query
        if not isinstance(values, Mapping):
            raise UsageError("`queries` must be a CSV file, or a list of dicts such as [{'make': 'Ford'}].")
        found.append(Query({name: "" if value is None else str(value) for name, value in values.items()}))
    return found


def _mapping(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    given = options.get(name) or {}
    if not isinstance(given, Mapping):
        raise UsageError(f"`{name}` must be a dict of names and values, not {type(given).__name__}.")
    if name != "fill" and not all(isinstance(value, str | None) for value in given.values()):
        raise UsageError(f"The values of `{name}` must be strings.")
    return dict(given)


def _form_value(value: object) -> str | tuple[str, ...]:
    if isinstance(value, list | tuple):
        return tuple(map(str, value))
    return "" if value is None else str(value)
