"""Reads lists of URLs: text with one on each line, and sitemaps (sitemaps.org, protocol 0.9)."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO, TextIOWrapper
from os.path import expanduser, isfile
from typing import NamedTuple

from frostwork.encoding import decode, detect_encoding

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
        name = "standard input" if source == STDIN else source
        if (body := _read(source, name, settings.max_bytes)) is None:
            yield source
            continue
        if sitemap := _sitemap_in(body, name):
            _require_one_site(name, sitemap.urls, settings.allow_hosts)
        yield from dict.fromkeys(sitemap.urls if sitemap else _urls_in(body, name) or [source])


def _sitemap_in(body: bytes, name: str) -> UrlList | None:
    """None if it is no XML sitemap. One with a DTD is refused, so no entity is ever expanded or fetched."""
    if not (found := _SITEMAP.match(body)):
        return None
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(body.lstrip(), parser) if b"<!DOCTYPE" not in found[0] else None
    except etree.XMLSyntaxError as error:
        raise RefusedError(name, f"the sitemap is not well-formed XML ({error.msg})", "Check it.") from None
    if root is None:
        raise RefusedError(name, "the sitemap has a document type declaration", "Sitemaps may have none.")
    urls = [url for location in root.iterfind("{*}*/{*}loc") if (url := (location.text or "").strip())]
    return UrlList(urls, found[1] == b"sitemapindex")


def served_list(page: Page) -> UrlList | None:
    """A site's sitemap, which the protocol also allows to be text."""
    if page.body[:8].lower().removeprefix(BOM_UTF8).startswith(b"http"):
        urls = page.body.decode("utf-8-sig", errors="replace").split()
        return UrlList(urls, False) if all(map(is_web, urls)) else None
    return _sitemap_in(page.body, page.name)


def _read(source: str, name: str, max_bytes: int) -> bytes | None:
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
    if len(body) > max_bytes:
        raise too_large(name, max_bytes)
    return gunzipped(body, name, max_bytes)


def _urls_in(body: bytes, name: str) -> list[str]:
    """Empty unless half the lines begin like URLs. Then any other line is an error, but for a heading at the top."""
    text = decode(body, detect_encoding(body)).lstrip("\ufeff")
    if text.lstrip().startswith(("<", "{", "[")):
        return []
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line.strip(',;" \t') and not line.startswith(("#", "```"))]
    addresses = sum(bool(_ADDRESS.match(line)) for _, line in lines)
    if not addresses and len(lines) < 2 and name.lower().endswith((".txt", ".csv")):
        raise UsageError(f"{name} lists no URLs.")
    if 2 * addresses < len(lines):
        return []
    urls: list[str] = []
    for number, line in lines:
        cell = _CELL.fullmatch(line)
        if cell and is_web(url := cell[1] or cell[2] or "") and host_of(url):
            urls.append(url)
        elif urls or not _HEADING.fullmatch(line):
            advice = "Put one URL on each line, with its http:// or https://, and nothing else."
            raise UsageError(f"Line {number} of {name} is not a URL. {advice}")
    return urls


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
