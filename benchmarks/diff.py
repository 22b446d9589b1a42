"""Accuracy, time and memory of the diff, beside xmldiff: `python benchmarks/diff.py`. Times are CPU seconds."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from catalogs import catalog, saved
from edits import Edits, edits

from pagelet.api.changes import diff


def accuracy() -> None:
    for identified, label in ((1, "with identifiers"), (0, "with no keys")):
        for count, seeds in ((100, 100), (1_000, 10), (20_000, 1)):
            cases = (edits(count, seed, identified) for seed in range(seeds))
            scores = [case.score(diff(case.old, case.new, id="vin")) for case in cases]
            precision, recall = (sum(column) / seeds for column in zip(*scores, strict=True))
            print(f"{count:,} records {label}: precision {precision:.4f}, recall {recall:.4f}")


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
    try:
        from xmldiff.main import diff_files
    except ImportError:
        print("Install xmldiff to compare with it.")
        return
    old, new = files(folder, edits(1_000, 0, 2 / 3), "xml")
    ours = min(timed(lambda: diff(old, new)) for _ in range(3))
    for fast in (True, False):
        options = {"uniqueattrs": ["Id"], "fast_match": fast}
        theirs = timed(lambda options=options: diff_files(str(old), str(new), options))
        print(f"1,000 shuffled records: {ours:.3f} s; xmldiff {options}: {theirs:.1f} s, {theirs / ours:.0f}× as long")


def command(folder: Path, count: int, ending: str) -> float:
    """The files are written by another process, because a child starts with its parent's peak of memory."""
    subprocess.run([sys.executable, __file__, "write", folder, str(count), ending], check=True)
    arguments = ["pagelet", "diff", f"{folder}/old.{ending}", f"{folder}/new.{ending}", "-o", f"{folder}/changes.jsonl"]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, "-m", *arguments], os.environ), 0)
    if status:
        sys.exit("pagelet diff failed")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{count:,} records in {ending}, a third with no Id: {seconds:.2f} s, {usage.ru_maxrss / 1024:.0f} MB")
    return seconds


def scale(folder: Path) -> None:
    for ending in ("xml", "jsonl", "csv"):
        small, large = command(folder, 20_000, ending), command(folder, 200_000, ending)
        print(f"  ten times the records take {large / small:.1f} times as long")


def worst_case() -> None:
    for count in (10_000, 100_000):
        case = edits(count, 0, identified=0)
        old = [record | {"views": str(record["_key"] % 997)} for record in case.old]
        new = [record | {"views": str(record["_key"] % 997 + 1)} for record in case.new]
        print(f"{count:,} records, no keys, all edited: {timed(lambda old=old, new=new: diff(old, new)):.2f} s")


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
