"""The options that every command that fetches shares, and what they mean to the library."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pagelet.web import Settings
    from pagelet.web.entry import SplitLogin
    from pagelet.wrapper.entry import Entry

_POSITIVE = click.IntRange(min=1)
_SECONDS = click.FloatRange(min=0)
_OPTIONS = (
    click.option("--fill", multiple=True, metavar="NAME=VALUE", help="Fill a control: by name, id, label or CSS."),
    click.option(
        "--login",
        multiple=True,
        metavar="NAME[=VALUE]",
        help="Fill the login form. env:PAGELET_X reads that variable; no value asks.",
    ),
    click.option("--login-url", metavar="URL", help="The login page, if the site does not lead there."),
    click.option("--browser", is_flag=True, help="Run the pages' scripts in Chromium."),
    click.option("--cookies", type=click.Path(dir_okay=False), help="Send the cookies of a cookies.txt file."),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="Send this to the site."),
    click.option("--proxy", metavar="URL", help="An HTTP proxy.  [default: from HTTPS_PROXY]"),
    click.option("--allow-host", "allow_hosts", multiple=True, metavar="HOST", help="Also go to this host."),
    click.option("--ignore-robots", is_flag=True, help="Disregard robots.txt, for a site of your own."),
    click.option("--concurrency", type=_POSITIVE, metavar="N", help="Requests at once.  [default: 4; private host: 8]"),
    click.option("--delay", type=_SECONDS, metavar="SECONDS", help="Least time between requests."),
    click.option(
        "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="For a request.  [default: 30]"
    ),
    click.option("--retries", type=click.IntRange(min=0), metavar="N", help="For a request.  [default: 4]"),
    click.option("--max-wait", type=_SECONDS, metavar="SECONDS", help="Longest Retry-After to obey.  [default: 300]"),
    click.option("--max-bytes", type=_POSITIVE, metavar="N", help="Largest page.  [default: 32000000]"),
    click.option("--max-redirects", type=click.IntRange(min=0), metavar="N", help="For a request.  [default: 20]"),
    click.option("--warc", type=click.Path(dir_okay=False), help="Record the pages in this WARC file."),
)
# A name ends at the first = outside brackets, since it may be a selector such as input[name=q].
_PAIR = re.compile(r"((?:\[[^\]]*\]|[^=])+)=(.*)", re.DOTALL)
_RANGE = re.compile(r"  \[x>=?\d+\]$")  # Click adds it to the help, where it says nothing new.


@dataclass(frozen=True)
class FetchOptions:
    """The options as they were typed."""

    fill: tuple[str, ...]
    login: tuple[str, ...]
    login_url: str | None
    browser: bool
    headers: tuple[str, ...]
    ignore_robots: bool
    cookies: str | None
    proxy: str | None
    allow_hosts: tuple[str, ...]
    concurrency: int | None
    delay: float | None
    timeout: float | None
    retries: int | None
    max_wait: float | None
    max_bytes: int | None
    max_redirects: int | None
    warc: str | None

    def entry(self, sources: Sequence[str], stored: Entry | None = None) -> Entry:
        """The way in: a wrapper's `stored` one, changed by what was typed. It holds no secret."""
        from msgspec.structs import replace

        from pagelet.web.entry import with_sources
        from pagelet.wrapper.entry import Entry

        entry = with_sources(stored or Entry(), sources)
        return replace(
            entry,
            fill=entry.fill | self._fill(),
            login=entry.login | self._login().kept,
            login_url=self.login_url or entry.login_url,
            browser=self.browser or entry.browser,
        )

    def settings(self, entry: Entry, **more: Any) -> Settings:
        """How to behave. On a terminal, it asks for those of `entry`'s secrets that the environment lacks."""
        from pagelet.web import Settings

        shared = {field.name for field in fields(Settings)} - {"headers"}
        given = {name: value for name, value in (vars(self) | more).items() if name in shared and value is not None}
        headers = dict(map(_header, self.headers))
        return Settings(headers=headers, obey_robots=not self.ignore_robots, secrets=self._secrets(entry), **given)

    def _fill(self) -> dict[str, str | tuple[str, ...]]:
        values: dict[str, list[str]] = {}
        for text in self.fill:
            pair = _PAIR.fullmatch(text)
            if pair is None:
                raise click.UsageError(f"--fill takes NAME=VALUE, not {text!r}.")
            values.setdefault(pair[1], []).append(pair[2])
        return {name: tuple(several) if several[1:] else several[0] for name, several in values.items()}

    def _login(self) -> SplitLogin:
        from pagelet.web.entry import split_login

        pairs = [(text, _PAIR.fullmatch(text)) for text in self.login]
        return split_login({pair[1] if pair else text: pair[2] if pair else None for text, pair in pairs})

    def _secrets(self, entry: Entry) -> dict[str, str]:
        from pagelet.web.entry import missing_secrets
        from pagelet.web.scope import is_web
        from pagelet.wrapper.entry import names_a_user

        secrets = self._login().secrets
        if sys.stdin.isatty() and any(map(is_web, entry.sources)):
            for name, variable in missing_secrets(entry.login, secrets).items():
                secrets[variable] = click.prompt(name, hide_input=not names_a_user(name), err=True)
        return secrets


class SectionedCommand(click.Command):
    """Its help shows the command's own options first, and the shared ones under a heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shared = {field.name for field in fields(FetchOptions)}
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        records = [(one.name in shared, record) for one in options if (record := one.get_help_record(ctx))]
        for heading, wanted in (("Options", False), ("Reaching the site", True)):
            with formatter.section(heading):
                formatter.write_dl(
                    [(names, _RANGE.sub("", text)) for is_shared, (names, text) in records if is_shared == wanted]
                )


def fetch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `reach`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        reach = FetchOptions(**{field.name: options.pop(field.name) for field in fields(FetchOptions)})
        return command(*arguments, reach=reach, **options)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered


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
