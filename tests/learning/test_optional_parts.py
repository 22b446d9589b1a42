"""One example is enough for detail pages whose other records have more parts, or fewer."""

import pytest
from support.results import page

import pagelet
from pagelet.learning.examples import Mark

NAMES = ("Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel", "Ivy")
PROSE = "The {} grows along the northern rivers, where it is cut in winter for fences and for fuel."


def learned(records, examples=1):
    """`records` are pairs of markup and the true value. Returns the wrapper, and what it reads from each page."""
    pages = [page(f"<h1>{name}</h1>{body}") for name, (body, _) in zip(NAMES, records, strict=False)]
    wrapper = pagelet.learn([(pages[at], {"value": records[at][1]}) for at in range(examples)], pages)
    return wrapper, [(wrapper.extract(one) or [{}])[0].get("value") or None for one in pages]


def assert_read(records, examples=1):
    assert learned(records, examples)[1] == [value for _, value in records]


def mixed(usual, other):
    """Nine records, of which every third is written by `other`. Both functions take the record's number."""
    return [(other if at % 3 == 2 else usual)(at) for at in range(len(NAMES))]


@pytest.mark.parametrize(
    "sale",
    [
        '<del><span class="amount">$99.00</span></del> <ins><span class="amount">{}</span></ins>',
        '<span class="old"><span class="amount">$99.00</span></span> <span class="amount">{}</span>',
    ],
)
def test_a_struck_out_price_is_not_read(sale):
    def box(inner):
        return lambda at: (f'<p class="price">{inner.format(price := f"${at + 10}.50")}</p>', price)

    assert_read(mixed(box('<span class="amount">{}</span>'), box(sale)))


@pytest.mark.parametrize(
    "later",
    [
        '<span class="was">$99.00</span> <span class="amount">$7.00</span>',
        '<del><span class="amount">$99.00</span></del> <ins><span class="amount">$7.00</span></ins>',
    ],
)
@pytest.mark.parametrize("box", ["price", "d-flex"])
def test_a_price_box_may_gain_an_old_price_on_later_pages(later, box):
    wrapper, _ = learned(
        [(f'<p class="{box}"><span class="amount">${at}.50</span></p>', f"${at}.50") for at in range(9)]
    )
    assert wrapper.extract(page(f'<p class="{box}">{later}</p>')) == [{"value": "$7.00"}]


def test_an_old_price_is_absent_where_nothing_is_struck_out():
    sale = '<p class="price"><del><span class="amount">${0}9.00</span></del> <span class="amount">${0}.50</span></p>'
    plain = '<p class="price"><span class="amount">${}.50</span></p>'
    assert_read([(plain.format(at), None) if at % 3 else (sale.format(at), f"${at}9.00") for at in range(3, 12)])


def test_an_old_price_is_removed_beside_a_note_that_the_example_has_too():
    tax = '<span class="tax">Net: 5.00</span></p>'
    assert_read(
        mixed(
            lambda at: (f'<p class="price">{at}.90 {tax}', f"{at}.90"),
            lambda at: (
                f'<p class="price"><span>{at}.90</span> <span class="price-old">33.00</span> {tax}',
                f"{at}.90",
            ),
        )
    )


@pytest.mark.parametrize("paragraph", ["<p>{}</p>", '<div><p class="x7"><span>{}</span></p></div>'])
@pytest.mark.parametrize("box", ["<section><h2>Abstract</h2>{}</section>", '<div class="body">{}</div>'])
def test_a_text_of_one_paragraph_stands_for_texts_of_several(box, paragraph):
    def text(count):
        def record(at):
            paragraphs = [PROSE.format(NAMES[at - more]) for more in range(count)]
            return box.format("".join(map(paragraph.format, paragraphs))), " ".join(paragraphs)

        return record

    assert_read(mixed(text(1), text(3)))


@pytest.mark.parametrize(
    "row",
    [
        "<p>{}<!-- -->: <!-- -->{}</p>",
        "<p>{}: <!-- -->{}</p>",
        "<p><b>{}</b>:<span>{}</span></p>",
        "【{}】{}<br>",
        "{} <a>{}</a><br>",
        "<div><div class=big>{1}</div><div class=small>{0}</div></div>",
        '<table><tr><td><img src="/{}.gif"></td><td>{}</td></tr></table>',
        '<p><i class="ico ico--{}"></i><span class="val">{}</span></p>',
        '<a href="/{1}"><svg class="icon-{0}"></svg> {1}</a>',
        '<p class="fact"><svg class="icon-{}"></svg><span>{}</span></p>',
    ],
)
def test_a_value_is_found_by_its_label_or_icon_and_is_absent_without_it(row):
    def facts(*labels):
        def record(at):
            values = {"Wood": NAMES[at - 1], "Bark": NAMES[at - 2], "Leaf": NAMES[at - 3]}
            rows = "".join(row.format(label, values[label].lower()) for label in labels)
            return f"<div>{rows}</div>", values["Bark"].lower() if "Bark" in labels else None

        return record

    assert_read(mixed(facts("Wood", "Bark", "Leaf"), facts("Wood", "Leaf")))


def test_a_number_after_other_words_does_not_replace_an_absent_one():
    assert_read(
        mixed(
            lambda at: (f"<p>Forestry, pp. {at}1-{at}9. ISSN 1234-567{at}</p>", f"{at}1-{at}9"),
            lambda at: (f"<p>Forestry, ISSN 1234-567{at}</p>", None),
        )
    )


def test_a_value_ends_at_whichever_label_follows():
    def record(label):
        return lambda at: (
            f"<pre>Title: Old {NAMES[-at]} wood\n{label}: {at}0\nShelf: B</pre>",
            f"Old {NAMES[-at]} wood",
        )

    assert_read(mixed(record("Pages"), record("Edition")))


def test_examples_with_different_endings_give_one_rule():
    endings = ["; 2nd edition", " (May 2020)"] * 4
    assert_read(
        [
            (f"<p><b>By:</b> {name} Press{end}</p>", f"{name} Press")
            for name, end in zip(NAMES[::-1], endings, strict=False)
        ],
        2,
    )


@pytest.mark.parametrize("many, one", [("reviews", "review"), ("отзывов", "отзыв"), ("Bewertungen", "Bewertung")])
def test_the_word_after_a_count_may_be_inflected(many, one):
    assert_read(mixed(lambda at: (f"<u>{at + 25} {many}</u>", str(at + 25)), lambda _: (f"<u>1 {one}</u>", "1")))


def test_a_label_may_be_inflected_in_any_script():
    def record(label):
        return lambda at: (f"<dl><dt>Год</dt><dd>2001</dd><dt>{label}</dt><dd>{NAMES[at - 1]}</dd></dl>", NAMES[at - 1])

    assert_read(mixed(record("Автор"), record("Авторы")))


def test_a_class_may_alternate_between_records():
    assert_read([(f'<p class="info{"AB"[at % 2]}">{name}ton</p>', f"{name}ton") for at, name in enumerate(NAMES)])


def test_a_record_without_the_marked_link_is_read_by_another_with_the_same_url():
    links = '<h2><a href="/{0}">Open</a></h2>', '<h2><a href="/{0}">Open</a></h2><a class="more" href="/{0}">More</a>'
    pages = [page(links[at < 4].format(at), url=f"http://a.test/p{at}") for at in range(5)]
    marked = Mark("http://a.test/0", pages[0].data.index(b'<a class="more"'))
    assert pagelet.learn([(pages[0], {"link": marked})], pages).extract(pages[4]) == [{"link": "http://a.test/4"}]


def test_an_absent_value_is_not_read_from_a_box_of_other_records():
    def record(score):
        others = '<ul class="also"><li><i class="score">4.{}</i></li></ul><p>Ends</p>'
        return lambda at: (f'<div id="own">{score.format(at)}</div>{others.format(at)}', f"3.{at}" if score else None)

    assert_read(mixed(record('<i class="score">3.{}</i>'), record("")))


def test_each_value_of_a_list_may_have_a_note():
    times = [[f"1{at}:30", f"2{at % 4}:00"] for at in range(4)]
    assert_read([("".join(f"<a>{time}<small>3D</small></a>" for time in some), some) for some in times])


def test_a_list_of_links_may_have_an_item_with_no_link():
    def cast(second):
        return lambda at: (
            f"<dl><dt>Cast:</dt><dd><ul><li><a>Ann {at}</a></li><li>{second.format(at)}</li></ul></dd></dl>",
            [f"Ann {at}", f"Bo {at}"],
        )

    assert_read(mixed(cast("<a>Bo {}</a>"), cast("Bo {}")))


def test_a_badge_with_the_markup_of_the_value_does_not_replace_it():
    def chips(badge):
        return lambda at: (
            f"<p>{badge}<i class=c>{NAMES[at]} logs</i><i class=c>{NAMES[at]}ton</i></p>",
            f"{NAMES[at]} logs",
        )

    assert_read(mixed(chips(""), chips("<i class=c>Urgent</i>")))


def test_badges_with_a_few_texts_are_removed():
    badges = ["", "", *(f'<span class="tag tag-{word}">{word}</span> ' for word in ("Sold", "Wanted") * 3)]
    assert_read([(f"<h2>{badge}{name} logs</h2>", f"{name} logs") for name, badge in zip(NAMES, badges, strict=False)])


def test_a_link_is_read_without_what_later_pages_put_beside_it():
    wrapper, _ = learned([(f'<p class="name"><a href="/{name}">{name} logs</a></p>', f"{name} logs") for name in NAMES])
    later = page('<p class="name"><a href="/oak">Oak logs</a><br><small>Sold out</small></p>')
    assert wrapper.extract(later) == [{"value": "Oak logs"}]


def test_a_number_may_end_a_class():
    assert_read([(f'<span class="rate r{at % 5 + 1}"></span>', str(at % 5 + 1)) for at in range(1, 9)])


def test_a_json_key_may_end_in_digits():
    script = '<script type="application/ld+json">{{"name": "Log", "gtin13": "{}"}}</script>'
    assert_read([(script.format(code), code) for code in (f"400638133393{at}" for at in range(4))])


@pytest.mark.parametrize("unshown", ["<svg><title>New</title><desc>A star</desc></svg>", "<video>No video</video>"])
def test_text_that_browsers_do_not_show_is_no_part_of_a_value(unshown):
    assert_read(
        mixed(lambda at: (f"<h2>Lot {at}</h2>", f"Lot {at}"), lambda at: (f"<h2>Lot {unshown}{at}</h2>", f"Lot {at}"))
    )


@pytest.mark.parametrize(
    "other, reading",
    [
        ('<div class="sale"><b class="now">$7.00</b></div>', "$7.00"),
        ('<b class="plain">$7.00 until Monday</b>', "$7.00 until Monday"),
        ('<b class="plain">$7.00</b><b class="plain">$8.00</b>', "$7.00"),
    ],
)
def test_a_value_in_another_element_or_with_an_addition_raises_a_doubt(other, reading):
    records = mixed(lambda at: (f'<b class="plain">${at}.50</b>', f"${at}.50"), lambda _: (other, None))
    wrapper, _ = learned([(f'<div class="buy">{body}<button>Buy</button></div>', value) for body, value in records])
    assert reading in wrapper.doubts[0].readings


def test_two_fields_that_read_one_text_in_some_records_raise_a_doubt():
    lines = [f"{at} May · {'' if at % 3 == 2 else f'about {name} · '}{name}son" for at, name in enumerate(NAMES)]
    pages = [page(f"<p>{line}</p>") for line in lines]
    wrapper = pagelet.learn([(pages[0], {"note": "about Alder", "author": "Alderson"})], pages)
    assert any(doubt.field == "note" and None in doubt.readings for doubt in wrapper.doubts)


def test_a_rival_that_runs_on_over_a_label_raises_no_doubt():
    def record(more):
        return lambda at: (f"<p><b>Fax:</b> 555 010{at}{more}</p>", f"555 010{at}")

    wrapper, values = learned(mixed(record(""), record("<br>Site: wood.example")))
    assert values[2] == "555 0102"
    assert not wrapper.doubts


def test_a_gap_in_a_list_is_doubted_where_a_like_value_has_another_class():
    kinds = ["plain", "plain", "plain", "sale", "sale old", "plain", "sale"]
    names = ["Apfel", "Birne", "Kirsche", "Lauch", "Möhre", "Hasel", "Mandel"]
    rows = (f'<li><a href="/{n}">{names[n]}</a> <p class="{kind}">1{n},50 €</p></li>' for n, kind in enumerate(kinds))
    wrapper = pagelet.learn([(pagelet.Page(f"<ul>{''.join(rows)}</ul>"), [{"name": "Apfel", "price": "10,50 €"}])])
    assert any(doubt.field == "price" and "13,50 €" in doubt.readings for doubt in wrapper.doubts)


@pytest.mark.parametrize(
    ("value", "raised", "read"),
    [
        ("€ 1{}.500", "1", "€ 1{}.500"),
        ("1{}.500 €", "*", "1{}.500 €"),
        ("Sold by the m", "2", "Sold by the m2"),
    ],
)
def test_a_footnote_mark_is_no_part_of_a_value_but_an_exponent_is(value, raised, read):
    def record(more, true):
        return lambda at: (f'<p class="amount">{value.format(at)}{more}</p>', true.format(at))

    assert_read(mixed(record("", value), record(f"<sup>{raised}</sup>", read)))


def test_an_old_price_and_its_badge_inside_the_price_are_not_read():
    prices = [f"{'1.' * (at % 2)}{at + 100},50 €" for at in range(len(NAMES))]
    former = '<span class="rrp"><span class="sum">2.{}00,00 €</span><span class="less">(20% gespart)</span></span>'

    def record(more):
        return lambda at: (f'<p class="price">{prices[at]} {more.format(at)}</p>', prices[at])

    assert_read(mixed(record(""), record(former)))


def test_two_fields_that_change_places_with_a_class_raise_a_doubt_that_one_answer_resolves():
    matches = [{"home": name, "away": f"{NAMES[at - 1]} Town"} for at, name in enumerate(NAMES)]
    classes = ("side won", "side"), ("side", "side won")
    match = '<li><span class="{}">{home}</span> <i>v</i> <span class="{}">{away}</span></li>'
    listed = page(f"<ul>{''.join(match.format(*classes[at % 2], **one) for at, one in enumerate(matches))}</ul>")
    assert set(matches[1].values()) in [set(doubt.readings) for doubt in pagelet.learn([(listed, matches[:1])]).doubts]
    records = pagelet.learn([(listed, matches[:2])]).extract(listed)
    assert [{name: record[name] for name in ("home", "away")} for record in records] == matches


def test_a_number_in_a_list_that_is_worded_as_the_next_one_is_not_taken_without_a_doubt():
    def item(at):
        facts = [f"{at + 20}.000 km", "Automatik", *[f"0{at % 9 + 1}/{2000 + at}"] * (at % 5 != 4), f"{at + 60} kW"]
        spans = "".join(f'<span class="fact_4n35N">{fact}</span>' for fact in facts)
        return f'<article><h2>{NAMES[at % 9]} {at}</h2><div class="facts_XhfV1">{spans}</div></article>'

    listed = page("".join(map(item, range(30))))
    wrapper = pagelet.learn([(listed, [{"name": "Alder 0", "km": "20.000 km", "since": "01/2000"}])])
    assert ("64 kW", None) in [doubt.readings[:2] for doubt in wrapper.doubts if doubt.field == "since"]
