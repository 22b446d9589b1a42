"""Rounds of examples add up, and correct one another."""

import asyncio
import re
from functools import partial

import pytest
from support.loopback import serving

from pagelet import Not, Wrapper, teach
from pagelet.learning.cotesting import doubts
from pagelet.teaching.learn_site import SiteLearner
from pagelet.teaching.training_set import TrainingSet, build_training_set
from pagelet.web import Session
from pagelet.wrapper.entry import Entry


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


def test_a_correction_outlasts_further_rounds(shop, url, crawled):
    first = shop.books[0]
    wrapper = teach(url, {"title": first["title"], "isbn": first["price"]})
    wrapper = teach([], shop.truth("title", "isbn")[0], base=wrapper)
    wrapper = teach([], shop.truth("title", "publisher")[1], base=wrapper)
    assert crawled(wrapper) == shop.truth("title", "publisher", "isbn")


@pytest.mark.parametrize(
    ("index", "name", "value"), [(3, "price", "£3.33"), (4, "isbn", "978-1111-05"), (0, "price", "£1.01")]
)
def test_an_earlier_examples_value_may_have_changed(shop, url, crawled, index, name, value):
    truth = shop.truth("title", "price", "isbn")
    wrapper = teach(url, [truth[0], truth[3], truth[4]])
    shop.books[index][name] = value
    wrapper = teach([], shop.truth("title", "publisher")[1], base=wrapper)
    assert crawled(wrapper) == shop.truth("title", "price", "isbn", "publisher")


def test_a_rejected_record_is_left_out(shop, crawled):
    advert = '<li class="book"><h2><a href="/help.html">Gift cards</a></h2><p class="advert">From £5</p></li>'
    with serving(lambda ask: (page := shop(ask)) and page.replace("</ol>", f"{advert}</ol>")) as server:
        wrapper = teach(f"{server.url}/books.html", shop.truth("title")[0])
        wrapper = teach([], {"title": "Gift cards", "_not": True}, base=wrapper)
        assert crawled(wrapper) == shop.truth("title")


def test_an_answer_about_a_detail_page_is_learned_and_kept(shop, crawled, monkeypatch):
    """The example has one date. Later books have two, and only the user knows that the last is meant."""
    monkeypatch.setattr("pagelet.teaching.learn_site.doubts", partial(doubts, least=0))  # However slight.

    def app(ask):
        page = shop(ask)
        if re.fullmatch(r"/book([6-9]|1\d).html", ask.path):
            page = page.replace("<dt>Published</dt>", "<dt>Published</dt><dd>31/12/1999</dd>")
        return page

    async def answered(url):
        async with Session(Entry(sources=(url,))) as session:
            teacher, course = SiteLearner(session), build_training_set(shop.truth("title", "published")[:1])
            doubt = next(one for one in (await teacher.teach(course)).doubts if one.field == "published")
            book = shop.books[int(re.search(r"book(\d+)", doubt.page.url)[1]) - 1]
            fetched = len(server.asked)
            taught = await teacher.teach(
                TrainingSet(examples=[*course.examples, teacher.answer(doubt, book["published"])])
            )
            assert len(server.asked) == fetched
            return Wrapper(taught.blueprint)

    with serving(app) as server:
        wrapper = asyncio.run(answered(f"{server.url}/books.html"))
        assert crawled(wrapper) == shop.truth("title", "published")
        wrapper = teach([], shop.truth("title", "price")[0], base=wrapper)
        assert not any("no longer" in note for note in wrapper.notes)
        assert crawled(wrapper) == shop.truth("title", "published", "price")
