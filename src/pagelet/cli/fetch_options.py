"""The options that all commands that fetch share. They become the keyword arguments of the Python API."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from pagelet.cli import options

_OPTIONS = (
    options.texts("--fill", "NAME=VALUE", "Fill a form control, named by its name, id, label or CSS selector."),
    options.texts(
        "--login",
        "NAME[=VALUE]",
        "Fill the login form. env:PAGELET_X reads that variable. With no value, read PAGELET_NAME or prompt.",
    ),
    options.text("--login-url", "URL", "The login page, if the site does not lead there."),
    options.text("--post", "BODY", "POST this JSON or form body. --fill sets its parameters."),
    options.flag("--browser", "Run the pages' scripts in Chromium."),
    options.file("--cookies", "Send the cookies of a cookies.txt file."),
    options.texts("--header headers", "'NAME: VALUE'", "Send this header to the sources' hosts."),
    options.text("--proxy", "URL", "An HTTP proxy.  [default: from HTTPS_PROXY]"),
    options.texts("--allow-host allow_hosts", "HOST", "Allow requests to this host too."),
    options.flag("--ignore-robots", "Disregard robots.txt, for a site of your own."),
    options.number("--concurrency", "Requests at once to a host.  [default: 4; private host: 8]"),
    options.seconds("--delay", "Minimum time between requests to a host."),
    options.seconds("--timeout", "Time limit for a request.  [default: 30]", is_positive=True),
    options.number("--retries", "Retries for a request.  [default: 4]", least=0),
    options.seconds("--max-wait", "Longest Retry-After to obey.  [default: 300]"),
    options.number("--max-bytes", "Size limit for a page.  [default: 32000000]"),
    options.number("--max-redirects", "Redirects to follow for a request.  [default: 20]", least=0),
    options.file("--warc", "Record the pages in this WARC file."),
)
# A name ends at the first = outside brackets, since it may be a selector such as input[name=q].
_PAIR = re.compile(r"((?:\[[^\]]*\]|[^=])+)=(.*)", re.DOTALL)
_RANGE = re.compile(r"  \[x>=?\d+\]$")  # Click adds it to the help, where it says nothing new.


_NAMES = tuple(parameter.name or "" for add in _OPTIONS for parameter in click.command()(add(lambda: None)).params)

FetchOptions = dict[str, Any]
"""The keyword arguments of `pagelet.SiteOptions`."""


class SectionedCommand(click.Command):
    """Its help shows the command's own options first, and the shared ones under a heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [parameter for parameter in self.get_params(ctx) if isinstance(parameter, click.Option)]
        records = [(option.name in _NAMES, record) for option in options if (record := option.get_help_record(ctx))]
        for heading, wanted in (("Options", False), ("Reaching the site", True)):
            with formatter.section(heading):
                formatter.write_dl(
                    [(names, _RANGE.sub("", text)) for is_shared, (names, text) in records if is_shared == wanted]
                )


def fetch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `site_options`."""

    @wraps(command)
    def gathered(*arguments: Any, **keywords: Any) -> Any:
        typed = {name: keywords.pop(name) for name in _NAMES}
        return command(*arguments, site_options=_keywords(typed), **keywords)

    decorated: Callable[..., Any] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _keywords(typed: dict[str, Any]) -> FetchOptions:
    keywords = {name: value for name, value in typed.items() if value is not None and name != "ignore_robots"}
    logins = [(text, _PAIR.fullmatch(text)) for text in typed["login"]]
    return keywords | {
        "fill": _form_values(typed["fill"]),
        "login": {pair[1] if pair else text: pair[2] if pair else None for text, pair in logins},
        "headers": dict(map(_header, typed["headers"])),
        "obey_robots": not typed["ignore_robots"],
        "ask_secret": _ask_secret if sys.stdin.isatty() else None,
    }


def _form_values(texts: Sequence[str]) -> dict[str, str | tuple[str, ...]]:
    values: dict[str, list[str]] = {}
    for text in texts:
        pair = _PAIR.fullmatch(text)
        if pair is None:
            raise click.UsageError(f"--fill takes NAME=VALUE, not {text!r}.")
        values.setdefault(pair[1], []).append(pair[2])
    return {name: tuple(several) if several[1:] else several[0] for name, several in values.items()}


def _ask_secret(control: str) -> str:
    from pagelet.wrapper.entry import names_a_user

    return str(click.prompt(control, hide_input=not names_a_user(control), err=True))


def _header(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([\w!#$%&'*+.^`|~-]+) *: *([^\r\n]*)", text.strip(), re.ASCII)
    if match is None:  # The text is not quoted, since it may be a secret.
        raise click.UsageError("--header takes 'NAME: VALUE', on one line.")
    name, value = match.groups()
    if value.startswith("env:PAGELET_"):
        if value[4:] not in os.environ:
            raise click.UsageError(f"--header {name}: set the environment variable {value[4:]}.")
        value = os.environ[value[4:]]
    return name.title(), value
