"""Writes notices as an Atom feed (RFC 4287)."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from pagelet.formats.reports import write_lines
from pagelet.formats.xml_layout import attribute, escape
from pagelet.formats.xml_writer import DECLARATION
from pagelet.repository import Notice


def write_feed(path: Path, names: Sequence[str], notices: Sequence[Notice]) -> None:
    newest = sorted(notices, key=lambda notice: notice.run, reverse=True)
    lines = [
        f'{DECLARATION}<feed xmlns="http://www.w3.org/2005/Atom">',
        f"  <id>{uuid5(NAMESPACE_URL, path.resolve().as_uri()).urn}</id>",
        f"  <title>{escape(', '.join(names))}</title>",
        f"  <updated>{_time(max((notice.time for notice in newest), default=datetime.now(UTC)))}</updated>",
        "  <author><name>pagelet</name></author>",
        *(line for notice in newest for line in _entry(notice)),
        "</feed>",
    ]
    write_lines(lines, path)


def _entry(notice: Notice) -> Iterator[str]:
    yield "  <entry>"
    yield f"    <id>{notice.id}</id>"
    yield f"    <title>{escape(notice.title)}</title>"
    yield f"    <updated>{_time(notice.time)}</updated>"
    yield f"    <category{attribute('term', notice.search)}/>"
    if notice.link:
        yield f"    <link{attribute('href', notice.link)}/>"
    yield f'    <content type="html">{escape(notice.html)}</content>'
    yield "  </entry>"


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
