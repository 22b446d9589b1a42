"""One step of a rule, in all the items of a list at once.

Each shortcut here takes only the plain case, and hands any other to the matcher's own step, so a rule means the same.
"""

from collections.abc import Callable, Mapping, Sequence

from pagelet.page import Page, tags
from pagelet.page.scanning import Child, children, end_of
from pagelet.page.simd import find, rfind, startswith
from pagelet.rules.language import Rule, StartTag, Step
from pagelet.rules.matcher import chain, lone_tag, tag_name
from pagelet.rules.tokens import TagFinder, finder

Spans = Sequence[tuple[int, int, int]]
Stage = Callable[["Sheet", Spans], Spans]
"""From one span in each item to one span in each item."""

_NOWHERE = (-1, 0, 0)  # Empty, so no later step finds anything in it.
_EQUALS = ord("=")


class Sheet:
    """The items of one list on one page, and where each beginning of a rule has led in them."""

    def __init__(self, page: Page, items: Spans) -> None:
        self.page = page
        self.items = items
        self.hiders = page.hiding.hiders_in(items[0][1], items[-1][2])
        self.reached: dict[str, Spans] = {}
        self.children: dict[str, list[list[Child]]] = {}


def stage(rule: Rule, wildcards: Mapping[str, str]) -> Stage:
    """For the last of these steps."""
    step = rule[-1]
    if step.verb == "SkipTo" and (token := lone_tag(step.landmark)) and token != StartTag("*"):
        return _skip_to(token)
    if step == Step("Inside") and rule[:-1] and rule[-2].verb == "SkipTo" and (name := tag_name(rule[-2].landmark)):
        return _inside(name)
    if step.verb == "Child":
        return _child(rule, wildcards)
    move = chain((step,), wildcards, lambda page, tag, start, end, out: (tag, start, end))
    return lambda sheet, spans: [
        (span is not _NOWHERE and move(sheet.page, span[0], span[1], span[2], None)) or _NOWHERE for span in spans
    ]


def _skip_to(token: StartTag) -> Stage:
    """The plain case: the first needle is in a tag spelled as the last was or in the usual way, and nothing is open."""
    thorough = TagFinder(token)
    needle, usual = thorough.needle, thorough.usual

    def run(sheet: Sheet, spans: Spans) -> Spans:
        folded, hiders = sheet.page.folded, sheet.hiders
        spelling, lead = tags.NEVER, 0
        found = []
        for _, start, end in spans:
            if (hit := find(folded, needle, start, end)) < 0:
                found.append(_NOWHERE)
                continue
            if (tag := hit - lead) >= start and startswith(folded, spelling, tag):
                stop = tag + len(spelling)
            elif (tag := rfind(folded, b"<", start, hit + 1)) >= 0 and (whole := usual(folded, tag)):
                spelling, lead, stop = whole[0], hit - tag, whole.end()
            else:
                stop = -1
            if stop > hit and folded[rfind(folded, b'"', start, tag) - 1] != _EQUALS:
                for opener, closer in hiders:
                    opened = rfind(folded, opener, start, tag)
                    if opened >= 0 and find(folded, closer, opened + 2, tag) < 0:
                        break
                else:
                    found.append((tag, stop, end))
                    continue
            place = thorough.seek(sheet.page, start, end)
            found.append((place[1], place[2], end) if place else _NOWHERE)
        return found

    return run


def _inside(name: bytes) -> Stage:
    """The plain case: the element holds only text."""
    end_of_element, closer = end_of(name), tags.sure_closer(name)

    def run(sheet: Sheet, spans: Spans) -> Spans:
        page, folded = sheet.page, sheet.page.folded
        found = []
        for tag, start, end in spans:
            at = find(folded, b"<", start, end)
            is_plain = at >= 0 and startswith(folded, closer, at)
            found.append((tag, start, at if is_plain else end_of_element(page, start, end)) if end else _NOWHERE)
        return found

    return run


def _child(rule: Rule, wildcards: Mapping[str, str]) -> Stage:
    """The fields of a row are often its cells, which are then found once."""
    key, token, number = str(rule[:-1]), rule[-1].landmark[0], int(rule[-1].argument or 0)
    index = number - 1 if number > 0 else number
    match = finder(token, wildcards).match
    name = tag_name((token,)) if isinstance(token, StartTag) and not token.attribute else b""

    def run(sheet: Sheet, spans: Spans) -> Spans:
        page = sheet.page
        if key not in sheet.children:
            sheet.children[key] = [list(children(page, start, end)) for _, start, end in spans]
        found = []
        for family in sheet.children[key]:
            fitting = [one for one in family if (one[0] == name if name else match(page, one[1]) >= 0)]
            found.append(fitting[index][1:] if len(fitting) >= abs(number) else _NOWHERE)
        return found

    return run
