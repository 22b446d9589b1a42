"""How many answers make a wrapper perfect: to the learner's own questions, and with records picked at random.

    python benchmarks/questions.py CORPUS [detail] [listing]

Each site starts from one example, with its other pages unlabelled. The corpus's true values give the answers.
An answer to a question is one value; a random pick is a whole record.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from labelled import Site, owners, pick, plain, sites, texts_of, wanted

import pagelet
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import Outline

MAX_ANSWERS = 5


class Pupil:
    """One site's wrapper, as lessons add up."""

    def __init__(self, site: Site, suite: str) -> None:
        self.site, self.listing = site, suite == "listing"
        records = site.truths[0] if self.listing else [truths[0] for truths in site.truths]
        ((index, self.example),) = pick(site, records, 1, None).items()
        self.lessons = [(site.pages[0], [self.example]) if self.listing else (site.pages[index], self.example)]

    def typed(self, record: dict, name: str) -> list[str] | str | None:
        values = record.get(name, [])
        return values if isinstance(self.example[name], list) else next(iter(values), None)

    def is_perfect(self, wrapper: pagelet.Wrapper) -> bool:
        for page, truths in zip(self.site.pages, self.site.truths, strict=True):
            found = [self._row(page, record, record) for record in wrapper.extract(page) or [{}][self.listing :]]
            guesses = wrapper.extract(page) if len(truths) == 1 else []
            true = [self._row(page, record, next(iter(guesses), {}), truth=True) for record in truths]
            if Counter(found) != Counter(true):
                return False
        return True

    def _row(self, page: pagelet.Page, record: dict, guess: dict, truth: bool = False) -> tuple:
        def values(one: dict, name: str) -> list[str]:
            value = one.get(name) or []
            return plain(page, name, value if isinstance(value, list) else [value])

        rows = ((name, values(record, name)) for name in self.example)
        return tuple(tuple(wanted(self.site, name, own, values(guess, name)) if truth else own) for name, own in rows)

    def answer_a_question(self, wrapper: pagelet.Wrapper) -> tuple | None:
        for doubt in wrapper.doubts:
            truths = self.site.truths[self.site.pages.index(doubt.page)]
            item = Parent(Outline(doubt.page), doubt.span)
            found = owners(item, list(map(texts_of, truths))) if self.listing else [0]
            if doubt.field is None:
                return doubt.page, doubt.answer(bool(found))
            if found:
                return doubt.page, doubt.answer(self.typed(truths[found[0]], doubt.field))
            return doubt.page, doubt.rejection()
        return None

    def give_a_random_record(self, _: pagelet.Wrapper) -> tuple:
        known = [(page, one) for page, truths in zip(self.site.pages, self.site.truths, strict=True) for one in truths]
        page, record = random.Random(len(self.lessons)).choice(known)
        told = {name: self.typed(record, name) for name in self.example}
        return page, [told] if self.listing else told

    def answers_needed(self, first: pagelet.Wrapper, next_lesson: Callable[..., tuple | None]) -> int | None:
        wrapper, count = first, 0
        del self.lessons[1:]
        while not self.is_perfect(wrapper):
            if count == MAX_ANSWERS or not (lesson := next_lesson(wrapper)):
                return None
            self.lessons.append(lesson)
            count += 1
            try:
                wrapper = pagelet.learn(self.lessons, self.site.pages)
            except pagelet.PageletError:
                return None
        return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("suites", nargs="*", default=["detail", "listing"])
    options = parser.parse_args()
    print("| Sites perfect after | " + " | ".join(map(str, range(MAX_ANSWERS + 1))) + " answers |")
    print("|---" * (MAX_ANSWERS + 2) + "|")
    for suite in options.suites:
        needed = {"questions": [], "random records": []}
        for site in sites(options.corpus, suite):
            pupil = Pupil(site, suite)
            first = pagelet.learn(pupil.lessons, site.pages)
            needed["questions"].append(pupil.answers_needed(first, pupil.answer_a_question))
            needed["random records"].append(pupil.answers_needed(first, pupil.give_a_random_record))
        for way, counts in needed.items():
            done = [count for count in counts if count is not None]
            shares = (sum(count <= most for count in done) / len(counts) for most in range(MAX_ANSWERS + 1))
            print(f"| {suite}, {way} | " + " | ".join(f"{share:.0%}" for share in shares) + " |", flush=True)


if __name__ == "__main__":
    main()
