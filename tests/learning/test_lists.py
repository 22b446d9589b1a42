"""Result pages, learned from one or two of their records."""

import random

import pytest
from support.results import CARS, card, cards, column, learned, listed, page, records

import pagelet

FIRST, SECOND = records()[:2]


def test_one_example_gives_every_record():
    shown = listed(cards())
    assert learned(shown, FIRST).extract(shown) == records()


def test_one_value_is_enough_and_no_other_link_becomes_a_record():
    shown = listed(card(*car, extra='<a href="/buy">Buy</a>') for car in CARS)
    assert column(learned(shown, {"title": "Ford F350"}), shown, "title") == [car[0] for car in CARS]


@pytest.mark.parametrize("seen_while_learning", [True, False])
def test_a_missing_price_is_null_and_nothing_moves(seen_while_learning):
    cars = [*CARS[:3], ("Saab Aero", None, "Quincy"), *CARS[4:]]
    wrapper = learned(listed(cards(cars if seen_while_learning else CARS)), FIRST)
    assert wrapper.extract(listed(cards(cars))) == records(cars)


def test_a_value_that_repeats_or_stands_elsewhere_is_read_from_its_record():
    cars = [(title, "$36,999" if number % 2 == 0 else price, town) for number, (title, price, town) in enumerate(CARS)]
    shown = page(f"<aside><b>Ford F350</b> from <i>$36,999</i></aside><ul>{''.join(cards(cars))}</ul>")
    assert learned(shown, FIRST).extract(shown) == records(cars)


@pytest.mark.parametrize("example", range(4))
def test_pinned_and_striped_rows_are_all_found_from_any(example):
    kinds = ["car pinned", "car odd", "car even featured", "car odd", "car even", "car odd", "car even"]
    shown = listed(card(*car, kind=kind) for car, kind in zip(CARS, kinds, strict=True))
    assert learned(shown, records()[example]).extract(shown) == records()


@pytest.mark.parametrize("seed", range(5))
def test_banners_that_the_examples_never_saw_are_no_records(seed):
    banners = ['<li class="ad"><a href="/loan"><img src="ad.png">Cheap loans</a></li>', "<li><h2>Insure it</h2></li>"]
    chance = random.Random(seed)
    later = listed(one + "".join(chance.choices(banners, k=chance.randint(0, 5))) for one in cards())
    assert learned(listed(cards()), FIRST, SECOND).extract(later) == records()


@pytest.mark.parametrize(
    "frame, row",
    [
        ("<table>{}</table>", '<tr><td class="name">{}</td><td>{}</td></tr><tr><td colspan="2">Seen in {}</td></tr>'),
        ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd><dd>{}</dd>"),
        ("<div>{}</div>", "<h3>{}</h3>{}<br><i>{}</i><hr>"),
        ("<table><tr><th>Car<th>Price<th>Town{}</table>", "<tr><td>{}<td>{}<td>{}"),
    ],
)
def test_records_with_no_element_or_no_end_tags(frame, row):
    shown = page(frame.format("".join(row.format(*car) for car in CARS)))
    assert learned(shown, FIRST, SECOND).extract(shown) == records()


def test_the_papers_example_2_needs_a_disjunction():
    """Two auctions have their bids in italics, and two in bold after a bold price."""
    rows = [
        "<li>Lamp <b>$10</b> <i>4</i></li>",
        "<li>Old clock <b>$25</b> <i>12</i></li>",
        "<li>Desk <b>$80</b><b>7</b></li>",
        "<li>Silver ring <b>$150</b><b>31</b></li>",
    ]
    examples = [{"price": price, "bids": bids} for price, bids in [("$10", 4), ("$25", 12), ("$80", 7), ("$150", 31)]]
    wrapper = learned(listed(rows), *examples)
    later = listed(["<li>Vase <b>$5</b><b>2</b></li>", "<li>Rug <b>$60</b> <i>9</i></li>"])
    assert wrapper.extract(later) == [{"price": "$5", "bids": "2"}, {"price": "$60", "bids": "9"}]


def test_a_field_that_two_layouts_show_differently_gets_a_rule_for_each():
    def row(number, title, price):
        if number % 2:
            return f"<li><h2>{title}</h2><p>Was $99,000</p><em>{price}</em><p>Call</p></li>"
        return f'<li><h2>{title}</h2><span class="price">{price}</span></li>'

    shown = listed(row(number, title, price) for number, (title, price, _) in enumerate(CARS))
    wrapper = learned(shown, *({"title": title, "price": price} for title, price, _ in CARS[:2]))
    assert column(wrapper, shown, "price") == [car[1] for car in CARS]


@pytest.mark.parametrize(
    "written",
    [
        lambda tags: "".join(f'<a class="tag" href="/t/{tag}">{tag}</a>' for tag in tags),
        lambda tags: f'<p class="tags">{", ".join(tags)}</p>',
        lambda tags: f'<p class="tags">{"<br>".join(tags)}</p>',
    ],
)
def test_an_inner_list_has_its_own_length(written):
    words = ["diesel", "manual", "leather", "towbar", "sunroof", "alloys", "heated"]
    tags = [words[:count] for count in (2, 0, 1, 7, 3, 0, 2)]
    shown = listed(card(*car, extra=written(own)) for car, own in zip(CARS, tags, strict=True))
    assert column(learned(shown, {**FIRST, "tags": tags[0]}), shown, "tags") == tags


def test_lists_of_records_nest():
    bids = [
        [{"by": f"{name}{row}", "sum": f"{row}{len(name)}0 €"} for name in ("ann", "bertie", "carl")[: (row + 2) % 4]]
        for row in range(7)
    ]
    tables = ["".join(f'<p class="bid"><b>{bid["by"]}</b><u>{bid["sum"]}</u></p>' for bid in own) for own in bids]
    shown = listed(card(*car, extra=f"<div>{table}</div>") for car, table in zip(CARS, tables, strict=True))
    assert column(learned(shown, {**FIRST, "bids": bids[0]}), shown, "bids") == bids


@pytest.mark.parametrize(
    "base, expected",
    [("http://cdn.test/a/", "http://cdn.test/a/{}.html"), ("/stock/", "http://cars.test/stock/{}.html")],
)
def test_links_follow_the_base(base, expected):
    shown = listed(
        (f'<li><a href="{town}.html">{title}</a></li>' for title, _, town in CARS), head=f'<base href="{base}">'
    )
    wrapper = learned(shown, {"title": "Ford F350", "link": "Boston.html"})
    assert column(wrapper, shown, "link") == [expected.format(car[2]) for car in CARS]


def test_an_address_that_is_shown_as_text_stays_as_typed():
    shown = listed(f'<li><a href="/in/{town}">{title}</a><small>/in/{town}</small></li>' for title, _, town in CARS)
    assert column(learned(shown, {"title": "Ford F350", "path": "/in/Boston"}), shown, "path")[1] == "/in/Salem"


@pytest.mark.parametrize("example", [0, 5])
@pytest.mark.parametrize("late", ["data-src", "data-original"])
def test_images_that_load_late_give_their_real_address(example, late):
    images = [f'<img src="/{n}.jpg">' if n < 2 else f'<img src="/blank.gif" {late}="/{n}.jpg">' for n in range(7)]
    shown = listed(card(*car, extra=image) for car, image in zip(CARS, images, strict=True))
    wrapper = learned(shown, {**records()[example], "image": f"/{example}.jpg"})
    assert column(wrapper, shown, "image") == [f"http://cars.test/{n}.jpg" for n in range(7)]


def test_badges_and_old_prices_stay_out_of_the_values():
    rows = cards()
    for number in (2, 5):
        title, price, town = CARS[number]
        rows[number] = card(f'<span class="flag">Just in</span>{title}', f"{price} <del>$99,000</del>", town)
    assert learned(listed(rows), FIRST).extract(listed(rows)) == records()


def test_a_highlighted_word_of_the_query_stays_in():
    cars = [*CARS, ("Volvo Amazon", "$5", "Lynn"), ("Volvo Duett", "$6", "Ayer")]
    shown = listed(
        (one.replace(">Volvo", '><span class="hit">Volvo</span>') for one in cards(cars)),
        url="http://cars.test/?q=volvo",
    )
    assert learned(shown, FIRST).extract(shown) == records(cars)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis", "windows-1252"])
def test_one_wrapper_reads_every_encoding(encoding):
    cars = [(f"{title} §±", price, town) for title, price, town in CARS]
    wrapper = learned(listed(cards(cars)), records(cars)[0])
    assert wrapper.extract(listed(cards(cars), encoding=encoding)) == records(cars)


def test_a_search_with_no_result_or_one():
    wrapper = learned(listed(cards()), FIRST)
    assert wrapper.extract(page("<p>Nothing found. <a href='/'>Search again</a></p>")) == []
    assert wrapper.extract(listed(cards()[3:4])) == records()[3:4]


def test_a_rejected_row_is_dropped_with_its_kind():
    advert = card("Lease a Kia", "$199", "Anywhere", extra='<small class="paid">Sponsored</small>')
    rows = cards()
    shown = listed([*rows[:2], advert, *rows[2:], advert.replace("Kia", "Fiat")])
    assert learned(shown, FIRST, {"title": "Lease a Kia", "_not": True}).extract(shown) == records()


def test_a_field_is_added_without_teaching_the_rest_again():
    shown = listed(cards())
    first = learned(shown, {"title": "Ford F350", "price": "$36,999"})
    assert pagelet.learn([(shown, [{"town": "Salem"}])], base=first).extract(shown) == records()


def test_values_of_two_records_are_refused_as_one():
    shown = listed(cards())
    with pytest.raises(pagelet.PageletError, match="belong together"):
        learned(shown, {"title": "Ford F350", "price": "$21,500"})


def test_a_plain_list_raises_no_doubt():
    cars = [*CARS[:3], ("Saab Aero", None, "Quincy"), *CARS[4:]]
    assert list(learned(listed(cards(cars)), FIRST).doubts) == []


def test_two_fields_with_equal_examples_read_two_places():
    counts = [(0, 0), (3, 41), (1, 17), (0, 5), (8, 90), (2, 2), (4, 33)]
    shown = listed(
        card(*car, extra=f"<u>{one}</u><u>{other}</u>") for car, (one, other) in zip(CARS, counts, strict=True)
    )
    found = learned(shown, {**FIRST, "bids": 0, "views": 0}).extract(shown)
    assert [(int(record["bids"]), int(record["views"])) for record in found] == counts


def test_an_optional_field_does_not_take_its_neighbours_value():
    old = ["$40,000", None, None, "$13,000", None, None, None]
    prices = [
        f'<b class="sum">{car[1]}</b>' + (f'<s><b class="sum">{was}</b></s>' if was else "")
        for car, was in zip(CARS, old, strict=True)
    ]
    shown = listed(f"<li><h2>{car[0]}</h2>{price}</li>" for car, price in zip(CARS, prices, strict=True))
    assert column(learned(shown, {"title": "Ford F350", "price": "$36,999", "was": "$40,000"}), shown, "was") == old


def test_a_search_with_one_result_teaches_the_list():
    wrapper = learned(page(f'<div id="content"><ul>{cards()[0]}</ul></div>'), FIRST)
    assert wrapper.extract(page(f'<div id="content"><ul>{"".join(cards())}</ul></div>')) == records()


def test_a_heading_row_of_ordinary_cells_is_no_record():
    rows = "".join(
        f'<tr><td><a href="/{town}">{title}</a></td><td>{price}</td><td>{town}</td></tr>' for title, price, town in CARS
    )
    shown = page(f"<table><tr><td>Car</td><td>Price</td><td>Town</td></tr>{rows}</table>")
    assert learned(shown, FIRST).extract(shown) == records()


def test_a_later_round_on_an_empty_search_keeps_the_wrapper():
    first = learned(listed(cards()), FIRST)
    assert pagelet.learn([(page("<p>Nothing found</p>"), [])], base=first).extract(listed(cards())) == records()


def test_a_name_is_found_when_another_page_dresses_it_otherwise():
    def sellers(dress):
        names = [f"{first} {last}" for first in ("Ann", "Bo", "Cy", "Di") for last in ("Lee", "Park", "Roy")]
        return names, listed(
            f'<li><h2>Lot {n}</h2><p class="by">{dress.format(name)}</p></li>' for n, name in enumerate(names)
        )

    names, first = sellers('<span class="seller">{}</span>')
    wrapper = learned(first, {"title": "Lot 0", "seller": "Ann Lee"})
    assert column(wrapper, sellers('<a href="/shop">{}</a>')[1], "seller") == names


def test_the_search_word_is_no_landmark():
    def found(word):
        row = (
            '<tr><td>{1}</td><td><b><a href="/a">{0}</a></b><br>A <strong>'
            + word
            + '</strong> to see<br><a href="/b">In {2}</a></td></tr>'
        )
        return page(f"<table>{''.join(row.format(*car) for car in CARS)}</table>", url=f"http://cars.test/?q={word}")

    wrapper = learned(found("bargain"), {"title": "Ford F350", "town": "In Boston"})
    assert "bargain" not in str(wrapper)
    assert column(wrapper, found("wreck"), "town") == [f"In {car[2]}" for car in CARS]


def test_a_list_with_no_classes_is_not_found_by_its_own_records():
    def shown(cars):
        rows = "".join("<div><h3>{}</h3><b>{}</b><p>{}</p></div>".format(*car) for car in cars)
        return page(f'<div>{rows}</div><a href="/more">Next</a>')

    assert learned(shown(CARS[:5]), records()[2]).extract(shown(CARS[5:])) == records()[5:]


def test_a_badge_before_a_value_is_not_its_label():
    notes = ["Top seller", "Top seller", "Last one", "Top seller", "Last one", "Last one", "Last one"]
    extras = [
        f'<p><u>{note}</u><span class="ship">Ships to {car[2]}</span></p>'
        for note, car in zip(notes, CARS, strict=True)
    ]
    shown = listed(card(*car, extra=extra) for car, extra in zip(CARS, extras, strict=True))
    found = column(learned(shown, {"title": "Ford F350", "post": "Ships to Boston"}), shown, "post")
    assert found == [f"Ships to {car[2]}" for car in CARS]


def test_a_badge_that_some_records_have_is_a_field():
    badges = ["Checked", None, "Checked", "Checked", None, "Checked", "Checked"]
    extras = [(f'<span class="ok">{badge}</span>' if badge else "") + "<span>Report</span>" for badge in badges]
    shown = listed(card(*car, extra=extra) for car, extra in zip(CARS, extras, strict=True))
    assert column(learned(shown, {**FIRST, "badge": "Checked"}), shown, "badge") == badges


def test_a_doubted_record_can_be_rejected():
    rows = [f"<li><h2>{title}</h2><u>$9</u><b>$9</b></li>" for title, _, _ in CARS]
    shown = listed([*rows, '<li><h2>Lease a Kia</h2><u>$1</u><b>$2</b><small class="paid">Ad</small></li>'])
    lessons = [(shown, [{"title": "Ford F350", "price": "$9"}])]
    doubt = pagelet.learn(lessons).doubts[0]
    wrapper = pagelet.learn([*lessons, (shown, doubt.rejection())])
    assert column(wrapper, shown, "title") == [car[0] for car in CARS]


def test_a_stray_heading_end_tag_does_not_end_a_record():
    rows = (f"<li><h3>{title}</h3></h3><b>{price}</b><i>{town}</i></li>" for title, price, town in CARS)
    shown = page(f"<ol>{''.join(rows)}</ol>")
    assert learned(shown, FIRST).extract(shown) == records()


def test_a_list_too_long_to_score_whole_keeps_both_of_its_stripes():
    rows = (f'<tr class="zeile{n % 2 or ""}"><td>Anfrage {n}</td><td>18/{n}</td></tr>' for n in range(400))
    shown = page(f"<table>{''.join(rows)}</table>")
    assert len(learned(shown, {"title": "Anfrage 0", "number": "18/0"}).extract(shown)) == 400


def test_a_first_record_with_markup_of_its_own_stands_for_the_rest():
    names = ["<span style='color:red'><strong><em>Ford F350</em></strong></span>", *(car[0] for car in CARS[1:])]
    rows = (
        f'<tr><td class="celda"><a href="/u/{n}">{name}</a></td><td class="celda">{car[1]}</td></tr>'
        for n, (name, car) in enumerate(zip(names, CARS, strict=True))
    )
    shown = page(f"<table>{''.join(rows)}</table>")
    wrapper = learned(shown, {"title": CARS[0][0], "price": CARS[0][1]})
    assert column(wrapper, shown, "title") == [car[0] for car in CARS]


def test_a_value_is_found_by_the_caption_below_it():
    def fact(value, caption):
        return f'<div class="fait"><div class="haut">{value}</div><div class="bas">{caption}</div></div>'

    def facts(n):
        return fact(n + 20, "Étage") * (n % 2) + fact(n + 2, "Pièces") + fact(n + 40, "Lots") * (n % 3 == 1)

    shown = listed(card(*car, extra=facts(n)) for n, car in enumerate(CARS))
    wrapper = learned(shown, {**FIRST, "rooms": "2"})
    assert list(map(int, column(wrapper, shown, "rooms"))) == list(range(2, len(CARS) + 2))


def test_an_item_that_lacks_most_fields_at_the_end_is_dropped_and_doubted():
    row = '<p class="t"><a href="/{0}">{1}</a> <b>{2}</b> <i>{3}</i></p>'.format
    more = '<p class="t"><a href="/alle">Alle tonen</a> <b></b><i></i></p>'
    shown = page(f"<div>{''.join(row(n, *car) for n, car in enumerate(CARS))}{more}</div>")
    wrapper = learned(shown, FIRST)
    assert wrapper.extract(shown) == records()
    assert [(doubt.near.text, doubt.readings) for doubt in wrapper.doubts] == [("Alle tonen", ("no", "yes"))]


@pytest.mark.parametrize("last", [("Totaal", "$912,300", ""), ("Terug", "Verder", "Einde")])
def test_a_last_row_with_no_link_and_an_odd_field_is_doubted(last):
    shown = page("<table>{}</table>".format("".join("<tr><td>{}<td>{}<td>{}".format(*car) for car in (*CARS, last))))
    assert [doubt.readings for doubt in learned(shown, FIRST).doubts if doubt.field is None] == [("yes", "no")]


def test_two_parts_of_a_record_with_one_link_are_not_two_records():
    item = '<li><p class="rij"><a href="/{0}">{1}</a></p><p class="rij"><i><a href="/{0}">{3}</a></i></p></li>'
    shown = page("".join(item.format(n, *car) for n, car in enumerate(CARS)))
    wrapper = learned(shown, {"title": CARS[0][0], "link": "/0"})
    assert column(wrapper, shown, "title") == [car[0] for car in CARS]


def test_runs_of_siblings_are_found_in_every_column_of_the_page():
    items = ['<h2 class="kop">{}</h2><b>{}</b> <i>{}</i>'.format(*car) for car in CARS]
    shown = page(f'<div class="kolom">{"".join(items[:4])}</div><div class="kolom">{"".join(items[4:])}</div>')
    assert learned(shown, FIRST).extract(shown) == records()


def test_a_value_in_two_like_parts_is_read_whole():
    days = ["<span>3 mei</span>" + "<span> – 9 mei</span>" * (n % 2) for n in range(len(CARS))]
    shown = listed(card(*car, extra=f'<p class="open">{day}</p>') for car, day in zip(CARS, days, strict=True))
    wrapper = learned(shown, {**FIRST, "days": "3 mei"})
    assert column(wrapper, shown, "days")[:2] == ["3 mei", "3 mei – 9 mei"]
