"""`pagelet forms`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.terminal import echo

if TYPE_CHECKING:
    from pagelet.page.forms.form import FormControl


@click.command(cls=SectionedCommand)
@click.argument("source")
@fetch_options
def forms(source: str, site_options: FetchOptions) -> None:
    """Show a page's forms, and the names that --fill and --login take.

    With --fill or --login, it shows the forms of the page that those lead to.
    """
    found = pagelet.forms(source, **site_options)
    echo("\n".join(_lines(found, site_options["browser"])))


def _lines(found: Sequence[pagelet.Form], in_browser: bool) -> Iterator[str]:
    for number, form in enumerate(found, 1):
        if form.element.tag == "form":
            yield f"Form {number}: {form.method()} {form.action()}"
        else:
            yield "In no form" + ("" if in_browser else " (these need --browser)")
        rows = _rows(form.controls)
        widths = [max(len(row[column]) for row in rows) for column in range(3)] if rows else []
        for row in rows:
            yield "  " + "  ".join(map(str.ljust, row, [*widths, 0])).rstrip()
    if not found:
        yield "The page has no forms." + ("" if in_browser else " If a script builds them, add --browser.")


def _rows(controls: Sequence[FormControl]) -> list[tuple[str, str, str, str]]:
    """Name, kind, label, and choices or value. Hidden controls are sent without being asked for."""
    from pagelet.page.forms.fill import abridged

    groups: dict[object, list[FormControl]] = {}
    for control in controls:
        if control.kind != "hidden" and control.handle:
            groups.setdefault(control.name if control.is_tick and control.name else control, []).append(control)
    rows = []
    for first, *others in groups.values():
        choices = (
            [tick.label or tick.value for tick in (first, *others)]
            if others
            else [choice.text for choice in first.choices]
        )
        value = "" if first.kind == "password" else " ".join(" ".join(first.defaults).split())[:60]
        label = "" if others else first.label
        rows.append((first.handle, first.kind, label[:40], abridged(choices, 8) if choices else value and f"= {value}"))
    return rows
