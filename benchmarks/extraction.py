"""A learned wrapper beside hand-written selectors, from bytes to records: `python benchmarks/extraction.py`.

All must give the same records: white space tidied, links absolute. Times are CPU time, the best of several turns.
Pagelet compiles patterns on a wrapper's first page, so that page is also timed by itself, in a new process.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from random import Random
from typing import Any
from urllib.parse import urljoin

import frostwork
import parsel
from selectolax.lexbor import LexborHTMLParser

import pagelet
from pagelet.wrapper.storage import WrapperFile

URL = "https://shop.test/search?q=lamp"
WORDS = "oak brass linen desk floor lamp shade warm slim arc dimmable nordic matte glass reading pendant".split()  # noqa: SIM905
# Size: (menus, results on a result page, reviews on a detail page)
SIZES = {"small": (1, 10, 3), "typical": (30, 25, 40), "5 MB": (30, 4_600, 9_500)}

Records = list[dict[str, Any]]


def words(random: Random, count: int) -> str:
    return " ".join(random.choices(WORDS, k=count))


def framed(random: Random, menus: int, content: str) -> bytes:
    """Styles, scripts, menus and a footer, which are most of a typical page."""
    styles = "".join(f".c{n} .price, .c{n} .title {{ margin: {n}px; color: #333 }}\n" for n in range(15 * menus))
    scripts = "".join(f'<script>track({{"slot": {n}, "words": "{words(random, 90)}"}});</script>' for n in range(menus))
    links = (
        "".join(f'<li class="nav-item"><a href="/c/{n}/{m}">{words(random, 2)}</a></li>\n' for m in range(20))
        for n in range(2 * menus)
    )
    lists = [f'<!-- menu --><div class="nav"><ul class="nav-list">{items}</ul></div>' for items in links]
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>Lamps</title><style>{styles}</style>{scripts}</head>'
        f"<body><header>{''.join(lists[:menus])}</header><main>{content}</main>"
        f"<footer>{''.join(lists[menus:])}</footer></body></html>"
    ).encode()


def result(random: Random, number: int) -> str:
    price = f'<span class="price">€{random.randrange(900, 90_000) / 100:.2f}</span>' if number % 7 != 6 else ""
    stars = '<i class="icon icon-star"></i>' * 5
    return f"""
    <div class="card result" data-id="{number}">
      <div class="card-media"><a href="/p/{number}/photos"><img src="/img/{number}.jpg" alt="" loading="lazy"></a></div>
      <div class="card-body">
        <h3 class="title"><a class="product" href="/p/{number}?from=search">{words(random, 4)} {number}</a></h3>
        <div class="rating">{stars}<span class="votes">({random.randrange(999)})</span></div>
        <p class="summary">{words(random, 14)} &amp; more</p>
        <div class="offer">{price}<span class="note">incl. VAT</span></div>
        <div class="meta">Sold by <span class="seller">{words(random, 2).title()} Ltd</span></div>
        <form action="/cart" method="post"><input type="hidden" name="id" value="{number}">
          <button class="btn btn-primary" type="submit"><i class="icon icon-cart"></i> Add to cart</button></form>
      </div>
    </div>"""


def result_page(size: str, seed: int) -> bytes:
    random, (menus, results, _) = Random(seed), SIZES[size]
    cards = "".join(result(random, 1000 * seed + number) for number in range(results))
    return framed(random, menus, f'<div class="results">{cards}</div>')


def detail_page(size: str, seed: int) -> bytes:
    """The last field comes after the reviews, so that no reader can stop early."""
    random, (menus, _, count) = Random(seed), SIZES[size]
    reviews = "".join(
        f'<div class="review"><div class="review-head"><b class="author">{words(random, 1)}</b> <time>2024-05-01</time>'
        f'</div><p class="review-text">{words(random, 60)}</p><a href="/report/{number}">Report</a></div>\n'
        for number in range(count)
    )
    return framed(
        random,
        menus,
        f"""<h1 class="name">{words(random, 4)} {seed}</h1>
        <div class="offer"><span class="price">€{random.randrange(900, 90_000) / 100:.2f}</span></div>
        <p class="summary">{words(random, 30)} &amp; more</p>
        <table class="facts"><tr><th>Weight</th><td class="weight">{random.randrange(100, 9000)} g</td></tr>
        <tr><th>Colour</th><td>{words(random, 1)}</td></tr></table>{reviews}
        <div class="meta">Sold by <span class="seller">{words(random, 2).title()} Ltd</span></div>""",
    )


class Selectors:
    """What an expert would write: one class a field, read once."""

    def __init__(self, item: str | None, **fields: str) -> None:
        self.item = item
        self.fields = fields
        self.leaves = {name: css + ("::attr(href)" if name == "link" else "::text") for name, css in fields.items()}
        self.schema = frostwork.Page()
        if item:
            self.schema = self.schema.many("items", item, self.leaves)
        else:
            for name, leaf in self.leaves.items():
                self.schema = self.schema.field(name, leaf)

    def frostwork(self, body: bytes) -> Records:
        found = self.schema.extract(body)
        return [tidied(row) for row in (found.value("items") if self.item else [found.to_dict()])]

    def selectolax(self, body: bytes) -> Records:
        tree, records = LexborHTMLParser(body), []
        for item in tree.css(self.item) if self.item else [tree]:
            row = {}
            for name, css in self.fields.items():
                node = item.css_first(css)
                row[name] = None if node is None else node.attributes["href"] if name == "link" else node.text()
            records.append(tidied(row))
        return records

    def parsel(self, body: bytes) -> Records:
        tree = parsel.Selector(body=body, encoding="utf-8", type="html")
        items = tree.css(self.item) if self.item else [tree]
        return [tidied({name: item.css(leaf).get() for name, leaf in self.leaves.items()}) for item in items]


def tidied(row: dict[str, str | None]) -> dict[str, Any]:
    return {
        name: text and (urljoin(URL, text) if name == "link" else " ".join(text.split())) for name, text in row.items()
    }


def best_times(readers: dict[str, Callable[[bytes], Records]], pages: list[bytes]) -> dict[str, float]:
    """Seconds a page. The readers take turns, so that a busy moment does not fall on one of them."""
    best = dict.fromkeys(readers, float("inf"))
    for _ in range(3 if len(pages) == 1 else 7):
        for name, read in readers.items():
            read(pages[0])  # So that none pays for the memory that the one before gave back to the system.
            start = time.process_time()
            for page in pages:
                read(page)
            best[name] = min(best[name], (time.process_time() - start) / len(pages))
    return best


def first_page_time(blueprint: WrapperFile, body: bytes) -> float:
    """Seconds to make the wrapper and read one page, without the imports."""
    wrapper_class, page_class = pagelet.Wrapper, pagelet.Page
    start = time.process_time()
    wrapper_class(blueprint).extract(page_class(body, URL))
    return time.process_time() - start


def compare(kind: str, make: Callable[[str, int], bytes], selectors: Selectors) -> None:
    lessons = [make("typical", seed) for seed in range(1 if selectors.item else 3)]
    examples = [(pagelet.Page(body, URL), selectors.parsel(body)[:2]) for body in lessons]
    wrapper = pagelet.learn(examples if selectors.item else [(page, records[0]) for page, records in examples])
    peers = {"frostwork": selectors.frostwork, "selectolax": selectors.selectolax, "parsel": selectors.parsel}
    readers = {"pagelet": lambda body: wrapper.extract(pagelet.Page(body, URL)), **peers}
    for size in SIZES:
        pages = [make(size, seed) for seed in range(10, 11 if size == "5 MB" else 15)]
        for page in pages:
            ours = readers["pagelet"](page)
            if different := [name for name, read in peers.items() if read(page) != ours]:
                raise SystemExit(f"{different[0]} gives other records than pagelet on a {size} {kind} page.")
        times = best_times(readers, pages)
        lead = min(times[name] for name in peers) / times["pagelet"]
        with ProcessPoolExecutor(1, get_context("spawn")) as new_process:
            first = new_process.submit(first_page_time, wrapper.blueprint, pages[0]).result()
        cells = " | ".join(f"{1e6 * seconds:,.0f}" for seconds in (first, *times.values()))
        print(f"| {kind}, {len(pages[0]) / 1000:,.0f} KB | {len(ours):,} | {cells} | {lead:.1f}× |", flush=True)


def main() -> None:
    print("Microseconds a page.\n")
    print("| Page | Records | pagelet, first page | pagelet | frostwork | selectolax | parsel | Against the fastest |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    shared = {"price": ".price", "summary": ".summary", "seller": ".seller"}
    compare("detail", detail_page, Selectors(None, title="h1", weight=".weight", **shared))
    compare("results", result_page, Selectors(".result", title=".product", link=".product", **shared))


if __name__ == "__main__":
    main()
