"""Rounds of examples add up, and correct one another."""

import pytest

from pagelet import Not, teach


@pytest.mark.parametrize("added", ["price", "isbn", "city", "country", "reviews"])
@pytest.mark.parametrize("first", [["title"], ["title", "published"]], ids=" ".join)
def test_a_field_is_added_without_teaching_the_rest_again(shop, url, crawled, first, added):
    wrapper = teach(url, shop.truth(*first)[0])
    wrapper = teach([], shop.truth("title", added)[1], base=wrapper)
    assert crawled(wrapper) == shop.truth(*first, added)


@pytest.mark.parametrize("added", ["price", "isbn"])
def test_the_added_value_alone_is_enough(shop, url, crawled, added):
    wrapper = teach(url, shop.truth("title", "published")[0])
    assert crawled(teach([], shop.truth(added)[2], base=wrapper)) == shop.truth("title", "published", added)


def test_a_later_value_replaces_an_earlier_one(shop, url, crawled):
    first = shop.books[0]
    wrapper = teach(url, {"title": first["title"], "house": first["price"]})
    wrapper = teach([], {"title": first["title"], "house": first["publisher"]}, base=wrapper)
    assert [record["house"] for record in crawled(wrapper)] == [one["publisher"] for one in shop.books]


def test_a_later_value_may_move_a_field_behind_the_link(shop, url, crawled):
    first = shop.books[0]
    wrapper = teach(url, {"title": first["title"], "isbn": first["price"]})
    assert crawled(teach([], shop.truth("title", "isbn")[0], base=wrapper)) == shop.truth("title", "isbn")


def test_a_later_example_may_show_that_a_field_is_behind_the_link(shop, url, crawled):
    short = shop.books[0]["blurb"]
    blurbs = [one["blurb"] for one in shop.books]
    for one in shop.books:
        one["blurb"] = short
    wrapper = teach(url, shop.truth("title", "blurb")[0])
    for one, blurb in zip(shop.books, blurbs, strict=True):
        one["blurb"] = blurb
    assert crawled(teach([], shop.truth("title", "blurb")[1], base=wrapper)) == shop.truth("title", "blurb")


def test_a_wrong_value_is_unlearned(shop, url, crawled):
    truth = shop.truth("title", "price")
    wrapper = teach(url, [truth[0], truth[3] | {"price": "Sold out"}])
    assert crawled(wrapper)[3]["price"] == "Sold out"
    assert crawled(teach([], truth[3] | {"price": Not("Sold out")}, base=wrapper)) == truth


def test_a_wrong_value_alone_is_enough(shop, url, crawled):
    truth = shop.truth("title", "price")
    wrapper = teach(url, [truth[0], truth[3] | {"price": "Sold out"}])
    assert crawled(teach([], {"price": Not("Sold out")}, base=wrapper)) == truth


def test_a_wrong_value_behind_the_link_is_unlearned(shop, url, crawled):
    truth = shop.truth("title", "isbn")
    date = shop.books[4]["published"]
    wrapper = teach(url, [truth[0], truth[4] | {"isbn": date}])
    assert crawled(teach([], {"isbn": Not(date)}, base=wrapper)) == truth


def test_an_earlier_example_may_have_left_the_site(shop, url, crawled):
    wrapper = teach(url, shop.truth("title", "price", "isbn")[0])
    del shop.books[0]
    wrapper = teach([], shop.truth("title", "publisher")[0], base=wrapper)
    assert crawled(wrapper) == shop.truth("title", "price", "isbn", "publisher")
    assert any("no longer" in note for note in wrapper.notes)


def test_keys_and_types_outlast_a_round(shop, url):
    wrapper = teach(url, shop.truth("title", "price", "isbn")[0], id="isbn", types={"price": "price"})
    drawn = str(teach([], shop.truth("title", "publisher")[1], base=wrapper))
    assert "isbn  identifier" in drawn
    assert "price  price" in drawn
