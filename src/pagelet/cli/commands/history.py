"""`pagelet history`."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.overwrite_checks import check_output, is_wrapper
from pagelet.cli.terminal import count, local_time, say


@click.command()
@click.argument("words", nargs=-1, metavar="[SEARCH] [RUN [RUN]]")
@options.text("--record", "TEXT", "Show the history of the record with this identifier or text.")
@options.flag("--export", "Write the records of RUN, or of the last run, as `extract` does.")
@options.flag("--wrapper", "Write the wrapper that RUN, or the last run, used.")
@options.number("--keep", "Prune all but the last N runs.")
@options.duration("--keep-for", "Prune the runs that are older than, say, 90d.")
@options.flag("--forget", "Delete SEARCH with all its runs.")
@options.text("--format", "FORMAT", "text or jsonl; for changes, xml and html too; for --export, any.")
@options.output
@options.ignore
@options.only
@options.repository
def history(
    words: tuple[str, ...],
    record: str | None,
    export: bool,
    wrapper: bool,
    keep: int | None,
    keep_for: timedelta | None,
    forget: bool,
    format: str | None,
    output: str | None,
    ignore: tuple[str, ...],
    only: tuple[str, ...],
    repository: Path,
) -> None:
    """Show, compare and export the runs that `watch` stored.

    \b
        pagelet history cars                  the runs of a search, or of all
        pagelet history cars 7                what run 7 found
        pagelet history cars 3 7              the changes from run 3 to run 7
        pagelet history cars --record VN1042  one record's values over time
        pagelet history cars 3 --export -o cars.csv
    """
    from pagelet.cli.change_output import show_changes
    from pagelet.formats.reports import report_format

    name, numbers = _parsed(words)
    prunes = keep is not None or keep_for is not None
    if sum([record is not None, export, wrapper, prunes, forget]) > 1:
        raise click.UsageError("Choose one of --record, --export, --wrapper, --keep and --forget.")
    if len(numbers) > (0 if record is not None or prunes or forget else 1 if export or wrapper else 2):
        raise click.UsageError("That is too many run numbers. See `pagelet history --help`.")
    check_output(output, [repository], "wrapper" if wrapper else "other")
    with pagelet.Repository(repository, create=False) as opened:
        _check(opened, name, numbers)
        if forget or prunes:
            _delete(opened, name, forget, keep, keep_for)
        elif export:
            opened.export(numbers[0] if numbers else _last_run(opened, name), output, format)
        elif wrapper:
            used = opened.wrapper(numbers[0] if numbers else _last_run(opened, name))
            _write_wrapper(pagelet.Wrapper(used), output or "-")
        elif numbers:
            format = report_format(output, format)
            show_changes(_changes(opened, numbers, ignore).only(only), output, format, _title(opened, numbers))
        else:
            _list(opened, name, record, format, output)


def _write_wrapper(used: pagelet.Wrapper, output: str) -> None:
    """The stored copy has no secrets, so a file that it replaces keeps its own entry."""
    from pagelet.repository.redaction import restore_entry

    if is_wrapper(output):
        restored = pagelet.Wrapper(restore_entry(pagelet.load(output).blueprint, used.blueprint))
        say(f"Saved {output}. The old wrapper is {restored.save_over(output)}.")
    else:
        used.save(output)


def _list(
    repository: pagelet.Repository, name: str | None, record: str | None, format: str | None, output: str | None
) -> None:
    from pagelet.cli.history_output import run_objects, run_table, timeline_objects, timeline_text
    from pagelet.formats.reports import write_lines
    from pagelet.formats.reports.text import view_for

    format = format or (Path(output or "").suffix[1:].replace("txt", "text") or "text")
    if format not in ("text", "jsonl"):
        raise click.UsageError(f"A list cannot be written as {format}. Use text or jsonl, name a run, or add --export.")
    view = view_for(output)
    if record is None:
        runs = repository.runs(name)
        lines = run_table(runs, view) if format == "text" else run_objects(runs)
    else:
        name = name or _only_search(repository)
        moments = repository.timeline(name, _record_id(repository, name, record))
        lines = timeline_text(moments, view) if format == "text" else timeline_objects(moments)
    write_lines(lines, output)


def _parsed(words: tuple[str, ...]) -> tuple[str | None, list[int]]:
    name = words[0] if words and not words[0].isdecimal() else None
    numbers = words[1:] if name else words
    if wrong := [word for word in numbers if not word.isdecimal() or len(word) > 18]:
        raise click.UsageError(f"{wrong[0]!r} is not a run's number. Put a name that has spaces in quotes.")
    return name and name.removesuffix(".json"), list(map(int, numbers))


def _check(repository: pagelet.Repository, name: str | None, numbers: list[int]) -> None:
    if name:
        repository.search(name)
    for run in map(repository.run, numbers):
        if name and run.search != name:
            raise click.UsageError(f"Run {run.number} is of {run.search!r}. See the runs of {name!r} without a number.")


def _only_search(repository: pagelet.Repository) -> str:
    names = [search.name for search in repository.searches()]
    if len(names) != 1:
        raise click.UsageError(f"Name a search. {repository.path} has: {', '.join(names) or 'none'}.")
    return names[0]


def _last_run(repository: pagelet.Repository, name: str | None) -> int:
    name = name or _only_search(repository)
    if (number := repository.last_with_records(name)) is None:
        raise click.ClickException(f"Every run of {name!r} has failed. `pagelet history` says why.")
    return number


def _changes(repository: pagelet.Repository, numbers: list[int], ignore: tuple[str, ...]) -> pagelet.Diff:
    if numbers[1:]:
        return repository.compare(numbers[0], numbers[1], ignore)
    run = repository.run(numbers[0])
    if run.status == "failed":
        raise click.ClickException(f"Run {run.number} failed: {' '.join(run.reasons)}")
    if ignore:
        raise click.UsageError("What a run found is fixed. To compare again with --ignore, name two runs.")
    for note in ["This is the first run, so it has no changes."] * run.is_first + list(run.notes):
        say(note)
    return repository.changes(run.number)


def _title(repository: pagelet.Repository, numbers: list[int]) -> str:
    runs = [repository.run(number) for number in numbers]
    return f"{runs[-1].search}: " + " → ".join(local_time(run.started) for run in runs)


def _record_id(repository: pagelet.Repository, name: str, text: str) -> int:
    from pagelet.cli.history_output import choice_lines

    found = repository.find(name, text)
    if not found:
        raise click.ClickException(f"No record of {name!r} has {text!r}. Give its Id, or a part of any value.")
    if len(found) > 1:
        say("\n".join(choice_lines(found)))
        raise click.ClickException(f"{len(found):,} records have {text!r}. Choose one, as in --record '#{min(found)}'.")
    return min(found)


def _delete(
    repository: pagelet.Repository, name: str | None, forget: bool, keep: int | None, age: timedelta | None
) -> None:
    if forget:
        if name is None:
            raise click.UsageError("Name the search to forget.")
        repository.forget(name)
        say(f"Forgot {name}.")
    else:
        pruned = repository.prune(name, keep=keep, before=datetime.now(UTC) - age if age else None)
        say(f"Pruned {count(pruned, 'run')}.")
    repository.shrink()
