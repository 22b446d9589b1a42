"""Fetches a displayed page's style sheets, images and fonts. The iframe has no other access to the network."""

import mimetypes
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pagelet import FetchError
from pagelet.api.session import SiteSession
from pagelet.page import Page
from pagelet.page.urls import is_web, resolve
from pagelet.studio.sanitise import UrlRewriter, rewrite_css_urls

_SAFE_TYPES = ("image/", "font/", "text/css")


class Asset(NamedTuple):
    body: bytes
    type: str


async def fetch_asset(session: SiteSession, page: Page, url: str, rewrite: UrlRewriter) -> Asset:
    if is_web(page.url or ""):
        response = await session.web.resource(url, page.url or "")
        body, charset = response.body, response.charset
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    else:
        body, charset = _read_saved_asset(page, url, session.site.settings.max_bytes), None
        media_type = _media_type(url)
    if media_type == "text/css":
        css = Page(body, encoding=charset or "utf-8").data.decode(errors="replace")
        return Asset(rewrite_css_urls(css, lambda reference: rewrite(resolve(url, reference))).encode(), media_type)
    is_safe = media_type.startswith(_SAFE_TYPES) and media_type.isprintable()
    return Asset(body, media_type if is_safe else "application/octet-stream")


def _media_type(url: str) -> str:
    return mimetypes.guess_type(urlsplit(url).path)[0] or ""


def _read_saved_asset(page: Page, url: str, max_bytes: int) -> bytes:
    """Reads an asset of a saved page. Only styles, images and fonts in the page's own folder are allowed."""
    with suppress(ValueError):  # The URL is malformed.
        if url.startswith("file:") and page.name.startswith("file:") and _media_type(url).startswith(_SAFE_TYPES):
            path, folder = _path_of(url), _path_of(page.name).parent
            if path.is_relative_to(folder) and path.is_file() and path.stat().st_size <= max_bytes:
                return path.read_bytes()
    raise FetchError(url, "it was not saved with the page")


def _path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path)).resolve()
