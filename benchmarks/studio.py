"""How long the studio takes to answer a pick: learning the field, writing the draft, and making the view.

It is CPU time in the server, on the demo site's result page and on one with ten times the records. Saved pages may be
given too, and then the picks are the discovered values of each page's second record.
"""

import asyncio
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import msgspec

from pagelet.demo import DemoSite, pages
from pagelet.errors import PageletError
from pagelet.studio import StudioSession
from pagelet.studio.actions.annotation import NameAction
from pagelet.studio.json_view import view
from pagelet.studio.selection_to_mark import Selection
from pagelet.web import Settings
from pagelet.wrapper.entry import Entry

MAX_PICKS = 5


async def picks(source: str) -> list[float]:
    """Milliseconds for each."""
    session, times = StudioSession(Entry(sources=(source,)), Settings()), []
    await session.begin()
    work = view(session)["work"]
    for row in work["rows"][1:2] if work else ():
        texts = (shown for shown in work["highlights"] if shown["last"] and row["start"] <= shown["at"] < row["end"])
        for number, shown in enumerate(list({shown["part"]: shown for shown in texts}.values())[:MAX_PICKS]):
            began = process_time()
            try:
                await NameAction(Selection("text", shown["at"]), f"field{number}").apply(session)
            except PageletError as error:
                print(f"{source}: {error}", file=sys.stderr)
            session.autosave()
            msgspec.json.encode(view(session))
            times.append(1000 * (process_time() - began))
    session.draft_file.delete()
    await session.close()
    return times


def report(name: str, sources: list[str]) -> None:
    times = sorted(time for source in sources for time in asyncio.run(picks(source)))
    quick = sum(time <= 300 for time in times) / len(times)
    print(f"| {name} | {len(times)} | {median(times):.0f} | {times[-1]:.0f} | {quick:.0%} |", flush=True)


def main() -> None:
    print("| Pages | Picks | Median, ms | Slowest, ms | Within 300 ms |\n|---|---|---|---|---|")
    with DemoSite() as site, TemporaryDirectory() as folder:
        report("Demo site, 10 records a page", [f"{site.url}/search"])
        pages.PAGE_SIZE = 100
        large = Path(folder, "large.html")
        large.write_text(pages.results(site.cars, {}, 1), "utf-8")
        report("One page of 100 records", [str(large)])
    if saved := sys.argv[1:]:
        report(f"{len(saved)} saved pages", saved)


if __name__ == "__main__":
    main()
