"""Normalises and checks the arguments that several functions take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain, islice
from os import PathLike, fspath

from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.page import Page

Sources = FilePath | Iterable[FilePath]
"""URLs, saved pages, folders or WARC files."""
PagesOrSources = Page | Iterable[Page] | Sources

_MAKE_A_PAGE = "Make a page of markup with pagelet.Page(body, url)."


def as_names(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def as_page(page: object) -> Page:
    if not isinstance(page, Page):
        raise UsageError(f"A Page is needed here, not {type(page).__name__}. {_MAKE_A_PAGE}")
    return page


def as_sources(sources: object) -> list[str]:
    names = []
    for source in _items(sources):
        if not isinstance(source, str | PathLike) or fspath(source).lstrip().startswith("<"):
            kind = "markup" if isinstance(source, str) else type(source).__name__
            advice = "Use `wrapper.extract` or `pagelet.learn` for pages." if kind == "Page" else _MAKE_A_PAGE
            raise UsageError(f"A source is a URL or a path, not {kind}. {advice}")
        names.append(fspath(source))
    return names


def pages_or_sources(given: PagesOrSources | None, options: Mapping[str, object]) -> Iterator[Page] | list[str]:
    """An iterator of pages, or a list of sources, which is empty for None. Only sources can have `options`."""
    if given is None:
        return []
    items = _items(given)
    first = list(islice(items, 1))
    if first and isinstance(first[0], str | PathLike):
        return as_sources(chain(first, items))
    if options:
        raise TypeError(f"unexpected keyword argument {min(options)!r}: pages that are given are not fetched")
    return map(as_page, chain(first, items))


def check_keywords(given: Iterable[str], known: Iterable[str]) -> None:
    """Python does not check `**options` against their TypedDict."""
    names = set(known)
    if unknown := min(set(given) - names, default=None):
        hint = "".join(f". Did you mean {name!r}?" for name in get_close_matches(unknown, names, 1))
        raise TypeError(f"unexpected keyword argument {unknown!r}{hint}")


def _items(given: object) -> Iterator[object]:
    return iter(given if isinstance(given, Iterable) and not isinstance(given, str | bytes | bytearray) else [given])
