"""Requests and bytes that `watch` needs for 5,000 records, 1% of which have changed: `python benchmarks/watch.py`."""

import random
import shutil
import sys
import tempfile
import zlib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support import shop
from support.loopback import Reply, serving

import pagelet

RECORDS, PAGE_SIZES, PAGE_BYTES, HEADER_BYTES = 5_000, (25, 10), 20_000, 200
MODES = {
    "`--no-conditional`": {"conditional": False},
    "The default, with ETags": {},
    "`--details changed`, no ETags": {"details": "changed", "conditional": False},
}


class Site(shop.Shop):
    def __init__(self, size: int) -> None:
        super().__init__(RECORDS, size)
        self.repriced: list[int] = []
        self.sizes: list[int] = []

    def next_day(self) -> None:
        chosen = random.Random(1).sample(self.numbers, 40)
        self.repriced, gone = chosen[:30], chosen[30:]
        self.numbers = [*range(RECORDS + 1, RECORDS + 11), *(number for number in self.numbers if number not in gone)]

    def __call__(self, ask):
        if (page := super().__call__(ask)) is None:
            return None
        for number in self.repriced:
            page = page.replace(shop.row(number), shop.row(number).replace("$", "$1"))
        page = page.replace("</head>", f"<style>{' ' * (PAGE_BYTES - len(page))}</style></head>")
        tag = f'"{zlib.crc32(page.encode())}"'
        reply = (
            Reply("", 304, {"ETag": tag}) if ask.headers["If-None-Match"] == tag else Reply(page, 200, {"ETag": tag})
        )
        self.sizes.append(HEADER_BYTES + len(reply.body))
        return reply


def measure(size: int, folder: Path) -> None:
    site = Site(size)
    with serving(site) as server:
        example = {"title": "Item 2", "code": "C2", "price": "$2", "maker": "Maker 2"}
        wrapper = pagelet.teach(f"{server.url}/search", example, id="code")
        pagelet.watch(wrapper, folder / "first.db")
        site.next_day()
        full = None
        for name, options in MODES.items():
            site.sizes.clear()
            outcome = pagelet.watch(wrapper, shutil.copy(folder / "first.db", folder / "day.db"), **options)
            requests, sent, changes = len(site.sizes), sum(site.sizes), list(outcome.changes)
            full = full or (requests, sent, changes)
            assert (outcome.run.status, len(changes), changes) == ("complete", 50, full[2])
            shares = f"{requests:,} ({requests / full[0]:.1%}) | {sent / 1e6:.1f} ({sent / full[1]:.1%})"
            print(f"| {size} | {name} | {shares} |")


if __name__ == "__main__":
    print("| Records a page | Run | Requests | MB |\n|---|---|---|---|")
    for page_size in PAGE_SIZES:
        with tempfile.TemporaryDirectory() as temporary:
            measure(page_size, Path(temporary))
