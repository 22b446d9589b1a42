"""A search to watch: a wrapper with its way in, and what matters in its results."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from pagelet.errors import UsageError
from pagelet.repository.field_types import check_names
from pagelet.repository.redaction import Redactor
from pagelet.watching.conditions import Condition, parse
from pagelet.web import Query, Settings
from pagelet.web.scope import is_web
from pagelet.wrapper.entry import Entry, names_a_user, variable_in
from pagelet.wrapper.schema import schema_of
from pagelet.wrapper.storage import WrapperFile

_PROVING_HEADER = re.compile("auth|key|token|secret|session|pass", re.I)


@dataclass(frozen=True, kw_only=True)
class Search:
    name: str
    blueprint: WrapperFile
    is_named: bool = False  # By the user, who thereby says that earlier runs of this name are the same search.
    path: Path | None = None
    when: Sequence[str] = ()
    ignore: Sequence[str] = ()
    queries: Sequence[Query] = ()
    settings: Settings = field(default_factory=Settings)
    repairs: bool = True

    @property
    def conditions(self) -> list[Condition]:
        return list(map(parse, self.when))

    @property
    def secrets(self) -> list[str]:
        """All that this search sends to prove who it is."""
        environment = {**os.environ, **self.settings.secrets}
        variables = (variable_in(value) for name, value in self.blueprint.entry.login.items() if not names_a_user(name))
        headers = (value for name, value in self.settings.headers.items() if _PROVING_HEADER.search(name))
        tokens = (value.rpartition(" ")[2] for value in headers)  # After "Bearer".
        return [*(environment.get(name, "") for name in variables if name), *tokens]

    @property
    def storable(self) -> WrapperFile:
        """The wrapper as the repository keeps it."""
        return Redactor(self.secrets).wrapper(self.blueprint)

    def is_same_as(self, earlier: WrapperFile) -> bool:
        return _question(self.storable.entry) == _question(earlier.entry)


def search_name(path: Path, learned: WrapperFile, asked: WrapperFile) -> str:
    """The wrapper file's name, and any form values other than its own: `cars make=Ford`."""
    fill = Redactor().wrapper(asked).entry.fill
    others = sorted(name for name, value in asked.entry.fill.items() if learned.entry.fill.get(name) != value)
    texts = {name: value if isinstance(value, str) else ",".join(value) for name, value in fill.items()}
    return " ".join([path.stem, *(f"{name}={texts[name]}" for name in others)])


def check_searches(searches: Sequence[Search]) -> None:
    """Refuse what is wrong before anything is fetched. A field has to be in one of the searches."""
    names = [search.name for search in searches]
    if len(set(names)) < len(names):
        raise UsageError(f"Two searches are named {max(names, key=names.count)!r}. Rename one of the wrapper files.")
    shapes = [schema_of(search.blueprint.catalog).record for search in searches]
    for search in searches:
        if not search.name.strip() or not search.name.isprintable() or search.name.isdecimal():
            raise UsageError(f"A search cannot be named {search.name!r}. Give it a name with a letter, with --name.")
        if not search.blueprint.entry.sources:
            raise UsageError(f"{search.name!r} has nowhere to start. Give a URL with --source.")
        terms = [term for condition in search.conditions for term in condition]
        check_names([*search.ignore, *(term.field for term in terms if term.field)], *shapes)
        for term in terms:
            if term.field in search.ignore and term.verb in ("changed", "fell", "rose"):
                raise UsageError(f"{term.field!r} is ignored, so it is never seen to change. Take it out of --ignore.")


def _question(entry: Entry) -> object:
    """Saved pages have a new name each time, and a site of one's own may move to another port."""
    sites = (urlsplit(source) for source in entry.sources if is_web(source))
    return {(site.hostname, site.path or "/", site.query) for site in sites}, entry.fill
