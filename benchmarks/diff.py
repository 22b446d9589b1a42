"""Accuracy, time and memory of the diff, beside xmldiff: `python benchmarks/diff.py`. Times are CPU seconds."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.catalogs import catalog, saved
from support.edits import Edits, edits

from pagelet import diff


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def accuracy() -> None:
    heading("Records", "Keys", "Cases", "Precision", "Recall")
    for identified, label in ((1, "identifiers"), (0, "none")):
        for count, seeds in ((100, 100), (1_000, 10), (20_000, 1)):
            cases = (edits(count, seed, identified) for seed in range(seeds))
            scores = [case.score(diff(case.old, case.new, id="vin")) for case in cases]
            means = (f"{sum(column) / seeds:.4f}" for column in zip(*scores, strict=True))
            row(f"{count:,}", label, str(seeds), *means)


def files(folder: Path, case: Edits, ending: str) -> list[Path]:
    keyed = catalog(*(name for name in case.old[0] if name != "_key"), identifiers=["vin"], facilitators=["year"])
    return [
        saved(folder / f"{name}.{ending}", keyed, records) for name, records in (("old", case.old), ("new", case.new))
    ]


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def against_xmldiff(folder: Path) -> None:
    """xmldiff gets the identifier too, and its faster matcher."""
    from xmldiff.main import diff_files

    old, new = files(folder, edits(1_000, 0, 2 / 3), "xml")
    ours = min(timed(lambda: diff(old, new)) for _ in range(3))
    theirs = timed(lambda: diff_files(str(old), str(new), {"uniqueattrs": ["Id"], "fast_match": True}))
    heading("Shuffled records", "pagelet", "xmldiff", "Ratio")
    row("1,000", f"{ours:.3f} s", f"{theirs:.1f} s", f"{theirs / ours:,.0f}×")


def command(folder: Path, count: int, ending: str) -> tuple[float, float]:
    """Seconds and megabytes. Another process writes the files, because a child starts with its parent's peak."""
    subprocess.run([sys.executable, __file__, "write", folder, str(count), ending], check=True)
    arguments = ["pagelet", "diff", f"{folder}/old.{ending}", f"{folder}/new.{ending}", "-o", f"{folder}/changes.jsonl"]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, "-m", *arguments], os.environ), 0)
    if status:
        sys.exit("pagelet diff failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def scale(folder: Path) -> None:
    heading("The command, a third with no Id", "20,000 records", "200,000 records", "Ratio", "Peak memory")
    for ending in ("xml", "jsonl", "csv"):
        (small, _), (large, memory) = (command(folder, count, ending) for count in (20_000, 200_000))
        row(ending, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}×", f"{memory:.0f} MB")


def worst_case() -> None:
    heading("No keys, and every record edited", "Time")
    for count in (10_000, 100_000):
        case = edits(count, 0, identified=0)
        old = [record | {"views": str(record["_key"] % 997)} for record in case.old]
        new = [record | {"views": str(record["_key"] % 997 + 1)} for record in case.new]
        row(f"{count:,} records", f"{timed(partial(diff, old, new)):.2f} s")


def main(parts: list[str]) -> None:
    if parts[:1] == ["write"]:
        files(Path(parts[1]), edits(int(parts[2]), 0, 2 / 3), parts[3])
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        steps = {
            "scale": lambda: scale(folder),
            "accuracy": accuracy,
            "worst-case": worst_case,
            "xmldiff": lambda: against_xmldiff(folder),
        }
        for part in parts or steps:
            steps[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
