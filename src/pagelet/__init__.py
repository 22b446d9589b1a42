"""Show it a result or two. It gets every result, behind every link, and tells you what changed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagelet.errors import PageletError as PageletError
    from pagelet.page import Page as Page

# Each name loads on first use, so that the command line starts quickly.
_HOMES = {
    "Page": "page",
    "PageletError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagelet' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"pagelet.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
