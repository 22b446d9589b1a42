"""How well a sample describes a whole collection, with and without template removal.

    python benchmarks/sampling.py [URL FOLDER TEMPLATE]

URL is the search form, FOLDER holds every document behind it, and TEMPLATE is a CSS selector for the parts of a
document that are not its own. Without them, it samples a generated database on loopback.
"""

import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from statistics import correlation, fmean

from pagelet import Page, sample
from pagelet.content_extraction import terms
from pagelet.sampling.query_terms import is_topical
from pagelet.sampling.summary import TermCounter

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.database import TEMPLATE, Database
from support.loopback import serving

BUDGETS, SEEDS, TOP = (25, 50, 100), range(3), 20


def collection(bodies, template):
    """The true frequencies, and the words that most documents have only in their template."""
    tally, navigation = TermCounter(), Counter()
    for body in bodies:
        tree = Page(body).parse().select_one("body")
        tree.remove("script, style")
        everything = set(terms(" ".join(tree.strings)))
        tree.remove(template)
        own = " ".join(tree.strings)
        tally.add(own)
        navigation.update(everything - set(terms(own)))
    truth = {term: frequency for term, frequency in tally.frequencies().items() if is_topical(term)}
    return truth, {term for term, count in navigation.items() if count > len(bodies) / 2 and is_topical(term)}


def ranks(values):
    """Ties share their mean rank."""
    rank_of, below = {}, 0
    for value, tied in groupby(sorted(values)):
        count = len(list(tied))
        rank_of[value], below = below + (count + 1) / 2, below + count
    return [rank_of[value] for value in values]


def figures(summary, truth, navigation):
    common = [term for term in summary.terms if term in truth]
    covered = sum(truth[term].occurrences for term in common) / sum(counts.occurrences for counts in truth.values())
    sampled, true = map(summary.documents_with, common), (truth[term].documents for term in common)
    top = sorted(filter(is_topical, summary.terms), key=summary.documents_with, reverse=True)[:TOP]
    return covered, correlation(ranks(list(sampled)), ranks(list(true))), len(navigation.intersection(top))


def measure(url, bodies, template):
    truth, navigation = collection(bodies, template)
    print(f"{len(bodies)} documents. Navigation words: {' '.join(sorted(navigation))}\n")
    print(f"| Documents | Templates | Occurrences covered | Rank correlation | Navigation words in the top {TOP} |")
    print("|---|---|---|---|---|")
    for budget in BUDGETS:
        for keep in (False, True):
            runs = [sample(url, documents=budget, seed=seed, keep_templates=keep) for seed in SEEDS]
            columns = zip(*(figures(summary, truth, navigation) for summary in runs), strict=True)
            covered, spearman, strays = map(fmean, columns)
            print(f"| {budget} | {'kept' if keep else 'removed'} | {covered:.3f} | {spearman:.3f} | {strays:.1f} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        url, folder, template = sys.argv[1:]
        measure(url, [path.read_bytes() for path in sorted(Path(folder).glob("*.html"))], template)
    else:
        database = Database(count=300)
        with serving(database) as site:
            measure(site.url, [database.document(number) for number in database.texts], TEMPLATE)
