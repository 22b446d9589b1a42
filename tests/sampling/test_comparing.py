from math import log

import pytest

from pagelet import Categories, Page, PageletError, Summary, rank
from pagelet.sampling.summary import Frequency


def summary(name, **documents):
    terms = {term: Frequency(documents=count, occurrences=count) for term, count in documents.items()}
    return Summary(format=1, source=name, seed=0, documents=100, queries=30, terms=terms)


CARS = summary("cars", the=100, engine=80, wheel=60, price=60)
PLANTS = summary("plants", the=100, leaf=90, root=50, price=60)
MOWERS = summary("mowers", the=100, engine=50, leaf=50, root=40, wheel=40, price=20)


def test_databases_are_ranked_by_cori():
    best, second, last = rank([PLANTS, MOWERS, CARS], "The Engine")
    assert [database.summary for database in (best, second, last)] == [CARS, MOWERS, PLANTS]
    assert best.score == pytest.approx(0.4 + 0.6 * 80 / (80 + 200) * log(3.5 / 2) / log(4))
    assert (best.documents, last.score) == ({"engine": 80}, 0.4)


def test_a_term_that_few_databases_have_counts_for_more():
    assert rank([CARS, PLANTS, summary("odd", the=270, orchid=30)], "price orchid")[0].summary.source == "odd"


def test_a_database_may_be_in_one_category_several_or_none():
    categories = Categories({"vehicles": "engine wheel brake", "botany": "leaf root petal"})
    found = [
        [fit.category for fit in categories.of(database)] for database in (CARS, PLANTS, MOWERS, summary("law", tort=9))
    ]
    assert found == [["vehicles"], ["botany"], ["vehicles", "botany"], []]
    assert categories.of(CARS)[0][1:] == (pytest.approx(1.4 / 3), ["engine", "wheel"])


def test_documents_describe_a_category_without_their_template():
    pages = [Page(f"<div><a href=/>Price</a></div><p>The {text}</p>") for text in ("leaf and the root", "leaf falls")]
    categories = Categories({"botany": pages, "vehicles": "engine"})
    assert categories.keywords["botany"] == ["leaf", "root", "falls"]
    assert [fit.category for fit in categories.of(PLANTS)] == ["botany"]


def test_a_query_or_a_category_needs_words():
    with pytest.raises(PageletError, match="has no words"):
        rank([CARS], "?!")
    with pytest.raises(PageletError, match="has no words"):
        Categories({"empty": " "})
