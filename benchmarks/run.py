"""Every speed benchmark that needs no corpus, one after another: `python benchmarks/run.py [NAME]...`.

It prints their tables. If both `crawl` and `extraction` ran, it draws `docs/speed.svg` from theirs.
"""

import subprocess
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

HERE = Path(__file__).parent
CHART = HERE.parent / "docs" / "speed.svg"
BENCHMARKS = {
    "extraction": ["extraction.py"],
    "crawl": ["crawl.py", "crawl"],
    "scaling": ["crawl.py", "latency", "million", "cores", "start"],
    **{
        name: [f"{name}.py"]
        for name in ("content", "discover", "diff", "repository", "watch", "harvest", "writers", "cluster", "hostile")
    },
}
LEFT, WIDEST, ROW, TOP = 330, 330, 26, 46  # Pixels.


def rows_of(script: str, *arguments: str) -> list[list[str]]:
    """Run a benchmark, and give the cells of the table rows that it printed."""
    printed = subprocess.run([sys.executable, HERE / script, *arguments], stdout=subprocess.PIPE, text=True, check=True)
    print(printed.stdout, flush=True)
    lines = (line.strip("|") for line in printed.stdout.splitlines() if line.startswith("|"))
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def leads(tables: dict[str, list[list[str]]]) -> Iterator[tuple[str, float]]:
    for name, *_, lead, _memory in tables["crawl"]:
        if name == "pagelet":
            yield "A whole crawl, against Scrapy", float(lead.removesuffix("×"))
    for kind, size, *_, lead in tables["extraction"]:
        if lead.endswith("×"):
            yield f"{size} of {kind}, against the fastest selectors", float(lead.removesuffix("×"))


def chart(bars: list[tuple[str, float]]) -> str:
    unit, height = WIDEST / max(lead for _, lead in bars), TOP + ROW * len(bars) + 24
    shapes = ['<text x="12" y="24" font-weight="bold">How many times as fast pagelet is, in CPU time</text>']
    for number, (label, lead) in enumerate(bars):
        y, colour = TOP + ROW * number, "#2f6f9f" if lead >= 1 else "#b5651d"
        shapes += [
            f'<text x="{LEFT - 10}" y="{y + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{lead * unit:.0f}" height="18" fill="{colour}"/>',
            f'<text x="{LEFT + max(lead, 1) * unit + 6:.0f}" y="{y + 14}">{lead:.1f}×</text>',
        ]
    level = round(LEFT + unit)
    shapes += [
        f'<path d="M{level} {TOP - 6}V{height - 24}" stroke="#222" stroke-dasharray="3"/>',
        f'<text x="{level}" y="{height - 8}" text-anchor="middle">as fast</text>',
    ]
    size = f'width="720" height="{height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: {', '.join(BENCHMARKS)}.")
    tables = {name: rows_of(*BENCHMARKS[name]) for name in sys.argv[1:] or BENCHMARKS}
    if {"crawl", "extraction"} <= tables.keys():
        CHART.write_text(chart(list(leads(tables))), "utf-8")
