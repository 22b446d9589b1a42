"""The `pagelet` command. Each module of `commands` is one verb, and imports the library only when it runs."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from pagelet.cli import commands
from pagelet.cli.completion import offering_files
from pagelet.errors import PageletError, UsageError

PARTIAL = 3  # The exit code of a run whose output is written but incomplete.


class Misuse(click.ClickException):
    """Click's own usage error adds three lines that say nothing of the cause."""

    exit_code = 2


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return offering_files(command)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PageletError as error:
            raise (Misuse if isinstance(error, UsageError) else click.ClickException)(str(error)) from error


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="pagelet")
def main() -> None:
    """Show it a result or two. It gets every result, behind every link, and tells you what changed."""
