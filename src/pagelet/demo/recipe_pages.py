"""The same cars in the other shapes that the recipes need: a grouped table, categories, a login and a capped search."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from secrets import token_hex
from urllib.parse import quote

from aiohttp import web

from pagelet.demo import pages
from pagelet.demo.inventory import MODELS, Car

USER, PASSWORD = "ann", "open-sesame-42"
CAP = 25
_LOGIN_FORM = """<h1>Trade login</h1>
<form class="search" method="post" action="/login">
  <div><label for="user">User name</label><input id="user" name="user"></div>
  <div><label for="password">Password</label><input id="password" name="password" type="password"></div>
  <button>Log in</button>
</form>"""


class RecipePages:
    def __init__(self, cars: Callable[[], list[Car]]) -> None:
        self._cars = cars
        self._session = token_hex()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/stock", self._stock),
            web.get("/makes", self._makes),
            web.get("/makes/{make}", self._models),
            web.get("/makes/{make}/{model}", self._cars_of_model),
            web.get("/login", self._login_form),
            web.post("/login", self._log_in),
            web.get("/trade", self._trade_prices),
            web.get("/register", self._register),
        ]

    async def _stock(self, _: web.Request) -> web.Response:
        rows = []
        for seller in sorted({car.seller for car in self._cars()}):
            cars = [car for car in self._cars() if car.seller == seller]
            rows.append(f'<tr class="seller"><th colspan="3">{escape(seller)}</th></tr>')
            rows += [_row(car.title, car.color, f"{car.mileage:,}") for car in cars]
        return _page("Stock by seller", _table(("Car", "Color", "Miles"), rows))

    async def _makes(self, _: web.Request) -> web.Response:
        return _page("Makes", _links("/makes", MODELS))

    async def _models(self, request: web.Request) -> web.Response:
        make = request.match_info["make"]
        if make not in MODELS:
            raise pages.not_found()
        return _page(f"Models of {make}", _links(f"/makes/{quote(make)}", MODELS[make]))

    async def _cars_of_model(self, request: web.Request) -> web.Response:
        make, model = request.match_info["make"], request.match_info["model"]
        if model not in MODELS.get(make, ()):
            raise pages.not_found()
        cards = [pages.result_card(car) for car in self._cars() if (car.make, car.model) == (make, model)]
        return _page("Used cars", f'<p class="total">{len(cards)} results</p><ul class="results">{"".join(cards)}</ul>')

    async def _login_form(self, _: web.Request) -> web.Response:
        return pages.response(pages.layout("Trade login", _LOGIN_FORM))

    async def _log_in(self, request: web.Request) -> web.Response:
        form = await request.post()
        if (form.get("user"), form.get("password")) != (USER, PASSWORD):
            return pages.response(pages.layout("Trade login", f"{_LOGIN_FORM}<p>Wrong user name or password.</p>"))
        redirect = web.HTTPSeeOther("/trade")
        redirect.set_cookie("session", self._session, httponly=True)
        raise redirect

    async def _trade_prices(self, request: web.Request) -> web.Response:
        if request.cookies.get("session") != self._session:
            raise web.HTTPSeeOther("/login")
        rows = [_row(car.title, f"${car.price * 4 // 5:,}") for car in self._cars() if car.price]
        return _page("Trade prices", _table(("Car", "Trade price"), rows))

    async def _register(self, request: web.Request) -> web.Response:
        form = _register_form(request.query)
        if not request.query:
            return _page("Vehicle register", form)
        make, first, last = (request.query.get(name, "") for name in ("make", "from", "to"))
        years = range(pages.number_in(first) or 0, (pages.number_in(last) or 9999) + 1)
        cars = [car for car in self._cars() if make in ("", car.make) and car.year in years]
        rows = [_row(f"LM-{1000 + car.number}", car.make, car.model, str(car.year)) for car in cars[:CAP]]
        total = f'<p class="total">{len(cars)} results.{f" Only the first {CAP} are shown." * (len(cars) > CAP)}</p>'
        return _page("Vehicle register", form + total + _table(("Plate", "Make", "Model", "Year"), rows))


def _register_form(query: Mapping[str, str]) -> str:
    makes = pages.options({"": "Any make"} | {make: make for make in sorted(MODELS)}, query.get("make", ""))
    years = "".join(
        f'<div><label for="{name}">{name.title()} year</label>'
        f'<input id="{name}" name="{name}" type="number" value="{escape(query.get(name, ""))}"></div>'
        for name in ("from", "to")
    )
    select = f'<div><label for="make">Make</label><select id="make" name="make">{makes}</select></div>'
    return f'<form class="search" action="/register">{select}{years}<button>Search</button></form>'


def _page(title: str, body: str) -> web.Response:
    return pages.response(pages.layout(title, f"<h1>{escape(title)}</h1>\n{body}"))


def _links(parent: str, names: Iterable[str]) -> str:
    items = "".join(f'<li><a href="{parent}/{quote(name)}">{escape(name)}</a></li>' for name in names)
    return f'<ul class="features">{items}</ul>'


def _row(*cells: str) -> str:
    return f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"


def _table(headings: Iterable[str], rows: Iterable[str]) -> str:
    head, body = "".join(f"<th>{heading}</th>" for heading in headings), "\n".join(rows)
    return f'<table class="specs"><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>'
