"""The last steps of a rule, which turn the span that was found into text."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.page.data.documents import DECODER
from pagelet.page.text import full_text, markup_text, plain_text, tidy
from pagelet.page.urls import embedded_urls
from pagelet.rules import steps
from pagelet.rules.element_steps import content_end
from pagelet.rules.landmark_search import Search, in_markup, in_text
from pagelet.rules.language import Rule, Step, Words
from pagelet.rules.payload_steps import look_up, payload_values

ValueReader = Callable[[Page, int, int, int], list[str]]
"""The values in a span; never an empty one."""

READING_VERBS = frozenset({"Text", "FullText", "Source", "Attribute", "Without", "Json", "Payload", "Link"})
EMBEDDED_VERBS = frozenset({"Json", "Payload", "Lookup"})
"""The steps that read the JSON in a page, and so may give several values for one span."""
NARROWING = {
    "SkipTo": steps.skip_to,
    "SkipUntil": steps.skip_until,
    "BackTo": steps.back_to,
    "StopAt": steps.stop_at,
    "StopAtLast": steps.stop_at_last,
    "Take": steps.take,
    "Having": steps.having,
    "Lacking": steps.lacking,
    "Split": steps.split,
    "EachFrom": steps.each_from,
}
"""The steps that work on markup and on text alike."""


def reader(rule: Rule, wildcards: Mapping[str, str]) -> ValueReader:
    """Compile the steps from the first of the `READING_VERBS` on."""
    if rule and rule[-1].verb == "Link":
        return _as_urls(_as_list(_href(rule[0])) if reads_href(rule) else reader(rule[:-1], wildcards))
    if rule and rule[-1].verb == "Lookup":
        return _looked_up(reader(rule[:-1], wildcards), *_strings(rule[-1]))
    if rule and rule[0].verb == "Json":
        read = _json(_strings(rule[0]))
    elif rule and rule[0].verb == "Payload":
        read = _payload(*_strings(rule[0]))
    else:
        read = _as_list(_opening(rule, wildcards))
    if not rule[1:]:
        return read
    narrow = narrower(rule[1:], wildcards)
    return lambda page, tag, start, end: narrow(read(page, tag, start, end))


def first_reader(rule: Rule, wildcards: Mapping[str, str]) -> steps.CompiledStep:
    """Compiles the same steps as `reader` into a final step, which returns the first value or the empty string."""
    if rule and rule[-1].verb == "Link":
        href = _href(rule[0]) if reads_href(rule) else first_reader(rule[:-1], wildcards)
        return lambda page, tag, start, end, out: (text := href(page, tag, start, end, out)) and page.absolute(text)
    if not rule or (len(rule) == 1 and rule[0].verb not in EMBEDDED_VERBS):
        return _opening(rule, wildcards)
    read = reader(rule, wildcards)
    return lambda page, tag, start, end, out: (texts := read(page, tag, start, end)) and texts[0]


def reads_href(rule: Rule) -> bool:
    """Whether a whole attribute is read as a URL. White space in it may be part of a file's name, and is kept."""
    return [step.verb for step in rule] == ["Attribute", "Link"]


def _opening(rule: Rule, wildcards: Mapping[str, str]) -> steps.CompiledStep:
    verb = rule[0].verb if rule else "Text"
    if verb == "Attribute":
        return _attribute(rule[0], tidy)
    if verb == "Without":
        return _without(in_markup(rule[0].landmark, wildcards))
    return _source if verb == "Source" else _full_text if verb == "FullText" else _text


def _text(page: Page, tag: int, start: int, end: int, out: None) -> str:
    return markup_text(page.data[start:end])


def _full_text(page: Page, tag: int, start: int, end: int, out: None) -> str:
    return full_text(page.data[start:end])


def _source(page: Page, tag: int, start: int, end: int, out: None) -> str:
    return tidy(page.data[start:end].decode(errors="replace"))


def _attribute(step: Step, clean: Callable[[str], str]) -> steps.CompiledStep:
    name = str(step.argument).encode().lower()
    return lambda page, tag, start, end, out: clean(page.attribute(tag, name) or "") if tag >= 0 else ""


def _href(step: Step) -> steps.CompiledStep:
    return _attribute(step, str.strip)


def _without(search: Search) -> steps.CompiledStep:
    def read(page: Page, tag: int, start: int, end: int, out: None) -> str:
        texts = []
        while place := search(page, start, end):
            texts.append(_text(page, tag, start, place[0], out))
            start = content_end(page, place[1], place[2], end)
        texts.append(_text(page, tag, start, end, out))
        return " ".join(filter(None, texts))

    return read


def _as_list(opening: steps.CompiledStep) -> ValueReader:
    return lambda page, tag, start, end: [text] if (text := opening(page, tag, start, end, None)) else []


def _as_urls(read: ValueReader) -> ValueReader:
    return lambda page, tag, start, end: [page.absolute(href) for href in read(page, tag, start, end)]


def _strings(step: Step) -> list[str]:
    return [token.text for token in step.landmark if isinstance(token, Words)]


def _payload(path: str) -> ValueReader:
    return lambda page, tag, start, end: [text for _, text in payload_values(page).get(path, ())]


def _looked_up(read: ValueReader, key_path: str, path: str) -> ValueReader:
    return lambda page, *span: [value for key in read(page, *span) for value in look_up(page, key, key_path, path)]


def _formatted(template: str, then: steps.CompiledStep) -> steps.CompiledStep:
    """The text is percent-encoded, so it cannot change the URL's other parts."""

    def run(text: str, tag: int, start: int, end: int, out: Any) -> Any:
        value = text[start:end].strip()
        url = value.strip(".") and template.replace("{}", quote(value, ""))
        return url and then(url, -1, 0, len(url), out)

    return run


def narrower(rule: Rule, wildcards: Mapping[str, str]) -> Callable[[list[str]], list[str]]:
    """Compile the steps that work on text."""
    run: steps.CompiledStep = _keep
    for step in reversed(rule):
        if step.verb == "Url":
            run = _url(int(step.argument or 0), run)
            continue
        if step.verb == "Format":
            run = _formatted(_strings(step)[0], run)
            continue
        if step.verb not in NARROWING:
            raise WrapperError(f"{step} needs markup, but comes after the text was read")
        run = NARROWING[step.verb](in_text(step.landmark, wildcards), run)

    def narrowed(texts: list[str]) -> list[str]:
        kept: list[str] = []
        for text in texts:
            run(text, -1, 0, len(text), kept)
        return kept

    return narrowed


def _url(number: int, then: steps.CompiledStep) -> steps.CompiledStep:
    """If there are fewer URLs than `number`, the nearest is taken: an image with few sizes is still the image."""

    def run(text: str, tag: int, start: int, end: int, out: Any) -> Any:
        urls = embedded_urls(text[start:end])
        url = urls and (urls[:number][-1] if number > 0 else urls[number:][0])
        return url and then(url, -1, 0, len(url), out)

    return run


def _keep(text: str, tag: int, start: int, end: int, kept: list[str]) -> None:
    if value := text[start:end].strip():
        kept.append(value)


def parse_json(source: bytes) -> Any:
    """The JSON value that a script's text starts with, whatever follows it; None if there is none."""
    try:
        return DECODER.raw_decode(source.decode(errors="replace").lstrip())[0]
    except (ValueError, RecursionError):
        return None


def _json(path: list[str]) -> ValueReader:
    return lambda page, tag, start, end: [
        text
        for value in _follow(parse_json(page.data[start:end]), path)
        if (text := plain_text(value.encode(errors="replace")))
    ]


def _follow(value: Any, path: list[str]) -> Iterator[str]:
    """Arrays on the path are read item by item. A key `@type=Book` keeps only such objects, and `*` is any key."""
    if isinstance(value, list):
        for item in value:
            yield from _follow(item, path)
    elif not path:
        if isinstance(value, str):
            yield value
    elif isinstance(value, dict):
        key, is_test, wanted = path[0].partition("=")
        if path[0] in value or path[0] == "*":
            yield from _follow(value.get(path[0], list(value.values())), path[1:])
        elif is_test and wanted in _follow(value.get(key), []):
            yield from _follow(value, path[1:])
