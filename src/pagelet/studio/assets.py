"""A shown page's style sheets, images and fonts. The frame has no other way to the network."""

import mimetypes
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pagelet.page import Page
from pagelet.page.urls import resolve
from pagelet.studio.sanitise import Detour, restyled
from pagelet.web import FetchError, Session
from pagelet.web.scope import is_web

_HARMLESS = ("image/", "font/", "text/css")


class Asset(NamedTuple):
    body: bytes
    type: str


async def fetch_asset(web_session: Session, page: Page, url: str, detour: Detour) -> Asset:
    if is_web(page.url or ""):
        response = await web_session.resource(url, page.url or "")
        body, charset = response.body, response.charset
        kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    else:
        body, charset, kind = _beside(page, url, web_session.settings.max_bytes), None, _type_of(url)
    if kind == "text/css":
        css = Page(body, encoding=charset or "utf-8").data.decode(errors="replace")
        return Asset(restyled(css, lambda address: detour(resolve(url, address))).encode(), kind)
    return Asset(body, kind if kind.startswith(_HARMLESS) and kind.isprintable() else "application/octet-stream")


def _type_of(url: str) -> str:
    return mimetypes.guess_type(urlsplit(url).path)[0] or ""


def _beside(page: Page, url: str, most: int) -> bytes:
    """A saved page has no network behind it, and no files but the styles and images in its own folder."""
    with suppress(ValueError):  # It is no address at all.
        if url.startswith("file:") and page.name.startswith("file:") and _type_of(url).startswith(_HARMLESS):
            path, folder = _path_of(url), _path_of(page.name).parent
            if path.is_relative_to(folder) and path.is_file() and path.stat().st_size <= most:
                return path.read_bytes()
    raise FetchError(url, "it was not saved with the page")


def _path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path)).resolve()
