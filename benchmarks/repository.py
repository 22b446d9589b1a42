"""Time and size of the repository, beside the bare diff: `python benchmarks/repository.py`. Times are CPU seconds."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support import shop
from support.edits import edits

from pagelet import diff
from pagelet.repository import Repository
from pagelet.wrapper.catalog import Semantic

SIZES = (10_000, 100_000)
RUNS = (100, 1_000)


def timed(work: Callable[[], object]) -> str:
    start = time.process_time()
    work()
    return f"{time.process_time() - start:.3f} s"


def case(count: int):
    """A wrapper, and two versions in which a tenth of the records is edited and a twentieth is replaced."""
    old, new = (
        [record | {"_url": f"https://cars.example/{record['vin']}"} for record in version]
        for version in edits(count, 0)[:2]
    )
    fields = [shop.element(name, "b") for name in old[0] if name[0] != "_" and name != "vin"]
    return shop.blueprint(fields=(*fields, shop.element("vin", "b", semantic=Semantic(type="identifier")))), old, new


def size(repository: Repository) -> int:
    repository.shrink()
    return repository.path.stat().st_size


def by_records(path: Path, count: int) -> dict[str, str]:
    wrapper, old, new = case(count)
    with Repository(path) as repository:
        return {
            "The diff alone": timed(lambda: diff(old, new, id="vin")),
            "Store the first run": timed(lambda: repository.add("cars", wrapper, old)),
            "File size": f"{(first := size(repository)) / 1e6:.1f} MB",
            "Compare and store an unchanged run": timed(lambda: repository.add("cars", wrapper, old)),
            "It adds": f"{(second := size(repository)) - first:,} bytes",
            "Compare and store a shuffled run, a fifth changed": timed(lambda: repository.add("cars", wrapper, new)),
            "That adds": f"{(size(repository) - second) / 1e6:.1f} MB",
            "Read a run's changes": timed(lambda: repository.changes(3)),
            "Compare two past runs": timed(lambda: repository.compare(1, 3)),
            "Export a run as JSON Lines": timed(lambda: repository.export(3, path.with_suffix(".jsonl"))),
            "Find a record, and its history": timed(
                lambda: repository.timeline("cars", *repository.find("cars", old[-1]["vin"]))
            ),
            "Prune two runs": timed(lambda: repository.prune(keep=1)),
        }


def by_runs(path: Path, runs: int) -> dict[str, str]:
    wrapper, records, _ = case(200)
    with Repository(path) as repository:
        for run in range(runs):
            records[run % 200] = records[run % 200] | {"price": f"${run}"}
            repository.add("cars", wrapper, records)
        return {
            "Store one more": timed(lambda: repository.add("cars", wrapper, records)),
            "List the runs": timed(repository.runs),
            "A record's history": timed(lambda: repository.timeline("cars", 1)),
            "File size": f"{size(repository) / 1e6:.1f} MB",
            "Prune half": timed(lambda: repository.prune(keep=runs // 2)),
        }


def table(unit: str, sizes: tuple[int, int], measure: Callable[[Path, int], dict[str, str]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(Path(folder, f"{count}.db"), count) for count in sizes)
    print(f"| | {sizes[0]:,} {unit} | {sizes[1]:,} {unit} |\n|---|---|---|")
    print("".join(f"| {work} | {small[work]} | {large[work]} |\n" for work in small))


if __name__ == "__main__":
    table("records", SIZES, by_records)
    table("runs of 200 records", RUNS, by_runs)
