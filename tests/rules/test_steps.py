import re
from random import Random

import pytest
from support.markup import value, values

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.rules import Matcher, Span, parse
from pagelet.rules.columns import Column, ItemBatch

CAR = """<div id=car data-vin=" 1FT ">
  <h2>2002 <b>Ford</b> F350 <small>used</small></h2>
  <p class="price big">Price: <s>$40,000</s> $36,999</p>
  <dl><dt>Colour<dd>Red<dt>Miles</dt> <!-- km? --> <dd>12,500.5 km</dl>
  <ul><li>ABS<li>Tow bar<li><i>Radio</i></ul>
  <p>Seller: Ann &amp; Bo<br>Town: Łódź<br>Doors: 4</p>
  <a href="../2?a=1&amp;b=2">more</a>
  <script type="application/ld+json">
    [{"@type": "Shop", "name": "Ann's"},
     {"@type": "Car", "name": "F350", "offers": {"price": 19.90}, "tags": ["a", "b"]}];
  </script>
</div><p>Footer</p>"""
URL = "https://cars.test/used/1/"

CASES = [
    ("SkipTo(<h2>) Inside", ["2002 Ford F350 used"]),
    ("SkipTo(<h2>) StopAt(</h2>)", ["2002 Ford F350 used"]),
    ("SkipTo(<h2>) Inside StopAt(<small>)", ["2002 Ford F350"]),
    ("SkipTo(<h2>) Inside StopAt(<dl>)", ["2002 Ford F350 used"]),
    ("SkipTo(<h2>) Inside Without(<b>)", ["2002 F350 used"]),
    ("SkipTo(<h2>) Inside SkipTo(<s>) Inside", []),
    ("SkipTo(<h2>) Inside Source", ["2002 <b>Ford</b> F350 <small>used</small>"]),
    ('SkipUntil("Seller") StopAt(<br>)', ["Seller: Ann & Bo"]),
    ("SkipTo(<ul>) Inside BackTo(<li>) Inside", ["Radio"]),
    ('SkipTo("Seller:") StopAtLast(<br>)', ["Ann & Bo Town: Łódź"]),
    ('SkipTo("Doors:") Inside(p)', ["4"]),
    ('SkipTo(^"Miles" </dt> <dd>) Inside', ["12,500.5 km"]),
    ('SkipTo(^"Colour" Markup <dd>) Inside', ["Red"]),
    ('SkipTo(^"bar") Inside(li)', []),
    ('SkipTo("Mile") Inside(dl)', []),
    ('SkipTo("TOW") Inside(li)', ["bar"]),
    ('SkipTo(<* class~="price">) Inside SkipTo(</s>)', ["$36,999"]),
    ('SkipTo(<p class="price">) Inside', []),
    ('SkipTo(<p class="price  big">) Inside SkipTo(<s>) Inside', ["$40,000"]),
    ('SkipTo(<p class~="big price">) Inside SkipTo(<*>) Inside', ["$40,000"]),
    ('SkipTo(<a href^="../">) Inside', ["more"]),
    ("SkipTo(<div data-vin>) Attribute(data-vin)", ["1FT"]),
    ("SkipTo(<a>) Attribute(title)", []),
    ("SkipTo(<a>) Attribute(href) Link", ["https://cars.test/used/2?a=1&b=2"]),
    ("Each(<li>)", ["ABS", "Tow bar", "Radio"]),
    ("Each(<li>) Having(<i>)", ["Radio"]),
    ("Each(<li>) Lacking(<i>)", ["ABS", "Tow bar"]),
    ("SkipTo(<dl>) Inside EachChild(<dd>)", ["Red", "12,500.5 km"]),
    ("SkipTo(<dl>) Inside EachFrom(<dt>)", ["Colour Red", "Miles 12,500.5 km"]),
    ("SkipTo(<dl>) Inside EachJoined(<dd>)", ["Colour Red", "Miles 12,500.5 km"]),
    ("SkipTo(<dl>) Inside EachJoined(2)", ["Colour Red", "Miles 12,500.5 km"]),
    ("SkipTo(<ul>) Inside Child(<li>, 2)", ["Tow bar"]),
    ("SkipTo(<ul>) Inside Child(<*>, -1)", ["Radio"]),
    ("SkipTo(<ul>) Inside Child(<li>, 4)", []),
    ("SkipTo(<ul>) Inside Child(<li>, -4)", []),
    ('Around("Town:", p) Split(<br>)', ["Seller: Ann & Bo", "Town: Łódź", "Doors: 4"]),
    ('Around("Town:", li)', []),
    ('Around("Town:", p) Text SkipTo(":") StopAt("Town")', ["Ann & Bo"]),
    ('Around("Town:", p) Text BackTo(":")', ["4"]),
    ('Around("Town:", p) Text SkipUntil("Town") StopAtLast(Alphabetic ":")', ["Town: Łódź"]),
    ('Around("Seller:", p) StopAt(<br>) Text SkipTo(":") Split("&")', ["Ann", "Bo"]),
    ('Each(<dd>) Text Having("km") Take(Number)', ["12,500.5"]),
    ("Each(<dd>) Text Lacking(Number)", ["Red"]),
    ('SkipTo(<script>) Inside Json("@type=Car" "name")', ["F350"]),
    ('SkipTo(<script>) Inside Json("offers" "*")', ["19.90"]),
    ('SkipTo(<script>) Inside Json("tags")', ["a", "b"]),
    ('SkipTo(<script>) Inside Json("name") Take(AllCaps)', ["F"]),
    ('SkipTo(<h2>) Inside Json("name")', []),
    ('SkipTo(<script>) Inside Source SkipTo("price\\":") Take(Number)', ["19.90"]),
    ('SkipTo("offers") StopAt("}")', []),
]


@pytest.mark.parametrize(("rule", "expected"), CASES)
def test_a_rule_gives_its_values(rule, expected):
    assert values(rule, CAR, url=URL) == expected
    assert value(rule, CAR, url=URL) == (expected[0] if expected else None)


@pytest.mark.parametrize(("rule", "expected"), CASES)
def test_a_rule_gives_the_same_in_all_items_at_once(rule, expected):
    page = Page(f"<section>{CAR}</section><section></section><section>{CAR}</section>", URL)
    items = Matcher(parse("Each(<section>)")).spans(page, Span.of(page))
    column = Column(Matcher(parse(rule)), {})
    first = expected[0] if expected else None
    assert column.every(ItemBatch(page, items)) == [expected, [], expected]
    assert column.first(ItemBatch(page, items)) == [first, None, first]


def test_a_rule_edited_at_random_is_refused_or_means_one_thing():
    page = Page(f"<section>{CAR}</section><section></section><section>{CAR}</section>", URL)
    items = Matcher(parse("Each(<section>)")).spans(page, Span.of(page))
    pieces = [re.findall(r'"[^"]*"|</?\w+>|\w+|.', rule) for rule, _ in CASES]
    steps = [str(step) for rule, _ in CASES for step in parse(rule)]
    accepted = 0
    for seed in range(1500):
        random = Random(seed)
        edited = list(random.choice(pieces))
        edited[random.randrange(len(edited))] = random.choice(random.choice(pieces))
        text = "".join(edited) if seed % 2 else " ".join(random.choices(steps, k=random.randint(1, 4)))
        try:
            matcher = Matcher(parse(text))
        except WrapperError:
            continue
        accepted += 1
        each = [matcher.values(page, item) for item in items]
        assert Column(matcher, {}).every(ItemBatch(page, items)) == each, text
        assert [matcher.value(page, item) for item in items] == [next(iter(values), None) for values in each], text
    assert accepted > 500


@pytest.mark.parametrize(
    ("wildcard", "expected"),
    [
        ("Number", "1,200.50"),
        ("Alphabetic", "über"),
        ("AlphaNumeric", "über"),
        ("Capitalized", "Älter"),
        ("AllCaps", "USD"),
        ("Punctuation", "¡"),
        ("NonHtml", "¡über"),
        ("Anything", "¡über"),
        ("Code", "X-12"),
    ],
)
def test_a_wildcard_takes_its_kind_of_token_in_markup_and_in_text(wildcard, expected):
    html, own = "<p title='9 Z'><!-- 7 Y --> ¡über Älter 1,200.50 USD X-12</p>", {"Code": r"[A-Z]-\d+"}
    assert value(f"SkipTo(<p>) Take({wildcard})", html, own) == expected
    assert value(f"Text Take({wildcard})", html, own) == expected


def test_wildcards_stand_in_a_landmark():
    html = "<p>Lot A: <b>no</b></p><p>Lot 7: <i>yes</i></p>"
    assert value('SkipTo("Lot" Number Punctuation HtmlTag) StopAt(HtmlTag)', html) == "yes"
    assert value('SkipTo("Lot" Anything Anything) StopAt(HtmlTag)', html) == "no"


def test_the_users_wildcard_replaces_a_built_in_one():
    assert value("Text Take(Number)", "<p>1 200,50 zł", {"Number": r"\d[\d ,]*\d"}) == "1 200,50"


@pytest.mark.parametrize("gap", [" ", "\n\t", "&nbsp;", "&#160;", "\xa0", " <!-- x --> "])
def test_words_match_across_any_gap(gap):
    assert value('SkipTo(^"List price:" </b>) Inside(p)', f"<p><b>{gap}List{gap}price:{gap}</b> $5</p>") == "$5"


@pytest.mark.parametrize(
    "decoy",
    [
        "<!-- <b>Price:</b> 0 -->",
        "<script>write('<b>Price:</b> 0')</script>",
        "<script>a = '<!--'; b = '<b>Price:</b> 0'</script>",
        "<!-- <script> --><style>/* <b>Price:</b> 0 */</style>",
        "<textarea><b>Price:</b> 0</textarea>",
        "<template><template></template><b>Price:</b> 0</template>",
        "<template><textarea></textarea><b>Price:</b> 0</template>",
        '<img alt="<b>Price:</b> 0">',
        "<img alt='<b>Price:</b> 0'>",
        "<svg><text/></svg>",
        "<script>a = '<script>', b = '<!--', c = '<style>'</script>" * 9,
    ],
)
@pytest.mark.parametrize("rule", ['SkipTo(^"Price:" </b>) Inside(p)', 'SkipTo("Price:") Inside(p)', "SkipTo(</b>)"])
def test_a_hidden_landmark_is_no_match(decoy, rule):
    assert value(rule, f"{decoy}<p><b>Price:</b> 5</p>") == "5"


@pytest.mark.parametrize("mentions", range(9))
def test_a_landmark_is_found_after_any_number_of_false_needles(mentions):
    html = f'<style>{".data{} " * mentions}</style><script src="/data.js" id="data">5</script>'
    assert value('SkipTo(<script id="data">) Inside', html) == "5"


def test_nested_templates_show_no_text():
    assert value("Text", "a<template>x<template>y</template><template></template>z</template>b") == "ab"


def test_hits_say_where_each_value_is():
    page = Page("<i></i><i>é</i><i>b</i>")
    matcher = Matcher(parse("Each(<i>)"))
    assert matcher.hits(page, Span.of(page), repeated=False) == [("é", Span(7, 10, 12))]
    assert [hit.value for hit in matcher.hits(page, Span.of(page), repeated=True)] == ["é", "b"]


@pytest.mark.parametrize("hidden", ["<script>'</li>'</script>", "<!-- </li> -->"])
def test_a_hidden_end_tag_does_not_end_a_long_item(hidden):
    filler = "word " * 60
    items = [f'<li class="a"><p>{filler}</p></li>'] * 8
    items[5] = f'<li class="a"><p>{filler}</p>{hidden}end</li>'
    page = Page(f"<ul>{''.join(items)}</ul>")
    assert Matcher(parse('Each(<li class~="a">)')).values(page, Span.of(page))[5].endswith("word end")
