"""Runs rules on all the items of a list at once, which takes far fewer calls than item by item.

Steps that several rules begin with run once, and a column's texts are decoded together. Each fast path handles only the
simple case and leaves any other to the matcher's own step, so the results are the same.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from pagelet.page import Page, tags
from pagelet.page.byte_search import find, rfind, startswith
from pagelet.page.element_end import Child, children, end_of
from pagelet.page.text import attribute_texts, read_texts
from pagelet.rules.context_steps import CONTEXT_VERBS
from pagelet.rules.language import Rule, StartTag, Step
from pagelet.rules.matcher import Matcher, chain, lone_tag, split_rule, tag_name
from pagelet.rules.path_steps import path_tag, scalar_spans
from pagelet.rules.read_values import EMBEDDED_VERBS, narrower
from pagelet.rules.token_search import TagFinder, finder

Spans = Sequence[tuple[int, int, int]]
Stage = Callable[["ItemBatch", Spans], Spans]
"""One step of a rule, run on all the items. It maps one span in each item to another."""

_NOT_FOUND = (-1, 0, 0)  # Empty, so no later step finds anything in it.
_EQUALS = ord("=")
_ITERATING = frozenset({"Each", "EachChild", "EachFrom", "Split", "Around"}) | CONTEXT_VERBS
"""The steps that may find several spans in one, or a span outside the item."""


class ItemBatch:
    """The items of one list on one page, with the spans that each rule prefix has found in them."""

    def __init__(self, page: Page, items: Spans) -> None:
        self.page = page
        self.items = items
        self.delimiters = page.markup_context.delimiters_in(items[0][1], items[-1][2])
        self.spans_by_prefix: dict[str, Spans] = {}
        self.children: dict[str, list[list[Child]]] = {}


def stage(rule: Rule, wildcards: Mapping[str, str]) -> Stage:
    """Compiles the last step of `rule`."""
    step = rule[-1]
    if step.verb == "SkipTo" and (token := lone_tag(step.landmark)) and token != StartTag("*"):
        return _skip_to(token)
    if step == Step("Inside") and rule[:-1] and rule[-2].verb == "SkipTo" and (name := tag_name(rule[-2].landmark)):
        return _inside(name)
    if step.verb == "Child":
        return _child(rule, wildcards)
    run = chain((step,), wildcards, lambda page, tag, start, end, out: (tag, start, end))
    return lambda batch, spans: [
        (span is not _NOT_FOUND and run(batch.page, span[0], span[1], span[2], None)) or _NOT_FOUND for span in spans
    ]


def _skip_to(token: StartTag) -> Stage:
    """Fast path: the first needle is in a tag spelled like the last or the usual one, outside comments and scripts."""
    tag_finder = TagFinder(token)
    needle, usual = tag_finder.needle, tag_finder.usual

    def run(batch: ItemBatch, spans: Spans) -> Spans:
        folded, delimiters = batch.page.folded, batch.delimiters
        spelling, lead = tags.NEVER, 0
        found = []
        for _, start, end in spans:
            if (hit := find(folded, needle, start, end)) < 0:
                found.append(_NOT_FOUND)
                continue
            if (tag := hit - lead) >= start and startswith(folded, spelling, tag):
                stop = tag + len(spelling)
            elif (tag := rfind(folded, b"<", start, hit + 1)) >= 0 and (whole := usual(folded, tag)):
                spelling, lead, stop = whole[0], hit - tag, whole.end()
            else:
                stop = -1
            if stop > hit and folded[rfind(folded, b'"', start, tag) - 1] != _EQUALS:
                for opener, closer in delimiters:
                    opened = rfind(folded, opener, start, tag)
                    if opened >= 0 and find(folded, closer, opened + 2, tag) < 0:
                        break
                else:
                    found.append((tag, stop, end))
                    continue
            place = tag_finder.seek(batch.page, start, end)
            found.append((place[1], place[2], end) if place else _NOT_FOUND)
        return found

    return run


def _inside(name: bytes) -> Stage:
    """Fast path: the element contains only text."""
    end_of_element, closer = end_of(name), tags.sure_closer(name)

    def run(batch: ItemBatch, spans: Spans) -> Spans:
        page, folded = batch.page, batch.page.folded
        found = []
        for tag, start, end in spans:
            at = find(folded, b"<", start, end)
            is_plain = at >= 0 and startswith(folded, closer, at)
            found.append((tag, start, at if is_plain else end_of_element(page, start, end)) if end else _NOT_FOUND)
        return found

    return run


def _child(rule: Rule, wildcards: Mapping[str, str]) -> Stage:
    """The fields of a row are often its cells, so the children are found once and cached."""
    key, token, number = str(rule[:-1]), rule[-1].landmark[0], int(rule[-1].argument or 0)
    index = number - 1 if number > 0 else number
    match = finder(token, wildcards).match
    name = tag_name((token,)) if isinstance(token, StartTag) and not token.attribute else b""

    def run(batch: ItemBatch, spans: Spans) -> Spans:
        page = batch.page
        if key not in batch.children:
            batch.children[key] = [list(children(page, start, end)) for _, start, end in spans]
        found = []
        for siblings in batch.children[key]:
            matching = [child for child in siblings if (child[0] == name if name else match(page, child[1]) >= 0)]
            found.append(matching[index][1:] if len(matching) >= abs(number) else _NOT_FOUND)
        return found

    return run


class BatchRule:
    """One compiled rule."""

    def __init__(self, rule: Rule, wildcards: Mapping[str, str]) -> None:
        finding, reading = split_rule(rule)
        single = next((index for index, step in enumerate(finding) if step.verb in _ITERATING), len(finding))
        prefixes = [finding[:length] for length in range(1, single + 1)]
        self._stages = [(str(prefix), stage(prefix, wildcards)) for prefix in prefixes]
        self._iterate = Matcher(finding[single:], wildcards).spans if finding[single:] else None
        is_one_element = finding[1:] == (Step("Inside"),) and finding[0].verb == "SkipTo"
        self._scalar = path_tag(finding[0].landmark, "p") if is_one_element else None
        self._is_link = bool(reading) and reading[-1].verb == "Link"
        reading = reading[:-1] if self._is_link else reading
        self._read = _texts(reading[:1], wildcards)
        self._json = Matcher(rule, wildcards) if any(step.verb in EMBEDDED_VERBS for step in reading) else None
        self._narrow = narrower(reading[1:], wildcards) if reading[1:] and not self._json else None

    def first(self, batch: ItemBatch) -> list[str | None]:
        """Each item's first value."""
        if self._iterate or self._narrow or self._json:
            return [values[0] if values else None for values in self.every(batch)]
        texts = self._read(batch.page, self._spans(batch))
        if self._is_link:
            resolve = batch.page.base.resolve
            return [resolve(text) if text else None for text in texts]
        return [text or None for text in texts]

    def every(self, batch: ItemBatch) -> list[list[str]]:
        """Each item's values."""
        page = batch.page
        if self._json:
            return [self._json.values(page, item) for item in batch.items]
        spans = self._spans(batch)
        if self._iterate:
            groups = [self._iterate(page, span) for span in spans]
            texts = iter(self._read(page, [span for group in groups for span in group]))
            found = [list(filter(None, islice(texts, len(group)))) for group in groups]
        else:
            found = [[text] if text else [] for text in self._read(page, spans)]
        if self._narrow:
            found = list(map(self._narrow, found))
        return [list(map(page.base.resolve, texts)) for texts in found] if self._is_link else found

    def _spans(self, batch: ItemBatch) -> Spans:
        if self._scalar and batch.page.is_document:
            return scalar_spans(batch.page, self._scalar, batch.items)
        spans = batch.items
        for key, run in self._stages:
            if key not in batch.spans_by_prefix:
                batch.spans_by_prefix[key] = run(batch, spans)
            spans = batch.spans_by_prefix[key]
        return spans


def _texts(opening: Rule, wildcards: Mapping[str, str]) -> Callable[[Page, Spans], list[str]]:
    """One text for each span, which may be empty."""
    if not opening or opening[0].verb == "Text":
        return lambda page, spans: read_texts([page.data[start:end] for _, start, end in spans])
    if opening[0].verb == "Attribute":
        return _attributes(str(opening[0].argument).encode().lower())
    first = Matcher(opening, wildcards).first
    return lambda page, spans: [first(page, tag, start, end, None) for tag, start, end in spans]


def _attributes(name: bytes) -> Callable[[Page, Spans], list[str]]:
    match = tags.with_attribute(name).match

    def read(page: Page, spans: Spans) -> list[str]:
        data, folded = page.data, page.folded
        sources = []
        for tag, _, _ in spans:
            found = match(folded, tag) if tag >= 0 else None
            start, end = found.span(found.lastindex or 0) if found else (0, 0)
            sources.append(data[start:end])
        return attribute_texts(sources)

    return read
