"""`pagelet content`."""

from __future__ import annotations

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli import PARTIAL
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import refuse_to_overwrite, refuse_to_overwrite_wrapper
from pagelet.cli.plurals import count
from pagelet.cli.progress_and_summary import list_skipped, progress, say

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from pagelet.content_extraction import Content, Method

_ENDINGS = {".md": "markdown", ".markdown": "markdown", ".jsonl": "jsonl", ".html": "html", ".htm": "html"}
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("-o", "--output", type=_FILE, help="The file to write.  [default: standard output]")
@click.option(
    "--format",
    type=click.Choice(["text", "markdown", "jsonl", "html"]),
    help="html shows each page with its template greyed out.  [default: the file's ending, or text]",
)
@click.option("--save-templates", type=_FILE, help="Save the detected templates in this file.")
@click.option("--templates", type=_FILE, help="Apply saved templates, a page at a time.")
@click.option(
    "--method",
    type=click.Choice(["blocks", "paper"]),
    help="Compare whole blocks, or text segments as the paper does.  [default: blocks]",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="COSINE",
    help="Also remove text whose similarity to another page's exceeds this.  [default: 1; paper: 0.7]",
)
@click.option("-q", "--quiet", is_flag=True, help="Print only errors and warnings.")
@fetch_options
def content(
    sources: tuple[str, ...],
    output: Path | None,
    format: str | None,
    save_templates: Path | None,
    templates: Path | None,
    method: Method | None,
    threshold: float | None,
    quiet: bool,
    site_options: FetchOptions,
) -> None:
    """Get each page's own text, without the site's template.

    A SOURCE is a URL, a URL list, saved pages or an archive. One page will do; several of one site do better.
    """
    from pagelet import ContentReader
    from pagelet.formats.writer_base import replacing

    if templates and (method or save_templates):
        raise click.UsageError("--templates applies templates as they were saved. Drop --method and --save-templates.")
    output = None if output == Path("-") else output
    refuse_to_overwrite(output, [templates, save_templates, *sources])
    refuse_to_overwrite(save_templates, sources)
    refuse_to_overwrite_wrapper(output)
    refuse_to_overwrite_wrapper(save_templates)
    reader = ContentReader.load(templates, threshold) if templates else ContentReader(method or "blocks", threshold)
    format = format or _ENDINGS.get(output.suffix.lower() if output else "", "text")
    pages = pagelet.fetch(sources, **site_options)
    report = pages.report
    on_terminal = output is None and sys.stdout.isatty()
    used: Counter[int | None] = Counter()
    written = {path.resolve().as_uri(): path for path in (output, save_templates) if path}

    def contents() -> Iterator[Content]:
        for found in reader.read(pages):
            if found.page.url in written:
                raise click.UsageError(
                    f"{written[found.page.url]} is one of the pages, and would be lost. Write elsewhere."
                )
            used[found.template] += 1
            report.records += 1
            yield found

    with replacing(output) as stream, progress(report, shown=not quiet and not on_terminal, noun="text"):
        for chunk in _formatted(contents(), format, pages):
            stream.write((_for_a_terminal(chunk) if on_terminal else chunk).encode(errors="replace"))
            stream.flush()
    if save_templates:
        reader.save(save_templates)
    if not quiet and (used.total() > 1 or output or templates or save_templates):
        _summarise(used, output)
    if report.skipped:
        list_skipped(report.skipped)
        sys.exit(PARTIAL)


def _formatted(contents: Iterable[Content], format: str, pages: pagelet.FetchedPages) -> Iterator[str]:
    from pagelet.content_extraction.render import FRAMES_HEAD, framed

    for number, found in enumerate(contents):
        name, caption = found.page.name, f"template {found.template}" if found.template else "no template"
        if format == "html":
            yield ("" if number else FRAMES_HEAD) + framed(name, caption, found.html())
        elif format == "jsonl":
            record = {
                "_url": found.page.url,
                "template": found.template,
                "text": found.text,
                "markdown": found.markdown(),
            }
            yield json.dumps(record, ensure_ascii=False) + "\n"
        else:
            if pages.count > 1:
                label = f"{name.replace('>', '%3E')} ({caption})"
                yield "\n" * bool(number) + (f"==> {label} <==\n" if format == "text" else f"<!-- {label} -->\n\n")
            yield (found.text if format == "text" else found.markdown()) + "\n"


def _for_a_terminal(text: str) -> str:
    """Line breaks and the tabs between cells are the only control characters that stay."""
    from pagelet.formats.reports.text import printable

    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def _summarise(used: Counter[int | None], output: Path | None) -> None:
    numbers = sorted(filter(None, used))
    where = f", written to {output}" if output else ""
    say(f"{count(used.total(), 'page')} with {count(len(numbers), 'template')}{where}")
    for number in numbers:
        say(f"  template {number}: {count(used[number], 'page')}")
    if used[None]:
        say(f"  no template: {count(used[None], 'page')}")
