"""A list read by its items' layouts gives what the matcher gives, item by item."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from support.markup import CLASSES, DECOYS, TEXTS, Writer, landmark

from pagelet.page import Page
from pagelet.rules import Matcher, Span, layout_sampler, layout_tree, parse, written
from pagelet.rules.columns import Column
from pagelet.rules.list_reader import ListReader

SEEDS = range(int(os.environ.get("PAGELET_SEEDS", "120")))
URL = "http://shop.test/search"
STEPS = [
    *["SkipTo(%s) Inside"] * 6,
    *["SkipTo(%s)", "StopAt(%s)", "Child(%s, 1)", "Child(%s, 2)", "Child(%s, -1)", "Each(%s)", "Lacking(%s)"],
    *["SkipTo(%s) Inside(div)", "SkipTo(%s) StopAt(HtmlTag)", "SkipTo(%s) StopAt(</b>)", "SkipTo(<br>) StopAt(%s)"],
    *['SkipTo(^"Price:") StopAt(%s)', 'SkipTo(^"price" %s) Inside', 'SkipTo(^"item" </b>) StopAt(%s)'],
    *['SkipTo(^"Price:" Markup %s) Inside', 'SkipTo(^"Größe") Inside(div) SkipTo(%s)'],
    *['SkipTo(^"say \\"so\\"") StopAt(%s)', 'SkipTo(^"2") StopAt(%s)', 'SkipTo(^"price") StopAt(%s)'],
]
TESTS = ['<a href^="/item/1">', '<* class="price item">', "<* title>", '<span class~="x price">', "<*>", "<script>"]
READINGS = [
    "",
    "",
    "Attribute(href) Link",
    "Attribute(class)",
    "Attribute(hidden)",
    "Text Take(Number)",
    "Without(<b>)",
]
STRAYS = ["<b>", "</b>", "<br>", "<span class=price>", "</span>", "</div>", "<p>", "<td>", "<!-- x -->", "<g/>", "<g>"]
STRAYS += ["<h2>", "</h2>", " > ", "> Price: "]


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(layout_sampler, "ITEMS_BEFORE_LAYOUTS", 0)


class Readers:
    def __init__(self, list_rule, rules):
        self.list = Matcher(parse(list_rule))
        self.matchers = [Matcher(parse(rule)) for rule in rules]
        self.columns = [Column(matcher, {}) for matcher in self.matchers]
        self.reader = ListReader([self.list], self.columns, {})

    def compare(self, html):
        """Returns the values, and how many items no layout matched."""
        page, misses = Page(html, URL), self.reader.sampler.misses
        batch = self.reader.read(page, Span.of(page))
        items = self.list.spans(page, Span.of(page))
        for own, item in zip(batch.items, items, strict=True):
            assert own == item, f"{own} {item} {page.data[item.opening : max(own.end, item.end) + 9]}"
        found = [column.every(batch) for column in self.columns]
        for matcher, values in zip(self.matchers, found, strict=True):
            for item, own in zip(items, values, strict=True):
                assert own == matcher.values(page, item), (
                    f"{written(matcher.rule)} {page.data[item.opening : item.end]}"
                )
        for matcher, column in zip(self.matchers, self.columns, strict=True):
            assert column.first(batch) == [matcher.value(page, item) for item in items], written(matcher.rule)
        return found, self.reader.sampler.misses - misses


def varied(random, html, rate):
    """Changes texts and attribute values, and drops or adds tags."""

    def change(found):
        token = found[0]
        if random.random() >= (rate if token.startswith("<") else 4 * rate):
            return token
        if not token.startswith("<"):
            return random.choice([*TEXTS, "", token + random.choice(STRAYS)])
        value = random.choice([*CLASSES, *DECOYS[:3], "price item", "x  price", "/item/1x", ""])
        return random.choice(
            ["", token + random.choice(TEXTS), *[re.sub('="[^"]*"', f'="{value}"', token, count=1)] * 3]
        )

    return re.sub(r"""<(?:"[^"]*"|'[^']*'|[^>])*>|[^<]+""", change, html)


def test_layouts_give_the_matchers_values_on_items_that_vary(at_once):
    items = unmatched = 0
    for seed in SEEDS:
        random, writer = Random(seed), Writer(seed)
        name = random.choice(["div", "li", "tr", "a", "p"])
        content = f"<td>{writer.flow(2)}<td>{writer.flow(1)}</td>" if name == "tr" else writer.flow(2) + writer.flow(2)
        item = writer.element(name, content, "record", optional=name in ("li", "tr"))
        tag = f'<{name} class~="record">'
        list_rule = (
            random.choice(
                ["Each(%s)"] * 3 + ["EachFrom(%s)", "Each(%s) Having(<b>)", "Split(%s)", "EachJoined(<b>) Having(%s)"]
            )
            % tag
        )
        rules = [
            " ".join(random.choice(STEPS) % random.choice([landmark(random)] * 12 + TESTS) for _ in range(depth))
            + f" {random.choice(READINGS)}"
            for depth in random.choices([1, 1, 1, 2], k=random.randint(1, 5))
        ]
        readers = Readers(list_rule, rules)
        for rate in 0, 0.01, 0.01, 0.03, 0.03, 0.1:
            separator = random.choice(["", "\n", "<hr><!-- next -->"])
            found, misses = readers.compare(separator.join(varied(random, item, rate) for _ in range(12)) + "</body>")
            items, unmatched = items + len(found[0]), unmatched + misses
    assert items - unmatched > items / 3  # Else this would test the matcher against itself.


def card(title="Lamp", price='<span class="price">9</span>', link='href="/1"'):
    return f'<div class="card"><h3><a {link}>{title}</a></h3><span class="note">new</span>{price}</div>\n'


@pytest.fixture
def cards():
    rules = ["SkipTo(<h3>) Inside", 'SkipTo(<span class~="price">) Inside', "SkipTo(<a>) Attribute(href)"]
    readers = Readers('Each(<div class~="card">)', rules)
    readers.compare(card() * 40)
    return readers


def test_items_with_a_known_layout_are_not_read_by_the_matcher(cards):
    found, misses = cards.compare(card("Desk &amp; chair", link='href="/2"') * 2 + "<p>")
    assert (found, misses) == ([[["Desk & chair"]] * 2, [["9"]] * 2, [["/2"]] * 2], 0)


@pytest.mark.parametrize(
    ("odd", "values"),
    [
        (card(price='<span class="old-price">7</span>'), ["Lamp", None, "/1"]),
        (card(price='<!--<span class="price">7</span>-->'), ["Lamp", None, "/1"]),
        (card(link='title="a > b" href="/1"'), ["Lamp", "9", "/1"]),
        (card(link='href="/1?a=>b"'), ["Lamp", "9", "/1?a=>b"]),
        (card().replace("note", "note price"), ["Lamp", "new", "/1"]),
    ],
)
def test_an_item_that_only_resembles_a_layout_gives_its_own_values(cards, odd, values):
    found, _ = cards.compare(card() + odd + card() + "<p>")
    assert [next(iter(column[1]), None) for column in found] == values


@pytest.mark.parametrize(
    ("list_rule", "rule", "sample", "other"),
    [
        ("Each(<li>)", 'SkipTo(^"Price:" <b>) Inside', "<li>Lamp > Price: <b>5</b></li>", "<li>Weight <b>7</b></li>"),
        ("Each(<div>)", "Text", "<h2>a</h2><div>x</h2>y</div>", "<h2><div>x</h2>y</div>"),
        ("Each(<div>)", "Text", "<h2><div>x</h2>y</div>", "<div>x</h2>y</div>"),
        ("Each(<tr>)", "SkipTo(<b>) Inside", "<tr><td><h2><b>x</h2>y</tr>", "<tr><td><h2></h2><b>x</h2>y</tr>"),
        (
            "Each(<li>)",
            "SkipTo(<textarea>) Inside(div)",
            "<li><div><textarea>a</textarea>b</div></li>",
            "<li><div><textarea>a</div>c</textarea>b</div></li>",
        ),
        (
            "Each(<li>)",
            'SkipTo(<b class~="x">) Inside',
            '<li><b class="a">1</b></li>',
            '<li><b class="a\vx">1</b></li>',
        ),
        (
            "Each(<li>)",
            'SkipTo(^"Price:" Markup <b>) Inside',
            "<li>Price: <style></style><b>5</b></li>",
            "<li>Price: <style>b {}</style><b>5</b></li>",
        ),
        ("Each(<tr>)", "Text", "<tr><td>a</td></tr >", "<tr><td>a</td></tr ><td>b</td></tr>"),
    ],
)
def test_a_layout_does_not_match_an_item_that_the_matcher_reads_differently(at_once, list_rule, rule, sample, other):
    Readers(list_rule, [rule]).compare(sample * 2 + sample.replace('"a"', '"b"') + other * 3 + "<p>")


def test_an_empty_comment_does_not_reach_into_the_next_item(at_once):
    item = "<li><!-- a comment too long to be spelled out --><b>1</b></li>"
    found, _ = Readers("Each(<li>)", ["SkipTo(<b>) Inside"]).compare(f"{item}<li><!--><i></i></li>{item}<p>")
    assert found == [[["1"], [], ["1"]]]


def test_threads_can_share_a_reader(at_once):
    readers = Readers("Each(<li>)", ["SkipTo(<b>) Inside"])
    pages = ["".join(f"<li>{'<p></p>' * (item % 9)}<b>{page}</b></li>" for item in range(30)) for page in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = [values for (values,), _ in pool.map(readers.compare, pages)]
    assert found == [[[str(page)]] * 30 for page in range(8)]


def test_an_item_whose_pattern_would_be_too_long_gets_no_layout(at_once):
    readers = Readers("Each(<li>)", [f'SkipTo(^"label {number}") StopAt(<br>)' for number in range(20)])
    readers.compare(f"<li>{'<i>x</i>y' * 400}</li>" * 2)
    assert not readers.reader.sampler.layouts.groups


def test_one_layout_covers_any_number_of_highlighted_words(cards):
    cards.compare("".join(card("<b>x</b> y " * (number % 3)) for number in range(30)) + "<p>")
    assert cards.compare(card("<b>x</b> " * 9) + "<p>")[1] == 0


def test_the_pattern_stops_growing_when_every_item_differs(at_once, monkeypatch):
    monkeypatch.setattr(layout_tree, "LONGEST_PATTERN", 1000)
    readers = Readers("Each(<li>)", ["SkipTo(<b>) Inside"])
    items = ("".join(random.choices(["<p></p>", "<div></div>"], k=20)) for random in map(Random, range(300)))
    readers.compare("".join(f"<li>{item}<b>1</b></li>" for item in items))
    assert 0 < len(readers.reader.sampler.layouts.groups) <= 3
