"""`pagelet content`."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output
from pagelet.cli.progress_and_summary import exit_as_partial, progress
from pagelet.cli.terminal import count, say

if TYPE_CHECKING:
    from pagelet.content_extraction import Content, Method

_ENDINGS = {".md": "markdown", ".markdown": "markdown", ".jsonl": "jsonl", ".html": "html", ".htm": "html"}


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options.output
@options.choice(
    "--format",
    "text markdown jsonl html",
    "html shows each page with its template greyed out.  [default: the file's ending, or text]",
)
@options.file("--save-templates", "Save the detected templates in this file.")
@options.file("--templates", "Apply saved templates, a page at a time.")
@options.choice(
    "--method", "blocks paper", "Compare whole blocks, or text segments as the paper does.  [default: blocks]"
)
@options.text(
    "--threshold",
    "COSINE",
    "Also remove text whose similarity to another page's exceeds this.  [default: 1; paper: 0.7]",
    type=click.FloatRange(0, 1),
)
@options.quiet
@fetch_options
def content(
    sources: tuple[str, ...],
    output: str | None,
    format: str | None,
    save_templates: str | None,
    templates: str | None,
    method: Method | None,
    threshold: float | None,
    quiet: bool,
    site_options: FetchOptions,
) -> None:
    """Get each page's own text, without the site's template.

    A SOURCE is a URL, a URL list, saved pages or an archive. One page will do; several of one site do better.
    """
    from pagelet.formats.writer_base import replacing

    if templates and (method or save_templates):
        raise click.UsageError("--templates applies templates as they were saved. Drop --method and --save-templates.")
    check_output(output, [templates, save_templates, *sources])
    check_output(save_templates, sources)
    reader = pagelet.ContentReader(method or "blocks", threshold)
    if templates:
        reader = pagelet.ContentReader.load(templates, threshold)
    format = format or _ENDINGS.get(Path(output or "").suffix.lower(), "text")
    pages = pagelet.fetch(sources, **site_options)
    report = pages.report
    on_terminal = output is None and sys.stdout.isatty()
    used: Counter[int | None] = Counter()
    written = {Path(path).resolve().as_uri(): path for path in (output, save_templates) if path}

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
        exit_as_partial(report.skipped)


def _formatted(contents: Iterable[Content], format: str, pages: pagelet.FetchedPages) -> Iterator[str]:
    from pagelet.content_extraction.render import FRAMES_HEAD, framed

    for number, found in enumerate(contents):
        name, caption = found.page.name, f"template {found.template}" if found.template else "no template"
        if format == "html":
            yield ("" if number else FRAMES_HEAD) + framed(name, caption, found.html())
        elif format == "jsonl":
            texts = {"text": found.text, "markdown": found.markdown()}
            yield json.dumps({"_url": found.page.url, "template": found.template} | texts, ensure_ascii=False) + "\n"
        else:
            if pages.count > 1:
                label = f"{name.replace('>', '%3E')} ({caption})"
                yield "\n" * bool(number) + (f"==> {label} <==\n" if format == "text" else f"<!-- {label} -->\n\n")
            yield (found.text if format == "text" else found.markdown()) + "\n"


def _for_a_terminal(text: str) -> str:
    """Line breaks and the tabs between cells are the only control characters that stay."""
    from pagelet.formats.reports.text import printable

    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def _summarise(used: Counter[int | None], output: str | None) -> None:
    numbers = sorted(filter(None, used))
    where = f", written to {output}" if output else ""
    say(f"{count(used.total(), 'page')} with {count(len(numbers), 'template')}{where}")
    for number in numbers:
        say(f"  template {number}: {count(used[number], 'page')}")
    if used[None]:
        say(f"  no template: {count(used[None], 'page')}")
