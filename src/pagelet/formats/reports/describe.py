"""What the reports for people share: how a record is named, and which words of a value changed."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from pagelet.changes import Change
from pagelet.wrapper.keys import has_title_name
from pagelet.wrapper.schema import as_list, text_of

MOST_WORDS = 20_000  # Longer texts are marked as a whole.

_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[$€£¥]?\w+(?:[.,:'-]\w+)*|\s+|.", re.S)


class TextFragment(NamedTuple):
    text: str
    changed: bool


def values(item: Any) -> Iterator[tuple[str, Any]]:
    """A record's filled fields."""
    if isinstance(item, dict):
        yield from ((name, value) for name, value in item.items() if not name.startswith("_") and as_list(value))


def _title_field(item: Any) -> str | None:
    """The field that a person would know the record by."""
    plain = {name: text_of(value) for name, value in values(item) if not isinstance(value, list | dict)}
    worded = (name for name, text in plain.items() if re.search(r"[^\W\d]{2}", text) and not text.startswith("http"))
    return next(filter(has_title_name, plain), None) or next(worded, None) or next(iter(plain), None)


def details(item: Any) -> list[tuple[str, Any]]:
    """The filled fields but the one that is its title."""
    heading = _title_field(item)
    return [(name, value) for name, value in values(item) if name != heading]


def title(change: Change) -> str:
    name = _title_field(change.item)
    return flat(change.item[name] if name else change.item) or "(empty)"


def flat(value: Any) -> str:
    """Any value on one line."""
    if isinstance(value, list):
        return ("; " if value and isinstance(value[0], dict) else ", ").join(map(flat, value))
    if isinstance(value, dict):
        return ", ".join(flat(inner) for _, inner in values(value))
    return "" if value is None else text_of(value)


def marked(old: str, new: str) -> tuple[list[TextFragment], list[TextFragment]]:
    """Both texts in pieces, with the words that the other one lacks marked."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    blocks = Indel.opcodes(before, after).as_matching_blocks() if len(before) + len(after) <= MOST_WORDS else []
    # A lone space in common would cut one changed phrase into many.
    kept = [block for block in blocks if "".join(before[block.a : block.a + block.size]).strip()]
    return _pieces(before, [(one.a, one.size) for one in kept]), _pieces(after, [(one.b, one.size) for one in kept])


def _pieces(tokens: list[str], kept: list[tuple[int, int]]) -> list[TextFragment]:
    pieces, done = [], 0
    for start, size in [*kept, (len(tokens), 0)]:
        pieces += [
            TextFragment("".join(tokens[done:start]), True),
            TextFragment("".join(tokens[start : start + size]), False),
        ]
        done = start + size
    return [piece for piece in pieces if piece.text]
