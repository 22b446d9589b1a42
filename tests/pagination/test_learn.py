import msgspec
import pytest

from pagelet import Page, PageletError
from pagelet.pagination import next_link, next_request
from pagelet.pagination.learn import learn_pager, pager_for_control, possible_pagers
from pagelet.wrapper.catalog import Pager

LIST = "http://shop.test/list"
NUMBERS = '<b>1</b> <a href="?page=2">2</a> <a href="?page=3">3</a>'
NEXT = '<a href="?page=2">Next</a>'


def page(pager, query="", aside=""):
    return Page(f'<aside>{aside}</aside><ul><li>One<li>Two</ul><div class="wide pages">{pager}</div>', LIST + query)


@pytest.mark.parametrize(
    ("pager", "described"),
    [
        (f"{NEXT} {NUMBERS}", "LeftChain, follows 'next'"),
        (f"{NUMBERS} {NEXT}", "RightChain, follows 'next'"),
        (NUMBERS, "follows page numbers"),
    ],
)
def test_the_side_of_next_and_the_block_are_learned(pager, described):
    assert learn_pager([page(pager)]).describe() == f'{described} in Each(<div class~="pages">)'


def test_another_pager_does_not_mislead_on_the_last_page():
    reviews = '<div class="pager"><a rel="next" href="?review_page=2">Next page</a></div>'
    last = page('<a href="?page=1">1</a> <a href="?page=2">2</a> <b>3</b>', "?page=3", reviews)
    assert next_link(last) == f"{LIST}?review_page=2"
    assert next_request(learn_pager([page(NUMBERS + NEXT)]), last) is None


def test_a_record_called_next_does_not_stand_in_for_a_missing_pager():
    pager = learn_pager([Page('<p><a href="?after=k9">Next page</a></p>', LIST)])
    assert next_request(pager, Page('<p><a href="/books/7">Next page</a></p>', f"{LIST}?after=k9")) is None


def test_a_renamed_block_is_found_again():
    renamed = Page(f'<nav class="x1">{NUMBERS}{NEXT}</nav>', LIST)
    assert next_request(learn_pager([page(NUMBERS + NEXT)]), renamed).url == f"{LIST}?page=2"


def test_a_search_taught_on_one_page_follows_a_pager_that_appears_later():
    assert next_request(learn_pager([page("")]), page(NUMBERS)).url == f"{LIST}?page=2"


@pytest.mark.parametrize(
    ("queries", "third"),
    [(("?q=a+b", "?q=a+b&page=2"), "?q=a+b&page=3"), (("?offset=0&n=25", "?offset=25&n=25"), "?offset=50&n=25")],
)
def test_two_addresses_teach_a_parameter(queries, third):
    pages = [page("", query) for query in queries]
    pager = learn_pager(pages)
    assert [next_request(pager, one).url for one in pages] == [pages[1].url, LIST + third]


def test_two_searches_are_not_a_chain():
    assert learn_pager([page("", "?q=a&page=1"), page("", "?q=b&page=2")]) == Pager()


def test_a_pager_survives_storage():
    pager = learn_pager([page(NUMBERS + NEXT)])
    assert msgspec.json.decode(msgspec.json.encode(pager), type=Pager) == pager


def pointed(first, text):
    return pager_for_control(first, first.data.rindex(b"<a", 0, first.data.index(text.encode())))


def test_a_pointed_link_is_followed_whatever_it_says():
    decoy = '<a rel="next" href="/news?page=2">Next page</a>'
    pager = pointed(page('<a href="?k=a1">back</a> <a href="?k=c3">onward</a>', aside=decoy), "onward")
    assert next_request(pager, page('<a href="?k=d4">onward</a>', "?k=c3", decoy)).url == f"{LIST}?k=d4"
    assert next_request(pager, page('<a href="?k=c3">back</a>', "?k=d4", decoy)) is None


def test_a_pointed_icon_is_told_from_its_neighbour():
    icons = '<a class="l" href="?k={}"><img src="a.png"></a><a class="r" href="?k={}"><img src="b.png"></a>'
    pager = pointed(page(icons.format("a", "c"), "?k=b"), "b.png")
    assert next_request(pager, page(icons.format("b", "d"), "?k=c")).url == f"{LIST}?k=d"


def test_a_pointed_number_stands_for_the_one_after_the_current():
    decoy = '<div class="pager"><b>1</b> <a rel="next" href="?review_page=2">Next page</a></div>'
    pager = pointed(page('<b>1</b> <a href="?k=two">2</a> <a href="?k=three">3</a>', aside=decoy), "?k=two")
    second = page('<a href="?k=one">1</a> <b>2</b> <a href="?k=three">3</a>', "?k=two", decoy)
    assert next_request(pager, second).url == f"{LIST}?k=three"


def test_pointing_at_what_was_found_anyway_changes_nothing():
    assert pointed(page(NUMBERS + NEXT), "Next") == learn_pager([page(NUMBERS + NEXT)])


@pytest.mark.parametrize("link", ['<a href="?page=1">this</a>', '<a href="#" onclick="go()">this</a>'])
def test_a_link_that_does_not_lead_on_cannot_be_pointed_at(link):
    with pytest.raises(PageletError, match="Point at"):
        pointed(page(link, "?page=2"), "this")


@pytest.mark.parametrize(
    ("link", "is_tried"),
    [
        ('<a href="?shelf=3&b=k9">More</a>', True),
        ('<a href="?shelf=4">More</a>', False),
        ('<a href="?news=all">More</a>', False),
        ('<a href="?shelf=3&action=logout">→</a>', False),
        ('<a href="?shelf=3&archive=1" data-method="post">→</a>', False),
        ('<a href="?shelf=3&part=lamps">Lamps <i class="icon-chevron-right"></i></a>', False),
        ("".join(f'<a href="?shelf=3&item={number}">More</a>' for number in range(9)), False),
    ],
)
def test_a_link_to_another_list_or_a_record_is_not_tried_as_next(link, is_tried):
    assert any(possible_pagers(Page(f"<p>{link}</p>", "http://shop.test/?shelf=3"))) == is_tried
