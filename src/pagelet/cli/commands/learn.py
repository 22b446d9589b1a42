"""`pagelet learn`."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pagelet.cli.reaching import Reach, reaching

if TYPE_CHECKING:
    from pagelet.teaching import Course, Taught, Teacher

MOST_QUESTIONS = 8
_EXAMPLE = re.compile(r"([^=]+?)(!?=)(.*)", re.DOTALL)


@click.command()
@click.argument("words", nargs=-1, metavar="SOURCE... [FIELD=VALUE]...")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="WRAPPER", help="The file to write."
)
@click.option("--examples", "files", multiple=True, type=click.Path(dir_okay=False), help="A JSON array of records.")
@click.option("--update", is_flag=True, help="Add to the wrapper's examples and fields, or correct them.")
@click.option("--id", "identifiers", multiple=True, metavar="FIELD", help="The field that names a record.")
@click.option("--facilitator", "facilitators", multiple=True, metavar="FIELD", help="A field that never changes.")
@click.option("--attribute", "attributes", multiple=True, metavar="FIELD", help="Also write it as an XML attribute.")
@click.option(
    "--only-attribute", "only_attributes", multiple=True, metavar="FIELD", help="Write it as an attribute alone."
)
@click.option("--type", "types", multiple=True, metavar="FIELD=TYPE", help="integer, decimal, price, date or url.")
@click.option("--wildcard", "wildcards", multiple=True, metavar="Name=REGEX", help="A token class of your own.")
@click.option(
    "--pages-are", type=click.Choice(["results", "records"]), help="Lists, or one record each.  [default: as they look]"
)
@click.option("--ask/--no-ask", default=None, help="Ask about doubtful records.  [default: on a terminal]")
@reaching
def learn(
    words: tuple[str, ...],
    output: str,
    files: tuple[str, ...],
    update: bool,
    types: tuple[str, ...],
    wildcards: tuple[str, ...],
    pages_are: Any,
    ask: bool | None,
    reach: Reach,
    **keys: tuple[str, ...],
) -> None:
    """Learn a wrapper from one or two example records.

    A SOURCE is a URL, a saved page, a folder or a WARC file. Type each VALUE as the page shows it, whether on the
    result page or behind the record's link. Repeat a FIELD for a list. FIELD= says that it is absent, and FIELD!=VALUE
    that this value is wrong. A lone + starts the next record.

    \b
      pagelet learn 'https://example.com/search?q=ford' \\
          title='2002 Ford F350' price='$36,999' vin=1FTWW33F62 --id vin -o cars.json
    """
    from dataclasses import replace

    from pagelet import web
    from pagelet.api.wrapper import Wrapper
    from pagelet.cli.showing import announce
    from pagelet.learning.finishing import Wishes
    from pagelet.teaching import Teacher
    from pagelet.teaching.course import gather
    from pagelet.wrapper.storage import load

    sources, records = _split(words)
    if any(Path(one).resolve() == Path(output).resolve() for one in (*sources, *files)):
        raise click.UsageError(f"{output} is also an input, and would be lost. Choose another file for -o.")
    earlier = load(output) if update else None
    course = gather(records, files, earlier, _pairs("--wildcard", wildcards))
    course = replace(course, wishes=Wishes(types=_pairs("--type", types), **keys), pages_are=pages_are)
    entry = reach.entry(sources, earlier.entry if earlier else None)
    settings = reach.settings(entry)
    asks = sys.stdin.isatty() and sys.stderr.isatty() if ask is None else ask

    async def run() -> Taught:
        async with web.Visit(entry, settings) as visit:
            return await _teach(Teacher(visit), course, asks)

    taught = web.run_sync(run())
    Wrapper(taught.blueprint).save(output)
    announce(taught.blueprint.catalog, taught.records, taught.notes, taught.doubts, output)


async def _teach(teacher: Teacher, course: Course, asks: bool) -> Taught:
    from dataclasses import replace

    from pagelet.cli.asking import SKIPPED, ask
    from pagelet.cli.summary import say
    from pagelet.errors import LearningError

    taught = await teacher.teach(course)
    for _ in range(MOST_QUESTIONS * asks):
        if not taught.doubts or (value := ask(taught.doubts[0])) is SKIPPED:
            break
        fuller = replace(course, examples=[*course.examples, teacher.answer(taught.doubts[0], value)])
        try:
            taught, course = await teacher.teach(fuller), fuller
        except LearningError as error:
            say(f"That cannot be learned: {error}", "red")
            taught = await teacher.teach(course)
    return taught


def _split(words: tuple[str, ...]) -> tuple[list[str], list[dict[str, Any]]]:
    """The sources, and the example records."""
    sources: list[str] = []
    records: list[dict[str, list[Any]]] = [{}]
    for word in words:
        example = _EXAMPLE.fullmatch(word)
        if word == "+":
            records.append({})
        elif example and not re.search(r"://|/.*\?", example[1]) and not _is_file(word):
            records[-1].setdefault(example[1], []).append({"not": example[3]} if example[2] == "!=" else example[3])
        elif any(records) and "://" not in word and not _is_file(word):
            raise click.UsageError(f"{word!r} is no source and no FIELD=VALUE. Put quotes around a value with spaces.")
        else:
            sources.append(word)
    return sources, [{name: _value(values) for name, values in record.items()} for record in records if record]


def _is_file(word: str) -> bool:
    from os.path import exists

    return exists(word)  # noqa: PTH110 (Path.exists raises for a long value)


def _value(values: list[Any]) -> Any:
    from pagelet.learning.examples import Label, Mark

    marks = tuple(Mark(" ".join(one.split())) for one in values if isinstance(one, str) and one.strip())
    wrong = tuple(Mark(one["not"]) for one in values if isinstance(one, dict))
    return Label(marks if len(wrong) < len(values) else None, wrong, repeated=len(values) - len(wrong) > 1)


def _pairs(option: str, texts: tuple[str, ...]) -> dict[str, str]:
    if bad := next((text for text in texts if "=" not in text), None):
        raise click.UsageError(f"{option} takes NAME=VALUE, not {bad!r}.")
    return dict(text.split("=", 1) for text in texts)
