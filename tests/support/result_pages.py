"""Result and detail pages in many layouts, for the same invented records."""

from html import escape
from random import Random

from pagelet import Page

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
