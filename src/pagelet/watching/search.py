"""A search to watch: its wrapper, its settings, and the conditions on its changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page.urls import is_web
from pagelet.repository.field_paths import check_names
from pagelet.repository.models import SavedSearch, SearchOptions
from pagelet.repository.redaction import redacted_wrapper
from pagelet.watching.conditions import Condition, parse
from pagelet.web import Query, Settings
from pagelet.web.secret_mask import SecretMask
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.output_schema import schema_of
from pagelet.wrapper.storage import WrapperFile


@dataclass(frozen=True, kw_only=True)
class Search:
    name: str
    blueprint: WrapperFile
    is_named: bool = False  # The user gave the name, so earlier runs with that name are the same search.
    path: Path | None = None
    when: Sequence[str] = ()
    ignore: Sequence[str] = ()
    queries: Sequence[Query] = ()
    pinned: Sequence[str] | None = None  # As `Run.pinned`.
    settings: Settings = field(default_factory=Settings)
    repairs: bool = True
    is_conditional: bool = True
    is_new_only: bool = False
    reread: timedelta | None = None  # How long an unchanged record's details are reused. None is not at all.

    @property
    def conditions(self) -> list[Condition]:
        return list(map(parse, self.when))

    @property
    def storable(self) -> WrapperFile:
        """The wrapper with its secrets redacted, as the repository stores it."""
        return redacted_wrapper(self.blueprint)

    @property
    def saved(self) -> SavedSearch:
        """What the repository keeps, so that the search can be run again as it is now."""
        settings = self.settings
        queries = SecretMask(self.blueprint.entry, settings, self.queries).queries
        options = SearchOptions(
            queries=tuple(dict(query.values) for query in queries),
            pinned=None if self.pinned is None else tuple(self.pinned),
            repairs=self.repairs,
            is_conditional=self.is_conditional,
            is_new_only=self.is_new_only,
            reread_seconds=self.reread.total_seconds() if self.reread else None,
            max_pages=settings.max_pages,
            max_records=settings.max_records,
            max_searches=settings.max_searches,
            obey_robots=settings.obey_robots,
            delay=settings.delay,
            allow_hosts=tuple(settings.allow_hosts),
            unstored=tuple(name for name in ("cookies", "headers") if getattr(settings, name)),
        )
        path = str(self.path.resolve()) if self.path else None
        return SavedSearch(self.name, path, tuple(self.ignore), tuple(self.when), options)

    def is_same_as(self, earlier: WrapperFile) -> bool:
        """A list of URLs may gain and lose some."""
        entries = self.storable.entry, redacted_wrapper(earlier).entry
        now, before = map(_addresses, entries)
        is_same_list = len(now) > 1 and len(before) > 1 and 2 * len(now & before) >= min(len(now), len(before))
        return (now == before or is_same_list) and entries[0].fill == entries[1].fill


def search_name(wrapper_name: str, learned: WrapperFile, requested: WrapperFile, pinned: Sequence[str] | None) -> str:
    """The wrapper file's name, and any form values other than its own: `cars make=Ford`, or `cars all`."""
    fill = redacted_wrapper(requested).entry.fill
    others = sorted(name for name, value in requested.entry.fill.items() if learned.entry.fill.get(name) != value)
    texts = {name: value if isinstance(value, str) else ",".join(value) for name, value in fill.items()}
    words, others = ([wrapper_name], others) if pinned is None else ([wrapper_name, "all"], sorted(pinned))
    return " ".join([*words, *(f"{name}={texts[name]}" for name in others)])


def check_searches(searches: Sequence[Search]) -> None:
    """Validates searches before anything is fetched. A named field must exist in at least one of them."""
    names = [search.name for search in searches]
    if len(set(names)) < len(names):
        raise UsageError(f"Two searches are named {max(names, key=names.count)!r}. Rename one of the wrapper files.")
    shapes = [schema_of(search.blueprint.catalog).record for search in searches]
    for search in searches:
        if not search.name.strip() or not search.name.isprintable() or search.name.isdecimal():
            raise UsageError(
                f"A search cannot be named {search.name!r}. Give it a name with a letter, with {option('name')}."
            )
        if not search.blueprint.entry.sources:
            raise UsageError(f"{search.name!r} has nowhere to start. Give a URL with {option('sources')}.")
        terms = [term for condition in search.conditions for term in condition]
        check_names([*search.ignore, *(term.field for term in terms if term.field)], *shapes)
        for term in terms:
            if term.field in search.ignore and term.verb in ("changed", "fell", "rose"):
                raise UsageError(
                    f"{term.field!r} is ignored, so it is never seen to change. Take it out of {option('ignore')}."
                )


def _addresses(entry: Entry) -> set[object]:
    """What identifies a search. File names and ports are left out, because they may change between runs."""
    sites = (urlsplit(source) for source in entry.sources if is_web(source))
    return {(site.hostname, site.path or "/", site.query) for site in sites}
