"""Show it a result or two. It gets every result, behind every link, and tells you what changed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagelet.api.changes import diff as diff
    from pagelet.api.changes import patch as patch
    from pagelet.api.learning import learn as learn
    from pagelet.api.learning import teach as teach
    from pagelet.api.wrapper import Wrapper as Wrapper
    from pagelet.api.wrapper import load as load
    from pagelet.errors import PageletError as PageletError
    from pagelet.learning.examples import Mark as Mark
    from pagelet.learning.examples import Not as Not
    from pagelet.page import Page as Page
    from pagelet.web import Settings as Settings
    from pagelet.wrapper.paging import next_link as next_link

# Each name loads on first use, so that the command line starts quickly.
_HOMES = {
    "Mark": "learning.examples",
    "Not": "learning.examples",
    "Page": "page",
    "PageletError": "errors",
    "Settings": "web",
    "Wrapper": "api.wrapper",
    "content": "api.content",
    "diff": "api.changes",
    "discover": "api.discovery",
    "learn": "api.learning",
    "load": "api.wrapper",
    "next_link": "wrapper.paging",
    "patch": "api.changes",
    "repair": "api.upkeep",
    "teach": "api.learning",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagelet' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"pagelet.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
