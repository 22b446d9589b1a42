"""`pagelet learn`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, Literal

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output, is_wrapper
from pagelet.cli.wrapper_output import announce
from pagelet.errors import UsageError, WrapperError

_RECORD_ENDINGS = (".xml", ".jsonl", ".csv", ".xlsx", ".parquet", ".sqlite")


@click.command(cls=SectionedCommand)
@click.argument("words", nargs=-1, metavar="SOURCE... [FIELD=VALUE]...")
@options.wrapper_output
@options.file("--examples files", "Read example records from this JSON file.", multiple=True)
@options.flag("--update", "Add to the wrapper's examples and fields, or correct them.")
@options.texts("--drop", "FIELD", "With --update: remove a field.")
@options.texts("--rename", "OLD=NEW", "With --update: rename a field.")
@options.texts("--id", "FIELD", "The field that identifies a record.")
@options.texts(
    "--facilitator facilitators", "FIELD", "A field that never changes for a record, and so helps to match it."
)
@options.texts("--attribute attributes", "FIELD", "Also write the field as an XML attribute.")
@options.texts("--only-attribute only_attributes", "FIELD", "Write the field only as an XML attribute.")
@options.texts("--type types", "FIELD=TYPE", "Convert a field to integer, decimal, price, date or url.")
@options.texts("--wildcard wildcards", "Name=REGEX", "Define a pattern that rules may use.")
@options.pages_are
@options.flag("--ask/--no-ask", "Ask about doubtful records.  [default: on a terminal]", default=None)
@fetch_options
def learn(
    words: tuple[str, ...],
    output: str,
    files: tuple[str, ...],
    update: bool,
    drop: tuple[str, ...],
    rename: tuple[str, ...],
    types: tuple[str, ...],
    wildcards: tuple[str, ...],
    pages_are: Literal["results", "records"] | None,
    ask: bool | None,
    site_options: FetchOptions,
    **keys: Any,
) -> None:
    """Learn a wrapper from one or two example records.

    A SOURCE is a URL, a sitemap, a file of URLs, a saved page, a folder, or a WARC or WACZ file.

    Type each VALUE as the page shows it, whether on the result page or behind the record's link. Repeat a
    FIELD for a list. FIELD= says that it is absent, and FIELD!=VALUE that this value is wrong. A lone + starts the next
    record.

    \b
        pagelet learn 'https://example.com/search?q=ford' \\
            title='2002 Ford F350' price='$36,999' vin=1FTWW33F62 --id vin -o cars.json
    """
    from pagelet.cli import example_arguments, prompts

    sources, records = example_arguments.split(words)
    if misplaced := next(filter(is_wrapper, sources), None):
        raise UsageError(f"{misplaced} is a wrapper, not a page. To add to it, write --update -o {misplaced}.")
    # A bad output is refused before any page is fetched or question asked.
    path = Path(output)
    if not path.resolve().parent.is_dir():
        raise UsageError(f"there is no folder {path.parent} to write {path.name} in. Make it first.")
    earlier = pagelet.load(output) if update else None
    check_output(output, [*sources, *files], "wrapper")
    if not update and path.suffix.lower() in _RECORD_ENDINGS:
        raise UsageError(f"learn writes a wrapper, such as site.json. Then: pagelet extract site.json -o {output}")
    if (drop or rename) and not update:
        raise UsageError("--drop and --rename change an existing wrapper. Add --update.")
    base = earlier.drop(*drop).rename(example_arguments.pairs("--rename", rename)) if earlier else None
    if base and (drop or rename) and not any((words, files, types, wildcards, ask, *keys.values())):
        base.save(output)  # No rule changes, so the site is not needed.
        announce(base, output)
        return
    session = pagelet.TeachingSession(
        sources,
        [*files, *records],
        base=base,
        types=example_arguments.pairs("--type", types),
        wildcards=example_arguments.pairs("--wildcard", wildcards),
        pages_are=pages_are,
        **keys,
        **site_options,
    )
    wrapper = prompts.teach(session, asks=sys.stdin.isatty() and sys.stderr.isatty() if ask is None else ask)
    notes = []
    if not update and _would_forget(output, wrapper):
        kept = wrapper.save_over(output)
        notes.append(f"The earlier wrapper is now {kept}. To add to a wrapper and not replace it, use --update.")
    else:
        wrapper.save(output)
    announce(wrapper, output, notes)


def _would_forget(output: str, wrapper: pagelet.Wrapper) -> bool:
    """Whether the file has examples or a source that the new wrapper lacks, as after a forgotten --update."""
    from pagelet.wrapper.secret_references import SecretReferences

    if not is_wrapper(output):
        return False
    try:
        old, new = pagelet.load(output).blueprint, wrapper.blueprint
    except WrapperError:
        return True
    repeated = all(any(example.items() <= other.items() for other in new.examples) for example in old.examples)
    return not (old.examples and repeated and old.entry.sources == SecretReferences().entry(new.entry).sources)
