"""Writes change reports to files and terminals."""

from collections.abc import Iterable
from os import PathLike

from pagelet.changes import Diff
from pagelet.errors import UsageError
from pagelet.formats.reports.delta import delta_lines
from pagelet.formats.reports.html import html_lines
from pagelet.formats.reports.json_lines import json_lines
from pagelet.formats.reports.text import text_lines, view_for
from pagelet.formats.writer_base import file_named, replacing

REPORTS = ("text", "jsonl", "xml", "html")
_EXTENSION_ALIASES = {"txt": "text", "ndjson": "jsonl", "htm": "html"}


def report_format(path: str | PathLike[str] | None, format: str | None) -> str:
    """The requested format, or else the one that the file's extension names. Standard output gets text."""
    file = file_named(path)
    name = (format or (file.suffix[1:] if file else "text")).lower()
    name = _EXTENSION_ALIASES.get(name, name)
    if name not in REPORTS:
        raise UsageError(f"Changes cannot be written as {format or path}. Use one of: {', '.join(REPORTS)}.")
    return name


def write_report(
    diff: Diff, path: str | PathLike[str] | None = None, format: str | None = None, title: str = "Changes"
) -> None:
    """Write the changes to `path`, or to standard output for None or "-"."""
    format = report_format(path, format)
    if format == "text":
        write_lines(text_lines(diff, view_for(path)), path)
    elif format == "html":
        write_lines(html_lines(diff, title), path)
    else:
        write_lines(delta_lines(diff) if format == "xml" else json_lines(diff), path)


def write_lines(lines: Iterable[str], path: str | PathLike[str] | None = None) -> None:
    with replacing(path) as stream:
        stream.writelines(f"{line}\n".encode(errors="replace") for line in lines)
