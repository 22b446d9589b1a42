"""Of the rules that fit every record seen, the learner picks one that also fits records that gain or lose a part."""

import pytest
from support.results import CARS, FIELDS, learned, listed, page, records

import pagelet
from pagelet.learning.cotesting import doubts
from pagelet.learning.learner import learn_catalog

TITLES = [f"{title} {trim}" for trim in ("Base", "Sport") for title, _, _ in CARS]
MANY = [(title, f"${9 + number},{100 + number}", CARS[number % 3][2]) for number, title in enumerate(TITLES)]


def shown(row, cars=MANY):
    return listed(f'<li class="car">{row.format(*car)}</li>' for car in cars)


def read_later(row, later_row, car=MANY[0]):
    """What a wrapper that was learned on `row` reads from a record that is written as `later_row`."""
    example = {name: value for at, (name, value) in enumerate(records(MANY)[1].items()) if f"{{{at}}}" in row}
    [record] = learned(shown(row), example).extract(shown(later_row, [car]))
    return tuple(record.get(name) for name in FIELDS)


@pytest.mark.parametrize(
    "common, price",
    [("bi", "{1}"), ("bi", '<i class="bi bi-tag"></i> {1}'), ("a b c", '<i class="a b c tag"></i> {1}')],
)
def test_an_absent_value_is_not_read_after_another_icon(common, price):
    row = f'<h2>{{0}}</h2><p><i class="{common} bi-geo"></i> {{2}}</p><p>{price}</p>'
    assert read_later(row, row.replace("bi-geo", "bi-star").replace("{2}", "Tested"))[2] is None


@pytest.mark.parametrize(
    "row, title",
    [
        ("<h2>{0} | {2}</h2><u>{1}</u>", "Ford | Lincoln"),
        ("<h2>{0}, {2}</h2><u>{1}</u>", "Ford, as new"),
        ("<h2>{0} ({1})</h2><u>{2}</u>", "Ford (red) F350"),
        ("<h2>{0} / {2} / {1}</h2>", "Ford / Lincoln"),
    ],
)
def test_free_text_may_hold_the_separator_before_a_recurring_or_patterned_part(row, title):
    car = (title, *MANY[0][1:])
    assert read_later(row, row, car) == car


def test_free_text_may_hold_the_separator_after_a_recurring_part():
    row, car = "<h2>{2} | {0}</h2><u>{1}</u>", ("Ford | Lincoln", *MANY[0][1:])
    assert read_later(row, row, car) == car


def test_a_comma_in_a_later_number_is_no_separator():
    row, cars = "<h2>{0}, {1}</h2>", [(title, f"${100 + number}", "") for number, title in enumerate(TITLES)]
    wrapper = learned(shown(row, cars), {"title": TITLES[1], "price": "$101"})
    assert wrapper.extract(shown(row, [("Ford", "$1,200", "")])) == [{"title": "Ford", "price": "$1,200"}]


@pytest.mark.parametrize(
    "link, title",
    [
        ('<a title="{0}">Ford F3&hellip;</a>', "Ford F350 Base"),
        ('<a title="{0}">Ford F3...</a>', "Ford F350 Base"),
        ('<a title="See more">{0}</a>', "Ford F350 Base"),
        ("<a>Wait for it...</a>", "Wait for it..."),
    ],
)
def test_a_text_that_is_cut_later_is_read_from_its_title_attribute(link, title):
    assert read_later('<h2><a title="{0}">{0}</a></h2><u>{1}</u>', f"<h2>{link}</h2><u>{{1}}</u>")[0] == title


@pytest.mark.parametrize("tag", ["b", "strong", "em", "span"])
@pytest.mark.parametrize("row", ["<a>{0}</a> <T>{1}</T>", "<p>{0}</p><p><T>{1}</T> net</p>", "{0} <T>{1}</T>"])
def test_a_highlighted_word_does_not_replace_a_value_with_the_same_tag(tag, row):
    row = row.replace("T>", f"{tag}>")
    assert read_later(row, row, (f"Ford <{tag}>F350</{tag}> Base", *MANY[0][1:]))[1] == MANY[0][1]


@pytest.mark.parametrize("box, own", [("d-flex", "fw-bold"), ("cost", "costNow"), ("price-box", "price-final")])
def test_a_number_is_read_from_its_own_element_when_its_box_gains_another(box, own):
    row = f'<h2>{{0}}</h2><div class="{box}">OLD<span class="{own}">{{1}}</span></div>'
    assert read_later(row.replace("OLD", ""), row.replace("OLD", '<span class="was">$50,000</span>'))[1] == MANY[0][1]


def test_a_class_that_an_old_price_shares_does_not_give_the_old_price():
    row = '<h2>{0}</h2><p class="regular"><span class="money">{1}</span></p>'
    sale = '<h2>{0}</h2><p class="was"><span class="money">$50,000</span></p><p class="now">{1}</p>'
    assert read_later(row, sale)[1] != "$50,000"


@pytest.mark.parametrize("frame", ["<header><ul>{}</ul></header>", '<div id="top"><div><ul>{}</ul></div></div>'])
def test_a_menu_of_like_items_is_no_part_of_the_list_but_a_record_with_no_price_is(frame):
    menu = frame.format("".join(f'<li><a href="/c/{word}">{word}</a></li>' for word in ("Vans", "Bikes", "Boats")))

    def with_menu(cars):
        prices = [price and f"<b>{price}</b>" for _, price, _ in cars]
        items = (f'<li><a href="/c/{at}">{car[0]}</a>{prices[at] or ""}</li>' for at, car in enumerate(cars))
        return page(f"{menu}<section><ul>{''.join(items)}</ul></section>")

    later = [*MANY[:3], ("Saab Aero", None, ""), *MANY[4:]]
    wrapper = pagelet.learn([(with_menu(MANY), [{"title": MANY[1][0], "price": MANY[1][1]}])])
    assert wrapper.extract(with_menu(later)) == [{"title": title, "price": price} for title, price, _ in later]


def test_a_time_is_not_read_from_a_list_of_other_articles_that_happens_to_show_it():
    def article(number):
        others = "".join(f'<div class="at">1{at}:0{number}</div><a>Story</a>' for at in range(10))
        byline = f'<div class="by">Desk<br>1{6 - number}:0{number} 0{number + 1}.03.2021 <a>Share</a></div>'
        return page(
            f'<div class="latest">{others}</div><h1>{TITLES[number]}</h1>{byline}', url=f"http://n.test/{number}"
        )

    example = {"time": "16:00", "date": "01.03.2021"}
    wrapper = pagelet.learn([(article(0), example)], unlabelled=[article(number) for number in (1, 2, 4, 5)])
    assert wrapper.extract(article(6)) == [{"time": "10:06", "date": "07.03.2021"}]


def test_a_last_item_with_no_link_and_a_number_among_words_raises_a_doubt():
    items = [f"<li><span>{title}</span><span>{town}</span></li>" for title, _, town in CARS]
    result_page = listed([*items, "<li><span>Sida</span><span>1</span></li>"])
    _, level = learn_catalog([(result_page, [{"title": CARS[0][0], "town": CARS[0][2]}])])
    assert [doubt.near.text for doubt in doubts(level) if doubt.field is None] == ["Sida"]
