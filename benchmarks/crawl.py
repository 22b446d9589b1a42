"""Whole crawls from the command line, beside Scrapy: `python benchmarks/crawl.py [PART]...`.

The parts are crawl, api, scripts, latency, million, cores and start. Each wrapper is learned from two examples, and
each output is checked against the site's database. Crawlee takes part if CRAWLEE_PYTHON names a Python that has it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from crawling.bookshop import ON_RESULT_PAGE, Bookshop, book

HERE = Path(__file__).resolve().parent / "crawling"
PAGELET = Path(sys.executable).with_name("pagelet")
CONCURRENCY = 16
LATENCY = 0.05
# The paper's Table 4: records, records a page, and whether they have detail pages.
SHAPES = [(48, 25, False), (500, 25, False), (190, 10, True), (599, 10, True), (1_001, 10, True)]


class Cost(NamedTuple):
    wall: float
    cpu: float  # With that of its child processes.
    megabytes: float


def run(*command: object) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def serving(shop: Bookshop, latency: float = 0) -> Iterator[str]:
    arguments = map(str, (HERE / "bookshop.py", shop.records, shop.per_page, shop.page_bytes, latency))
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"{server.stdout.readline().strip()}/search"
        finally:
            server.terminate()


def truth(number: int, details: bool) -> dict[str, str]:
    return {name: value for name, value in book(number).items() if details or name in ON_RESULT_PAGE}


def learn(source: object, details: bool) -> None:
    Path("examples.json").write_text(json.dumps([truth(1, details), truth(5, details)]))
    command = [PAGELET, "learn", source, "--examples", "examples.json", "--id", "code", "-o", "wrapper.json"]
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)


def check(count: int, details: bool) -> None:
    """The output holds every record of the database, once."""
    numbers = set()
    with Path("out.jsonl").open() as lines:
        for record in map(json.loads, lines):
            number, values = int(record["code"][3:]), {name: text for name, text in record.items() if name[0] != "_"}
            if number in numbers or values != truth(number, details):
                sys.exit(f"A wrong record: {record}")
            numbers.add(number)
    if len(numbers) != count:
        sys.exit(f"{len(numbers):,} records of {count:,}")


def pagelet(count: int, details: bool, *arguments: object) -> Cost:
    cost = run(PAGELET, "extract", "wrapper.json", "-q", "-o", "out.jsonl", "--concurrency", CONCURRENCY, *arguments)
    check(count, details)
    return cost


def peer(script: str, url: str, count: int, details: bool, python: str = sys.executable) -> Cost:
    cost = run(python, HERE / script, url, "out.jsonl", CONCURRENCY, *["details"] * details)
    check(count, details)
    return cost


def table(*headings: str) -> None:
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def crawl() -> None:
    shop = Bookshop(5_000, 10, 100_000)
    with serving(shop) as url:
        learn(url, details=True)
        works = {"pagelet": lambda: pagelet(5_000, True), "Scrapy": lambda: peer("with_scrapy.py", url, 5_000, True)}
        if python := os.environ.get("CRAWLEE_PYTHON"):
            works["Crawlee"] = lambda: peer("with_crawlee.py", url, 5_000, True, python)
        costs = {name: min(work(), work(), key=lambda cost: cost.cpu) for name, work in works.items()}
    table("500 + 5,000 pages of 100 KB", "CPU, s", "Pages a CPU second", "Against Scrapy", "Memory, MB")
    for name, (_, cpu, megabytes) in costs.items():
        row(name, f"{cpu:.1f}", f"{5_500 / cpu:,.0f}", f"{costs['Scrapy'].cpu / cpu:.1f}×", f"{megabytes:.0f}")


def api() -> None:
    table("JSON records, a page", "pagelet, records a CPU second", "Scrapy", "Against Scrapy")
    for count, per_page in ((20_000, 20), (50_000, 100)):
        with serving(Bookshop(count, per_page, 0)) as url:
            learn(url := url.replace("/search", "/api/books"), details=True)
            ours = min(pagelet(count, True).cpu for _ in range(2))
            theirs = min(peer("with_scrapy.py", url, count, True).cpu for _ in range(2))
        row(f"{count:,}, {per_page}", f"{count / ours:,.0f}", f"{count / theirs:,.0f}", f"{theirs / ours:.1f}×")


def scripts() -> None:
    """BOOKS sets the number of records."""
    count = int(os.environ.get("BOOKS", "2000"))
    with serving(Bookshop(count, 20, 0)) as url:
        learn(url := url.replace("/search", "/app"), details=True)
        ours = min(pagelet(count, True) for _ in range(2))
        theirs = peer("with_playwright.py", url, count, True)
    table(f"{count:,} script-built records with details", "CPU, s", "Wall, s")
    row("pagelet", f"{ours.cpu:.2f}", f"{ours.wall:.2f}")
    row(
        "Playwright",
        f"{theirs.cpu:.1f} ({theirs.cpu / ours.cpu:.0f}×)",
        f"{theirs.wall:.1f} ({theirs.wall / ours.wall:.0f}×)",
    )


def busy(url: str) -> float:
    """The seconds from the site's first request to its last answer, since this was last asked."""
    with urlopen(url.replace("/search", "/busy")) as answer:
        return float(answer.read())


def latency() -> None:
    """The least time is robots.txt, the chain page by page and the last details; or else all pages, 16 at once."""
    table("Chain + fanout pages", "The latency allows, s", "pagelet, s", "Scrapy, s", "With start-up: pagelet, Scrapy")
    for count, per_page, details in SHAPES:
        shop = Bookshop(count, per_page, 100_000)
        with serving(shop, LATENCY) as url:
            learn(url, details)
            busy(url)
            ours = [(pagelet(count, details).wall, busy(url)) for _ in range(3)]
            theirs = [(peer("with_scrapy.py", url, count, details).wall, busy(url)) for _ in range(3)]
        (our_wall, our_span), (their_wall, their_span) = (map(min, zip(*runs, strict=True)) for runs in (ours, theirs))
        least = LATENCY * max(1 + shop.pages + details, 2 + (shop.pages + count * details) / CONCURRENCY)
        spans = (f"{span:.2f} ({span / least - 1:+.0%})" for span in (our_span, their_span))
        row(f"{shop.pages} + {count * details:,}", f"{least:.2f}", *spans, f"{our_wall:.2f}, {their_wall:.2f}")


def million() -> None:
    table("Records, 100 a page", "CPU, s", "µs a record", "Memory, MB")
    for count in (10_000, 100_000, 1_000_000):
        with serving(Bookshop(count, 100, 20_000)) as url:
            learn(url, details=False)
            cost = pagelet(count, False)
        row(f"{count:,}", f"{cost.cpu:.1f}", f"{cost.cpu / count * 1e6:.0f}", f"{cost.megabytes:.0f}")


def save(shop: Bookshop) -> None:
    from pagelet.page import Page
    from pagelet.web.offline.warc import encode

    Path("pages").mkdir()
    with Path("pages.warc.gz").open("wb") as file:
        for page in range(1, shop.pages + 1):
            body, url = shop.results(page), f"http://books.test/search?page={page}"
            file.write(encode(Page(body, url), {}, compressed=True))
            Path(f"pages/{page}.html").write_bytes(body)


def cores() -> None:
    shop = Bookshop(200_000, 20, 100_000)
    with serving(shop) as url:
        learn(url, details=False)
    save(shop)
    table(
        "10,000 result pages of 100 KB", "One core, s", f"{os.cpu_count()} cores, s", "Speed-up", "CPU on one, on all"
    )
    for source in ("pages", "pages.warc.gz"):
        single, every = (min(pagelet(shop.records, False, source, *jobs) for _ in range(2)) for jobs in (["-j1"], []))
        cpu = f"{single.cpu:.1f}, {every.cpu:.1f}"
        row(source, f"{single.wall:.1f}", f"{every.wall:.1f}", f"{single.wall / every.wall:.2f}×", cpu)


def start() -> None:
    shop = Bookshop(10, 10, 100_000)
    Path("page.html").write_bytes(shop.results(1))
    learn("page.html", details=False)
    table("Command", "Least of 20 runs, ms", "CPU, ms")
    for name, work in {
        "`python -c pass`": lambda: run(sys.executable, "-c", "pass"),
        "`pagelet --help`": lambda: run(PAGELET, "--help"),
        "`pagelet extract` of one saved page": lambda: pagelet(10, False, "page.html"),
    }.items():
        costs = [work() for _ in range(20)]
        row(name, f"{min(cost.wall for cost in costs) * 1e3:.0f}", f"{min(cost.cpu for cost in costs) * 1e3:.0f}")


if __name__ == "__main__":
    # Everything runs from bytecode, as it does after `pip install`. Each first run, which compiles, does not count.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(Path(tempfile.gettempdir(), "pagelet-bytecode"))
    parts = {part.__name__: part for part in (crawl, api, scripts, latency, million, cores, start)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            parts[name]()
