"""The matcher builds no tree, yet must find what an HTML5 parser's tree holds."""

import os
from random import Random

import pytest
import turbohtml
from support.markup import Writer, fits, landmark, outermost, shown, value, values

from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.rules import Matcher, Span, StartTag, parse
from pagelet.wrapper.catalog import Catalog, Element, List
from pagelet.wrapper.extraction import Extractor

SEEDS = range(int(os.environ.get("PAGELET_SEEDS", "120")))


@pytest.fixture(scope="module")
def pages():
    sources = [Writer(seed).page() for seed in SEEDS]
    return [(Random(seed), Page(html), turbohtml.parse(html).select_one("body")) for seed, html in enumerate(sources)]


def descend(node, path):
    for tag in path:
        if (node := next(outermost(node, tag), None)) is None:
            return None
    return node


def test_the_text_of_a_page_is_the_parsers(pages):
    for _, page, body in pages:
        assert (value("SkipTo(<body>) Inside", page) or "") == shown(body), page.body


def test_each_finds_the_parsers_elements_and_their_ends(pages):
    for random, page, body in pages:
        for tag in (landmark(random) for _ in range(10)):
            assert values(f"Each({tag})", page) == list(filter(None, map(shown, outermost(body, tag)))), (
                tag,
                page.body,
            )


def test_what_was_remembered_about_a_page_changes_no_answer(pages):
    for random, page, _ in pages:
        places = [node.tag for node in Outline(page).nodes]
        for _ in range(30):
            start = random.choice([0, random.choice(places)])
            if (at := page.folded.find(b"<", random.randrange(start, len(page.folded)))) >= 0:
                assert page.markup_context.until(start, at) == Page(page.body).markup_context.until(start, at), (
                    start,
                    at,
                    page.body,
                )


def test_a_path_of_landmarks_stays_inside_each_element(pages):
    for random, page, body in pages:
        for _ in range(20):
            path = [landmark(random) for _ in range(random.randint(1, 3))]
            found = descend(body, path)
            rule = " ".join(f"SkipTo({tag}) Inside" for tag in path)
            assert (value(rule, page) or "") == ("" if found is None else shown(found)), (rule, page.body)


def test_attributes_are_the_parsers(pages):
    for _, page, body in pages:
        for name, attribute in ("a", "href"), ("span", "title"), ("img", "class"):
            true = (" ".join((node.attr(attribute) or "").split()) for node in outermost(body, StartTag(name)))
            assert values(f"Each(<{name}>) Attribute({attribute})", page) == list(filter(None, true)), page.body


def test_children_are_the_parsers(pages):
    for random, page, body in pages:
        for parent, name in ("ul", "li"), ("tr", "td"), ("dl", "dd"), ("div", "*"), ("p", "*"):
            tag, number = StartTag(name), random.choice([1, 2, 3, -1, -2])
            families = [
                [child for child in node.children if fits(child, tag)] for node in outermost(body, StartTag(parent))
            ]
            chosen = [family[number - (number > 0)] for family in families if len(family) >= abs(number)]
            if any(node.tag in ("script", "style", "textarea") for node in chosen):
                continue  # Their text is not markup to the parser, and is read with Source.
            rule = f"Each(<{parent}>) Child({tag}, {number})"
            assert values(rule, page) == list(filter(None, map(shown, chosen))), (rule, page.body)


def test_the_outline_is_the_parsers_tree(pages):
    for _, page, body in pages:
        ours = [(node.name, node.parent.name) for node in Outline(page).nodes[2:]]
        assert ours == [(element.tag, element.parent.tag) for element in body.select("*")], page.body


def test_records_are_the_parsers():
    for seed in SEEDS:
        random, (name, html) = Random(seed), Writer(seed).results()
        item = StartTag(name, "class", "~=", "record")
        paths = [[landmark(random) for _ in range(random.choice([1, 1, 2, 3]))] for _ in range(8)]
        rules = [" ".join(f"SkipTo({tag}) Inside" for tag in path) for path in paths]
        fields = [Element(name=str(index), rules=(rule,)) for index, rule in enumerate(rules)]
        fields.append(Element(name="link", rules=("SkipTo(<a href>) Attribute(href)",)))
        fields.append(Element(name="bold", rules=("Each(<b>)",), repeated=True))
        records = List(name="record", rules=(f"Each({item})",), children=tuple(fields), quorum=0)
        true = []
        for node in outermost(turbohtml.parse(html), item):
            found = (descend(node, path) for path in paths)
            link = descend(node, [StartTag("a", "href")])
            true.append(
                {str(index): None if node is None else shown(node) or None for index, node in enumerate(found)}
                | {"link": None if link is None else link.attr("href")}
                | {"bold": list(filter(None, map(shown, outermost(node, StartTag("b")))))}
            )
        assert Extractor(Catalog(records="record", children=(records,))).extract(Page(html)) == true, (rules, html)


def test_a_rule_finds_the_same_whole_as_step_by_step_even_with_end_tags_missing():
    for seed in SEEDS:
        random, html = Random(seed), Writer(seed).page()
        for end_tag in random.sample(["</span>", "</b>", "</div>", "</a>", "</td>", "</li>", "</p>"], 2):
            html = html.replace(end_tag, "", 2)
        page = Page(html)
        for _ in range(20):
            steps = [random.choice(["SkipTo(%s) Inside"] * 4 + ["StopAt(%s)", "Each(%s)"]) for _ in range(3)]
            rule = parse(" ".join(step % landmark(random) for step in steps[: random.randint(2, 3)]))
            spans = [Span.of(page)]
            for step in rule:
                spans = [found for span in spans for found in Matcher((step,)).spans(page, span)]
            assert Matcher(rule).spans(page, Span.of(page)) == spans, (rule, html)
