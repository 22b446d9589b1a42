"""The text change report, for a terminal or a notice."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from os import PathLike

from pagelet.changes import Change, Diff, FieldChange
from pagelet.formats.reports.describe import TextFragment, details, diff_words, one_line, title
from pagelet.formats.writer_base import file_named

SIGNS = {"insert": "+", "delete": "-", "update": "~"}
LONGEST_VALUE = 100
CONTEXT = 30  # Characters kept on each side of a changed phrase.

_STYLES = {"insert": "32", "delete": "31", "update": "33", "bold": "1", "dim": "2", "was": "1;31", "now": "1;32"}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    """Replaces the control characters that a terminal would act on."""
    return _CONTROL.sub(" ", text)


def shortened(text: str, longest: int = LONGEST_VALUE) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def view_for(path: str | PathLike[str] | None) -> "TextView":
    """A view that uses colour if the output is a terminal."""
    wants_colour = not os.environ.get("NO_COLOR") and bool(os.environ.get("FORCE_COLOR") or sys.stdout.isatty())
    return TextView(file_named(path) is None and wants_colour)


def text_lines(diff: Diff, view: "TextView") -> Iterator[str]:
    """Each change, and then the count of them."""
    for change in diff:
        yield from view.change(change)
    if diff:
        yield ""
    yield view.paint(diff.summary.capitalize(), "bold") + (f" ({diff.unchanged:,} the same)" if diff.unchanged else "")
    yield from (view.paint(note, "update") for note in diff.notes)


class TextView:
    def __init__(self, colour: bool = False) -> None:
        self.colour = colour

    def paint(self, text: str, style: str | None = None) -> str:
        text = printable(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour and style else text

    def change(self, change: Change, indent: str = "") -> Iterator[str]:
        name = title(change)
        identifier = f"  {self.paint(shortened(change.id), 'dim')}" if change.id and change.id != name else ""
        yield indent + self.paint(f"{SIGNS[change.change]} {shortened(name)}", change.change) + identifier
        indent += "    "
        if change.change == "update":
            yield from self.edits(change.fields, indent)
        elif change.change == "insert" or not change.id:
            rest = ((key, one_line(value)) for key, value in details(change.item))
            yield from (self.field(key, text, indent) for key, text in rest if text != change.id)

    def field(self, name: str, text: str, indent: str) -> str:
        return f"{indent}{self.paint(f'{name}:', 'dim')} {self.paint(shortened(text))}"

    def edits(self, edits: Sequence[FieldChange], indent: str) -> Iterator[str]:
        for edit in edits:
            label = indent + self.paint(f"{edit.field}:", "dim")
            if edit.items:
                yield label
                for item in edit.items:
                    yield from self.change(item, indent + "  ")
            else:
                old, new = diff_words(one_line(edit.old), one_line(edit.new))
                was, now = self._value(old, "was"), self._value(new, "now")
                if len(one_line(edit.old)) + len(one_line(edit.new)) <= LONGEST_VALUE:
                    yield f"{label} {was} → {now}"
                else:
                    yield from (label, f"{indent}    {was}", f"{indent}  → {now}")

    def _value(self, fragments: Sequence[TextFragment], style: str) -> str:
        long = sum(len(fragment.text) for fragment in fragments) > LONGEST_VALUE
        parts = []
        for index, (text, changed) in enumerate(fragments):
            head, tail = CONTEXT * (index > 0 or len(fragments) == 1), CONTEXT * (index < len(fragments) - 1)
            if long and not changed and len(text) > head + tail + 1:
                text = _elided(text[:head], text[len(text) - tail :])
            parts.append(self.paint(shortened(text, 3 * LONGEST_VALUE), style if changed else None))
        return "".join(parts) or self.paint("(none)", "dim")


def _elided(head: str, tail: str) -> str:
    """Joins both ends with an ellipsis, dropping the words that were cut, in scripts that have spaces."""
    return " ".join(filter(None, [head.rpartition(" ")[0] or head, "…", tail.partition(" ")[2] or tail]))
