"""`pagelet repair`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import refuse_to_overwrite, refuse_to_overwrite_records

if TYPE_CHECKING:
    from pagelet.maintenance.repair.result import Repair
    from pagelet.wrapper.catalog import Record

_SQLITE = b"SQLite format 3\0"
_WIDEST_VALUE = 60


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option(
    "--known",
    "files",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="Records from before the change: an output of `extract`, or a repository.  [default: pagelet.db]",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write the new wrapper here, not over WRAPPER.")
@click.option("--dry-run", is_flag=True, help="Show the repair, and save nothing.")
@fetch_options
def repair(
    wrapper: str,
    sources: tuple[str, ...],
    files: tuple[str, ...],
    output: str | None,
    dry_run: bool,
    reach: FetchOptions,
) -> None:
    """Find a wrapper's fields again after a redesign.

    It looks for known records, labels and patterns on the new pages, learns new rules from a few of them, and tests
    those on the others. The old wrapper is kept beside the new. If it cannot be sure, it changes nothing.
    """
    from msgspec.structs import replace

    from pagelet.api.maintenance import replace_wrapper
    from pagelet.api.wrapper import Wrapper
    from pagelet.cli.run_summary import say
    from pagelet.teaching.repair_site import repair_at_site
    from pagelet.wrapper.storage import load

    target = Path(output or wrapper)
    refuse_to_overwrite(target, (*sources, *files))
    if output:
        refuse_to_overwrite_records(output)
    blueprint = load(wrapper)
    entry = reach.entry(sources, blueprint.entry)
    done = repair_at_site(replace(blueprint, entry=entry), _known(files, Path(wrapper).stem), reach.settings(entry))
    # Saved pages and another query only serve the repair. The way in changes if the user gave a new form or login.
    is_new_way = reach.fill or reach.login or reach.login_url or reach.browser
    kept_entry = done.blueprint.entry if is_new_way else replace(blueprint.entry, signs=done.blueprint.entry.signs)
    mended = replace(done.blueprint, entry=kept_entry)
    _show(done)
    if dry_run or (mended == blueprint and not output):
        say(f"{done.summary} Nothing was saved.")
    elif target.is_file():
        say(f"{done.summary} Saved {target}. The old wrapper is {replace_wrapper(target, mended)}.", "green")
    else:
        Wrapper(mended).save(target)
        say(f"{done.summary} Saved {target}.", "green")


def _known(files: tuple[str, ...], search: str) -> list[Record]:
    from pagelet.formats.read_records import read
    from pagelet.repository import DEFAULT_PATH, Repository

    records: list[Record] = []
    for file in files or [str(path) for path in [Path(DEFAULT_PATH)] if path.is_file()]:
        if not _is_repository(Path(file)):
            records += read(file).records
            continue
        with Repository(file, create=False) as repository:
            names = [one.name for one in repository.searches() if search in (one.name, Path(one.path or "").stem)]
            if files and not names:
                raise click.UsageError(f"{file} has no search of the wrapper {search!r}. See `pagelet history`.")
            records += [record for name in names for record in repository.known(name)]
    return records


def _is_repository(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _show(done: Repair) -> None:
    from rich.text import Text

    from pagelet.cli.run_summary import plain
    from pagelet.cli.wrapper_output import console, shown

    screen = console(stderr=False)
    for change in done.changes:
        lines = [Text.assemble((plain(change.name), "bold"), (f"  {change.evidence}", "dim"))]
        lines += [Text(plain(f"  - {rule}"), "red") for rule in change.before]
        lines += [Text(plain(f"  + {rule}"), "green") for rule in change.after]
        lines += [
            Text(f"    {shown(before)[:_WIDEST_VALUE]}  →  {shown(after)[:_WIDEST_VALUE]}")
            for before, after in change.values
        ]
        screen.print(*lines, "", sep="\n", soft_wrap=True)
