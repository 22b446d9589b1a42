"""A car dealer site with configurable markup, and redesigns of it, for tests of verification and repair."""

from dataclasses import dataclass, field, replace
from random import Random

from pagelet import Page

ORIGIN = "http://dealer.test"
PAGE_SIZE = 8
ON_LIST = ("title", "price", "town", "seller")
ON_DETAIL = ("vin", "colour", "engine", "notes")
LABELS = {name: name.title() for name in (*ON_LIST, *ON_DETAIL)}
REWORDED = LABELS | {"price": "Asking price", "town": "Where", "seller": "Sold by", "colour": "Paint", "vin": "Chassis"}
_MODELS = ["Ford Focus", "Ford Ka", "Fiat Panda", "Volvo V70", "Saab 900 Turbo", "Opel Astra Estate", "Mini Cooper"]
_TOWNS = ["Leeds", "York", "Market Rasen", "Bath", "Great Yarmouth", "Hull"]
_NAMES = ["Ada Quill", "Bo Lindqvist", "Chidi Okoro", "Dina Rossi", "Emil Hart", "Fay Moss", "Gus Orr"]


def cars(count=24, seed=1):
    rng = Random(seed)
    return [
        {
            "title": f"{rng.randint(1995, 2022)} {rng.choice(_MODELS)}",
            "price": None if number % 7 == 5 else f"£{rng.randrange(900, 30_000, 10):,}",
            "town": rng.choice(_TOWNS),
            "seller": rng.choice(_NAMES),
            "vin": f"VX{rng.randrange(10**7, 10**8)}",
            "colour": None if number % 5 == 3 else rng.choice(["red", "silver", "dark blue", "green"]),
            "engine": f"{rng.randint(10, 30) / 10} litres",
            "notes": f"Has had {rng.randint(2, 6)} owners, and was last serviced {rng.randint(2, 40)} weeks ago.",
        }
        for number in range(count)
    ]


@dataclass(frozen=True)
class Dealer:
    stock: list = field(default_factory=cars)
    layout: str = "table"  # Or "cards".
    columns: tuple = ON_LIST
    facts: tuple = ON_DETAIL[:3]
    labels: dict = field(default_factory=lambda: LABELS)
    named: bool = True  # Values have classes.
    prefix: str = ""  # Of every class and id.
    banner: str = ""
    path: str = "/car/"
    pager: str = '<div class="pager"><a href="{}">Next</a></div>'
    actions: str = ""  # A first cell with more links.

    def but(self, **changes):
        return replace(self, **changes)

    def __call__(self, ask):
        if ask.path == "/":
            return self.results(int(ask.values.get("page", 1)))
        index = ask.path.removeprefix(self.path)
        return self.detail(int(index)) if index.isdigit() else None

    def result_pages(self):
        numbers = range(1, max(1, -(-len(self.stock) // PAGE_SIZE)) + 1)
        return [Page(self.results(number), f"{ORIGIN}/?page={number}") for number in numbers]

    def detail_pages(self):
        return [Page(self.detail(index), f"{ORIGIN}{self.path}{index}") for index in range(len(self.stock))]

    def truth(self, names=tuple(LABELS)):
        return [{name: car[name] for name in names} for car in self.stock]

    def results(self, number):
        shown = list(enumerate(self.stock))[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        pager = self.pager.format(f"/?page={number + 1}") if number * PAGE_SIZE < len(self.stock) else ""
        if not shown:
            return self._framed("<p>Sorry, nothing here.</p>")
        records = "".join(self._record(index, car) for index, car in shown)
        if self.layout == "cards":
            return self._framed(f"<section>{records}</section>{pager}")
        head = "".join(f"<th>{self.labels[name]}</th>" for name in self.columns)
        return self._framed(
            f"<table><thead><tr>{head}<th>Compare</th></tr></thead><tbody>{records}</tbody></table>{pager}"
        )

    def detail(self, index):
        car = self.stock[index]
        row = (
            "<div><b>{}:</b> <span{}>{}</span></div>" if self.layout == "cards" else "<tr><th>{}</th><td{}>{}</td></tr>"
        )
        rows = "".join(row.format(self.labels[name], self._class(name), car[name]) for name in self.facts if car[name])
        facts = f"<aside>{rows}</aside>" if self.layout == "cards" else f"<table>{rows}</table>"
        return self._framed(f"<h2>{car['title']}</h2>{facts}<p{self._class('notes')}>{car['notes']}</p>")

    def _record(self, index, car):
        texts = {name: car[name] or "" for name in self.columns}
        texts["title"] = f'<a href="{self.path}{index}">{car["title"]}</a>'
        if self.layout == "table":
            cells = "".join(f"<td{self._class(name)}>{text}</td>" for name, text in texts.items())
            return f"<tr>{self.actions.format(index)}{cells}<td><input type=checkbox></td></tr>"
        lines = [
            f"<h3>{text}</h3>"
            if name == "title"
            else f"<p><b>{self.labels[name]}:</b> <i{self._class(name)}>{text}</i></p>"
            for name, text in texts.items()
            if text
        ]
        return f"<article{self._class('card')}>{''.join(lines)}</article>"

    def _class(self, name):
        return f' class="{self._name(name)}"' if self.named else ""

    def _name(self, name):
        return self.prefix + name[::-1] if self.prefix else name

    def _framed(self, content):
        top, menu, main, foot = map(self._name, ("masthead", "menu", "content", "footer"))
        return (
            f'<!doctype html><html><head><title>Motor Mart</title></head><body>{self.banner}<div id="{top}">Motor Mart'
            f'</div><ul class="{menu}"><li>Used cars</li><li>Finance offers</li><li>Our showroom</li></ul>'
            f'<div id="{main}">{content}</div><div id="{foot}"><span>Open six days a week</span></div></body></html>'
        )


NAMED, PLAIN = Dealer(), Dealer(named=False)
BANNER = "<div><h2>Winter sale</h2><p>Save now</p><table><tr><td>From</td><td>£5</td><td>Today</td></tr></table></div>"
REDESIGNS = {
    "classes renamed": (NAMED, NAMED.but(prefix="x")),
    "classes removed": (NAMED, PLAIN),
    "two columns swapped": (PLAIN, PLAIN.but(columns=("title", "price", "seller", "town"))),
    "fields reordered": (PLAIN, PLAIN.but(columns=ON_LIST[::-1], facts=("engine", "vin", "colour"))),
    "table into cards": (PLAIN, PLAIN.but(layout="cards")),
    "cards into a table": (NAMED.but(layout="cards"), PLAIN),
    "labels reworded": (PLAIN.but(layout="cards"), PLAIN.but(layout="cards", labels=REWORDED)),
    "a banner": (PLAIN, PLAIN.but(banner=BANNER)),
    "everything": (NAMED, NAMED.but(layout="cards", prefix="x", labels=REWORDED, columns=ON_LIST[::-1], banner=BANNER)),
}
