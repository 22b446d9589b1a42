"""Telling the user of the learner's doubts, and asking about them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from pagelet.cli.showing import shown
from pagelet.cli.summary import say

if TYPE_CHECKING:
    from pagelet.learning.doubts import Doubt

MOST_LISTED = 5
SKIPPED = object()


def list_doubts(doubts: Sequence[Doubt]) -> None:
    say("Unsure of these, where rules that fit your examples disagree:", "yellow")
    for doubt in doubts[:MOST_LISTED]:
        if doubt.field is None:
            say(f"  {_record(doubt)}: {'taken' if doubt.readings[0] == 'yes' else 'not taken'} for a record")
        else:
            own, rival = map(_quoted, doubt.readings[:2])
            say(f"  {_record(doubt)}: {doubt.field} is read as {own}; another rule reads {rival}")
    say("If one is wrong, give that record as a further example, with --update.")


def ask(doubt: Doubt) -> Any:
    """The true value, or SKIPPED if the user has had enough."""
    say(f"\nUnsure of {_record(doubt)}", "yellow")
    if doubt.field is None:
        reply = click.prompt("Is this one of the records? y, n, or Enter to finish", "", show_default=False, err=True)
        return reply.strip().lower().startswith("y") if reply.strip() else SKIPPED
    readings = dict(enumerate([*doubt.readings, *[None] * all(doubt.readings)], 1))
    for number, reading in readings.items():
        say(f"  {number}) {_quoted(reading)}")
    question = f"Which is its {shown(doubt.field)}? A number, =VALUE for another, or Enter to finish"
    while reply := click.prompt(question, "", show_default=False, err=True).strip():
        if reply.isdecimal() and int(reply) in readings:
            return readings[int(reply)]
        if reply.startswith("="):
            return reply[1:].split(" | ") if isinstance(doubt.readings[0], list) else reply[1:]
    return SKIPPED


def _record(doubt: Doubt) -> str:
    return f"{_quoted(doubt.near.text)} on {doubt.page.name}" if doubt.near and doubt.lists else doubt.page.name


def _quoted(value: Any) -> str:
    text = shown(value)
    return f"“{text[:70]}{'…' * (len(text) > 70)}”" if value else "absent"
