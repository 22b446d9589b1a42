"""The parts of a rule (Kovalev et al., section 2.1): tokens, landmarks and steps. `str` gives the written form."""

import json
from typing import Literal

from msgspec import Struct

WILDCARDS = {
    "Number": r"\d+(?:[.,]\d+)*",
    "Alphabetic": r"[^\W\d_]+",
    "AlphaNumeric": r"[^\W_]+",
    "Capitalized": r"[A-ZÀ-ÖØ-ÞΑ-ΩЀ-Я][^\W\d_]*",
    "AllCaps": r"[A-ZÀ-ÖØ-ÞΑ-ΩЀ-Я]+(?![^\W\d_])",
    "Punctuation": r"[^\w\s]",
    "NonHtml": r"\S+",
}
"""STALKER's built-in token classes for text."""
MARKUP_WILDCARDS = frozenset({"HtmlTag", "Anything", "Markup"})
"""Any one tag; any one token; as many tags as it takes, with no text between them."""


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class StartTag(Struct, frozen=True, cache_hash=True):
    """`<td>`, or with a test of one attribute as in CSS. The name `*` is any name."""

    name: str
    attribute: str = ""
    operator: Literal["", "=", "~=", "^="] = ""
    value: str = ""

    def __str__(self) -> str:
        test = f" {self.attribute}{self.operator}{quoted(self.value) if self.operator else ''}"
        return f"<{self.name}{test.rstrip()}>"


class EndTag(Struct, frozen=True, cache_hash=True):
    name: str

    def __str__(self) -> str:
        return f"</{self.name}>"


class Words(Struct, frozen=True, cache_hash=True):
    """Whole words. If `leading`, no other text comes between them and the tag before."""

    text: str
    leading: bool = False

    def __str__(self) -> str:
        return "^" * self.leading + quoted(self.text)


class Wildcard(Struct, frozen=True, cache_hash=True):
    name: str

    def __str__(self) -> str:
        return self.name


Token = StartTag | EndTag | Words | Wildcard
Landmark = tuple[Token, ...]
"""Tokens that follow one another, white space and comments aside."""


class Step(Struct, frozen=True, cache_hash=True):
    """One step of a rule. The modules `*steps` and `read_values` implement the verbs."""

    verb: str
    landmark: Landmark = ()
    argument: str | int | None = None

    def __str__(self) -> str:
        parts = [" ".join(map(str, self.landmark))] if self.landmark else []
        if self.argument is not None:
            parts.append(str(self.argument))
        return f"{self.verb}({', '.join(parts)})" if parts else self.verb


Rule = tuple[Step, ...]
"""Each step narrows the parent's span, until only the value is left."""


def written(rule: Rule) -> str:
    return " ".join(map(str, rule))
