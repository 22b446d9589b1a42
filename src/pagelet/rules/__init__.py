"""STALKER's landmark rules, and the matcher that runs them on a page's bytes. No I/O."""

from pagelet.rules.language import EndTag, Landmark, Rule, StartTag, Step, Token, Wildcard, Words, written
from pagelet.rules.matcher import Hit, Matcher, Span
from pagelet.rules.parser import parse

__all__ = [
    "EndTag",
    "Hit",
    "Landmark",
    "Matcher",
    "Rule",
    "Span",
    "StartTag",
    "Step",
    "Token",
    "Wildcard",
    "Words",
    "parse",
    "written",
]
