"""How many answers to the learner's doubts make a wrapper perfect.

    python benchmarks/questions.py CORPUS [detail] [listing]

Each site starts from one example, with its other pages unlabelled. The corpus's true values give the answers.
An answer is one value. One that no rule fits counts, and is discarded as it is in a session.
"""

import argparse
from collections import Counter
from pathlib import Path

from labelled import Site, owners, pick, plain, sites, texts_of, wanted

import pagelet
from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import Outline

LABELS = {"detail": "Detail", "listing": "Results"}
MAX_ANSWERS = 5


class SimulatedUser:
    """Teaches one site from its true values."""

    def __init__(self, site: Site, suite: str) -> None:
        self.site, self.listing = site, suite == "listing"
        records = site.truths[0] if self.listing else [truths[0] for truths in site.truths]
        ((index, self.example),) = pick(site, records, 1, None).items()
        self.first = (site.pages[0], [self.example]) if self.listing else (site.pages[index], self.example)

    def is_perfect(self, wrapper: pagelet.Wrapper) -> bool:
        for page, truths in zip(self.site.pages, self.site.truths, strict=True):
            found = [self._row(page, record) for record in wrapper.extract(page) or [{}][self.listing :]]
            true = [self._row(page, record) for record in truths]
            if len(true) == len(found) == 1:
                fields = zip(self.example, true[0], found[0], strict=True)
                true = [tuple(tuple(wanted(self.site, *field)) for field in fields)]
            if Counter(found) != Counter(true):
                return False
        return True

    def _row(self, page: pagelet.Page, record: dict) -> tuple:
        values = ((name, record.get(name) or []) for name in self.example)
        return tuple(tuple(plain(page, name, value if isinstance(value, list) else [value])) for name, value in values)

    def answer(self, doubt: pagelet.Doubt) -> Example:
        truths = self.site.truths[self.site.pages.index(doubt.page)]
        found = owners(Parent(Outline(doubt.page), doubt.span), list(map(texts_of, truths))) if self.listing else [0]
        if doubt.field is None or not found:
            return doubt.answer(True) if found else doubt.rejection()
        values = truths[found[0]].get(doubt.field, [])
        return doubt.answer(values if isinstance(self.example[doubt.field], list) else next(iter(values), None))

    def answers_needed(self) -> int | None:
        lessons, count = [self.first], 0
        wrapper = pagelet.learn(lessons, self.site.pages)
        while not self.is_perfect(wrapper):
            if count == MAX_ANSWERS or not wrapper.doubts:
                return None
            doubt, count = wrapper.doubts.pop(0), count + 1
            lessons.append((doubt.page, self.answer(doubt)))
            try:
                wrapper = pagelet.learn(lessons, self.site.pages)
            except pagelet.PageletError:
                lessons.pop()
        return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("suites", nargs="*", default=["detail", "listing"])
    options = parser.parse_args()
    print("| Sites perfect after | " + " | ".join(map(str, range(MAX_ANSWERS + 1))) + " answers |")
    print("|---" * (MAX_ANSWERS + 2) + "|")
    for suite in options.suites:
        needed = [SimulatedUser(site, suite).answers_needed() for site in sites(options.corpus, suite)]
        for label, counts in {LABELS[suite]: needed, f"{LABELS[suite]}, held out": needed[4::5]}.items():
            done = [count for count in counts if count is not None]
            shares = (sum(count <= most for count in done) / len(counts) for most in range(MAX_ANSWERS + 1))
            print(f"| {label} | " + " | ".join(f"{share:.0%}" for share in shares) + " |", flush=True)


if __name__ == "__main__":
    main()
