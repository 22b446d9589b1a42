"""CPU time of `pagelet.discover` as the list and the number of pages grow, beside a bare parse of the same pages."""

import sys
from pathlib import Path
from time import process_time

import lxml.html

import pagelet

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.result_pages import CARD, book, books, detail, each, page


def results(records, pages):
    return [page(each(CARD, books(records, first=records * number))) for number in range(pages)]


CASES = {
    "1 result page of 20 records": results(20, 1),
    "1 result page of 200 records": results(200, 1),
    "1 result page of 2,000 records": results(2000, 1),
    "1 result page of 20,000 records": results(20000, 1),
    "10 result pages of 20 records": results(20, 10),
    "10 detail pages": [page(detail(book(number))) for number in range(10)],
}


def main():
    pagelet.discover(results(5, 1))  # Imports are not timed.
    print("| Input | Records found | Discovery, s | lxml's parse, s |\n|---|---|---|---|")
    for name, pages in CASES.items():
        start = process_time()
        wrapper = pagelet.discover(pages)
        middle = process_time()
        for shown in pages:
            lxml.html.fromstring(shown.body)
        parse = process_time() - middle
        count = sum(len(wrapper.extract(shown)) for shown in pages)
        print(f"| {name} | {count:,} | {middle - start:.2f} | {parse:.4f} |", flush=True)


if __name__ == "__main__":
    main()
