"""Spells options and commands in messages the way the caller would type them: in Python, or on the command line."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

# An environment variable, because worker threads and processes must spell their messages the same way.
_COMMAND_LINE = "PAGELET_COMMAND_LINE"
# Where the flag is not simply the argument's name.
_FLAGS = {
    "allow_hosts": "--allow-host",
    "choice": "--list",
    "headers": "--header",
    "obey_robots": "--ignore-robots",
    "sources": "--source",
    "terms": "--term",
    "verify": "--no-verify",
}
_CALLS = {
    "check": "wrapper.check",
    "check --accept": "wrapper.accept",
    "explain": "wrapper.explain",
    "extract": "wrapper.crawl",
    "history": "Repository.runs",
    "learn": "pagelet.teach",
    "learn --update": "pagelet.teach(..., base=wrapper)",
}


@contextmanager
def command_line_spelling() -> Iterator[None]:
    os.environ[_COMMAND_LINE] = "1"
    try:
        yield
    finally:
        os.environ.pop(_COMMAND_LINE, None)


def option(name: str, value: object = None) -> str:
    """`--max-pages 3` on the command line, and `max_pages=3` in Python. `name` is the Python argument's."""
    if _COMMAND_LINE not in os.environ:
        return f"`{name}`" if value is None else f"{name}={value!r}"
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if value is None or isinstance(value, bool):
        return flag
    return " ".join(f"{flag} {shlex.quote(str(item))}" for item in (value if isinstance(value, list) else [value]))


def command(name: str) -> str:
    """`pagelet repair` on the command line, and `pagelet.repair` in Python."""
    return f"`pagelet {name}`" if _COMMAND_LINE in os.environ else f"`{_CALLS.get(name, f'pagelet.{name}')}`"
