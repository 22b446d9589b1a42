"""The studio's HTTP server. It listens on loopback only, and every URL needs a secret token."""

import asyncio
import os
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from pagelet.errors import PageletError, UsageError
from pagelet.formats import format_of
from pagelet.formats.reports import report_format, write_report
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.urls import resolve
from pagelet.studio.actions import read_action
from pagelet.studio.json_view import view
from pagelet.studio.page_resources import fetch_asset
from pagelet.studio.sanitise import UrlRewriter, sanitise
from pagelet.studio.session import StudioSession

HOST = "127.0.0.1"
LARGEST_REQUEST = 140_000_000  # Bytes, which is 100 MB of saved pages in Base64.

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STUDIO_POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_INERT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_FRAME_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline' {assets}; img-src data: {assets}; "
    "font-src data: {assets}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _STUDIO_POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


@asynccontextmanager
async def serving(session: StudioSession, port: int = 0) -> AsyncIterator[str]:
    """Serves until the block ends, and yields the URL, which includes the token. Port 0 means any free port."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise PageletError(
            f"The studio cannot use port {port}: {reason}. Choose another with {option('port')}."
        ) from error
    server = _Server(session, listener.getsockname()[1])
    runner = web.AppRunner(server.app(), access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    opening = asyncio.create_task(server.begin())
    try:
        yield f"http://{HOST}:{server.port}/{server.token}/"
    finally:
        opening.cancel()
        await asyncio.wait([opening])
        await runner.cleanup()
        session.autosave(is_last=True)
        await session.close()


class _Server:
    def __init__(self, session: StudioSession, port: int) -> None:
        self.session = session
        self.port = port
        self.token = secrets.token_urlsafe(24)
        # A displayed page's style sheet could leak an asset's URL, so assets have a token of their own.
        self.asset_token = secrets.token_urlsafe(24)

    async def begin(self) -> None:
        async with self.session.lock:
            await self.session.begin()

    def app(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_REQUEST)
        app.on_response_prepare.append(_add_headers)
        app.router.add_get(r"/assets/{token}/{page:\d{1,9}}", self._asset, name="asset")
        app.router.add_post("/{token}/act", self._act)
        app.router.add_get(r"/{token}/pages/{page:\d{1,9}}", self._frame)
        app.router.add_get("/{token}/records.{format}", self._download)
        app.router.add_get(r"/{token}/runs/{run:\d{1,9}}/changes.{format}", self._download_changes)
        app.router.add_get(r"/{token}/{name:([a-z]+/)?([a-z-]+\.[a-z]+)?}", _static)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Rejects a foreign Host (DNS rebinding), a foreign Origin (another site's script) and a wrong token."""
        is_own_host = request.host in (f"{HOST}:{self.port}", f"localhost:{self.port}")
        if not is_own_host or request.headers.get("Origin") not in (None, f"http://{request.host}"):
            raise web.HTTPForbidden(text="The studio answers only to its own page.")
        token = self.asset_token if request.match_info.route.name == "asset" else self.token
        if not secrets.compare_digest(request.match_info.get("token", "").encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `pagelet studio` printed. It is new each time.")
        try:
            return await handler(request)
        except (PageletError, msgspec.DecodeError) as error:
            return _json({"error": str(error)}, 400)
        except OSError as error:
            return _json({"error": f"Cannot use {error.filename or 'a file'}: {error.strerror}."}, 400)

    async def _act(self, request: web.Request) -> web.Response:
        action = read_action(await request.read())
        if not action.takes_lock:
            return _json(await action.apply(self.session))
        async with self.session.lock:
            if action.uses_offsets and request.query.get("page") != str(self.session.shown_number):
                raise UsageError("The studio has moved to another page, perhaps in another tab. Reload this one.")
            try:
                answer = await action.apply(self.session)
            finally:
                self.session.autosave()
            if answer is None:
                answer, self.session.notice = view(self.session), None
            return _json(answer)

    async def _frame(self, request: web.Request) -> web.Response:
        html = sanitise(self.session.site_pages.outline(self._page(request)), self._url_rewriter(request))
        policy = _FRAME_POLICY.format(assets=f"http://{request.host}/assets/")
        return web.Response(text=html, content_type="text/html", headers={"Content-Security-Policy": policy})

    async def _asset(self, request: web.Request) -> web.Response:
        site_session, url = self.session.site_pages.session, request.query.get("url", "")
        asset = await fetch_asset(site_session, self._page(request), url, self._url_rewriter(request))
        content_type = "text/css; charset=utf-8" if asset.type == "text/css" else asset.type
        headers = {
            "Content-Type": content_type,
            "Content-Security-Policy": _INERT_POLICY,
            "Cache-Control": "max-age=3600",
        }
        return web.Response(body=asset.body, headers=headers)

    async def _download(self, request: web.Request) -> web.Response:
        running = self.session.last_complete if "last-complete" in request.query else self.session.running
        format = format_of(None, request.match_info["format"])
        if running is None or not running.is_over:
            raise UsageError("There is nothing to download until a run has ended.")
        return await self._attachment(format, lambda path: running.write(path, format))

    async def _download_changes(self, request: web.Request) -> web.Response:
        with self.session.history() as repository:
            diff = repository.changes(int(request.match_info["run"]))
        format = report_format(None, request.match_info["format"])
        return await self._attachment(format, lambda path: write_report(diff, path, format))

    async def _attachment(self, format: str, write: Callable[[Path], None]) -> web.Response:
        with TemporaryDirectory(dir=self.session.scratch.path) as folder:
            path = Path(folder, f"download.{format}")
            await asyncio.to_thread(write, path)
            return web.Response(body=path.read_bytes(), headers={"Content-Disposition": "attachment"})

    def _page(self, request: web.Request) -> Page:
        number = int(request.match_info["page"])
        if number >= len(self.session.pages):
            raise web.HTTPNotFound
        return self.session.pages[number][1]

    def _url_rewriter(self, request: web.Request) -> UrlRewriter:
        """Pages of one site share a number in asset URLs, so that the browser fetches their common styles once."""
        site = _site(self._page(request))
        number = next(index for index, (_, page) in enumerate(self.session.pages) if _site(page) == site)
        return lambda url: f"/assets/{self.asset_token}/{number}?url={quote(url, safe='', errors='replace')}"


def _site(page: Page) -> str:
    """The site's root URL or, for a saved page, its folder."""
    return resolve(page.name, "./" if page.name.startswith("file:") else "/")


async def _static(request: web.Request) -> web.Response:
    path = _STATIC / (request.match_info["name"] or "index.html")
    if path.suffix not in _TYPES or not path.is_file():
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _json(content: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(content), status=status, content_type="application/json")
