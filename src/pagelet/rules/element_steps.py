"""The steps that need to know where elements end. `name` is the tag name, or empty if it is not known in advance."""

from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any

from pagelet.page import Page, tags
from pagelet.page.byte_search import find, rfind, startswith
from pagelet.page.element_end import children, end_of
from pagelet.rules.landmark_search import Search
from pagelet.rules.steps import CompiledStep
from pagelet.rules.token_search import Place, TagFinder

MAX_START_TAGS_TRIED = 64  # Start tags to try in searching backwards for the element around a landmark.


def content_end(page: Page, tag: int, start: int, end: int) -> int:
    """The end of the element whose start tag was just passed, whatever its name."""
    name = tags.name_at(page.folded, tag)
    return end_of(name)(page, start, end) if name else start


def inside(name: bytes, then: CompiledStep) -> CompiledStep:
    """An end rule: end where the element does, even if its end tag is only implied."""
    end_of_element = end_of(name)

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        stop = end_of_element(page, start, end) if name else content_end(page, tag, start, end)
        return then(page, tag, start, stop, out)

    return run


def skip_to_inside(search: Search, name: bytes, then: CompiledStep) -> CompiledStep:
    """`SkipTo(…) Inside` as one step, since most rules end that way."""
    end_of_element = end_of(name)

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        if not (place := search(page, start, end)):
            return None
        _, tag, start = place
        return then(page, tag, start, end_of_element(page, start, end), out)

    return run


def inside_stop_at(name: bytes, search: Search, then: CompiledStep) -> CompiledStep:
    """`Inside StopAt(…)`, reading the element only as far as the landmark: it may be most of the page."""
    end_of_element = end_of(name)

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        place = search(page, start, end)
        stop = end_of_element(page, start, min(place[2], end) if place else end)
        return then(page, tag, start, place[0] if place and place[1] < stop else stop, out)

    return run


def descend(path: list[tuple[Search, bytes]], then: CompiledStep) -> CompiledStep:
    """`SkipTo(…) Inside` several times over, reading each element only as far as the next landmark."""
    (first, name), *rest = path
    end_of_first = end_of(name)
    # A start tag that may end the element around it has to be read with it.
    inner = [
        (search, end_of(name), 2 if name in tags.enders(outer) else 1)
        for (search, name), (_, outer) in zip(rest, path, strict=False)
    ]
    closer = b"</%b>" % path[-1][1]
    step_by_step = then
    for search, name in reversed(path):
        step_by_step = skip_to_inside(search, name, step_by_step)

    def run(page: Page, parent_tag: int, parent_start: int, end: int, out: Any) -> Any:
        if not (place := first(page, parent_start, end)):
            return None
        folded, start, end_of_outer = page.folded, place[2], end_of_first
        for search, end_of_inner, as_far_as in inner:
            if not (place := search(page, start, end)):
                return None
            if end_of_outer(page, start, place[as_far_as]) < place[as_far_as]:
                return None
            start, end_of_outer = place[2], end_of_inner
        stop = end_of_outer(page, start, end)
        if stop == start or startswith(folded, closer, stop):
            return then(page, place[1], start, stop, out)
        return step_by_step(page, parent_tag, parent_start, end, out)  # It was left open, so an outer one may end it.

    return run


def each(name: bytes, search: Search, then: CompiledStep) -> CompiledStep:
    """List iteration: the element at each landmark."""
    end_of_element = end_of(name)

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        while place := search(page, start, end):
            _, tag, content = place
            start = end_of_element(page, content, end) if name else content_end(page, tag, content, end)
            if result := then(page, tag, content, start, out):
                return result
        return None

    return run


def each_tag(finder: TagFinder, then: CompiledStep) -> CompiledStep:
    """`Each(<tag>)`, with a shortcut for as long as the elements hold only text, as a list of values often does."""
    needle, closer = finder.needle, tags.sure_closer(finder.name)
    general = each(finder.name, finder.seek, then)

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        folded = page.folded
        while (hit := find(folded, needle, start, end)) >= 0:
            tag, stop = rfind(folded, b"<", start, hit + 1), find(folded, b"<", hit + 1, end)
            is_plain = tag >= 0 and stop >= 0 and startswith(folded, closer, stop)
            whole = finder.usual(folded, tag) if is_plain else None
            if not whole or not hit < whole.end() <= stop or page.markup_context.until(start, tag):
                return general(page, -1, start, end, out)
            if result := then(page, tag, whole.end(), stop, out):
                return result
            start = stop
        return None

    return run


def child(match: Callable[[Page, int], int], number: int | None, then: CompiledStep) -> CompiledStep:
    """The child element with this number among those that match, from the end if negative; or each of them."""

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        found: Any = (element for element in children(page, start, end) if match(page, element[1]) >= 0)
        if number:
            found = islice(found, number - 1, number) if number > 0 else list(found)[number : number + 1 or None]
        for _, tag, start, end_of_child in found:
            if result := then(page, tag, start, end_of_child, out):
                return result
        return None

    return run


def each_joined(search: Search | None, count: int, then: CompiledStep) -> CompiledStep:
    """List iteration: each child element with those directly after it that have the landmark, or `count` at a time."""

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        starts = [tag for _, tag, _, stop in children(page, start, end) if not (search and search(page, tag, stop))]
        starts = starts[len(starts) % count :: count]  # Any that are left over are taken for an introduction.
        return next(filter(None, (then(page, -1, *span, out) for span in pairwise([*starts, end]))), None)

    return run


def around(name: bytes, search: Search, then: CompiledStep) -> CompiledStep:
    """For each landmark, the innermost element of this name that contains it."""

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        scan_start = start  # No element of this name that began earlier is still open.
        while place := search(page, start, end):
            element = _enclosing(page, name, scan_start, place[0], end)
            scan_start, start = place[0], place[2]
            if element:
                if result := then(page, *element, out):
                    return result
                scan_start = start = max(start, element[2])
        return None

    return run


def _enclosing(page: Page, name: bytes, scan_start: int, at: int, end: int) -> Place | None:
    folded, opened = page.folded, at
    for _ in range(MAX_START_TAGS_TRIED):
        if (opened := rfind(folded, b"<" + name, scan_start, opened)) < 0:
            break
        tag = tags.TAG.match(folded, opened)
        if tag and tag[2] == name:
            stop = end_of(name)(page, tag.end(), end)
            if stop > at and not page.markup_context.until(scan_start, opened):
                return opened, tag.end(), stop
    return None
