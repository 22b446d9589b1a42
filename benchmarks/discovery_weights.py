"""Fit discovery's weights to sites whose true records are known.

    python benchmarks/discovery_weights.py CORPUS... [--cache FOLDER] [--ablate]

There are two models: the ranking of a page's lists, and the test of whether the page is there to show its best list.
Each result page is also used without its classes, with only a few of its records, and with none. The weights are
fitted to every site, so only the cross-validated figures say how they do on others.
"""

import argparse
import pickle
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from labelled import Site, sites, texts_of
from weights import FOLDS, Choice, Table, fit

from pagelet.discovery import list_signals, page_type
from pagelet.discovery.list_ranking import RankedList, holds_records, scored_lists
from pagelet.discovery.visible_tree import VisibleNode, visible_tree
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.text import squeeze
from pagelet.subsample import even_sample

MAX_RIVALS = 25
MAX_ALTERED = 500_000  # Bytes. A larger page is used only as it is.
PRIOR = 2.0  # Only a weight's sign is taken from the source, so that no fold has seen its own sites.
MODELS = {"ranking": list_signals.WEIGHTS, "page type": page_type.DISCOVERY_WEIGHTS}
# How much each variant counts. Discovery is mostly given whole result pages. Empty ones are only reported.
SHARES = {
    "ranking": {"whole": 1.5, "no classes": 0.3, "few": 0.3},
    "page type": {"whole": 12, "no classes": 1, "few": 1, "detail": 1.5, "empty": 0},
}
CLASSES = re.compile(rb"""\s(?:class|id)=(["']).*?\1""")


class Case(NamedTuple):
    model: str
    variant: str
    choice: Choice
    corpus: str = ""


def merit(records: Sequence[VisibleNode], truths: dict[Outline, list[dict]]) -> float:
    """The share of the true values that are together in a record, lowered if there are too few or too many records."""
    merits = []
    for outline, true in truths.items():
        found = [record for record in records if record.outline is outline]
        ratio = min(len(found), len(true)) / max(len(found), len(true), 1)
        texts = [squeeze("".join(record.texts)) for record in found] if ratio > 0.25 else [""]
        wanted = filter(None, map(texts_of, even_sample(true, 6)))
        shares = [max(fmean(value in text for value in values) for text in texts) for values in wanted]
        merits.append(ratio * fmean(shares or [0]))
    return fmean(merits)


def rivals(pages: Sequence[Page], truths: Sequence[list[dict]]) -> tuple[list[Outline], list[RankedList], list[float]]:
    outlines = list(map(Outline, pages))
    scored = scored_lists(list(map(visible_tree, outlines)))[: 2 * MAX_RIVALS]
    lists = [ranked for ranked in scored if holds_records(ranked, len(pages))][:MAX_RIVALS]
    return outlines, lists, [merit(ranked.records, dict(zip(outlines, truths, strict=True))) for ranked in lists]


def cases(variant: str, outlines: list[Outline], lists: list[RankedList], merits: list[float]) -> Iterator[Case]:
    is_listed = variant not in ("detail", "empty")
    if not lists or (is_listed and max(merits) < 0.5):
        return
    if is_listed:
        yield Case("ranking", variant, Choice([ranked.signals for ranked in lists], merits))
    signals = page_type.result_page_signals(lists[merits.index(max(merits))], outlines)
    yield Case("page type", variant, Choice([signals, {}], [float(is_listed), float(not is_listed)]))


def without(page: Page, records: Sequence[VisibleNode]) -> bytes:
    data = page.data
    for record in reversed(records):
        end_tag = re.compile(rb"</%s\s*>" % record.children[-1].tag.encode(), re.IGNORECASE).match(data, record.end)
        data = data[: record.start] + data[end_tag.end() if end_tag else record.end :]
    return data


def listing_cases(site: Site) -> Iterator[Case]:
    page, true = site.pages[0], site.truths[0]
    outlines, lists, merits = rivals(site.pages[:2], site.truths[:2])
    yield from cases("whole" if true else "empty", outlines, lists, merits)
    if not true or not lists or len(page.data) > MAX_ALTERED:
        return
    altered = {"no classes": (CLASSES.sub(b"", page.data), true)}
    records = [record for record in lists[merits.index(max(merits))].records if record.outline is outlines[0]]
    if len(records) == len(true) > 4:
        few = 2 + len(site.name) % 3
        altered |= {"few": (without(page, records[few:]), true[:few]), "empty": (without(page, records), [])}
    for variant, (data, left) in altered.items():
        yield from cases(variant, *rivals([Page(data, page.url, "utf-8")], [left]))


def detail_cases(site: Site) -> Iterator[Case]:
    for count in (1, 2):
        yield from cases("detail", *rivals(site.pages[:count], [[] for _ in site.pages[:count]]))


def collect(site: Site, suite: str, folder: Path | None) -> list[Case]:
    kept = folder and folder / f"discovery-{suite}-{site.name}.pickle"
    if kept and kept.exists():
        return [Case(*case) for case in pickle.loads(kept.read_bytes())]
    found = list((detail_cases if suite == "detail" else listing_cases)(site))
    if kept:
        kept.write_bytes(pickle.dumps(list(map(tuple, found))))
    return found


def table_of(by_site: list[list[Case]], model: str, names: list[str]) -> Table:
    def choice(case: Case) -> Choice:
        rows = [{name: row[name] for name in names if name in row} for row in case.choice.signals]
        return Choice(rows, case.choice.merits)

    table = Table([list(map(choice, site)) for site in by_site], names)
    table.shares = np.array([SHARES[model][case.variant] for site in by_site for case in site])
    return table


def fitted(by_site: list[list[Case]], model: str, names: list[str]) -> np.ndarray:
    priors = PRIOR * np.sign([MODELS[model][name] for name in names])
    return fit(table_of(by_site, model, names), priors, np.full(len(names), True))


def figures(by_site: list[list[Case]], model: str, names: list[str], weights: np.ndarray | None = None) -> str:
    """The mean merit of the winners by corpus and variant. With no weights, each fold gets those of the other sites."""
    merits = defaultdict(list)
    for fold in range(FOLDS):
        own, others = by_site[fold::FOLDS], [site for number, site in enumerate(by_site) if number % FOLDS != fold]
        winners = table_of(own, model, names).winners(fitted(others, model, names) if weights is None else weights)
        for case, winner in zip(chain.from_iterable(own), winners, strict=True):
            merits[f"{case.corpus} {case.variant}"].append(winner)
    return ", ".join(f"{group} {fmean(merits[group]):.3f}" for group in sorted(merits))


def report(by_site: list[list[Case]], model: str, *, ablate: bool) -> None:
    by_site = [own for site in by_site if (own := [case for case in site if case.model == model])]
    names = list(MODELS[model])
    weights = fitted(by_site, model, names)
    print(f"{model}, {len(by_site)} sites:", dict(zip(names, weights.round(1).tolist(), strict=True)))
    print("  current:", figures(by_site, model, names, np.array(list(MODELS[model].values()))))
    print("  fitted:", figures(by_site, model, names, weights))
    print("  cross-validated:", figures(by_site, model, names))
    for name in names if ablate else ():
        print(f"  without {name}:", figures(by_site, model, [other for other in names if other != name]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+", metavar="CORPUS")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each site's signals between runs")
    parser.add_argument("--ablate", action="store_true", help="cross-validate without each signal in turn")
    options = parser.parse_args()
    by_site = [
        [case._replace(corpus=corpus.name) for case in collect(site, suite, options.cache)]
        for corpus in options.corpora
        for suite in ("listing", "detail")
        for site in sites(corpus, suite)
    ]
    for model in MODELS:
        report(by_site, model, ablate=options.ablate)


if __name__ == "__main__":
    main()
