"""Teaching on a terminal: telling the user of the learner's doubts, and asking about them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from shlex import quote
from typing import TYPE_CHECKING, Any

import click

from pagelet.cli.run_summary import say
from pagelet.cli.wrapper_output import console, shown
from pagelet.errors import LearningError

if TYPE_CHECKING:
    from pagelet.learning.cotesting import Doubt
    from pagelet.teaching import LearnResult, SiteLearner, TrainingSet
    from pagelet.web import Session

MOST_LISTED = 5
MOST_QUESTIONS = 8
_LONGEST_QUOTE = 70


class _NoMoreAnswersError(Exception):
    """The user has had enough."""


def teach(session: Session, training_set: TrainingSet, *, asks: bool) -> LearnResult:
    """The event loop runs only between questions, and on this thread, so that Ctrl-C reaches a prompt."""
    from pagelet.teaching import SiteLearner

    site_learner, stay = SiteLearner(session), AsyncExitStack()
    with asyncio.Runner() as runner:

        def learn(training_set: TrainingSet) -> LearnResult:
            with console(stderr=True).status("Learning"):
                return runner.run(site_learner.teach(training_set))

        runner.run(stay.enter_async_context(session))
        try:
            return _question(site_learner, training_set, learn) if asks else learn(training_set)
        finally:
            runner.run(stay.aclose())


def list_doubts(doubts: Sequence[Doubt], wrapper: str) -> None:
    say("Unsure of these, where rules that fit your examples disagree:", "yellow")
    for doubt in doubts[:MOST_LISTED]:
        if doubt.field is None:
            verdict = "is taken as a record" if doubt.readings[0] == "yes" else "is left out"
            say(f"  {_record(doubt)} {verdict}")
        else:
            own, rival = map(_quoted, doubt.readings[:2])
            say(f"  {_record(doubt)}: {doubt.field} is {own}, or else {rival}")
    say(f"To be asked about them: pagelet learn --update --ask -o {quote(wrapper)}")


def _question(
    site_learner: SiteLearner, training_set: TrainingSet, learn: Callable[[TrainingSet], LearnResult]
) -> LearnResult:
    """Each answer becomes an example, and the worst doubt that is then left is the next question."""
    learned = learn(training_set)
    for _ in range(MOST_QUESTIONS):
        if not learned.doubts:
            break
        try:
            answer = site_learner.answer(learned.doubts[0], _ask(learned.doubts[0]))
        except (_NoMoreAnswersError, click.Abort):
            say("")
            break
        fuller = replace(training_set, examples=[*training_set.examples, answer])
        try:
            learned, training_set = learn(fuller), fuller
        except LearningError as error:
            say(f"That cannot be learned: {error}", "red")
            learned = learn(training_set)
    return learned


def _ask(doubt: Doubt) -> Any:
    say(f"\nUnsure of {_record(doubt)}", "yellow")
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
        say(f"  {number}) {_quoted(choice)}")
    reply = _prompt(f"Which is its {shown(field)}? A number, or =VALUE for another")
    if reply in numbered:
        return numbered[reply]
    value = reply.removeprefix("=")
    return value.split(" | ") if isinstance(readings[0], list) else value


def _prompt(question: str) -> str:
    reply: str = click.prompt(f"{question} (Enter to finish)", "", show_default=False, err=True).strip()
    if not reply:
        raise _NoMoreAnswersError
    return reply


def _record(doubt: Doubt) -> str:
    page = doubt.page.name
    return f"{_quoted(doubt.near.text)} on {page}" if doubt.near and doubt.lists else page


def _quoted(value: Any) -> str:
    if not value:
        return "absent"
    text = shown(value)
    return f"“{text}”" if len(text) <= _LONGEST_QUOTE else f"“{text[: _LONGEST_QUOTE - 25]}…{text[-24:]}”"
