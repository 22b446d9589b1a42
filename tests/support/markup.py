"""Generates random HTML with unusual syntax, and reads it with an HTML5 parser to compare with the rule matcher."""

from random import Random

import turbohtml

from pagelet.page import Page
from pagelet.page.tags import BREAKS, OPAQUE
from pagelet.rules import Matcher, Span, StartTag, parse

CLASSES = ["item", "price", "price-box", "old-price", "title", "x"]
TEXTS = [
    *[
        "Price:",
        "price",
        "item",
        "19.90",
        "Größe",
        "東京",
        "a &amp; b",
        "&lt;b&gt;",
        "1 < 2",
        "3 > 2",
        "&nbsp;",
        "&euro;5",
    ],
    *["&#36;7", "&copy", "AT&T", "it's", 'say "so"', "\n\t", "  ", "a=b", "\u200b"],
]
DECOYS = [
    "<span class=price>0</span>",
    "<div class=item>",
    "</div>",
    "</div><div class=item>",
    "</span></a></li></td>",
    "<li class=item><p>",
    "<b>Price:</b>",
    "a > b",
    "<!-- x",
    "<script>",
]
INLINE = ["span", "span", "b", "a", "em", "my-tag"]
BLOCKS = ["div", "div", "div", "section", "p", "h3", "ul", "dl", "table"]


class Writer:
    """Writes valid nesting, so that the parser moves no element. `mess` is how often a spelling is unusual."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.mess = self.random.choice([0, 0.03, 0.1, 0.4])

    def odd(self):
        return self.random.random() < self.mess

    def page(self):
        return f"<!doctype html><title>t</title><body>{self.flow(4)}{self.flow(4)}"

    def results(self):
        """A list whose items come from one template, with parts missing and banners between."""
        name = self.random.choice(["div", "div", "li", "tr", "section"])
        wrap = name == "div" and self.random.random() < 0.3
        parts = [self.flow(2) for _ in range(5)]
        rows = []
        for _ in range(self.random.randint(0, 12)):
            content = "".join(self.flow(2) if self.odd() else part for part in parts if self.random.random() < 0.8)
            content = self.element("td", content, optional=True) if name == "tr" else content
            row = self.element(name, content, "record", optional=name in ("li", "tr"))
            rows.append(self.element("li", row, optional=True) if wrap else row)
            if name in ("div", "section") and not wrap and self.random.random() < 0.2:
                rows.append(self.element("div", self.flow(1)))
            rows.append(self.hider() if self.odd() else "\n")
        holder = "ul" if wrap else {"li": "ul", "tr": "table"}.get(name, "main")
        return name, f"<!doctype html><body>{self.flow(1)}<{holder}>{''.join(rows)}</{holder}>{self.flow(2)}"

    def flow(self, depth):
        return "".join(
            self.block(depth - 1) if depth and self.random.random() < 0.6 else self.phrase(2)
            for _ in range(self.random.randint(1, 3))
        )

    def block(self, depth):
        name = self.random.choice(BLOCKS)
        some = range(self.random.randint(1, 3))
        if name in ("p", "h3"):
            paragraph = self.element(name, self.phrase(2), optional=name == "p")
            return paragraph if paragraph.lower().endswith("</p>") else paragraph + self.element("div", "")
        if name == "ul":
            return self.element(name, "".join(self.element("li", self.flow(depth), optional=True) for _ in some))
        if name == "dl":
            pairs = (self.element(part, self.flow(depth), optional=True) for _ in some for part in ("dt", "dd"))
            return self.element(name, "".join(pairs))
        if name == "table":
            cells = ("".join(self.element("td", self.flow(depth // 2), optional=True) for _ in some) for _ in some)
            rows = "".join(self.element("tr", row, optional=True) for row in cells)
            return self.element(name, self.element("tbody", rows, optional=True))
        return self.element(name, self.flow(depth))

    def phrase(self, depth, names=INLINE):
        pieces = []
        for _ in range(self.random.randint(0, 3)):
            roll = self.random.random()
            if self.odd():
                pieces.append(self.hider())
            elif roll < 0.1:
                pieces.append(self.start_tag(self.random.choice(["br", "img", "input"])))
            elif roll < 0.13:
                pieces.append('<svg><path d="M0"/><g></g></svg>')
            elif roll < 0.55 and depth:
                name = self.random.choice(names)
                inner = [other for other in names if other != "a" or name != "a"]
                pieces.append(self.element(name, self.phrase(depth - 1, inner)))
            else:
                pieces.append(self.random.choice(TEXTS) + self.random.choice(["", " "]))
        return "".join(pieces)

    def hider(self):
        decoy = self.random.choice([*DECOYS, '<span class="price">0</span>', '<div class="record">'])
        if self.random.random() < 0.5:
            return self.random.choice([f"<!--{decoy}-->", f"<!-- {decoy} --!>", "<!-->", "<!-- -->"])
        name = self.random.choice(["script", "style", "textarea"])
        return f"<{self.cased(name)}>{decoy}</{self.cased(name)}>"

    def element(self, name, content, own_class=None, optional=False):
        end = "" if optional and self.odd() else f"</{self.cased(name)}{' ' * self.odd()}>"
        return self.start_tag(name, own_class) + content + end

    def start_tag(self, name, own_class=None):
        classes = [*self.random.sample(CLASSES, self.random.choice([0, 1, 1, 2])), *[own_class] * bool(own_class)]
        attributes = [("class", self.space().join(classes))] if classes else []
        if name in ("a", "img"):
            attributes.append(("href", self.random.choice(["/item/1", "/item/2?a=1&amp;b=2", "x?a&copy=1", "#"])))
        if self.odd():
            attributes.append((self.random.choice(["title", "data-class"]), self.random.choice(DECOYS + CLASSES)))
        self.random.shuffle(attributes)
        spelled = "".join(self.space() + self.attribute(*attribute) for attribute in attributes)
        return f"<{self.cased(name)}{spelled}{' hidden' * self.odd()}{' ' * self.odd()}>"

    def attribute(self, name, value):
        quotes = ['"', "'", *[""] * (not set(value) & set(" \t\n<>="))]
        quote = self.random.choice(quotes) if self.odd() else '"'
        equals = " = " if "<" not in value and self.odd() else "="
        return f"{self.cased(name)}{equals}{quote}{value}{quote}"

    def cased(self, name):
        return name.upper() if self.odd() else name

    def space(self):
        return self.random.choice(["\n", "\t", "  ", "\r\n"]) if self.odd() else " "


def landmark(random, names=(*INLINE, "div", "div", "p", "li", "td", "dd", "ul", "tr", "h3", "table")):
    name, word = random.choice(names), random.choice(CLASSES)
    return random.choice(
        [
            StartTag(name),
            StartTag(name, "class", "~=", word),
            StartTag(name, "class", "~=", word),
            StartTag(name, "class", "=", word),
            StartTag(name, "class", "^=", word),
            StartTag("*", "class", "~=", word),
            StartTag("a", "href", "^=", "/item/"),
            StartTag("a", "href"),
        ]
    )


def fits(element, tag):
    if not isinstance(element, turbohtml.Element) or tag.name not in ("*", element.tag):
        return False
    value = element.attr(tag.attribute) if tag.attribute else ""
    if value is None or not tag.operator:
        return value is not None
    if tag.operator == "^=":
        return value.startswith(tag.value)
    return tag.value in value.split() if tag.operator == "~=" else value.split() == [tag.value]


def outermost(node, tag):
    """The parser's elements that fit the landmark and are inside no other that does."""
    for child in node.children:
        if fits(child, tag):
            yield child
        elif isinstance(child, turbohtml.Element):
            yield from outermost(child, tag)


def shown(node):
    """The parser's text as a reader sees it."""
    return " ".join("".join(map(_text, node.children)).replace("\u200b", "").split())


def _text(node):
    if isinstance(node, turbohtml.Text):
        return node.text
    if not isinstance(node, turbohtml.Element) or node.tag.encode() in OPAQUE:
        return ""
    gap = " " if node.tag.encode() in BREAKS else ""
    return gap if node.attr("hidden") is not None else gap + "".join(map(_text, node.children)) + gap


def values(rule, html, wildcards=None, url=None):
    page = html if isinstance(html, Page) else Page(html, url)
    return Matcher(parse(rule), wildcards).values(page, Span.of(page))


def value(rule, html, wildcards=None, url=None):
    page = html if isinstance(html, Page) else Page(html, url)
    return Matcher(parse(rule), wildcards).value(page, Span.of(page))
