"""Generates book records, and result and detail pages that show them, for tests of discovery and accuracy."""

import re
from html import escape
from random import Random
from zlib import crc32

from pagelet import Page
from support.languages import LANGUAGES

_MOODS = ["Silent", "Burning", "Hollow", "Winter", "Distant", "Golden", "Broken", "Amber", "Narrow", "Restless", "Pale"]
_THINGS = ["Harbour", "Orchard", "Lantern", "Meadow", "River", "Compass", "Garden", "Tower", "Letter", "Road", "Tide"]
_PEOPLE = ["Ada Quill", "Bo Lindqvist", "Chidi Okoro", "Dina Rossi", "Émile Roux", "Farah Naz", "Gus O'Hare"]
_TAGS = ["crime", "history", "poetry", "travel", "science", "memoir", "humour", "nature"]
ORIGIN = "https://books.example"


def book(number):
    random = Random(number)
    title = f"The {_MOODS[number % 11]} {_THINGS[number // 11 % 11]}" + f", part {number // 121 + 1}" * (number > 120)
    return {
        "title": title,
        "link": f"{ORIGIN}/book/{number}",
        "author": random.choice(_PEOPLE),
        "price": f"${random.randint(5, 90)}.{random.randint(10, 99)}",
        "date": f"20{random.randint(10, 24)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        "tags": random.sample(_TAGS, 1 + number % 4),
        "isbn": f"978-{random.randint(1000, 9999)}-{number:03}",
        "summary": " ".join(random.choices(_THINGS + _MOODS, k=16)).capitalize() + ".",
    }


def books(count, first=0):
    return [book(number) for number in range(first, first + count)]


def html(body, title="Search"):
    menu = "".join(f'<li><a href="/shelf/{tag}">All {tag} books</a></li>' for tag in _TAGS)
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{escape(title)} - Inkwell</title></head><body>'
        f'<nav><ul>{menu}</ul></nav><main>{body}</main><footer><a href="/help">Help</a> Inkwell</footer></body></html>'
    )


def page(body, title="Search"):
    return Page(html(body, title), url=f"{ORIGIN}/search")


def each(template, records):
    return "".join(template.format(**record) for record in records)


CARD = (
    '<div class="card"><h3><a href="{link}">{title}</a></h3><span class="author">{author}</span>'
    '<span class="amount">{price}</span><span class="note">Free delivery</span><button>Add to cart</button></div>'
)


def detail(record, more=""):
    facts = {"ISBN": record["isbn"], "Written by": record["author"], "Published": record["date"], "Language": "English"}
    rows = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in facts.items() if value)
    return f"<h1>{record['title']}</h1><p>{record['summary']}</p><table>{rows}</table>{more}"


# Each layout is the element around the list, a record, and one of its fields.
_LINK = '<a class="title" href="{link}">{title}</a>'
RESULT_LAYOUTS = {
    "cards": ("div", f'<div class="card"><h3>{_LINK}</h3>{{fields}}</div>', '<span class="{name}">{value}</span> '),
    "table": ("table", f"<tr><td>{_LINK}{{fields}}", '<td class="{name}">{value}'),
    "two rows": ("table", f"<tr><td colspan=3>{_LINK}</tr><tr>{{fields}}</tr>", '<td class="{name}">{value}</td>'),
    "definitions": ("dl", f"<dt>{_LINK}</dt><dd>{{fields}}</dd>", '<i class="{name}">{value}</i> '),
    "line breaks": ("div", f"{_LINK}{{fields}}<hr>", "<br>{label}: {value}"),
    "one line": ("ol", f'<li class="hit">{_LINK}<p>{{fields}}</p>', "{value} | "),
    "nested": (
        "section",
        f'<article><div><img src="{{link}}.jpg"></div><div><h2>{_LINK}</h2><ul>{{fields}}</ul></div></article>',
        '<li class="{name}"><b>{label}</b> <span>{value}</span></li>',
    ),
}
DETAIL_LAYOUTS = {
    "table": ("table", '<tr><th>{label}</th><td class="{name}">{value}</td></tr>'),
    "definitions": ("dl", '<dt>{label}<dd class="{name}">{value}'),
    "line breaks": ("p", "<b>{label}:</b> {value}<br>"),
    "no labels": ("div", '<div class="{name}">{value}</div>'),
    "one line": ("p", "{label}: {value}; "),
}
# Each pager is a link to the previous page, one to the next, and whether the page numbers are shown.
PAGERS = [
    ('<a href="{url}">{label}</a>', '<a href="{url}">{label}</a>', True),
    ('<a href="{url}">{label}</a>', '<a href="{url}">{label}</a>', False),
    ("", "", True),
    ('<a href="{url}">«</a>', '<a href="{url}">»</a>', True),
    (
        '<a href="{url}"><img src="/l.png" alt="{label}"></a>',
        '<a href="{url}"><img src="/r.png" alt="{label}"></a>',
        False,
    ),
]
PAGE_URLS = ["/search?q=a&page={number}", "/list/{number}/", "/find?start={offset}", "/s-{number}.html"]


class GeneratedSite:
    """The seed chooses the language, layouts, class names, pager and values. `records` has the true values."""

    PAGES, PAGE_SIZE = 3, 8

    def __init__(self, seed):
        rng = self._rng = Random(seed)
        self.language = LANGUAGES[seed % len(LANGUAGES)]
        self.layout = list(RESULT_LAYOUTS)[seed % len(RESULT_LAYOUTS)]
        self.detail_layout = list(DETAIL_LAYOUTS)[seed % len(DETAIL_LAYOUTS)]
        self.classes = rng.choice(["named", "hashed", "none"])
        self._pager, path = rng.choice(PAGERS), rng.choice(PAGE_URLS)
        self.urls = [ORIGIN + path.format(number=at + 1, offset=at * self.PAGE_SIZE) for at in range(self.PAGES)]
        self._fields = rng.sample(["author", "price", "date"], 3)
        self._menu = "".join(f'<li><a href="/shelf/{tag}">{self._words(2)}</a></li>' for tag in _TAGS)
        self._footer = self._words(12)
        self.records = [self._record(number) for number in range(self.PAGES * self.PAGE_SIZE)]
        self.result_pages = [self._result_page(at) for at in range(self.PAGES)]
        self.detail_pages = [self._detail_page(record) for record in self.records[:12]]

    def _words(self, count):
        return self.language.words(self._rng, count)

    def _record(self, number):
        rng, language = self._rng, self.language
        return {
            "title": self._words(rng.randint(2, 5)).capitalize(),
            "link": f"{ORIGIN}/book/{rng.randrange(1000, 9999)}",
            "author": rng.choice(language.people.split(",")),
            "price": None if number % 5 == 3 else language.price.format(rng.randint(5, 120), rng.randint(10, 99)),
            "date": language.date.format(rng.randint(1990, 2024), rng.randint(1, 12), rng.randint(1, 28)),
            "isbn": None if number % 7 == 4 else f"978-{rng.randint(1000, 9999)}-{number:03}",
        }

    def _show(self, template, record, names):
        """A missing value leaves no markup, except for its cell in a table of results."""
        return "".join(
            template.format(name=name, label=self.language.label(name), value=escape(record[name] or ""))
            for name in names
            if record[name] or template.startswith("<td")
        )

    def _result_page(self, at):
        tag, item, field = RESULT_LAYOUTS[self.layout]
        records = self.records[at * self.PAGE_SIZE : (at + 1) * self.PAGE_SIZE]
        items = [item.format(**record, fields=self._show(field, record, self._fields)) for record in records]
        if tag in ("div", "section"):
            banner = f'<div class="advert"><a href="/offer">{self._words(4)}</a></div>'
            items.insert(self._rng.randint(2, 6), banner)
        body = f'<{tag} class="results">{"".join(items)}</{tag}><div class="pages">{self._page_links(at)}</div>'
        return self._page(body, self._words(1), self.urls[at])

    def _page_links(self, at):
        previous, following, is_numbered = self._pager
        links = [
            f"<b>{other + 1}</b>" if other == at else f'<a href="{escape(url)}">{other + 1}</a>'
            for other, url in enumerate(self.urls)
            if is_numbered
        ]
        if at:
            links.insert(0, previous.format(url=escape(self.urls[at - 1]), label=self.language.label("previous")))
        if at + 1 < self.PAGES:
            links.append(following.format(url=escape(self.urls[at + 1]), label=self.language.label("next")))
        return " ".join(links)

    def _detail_page(self, record):
        """Other records' titles and prices are shown before or after the page's own."""
        tag, field = DETAIL_LAYOUTS[self.detail_layout]
        facts = self._show(field, record, ["isbn", *self._fields])
        others = [item for item in self._rng.sample(self.records, 3) if item["price"] and item is not record]
        related = each(f'<li>{_LINK} <span class="price">{{price}}</span></li>', others)
        parts = [
            f"<div><h1>{record['title']}</h1><{tag}>{facts}</{tag}><p>{self._words(30)}</p></div>",
            f'<ul class="related">{related}</ul>',
        ]
        self._rng.shuffle(parts)
        return self._page("".join(parts), record["title"], record["link"])

    def _page(self, body, title, url):
        text = (
            f'<!doctype html><html lang="{self.language.code}"><meta charset="{self.language.encoding}">'
            f'<title>{title} - Inkwell</title><body><ul class="menu">{self._menu}</ul>'
            f'<div class="main">{body}</div><div class="bottom">{self._footer}</div></body></html>'
        )
        if self.classes != "named":
            hashed = self.classes == "hashed"
            text = re.sub(r' class="\w+"', lambda found: f' class="x{crc32(found[0].encode()):x}"' * hashed, text)
        return Page(text.encode(self.language.encoding), url)
