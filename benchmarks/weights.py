"""Fit the learner's weights to sites whose true values are known.

    python benchmarks/weights.py CORPUS [--lists] [--cache FOLDER] [--ablate] [--write]

Each site is taught several times, from other examples. Every rule that the learner considers is held against
the true values, and the priors are scaled until the rules that are right rank first. Five-fold cross-validation by site
shows whether that helps on other sites. Every fifth site is held out: it is scored apart, and never fitted to.
"""

import argparse
import json
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelled import Site, owners, pick, plain, sites, texts_of, wanted

from pagelet.errors import LearningError
from pagelet.learning import weights as learned
from pagelet.learning.hierarchy import LearnedLevel
from pagelet.learning.learner import RECORD, learn_catalog
from pagelet.learning.list_rules import MAX_SCORED_ITEMS
from pagelet.learning.parent_spans import Parent
from pagelet.page import Page

UNLABELLED = 12
MAX_RIVALS = 150
LESSONS = {"detail": [(1, None), (1, 1), (1, 2), (3, None), (3, 1)], "listing": [(1, None), (1, 1), (2, None)]}
"""How many examples, and the seed that shuffles the records before they are picked."""
SHARPNESS = 12  # How quickly a rule stops counting as right when it makes mistakes.
NOISE = 0.01  # The chance that a choice's true values are wrong.
STIFFNESS = 3  # The pull of the priors.
FIXED = ("label", "constant")  # They guard against shifting rows and template text, which the corpus has too little of.
FOLDS = 5
NAMES = list(learned.PRIORS)
OF_FIELDS = NAMES[: NAMES.index("whole_page")]
OF_LISTS = NAMES[NAMES.index("items_filled") :]


class Choice(NamedTuple):
    """The rules that competed for one field or list."""

    signals: list[dict[str, float]]
    merits: list[float]


def field_choices(site: Site, level: LearnedLevel, records: dict[Parent, dict]) -> Iterator[Choice]:
    """`records` has the truth of the parents for which it is known."""
    indices = [index for index, parent in enumerate(level.parents) if parent in records and not parent.example.labels]
    for name, covering in level.columns.items():
        if indices and (rivals := covering.rivals[:MAX_RIVALS]) and not name.startswith("_"):
            merit = merit_of(site, name, [(level.parents[i].page, records[level.parents[i]]) for i in indices])
            merits = [merit(tuple(rival.column[index] for index in indices)) for rival in rivals]
            yield Choice([rival.signals for rival in rivals], merits)


def merit_of(site: Site, name: str, records: list[tuple[Page, dict]]) -> Callable[[tuple], float]:
    """Returns a function that gives the F1 of a field's values in these records."""
    truths = [(page, plain(page, name, record.get(name, []))) for page, record in records]

    @cache
    def merit(column: tuple) -> float:
        right = total = 0
        for (page, true), hits in zip(truths, column, strict=True):
            found = plain(page, name, [hit.value for hit in hits])
            true = wanted(site, name, true, found)
            right += 2 * (Counter(found) & Counter(true)).total()
            total += len(found) + len(true)
        return right / total if total else 1.0

    return merit


def detail_choices(site: Site, count: int, seed: int | None) -> Iterator[Choice]:
    records = {page: truths[0] for page, truths in zip(site.pages, site.truths, strict=True)}
    examples = {site.pages[index]: told for index, told in pick(site, list(records.values()), count, seed).items()}
    others = [page for page in site.pages if page not in examples][:UNLABELLED]
    level = learn_catalog(examples.items(), others).level
    yield from field_choices(site, level, {parent: records[parent.page] for parent in level.parents})


def matched(items: Sequence[Parent], records: list[dict]) -> dict[Parent, dict]:
    """The items of one page that hold one true record each."""
    pairs, left, texts = {}, set(range(len(records))), list(map(texts_of, records))
    for item in items:
        found = owners(item, texts)
        alike = all(records[index].get("title") == records[found[0]].get("title") for index in found)
        if alike and (free := [index for index in found if index in left]):
            left.remove(free[0])
            pairs[item] = records[free[0]]
    return pairs


def list_choice(site: Site, rivals: list, pages: Sequence[Parent]) -> Choice:
    truths = [site.truths[site.pages.index(parent.page)][:MAX_SCORED_ITEMS] for parent in pages]

    @cache
    def merit(items: tuple) -> float:
        right = wrong = 0.0
        for parent, found, records in zip(pages, items, truths, strict=True):
            pairs = len(matched([Parent(parent.outline, span) for span, _ in found], records))
            # Items that are built unlike a record are dropped later, for lack of fields.
            strangers = sum(not is_record for _, is_record in found)
            right, wrong = right + pairs, wrong + max(0, len(found) - pairs - strangers)
        return 2 * right / (right + wrong + sum(map(len, truths)))

    rivals = rivals[:30]
    merits = [
        merit(tuple(tuple((span, score.is_record) for span, score in found) for found in rival.items))
        for rival in rivals
    ]
    return Choice([rival.signals for rival in rivals], merits)


def listing_choices(site: Site, count: int, seed: int | None) -> Iterator[Choice]:
    examples = list(pick(site, site.truths[0], count, seed).values())
    level = learn_catalog([(site.pages[0], examples)], site.pages[1:3]).level
    covering, inner = level.lists[RECORD]
    yield list_choice(site, covering.rivals, level.parents)
    pairs: dict[Parent, dict] = {}
    for page, records in zip(site.pages, site.truths, strict=True):
        pairs |= matched([item for item in inner.parents if item.page is page], records)
    yield from field_choices(site, inner, pairs)


def collect(site: Site, suite: str, folder: Path | None) -> list[Choice]:
    kept = folder and folder / f"{suite}-{site.name}.pickle"
    if kept and kept.exists():
        return [Choice(*choice) for choice in pickle.loads(kept.read_bytes())]
    choices: list[Choice] = []
    for lesson in LESSONS[suite]:
        try:
            choices += (detail_choices if suite == "detail" else listing_choices)(site, *lesson)
        except LearningError as error:
            print(f"{site.name}: {error}")
    if kept:
        kept.write_bytes(pickle.dumps(list(map(tuple, choices))))
    return choices


class Table:
    """All the choices of some sites, as arrays. Each site counts the same."""

    def __init__(self, by_site: list[list[Choice]], names: list[str] = NAMES) -> None:
        choices = [(choice, 20 / len(site)) for site in by_site for choice in site]
        self.shares = np.array([share for _, share in choices])
        self.sites = np.repeat(range(len(by_site)), list(map(len, by_site)))
        self.sizes = [len(choice.merits) for choice, _ in choices]
        self.starts = np.cumsum([0, *self.sizes[:-1]])
        rows = [row for choice, _ in choices for row in choice.signals]
        self.signals = np.zeros((len(rows), len(names)), dtype=np.float32)
        columns = {name: index for index, name in enumerate(names)}
        for index, row in enumerate(rows):
            self.signals[index, [columns[name] for name in row]] = list(row.values())
        self.merits = np.array([merit for choice, _ in choices for merit in choice.merits])
        self.rightness = np.exp(SHARPNESS * (self.merits - self.each(np.maximum, self.merits)))

    def each(self, reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
        """A choice's maximum or sum, for each of its rules."""
        return np.repeat(reduce.reduceat(values, self.starts), self.sizes)

    def slope(self, weights: np.ndarray) -> np.ndarray:
        """Of the log of the chance that a softmax over the scores draws a right rule."""
        scores = self.signals @ weights.astype(np.float32)
        odds = np.exp(scores - self.each(np.maximum, scores))
        chances = odds / self.each(np.add, odds)
        right = self.each(np.add, chances * self.rightness)
        pull = np.repeat(self.shares, self.sizes) * chances * (self.rightness - right) / (right + NOISE)
        return pull.astype(np.float32) @ self.signals

    def winners(self, weights: np.ndarray) -> np.ndarray:
        """The merit of the rule that ranks first in each choice."""
        scores = np.split(self.signals @ weights.astype(np.float32), self.starts[1:])
        return self.merits[self.starts + [choice.argmax() for choice in scores]]

    def figures(self, weights: np.ndarray) -> list[float]:
        """The F1 and the share that is perfect, of the rules that rank first and of the best rules."""
        merits = self.winners(weights)
        best = np.maximum.reduceat(self.merits, self.starts)
        return [np.average(values, weights=self.shares) for values in (merits, merits == 1, best, best == 1)]


def fit(table: Table, priors: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Adam's gradient ascent on the logs of the scales. So few sites must not change a weight's sign."""
    logs, speed, spread = np.zeros(len(priors)), 0.0, 0.0
    for step in range(1, 101):
        weights = priors * np.exp(logs)
        slope = table.slope(weights) * weights - STIFFNESS * logs
        slope[~free] = 0
        speed, spread = 0.8 * speed + 0.2 * slope, 0.99 * spread + 0.01 * slope**2
        logs += 0.1 * (1 - step / 105) * speed / (np.sqrt(spread / (1 - 0.99**step)) + 1e-6)
    return priors * np.exp(logs)


def cross_validated(by_site: list[list[Choice]], start: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The mean of `Table.figures` over the folds, each with weights that were fitted to the other sites."""
    figures = []
    for fold in range(FOLDS):
        others = Table([choices for number, choices in enumerate(by_site) if number % FOLDS != fold])
        figures.append(Table(by_site[fold::FOLDS]).figures(fit(others, start, free)))
    return np.mean(figures, axis=0)


def ablate(table: Table, weights: np.ndarray, names: list[str]) -> None:
    """Prints how many sites get better and worse without each signal."""
    before = table.winners(weights)
    for name in names:
        after = table.winners(weights * (np.array(NAMES) != name))
        better, worse = (len(set(table.sites[changed])) for changed in (after > before, after < before))
        print(f"without {name:32} {better:3} better {worse:3} worse")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--lists", action="store_true", help="fit the signals of lists and not of fields")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each site's choices between runs")
    parser.add_argument("--ablate", action="store_true", help="take each signal out in turn")
    parser.add_argument("--write", action="store_true", help="replace weights.json")
    options = parser.parse_args()
    by_site, held_out = [], []
    for suite in ["listing"] if options.lists else LESSONS:
        for number, site in enumerate(sites(options.corpus, suite), 1):
            if choices := collect(site, suite, options.cache):
                (by_site if number % FOLDS else held_out).append(choices)
    names = OF_LISTS if options.lists else OF_FIELDS
    free = np.array([name in names and name not in FIXED for name in NAMES])
    current = np.array([learned.WEIGHTS[name] for name in NAMES])
    start = np.where(free, list(learned.PRIORS.values()), current)
    table = Table(by_site)
    weights = fit(table, start, free)
    for label, figures in {
        "priors": table.figures(start),
        "current": table.figures(current),
        "fitted": table.figures(weights),
        "cross-validated": cross_validated(by_site, start, free),
        "held out, current": Table(held_out).figures(current),
        "held out, fitted": Table(held_out).figures(weights),
    }.items():
        print(
            "{:17} first rule: F1 {:.3f}, perfect {:.3f}; best rule: F1 {:.3f}, perfect {:.3f}".format(label, *figures)
        )
    if options.ablate:
        ablate(table, current, names)
    if options.write:
        fitted = dict(zip(NAMES, weights.round(2).tolist(), strict=True))
        Path(learned.__file__).with_name("weights.json").write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
