"""Fit the learner's weights to sites whose true values are known.

    python benchmarks/weights.py CORPUS [--lists] [--cache FOLDER] [--write]

Each site is taught several times, from other examples. Every rule that the learner considers is held against
the true values, and the priors are scaled until the rules that are right rank first. Five-fold cross-validation by site
shows whether that helps on other sites.
"""

import argparse
import json
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelled import Site, owners, pick, plain, sites, texts_of, wanted

from pagelet.errors import LearningError
from pagelet.learning import weights as learned
from pagelet.learning.covering import cover
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.examples import example_of
from pagelet.learning.fuzzy_match import with_page_spelling
from pagelet.learning.hierarchy import LearnedLevel
from pagelet.learning.learner import RECORD, learn_catalog
from pagelet.learning.list_rules import MAX_SCORED_ITEMS
from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import ExampleSimilarity
from pagelet.page.element_tree import Outline

UNLABELLED = 10
MAX_RIVALS = 150
LESSONS = {"detail": [(1, None), (1, 1), (3, None)], "listing": [(1, None), (1, 1)]}
"""How many examples, and the seed that shuffles the records before they are picked."""
SHARPNESS = 12  # How quickly a rule stops counting as right when it makes mistakes.
NOISE = 0.01  # The chance that a choice's true values are wrong.
STIFFNESS = 3  # The pull of the priors.
FIXED = ("label", "constant")  # They guard against shifting rows and template text, which the corpus has too little of.
FOLDS = 5
FIRST_OF_LISTS = "items_filled"  # The signals from this one on occur only in lists.
NAMES = list(learned.PRIORS)


class Choice(NamedTuple):
    """The rules that competed for one field or list."""

    what: str
    rules: list[tuple]
    signals: list[dict[str, float]]
    merits: list[float]


def field_choice(
    site: Site, name: str, rivals: list, columns: list[tuple], parents: Sequence[Parent], records: list[dict]
) -> Choice:
    """`columns` has what each of the first rivals extracts from the parents, and `records` has their truth."""
    pages = [parent.page for parent in parents]
    truths = [plain(page, name, record.get(name, [])) for page, record in zip(pages, records, strict=True)]

    @cache
    def merit(column: tuple) -> float:
        right = total = 0
        for page, hits, true in zip(pages, column, truths, strict=True):
            found = plain(page, name, [hit.value for hit in hits])
            true = wanted(site, name, true, found)
            right += 2 * (Counter(found) & Counter(true)).total()
            total += len(found) + len(true)
        return right / total if total else 1.0

    rivals = rivals[: len(columns)]
    return Choice(name, [one.rule for one in rivals], [one.signals for one in rivals], list(map(merit, columns)))


def detail_choices(site: Site) -> Iterator[Choice]:
    outlines = [Outline(page) for page in site.pages]
    records = [truths[0] for truths in site.truths]
    everywhere = Evaluator([Parent.of(outline) for outline in outlines], {})
    for count, seed in LESSONS["detail"]:
        examples = pick(site, records, count, seed)
        others = [index for index in range(len(records)) if index not in examples][:UNLABELLED]
        parents = [Parent.of(outlines[index]) for index in (*examples, *others)]
        for parent, told in zip(parents, examples.values(), strict=False):
            parent.example = with_page_spelling(parent, example_of(told))
        trials, likeness = Evaluator(parents, {}), ExampleSimilarity(parents)
        for name, label in parents[0].example.labels.items():
            try:
                rivals = cover(name, label.repeated, trials, likeness).rivals
            except LearningError as error:
                print(f"{site.name}: {error}")
            else:
                columns = [everywhere.column(rival.rule, label.repeated) for rival in rivals[:MAX_RIVALS]]
                yield field_choice(site, name, rivals, columns, everywhere.parents, records)


def matched(items: Sequence[Parent], records: list[dict]) -> dict[Parent, dict]:
    """The items of one page that hold one true record each."""
    pairs, left, texts = {}, set(range(len(records))), list(map(texts_of, records))
    for item in items:
        found = owners(item, texts)
        alike = all(records[one].get("title") == records[found[0]].get("title") for one in found)
        if alike and (free := [one for one in found if one in left]):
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
    return Choice(RECORD, [one.rule for one in rivals], [one.signals for one in rivals], merits)


def level_choices(site: Site, level: LearnedLevel) -> Iterator[Choice]:
    covering, inner = level.lists[RECORD]
    yield list_choice(site, covering.rivals, level.parents)
    pairs: dict[Parent, dict] = {}
    for page, records in zip(site.pages, site.truths, strict=True):
        pairs |= matched([item for item in inner.parents if item.page is page], records)
    indices = [index for index, item in enumerate(inner.parents) if item in pairs]
    items = [inner.parents[index] for index in indices]
    for name, column in inner.columns.items():
        if items and column.rivals and name in inner.nodes and not name.startswith("_"):
            found = [tuple(rival.column[index] for index in indices) for rival in column.rivals[:MAX_RIVALS]]
            yield field_choice(site, name, column.rivals, found, items, [pairs[item] for item in items])


def listing_choices(site: Site) -> Iterator[Choice]:
    for count, seed in LESSONS["listing"]:
        examples = list(pick(site, site.truths[0], count, seed).values())
        try:
            yield from level_choices(site, learn_catalog([(site.pages[0], examples)], site.pages[1:3]).level)
        except LearningError as error:
            print(f"{site.name}: {error}")


def collect(corpus: Path, suites: list[str], folder: Path | None) -> list[list[Choice]]:
    """Each site's choices."""
    found = []
    for suite in suites:
        for site in sites(corpus, suite):
            kept = folder and folder / f"{suite}-{site.name}.pickle"
            if kept and kept.exists():
                found.append([Choice(*one) for one in pickle.loads(kept.read_bytes())])
                continue
            found.append(list(detail_choices(site) if suite == "detail" else listing_choices(site)))
            if kept:
                kept.write_bytes(pickle.dumps(list(map(tuple, found[-1]))))
    return found


class Table:
    """All the choices of some sites, as arrays. Each site counts the same."""

    def __init__(self, by_site: list[list[Choice]]) -> None:
        choices = [(choice, 20 / len(site)) for site in by_site for choice in site]
        self.shares = np.array([share for _, share in choices])
        self.sizes = [len(choice.merits) for choice, _ in choices]
        self.starts = np.cumsum([0, *self.sizes[:-1]])
        rows = [row for choice, _ in choices for row in choice.signals]
        self.signals = np.zeros((len(rows), len(NAMES)), dtype=np.float32)
        columns = {name: index for index, name in enumerate(NAMES)}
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

    def figures(self, weights: np.ndarray) -> list[float]:
        """The F1 and the share that is perfect, of the rules that rank first and of the best rules."""
        scores = np.split(self.signals @ weights, self.starts[1:])
        merits = self.merits[self.starts + [one.argmax() for one in scores]]
        best = np.maximum.reduceat(self.merits, self.starts)
        return [np.average(one, weights=self.shares) for one in (merits, merits == 1, best, best == 1)]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--lists", action="store_true", help="fit only the signals of lists, to the result pages")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each site's choices between runs")
    parser.add_argument("--write", action="store_true", help="replace weights.json")
    options = parser.parse_args()
    by_site = collect(options.corpus, ["listing"] if options.lists else list(LESSONS), options.cache)
    first = NAMES.index(FIRST_OF_LISTS) if options.lists else 0
    free = np.array([index >= first and name not in FIXED for index, name in enumerate(NAMES)])
    current = np.array([learned.WEIGHTS[name] for name in NAMES])
    start = np.where(free, list(learned.PRIORS.values()), current)
    table = Table(by_site)
    weights = fit(table, start, free)
    for label, figures in {
        "priors": table.figures(start),
        "current": table.figures(current),
        "fitted": table.figures(weights),
        "cross-validated": cross_validated(by_site, start, free),
    }.items():
        print(
            "{:16} first rule: F1 {:.3f}, perfect {:.3f}; best rule: F1 {:.3f}, perfect {:.3f}".format(label, *figures)
        )
    if options.write:
        fitted = dict(zip(NAMES, weights.round(2).tolist(), strict=True))
        Path(learned.__file__).with_name("weights.json").write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
