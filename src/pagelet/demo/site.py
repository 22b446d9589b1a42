"""The site's server."""

import asyncio
import os
import socket
from importlib.resources import files
from threading import Thread
from typing import Self

from aiohttp import web

from pagelet.demo import pages
from pagelet.demo.inventory import Car, Turnover, invent_inventory, simulate_day
from pagelet.demo.pictures import picture
from pagelet.demo.recipe_pages import RecipePages
from pagelet.errors import PageletError

HOST = "127.0.0.1"
ROBOTS = "User-agent: *\nDisallow: /next-day\n"


class DemoSite:
    """Serves on loopback, from a thread, for the length of a `with` block. Port 0 is any free port.

    `cars` is the database, in the order of the results. It may be changed while the site is up.
    """

    def __init__(self, port: int = 0, count: int = 137) -> None:
        self.port = port
        self.cars = invent_inventory(count)
        self.day = 1

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def search(self, q: str = "", make: str = "", max_price: str = "") -> list[Car]:
        """The cars that the search form finds."""
        terms = q.casefold().split()
        limit = pages.number_in(max_price)
        return [
            car
            for car in self.cars
            if all(term in f"{car.title} {car.color} {car.seller} {car.description}".casefold() for term in terms)
            and make.casefold() in ("", car.make.casefold())
            and (limit is None or (car.price is not None and car.price <= limit))
        ]

    def next_day(self) -> Turnover:
        """Move on to the site's next version."""
        self.day += 1
        self.cars, turnover = simulate_day(self.cars, self.day)
        return turnover

    def __enter__(self) -> Self:
        try:
            listener = socket.create_server((HOST, self.port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise PageletError(f"The demo site cannot use port {self.port}: {reason}. Choose another.") from error
        self.port = listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="demo site", daemon=True)
        self._thread.start()
        self._runner = asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self, listener: socket.socket) -> web.AppRunner:
        app = web.Application()
        app.router.add_get("/search", self._results)
        app.router.add_get("/cars/{number}", self._detail)
        app.router.add_get("/api/cars", self._results_as_json)
        app.router.add_get("/api/cars/{number}", self._detail_as_json)
        app.router.add_get("/photos/{number}.svg", self._photo)
        app.router.add_post("/next-day", self._skip_day)
        app.router.add_routes(RecipePages(lambda: self.cars).routes())
        app.router.add_get("/{name:.*}", self._static_page)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner

    async def _static_page(self, request: web.Request) -> web.Response:
        match request.match_info["name"]:
            case "":
                return pages.response(pages.home(len(self.cars)))
            case "about":
                return pages.response(pages.about(self.day))
            case "app":
                return pages.response(pages.app())
            case "app.js":
                return web.Response(
                    body=(files("pagelet.demo") / "app.js").read_bytes(), content_type="text/javascript"
                )
            case "robots.txt":
                return web.Response(text=ROBOTS)
            case "style.css":
                return web.Response(body=(files("pagelet.demo") / "style.css").read_bytes(), content_type="text/css")
        raise pages.not_found()

    async def _results(self, request: web.Request) -> web.Response:
        query = {name: value for name in ("q", "make", "max_price") if (value := request.query.get(name))}
        cars = self.search(**query)
        number = pages.number_in(request.query.get("page", "1"))
        if not number or number > pages.page_count(cars):
            raise pages.not_found()
        return pages.response(pages.results(cars, query, number))

    async def _detail(self, request: web.Request) -> web.Response:
        return pages.response(pages.detail(self._car(request)))

    async def _results_as_json(self, request: web.Request) -> web.Response:
        cars = self.search(request.query.get("q", ""))
        start = ((pages.number_in(request.query.get("page", "1")) or 1) - 1) * pages.PAGE_SIZE
        listed = [
            {"id": car.number, "title": car.title, "price": car.shown()["price"], "seller": car.seller}
            for car in cars[start : start + pages.PAGE_SIZE]
        ]
        return web.json_response({"total": len(cars), "cars": listed})

    async def _detail_as_json(self, request: web.Request) -> web.Response:
        return web.json_response(self._car(request).shown())

    async def _photo(self, request: web.Request) -> web.Response:
        return web.Response(text=picture(self._car(request)), content_type="image/svg+xml")

    async def _skip_day(self, _: web.Request) -> web.Response:
        self.next_day()
        raise web.HTTPSeeOther("/about", text="")

    def _car(self, request: web.Request) -> Car:
        number = pages.number_in(request.match_info["number"])
        for car in self.cars:
            if car.number == number:
                return car
        raise pages.not_found()
