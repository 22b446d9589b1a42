"""Values that are not simply an element's whole text, and neighbours that are easily taken for them."""

from decimal import Decimal

import pytest
from support.results import column, learned, listed, page

import pagelet

NAMES = ["Amsel", "Buchfink", "Dohle", "Elster", "Fasan", "Gimpel", "Habicht", "Kiebitz", "Lerche"]
TOWNS = ["Aarau", "Bad Ragaz", "Chur", "Davos Platz", "Emmen", "Flims", "Glarus", "Horw", "Ilanz"]
DATES = [f"{n + 3}. Mai 2024" for n in range(9)]


def birds(bodies):
    return listed(f"<li><h3>{name}</h3>{body}</li>" for name, body in zip(NAMES, bodies, strict=True))


def read(bodies, example, **options):
    shown = birds(bodies)
    return column(pagelet.learn([(shown, [{"name": NAMES[0], "value": example}])], **options), shown, "value")


def every_third(values, pattern):
    return [pattern.format(value, NAMES[-n]) if n % 3 == 2 else value for n, value in enumerate(values)]


@pytest.mark.parametrize(
    "hidden",
    [
        "<span hidden>{1}</span>{0}",
        '{0}<SPAN STYLE="DISPLAY: NONE"><span>{1}</span> {1}</SPAN>',
        '<span class="x sr-only">{1}</span>{0}',
        "<i class=d-none>{1}</i>{0}",
        "{0}<div style='visibility:hidden'><p>{1}<p>{1}</div>",
    ],
)
def test_hidden_text_is_left_out_of_pages_that_learning_never_saw(hidden):
    wrapper = learned(birds(f"<div>{town}</div>" for town in TOWNS), {"name": NAMES[0], "value": TOWNS[0]})
    assert column(wrapper, birds(f"<div>{town}</div>" for town in every_third(TOWNS, hidden)), "value") == TOWNS


@pytest.mark.parametrize("shown", ['class="hidden md:inline"', 'class="d-none d-lg-block"', 'style="overflow:hidden"'])
def test_text_that_only_seems_hidden_is_kept(shown):
    bodies = [f"<p>{town}</p>" for town in every_third(TOWNS, f"<span {shown}>{{0}}</span>")]
    assert read(bodies, TOWNS[0]) == TOWNS


def test_the_example_decides_whether_hidden_text_is_part_of_the_value():
    bodies = [f"<p>Near <span hidden>old </span>{town}</p>" for town in TOWNS]
    assert read(bodies, "Near Aarau") == [f"Near {town}" for town in TOWNS]
    assert read(bodies, "Near old Aarau") == [f"Near old {town}" for town in TOWNS]


@pytest.mark.parametrize(
    "pattern, typed",
    [
        ("£{}<sup>{}</sup>", "£1020"),
        ("£{}<sup>{}</sup>", "10.2"),
        ("{}<sup>{}</sup> €", "10,20 €"),
        ("{}<sup>{} €</sup>", "10.20"),
        ('<sup>$</sup><b>{}</b> <span class="price-cents">{}</span>', "$10.20"),
    ],
)
def test_raised_cents_are_a_fraction(pattern, typed):
    bodies = [f"<p>{pattern.format(10 + n * 7, 20 + n)}</p>" for n in range(9)]
    assert read(bodies, typed, types={"value": "price"}) == [Decimal(f"{10 + n * 7}.{20 + n}") for n in range(9)]


@pytest.mark.parametrize("digits", ["۰۱۲۳۴۵۶۷۸۹٬٫", "०१२३४५६७८९,.", "０１２３４５６７８９，．"])
def test_other_scripts_digits_are_typed_in_ascii_and_converted(digits):
    amounts = [Decimal("1250.50") + 311 * n for n in range(9)]
    bodies = [f"<p>\u2067{amount:,}\u2069</p>".translate(str.maketrans("0123456789,.", digits)) for amount in amounts]
    assert read(bodies, "1250.5", types={"value": "decimal"}) == amounts


@pytest.mark.parametrize(
    "pattern",
    [
        '<img src="/s.gif" srcset="/w_900,h_600/{0}.jpg 2x,/small/{0}.jpg">',
        '<picture><source data-srcset="/small/{0}.jpg 400w, /w_900,h_600/{0}.jpg 900w"><img src="/s.gif"></picture>',
        "<div style=\"background-image: url('/w_900,h_600/{0}.jpg')\"></div>",
        "<button onclick=\"window.open('/w_900,h_600/{0}.jpg', '_blank')\">Zoom</button>",
        "<a href=\"javascript:location.assign('/w_900,h_600/{0}.jpg')\">Zoom</a>",
    ],
)
def test_a_url_is_read_from_a_srcset_a_style_or_a_handler(pattern):
    urls = [f"http://cars.test/w_900,h_600/{n}.jpg" for n in range(9)]
    assert read(map(pattern.format, range(9)), urls[0]) == urls


def test_masked_email_addresses_are_restored_in_text_and_links():
    addresses = [f"{name.lower()}@vögel.example" for name in NAMES]
    codes = [bytes([7, *(byte ^ 7 for byte in address.encode())]).hex() for address in addresses]
    bodies = [
        f'<a href="/cdn-cgi/l/email-protection#{code}"><span data-cfemail="{code}">[email&#160;protected]</span></a>'
        for code in codes
    ]
    assert read(bodies, addresses[0]) == addresses
    assert read(bodies, f"mailto:{addresses[0]}")[1].startswith("mailto:buchfink@")


def test_a_number_that_also_ends_a_link_is_not_a_url():
    numbers = [str(40711 + 13 * n) for n in range(9)]
    assert read([f'<a href="{number}">Mehr</a>' for number in numbers], numbers[0]) == numbers


@pytest.mark.parametrize(
    "values, pattern",
    [
        (TOWNS, "{}<br>Siehe auch: {}"),
        (TOWNS, "{}<br/><b>関連：</b>{}"),
        (TOWNS, "{} <small>(bei {})</small>"),
        (DATES, "{}<br>nur mit {}"),
        (DATES, "{} <em>(nur mit {})</em>"),
        (DATES, "{} | <a href='/x'>{}</a>"),
        (DATES, "Date de début : {}"),
        (DATES, "<b>Дата:</b> {}"),
    ],
)
def test_an_addition_that_few_records_have_is_cut_off(values, pattern):
    assert read([f"<p>{value}</p>" for value in every_third(values, pattern)], values[0]) == values


@pytest.mark.parametrize("pattern", ["Teil zwei: {}", "{}<br>am See", "{} <b>Nord</b>", "{}, <a href='/x'>{}</a>"])
def test_free_text_keeps_its_further_words(pattern):
    found = read([f"<p>{value}</p>" for value in every_third(TOWNS, pattern)], TOWNS[0])
    assert TOWNS[2] in found[2] and found[2] != TOWNS[2]


@pytest.mark.parametrize("line", ["{}: {}<br>", "{}：{}<br>", "<b>{} :</b> {}<br>", "<div>{}: {}</div>"])
@pytest.mark.parametrize("name", ["Ort", "Tag", "Ring"])
def test_labelled_lines_may_come_and_go(line, name):
    facts = [{"Ort": TOWNS[n], "Tag": DATES[n], "Ring": f"HX-{700 + n * 9}"} for n in range(9)]
    del facts[3][name], facts[7][name]
    lines = [[line.format(*pair) for pair in fact.items()] for fact in facts]
    for n in (2, 5, 8):
        lines[n].insert(n // 2 - 1, line.format("Früher", f"Nest {n}"))
    bodies = [f"<div>{''.join(some).removesuffix('<br>')}</div>" for some in lines]
    assert read(bodies, facts[0][name]) == [fact.get(name) for fact in facts]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_unlabelled_siblings_are_told_apart_by_their_pattern(order):
    facts = [{"eggs": f"{2 + n % 4} Eier", "span": f"{30 + n * 7} cm", "year": str(1961 + n * 4)} for n in range(9)]
    for n, name in ((2, "eggs"), (4, "span"), (5, "year"), (7, "year")):
        facts[n][name] = None
    texts = [[list(fact.values())[index] for index in order] for fact in facts]
    shown = birds(f"<p>{''.join(f'<span>{text}</span> ' for text in some if text)}</p>" for some in texts)
    found = learned(shown, {"name": NAMES[0], **facts[0]}).extract(shown)
    assert [{name: record[name] for name in facts[0]} for record in found] == facts


def test_a_list_of_links_stops_before_a_link_that_is_not_one_of_them():
    places = [[f"Weg {n + 4}", TOWNS[n], f"{5000 + n * 31}"] for n in range(9)]
    bodies = [
        f'<p><a href="/art/{n}">{NAMES[-n]}n</a><br><a href="/weg/{n}">{street}</a><br><a href="/ort/{n}">{town}</a>, '
        f'<a href="/plz/{n}">{code}</a><br><a href="/karte/{n}">Karte</a></p>'
        for n, (street, town, code) in enumerate(places)
    ]
    assert read(bodies, places[0]) == places


def test_a_power_is_not_a_price():
    shown = page("<h1>10<sup>12</sup> m<sup>2</sup></h1>")
    assert pagelet.learn([(shown, {"value": "1012 m2"})]).extract(shown)[0]["value"] == "1012 m2"


@pytest.mark.parametrize(
    "pattern, expected",
    [("bei <span hidden>{0}</span>Ort {1}", "bei Ort {1}"), ("${0}<sup>{1}</sup>", "${0}.{1}")],
)
def test_discovery_reads_the_same_values(pattern, expected):
    shown = birds(f"<p>{pattern.format(11 + n, 20 + n)}</p>" for n in range(9))
    found = pagelet.discover([shown]).extract(shown)
    assert all(len(record) == 2 for record in found) and len(found) == 9
    assert all(expected.format(11 + n, 20 + n).endswith(list(record.values())[1]) for n, record in enumerate(found))
