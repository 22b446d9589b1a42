"""Every writer, beside pandas: `python benchmarks/writers.py [RECORDS [FORMAT...]]`, and with 100 times as many."""

import json
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import pandas
from crawling.bookshop import book
from msgspec.structs import replace

from pagelet import formats
from pagelet.wrapper.output_schema import Field, Key, Schema

TYPES = {"price": "price", "stock": "integer", "added": "date"}
FIELDS = tuple(Field(name=name, type=TYPES.get(name)) for name in book(0) | TYPES)
FLAT = Field(name="book", fields=FIELDS, keys=(Key(name="Id", type="identifier", path=("code",)),))
REVIEWS = Field(name="reviews", repeated=True, fields=(Field(name="by"), Field(name="stars", type="integer")))
NESTED = replace(FLAT, fields=(*FIELDS, Field(name="tags", repeated=True), REVIEWS))
TURNS = 3


def books(count: int, shape: Field) -> Iterator[dict]:
    for number in range(count):
        values = book(number)
        values |= {"price": Decimal(values["price"][1:]), "added": date(2020, 1, 1) + timedelta(number % 999)}
        if shape is NESTED:
            reviews = [{"by": f"Reader {number + n}", "stars": n + 1} for n in range(number % 5)]
            values |= {"tags": values["title"].split()[1:3], "reviews": reviews}
        yield values | {"stock": number % 40, "_url": f"https://books.example/book/{number}"}


def ours(records: list[dict], shape: Field, path: Path) -> None:
    formats.write_records(formats.batched(records), path, None, Schema(record=shape), list)


def with_pandas(records: list[dict], shape: Field, path: Path) -> None:
    """Writes the same data: the key, lists as JSON where a cell cannot hold one, and in SQLite a table of reviews."""
    format, frame = path.suffix[1:], pandas.DataFrame(records).astype({"price": float})
    frame["_Id"] = frame["code"]
    if format == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            if shape is NESTED:
                reviews = frame.pop("reviews").explode().dropna()
                pandas.DataFrame(list(reviews), reviews.index).to_sql("reviews", database, if_exists="replace")
                frame["tags"] = frame["tags"].map(json.dumps)
            frame.to_sql("books", database, if_exists="replace", index=False)
        return
    for name in ("tags", "reviews") if shape is NESTED and format in ("xml", "csv", "xlsx") else ():
        frame[name] = frame[name].map(json.dumps)
    {
        "xml": lambda: frame.to_xml(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
        "json": lambda: frame.to_json(path, orient="records", date_format="iso"),
        "csv": lambda: frame.to_csv(path, index=False),
        "xlsx": lambda: frame.to_excel(path, engine="xlsxwriter", index=False),
        "parquet": lambda: frame.to_parquet(path, compression="zstd"),
    }[format]()


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def costs(records: list[dict], shape: Field, path: Path) -> str:
    """CPU microseconds a record, ours and pandas', each the best of a few turns."""
    works = partial(ours, records, shape, path), partial(with_pandas, records, shape, path.with_stem("peer"))
    turns = [list(map(seconds, works)) for _ in range(TURNS)]
    return " / ".join(f"{min(times) / len(records) * 1e6:.1f}" for times in zip(*turns, strict=True))


def main(count: int, names: list[str]) -> None:
    cases = [(list(books(size, shape)), shape) for shape in (FLAT, NESTED) for size in (count, 100 * count)]
    headings = (f"{len(records):,} {'flat' if shape is FLAT else 'nested'}" for records, shape in cases)
    print(f"| µs a record, ours / pandas | {' | '.join(headings)} |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for format in names or formats.FORMATS:
            cells = [costs(records, shape, Path(folder, f"books.{format}")) for records, shape in cases]
            print(f"| {format} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:])
