"""Time on pages built to hang a scraper, at two sizes: `python benchmarks/hostile.py`. Times are CPU milliseconds."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.hostile import PAGES, RULES, extract

from pagelet.page import Page

SIZES = (1_000, 10_000)


def timed(html: str) -> float:
    start = time.process_time()
    extract(Page(html))
    return 1000 * (time.process_time() - start)


def main() -> None:
    print(f"{len(RULES)} rules, on the whole page and in each item of a list.\n")
    print(f"| Page | {SIZES[0]:,} repeats | {SIZES[1]:,} repeats | Growth |\n|---|--:|--:|--:|")
    for name, page in PAGES.items():
        timed(page(10))
        small, large = (timed(page(size)) for size in SIZES)
        print(f"| {name} | {small:.1f} | {large:.1f} | {large / small:.0f}× |", flush=True)


if __name__ == "__main__":
    main()
