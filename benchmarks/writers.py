"""Every writer, beside pandas: `python benchmarks/writers.py [RECORDS]`. It runs that many, and ten times as many."""

import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pandas
from crawling.bookshop import book

import pagelet
from pagelet import formats
from pagelet.wrapper.output_schema import Field, Key, Schema

TYPES = {"price": "price", "stock": "integer", "added": "date"}
FIELDS = tuple(Field(name=name, type=TYPES.get(name)) for name in book(0) | TYPES)
SCHEMA = Schema(record=Field(name="book", fields=FIELDS, keys=(Key(name="Id", type="identifier", path=("code",)),)))


def books(count: int) -> Iterator[dict]:
    for number in range(count):
        values = book(number)
        typed = {"price": Decimal(values["price"][1:]), "added": date(2020, 1, 1) + timedelta(number % 999)}
        yield values | typed | {"stock": number % 40, "_url": f"https://books.example/book/{number}"}


def ours(records: list[dict], path: Path) -> None:
    with formats.writer(path, None, SCHEMA) as writer:
        for record in records:
            writer.write(record)
        writer.finish()


def with_pandas(records: list[dict], path: Path) -> None:
    frame = pandas.DataFrame(records).astype({"price": float})
    with closing(sqlite3.connect(path.with_suffix(".db"))) as database:
        {
            "xml": lambda: frame.to_xml(path),
            "jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
            "json": lambda: frame.to_json(path, orient="records", date_format="iso"),
            "csv": lambda: frame.to_csv(path),
            "xlsx": lambda: frame.to_excel(path, engine="xlsxwriter"),
            "parquet": lambda: frame.to_parquet(path, compression="zstd"),
            "sqlite": lambda: frame.to_sql("books", database, if_exists="replace"),
        }[path.suffix[1:]]()


def cost(work: Callable[..., object], records: list[dict], *more: object) -> str:
    """CPU microseconds a record, after a first call that loads the libraries."""
    work(records[:10], *more)
    began = time.process_time()
    work(records, *more)
    return f"{(time.process_time() - began) / len(records) * 1e6:.1f}"


def main(count: int) -> None:
    many = list(books(10 * count))
    few = many[:count]
    print(f"| Format | µs a record, of {count:,} | Of {10 * count:,} | pandas, of {count:,} | Bytes a record |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for format in formats.FORMATS:
            path = Path(folder, f"books.{format}")
            cells = [cost(ours, few, path), cost(ours, many, path), cost(with_pandas, few, path.with_stem("peer"))]
            print(f"| {format} | {' | '.join(cells)} | {path.stat().st_size / len(many):.0f} |", flush=True)
    frames = [cost(pagelet.to_pandas, few), cost(pagelet.to_pandas, many), cost(pandas.DataFrame, few)]
    print(f"| `to_pandas` | {' | '.join(frames)} | |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
