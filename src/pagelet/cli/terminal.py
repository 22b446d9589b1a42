"""Prints lines of text. What they quote of a page or a URL must not carry control sequences to the terminal."""

import os
from datetime import datetime

import click


def plain(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def echo(*parts: str | tuple[str, str | None], err: bool = False) -> None:
    """A part may have a style, which is "bold", "dim" or a colour."""
    line = "".join(plain(part) if isinstance(part, str) else _styled(plain(part[0]), part[1]) for part in parts)
    click.echo(
        line, err=err, color=False if os.environ.get("NO_COLOR") else bool(os.environ.get("FORCE_COLOR")) or None
    )


def say(text: str, colour: str | None = None) -> None:
    echo((text, colour), err=True)


def _styled(text: str, style: str | None) -> str:
    if style in ("bold", "dim"):
        return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return click.style(text, style) if style else text


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
