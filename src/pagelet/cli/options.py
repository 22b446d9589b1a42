"""The kinds of option that commands take, and the options that several of them share.

`names` has an option's spellings and then, if it differs, its parameter's name, as in "--type types".
"""

import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(dir_okay=False)
_UNITS = (("seconds", "secs"), ("minutes", "mins"), ("hours", "hrs"), ("days",), ("weeks",))


def text(names: str, metavar: str | None, help: str, **more: Any) -> Decorator:
    return click.option(*names.split(), metavar=metavar, help=help, **more)


def texts(names: str, metavar: str, help: str, **more: Any) -> Decorator:
    return text(names, metavar, help, multiple=True, **more)


def flag(names: str, help: str, default: bool | None = False) -> Decorator:
    return text(names, None, help, is_flag=True, default=default)


def number(names: str, help: str, least: int = 1, **more: Any) -> Decorator:
    return text(names, "N", help, type=click.IntRange(min=least), **more)


def seconds(names: str, help: str, *, is_positive: bool = False) -> Decorator:
    return text(names, "SECONDS", help, type=click.FloatRange(0, min_open=is_positive))


def duration(names: str, help: str) -> Decorator:
    return text(names, "TIME", help, type=_as_duration)


def choice(names: str, choices: str, help: str, **more: Any) -> Decorator:
    return text(names, None, help, type=click.Choice(choices.split()), **more)


def file(names: str, help: str, **more: Any) -> Decorator:
    return text(names, None, help, type=FILE, **more)


def _as_duration(typed: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([a-z]+)", typed.strip().lower())
    for spellings in _UNITS:
        if match and float(match[1]) and any(word.startswith(match[2]) for word in spellings):
            return timedelta(**{spellings[0]: float(match[1])})
    raise click.BadParameter(f"{typed!r} is no length of time. Write it like 90s, 15m, 6h or 30d.")


def _unless_standard_output(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    return None if name == "-" else name


output = text("-o --output", "FILE", "The file to write.  [default: standard output]", callback=_unless_standard_output)
wrapper_output = text("-o --output", "WRAPPER", "The file to write.", type=FILE, required=True)
quiet = flag("-q --quiet", "Print only errors and warnings.")
verbose = flag("-v --verbose", "Print each request.")
queries = file("--queries", "Search once for each row of this CSV file.")
all = flag("--all", "Get every record of a capped search by making narrower searches.")
max_searches = number("--max-searches", "Stop --all after N searches.  [default: 10000]")
pages_are = choice(
    "--pages-are", "results records", "Whether each page lists results or shows one record.  [default: detected]"
)
ignore = texts("--ignore", "FIELD", "Leave this field out, such as a view count. Repeatable.")
only = choice("--only", "insert delete update", "Report only this kind of change. Repeatable.", multiple=True)
repository = click.option(
    "--repository",
    type=click.Path(dir_okay=False, path_type=Path),
    default="pagelet.db",
    show_default=True,
    envvar="PAGELET_REPOSITORY",
    show_envvar=True,
    help="The SQLite file that keeps runs and changes.",
)
