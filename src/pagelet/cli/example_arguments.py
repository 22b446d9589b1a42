"""Separates the sources from the examples among a command's arguments."""

import re
from collections.abc import Iterable, Sequence
from os.path import exists
from typing import Any, NamedTuple

from pagelet.errors import UsageError
from pagelet.learning.examples import Annotation, Mark
from pagelet.page.text import tidy

NEXT_RECORD = "+"
_STATEMENT = re.compile(r"(?P<field>[^=]*?)\s*(?P<sign>!=|\[\]=|=)(?P<value>.*)", re.DOTALL)
_URL = re.compile(r"://|/.*\?")
_PATH = re.compile(r"/|\.[A-Za-z]+$|^-$")
_REST_OF_A_PRICE = re.compile(r"\.\d\d|(,\d{3})+(\.\d\d)?")  # The shell leaves .99 of "$5.99", and that is on the page.


class _Assignment(NamedTuple):
    field: str
    sign: str
    value: str


def split(words: Iterable[str]) -> tuple[list[str], list[dict[str, Any]]]:
    """The sources, and the example records."""
    sources: list[str] = []
    records: list[list[_Assignment]] = [[]]
    for word in words:
        statement = _STATEMENT.fullmatch(word)
        if word == NEXT_RECORD:
            records.append([])
        elif exists(word) or _URL.search(statement["field"] if statement else word):  # noqa: PTH110 (Path raises)
            sources.append(word)
        elif statement and _REST_OF_A_PRICE.fullmatch(statement["value"]):
            raise UsageError(
                f"{word} seems to have lost its $ to the shell. Put a price in single quotes, "
                "or give a value that does begin so in an --examples file."
            )
        elif statement and statement["field"].strip():
            records[-1].append(_Assignment(statement["field"].strip(), statement["sign"], statement["value"]))
        elif statement:
            raise UsageError(f"{word!r} names no field. Write FIELD=VALUE, with no space before the =.")
        elif any(records):
            raise UsageError(f"{word!r} is no source and no FIELD=VALUE. Put quotes around a value with spaces.")
        elif sources and not _PATH.search(word):
            raise UsageError(f"{word!r} is no file and no FIELD=VALUE. Name each value, as in title='Oak stool'.")
        else:
            sources.append(word)
    return sources, [_record(statements) for statements in records if statements]


def pairs(option: str, texts: Iterable[str]) -> dict[str, str]:
    """The values of an option that takes NAME=VALUE."""
    found = {}
    for text in texts:
        name, sign, value = text.partition("=")
        if not sign:
            raise UsageError(f"{option} takes NAME=VALUE, not {text!r}.")
        found[name.strip()] = value
    return found


def _record(statements: Sequence[_Assignment]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for field in dict.fromkeys(statement.field for statement in statements):
        of_field = [statement for statement in statements if statement.field == field]
        if field in ("_page", "_near", "_not"):
            record[field] = of_field[-1].value
        elif field.startswith("_"):
            raise UsageError(f"a field cannot be named {field!r}. Choose a name that does not begin with _.")
        else:
            record[field] = _annotation(of_field)
    return record


def _annotation(statements: Sequence[_Assignment]) -> Annotation:
    wrong = tuple(Mark(tidy(statement.value)) for statement in statements if statement.sign == "!=")
    right = [statement for statement in statements if statement.sign != "!="]
    if not right:
        return Annotation(None, wrong)
    marks = tuple(Mark(text) for statement in right if (text := tidy(statement.value)))
    return Annotation(marks, wrong, repeated=len(right) > 1 or right[0].sign == "[]=")
