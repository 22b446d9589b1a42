"""Asks the user about the learner's doubts on a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from pagelet.cli.terminal import say
from pagelet.cli.wrapper_output import console, doubted_record, quoted, shown
from pagelet.errors import LearningError

if TYPE_CHECKING:
    from pagelet import Doubt, TeachingSession, Wrapper

MAX_QUESTIONS = 8


def teach(session: TeachingSession, *, asks: bool) -> Wrapper:
    """With `asks`, each answer becomes an example, and the worst remaining doubt is the next question."""
    screen = console(stderr=True)
    with session:
        wrapper = _learn_what_it_can(session, asks=asks)
        for _ in range(MAX_QUESTIONS if asks else 0):
            if not wrapper.doubts:
                break
            try:
                value = _ask(wrapper.doubts[0])
            except click.Abort:
                say("")
                break
            try:
                with screen.status("Learning"):
                    wrapper = session.answer(wrapper.doubts[0], value)
            except LearningError as error:
                say(f"That cannot be learned: {error}", "red")
    return wrapper


def _learn_what_it_can(session: TeachingSession, *, asks: bool) -> Wrapper:
    """If one field cannot be learned, offers to go on without it."""
    while True:
        try:
            with console(stderr=True).status("Learning"):
                return session.learn()
        except LearningError as error:
            if not error.field or not session.can_leave_out(error.field):
                raise
            if not asks:
                raise LearningError(f"{error} For a wrapper with the other fields, leave out {error.field}.") from None
            say(f"{error.field} cannot be learned: {error}", "red")
            if not click.confirm(f"Learn the other fields without {error.field}?", err=True):
                raise
            session.leave_out(error.field)


def _ask(doubt: Doubt) -> Any:
    say(f"\nUnsure of {doubted_record(doubt)}", "yellow")
    return _ask_if_record() if doubt.field is None else _ask_value(doubt.field, doubt.readings)


def _ask_if_record() -> bool:
    while True:
        reply = _prompt("Is it one of the records? y or n").lower()
        if reply in ("y", "yes", "n", "no"):
            return reply.startswith("y")


def _ask_value(field: str, readings: Sequence[Any]) -> Any:
    choices = [*readings, None] if all(readings) else readings
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    for number, choice in numbered.items():
        say(f"  {number}) {quoted(choice)}")
    reply = _prompt(f"Which is its {shown(field)}? A number, or =VALUE for another")
    if reply in numbered:
        return numbered[reply]
    value = reply.removeprefix("=")
    return value.split(" | ") if isinstance(readings[0], list) else value


def _prompt(question: str) -> str:
    reply: str = click.prompt(f"{question} (Enter to finish)", "", show_default=False, err=True).strip()
    if not reply:
        raise click.Abort
    return reply
