"""Runs the benchmarks and writes their tables into docs/benchmarks.md.

    python benchmarks/run.py [--scorer SCORE_PY] [NAME]...

Each NAME is a section of that page, and only those sections are rewritten. With none, all are run; those on real sites
only if the corpus's scorer is given. Sections that count run first, two at a time. Timed ones then run alone.
Each script's whole output, which names the sites that failed, is kept in build/benchmarks.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
LOGS = HERE.parent / "build" / "benchmarks"
SCORER, CORPUS = "SCORER", "CORPUS"  # In a command, these stand for the scorer's path and its corpus's.
# The scorer prints a line for each site, and then one for each group of sites, all in this form.
SCORER_LINE = re.compile(
    r"^(?:(?P<group>.+), (?P<count>\d+) sites:|\S+) +(?P<figures>(?:\w+ [\d.]+ *)+)$", re.MULTILINE
)
GROUPS = {"authors' labels": "authors", "model-labelled": "model"}

Rows = list[list[str]]


class Job(NamedTuple):
    """A Python script with its arguments. `held_out` is the index of the first site of the fifth not used in tuning."""

    label: str
    command: str
    held_out: int | None = None


Render = Callable[[Sequence[Job], Sequence[str]], str]  # From the jobs and what they printed, to Markdown.


class Section(NamedTuple):
    jobs: Sequence[Job]
    render: Render
    is_timed: bool = False

    @property
    def needs_corpus(self) -> bool:
        return any(SCORER in job.command or CORPUS in job.command for job in self.jobs)


def markdown(headings: Sequence[str], rows: Rows) -> str:
    lines = [headings, ["---", *["--:"] * (len(headings) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def printed_tables(_: Sequence[Job], outputs: Sequence[str]) -> str:
    return "\n\n".join(table.strip() for output in outputs for table in re.findall(r"(?m)(?:^\|.*\n)+", output))


def scores(output: str, held_out: int | None) -> dict[str, dict[str, float]]:
    """The scorer's figures for the groups "all", "authors", "model" and "held out", each with its count of "sites"."""
    groups, sites = {}, []
    for line in SCORER_LINE.finditer(output):
        figures = {name: float(value) for name, value in re.findall(r"(\w+) ([\d.]+)", line["figures"])}
        if line["group"]:
            groups[GROUPS.get(line["group"], "all")] = figures | {"sites": int(line["count"])}
        else:
            sites.append(figures)
    if held_out is not None and (fifth := sites[held_out::5]):
        names = {name for site in fifth for name in site}
        means = {name: fmean(site[name] for site in fifth if name in site) for name in names}
        groups["held out"] = means | {"sites": len(fifth)}
    return groups


def scored(*tables: dict[str, tuple[str, str, str]]) -> Render:
    """Tables with a row for each job. A column is a group of sites, the scorer's name for a figure, and a format."""

    def row(job: Job, output: str, columns: dict[str, tuple[str, str, str]]) -> list[str]:
        groups = scores(output, job.held_out)
        cells = ((groups.get(group, {}).get(name), form) for group, name, form in columns.values())
        return [job.label, *("–" if value is None else form.format(value) for value, form in cells)]

    def render(jobs: Sequence[Job], outputs: Sequence[str]) -> str:
        runs = list(zip(jobs, outputs, strict=True))
        return "\n\n".join(markdown(["Pages", *table], [row(*run, table) for run in runs]) for table in tables)

    return render


def fault_counts(jobs: Sequence[Job], outputs: Sequence[str]) -> str:
    """The totals of the fault matrix, whose columns are right, flagged, silent and false change."""
    rows = []
    for job, output in zip(jobs, outputs, strict=True):
        faulty, sound = (
            [int(count) for count in re.findall(r"\d+", re.search(rf"All {kind} runs.*", output)[0])]
            for kind in ("faulty", "sound")
        )
        sites = re.search(r"(?m)^\|.*?(\d+) sites", output)[1]
        rows.append([job.label, sites, *map(str, (sum(faulty), sum(faulty[2:]), sum(sound), sum(sound[1:])))])
    return markdown(["Pages", "Sites", "Faulty runs", "Unnoticed", "Sound runs", "Wrongly partial, or wrong"], rows)


def timed(command: str) -> Section:
    return Section([Job("", command)], printed_tables, is_timed=True)


SITES = {"Sites": ("all", "sites", "{:.0f}")}
F1 = {"F1": ("all", "f1", "{:.3f}"), "F1, held out": ("held out", "f1", "{:.3f}")}
BY_LABELS = {"F1, authors' labels": ("authors", "f1", "{:.3f}"), "F1, model-labelled": ("model", "f1", "{:.3f}")}
SECTIONS = {
    "accuracy": Section(
        [
            Job("Detail, 1 example", "SCORER detail --examples 1", held_out=4),
            Job("Detail, 3 examples", "SCORER detail --examples 3", held_out=4),
            Job("Results, 1 example", "SCORER listing --examples 1", held_out=4),
            Job("Results, 2 examples", "SCORER listing --examples 2", held_out=4),
        ],
        scored(
            {**SITES, **F1, **BY_LABELS},
            {
                "Perfect": ("all", "perfect", "{:.0%}"),
                "Perfect, held out": ("held out", "perfect", "{:.0%}"),
                "Wrong, no doubt": ("all", "silent", "{:.0%}"),
                "Perfect, with a doubt": ("all", "needless", "{:.0%}"),
            },
        ),
    ),
    "answers": Section([Job("", "questions.py CORPUS detail"), Job("", "questions.py CORPUS listing")], printed_tables),
    "discovery": Section(
        [Job("Results", "SCORER discover")],
        scored({**SITES, "F1": F1["F1"], "Columns": ("all", "columns", "{:.1f}")}),
    ),
    "drift": Section(
        [Job("Detail", "SCORER drift", held_out=2)],
        scored(
            {
                **SITES,
                "Agreement": ("all", "handled", "{:.3f}"),
                "Agreement, held out": ("held out", "handled", "{:.3f}"),
                "Wrong and unnoticed": ("all", "silently_wrong", "{:.1%}"),
                "Alarms on unchanged pages": ("all", "false_alarm", "{:.1%}"),
            },
        ),
    ),
    "paging": Section([Job("Results", "SCORER paging")], scored({**SITES, "Right": ("all", "right", "{:.1%}")})),
    "content": Section(
        [Job("Articles, manuals and others", "SCORER content")],
        scored(
            {
                **SITES,
                "F1": F1["F1"],
                **BY_LABELS,
                "Precision": ("all", "precision", "{:.3f}"),
                "Recall": ("all", "recall", "{:.3f}"),
            },
        ),
    ),
    "faults": Section([Job("Generated shops", "faults.py shops 900 915")], fault_counts),
    "faults-real": Section([Job("Real result pages", "faults.py corpus CORPUS 116 182")], fault_counts),
    "watch": Section([Job("", "watch.py")], printed_tables),
    # Each site's peers are timed in the same process, so these two can run beside other work.
    "speed-real": Section(
        [Job("Detail", "SCORER speed-detail"), Job("Results", "SCORER speed-listing")],
        scored(
            {
                **SITES,
                "MB a second": ("all", "mb_per_s", "{:,.0f}"),
                "Against lxml": ("all", "x_lxml", "{:.1f}×"),
                "Against the fastest parser": ("all", "x_fastest_parser", "{:.2f}×"),
            },
        ),
    ),
    "extraction": timed("extraction.py"),
    "crawl": timed("crawl.py crawl"),
    "api": timed("crawl.py api"),
    "scripts": timed("crawl.py scripts"),
    "cores": timed("crawl.py cores"),
    "harvest": timed("harvest.py 20000"),
    "writers": timed("writers.py"),
    "diff": timed("diff.py scale"),
    "cluster": timed("cluster.py 500"),
}


def run(job: Job, options: argparse.Namespace) -> str:
    paths = {SCORER: options.scorer, CORPUS: options.scorer and options.scorer.parent.parent / "corpus"}
    script, *arguments = (paths.get(word, word) for word in job.command.split())
    if options.case and script == options.scorer:
        arguments += ["--case", options.case]
    command = [sys.executable, HERE / script, *arguments]
    environment = {"BOOKS": "200"} | os.environ  # Playwright needs minutes for the default of `crawl.py scripts`.
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    LOGS.mkdir(parents=True, exist_ok=True)
    (LOGS / f"{re.sub(r'[^a-z0-9]+', '-', job.command.lower())}.txt").write_text(output, "utf-8")
    return output


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{os.cpu_count()} cores ({processor[1] if processor else platform.machine()})"
    return f"The figures were measured on {cores}, with Python {platform.python_version()} on {platform.system()}."


def with_section(page: str, name: str, text: str) -> str:
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    return f"{page[: page.index(start)]}{start}\n{text}\n\n{page[page.index(end) :]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SECTIONS))
    parser.add_argument("--scorer", type=lambda path: Path(path).resolve(), help="the corpus's judge/score.py")
    parser.add_argument("--case", metavar="PATTERN", help="score only these sites, and print the tables only")
    options = parser.parse_args()
    names = options.names or [name for name, section in SECTIONS.items() if options.scorer or not section.needs_corpus]
    for name in names:
        if name not in SECTIONS:
            parser.error(f"there is no section {name!r}. Choose from: {', '.join(SECTIONS)}.")
        if SECTIONS[name].needs_corpus and not options.scorer:
            parser.error(f"{name} runs on real sites, so it needs --scorer.")

    failed = []
    for is_timed, workers in ((False, 2), (True, 1)):
        with ThreadPoolExecutor(workers) as pool:
            chosen = {name: SECTIONS[name] for name in names if SECTIONS[name].is_timed == is_timed}
            started = {name: [pool.submit(run, job, options) for job in chosen[name].jobs] for name in chosen}
            for name, section in chosen.items():
                try:
                    table = section.render(section.jobs, [future.result() for future in started[name]])
                except subprocess.CalledProcessError:
                    failed.append(name)
                    continue
                print(f"{name}\n\n{table}\n", flush=True)
                if not options.case:
                    page = with_section(PAGE.read_text("utf-8"), name, table)
                    PAGE.write_text(with_section(page, "machine", machine()), "utf-8")
    if failed:
        sys.exit(f"These sections failed, and keep their old tables: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
