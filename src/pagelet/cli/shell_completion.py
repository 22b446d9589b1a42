"""Shell completion for file names and formats."""

import click


def offering_files(command: click.Command) -> click.Command:
    """A source may be a URL, so it is no `click.Path`. The shell would then stop completing file names for it."""
    for parameter in command.params:
        if parameter.type is click.STRING and (isinstance(parameter, click.Argument) or parameter.metavar == "FILE"):
            parameter.type = click.Path(readable=False)
    return command


def format_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from pagelet.formats import FORMATS

    return [name for name in FORMATS if name.startswith(typed)]
