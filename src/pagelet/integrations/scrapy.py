"""A Scrapy spider that runs a wrapper. Pagelet drives the crawl, and Scrapy sends its requests."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sized
from contextlib import AsyncExitStack, aclosing
from functools import partial
from typing import Any, cast

from yarl import URL

from pagelet import web
from pagelet.api.wrapper import Wrapper, load
from pagelet.errors import MissingExtraError, PageletError, UsageError
from pagelet.file_path import FilePath
from pagelet.page import Request
from pagelet.web.content_encoding import decompress
from pagelet.web.errors import FetchError
from pagelet.web.http.transport import Response, Transport
from pagelet.web.scope import Scope
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import key_adder
from pagelet.wrapper.output_schema import schema_of

try:
    import scrapy
    from scrapy.core.engine import ExecutionEngine
    from scrapy.exceptions import CloseSpider
    from scrapy.settings import BaseSettings
    from twisted.python.failure import Failure
except ImportError as error:
    raise MissingExtraError("The spider", "scrapy") from error

_COUNTS = ("result_pages", "detail_pages", "records", "duplicates")


class WrapperSpider(scrapy.Spider):
    """Set `wrapper` in a subclass or with `-a`. With no `start_urls`, it starts where learning did.

    A run that is not complete closes the spider with the reason "partial" or "failed", and `report` says why.
    """

    name = "pagelet"
    wrapper: Wrapper | FilePath | None = None
    queries: FilePath | None = None  # A CSV file, with a search in each row.
    allow_hosts: tuple[str, ...] = ()
    report: web.Report | None = None

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self._resources = AsyncExitStack()
        self._next: asyncio.Future[Record | None] | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.set("ROBOTSTXT_OBEY", True, priority="command")  # A project's setting overrides it.
        super().update_settings(settings)

    async def start(self) -> AsyncIterator[Record]:
        try:
            run = self._run()
            self.report, with_keys = run.report, key_adder(schema_of(run.blueprint.catalog).record)
            records = await self._resources.enter_async_context(aclosing(aiter(run)))
            while True:
                self._next = asyncio.ensure_future(anext(records, None))
                if (record := await self._next) is None:
                    break
                yield with_keys(record)
        except PageletError as error:
            self.logger.error("%s", error)
            raise CloseSpider("failed", error=True) from None
        for skip in run.report.skipped:
            self.logger.warning("%s. %s", skip, skip.advice)
        if not run.report.complete:
            raise CloseSpider("partial")

    async def closed(self, reason: str) -> None:
        """Clean up here, since Scrapy does not close the `start` generator when it stops early."""
        if self._next:
            self._next.cancel()
            await asyncio.wait([self._next])
        await self._resources.aclose()
        if self.report and (stats := self.crawler.stats):
            for name in _COUNTS:
                stats.set_value(f"pagelet/{name}", getattr(self.report, name))
            stats.set_value("pagelet/skipped", len(self.report.skipped))

    def _run(self) -> web.Run:
        if self.wrapper is None:
            raise UsageError("The spider has no wrapper. Give it one, as in -a wrapper=cars.json.")
        if self.settings.get("JOBDIR"):
            raise UsageError("JOBDIR cannot resume a wrapper's run. Unset it, or use `pagelet extract --resume`.")
        blueprint = (self.wrapper if isinstance(self.wrapper, Wrapper) else load(self.wrapper)).blueprint
        if blueprint.entry.browser or blueprint.entry.browser_details:
            raise UsageError("The wrapper needs a browser, which Scrapy cannot drive. Run it with `pagelet extract`.")
        hosts = self.allow_hosts
        settings = web.Settings(
            transport=partial(_ScrapyTransport, self.crawler.engine),
            concurrency=self.settings.getint("CONCURRENT_REQUESTS") or None,
            allow_hosts=tuple(hosts.split(",")) if isinstance(hosts, str) else hosts,  # As -a gives it.
            retries=0,  # Scrapy's middlewares handle retries and robots.txt.
            obey_robots=False,
        )
        queries = web.read_queries(self.queries) if self.queries else ()
        return web.crawl(blueprint, self.start_urls, settings, queries=queries)


def _keep_raw_response(response: scrapy.http.Response, request: scrapy.Request) -> None:
    codings = b",".join(response.headers.getlist("Content-Encoding")).decode("latin-1")
    request.meta["pagelet_raw"] = response.body, codings


class _ScrapyTransport(Transport):
    """Sends requests through Scrapy's scheduler, middlewares and downloader."""

    def __init__(self, engine: ExecutionEngine, settings: web.Settings, scope: Scope) -> None:
        super().__init__(settings, scope)
        self._engine = engine
        engine.signals.connect(_keep_raw_response, scrapy.signals.response_downloaded)
        # Redirects and error pages are returned to the client, which checks each URL against the scope.
        self._meta = {"handle_httpstatus_all": True, "dont_redirect": True, "download_maxsize": settings.max_bytes}

    async def send(
        self, request: Request, url: URL, headers: Mapping[str, str], proxy: str | None, into: object = None
    ) -> Response:
        future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def on_done(outcome: Any) -> None:
            if not future.done():
                future.set_result(outcome)

        self._schedule(
            scrapy.Request(
                str(url),
                method=request.method,
                headers=dict(headers),
                body=request.body,
                callback=on_done,
                errback=on_done,
                meta=self._meta,
                dont_filter=True,  # A form is reopened for each search, and the crawl filters duplicates itself.
            )
        )
        outcome = await future
        if isinstance(outcome, Failure):
            problem = outcome.getErrorMessage() or type(outcome.value).__name__
            raise FetchError(request.url, f"Scrapy did not get it ({problem})", "See Scrapy's log.")
        if outcome.status < 300 and (raw := outcome.meta.pop("pagelet_raw", None)):
            body, codings = raw
            decompress(body, codings, request.url, self._settings.max_bytes)  # Scrapy accepts an unfinished stream.
        response_headers = outcome.headers.to_unicode_dict()
        # Scrapy has checked that the body is whole.
        response_headers.setdefault("Content-Length", str(len(outcome.body)))
        # Scrapy sends the cookies itself, but a wrapper's request may need one as a token.
        self.cookies.receive([line.decode("latin-1") for line in outcome.headers.getlist("Set-Cookie")], url)
        return Response(outcome.status, response_headers, outcome.body)

    def _schedule(self, request: scrapy.Request) -> None:
        """Raise if an extension or the scheduler drops the request, since Scrapy then calls no callback."""
        if not self._engine.running:  # The spider is closing, which cancels the wait for an answer.
            return
        queue = cast(Sized, self._engine.scheduler)
        waiting = len(queue)
        self._engine.crawl(request)
        if len(queue) == waiting:
            raise FetchError(request.url, "Scrapy did not schedule it", "See Scrapy's log.")
