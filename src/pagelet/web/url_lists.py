"""Reads lists of URLs: text with one on each line, and sitemaps (sitemaps.org, protocol 0.9)."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO, TextIOWrapper
from os.path import expanduser, isfile
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.web.content_encoding import gunzipped
from pagelet.web.errors import RefusedError
from pagelet.web.offline.saved_pages import STDIN, is_source
from pagelet.web.response_body_checks import too_large
from pagelet.web.scope import host_of
from pagelet.web.settings import Settings

_SITEMAP = re.compile(rb"(?s)(?:\xef\xbb\xbf)?(?:\s|<[?!](?:[^<>]|<[^<>]*>)*+>)*+<(?:\w+:)?(urlset|sitemapindex)[\s/>]")
_LIST_NAME = re.compile(r"(?i)\.(?:txt|xml|gz)(?:$|\?)|sitemap")
_ADDRESS = re.compile(r"""(?i)[\s"']*(?:[a-z]+://|[\w-]+(?:\.[\w-]+)+(?::\d+)?/)""")
_CELL = re.compile(r"""["']([^"']*)["'][,;\t]*|([^\s"]*?)[,;\t]*""")
_HEADING = re.compile(r"[^./,;\t|]*[,;\t]*")


class UrlList(NamedTuple):
    urls: list[str]
    is_index: bool  # They are sitemaps themselves.


def has_list_name(source: str) -> bool:
    return _LIST_NAME.search(source) is not None


def with_listed_urls(sources: Iterable[str], settings: Settings) -> Iterator[str]:
    """The sources, with each list in a file or on standard input replaced by its URLs."""
    for source in sources:
        page = _read(source, settings.max_bytes)
        listed = page and (sitemap_in(page) or _lines_of(page))
        if page and listed and _SITEMAP.match(page.data):
            _require_one_site(page.name, listed.urls, settings.allow_hosts)
        yield from dict.fromkeys(listed.urls) if listed else [source]


def sitemap_in(page: Page) -> UrlList | None:
    """None if the page is no XML sitemap. One with a DTD is refused, so no entity is ever expanded or fetched."""
    if not (found := _SITEMAP.match(page.data)):
        return None
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(page.body.lstrip(), parser) if b"<!DOCTYPE" not in found[0] else None
    except etree.XMLSyntaxError as error:
        raise RefusedError(page.name, f"the sitemap is not well-formed XML ({error.msg})", "Check it.") from None
    if root is None:
        raise RefusedError(page.name, "the sitemap has a document type declaration", "Sitemaps may have none.")
    urls = [url for location in root.iterfind("{*}*/{*}loc") if (url := (location.text or "").strip())]
    return UrlList(urls, found[1] == b"sitemapindex")


def served_list(page: Page) -> UrlList | None:
    """A site's sitemap, which the protocol also allows to be text."""
    if page.data[:8].lower().removeprefix(b"\xef\xbb\xbf").startswith(b"http"):
        urls = page.data.decode("utf-8-sig", errors="replace").split()
        return UrlList(urls, False) if all(map(is_web, urls)) else None
    return sitemap_in(page)


def _read(source: str, max_bytes: int) -> Page | None:
    """None for a source that cannot be a list. Standard input is put back, as it may be a page."""
    if source == STDIN:
        body = sys.stdin.buffer.read(max_bytes + 1)
        sys.stdin = TextIOWrapper(BytesIO(body))
    elif ("." in source and is_source(source)) or not isfile(path := expanduser(source)):  # noqa: PTH111, PTH113 (Path raises on long names)
        return None
    else:
        try:
            with open(path, "rb") as file:  # noqa: PTH123
                body = file.read(max_bytes + 1)
        except OSError as error:
            raise UsageError(f"Cannot read {source}: {error.strerror}.") from error
    name = "standard input" if source == STDIN else source
    if len(body) > max_bytes:
        raise too_large(name, max_bytes)
    return Page(gunzipped(body, name, max_bytes), name)


def _lines_of(page: Page) -> UrlList | None:
    """None unless half the lines begin like URLs. Then any other line is an error, but for a heading at the top."""
    text = page.data.decode("utf-8-sig", errors="replace")
    if text.lstrip()[:1] in "<{[":
        return None
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line.strip(',;" \t') and line[0] != "#"]
    if not lines or 2 * sum(bool(_ADDRESS.match(line)) for _, line in lines) < len(lines):
        return None
    urls: list[str] = []
    for number, line in lines:
        cell = _CELL.fullmatch(line)
        if cell and is_web(url := cell[1] or cell[2] or "") and host_of(url):
            urls.append(url)
        elif urls or not _HEADING.fullmatch(line):
            advice = "Put one URL on each line, with its http:// or https://, and nothing else."
            raise UsageError(f"Line {number} of {page.name} is not a URL. {advice}")
    return UrlList(urls, False)


def _require_one_site(name: str, urls: Sequence[str], allowed: Sequence[str]) -> None:
    """A site wrote the file, so it must not bring other hosts into scope, or name local files."""
    if not urls:
        raise UsageError(f"The sitemap {name} lists no pages.")
    hosts = {host_of(urls[0]), *map(host_of, allowed)}
    for url in urls:
        if not is_web(url):
            raise UsageError(f"The sitemap {name} lists {url}, which is not a web address.")
        if host_of(url) not in hosts:
            advice = f"To go there, add {option('allow_hosts', [host_of(url)])}."
            raise UsageError(f"The sitemap {name} lists pages of a second host. {advice}")
