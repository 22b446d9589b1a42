"""Parses a rule's written form, and rejects one that the matcher could not run."""

import json
import re
from itertools import takewhile

from pagelet.errors import WrapperError
from pagelet.rules.language import EndTag, Landmark, Rule, StartTag, Step, Token, Wildcard, Words, written

MAX_STEPS = 64

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(
    rf"""\s*(?:<(?P<name>[^\s/>]+)(?:\s+(?P<attribute>[^\s=~^>]+)(?:(?P<operator>[~^]?=)(?P<value>{_STRING}))?)?>"""
    rf"""|</(?P<end>[^\s>]+)>|(?P<leading>\^)?(?P<words>{_STRING})|(?P<wildcard>[A-Z]\w*))"""
)
_VERB = re.compile(r"\s*([A-Za-z]+)(\()?")
_ARGUMENT = re.compile(r"\s*,?\s*(?:(-?[1-9][0-9]{0,8})|([a-z][^\s()]*))?\s*\)")

# Each verb's forms: l is any landmark, t one start tag, w strings, n a number, a a name.
_FORMS = {
    **dict.fromkeys(["SkipTo", "SkipUntil", "BackTo", "StopAt", "StopAtLast"], ("l",)),
    **dict.fromkeys(["Each", "EachFrom", "Split", "Having", "Lacking", "Take"], ("l",)),
    **dict.fromkeys(["EachChild", "Without", "Ancestor"], ("t",)),
    **dict.fromkeys(["Text", "FullText", "Source", "Link", "Before"], ("",)),
    **dict.fromkeys(["Column", "EachColumn"], ("n",)),
    **dict.fromkeys(["Row", "EachJoined"], ("l", "n")),
    "Inside": ("", "a"),
    "Child": ("tn",),
    "Around": ("la",),
    "Attribute": ("a",),
    **dict.fromkeys(["Json", "Format", "Payload", "Lookup"], ("w",)),
    "Url": ("n",),
}
_STRINGS = {"Format": 1, "Payload": 1, "Lookup": 2}


def parse(text: str) -> Rule:
    steps: list[Step] = []
    at = 0
    try:
        while text[at:].strip() and len(steps) <= MAX_STEPS:
            step, at = _step(text, at)
            steps.append(step)
        written(tuple(steps)).encode()
    except UnicodeError:
        raise WrapperError(f"the rule {text[:80]!r} has half of a character") from None
    except ValueError as error:
        raise WrapperError(f"the rule {text[:120]!r} has {error}") from None
    if Step("Link") in steps[:-1]:
        raise WrapperError(f"the rule {text[:120]!r} has steps after Link, which must be its last")
    if any(step.verb == "Url" for step in takewhile(lambda step: step.verb != "Attribute", steps)):
        raise WrapperError(f"the rule {text[:120]!r} has Url with no Attribute before it")
    for index, step in enumerate(steps):
        if step.verb in ("Format", "Lookup") and not {"Text", "Attribute"} & {
            earlier.verb for earlier in steps[:index]
        }:
            raise WrapperError(f"the rule {text[:120]!r} has {step.verb} with no Text or Attribute before it")
    if not 0 < len(steps) <= MAX_STEPS:
        raise WrapperError(f"the rule {text[:80]!r} must have 1 to {MAX_STEPS} steps")
    return tuple(steps)


def _step(text: str, at: int) -> tuple[Step, int]:
    verb = _VERB.match(text, at)
    if not verb or verb[1] not in _FORMS:
        raise ValueError(f"no known step at {text[at:].strip()[:20]!r}")
    step, at = Step(verb[1]), verb.end()
    if verb[2]:
        tokens = []
        while token := _TOKEN.match(text, at):
            tokens.append(_token(token))
            at = token.end()
        if not (end := _ARGUMENT.match(text, at)):
            raise ValueError(f"something unreadable at {text[at:].strip()[:20]!r}")
        step, at = Step(verb[1], tuple(tokens), int(end[1]) if end[1] else end[2]), end.end()
    argument = {int: "n", str: "a"}.get(type(step.argument), "")
    if not any(kind + argument in _FORMS[step.verb] for kind in _kinds(step.landmark)) or len(
        step.landmark
    ) != _STRINGS.get(step.verb, len(step.landmark)):
        raise ValueError(f"the wrong arguments in {step}")
    return step, at


def _kinds(landmark: Landmark) -> list[str]:
    if not landmark:
        return [""]
    one_tag = len(landmark) == 1 and isinstance(landmark[0], StartTag)
    return ["l", *["t"] * one_tag, *["w"] * all(isinstance(token, Words) for token in landmark)]


def _token(found: re.Match[str]) -> Token:
    if found["name"]:
        value = json.loads(found["value"] or '""')
        if found["operator"] and not value.strip():
            raise ValueError(f"an empty value in {found[0].strip()}")
        return StartTag(found["name"], found["attribute"] or "", found["operator"] or "", value)  # type: ignore[arg-type]
    if found["words"]:
        return Words(json.loads(found["words"]), bool(found["leading"]))
    return EndTag(found["end"]) if found["end"] else Wildcard(found["wildcard"])
