"""Matches what the user typed to the page's spelling, or reports the most similar text."""

import re
import unicodedata
from dataclasses import replace
from decimal import Decimal

from rapidfuzz import fuzz, process

from pagelet.errors import LearningError
from pagelet.learning.examples import Example, Mark
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.page.displayed import EMAIL_PLACEHOLDER
from pagelet.page.text import squeeze
from pagelet.wrapper.numbers import ascii_digits

TYPO = 90  # Similarity, out of 100, from which a text is the one that the user meant.
_NUMBER = re.compile(r"\d+(?:[.,'’]\d+| \d{3}(?!\d))*")
_TO_ASCII_PUNCTUATION = str.maketrans("‘’‚“”„«»‐‑‒–—−", '\'\'\'"""""------')


class ExampleNotFoundError(LearningError):
    def __init__(self, parent: Parent, name: str, value: str, also: str = "") -> None:
        self.field, self.value = name, value
        nearest = process.extractOne(value, parent.texts, scorer=fuzz.ratio, processor=str.casefold)
        self.is_typo = nearest is not None and nearest[1] >= TYPO
        where = f"{parent.page.name}{also}"
        super().__init__(f"the example {name}={value!r} is not on {where}. {_advice(parent, value)}")


def with_page_spelling(parent: Parent, example: Example) -> Example:
    """The example in the page's spelling. Raises if one of its values is not there."""

    def spelled(name: str, mark: Mark) -> Mark:
        if found := spelling(parent, mark):
            return found
        raise ExampleNotFoundError(parent, name, mark.text)

    labels = {
        name: replace(label, marks=label.marks and tuple(spelled(name, mark) for mark in label.marks))
        for name, label in example.labels.items()
    }
    lists = {name: tuple(with_page_spelling(parent, item) for item in items) for name, items in example.lists.items()}
    return replace(example, labels=labels, lists=lists, near=tuple(spelled("_near", mark) for mark in example.near))


def spelling(parent: Parent, mark: Mark) -> Mark | None:
    """The mark as the page spells it, ignoring letter case (which CSS changes), quotes, dashes and number format."""
    if found := occurrences(parent, mark):
        return _with_decimal_mark(parent, mark, found)
    with_point = re.sub(r"(?<=\d),(?=\d\d(?!\d))", ".", mark.text) if parent.outline.decimal_marks else None
    spellings = _find_normalised(parent, mark.text), _find_number(parent, mark.text), with_point
    for text in (*spellings, *_with_masked_text(parent, mark.text)):
        if text and occurrences(parent, replace(mark, text=text)):
            return replace(mark, text=text)
    return None


def _with_decimal_mark(parent: Parent, mark: Mark, found: list[Occurrence]) -> Mark:
    """A price with raised cents is copied from a page as `$1210`, and means `$12.10`."""
    for first, last in (place.runs for place in found if place.runs):
        for run in parent.outline.runs[first.index + 1 : last.index + 1]:
            if point := parent.outline.decimal_marks.get(run.index):
                text = re.sub(rf"(?<=\d)\s*(?={run.text[:2]}(?!\d))", point, mark.text, count=1)
                return replace(mark, text=text) if occurrences(parent, replace(mark, text=text)) else mark
    return mark


def _with_masked_text(parent: Parent, value: str) -> list[str]:
    """A value that was read without scripts has a placeholder for each masked e-mail address."""
    before, *after = EMAIL_PLACEHOLDER.split(value, maxsplit=1)
    return [before + run.text + rest for rest in after for run in parent.runs if run.parent.get("data-cfemail")]


def _normalise(character: str) -> str:
    return ascii_digits(unicodedata.normalize("NFKC", character)).casefold().translate(_TO_ASCII_PUNCTUATION).strip()


def _find_normalised(parent: Parent, value: str) -> str | None:
    text = "".join(squeeze(run.text) for run in parent.runs)
    forms = {character: unicodedata.normalize("NFD", _normalise(character)) for character in {*text, *value}}
    wanted = "".join(forms[character] for character in value)
    at = "".join(map(forms.__getitem__, text)).find(wanted)
    if at < 0 or not wanted:
        return None
    origins = [index for index, character in enumerate(text) for _ in forms[character]]
    return text[origins[at] : origins[at + len(wanted) - 1] + 1]


def _find_number(parent: Parent, value: str) -> str | None:
    if not re.fullmatch(r"\d+(\.\d+)?", value):
        return None
    for run in parent.runs:
        text = run.text
        if point := parent.outline.decimal_marks.get(run.index + 1):
            text += point + parent.outline.runs[run.index + 1].text
        for found in _NUMBER.finditer(ascii_digits(text)):
            written = found[0]
            for mark in ".,":
                plain = re.sub(rf"[^\d{mark}]", "", written).replace(mark, ".")
                if plain.count(".") <= 1 and Decimal(plain) == Decimal(value):
                    return text[slice(*found.span())]
    return None


def _advice(parent: Parent, value: str) -> str:
    texts = list(dict.fromkeys(run.text for run in parent.runs))
    nearest = process.extractOne(value, texts, scorer=fuzz.ratio, processor=str.casefold)
    advice = f"The nearest text is {nearest[0][:80]!r}. Copy the value from the page" if nearest else "It has no text"
    return f"{advice}."
