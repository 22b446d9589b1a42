"""Scores each task on generated sites, and fails if its mean falls below the floor. `-s` prints the scores."""

from collections import Counter
from functools import cache
from statistics import fmean

import pytest
from support.languages import LANGUAGES
from support.result_pages import GeneratedSite
from support.templated import generate

import pagelet
from pagelet.errors import LearningError

SEEDS = range(21)
RESULT_FIELDS = ("title", "author", "price", "date")
DETAIL_FIELDS = (*RESULT_FIELDS, "isbn")
site_of = cache(GeneratedSite)


def f1(found, true):
    found, true = Counter(found), Counter(true)
    return 2 * (found & true).total() / (found.total() + true.total())


def column(groups, name):
    """A field's values, each with the number of the page that it is on."""
    return [(at, str(record[name])) for at, records in enumerate(groups) for record in records if record.get(name)]


def by_page(site):
    return [site.records[at : at + site.PAGE_SIZE] for at in range(0, len(site.records), site.PAGE_SIZE)]


def detail_pages(seed):
    """Learns from one page. The mean over fields of the F1 on the other pages."""
    site = site_of(seed)
    first, *others = site.detail_pages
    wrapper = pagelet.learn([(first, {name: site.records[0][name] for name in DETAIL_FIELDS})], unlabelled=others[:5])
    found, true = [wrapper.extract(page) for page in others], [[record] for record in site.records[1 : len(others) + 1]]
    return fmean(f1(column(found, name), column(true, name)) for name in DETAIL_FIELDS)


def result_lists(seed):
    """Learns from one record. The F1 of whole records on all pages."""
    site = site_of(seed)
    wrapper = pagelet.learn([(site.result_pages[0], [{name: site.records[0][name] for name in RESULT_FIELDS}])])
    found = [record for page in site.result_pages for record in wrapper.extract(page)]
    return f1(
        *([tuple(record[name] for name in RESULT_FIELDS) for record in records] for records in (found, site.records))
    )


def discovery(seed):
    """The mean over true fields of the F1 of the discovered field that fits best."""
    site = site_of(seed)
    wrapper = pagelet.discover(site.result_pages)
    found = [wrapper.extract(page) for page in site.result_pages]
    columns = [column(found, name) for name in {name for records in found for record in records for name in record}]
    true = [column(by_page(site), name) for name in RESULT_FIELDS]
    return fmean(max((f1(field, wanted) for field in columns), default=0) for wanted in true)


def pagination(seed):
    """The share of pages whose next link, or lack of one, is found."""
    site = site_of(seed)
    following = [*site.urls[1:], None]
    return fmean(pagelet.next_link(page) == url for page, url in zip(site.result_pages, following, strict=True))


def content(seed):
    """The mean over pages of the F1 of their lines."""
    articles = generate(seed, layouts=seed % 3 + 1, pages=6, words=LANGUAGES[seed % len(LANGUAGES)].words)
    texts = pagelet.content([article.page for article in articles])
    return fmean(f1(filter(None, text.splitlines()), record.own) for text, record in zip(texts, articles, strict=True))


# Each floor is the score that was last measured. Raise it when the score rises.
FLOORS = {detail_pages: 0.995, result_lists: 1.0, discovery: 0.999, pagination: 1.0, content: 1.0}


def score(task, seed):
    try:
        return task(seed)
    except LearningError:
        return 0


@pytest.mark.parametrize("task", FLOORS, ids=lambda task: task.__name__)
def test_accuracy_does_not_fall(task):
    scores = {seed: score(task, seed) for seed in SEEDS}
    mean = fmean(scores.values())
    imperfect = {seed: round(value, 2) for seed, value in scores.items() if value < 1}
    print(f"\n{task.__name__}: {mean:.4f}. Imperfect sites by seed: {imperfect}")
    assert mean >= FLOORS[task]
