"""The `pagelet` command. Each module of `commands` is one verb, and imports the library only when it runs."""

import atexit
import errno
import gc
import os
import pkgutil
import sys
from difflib import get_close_matches
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from pagelet.cli import commands
from pagelet.cli.shell_completion import offering_files
from pagelet.errors import PageletError, UsageError
from pagelet.option_names import command_line_spelling

PARTIAL = 3  # The exit code of a run whose output is written but incomplete.
INTERRUPTED = 130
_YOUNG_OBJECTS = 50_000  # Between two collections. Imports and requests make many, and few cycles.
_WRITE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


class ShortUsageError(click.ClickException):
    """Click's own usage error adds three lines that say nothing of the cause."""

    exit_code = 2


class LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return offering_files(command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        verbs = self.list_commands(ctx)
        if args[0] not in verbs and not ctx.resilient_parsing and (near := get_close_matches(args[0], verbs, 1)):
            raise ShortUsageError(f"there is no command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def main(self, *args: Any, **options: Any) -> Any:
        try:
            return super().main(*args, **options)
        except OSError as error:
            if error.errno not in _WRITE_FAILURES:
                raise
            click.echo(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.", err=True)
            # Python flushes standard output as it exits, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(1) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with command_line_spelling():
                return super().invoke(ctx)
        except PageletError as error:
            raise (ShortUsageError if isinstance(error, UsageError) else click.ClickException)(str(error)) from error
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="pagelet")
def main() -> None:
    """Show it a result or two. It gets every result, behind every link, and tells you what changed."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # The last collection would visit every module.
    if isinstance(sys.stdout, TextIOWrapper):  # Pages come in every script, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
