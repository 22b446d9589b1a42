"""What cannot be learned is named in one line."""

import pytest
from support.loopback import Reply, serving

from pagelet import PageletError, teach


@pytest.mark.parametrize("name", ["title", "price", "isbn", "city", "country"])
def test_a_mistyped_value_is_named_with_the_nearest_text_of_any_page(shop, url, name):
    example = shop.truth("title", "price", "isbn", "city", "country")[0]
    right = example[name]
    with pytest.raises(PageletError, match=f"{name}=.*nearest text is '{right}'"):
        teach(url, example | {name: right[:2] + "x" + right[3:]})


def test_a_value_that_is_nowhere_is_given_up_after_few_pages(shop, server, url):
    with pytest.raises(PageletError, match=r"colour='Vermilion' is not on .*books.html"):
        teach(url, {"title": shop.books[0]["title"], "colour": "Vermilion"})
    assert len(server.paths()) < 15


def test_another_records_value_is_not_taken_for_this_ones(shop, url):
    with pytest.raises(PageletError, match=r"another record|belong together"):
        teach(url, {"title": shop.books[0]["title"], "price": shop.books[1]["price"]})


def test_a_detail_page_that_fails_is_named(shop):
    def app(ask):
        return Reply("No", 403) if ask.path == "/book1.html" else shop(ask)

    with serving(app) as server, pytest.raises(PageletError, match=r"isbn=.*book1.html.*403"):
        teach(f"{server.url}/books.html", shop.truth("title", "isbn")[0])


def test_a_field_that_no_example_has_is_named(shop, url):
    with pytest.raises(PageletError, match="isbn"):
        teach(url, shop.truth("title", "isbn")[4])


def test_an_example_needs_a_value(url):
    with pytest.raises(PageletError, match="no value"):
        teach(url, {"title": None})


def test_records_that_link_to_their_category_are_no_list_of_categories():
    def site(ask):
        numbers = range(1, 13) if ask.path == "/" else range(1, 40)
        rows = (f'<tr><td><a href="/pot/{n}">Pot {n}</a><td><a href="/shelf">Top shelf</a>' for n in numbers)
        return f"<table>{''.join(rows)}</table>" if ask.path in ("/", "/shelf") else None

    with serving(site) as server, pytest.raises(PageletError, match="every record the same"):
        teach(server.url, {"title": "Pot 31", "shelf": "Top shelf"})
