"""Describes changes for the text and HTML reports: a record's title, and which words of a value changed."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from pagelet.changes import Change
from pagelet.wrapper.key_assignment import has_title_name
from pagelet.wrapper.output_schema import as_list, text_of

MAX_WORDS = 20_000  # Longer texts are marked as a whole.

_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[$€£¥]?\w+(?:[.,:'-]\w+)*|\s+|.", re.S)


class TextFragment(NamedTuple):
    text: str
    changed: bool


def values(item: Any) -> Iterator[tuple[str, Any]]:
    """A record's filled fields."""
    if isinstance(item, dict):
        yield from ((name, value) for name, value in item.items() if not name.startswith("_") and as_list(value))


def _title_field(item: Any) -> str | None:
    """The field to use as the record's title."""
    plain = {name: text_of(value) for name, value in values(item) if not isinstance(value, list | dict)}
    wordy = (name for name, text in plain.items() if re.search(r"[^\W\d]{2}", text) and not text.startswith("http"))
    return next(filter(has_title_name, plain), None) or next(wordy, None) or next(iter(plain), None)


def details(item: Any) -> list[tuple[str, Any]]:
    """The filled fields other than the title."""
    heading = _title_field(item)
    return [(name, value) for name, value in values(item) if name != heading]


def title(change: Change) -> str:
    name = _title_field(change.item)
    return one_line(change.item[name] if name else change.item) or "(empty)"


def one_line(value: Any) -> str:
    """Any value on one line."""
    if isinstance(value, list):
        return ("; " if value and isinstance(value[0], dict) else ", ").join(map(one_line, value))
    if isinstance(value, dict):
        return ", ".join(one_line(inner) for _, inner in values(value))
    return "" if value is None else text_of(value)


def diff_words(old: str, new: str) -> tuple[list[TextFragment], list[TextFragment]]:
    """Splits both texts into fragments, and marks the words that the other text lacks."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    blocks = Indel.opcodes(before, after).as_matching_blocks() if len(before) + len(after) <= MAX_WORDS else []
    # A lone space in common would cut one changed phrase into many.
    kept = [block for block in blocks if "".join(before[block.a : block.a + block.size]).strip()]
    in_old, in_new = [(block.a, block.size) for block in kept], [(block.b, block.size) for block in kept]
    return _fragments(before, in_old), _fragments(after, in_new)


def _fragments(tokens: list[str], kept: list[tuple[int, int]]) -> list[TextFragment]:
    fragments, done = [], 0
    for start, size in [*kept, (len(tokens), 0)]:
        fragments.append(TextFragment("".join(tokens[done:start]), True))
        fragments.append(TextFragment("".join(tokens[start : start + size]), False))
        done = start + size
    return [fragment for fragment in fragments if fragment.text]
