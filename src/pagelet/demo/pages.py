"""The pages of the site's search, and the layout that all its pages share."""

from collections.abc import Mapping
from html import escape
from math import ceil
from urllib.parse import urlencode

from aiohttp import web

from pagelet.demo.inventory import MODELS, Car

PAGE_SIZE = 10
_BANNERS = (
    ("Loans from 3.89%", "Know what you can spend before you fall in love."),
    ("Selling instead?", "List your car here for $25 until it sells."),
    ("Warranty from $19 a month", "Engine, gearbox and a tow home."),
)


def layout(title: str, body: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} | Larkspur Motors</title>
<link rel="icon" href="/photos/1.svg">
<link rel="stylesheet" href="/style.css">
</head>
<body>
<header class="masthead">
  <a class="brand" href="/">Larkspur <span>Motors</span></a>
  <nav><a href="/">Find a car</a> <a href="/search">All cars</a> <a href="/about">About us</a></nav>
</header>
<main>
{body}
</main>
<footer>Larkspur Motors is pagelet's demo site. Every car, seller and price on it is invented.</footer>
</body>
</html>
"""


def options(choices: Mapping[str, str], chosen: str) -> str:
    return "".join(
        f'<option value="{value}"{" selected" * (value == chosen)}>{text}</option>' for value, text in choices.items()
    )


def _search_form(query: Mapping[str, str]) -> str:
    makes = {"": "Any make"} | {make: make for make in sorted(MODELS)}
    prices = {"": "No limit"} | {str(limit): f"${limit:,}" for limit in (10000, 15000, 20000, 30000)}
    return f"""<form class="search" action="/search">
  <div><label for="q">Keywords</label><input id="q" name="q" value="{escape(query.get("q", ""))}"></div>
  <div><label for="make">Make</label>
    <select id="make" name="make">{options(makes, query.get("make", ""))}</select></div>
  <div><label for="max">Highest price</label>
    <select id="max" name="max_price">{options(prices, query.get("max_price", ""))}</select></div>
  <button>Search</button>
</form>"""


def home(count: int) -> str:
    pitch = f"<h1>Find your next car</h1><p>{count} used cars from dealers and private sellers.</p>"
    return layout("Used cars", f'<section class="hero">{pitch}\n{_search_form({})}</section>')


def about(day: int) -> str:
    return layout(
        "About us",
        f"""<h1>About us</h1>
<p>This is day {day} of our trade. Each day some cars arrive, some are sold and some come down in price.</p>
<form method="post" action="/next-day"><button>Skip to tomorrow</button></form>""",
    )


def app() -> str:
    """The script-built twin of the search."""
    form = '<form class="search"><input name="q" aria-label="Keywords"><button>Search</button></form>'
    return layout("Used cars", f'{form}\n<div id="view"></div>\n<script src="/app.js"></script>')


def response(html: str) -> web.Response:
    return web.Response(text=html, content_type="text/html")


def not_found() -> web.HTTPNotFound:
    body = '<h1>Not found</h1><p>It may have been sold. <a href="/search">See all cars</a>.</p>'
    return web.HTTPNotFound(text=layout("Not found", body), content_type="text/html")


def number_in(parameter: str) -> int | None:
    return int(parameter) if parameter.isdecimal() and len(parameter) < 16 else None


def _price(car: Car) -> str:
    price = car.shown()["price"]
    return f'<p class="price">{price}</p>' if price else '<p class="enquire">Call the seller</p>'


def result_card(car: Car) -> str:
    return f"""<li class="car">
  <img src="/photos/{car.number}.svg" alt="" width="160" height="100">
  <div class="summary">
    <h2><a href="{car.path}">{escape(car.title)}</a></h2>
    <p class="facts"><span class="mileage">{car.mileage:,}</span> miles · <span class="color">{car.color}</span></p>
    <p class="sold-by">Sold by <span class="seller">{escape(car.seller)}</span></p>
  </div>
  {_price(car)}
</li>"""


def _banners(index: int) -> list[str]:
    """The banners before a result: none at first, then up to three in a row, which broke the paper's wrapper."""
    count = index // 7 % 3 + 1 if index % 7 == 6 else 0
    return [
        f'<li class="banner"><a href="/about">{head}</a> <span>{line}</span></li>' for head, line in _BANNERS[:count]
    ]


def _pager(query: Mapping[str, str], current: int, last: int) -> str:
    def link(number: int, label: object) -> str:
        if number == current:
            return f"<b>{label}</b>"
        if not 1 <= number <= last:
            return f'<span class="disabled">{label}</span>'
        return f'<a href="/search?{escape(urlencode({**query, "page": number}))}">{label}</a>'

    shown = [number for number in range(1, last + 1) if number in (1, last) or abs(number - current) <= 2]
    numbers = [("… " if number > 1 and number - 1 not in shown else "") + link(number, number) for number in shown]
    links = " ".join([link(current - 1, "‹ Previous"), *numbers, link(current + 1, "Next ›")])
    return f'<nav class="pager">{links}</nav>' if last > 1 else ""


def page_count(cars: list[Car]) -> int:
    return max(1, ceil(len(cars) / PAGE_SIZE))


def results(cars: list[Car], query: Mapping[str, str], number: int) -> str:
    start = (number - 1) * PAGE_SIZE
    listed = enumerate(cars[start : start + PAGE_SIZE], start)
    items = "\n".join(item for index, car in listed for item in (*_banners(index), result_card(car)))
    return layout(
        "Search results",
        f"""{_search_form(query)}
<h1>Used cars</h1>
<p class="total">{len(cars)} result{"s" * (len(cars) != 1)}</p>
<ul class="results">
{items}
</ul>
{_pager(query, number, page_count(cars))}""",
    )


def detail(car: Car) -> str:
    facts = {
        "Mileage": f"{car.mileage:,}",
        "Color": car.color,
        "VIN": car.vin,
        "Engine": car.engine,
        "Seller": car.seller,
    }
    rows = "\n".join(
        f"    <tr><th>{label}</th><td>{escape(value)}</td></tr>" for label, value in facts.items() if value
    )
    features = "".join(f"<li>{feature}</li>" for feature in car.features)
    return layout(
        car.title,
        f"""<article class="listing">
  <img src="/photos/{car.number}.svg" alt="" width="480" height="300">
  <div>
    <h1>{escape(car.title)}</h1>
    {_price(car)}
    <table class="specs">
{rows}
    </table>
  </div>
  <section>
    <h2>From the seller</h2>
    <p class="description">{escape(car.description)}</p>
    {f'<ul class="features">{features}</ul>' if features else ""}
  </section>
</article>
<aside class="banner"><a href="/about">{_BANNERS[0][0]}</a> <span>{_BANNERS[0][1]}</span></aside>""",
    )
