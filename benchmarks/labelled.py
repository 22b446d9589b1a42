"""Sites whose true values are known.

A corpus is a folder with `detail.tar.xz` and `listing.tar.xz`. Each holds a folder a site, with its pages and a
`case.json` that gives each page's `file`, `url`, `encoding`, and its `record` or `records` as lists of values by field.
"""

import json
import random
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pagelet.learning.parent_spans import Parent
from pagelet.page import Page
from pagelet.page.text import squeeze

MAX_PAGES = 20


class Site(NamedTuple):
    name: str
    pages: list[Page]
    truths: list[list[dict]]  # The records of each page.
    any_of: list[str]  # Fields of which one true value is enough.


def sites(corpus: Path, suite: str) -> Iterator[Site]:
    with tarfile.open(corpus / f"{suite}.tar.xz") as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}
    for name in sorted(path.split("/")[0] for path in files if path.endswith("/case.json")):
        case = json.loads(files[f"{name}/case.json"])
        facts = case["pages"][:MAX_PAGES]
        pages = [
            Page(files[f"{name}/{page['file']}"], page.get("url") or "http://example.test/", page.get("encoding"))
            for page in facts
        ]
        truths = [page["records"] if "records" in page else [page["record"]] for page in facts]
        yield Site(name, pages, truths, case.get("any_of", []))


def pick(site: Site, records: list[dict], count: int, seed: int | None) -> dict[int, dict]:
    """Examples as a user would type them: the first records that show the most fields."""
    order = list(range(len(records)))
    if seed:
        random.Random(seed).shuffle(order)
    picked, names = [], {}
    for _ in order[:count]:
        rest = [index for index in order if index not in picked]
        picked.append(max(rest, key=lambda index: sum(name not in names for name in filled(records[index]))))
        names |= dict.fromkeys(filled(records[picked[-1]]))
    lists = {name for page in site.truths for record in page for name in record if len(record[name]) > 1}
    lists -= set(site.any_of)

    def typed(values: list[str], name: str) -> list[str] | str | None:
        return values if name in lists else next(iter(values), None)

    return {index: {name: typed(records[index].get(name, []), name) for name in names} for index in sorted(picked)}


def filled(record: dict) -> list[str]:
    return [name for name, values in record.items() if values]


def plain(page: Page, name: str, values: list[str]) -> list[str]:
    if name in ("link", "image"):
        values = [unquote(page.absolute(value)).partition("#")[0] for value in values]
    return [squeeze(value) for value in values]


def texts_of(record: dict) -> list[str]:
    return [squeeze(value) for name in record if name not in ("link", "image") for value in record[name]]


def owners(item: Parent, texts: list[list[str]]) -> list[int]:
    """The true records whose texts are all in this item."""
    text, offsets = item.outline.squeezed
    shown = text[offsets[item.indices.start] : offsets[max(item.indices.stop, item.indices.start)]]
    inside = [index for index, values in enumerate(texts) if all(map(shown.__contains__, values))]
    # A short record can be a part of a longer one.
    return [index for index in inside if not any(_within(texts[index], texts[other]) for other in inside[:5])]


def _within(short: list[str], long: list[str]) -> bool:
    return short != long and all(any(value in other for other in long) for value in short)


def wanted(site: Site, name: str, true: list[str], found: list[str]) -> list[str]:
    return ([value for value in true if value in found] or true)[:1] if name in site.any_of else true
