"""Pages that each show one record."""

import json

import pytest
from support.results import CARS, page

import pagelet


def taught(bodies, *examples, **options):
    """What a wrapper reads from each page, when the first pages are its examples and the rest are unlabelled."""
    pages = [page(body) for body in bodies]
    wrapper = pagelet.learn(list(zip(pages, examples, strict=False)), pages[len(examples) :], **options)
    return [(wrapper.extract(one) or [{}])[0] for one in pages]


def values(bodies, *examples, **options):
    return [record.get("value") for record in taught(bodies, *({"value": one} for one in examples), **options)]


def table(**rows):
    return f"<table>{''.join(f'<tr><th>{name}:</th><td>{value}</td></tr>' for name, value in rows.items())}</table>"


@pytest.mark.parametrize(
    "markup, typed, read",
    [
        ("21,50&nbsp;€", "21,50 €", "21,50 €"),
        ("The &quot;Mini&quot;", 'The "Mini"', 'The "Mini"'),
        ("The “Mini”", 'the "mini"', "The “Mini”"),
        ("$46.920", "$46.920", "$46.920"),
        ("[Info]", "[Info]", "[Info]"),
        ("1,250", 1250, "1,250"),
        ("19.90", 19.9, "19.90"),
        ("Wireless <b>Acme</b> Mouse", "Wireless Acme Mouse", "Wireless Acme Mouse"),
        ("<span>N</span>o one", "No one", "No one"),
        ("<h3>a</h3><p>b</p>", "a b", "a b"),
    ],
)
def test_an_example_matches_as_a_reader_would(markup, typed, read):
    assert values([f'<div class="it">{markup}</div>', '<div class="it">Other</div>'], typed) == [read, "Other"]


def test_an_absent_example_names_the_field_and_the_nearest_text():
    with pytest.raises(pagelet.PageletError, match=r"value='Ford F530'.*nearest text is 'Ford F350'"):
        values(["<h1>Ford F350</h1>"], "Ford F530")


def test_each_value_follows_its_label():
    bodies = [
        table(Make="Ford", Colour="Red", Trim="Lariat"),
        table(Make="Saab", Trim="Aero"),
        table(Trim="Sport", Colour="Blue", Make="Audi"),
        table(Make="Kia", Owner="Ann", Doors="Five", Colour="Green", Trim="Base"),
    ]
    assert values(bodies, "Red") == ["Red", None, "Blue", "Green"]


def test_a_label_is_followed_with_no_unlabelled_page():
    wrapper = pagelet.learn([(page(table(Make="Ford", Colour="Red", Trim="Lariat")), {"make": "Ford", "paint": "Red"})])
    assert wrapper.extract(page(table(Trim="Aero", Make="Saab"))) == [{"make": "Saab", "paint": None}]


def test_an_empty_cell_does_not_give_the_next_label():
    row = '<table><tr><th id="k">Keywords:</th><td headers="k">{}</td><th>Cc:</th><td></td></tr></table>'
    bodies = [row.format(" <a>red</a> <a>fast</a> "), row.format(""), row.format("<a>old</a>")]
    assert values(bodies, "red fast") == ["red fast", None, "old"]


def test_a_label_may_be_singular_or_plural():
    bodies = [
        table(Make="Ford", Owners="<a>Ann</a>, <a>Bo</a>", Town="<a>Lynn</a>"),
        table(Owner="<a>Cy</a>", Make="Saab", Town="<a>Ayer</a>"),
        table(Make="Kia", Town="<a>Avon</a>"),
        table(Town="<a>Hull</a>", Owners="<a>Di</a>, <a>Ed</a>, <a>Flo</a>"),
    ]
    assert values(bodies, ["Ann", "Bo"]) == [["Ann", "Bo"], ["Cy"], None, ["Di", "Ed", "Flo"]]


def test_a_value_is_cut_from_its_sentence():
    bodies = [f"<p>Listed in {town} for {price} (or best offer)</p>" for _, price, town in CARS]
    assert taught(bodies, {"town": "Boston", "price": "$36,999"}) == [
        {"town": town, "price": price} for _, price, town in CARS
    ]


def test_the_record_wins_over_cards_that_mimic_it():
    def body(number):
        others = "".join(f'<div><h3>{car[0]}</h3><b class="price">{car[1]}</b></div>' for car in CARS[: number % 3 + 1])
        title, price, _ = CARS[number]
        return f'<aside>{others}</aside><article><h1>{title}</h1><b class="price">{price}</b></article>'

    found = taught(map(body, range(7)), {"title": "Ford F350", "price": "$36,999"})
    assert found == [{"title": title, "price": price} for title, price, _ in CARS]


@pytest.mark.parametrize(
    "hidden",
    [
        lambda sku: f'<meta itemprop="sku" content="{sku}"><meta itemprop="brand" content="Acme">',
        lambda sku: (
            f'<script type="application/ld+json">{json.dumps({"@type": "Car", "offers": [{"sku": sku}]})}</script>'
        ),
        lambda sku: f"<script>var n = 1; window.state = {json.dumps({'page': 3, 'car': {'sku': sku}})};</script>",
        lambda sku: f"<script>track('sku', '{sku}', true)</script>",
    ],
)
def test_what_a_page_hides_is_learned_from_there(hidden):
    skus = ["AB-1001", "ZX-77", "QQ-314"]
    assert values([f"<h1>Car</h1>{hidden(sku)}" for sku in skus], skus[0]) == skus


@pytest.mark.parametrize("typed", [["Ann", "Bo"], ["Ann", "Bo", "Cy", "Di"]])
def test_a_list_example_may_leave_values_out_and_is_then_shown_in_full(typed):
    crews = [["Ann", "Bo", "Cy", "Bo", "Di"], ["Ed", "Flo", "Gus"], ["Hal"], ["Ida", "Jo", "Kit", "Lu"]]
    pages = [page("<ul>" + "".join(f'<li class="part">{name}</li>' for name in crew) + "</ul>") for crew in crews]
    wrapper = pagelet.learn([(pages[0], {"crew": typed})], pages)
    assert [wrapper.extract(one)[0]["crew"] for one in pages] == crews
    assert wrapper.doubts[0].readings == (crews[0], typed)


def test_a_wildcard_of_ones_own_finds_the_value():
    texts = ["Sold as AB12CDE in May", "Plate XY99ZZZ, no rust", "New tyres on KL55MNO"]
    found = values([f"<p>{text}</p>" for text in texts], "AB12CDE", wildcards={"Plate": r"[A-Z]{2}\d\d[A-Z]{3}"})
    assert found == ["AB12CDE", "XY99ZZZ", "KL55MNO"]


PRICES = [f'<p class="list">${listed}</p><p class="ours">${ours}</p>' for listed, ours in [(9, 9), (30, 25), (14, 12)]]


@pytest.mark.parametrize("wrong, expected", [("$30", ["$9", "$25", "$12"]), ("$25", ["$9", "$30", "$14"])])
def test_a_wrong_value_is_a_negative_example(wrong, expected):
    assert values(PRICES, "$9", pagelet.Not(wrong)) == expected


@pytest.mark.parametrize("column", [0, 1])
def test_rules_that_disagree_raise_a_doubt_and_its_answer_settles_it(column):
    pages = [page(body) for body in PRICES]
    truth = dict(zip(pages, [("$9", "$9"), ("$30", "$25"), ("$14", "$12")], strict=True))
    lessons = [(pages[0], {"value": "$9"})]
    doubt = pagelet.learn(lessons, pages).doubts[0]
    assert set(doubt.readings[:2]) == set(truth[doubt.page])
    wrapper = pagelet.learn([*lessons, (doubt.page, doubt.answer(truth[doubt.page][column]))], pages)
    assert [wrapper.extract(one)[0]["value"] for one in pages] == [truth[one][column] for one in pages]
    assert not wrapper.doubts


def test_examples_that_contradict_each_other_are_refused():
    with pytest.raises(pagelet.PageletError, match="examples of 'value' disagree"):
        values(["<h1>Ford</h1>", "<h1>Ford</h1>"], "Ford", None)


def test_a_mark_picks_one_of_equal_texts():
    pages = [page(body) for body in PRICES]
    mark = pagelet.Mark("$9", at=pages[0].data.rindex(b"$9"))
    assert pagelet.learn([(pages[0], {"price": mark})]).extract(pages[1]) == [{"price": "$25"}]


def test_all_that_a_label_heads_is_its_value():
    section = '<h2>Usage</h2><div class="body">{}</div><h2>Notes</h2><div class="body">None</div>'
    block = '<div class="verse"><pre class="content">{}</pre></div>'
    wrapper = pagelet.learn([(page(section.format(block.format("git rm"))), {"usage": "git rm"})])
    assert wrapper.extract(page(section.format(block.format("SSH:") + block.format("git cvs")))) == [
        {"usage": "SSH: git cvs"}
    ]


def test_a_missing_number_lets_no_text_move_up():
    facts = [(None if number in (2, 5) else price, town) for number, (_, price, town) in enumerate(CARS * 2)]
    box = '<div class="box"><h2>Facts</h2>{}<p>{}</p></div><div class="box"><h2>Code</h2><p>AB-10{}</p></div>'
    bodies = [box.format(f"<p>{price}</p>" if price else "", town, n) for n, (price, town) in enumerate(facts)]
    found = taught(bodies, {"price": "$36,999", "town": "Boston"})
    assert found == [{"price": price, "town": town} for price, town in facts]


def test_a_value_that_breaks_its_fields_pattern_is_doubted_until_it_is_confirmed():
    texts = ["No. 272", "No. 14", "No. 733 (repealed)", "No. 502", "No. 9"]
    pages = [page(table(Case=text)) for text in texts]
    (doubt,) = pagelet.learn([(pages[0], {"value": texts[0]})], pages[1:]).doubts
    assert doubt.page is pages[2] and doubt.readings[0] == texts[2]
    assert not pagelet.learn([(pages[n], {"value": texts[n]}) for n in (0, 2)], pages).doubts


def test_one_of_several_labels_in_a_text_finds_its_value():
    lines = ["Район: Север | Этаж: 3", "Район: Юг | Этаж: 12", "Район: Центр | Лифт: 2 | Этаж: 7", "Лифт: 1"]
    assert values([f"<p>{line}</p>" for line in lines], "3") == ["3", "12", "7", None]


def test_a_masked_address_may_be_given_as_its_placeholder():
    code = bytes([9, *(byte ^ 9 for byte in b"Tea@Noon")]).hex()
    body = f'<h1><a data-cfemail="{code}">[email&#160;protected]</a> Tray</h1>'
    assert values([body, "<h1>Jug</h1>"], "[email protected] Tray") == ["Tea@Noon Tray", "Jug"]


def test_an_absent_value_is_not_taken_from_a_place_that_the_example_has_for_something_else():
    owner = '<div class="eigenaar"><a class="wie">{}</a></div>'
    log = '<ul class="log"><li><a class="wie">{}</a></li></ul>'
    people = [("Ann", "Bo"), ("Cy", "Di"), (None, "Ed"), ("Flo", "Gus"), (None, "Hal"), ("Ida", "Jo")]
    bodies = [(owner.format(name) if name else "") + log.format(other) for name, other in people]
    assert values(bodies, "Ann") == [name for name, _ in people]


def test_a_default_in_the_metadata_does_not_fill_a_gap():
    body = '<meta name="author" content="{}"><h1>Nr. {}</h1>{}'
    names = ["Anna Berg", "Carl Dahl", None, "Eva Falk", None]
    bodies = [
        body.format(name or "Dagens Blad", number, f'<p class="av">{name}</p>' if name else "")
        for number, name in enumerate(names)
    ]
    assert values(bodies, "Anna Berg") == names


def test_a_later_example_shows_what_to_cut_off():
    phones = ["02-555 01", "02-555 17", "02-555 23; 02-555 24", "02-555 31; 02-555 32; 02-555 33"]
    bodies = [f"<p><b>Tel.:</b> {phone}{' ~ prenota' * (number == 1)}</p>" for number, phone in enumerate(phones)]
    pages = [page(body) for body in bodies]
    lessons = [(pages[number], {"value": phones[number]}) for number in (0, 1)]
    wrapper = pagelet.learn(lessons, pages)
    assert [wrapper.extract(one) for one in pages] == [[{"value": phone}] for phone in phones]


def test_each_value_of_a_list_may_have_the_label_again():
    crews = [(["Ana", "Rui"], []), (["Eva"], ["Gil", "Ivo"]), (["Leo", "Mia", "Noé"], ["Rita"]), (["Sara"], ["Tó"])]
    row = "<li><b>{}:</b><a>{}</a></li>".format
    bodies = [
        f"<ul>{row('Direção', ours[0])}{''.join(row('Elenco', name) for name in others)}"
        f"{''.join(row('Direção', name) for name in ours[1:])}</ul>"
        for ours, others in crews
    ]
    assert values(bodies, crews[0][0], crews[1][0], crews[2][0]) == [ours for ours, _ in crews]


def test_a_gap_is_doubted_if_a_like_value_follows_another_label():
    other = {"Stav": "Nový", "Topení": "Plyn", "Výměra": "120 m²", "Patro": "Přízemí", "Výtah": "Ne"}
    rows = [{"Plocha": "54 m²"}, {"Stav": "Dobrý", "Plocha": "71 m²"}, other, {"Plocha": "38 m²", "Výtah": "Ano"}]
    pages = [page(table(Obec=town, **row)) for (_, _, town), row in zip(CARS, rows, strict=False)]
    lessons = [(pages[0], {"value": "54 m²"})]
    (doubt,) = pagelet.learn(lessons, pages).doubts
    assert doubt.page is pages[2] and doubt.readings == (None, "120 m²")
    wrapper = pagelet.learn([*lessons, (pages[2], doubt.answer("120 m²"))], pages)
    assert [wrapper.extract(one)[0]["value"] for one in pages] == ["54 m²", "71 m²", "120 m²", "38 m²"]


def test_an_answer_that_no_rule_gives_is_refused_and_not_asked_again():
    crews = [["Ann", "Bo", "Cy", "Di", "Ed"], ["Flo", "Gus"]]
    pages = [page("".join(f'<a class="part">{name}</a>' for name in crew)) for crew in crews]
    lessons = [(pages[0], {"crew": ["Ann", "Cy", "Di"]})]
    doubt = pagelet.learn(lessons, pages).doubts[0]
    with pytest.raises(pagelet.PageletError, match="no rule gives crew"):
        pagelet.learn([*lessons, (pages[0], doubt.answer(["Ann", "Cy", "Di"]))], pages)


def test_a_separator_before_a_label_may_be_absent():
    dates = ["16. 7. 2018", "3. 1. 2019", "26. 11. 2018", "9. 9. 2016"]
    bodies = [
        f"<p>{'<b>Urad</b> | ' * (n != 2)}Spremenjeno: <b>{date}</b> <b>PDF</b></p>" for n, date in enumerate(dates)
    ]
    assert values(bodies, dates[0]) == dates


def test_no_doubt_comes_from_a_rule_that_was_overruled():
    rows = [{"Owner": "<a>Ann</a>"}, {"Owners": "<a>Bo</a>"}, {"Owner": "<a>Cy</a>"}, {"Owner": "<a>Di</a>"}]
    pages = [page(table(**row, Code=f"A{number}")) for number, row in enumerate(rows)]
    wrapper = pagelet.learn([(pages[0], {"owner": "Ann"})], pages)
    assert wrapper.extract(pages[1]) == [{"owner": "Bo"}] and not wrapper.doubts


def test_a_rare_field_does_not_take_the_element_around_another_field():
    def item(number, title, price):
        offer = f'<span class="n">{number + 3} Stück</span><b>{price}</b>'
        inner = offer if number < 2 else f"<span><b>{price}</b> je Stück</span>"
        return f'<li><h3>{title}</h3><div class="kauf">{inner}</div></li>'

    shown = page(f"<ul>{''.join(item(number, *car[:2]) for number, car in enumerate(CARS * 2))}</ul>")
    examples = [{"title": CARS[n][0], "price": CARS[n][1], "size": f"{n + 3} Stück"} for n in (0, 1)]
    found = pagelet.learn([(shown, examples)]).extract(shown)
    assert [record["size"] for record in found] == ["3 Stück", "4 Stück", *[None] * 12]
