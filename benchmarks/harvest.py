"""`extract --all` on a register whose search is capped at 100 results: `python benchmarks/harvest.py [RECORDS]`."""

import json
import sqlite3
import sys
import tempfile
from contextlib import chdir
from datetime import date, timedelta
from html import escape
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random
from threading import Thread
from urllib.parse import parse_qsl, urlencode

from crawl import PAGELET, row, run, table

CAP, PAGE_SIZE = 100, 20
FIELDS = ("code", "town", "fee", "filed")
TOWNS = [f"{start}{end}" for start in ("Ash", "Elm", "Oak", "Yew") for end in ("by", "ford", "ton")]
FILTERS = {"a": "town = ?", "b": "filed >= ?", "c": "filed <= ?"}
FORM = f"""<form action=/find><select name=a><option></option><option>{"<option>".join(TOWNS)}</select>
<input type=date name=b><input type=date name=c><button>Search</button></form>"""


def register(count: int) -> sqlite3.Connection:
    """Towns and dates are skewed."""
    rng, db = Random(1), sqlite3.connect(":memory:", check_same_thread=False)
    towns = rng.choices(TOWNS, [rank**-0.5 for rank in range(1, len(TOWNS) + 1)], k=count)
    days = (date(2024, 12, 31) - timedelta(int(rng.expovariate(1 / 1000))) for _ in range(count))
    db.executescript("create table r (code, town, fee, filed); create index by_day on r (filed, town)")
    rows = ((f"R-{100_000 + n}", towns[n], str(rng.randrange(9000)), str(day)) for n, day in enumerate(days))
    db.executemany("insert into r values (?, ?, ?, ?)", rows)
    return db


class Handler(BaseHTTPRequestHandler):
    db: sqlite3.Connection
    requests = 0

    def do_GET(self) -> None:
        Handler.requests += 1
        path, _, query = self.path.partition("?")
        results = self._results(dict(parse_qsl(query))) if path == "/find" else ""
        body = f"<!doctype html><html><title>Register</title><body>{FORM}{results}</body></html>".encode()
        self.send_response(404 if path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _results(self, values: dict[str, str]) -> str:
        given, start = [name for name in FILTERS if name in values], int(values.get("start", 0))
        where, arguments = " and ".join(["1", *map(FILTERS.get, given)]), [values[name] for name in given]
        [(total,)] = self.db.execute(f"select count(*) from r where {where}", arguments)
        found = self.db.execute(f"select * from r where {where} order by rowid limit {start}, {PAGE_SIZE}", arguments)
        rows = "".join(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>" for cells in found if start < CAP)
        onward = f'<a href="/find?{escape(urlencode(values | {"start": start + PAGE_SIZE}))}">Next</a>'
        return f"<p>{total:,} results</p><table>{rows}</table>{onward * (start + PAGE_SIZE < min(total, CAP))}"

    def log_message(self, *_: object) -> None:
        """Stay quiet."""


def main(count: int) -> None:
    db = Handler.db = register(count)
    examples = db.execute("select * from r where town = ? order by rowid limit 2", TOWNS[:1])
    Path("examples.json").write_text(json.dumps([dict(zip(FIELDS, cells, strict=True)) for cells in examples]))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        run(PAGELET, "learn", url, f"--fill=a={TOWNS[0]}", "--examples=examples.json", "--id=code", "-o", "w.json")
        Handler.requests = 0
        cost = run(PAGELET, "extract", "w.json", "--all", "-q", "-o", "out.jsonl")
        server.shutdown()
    with Path("out.jsonl").open() as lines:
        found = sorted(tuple(map(record.get, FIELDS)) for record in map(json.loads, lines))
    if found != sorted(db.execute("select * from r")):
        sys.exit("The output is not the register's records, each once.")
    table("Records", "Requests", "Against the fewest result pages", "CPU, s", "Memory, MB")
    ratio = Handler.requests * PAGE_SIZE / count
    row(f"{count:,}", f"{Handler.requests:,}", f"{ratio:.2f}×", f"{cost.cpu:.0f}", f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
