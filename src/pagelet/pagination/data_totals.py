"""The total that a JSON or XML document states. Its phrase is the number's path, such as `$.meta.total`."""

import re
from collections import Counter

from pagelet.page.data.markup import ROOT
from pagelet.page.text_lines import TextAround
from pagelet.pagination.vocabulary import name_words

_COUNTS = frozenset({"total", "count", "found", "hits", "filtered", "matched"})
_NEUTRAL = frozenset(
    {"x", "wp", "odata", "opensearch", "open", "search", "table", "header"}
    | {"num", "nb", "number", "of", "size", "value"}
    | {"result", "results", "item", "items", "record", "records", "row", "rows", "entries", "elements", "matches"}
)
_NUMBER_LINE = re.compile(rf"({re.escape(ROOT)}\S+) ([0-9]{{1,15}})")


def stated_numbers(text: TextAround) -> dict[str, int]:
    """The whole numbers outside the records, by path. One that is in a list, as a facet's count is, is left out."""
    found = [match for line in text.lines if line.is_control and (match := _NUMBER_LINE.fullmatch(line.text))]
    counts = Counter(match[1] for match in found)
    return {match[1]: int(match[2]) for match in found if counts[match[1]] == 1}


def is_named_total(path: str) -> bool:
    """Whether the key says that it counts results, and nothing else. A bare `count` must be near the top."""
    keys = path.removesuffix(".value").split(".")[1:]
    words = set(key_words(keys[-1])) if keys else set()
    is_count = bool(words & _COUNTS) or {"number", "of"} < words
    return is_count and words <= _COUNTS | _NEUTRAL and (words != {"count"} or len(keys) < 3)


def key_words(key: str) -> list[str]:
    return re.findall(r"[a-z]+", name_words(key))
