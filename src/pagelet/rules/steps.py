"""What each step does to a span. Steps are chained as closures, so that running a rule interprets nothing.

A compiled step takes the page or text, the offset of the start tag just passed, the span, and a list to collect in. It
returns what the end of the chain returned, or None if a landmark was not found.
"""

from collections.abc import Callable
from typing import Any

from pagelet.rules.landmark_search import Search
from pagelet.rules.token_search import Place

CompiledStep = Callable[[Any, int, int, int, Any], Any]


def skip_to(search: Search, then: CompiledStep) -> CompiledStep:
    """A forward start rule: begin after the first landmark."""

    def run(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return place and then(source, place[1], place[2], end, out)

    return run


def skip_until(search: Search, then: CompiledStep) -> CompiledStep:
    """Begin at the first landmark."""

    def run(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return place and then(source, -1, place[0], end, out)

    return run


def back_to(search: Search, then: CompiledStep) -> CompiledStep:
    """A backward start rule: begin after the last landmark."""
    return skip_to(_last(search), then)


def stop_at(search: Search, then: CompiledStep) -> CompiledStep:
    """A forward end rule: end before the first landmark, or with the parent if there is none."""

    def run(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return then(source, tag, start, place[0] if place else end, out)

    return run


def stop_at_last(search: Search, then: CompiledStep) -> CompiledStep:
    """A backward end rule: end before the last landmark."""
    return stop_at(_last(search), then)


def _last(search: Search) -> Search:
    def last(source: Any, start: int, end: int) -> Place | None:
        found = None
        while place := search(source, start, end):
            found, start = place, place[2]
        return found

    return last


def take(search: Search, then: CompiledStep) -> CompiledStep:
    """The landmark itself is the value."""

    def run(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        return place and then(source, -1, place[0], place[2], out)

    return run


def having(search: Search, then: CompiledStep) -> CompiledStep:
    """Go on only if the landmark is in the span, or is its start tag."""
    return lambda source, tag, start, end, out: (
        search(source, start if tag < 0 else tag, end) and then(source, tag, start, end, out)
    )


def lacking(search: Search, then: CompiledStep) -> CompiledStep:
    return lambda source, tag, start, end, out: (
        None if search(source, start if tag < 0 else tag, end) else then(source, tag, start, end, out)
    )


def split(search: Search, then: CompiledStep) -> CompiledStep:
    """List iteration: the spans between separators."""

    def run(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        while place := search(source, start, end):
            if result := then(source, -1, start, place[0], out):
                return result
            start = place[2]
        return then(source, -1, start, end, out)

    return run


def each_from(search: Search, then: CompiledStep) -> CompiledStep:
    """List iteration for items with no element of their own: from each landmark to the next."""

    def run(source: Any, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(source, start, end)
        while place:
            start, place = place[0], search(source, place[2], end)
            if result := then(source, -1, start, place[0] if place else end, out):
                return result
        return None

    return run
