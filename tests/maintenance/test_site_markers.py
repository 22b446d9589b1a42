import pytest

from pagelet.maintenance.verification.learn_markers import learn_site_markers
from pagelet.page import Page
from pagelet.wrapper.site_markers import page_text, stated_total


def total_learned_from(first, later):
    phrase = learn_site_markers([Page(f"<p>{first}</p>")], [10]).total
    return phrase and stated_total(phrase, page_text(Page(f"<p>{later}</p>")))


@pytest.mark.parametrize(
    ("first", "later", "total"),
    [
        ("<b>137</b> results", "<b>1,204</b> results", 1204),
        ("Showing 1&ndash;10 of 137", "Showing 1&ndash;7 of 7", 7),
        ("Treffer 1 bis 10 von 137", "Treffer 1 bis 10 von 12.500", 12500),
        ("Results (137)", "Results (2&nbsp;048)", 2048),
        ("137 cars found", "43 cars found", 43),
    ],
)
def test_a_stated_total_is_learned_and_read_on_another_search(first, later, total):
    assert total_learned_from(first, later) == total


@pytest.mark.parametrize(
    "text", ["About 140 results", "25 results per page", "5,000 cars in stock", "Page 1 - 3 of 14", "3 results"]
)
def test_an_estimate_or_another_number_is_no_total(text):
    assert total_learned_from(text, text) is None


def test_a_search_that_only_estimates_has_no_total():
    assert total_learned_from("137 results", "more than 1000 results") is None
