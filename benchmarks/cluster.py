"""The cost of a page on a Dask cluster, beside one process: `python benchmarks/cluster.py [PAGES]`.

It reads WARC files of that many pages, and then of ten times as many, into Parquet on two workers on loopback.
"""

import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pyarrow.parquet as pq
from crawling.bookshop import Bookshop, book
from distributed import Client, LocalCluster

import pagelet
from pagelet.integrations.dask import extract
from pagelet.web.offline import warc

PAGE_BYTES, PER_ARCHIVE = 100_000, 500
FIELDS = ("title", "author", "publisher", "summary")
SHOP = Bookshop(0, 1, PAGE_BYTES)


def page(number: int) -> pagelet.Page:
    return pagelet.Page(SHOP.detail(number), f"https://books.example/book/{number}")


def values(number: int) -> dict[str, str]:
    return {name: book(number)[name] for name in FIELDS}


def archives(count: int) -> list[Path]:
    paths = []
    for first in range(0, count, PER_ARCHIVE):
        paths.append(path := Path(f"{first:09}.warc.gz").resolve())
        numbers = range(first, min(first + PER_ARCHIVE, count))
        path.write_bytes(b"".join(warc.encode(page(number), {}, compressed=True) for number in numbers))
    return paths


def on_cluster(client: Client, wrapper: pagelet.Wrapper, paths: list[Path]) -> tuple[float, float]:
    """The CPU seconds of the workers, and of this process, which is both client and scheduler."""
    workers, own = sum(client.run(time.process_time).values()), time.process_time()
    extract(wrapper, [path.as_uri() for path in paths], Path("out.parquet").resolve().as_uri(), client)
    return sum(client.run(time.process_time).values()) - workers, time.process_time() - own


def main(count: int) -> None:
    examples = [(page(number), values(number)) for number in (1, 5)]
    wrapper = pagelet.learn(examples, unlabelled=[page(number) for number in range(20, 200, 17)])
    paths = archives(10 * count)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    print("| Pages | Workers, CPU ms a page | Client and scheduler, CPU ms a batch | One process, CPU ms a page |")
    print("|---|---|---|---|")
    with cluster, Client(cluster) as client:
        on_cluster(client, wrapper, paths[:4])  # The workers load their libraries.
        for some in (paths[: len(paths) // 10], paths):
            workers, own = on_cluster(client, wrapper, some)
            began = time.process_time()
            alone = list(wrapper.crawl(some))
            seconds, pages = time.process_time() - began, len(alone)
            found = pq.read_table("out.parquet", columns=list(FIELDS)).to_pylist()
            if found != [values(number) for number in range(pages)]:
                sys.exit("The cluster's records are wrong.")
            costs = (workers / pages, own / len(some), seconds / pages)
            print(f"| {pages:,} | {' | '.join(f'{cost * 1e3:.2f}' for cost in costs)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
