"""Verification and repair: `python benchmarks/maintenance.py cost`, or `… redesigns|foreign CORPUS`.

`labelled.py` says what a corpus is. Every third site is taken: those were out of sight during development.
"""

import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import wraps
from itertools import islice, permutations
from pathlib import Path
from statistics import fmean

from crawl import row, serving, table, truth
from crawling.bookshop import Bookshop
from labelled import pick, sites
from redesigns import REDESIGNS, redesigned

import pagelet
from pagelet.maintenance.verification import Verifier
from pagelet.web.crawling.chain_evidence import ChainAuditor

PAGES = 12


def cost() -> None:
    """The CPU time in the checks of pages, records and chains, as a share of the crawl's."""
    spent = Counter()

    def timed(method):
        @wraps(method)
        def timing(*arguments, **options):
            began = time.thread_time()
            result = method(*arguments, **options)
            spent["verifying"] += time.thread_time() - began
            return result

        return timing

    for checker, names in {
        Verifier: ("__init__", "verify", "health"),
        ChainAuditor: ("add", "repeats_latest"),
    }.items():
        for name in names:
            setattr(checker, name, timed(getattr(checker, name)))
    table("Result + detail pages of 100 KB", "Crawl, ms", "Verification, ms", "Share")
    for records, per_page, details in ((50, 10, True), (500, 10, True), (5_000, 10, True), (50_000, 100, False)):
        shop = Bookshop(records, per_page, 100_000)
        with serving(shop) as url:
            wrapper, runs = pagelet.teach(url, [truth(1, details), truth(5, details)], id="code"), []
            for _ in range(3):
                spent.clear()
                began, run = time.process_time(), wrapper.crawl(concurrency=16)
                assert sum(1 for _ in run) == records and run.report.complete, run.report.reasons
                runs.append((time.process_time() - began, spent["verifying"]))
        whole, part = min(runs)
        row(f"{shop.pages} + {records * details:,}", f"{whole * 1e3:,.0f}", f"{part * 1e3:.1f}", f"{part / whole:.1%}")


def lessons(corpus: Path, suite: str):
    """The wrapper of every third site, with pages to try it on."""
    for site in islice(sites(corpus, suite), 2, None, 3):
        if suite == "detail":
            picked = pick(site, [records[0] for records in site.truths], 3, None)
            others = [page for index, page in enumerate(site.pages) if index not in picked]
            told, unlabelled = [(site.pages[index], record) for index, record in picked.items()], others[:10]
        else:
            told, unlabelled = [(site.pages[0], list(pick(site, site.truths[0], 2, None).values()))], []
            others = site.pages[:1]
        try:
            yield pagelet.learn(told, unlabelled), others[-PAGES:]
        except pagelet.PageletError:
            continue


def values(wrapper, pages) -> Counter:
    records = [(index, record) for index, page in enumerate(pages) for record in wrapper.extract(page)]
    return Counter(
        (index, name, "".join(str(value).split())) for index, own in records for name, value in own.items() if value
    )


def agreement(one: Counter, other: Counter) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())


def redesigns(corpus: Path) -> None:
    """Half of the records are known. Agreement is F1 against the values before, after any repair."""
    table("Pages", "Redesign", "Sites", "Broken", "Unnoticed", "Refused", "Agreement")
    for suite in ("detail", "listing"):
        counts, scores = defaultdict(Counter), defaultdict(list)
        for wrapper, pages in lessons(corpus, suite):
            before, records = values(wrapper, pages), [record for page in pages for record in wrapper.extract(page)]
            for redesign in REDESIGNS:
                changed = [redesigned(redesign, page, wrapper.blueprint) for page in pages]
                is_broken, fits = agreement(values(wrapper, changed), before) < 0.95, wrapper.check(changed).ok
                counts[redesign].update(broken=is_broken, unnoticed=is_broken and fits)
                try:
                    used = wrapper if fits else pagelet.repair(wrapper, changed, records[: len(records) // 2])
                except pagelet.PageletError:
                    used = wrapper
                    counts[redesign]["refused"] += 1
                scores[redesign].append(agreement(values(used, changed), before))
        for redesign, own in scores.items():
            tallies = (counts[redesign][name] for name in ("broken", "unnoticed", "refused"))
            row(suite, redesign.__name__.replace("_", " "), len(own), *tallies, f"{fmean(own):.3f}")


def foreign(corpus: Path) -> None:
    """Each wrapper is given each other site's pages."""
    counts = Counter()
    for (wrapper, own), (_, pages) in permutations(lessons(corpus, "detail"), 2):
        counts.update(pairs=1, passed=wrapper.check(pages).ok)
        with suppress(pagelet.PageletError):
            pagelet.repair(wrapper, pages, [record for page in own for record in wrapper.extract(page)])
            counts["repaired"] += 1
    table("Pairs of sites", "Passed the check", "Repaired")
    row(counts["pairs"], counts["passed"], counts["repaired"])


if __name__ == "__main__":
    part, *corpus = sys.argv[1:] or ["cost"]
    {"cost": cost, "redesigns": redesigns, "foreign": foreign}[part](*map(Path, corpus))
