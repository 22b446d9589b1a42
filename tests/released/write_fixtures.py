"""Writes a folder of the files that one version of pagelet stores, by running it against the bookshop on loopback.

    PYTHONPATH=CHECKOUT/src:tests python tests/released/write_fixtures.py tests/released/COMMIT

CHECKOUT is a checkout of the release. A folder is written once and never edited: when a test of it fails, the files
of that release's users no longer open.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from support.bookshop import Bookshop, book
from support.database import Database
from support.loopback import serving

import pagelet

PORT = 18631  # A journal fits only the URL that its run started from, so the test that resumes it uses this port too.
FORMATS = ["jsonl", "json", "xml", "csv", "xlsx", "parquet", "sqlite"]


def run(line, code=0):
    command = [sys.executable, "-c", "from pagelet.cli import main; main()", *shlex.split(line)]
    assert subprocess.run(command).returncode == code, line


def write_books(shop, url):
    examples = [
        {name: book[name] for name in ("title", "price", "isbn", "published", "reviews")} for book in shop.books
    ]
    types = {"price": "price", "published": "date"}
    wrapper = pagelet.teach(f"{url}/books.html", examples[0], id="isbn", facilitators=["title"], types=types)
    wrapper.save("books.json")
    for ending in FORMATS:
        run(f"extract books.json -o whole.{ending}")
        run(f"extract books.json -o partial.{ending} --max-pages 1", code=3)
        if ending != "jsonl":
            Path(f"partial.{ending}.journal").unlink()
    run("extract books.json --warc books.warc.gz")
    run(f"content {url}/book1.html {url}/book2.html {url}/book4.html --save-templates templates.json")

    pagelet.watch(wrapper, name="books")
    shop.books[1]["price"] = "£3.50"
    pagelet.watch(wrapper, name="books", when=["price fell"])
    shop.books[6] = book(8)
    pagelet.watch(wrapper, name="books")
    run("extract books.json -o later.xml")
    run("diff whole.xml later.xml -o delta.xml")


def main(folder):
    os.environ["PYTHONPATH"] = str(Path(pagelet.__file__).parent.parent)
    folder.mkdir()
    os.chdir(folder)
    shop = Bookshop([book(number) for number in range(1, 8)])
    with serving(shop, port=PORT) as site:
        write_books(shop, site.url)
    with serving(Database(count=6), port=PORT) as site:
        run(f"sample {site.url}/ --term time --documents 6 --per-query 6 -o summary.json")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
