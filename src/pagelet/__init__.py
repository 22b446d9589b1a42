"""Show it a result or two. It gets every result, behind every link, and tells you what changed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagelet.api.changes import diff as diff
    from pagelet.api.changes import patch as patch
    from pagelet.api.changes import watch as watch
    from pagelet.api.content import ContentReader as ContentReader
    from pagelet.api.content import content as content
    from pagelet.api.discovery import discover as discover
    from pagelet.api.learning import learn as learn
    from pagelet.api.learning import teach as teach
    from pagelet.api.maintenance import repair as repair
    from pagelet.api.output import to_arrow as to_arrow
    from pagelet.api.output import to_pandas as to_pandas
    from pagelet.api.output import to_polars as to_polars
    from pagelet.api.output import write as write
    from pagelet.api.sampling import Categories as Categories
    from pagelet.api.sampling import Summary as Summary
    from pagelet.api.sampling import rank as rank
    from pagelet.api.sampling import sample as sample
    from pagelet.api.wrapper import Wrapper as Wrapper
    from pagelet.api.wrapper import load as load
    from pagelet.errors import PageletError as PageletError
    from pagelet.learning.examples import Mark as Mark
    from pagelet.learning.examples import Not as Not
    from pagelet.page import Page as Page
    from pagelet.pagination import next_link as next_link
    from pagelet.repository import Repository as Repository
    from pagelet.web import Settings as Settings

# Each name loads on first use, so that the command line starts quickly.
_HOMES = {
    "Categories": "api.sampling",
    "ContentReader": "api.content",
    "Mark": "learning.examples",
    "Not": "learning.examples",
    "Page": "page",
    "PageletError": "errors",
    "Repository": "repository",
    "Settings": "web",
    "Summary": "api.sampling",
    "Wrapper": "api.wrapper",
    "content": "api.content",
    "diff": "api.changes",
    "discover": "api.discovery",
    "learn": "api.learning",
    "load": "api.wrapper",
    "next_link": "pagination",
    "patch": "api.changes",
    "rank": "api.sampling",
    "repair": "api.maintenance",
    "sample": "api.sampling",
    "teach": "api.learning",
    "to_arrow": "api.output",
    "to_pandas": "api.output",
    "to_polars": "api.output",
    "watch": "api.changes",
    "write": "api.output",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagelet' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"pagelet.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
