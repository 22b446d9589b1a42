"""`pagelet sample`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output
from pagelet.cli.progress_and_summary import exit_as_partial, progress
from pagelet.cli.terminal import count, echo, say

_TEXT_ENDINGS = (".txt", ".md", ".rst")
_KEYWORDS_SHOWN = 5


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, required=True, metavar="URL | SUMMARY...")
@options.output
@options.number("--documents", "Stop after N documents.  [default: 300]")
@options.number("--per-query", "New documents to take from a search.  [default: 4]")
@options.number("--queries", "Stop after N searches.  [default: 1000]")
@options.text("--seed", "N", "Random seed for the choice of terms.  [default: 0]", type=int)
@options.texts("--term terms", "WORD", "Search for this first.")
@options.text("--box", "NAME", "The search box: its name, id, label or CSS.")
@options.text("--links", "CSS", "The links from a result page to its documents.")
@options.flag("--keep-templates", "Count the words of menus and footers too.")
@options.text("--rank query", "QUERY", "Rank the summaries' databases for this query.")
@options.texts(
    "--category categories",
    "NAME=WORDS|@PATH",
    "Put the summaries' databases into categories, described by words or by documents.",
)
@options.number("--top", "Terms to show.", default=10, show_default=True)
@options.quiet
@fetch_options
def sample(
    sources: tuple[str, ...],
    output: str | None,
    query: str | None,
    categories: tuple[str, ...],
    top: int,
    quiet: bool,
    site_options: FetchOptions,
    **plan: Any,
) -> None:
    """Summarise a document database through its search form.

    Given the URL of the form, it searches, reads a few hits, and draws the next term from them. It writes a summary:
    the terms with their frequencies. Given summaries, it shows them, ranks them, or puts them into categories.
    """
    from pagelet.page.urls import is_web

    if any(map(is_web, sources)):
        if sources[1:] or query is not None or categories:
            raise click.UsageError("Sample one URL at a time, with -o FILE. Then give those files to compare them.")
        _take_sample(sources[0], output, site_options | plan, top, quiet)
        return
    if output:
        raise click.UsageError("-o is for a new summary, which needs a URL. To keep this report, redirect it.")
    summaries = {source: pagelet.Summary.load(source) for source in sources}
    lines = [*(_ranking(summaries, query) if query is not None else ()), *_categorised(summaries, categories)]
    if not lines:
        lines = [line for name, summary in summaries.items() for line in _description(name, summary, top)]
    echo("\n".join(lines))


def _take_sample(url: str, output: str | None, keywords: dict[str, Any], top: int, quiet: bool) -> None:
    from pagelet.api.sampling import SamplingRun
    from pagelet.formats.versioned_json import encode_versioned
    from pagelet.formats.writer_base import replacing

    check_output(output)
    began = monotonic()
    sampling = SamplingRun(url, **{name: value for name, value in keywords.items() if value is not None})
    with replacing(output) as stream:  # Opened first, so that a wrong path does not cost the sample.
        with progress(sampling.report, shown=not quiet, noun="document"):
            summary = sampling.run()
        stream.write(encode_versioned(summary))
    if not quiet:
        say("\n".join([*_description(output or summary.source, summary, top), *sampling.report.notes]))
        say(f"{count(sampling.report.pages, 'page')} in {monotonic() - began:.1f} s")
    if summary.partial:
        exit_as_partial(sampling.report.skipped)


def _description(name: str, summary: pagelet.Summary, top: int) -> Iterator[str]:
    queries = count(summary.queries, "query", "queries")
    size = f"{count(len(summary.terms), 'term')} in {count(summary.documents, 'document')} from {queries}"
    yield f"{name}: {size}{' (partial)' if summary.partial else ''}"
    shown = {term: summary.terms[term] for term in summary.top(top)}
    width = max(map(len, ["term", *shown]))
    yield f"  {'term':<{width}}  documents  occurrences"
    for term, frequency in shown.items():
        yield f"  {term:<{width}}  {frequency.documents:>9,}  {frequency.occurrences:>11,}"


def _ranking(summaries: dict[str, pagelet.Summary], query: str) -> Iterator[str]:
    names = {id(summary): name for name, summary in summaries.items()}
    width = max(map(len, summaries))
    for summary, score, found in pagelet.rank(summaries.values(), query):
        evidence = ", ".join(f"{term} in {documents:,}" for term, documents in found.items()) or "no term in any"
        yield f"{score:.4f}  {names[id(summary)]:<{width}}  {evidence} of {count(summary.documents, 'document')}"


def _categorised(summaries: dict[str, pagelet.Summary], typed: Sequence[str]) -> Iterator[str]:
    descriptions: dict[str, list[str | pagelet.Page]] = {}
    for text in typed:
        name, _, value = text.partition("=")
        if not name or not value:
            raise click.UsageError(f"--category takes NAME=WORDS or NAME=@PATH, not {text!r}.")
        descriptions.setdefault(name, []).extend(_documents_at(value[1:]) if value[0] == "@" else [value])
    categories, width = pagelet.Categories(descriptions), max(map(len, summaries))
    for name, summary in summaries.items() if typed else ():
        fits = [
            f"{fit.category} {fit.score:.2f} ({', '.join(fit.keywords[:_KEYWORDS_SHOWN])})"
            for fit in categories.of(summary)
        ]
        yield f"{name:<{width}}  {'; '.join(fits) or 'no category'}"


def _documents_at(place: str) -> Iterator[str | pagelet.Page]:
    """A text file or a saved page, or a folder of them."""
    path = Path(place).expanduser()
    endings = (*_TEXT_ENDINGS, ".html", ".htm")
    files = sorted(file for file in path.rglob("*") if file.suffix.lower() in endings) if path.is_dir() else [path]
    for file in files:
        try:
            page = pagelet.Page(file.read_bytes(), str(file))
        except OSError as error:
            raise click.UsageError(f"Cannot read {file}: {error.strerror}. Check the path after the @.") from error
        yield page.data.decode(errors="replace") if file.suffix.lower() in _TEXT_ENDINGS else page
