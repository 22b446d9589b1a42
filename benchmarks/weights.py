"""Fit the learner's weights to sites whose true values are known.

    python benchmarks/weights.py CORPUS [--hold-out] [--cache FOLDER]

Each site is taught several times, from other examples. Every rule that the learner considers is then run on all of
the site's pages, and the priors are scaled until the rules that are right rank first.
"""

import argparse
import json
import pickle
from collections import Counter
from collections.abc import Iterator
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
from pagelet.learning.learner import RECORD, learn_catalog
from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import ExampleSimilarity
from pagelet.page.element_tree import Outline

UNLABELLED = 10
MAX_RIVALS = 150
LESSONS = {"detail": [(1, None), (1, 1), (3, None)], "listing": [(1, None), (2, None), (1, 1)]}
"""How many examples, and the seed that shuffles the records before they are picked."""
SHARPNESS = 12  # How quickly a rule stops counting as right when it makes mistakes.
NOISE = 0.01  # The chance that a choice's true values are wrong.
STIFFNESS = 3  # The pull of the priors.
FIXED = ("label", "constant")  # They guard against shifting rows and template text, which the corpus has too little of.
NAMES = list(learned.PRIORS)


class Choice(NamedTuple):
    """The rules that competed for one field or list."""

    what: str
    rules: list[tuple]
    signals: list[dict[str, float]]
    merits: list[float]


def field_choice(site: Site, name: str, rivals: list, repeated: bool, trials: Evaluator, records: list[dict]) -> Choice:
    """`records` has the truth for each of the trials' parents."""
    pages = [parent.page for parent in trials.parents]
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

    rules = [rival.rule for rival in rivals[:MAX_RIVALS]]
    return Choice(
        name,
        rules,
        [rival.signals for rival in rivals[:MAX_RIVALS]],
        [merit(trials.column(rule, repeated)) for rule in rules],
    )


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
                yield field_choice(site, name, rivals, label.repeated, everywhere, records)


def matched(site: Site, whole: Evaluator, rule: tuple) -> tuple[list[tuple[Parent, dict]], int]:
    """The items that hold one true record each, and the number of other items."""
    pairs, others = [], 0
    for parent, spans, records in zip(whole.parents, whole.land(whole.start, rule).spans, site.truths, strict=True):
        left, texts = set(range(len(records))), list(map(texts_of, records))
        for span in spans:
            found = owners(item := Parent(parent.outline, span), texts)
            alike = all(records[one].get("title") == records[found[0]].get("title") for one in found)
            if alike and (free := [one for one in found if one in left]):
                left.remove(free[0])
                pairs.append((item, records[free[0]]))
            else:
                others += 1
    return pairs, others


def list_choice(site: Site, rivals: list, whole: Evaluator) -> Choice:
    def merit(rival) -> float:
        pairs, others = matched(site, whole, rival.rule)
        # Most items that are built unlike a record are dropped later, for lack of fields.
        strangers = sum(not verdict.is_record for _, verdict in rival.items[0]) * len(site.pages)
        wrong = others - 0.9 * min(others, strangers)
        return 2 * len(pairs) / (len(pairs) + wrong + sum(map(len, site.truths)))

    rivals = rivals[:30]
    return Choice(RECORD, [one.rule for one in rivals], [one.signals for one in rivals], list(map(merit, rivals)))


def listing_choices(site: Site) -> Iterator[Choice]:
    whole = Evaluator([Parent.of(Outline(page)) for page in site.pages], {})
    for count, seed in LESSONS["listing"]:
        page = (seed or 0) % len(site.pages) if site.truths[(seed or 0) % len(site.pages)] else 0
        try:
            _, level = learn_catalog([(site.pages[page], list(pick(site, site.truths[page], count, seed).values()))])
        except LearningError as error:
            print(f"{site.name}: {error}")
            continue
        covering, inner = level.lists[RECORD]
        yield list_choice(site, covering.rivals, whole)
        if pairs := matched(site, whole, covering.chosen[0].rule)[0]:
            items, records = Evaluator([item for item, _ in pairs], {}), [record for _, record in pairs]
            for name, column in inner.columns.items():
                yield field_choice(site, name, column.rivals, inner.nodes[name].repeated, items, records)


def collect(corpus: Path, folder: Path | None) -> dict[tuple[int, str], list[Choice]]:
    found = {}
    for suite, choices in (("detail", detail_choices), ("listing", listing_choices)):
        for number, site in enumerate(sites(corpus, suite)):
            kept = folder and folder / f"{site.name}.pickle"
            if kept and kept.exists():
                found[number, site.name] = [Choice(*one) for one in pickle.loads(kept.read_bytes())]
                continue
            found[number, site.name] = list(choices(site))
            if kept:
                kept.write_bytes(pickle.dumps(list(map(tuple, found[number, site.name]))))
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

    def report(self, weights: np.ndarray) -> str:
        scores = np.split(self.signals @ weights, self.starts[1:])
        merits = self.merits[self.starts + [one.argmax() for one in scores]]
        best = np.maximum.reduceat(self.merits, self.starts)
        figures = (np.average(one, weights=self.shares) for one in (merits, merits == 1, best, best == 1))
        return "first rule: F1 {:.3f}, perfect {:.3f}; best rule: F1 {:.3f}, perfect {:.3f}".format(*figures)


def fit(table: Table, priors: np.ndarray) -> np.ndarray:
    """Adam's gradient ascent on the logs of the scales. So few sites must not change a weight's sign."""
    logs, speed, spread = np.zeros(len(priors)), 0.0, 0.0
    for step in range(1, 101):
        weights = priors * np.exp(logs)
        slope = table.slope(weights) * weights - STIFFNESS * logs
        slope[[NAMES.index(name) for name in FIXED]] = 0
        speed, spread = 0.8 * speed + 0.2 * slope, 0.99 * spread + 0.01 * slope**2
        logs += 0.1 * (1 - step / 105) * speed / (np.sqrt(spread / (1 - 0.99**step)) + 1e-6)
    return priors * np.exp(logs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--hold-out", action="store_true", help="fit without every third site, and report on those")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each site's choices between runs")
    options = parser.parse_args()
    by_site = collect(options.corpus, options.cache)
    held = {key for key in by_site if options.hold_out and key[0] % 3 == 2}
    table = Table([choices for key, choices in by_site.items() if key not in held])
    priors = np.array(list(learned.PRIORS.values()))
    weights = fit(table, priors)
    for label, one in {
        "fitted sites": table,
        **({"held out": Table([by_site[key] for key in held])} if held else {}),
    }.items():
        print(f"{label}\n  priors  {one.report(priors)}\n  weights {one.report(weights)}")
    fitted = dict(zip(NAMES, weights.round(2).tolist(), strict=True))
    Path(learned.__file__).with_name("weights.json").write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
