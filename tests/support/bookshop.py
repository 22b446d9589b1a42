"""A bookshop site with every kind of catalog node: paginated results, detail pages with paginated reviews, and
linked author and publisher pages."""

import re
from dataclasses import dataclass, field
from math import ceil

PAGE_SIZE = 5
REVIEWS_A_PAGE = 3
_MOODS = ["Silent", "Burning", "Hollow", "Winter", "Distant", "Golden", "Broken"]
_THINGS = ["Harbour", "Orchard", "Lantern", "Meadow", "River"]
_AUTHORS = [("Ada Quill", "Wales"), ("Bo Lindqvist", "Sweden"), ("Chidi Okoro", "Nigeria"), ("Dina Rossi", "Italy")]
_PUBLISHERS = [("Fenwick Press", "Leeds"), ("Moth Books", "Dublin"), ("Tern Editions", "Bergen")]
_READERS = ["amy", "bert", "cleo", "dov", "edda", "finn", "gus", "hana", "ivo"]
_VERDICTS = ["Could not put it down", "Slow in the middle", "A fine ending", "Too long by half", "Worth a second read"]


def book(number):
    author, country = _AUTHORS[number % 4]
    publisher, city = _PUBLISHERS[number % 3]
    title = f"The {_MOODS[number % 7]} {_THINGS[number % 5]}"
    blurb = f"A tale of {_THINGS[number % 5].lower()} folk over {number + 20} summers."
    reviews = [
        {"reader": f"{_READERS[(number + at) % 9]}{number}", "verdict": _VERDICTS[(number + at) % 5]}
        for at in range([2, 2, 7, 0, 1, 4][number % 6])
    ]
    return {
        "title": title,
        "price": None if number % 6 == 4 else f"£{5 + number}.{number * 7 % 90 + 10}",
        "publisher": publisher,
        "city": city,
        "blurb": blurb + " It goes on to tell who stayed, who left and what became of them all." * (number % 3 != 1),
        "isbn": None if number % 7 == 5 else f"978-{number * 7919 % 9000 + 1000}-{number:02}",
        "published": f"{number + 10}/0{number % 9 + 1}/20{number:02}",
        "author": author,
        "country": country,
        "reviews": reviews,
    }


def layout(title, body):
    return (
        f'<!doctype html><html><head><title>{title} - Inkwell</title></head><body><nav><a href="/books.html">Books</a> '
        f'<a href="/help.html">Help</a></nav><main>{body}</main><footer>Inkwell, since 1981</footer></body></html>'
    )


@dataclass
class Bookshop:
    """`pager` lays out the chain's links, from `{numbers}` and `{next}`. Every address is also a file's name."""

    books: list = field(default_factory=lambda: [book(number) for number in range(1, 18)])
    pager: str = "{numbers} {next}"

    def __call__(self, ask):
        return self.pages().get(ask.path[1:])

    def truth(self, *names):
        return [{name: book[name] for name in names} for book in self.books]

    def save(self, folder):
        """The result pages, and each book's first page."""
        folder.mkdir()
        for name, page in self.pages().items():
            if re.fullmatch(r"books.*|book\d+.html", name):
                (folder / name).write_text(page.replace('href="/', 'href="'), "utf-8")
        return folder

    def pages(self):
        pages = {"help.html": layout("Help", "<h1>Help</h1><p>Write to us.</p>")}
        rows = [self._row(number, book) for number, book in enumerate(self.books, 1)]
        for name, items, pager in self._chain("books", rows, PAGE_SIZE):
            pages[name] = layout("Books", f'<h1>Books</h1><ol class="books">{items}</ol>{pager}')
        for number, book in enumerate(self.books, 1):
            reviews = [f'<li><b class="by">{r["reader"]}</b> <q>{r["verdict"]}</q></li>' for r in book["reviews"]]
            for name, items, pager in self._chain(f"book{number}", reviews, REVIEWS_A_PAGE):
                pages[name] = layout(book["title"], f'{self._facts(book)}<ul class="reviews">{items}</ul>{pager}')
        for name, country in _AUTHORS:
            pages[_file(name)] = layout(name, f'<h1>{name}</h1><p>Lives in <span class="home">{country}</span></p>')
        for name, city in _PUBLISHERS:
            pages[_file(name)] = layout(name, f"<h1>{name}</h1><address>{city}</address>")
        return pages

    def _chain(self, stem, items, size):
        names = [f"{stem}.html", *(f"{stem}-page{number}.html" for number in range(2, ceil(len(items) / size) + 1))]
        for index, name in enumerate(names):
            numbers = " ".join(
                f"<b>{number}</b>" if other == name else f'<a href="/{other}">{number}</a>'
                for number, other in enumerate(names, 1)
            )
            following = "".join(f'<a href="/{other}">Next</a>' for other in names[index + 1 : index + 2])
            pager = f'<div class="pager">{self.pager.format(numbers=numbers, next=following)}</div>'
            yield name, "".join(items[index * size : (index + 1) * size]), pager if names[1:] else ""

    def _row(self, number, one):
        blurb = one["blurb"] if len(one["blurb"]) < 60 else one["blurb"][:55] + "…"
        price = f'<span class="price">{one["price"]}</span>' if one["price"] else '<span class="out">Sold out</span>'
        return (
            f'<li class="book"><a href="/basket/add-to/{number}">Buy</a>'
            f'<h2><a href="/book{number}.html">{one["title"]}</a></h2><p class="blurb">{blurb}</p>'
            f'<p><a class="house" href="/{_file(one["publisher"])}">{one["publisher"]}</a> {price}</p></li>'
        )

    def _facts(self, one):
        facts = {"ISBN": one["isbn"], "Published": one["published"]}
        rows = "".join(f"<dt>{label}</dt><dd>{value}</dd>" for label, value in facts.items() if value)
        author = f'<p>by <a class="author" href="/{_file(one["author"])}">{one["author"]}</a></p>'
        return f'<h1>{one["title"]}</h1>{author}<div class="about">{one["blurb"]}</div><dl>{rows}</dl><h2>Reviews</h2>'


def _file(name):
    return f"{name.split()[0].lower()}.html"
