"""The catalog's nodes are found from the examples' values alone."""

import asyncio
from dataclasses import replace

import pytest
from support.loopback import serving

from pagelet import PageletError, Wrapper, teach
from pagelet.teaching.learn_site import SiteLearner
from pagelet.teaching.training_set import build_training_set
from pagelet.web import Session
from pagelet.wrapper.entry import Entry


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "names",
    [
        "title",
        "title price publisher",
        "title isbn",
        "isbn title price published",
        "title city",
        "title isbn city",
        "title author country",
        "title country",
        "title isbn city country",
        "title reviews",
        "title isbn country reviews",
        "isbn",
        "isbn author",
    ],
)
def test_each_value_is_found_on_whichever_page_it_is(shop, url, crawled, names, count):
    truth = shop.truth(*names.split())
    assert crawled(teach(url, truth[:count])) == truth


@pytest.mark.parametrize(
    ("pager", "kind"), [("{next} {numbers}", "LeftChain"), ("{numbers} {next}", "RightChain"), ("{numbers}", "numbers")]
)
def test_the_chain_is_found_unasked(shop, url, crawled, pager, kind):
    shop.pager = pager
    wrapper = teach(url, shop.truth("title", "price")[0])
    assert kind in str(wrapper)
    assert crawled(wrapper) == shop.truth("title", "price")


@pytest.mark.parametrize("chosen", [[1], [0], [0, 1], [1, 0], [0, 3]], ids=str)
def test_a_value_that_the_list_cuts_short_is_read_whole_behind_the_link(shop, url, crawled, chosen):
    """The first and fourth blurbs are short enough to be whole on the list too."""
    truth = shop.truth("title", "blurb")
    assert crawled(teach(url, [truth[index] for index in chosen])) == truth


def test_a_value_on_both_pages_costs_no_detail_page(shop, url):
    assert "fanout" not in str(teach(url, shop.truth("title", "price")[0]))


@pytest.mark.parametrize("chosen", [[7], [0, 12]], ids=str)
def test_an_example_may_be_on_a_later_page(shop, url, crawled, chosen):
    truth = shop.truth("title", "price", "isbn")
    assert crawled(teach(url, [truth[index] for index in chosen])) == truth


@pytest.mark.parametrize("twin", [2, 8])
def test_the_detail_page_tells_apart_records_with_one_title(shop, url, crawled, twin):
    shop.books[twin]["title"] = shop.books[0]["title"]
    truth = shop.truth("title", "isbn")
    assert crawled(teach(url, truth[twin])) == truth


def test_examples_with_no_field_in_common_share_one_fanout(shop, url, crawled):
    wrapper = teach(url, [shop.truth("title", "isbn")[0], shop.truth("title", "published")[1]])
    assert str(wrapper).count("fanout") == 1
    assert crawled(wrapper) == shop.truth("title", "isbn", "published")


def test_a_value_outside_the_list_is_handed_down_to_each_record(shop, url, crawled):
    motto = {"motto": "Inkwell, since 1981"}
    wrapper = teach(url, shop.truth("title", "price")[0] | motto)
    assert "fanout" not in str(wrapper)
    assert crawled(wrapper) == [record | motto for record in shop.truth("title", "price")]


def test_an_example_names_its_page(shop, url, crawled):
    truth = shop.truth("title", "price")
    assert crawled(teach(url, truth[16] | {"_page": "books-page4.html"})) == truth


def test_an_example_may_lack_a_field_behind_the_link(shop, url, crawled):
    truth = shop.truth("title", "isbn")
    assert truth[4]["isbn"] is None
    assert crawled(teach(url, [truth[4], truth[0]])) == truth


def test_an_inner_list_may_be_given_in_part_or_from_its_later_pages(shop, url, crawled):
    truth = shop.truth("title", "reviews")
    assert crawled(teach(url, truth[0] | {"reviews": truth[0]["reviews"][:1]})) == truth
    assert crawled(teach(url, truth[1])) == truth


def test_a_search_with_one_page_today_is_followed_when_it_grows(shop, url, crawled):
    everything, shop.books = shop.books, shop.books[:4]
    wrapper = teach(url, shop.truth("title", "isbn")[0])
    shop.books = everything
    assert crawled(wrapper) == shop.truth("title", "isbn")


def test_a_records_own_page_gives_one_record(shop, server, crawled):
    truth = shop.truth("title", "isbn", "country")
    wrapper = teach(f"{server.url}/book1.html", truth[0])
    assert crawled(wrapper, f"{server.url}/book3.html") == [truth[2]]


def test_a_records_own_page_may_have_a_chain(shop, server, crawled):
    truth = shop.truth("title", "reviews")
    wrapper = teach([f"{server.url}/book1.html", f"{server.url}/book2.html"], truth[0])
    assert crawled(wrapper, f"{server.url}/book8.html") == [truth[7]]


def test_a_link_that_acts_is_never_opened(shop, server, url):
    teach(url, shop.truth("title", "city", "country")[0])
    assert server.paths("/basket") == []


def test_no_page_is_fetched_twice(shop, server, url):
    teach(url, shop.truth("title", "isbn", "city", "country", "reviews")[:2])
    assert len(server.paths()) == len(set(server.paths()))


def test_a_dead_detail_page_of_another_record_does_not_matter(shop, crawled):
    truth = shop.truth("title", "isbn")
    with serving(lambda ask: None if ask.path == "/book2.html" else shop(ask)) as broken, serving(shop) as whole:
        wrapper = teach(f"{broken.url}/books.html", truth[0])
        assert crawled(wrapper, f"{whole.url}/books.html") == truth


@pytest.mark.parametrize("source", ["", "books.html"])
def test_a_folder_or_a_saved_page_teaches_as_the_site_does(shop, tmp_path, crawled, source):
    truth = shop.truth("title", "price", "isbn", "author", "published")
    assert crawled(teach(shop.save(tmp_path / "saved") / source, truth[0])) == truth


def test_a_folder_of_detail_pages_gives_a_record_each(shop, tmp_path, crawled):
    for number in range(1, 18):
        (tmp_path / f"{number}.html").write_text(shop.pages()[f"book{number}.html"], "utf-8")
    truth = shop.truth("title", "isbn", "author")
    assert crawled(teach(tmp_path, [truth[2], truth[9]])) == truth


def test_cards_that_differ_much_are_each_one_record(tmp_path, crawled):
    jobs = [{"title": f"Clerk, grade {n}", "perk": f"{n + 20} days off", "firm": f"Firm {n}"} for n in range(6)]
    extras = ["", "<table><tr><td><img><b>Hot</b></td></tr></table>" * 9, "<p><em>New</em> <u>today</u></p>" * 60]
    cards = (
        f"<section><div><article><div><div><h3>{job['title']}</h3></div><div><h3>{job['perk']}</h3></div></div>"
        f"{extras[number % 3]}<address>{job['firm']}</address></article></div></section>"
        for number, job in enumerate(jobs)
    )
    (tmp_path / "jobs.html").write_text("".join(cards))
    assert crawled(teach(tmp_path / "jobs.html", jobs[0])) == jobs


def test_a_search_with_one_result_can_be_called_a_list(shop, url, crawled):
    async def taught():
        async with Session(Entry(sources=(url,))) as session:
            course = replace(build_training_set(shop.truth("title", "price", "isbn")), pages_are="results")
            return await SiteLearner(session).teach(course)

    everything, shop.books = shop.books, shop.books[:1]
    wrapper = Wrapper(asyncio.run(taught()).blueprint)
    shop.books = everything
    assert crawled(wrapper) == shop.truth("title", "price", "isbn")


@pytest.mark.parametrize("names", ["name", "name hours"])
def test_a_results_inner_list_may_have_a_fanout_of_its_own(crawled, names):
    def branch(number):
        return {"name": f"Branch {number}", "hours": f"{number % 4 + 6} to {number + 12}"}

    def app(ask):
        if ask.path.startswith("/branch/"):
            one = branch(int(ask.path.split("/")[2]))
            return f'<h1>{one["name"]}</h1><p>Open <span class="hours">{one["hours"]}</span></p>'
        rows = (
            f'<div class="bank"><h2>{bank}</h2><ul>'
            + "".join(f'<li><a href="/branch/{number}">Branch {number}</a></li>' for number in numbers)
            + "</ul></div>"
            for bank, numbers in banks.items()
        )
        return f"<h1>Banks</h1>{''.join(rows)}" if ask.path == "/" else None

    banks = {"Alder Bank": [1, 2], "Birch Trust": [3], "Cedar Savings": [], "Elm Mutual": [4, 5, 6], "Fir & Co": [7, 8]}
    truth = [
        {"bank": bank, "branches": [{name: branch(number)[name] for name in names.split()} for number in numbers]}
        for bank, numbers in banks.items()
    ]
    with serving(app) as server:
        records = crawled(teach(server.url, truth[0]))
    for item in (item for record in records for item in record["branches"]):
        item.pop("_url", None)
    assert records == truth


@pytest.mark.parametrize("twin", [3, 9])
def test_an_absent_value_is_not_pinned_on_another_record_with_the_same_title(shop, url, crawled, twin):
    shop.books[twin]["title"] = shop.books[1]["title"]
    truth = shop.truth("title", "price")
    assert truth[twin]["price"] is None
    with pytest.raises(PageletError, match="2 records have title="):
        teach(url, [truth[0], truth[twin]])
    assert crawled(teach(url, [truth[0], truth[twin] | {"_near": f"over {twin + 21} summers"}])) == truth
    assert crawled(teach(url, [truth[0], truth[twin] | {"price": {"not": "Sold out"}}])) == truth
