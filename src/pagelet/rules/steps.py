"""What each step does to a span. Steps are chained as closures, so that running a rule interprets nothing.

A move takes the page or text, the offset of the start tag just passed, the span, and a list to collect in.
It returns what the end of the chain returned, or None if a landmark was not found.
"""

from collections.abc import Callable
from itertools import islice
from typing import Any

from pagelet.page import Page, tags
from pagelet.page.scanning import children, element_end, hidden_until
from pagelet.page.simd import rfind
from pagelet.rules.landmarks import Place, Search

Move = Callable[[Any, int, int, int, Any], Any]
MOST_LOOKS_BACK = 64  # For the element around a landmark.


def skip_to(search: Search, then: Move) -> Move:
    """A forward start rule: begin after the first landmark."""

    def move(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return place and then(source, place[1], place[2], end, out)

    return move


def skip_until(search: Search, then: Move) -> Move:
    """Begin at the first landmark."""

    def move(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return place and then(source, -1, place[0], end, out)

    return move


def back_to(search: Search, then: Move) -> Move:
    """A backward start rule: begin after the last landmark."""
    return skip_to(_last(search), then)


def stop_at(search: Search, then: Move) -> Move:
    """A forward end rule: end before the first landmark, or with the parent if there is none."""

    def move(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return then(source, tag, start, place[0] if place else end, out)

    return move


def stop_at_last(search: Search, then: Move) -> Move:
    """A backward end rule: end before the last landmark."""
    return stop_at(_last(search), then)


def _last(search: Search) -> Search:
    def last(source: Any, start: int, end: int) -> Place | None:
        found = None
        while place := search(source, start, end):
            found, start = place, place[2]
        return found

    return last


def take(search: Search, then: Move) -> Move:
    """The landmark itself is the value."""

    def move(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return place and then(source, -1, place[0], place[2], out)

    return move


def having(search: Search, then: Move) -> Move:
    """Go on only if the landmark is in the span, or is its start tag."""
    return lambda source, tag, start, end, out: (
        search(source, start if tag < 0 else tag, end) and then(source, tag, start, end, out)
    )


def lacking(search: Search, then: Move) -> Move:
    return lambda source, tag, start, end, out: (
        None if search(source, start if tag < 0 else tag, end) else then(source, tag, start, end, out)
    )


def split(search: Search, then: Move) -> Move:
    """List iteration: the pieces between separators."""

    def move(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        while place := search(source, start, end):
            if result := then(source, -1, start, place[0], out):
                return result
            start = place[2]
        return then(source, -1, start, end, out)

    return move


def each_from(search: Search, then: Move) -> Move:
    """List iteration for items with no element of their own: from each landmark to the next."""

    def move(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        while place:
            start, place = place[0], search(source, place[2], end)
            if result := then(source, -1, start, place[0] if place else end, out):
                return result
        return None

    return move


def content_end(folded: bytes, name: bytes, tag: int, start: int, end: int) -> int:
    """The end of the element whose start tag was just passed. Without `name`, the tag says it."""
    if not name:
        if tag < 0 or not (found := tags.TAG.match(folded, tag)):
            return start
        name = found[2]
    return start if tags.is_empty(name, folded, start) else element_end(folded, name, start, end)


def inside(name: bytes, then: Move) -> Move:
    """An end rule: end where the element does, even if its end tag is only implied."""

    def move(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        return then(page, tag, start, content_end(page.folded, name, tag, start, end), out)

    return move


def inside_skip_to(name: bytes, search: Search, then: Move) -> Move:
    """`Inside SkipTo(…)`, reading the element only as far as the landmark: it may be most of the page."""

    def move(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(page, start, end)
        if place and content_end(page.folded, name, tag, start, place[2]) > place[1]:
            return then(page, place[1], place[2], end, out)
        return None

    return move


def each(name: bytes, search: Search, then: Move) -> Move:
    """List iteration: the element at each landmark."""

    def move(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        while place := search(page, start, end):
            start = content_end(page.folded, name, place[1], place[2], end)
            if result := then(page, place[1], place[2], start, out):
                return result
        return None

    return move


def child(match: Callable[[bytes, bytes, int], int], number: int | None, then: Move) -> Move:
    """The child element with this number among those that match, from the end if negative; or each of them."""

    def move(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        found: Any = (one for one in children(page.folded, start, end) if match(page.data, page.folded, one[1]) >= 0)
        if number:
            found = islice(found, number - 1, number) if number > 0 else list(found)[number : number + 1 or None]
        for _, tag, start, end_of_child in found:
            if result := then(page, tag, start, end_of_child, out):
                return result
        return None

    return move


def around(name: bytes, search: Search, then: Move) -> Move:
    """The innermost element of this name that holds the landmark; each such, in turn."""

    def move(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        at = start
        while place := search(page, at, end):
            at = place[2]
            if holder := _holder(page.folded, name, start, place[0], end):
                if result := then(page, *holder, out):
                    return result
                start = at = max(at, holder[2])
        return None

    return move


def _holder(folded: bytes, name: bytes, floor: int, at: int, end: int) -> Place | None:
    opened = at
    for _ in range(MOST_LOOKS_BACK):
        if (opened := rfind(folded, b"<" + name, floor, opened)) < 0:
            break
        tag = tags.TAG.match(folded, opened)
        if tag and tag[2] == name:
            stop = element_end(folded, name, tag.end(), end)
            if stop > at and not hidden_until(folded, floor, opened):
                return opened, tag.end(), stop
    return None
