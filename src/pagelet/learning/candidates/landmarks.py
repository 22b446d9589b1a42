"""The candidate landmarks of an element or a text, each with signals for how reliable it is."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from pagelet.learning.weights import Signals
from pagelet.page import Page, tags
from pagelet.page.element_tree import ElementNode, TextNode
from pagelet.page.semantics import EMPHASIS, LABEL_TAGS, LONGEST_LABEL, ends_with_colon
from pagelet.rules import EndTag, Landmark, StartTag, Words
from pagelet.rules.token_search import SPACE, past_gap

MAX_CLASSES = 5
LONGEST_VALUE = 60

_SEMANTIC_ATTRIBUTES = re.compile(
    r"itemprop|itemtype|property|name|rel|role|headers|for|data-.*(test|qa|auto|hook|cy|label).*"
)
_CONTENT_ATTRIBUTES = re.compile(r"href|src|srcset|alt|content|value|datetime|on\w+|data-(src|href|url|original).*")
STATE_CLASS = re.compile(
    r"(?<![a-z])(odd|even|first|last|active|selected|current|alt|featured|sticky|pinned|is|has|disabled|new)(?![a-z])"
)
_UTILITY_CLASS = re.compile(
    r"^-?([mp][trblxyse]?|[whd]|col|row|text|bg|flex|grid|gap|font|fs|fw|items|justify|align|float|pull|border)(-|$)"
    r"|(^|-)(size|colou?r|spacing|leading|tracking|rounded|shadow|bd|xs|sm|md|lg|xl)(-|$)"
    r"|^[a-z]{1,3}\d+$|[:\[]|^(clearfix|clear|left|right|center|block|inline|bold|small|relative|container|hidden)$"
)
_GENERATED = re.compile(r"\d{3}|\d[a-z]+\d|\d[A-Z]|[a-z][A-Z]{2}")
_DISTINCTIVE_TAGS = frozenset(
    {"h1", "h2", "h3", "h4", "h5", "h6", "time", "address", "article", "title", "cite", "img"}
)
_LEADING_LABEL = re.compile(r"[^\d:：]{1,40}[:：]|[^\W\d_][^\d]{1,30}?(?=\W*\d)")
_TRAILING_LABEL = re.compile(r"\d\W*([^\W\d_][^\d]{0,30})$")


class LandmarkCandidate(NamedTuple):
    landmark: Landmark
    signals: Signals


def tag_landmarks(node: ElementNode) -> list[LandmarkCandidate]:
    """The initial candidate for an element, which is its bare tag, and that tag refined by each attribute."""
    kind = "telling_tag" if node.name in _DISTINCTIVE_TAGS else "emphasis_tag" if node.name in EMPHASIS else "bare_tag"
    candidates = [LandmarkCandidate((StartTag(node.name),), (kind,))]

    def add(attribute: str, operator: str, value: str, *signals: str, name: str = node.name) -> None:
        generated = ("generated_value",) if _GENERATED.search(value) else ("numbered_value",) * value[-1:].isdigit()
        candidates.append(LandmarkCandidate((StartTag(name, attribute, operator, value),), signals + generated))  # type: ignore[arg-type]

    classes = sorted(dict.fromkeys(node.classes), key=lambda word: (len(_class_signals(node, word)), len(word) > 24))
    for word in classes[:MAX_CLASSES]:
        add("class", "~=", word, "class", *_class_signals(node, word))
    if classes and not _class_signals(node, classes[0]):
        add("class", "~=", classes[0], "class", "any_tag", name="*")
    if classes and len(whole := " ".join(node.classes)) <= 2 * LONGEST_VALUE:
        add("class", "=", whole, "whole_class")
    for attribute, source in node.attributes.items():
        value = " ".join(source.split())
        if attribute == "class" or not re.fullmatch(r"[a-z][\w:.-]*", attribute):
            continue
        if attribute in ("href", "src"):
            for prefix in _url_prefixes(value):
                add(attribute, "^=", prefix, "address_prefix", *["address_with_host"] * ("//" in prefix))
        if attribute == "id" and (stem := re.match(r"\D{3,}(?=\d)", value)):
            add(attribute, "^=", stem[0], "id_prefix")
        if attribute.startswith("data-") or attribute in ("href", "datetime", "itemscope", "title", "onclick", "id"):
            add(attribute, "", "", "attribute_present")
        if 0 < len(value) <= LONGEST_VALUE and not _CONTENT_ATTRIBUTES.fullmatch(attribute):
            semantic = _SEMANTIC_ATTRIBUTES.fullmatch(attribute)
            add(attribute, "=", value, "id" if attribute == "id" else "semantic" if semantic else "other_attribute")
    return candidates


def _class_signals(node: ElementNode, word: str) -> Signals:
    modifies_another = word.rpartition("--")[0] in node.classes
    is_state = modifies_another or bool(STATE_CLASS.search(word.lower()))
    return ("state_class",) * is_state + ("utility_class",) * bool(_UTILITY_CLASS.search(word))


def _url_prefixes(url: str) -> list[str]:
    """The URL up to each of its first separators, since the part that varies comes last."""
    host = re.match(r"(https?:)?//[^/]*", url)
    cuts = [found.end() for found in re.compile(r"[/?=:]").finditer(url, (host.end() if host else 0) + 1)]
    return [url[:cut] for cut in cuts[:3] if cut < min(len(url), LONGEST_VALUE)]


def label_landmarks(page: Page, run: TextNode) -> list[LandmarkCandidate]:
    """A run's text as a label: all of it, with the tag that ends it, or the words before or after a value."""
    source = SPACE.sub(b" ", page.data[run.start : run.end]).decode(errors="replace")
    source = " ".join(re.split(r"[ \t\n\r\f]+", source)).strip(" ")
    if not any(map(str.isalpha, run.text)):
        return []
    candidates = []
    if len(run.text) <= LONGEST_LABEL:
        marked = ends_with_colon(run.text) or run.parent.name in LABEL_TAGS
        signals = ("label", "marked_label" if marked else "unmarked_label")
        digits = ("label_with_digits",) * any(map(str.isdigit, run.text))
        candidates.append(LandmarkCandidate((Words(source, leading=True), *_ending(page, run)), signals + digits))
    if "&#" not in source:
        if (words := _LEADING_LABEL.match(source)) and words.end() < len(source):
            candidates.append(LandmarkCandidate((Words(words[0].strip(), leading=True),), ("label", "part_of_run")))
        if words := _TRAILING_LABEL.search(source):
            candidates.append(LandmarkCandidate((Words(words[1].strip()),), ("label", "part_of_run")))
    return candidates


def label_with_colon(page: Page, words: TextNode, colon: TextNode) -> list[LandmarkCandidate]:
    """The landmark of a label whose colon is a text of its own, after a tag or after a comment that React leaves."""
    rest = (*tags_between(page, words.end, colon.start), Words(colon.text), *_ending(page, colon))
    return [
        LandmarkCandidate((landmark[0], *rest), ("label", "marked_label"))
        for landmark, signals in label_landmarks(page, words)
        if {"part_of_run", "label_with_digits"}.isdisjoint(signals)
    ]


def _ending(page: Page, run: TextNode) -> Landmark:
    """The tag that ends a text. There is none if only a comment parts it from the next text."""
    return (tag,) if (tag := tag_at(page, past_gap(page.folded, run.end))) else ()


def is_search_word(page: Page, run: TextNode) -> bool:
    """Whether the text is a highlighted search term. It repeats like a label, but only in this search."""
    container = run.parent.parent
    if container is None or len(run.text) > LONGEST_LABEL or ends_with_colon(run.text):
        return False
    if run.parent.name not in EMPHASIS | {"span"} or not any(
        isinstance(child, TextNode) for child in container.children
    ):
        return False
    query = " ".join(value for _, value in parse_qsl(urlsplit(page.url or "").query)).casefold()
    return run.text.islower() or run.text.casefold() in query


def tag_at(page: Page, at: int) -> StartTag | EndTag | None:
    """The bare tag that begins here."""
    tag = tags.TAG.match(page.folded, at)
    return (EndTag if tag[1] else StartTag)(tag[2].decode(errors="replace")) if tag else None


def tags_between(page: Page, start: int, end: int) -> Landmark:
    found = (tag_at(page, tag.start()) for tag in tags.MARKUP.finditer(page.folded, start, end))
    return tuple(tag for tag in found if tag)
