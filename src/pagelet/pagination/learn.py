"""Learns a chain node (Kovalev et al., section 3.2).

In the paper, the user marks the block of page links and says which side Next is on. Here both are detected.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus, urlencode, urlsplit

from msgspec.structs import replace
from turbohtml import Element

from pagelet.errors import LearningError
from pagelet.page import Page
from pagelet.page.commands import command_segments, may_act
from pagelet.pagination import data_pager, urls
from pagelet.pagination.click_request import request_for_click
from pagelet.pagination.controls import PagerControl
from pagelet.pagination.next_page import next_request, read_block
from pagelet.pagination.scoring import NextCandidate, pager_candidates
from pagelet.pagination.vocabulary import NAMED_PAGER, name_words
from pagelet.rules import StartTag, Step, Words, written
from pagelet.wrapper.catalog import Means, Pager

_MAX_LEVELS = 4  # Levels above the pager in which to look for a landmark.
_MAX_TEXT = 400  # An element with more characters is a part of the page, not a pager.
_MAX_CONTROLS = 120  # In all the elements that a landmark finds.
_MAX_TARGETS = 3  # Of the controls with one label. Icons have the same empty one.
_FORWARD_SIGNALS = frozenset({"says next", "says older", "says more", "arrow", "double arrow", "named next"})
_CURSOR = re.compile(r"(?i)(?:after|cursor)\]?$")
_SECOND = re.compile(r"[/_-]2(?:/|\.\w+)?$")
_POINTED = "data-pagelet-pointed"
_TAG_NAME = re.compile(rb"<[A-Za-z][^\s/>]*")
_STABLE_CLASS = re.compile(r"[A-Za-z_][A-Za-z_-]*")


def learn_pager(pages: Sequence[Page]) -> Pager:
    """The pager of a chain, from its first one to three pages."""
    if pages and pages[0].is_document:
        return data_pager.evident_pager(pages[0])
    detected = [(page, found) for page in pages if (found := _next_candidate(page))]
    if not detected:
        return _parameter_pager(pages)
    page, (chosen, means) = detected[0]
    control, row = chosen.control, chosen.row
    pager = Pager(
        chain_type=row.side(control) if row and not control.numbers and control.element.tag != "link" else None,
        means=means,
        label=None if control.numbers else control.label,
        parameter=_changing_parameter(page.url or "", control.url or ""),
    )
    if means != "link":
        return pager
    for rule in _block_rules(chosen):
        with_block = replace(pager, block=(written((rule,)),))
        if all(_agrees(with_block, page, candidate) for page, (candidate, _) in detected):
            return with_block
    return pager


def possible_pagers(page: Page) -> Iterator[Pager]:
    """Pagers for the controls that only a trial can tell from Next, such as an arrow or "More". Likeliest first."""
    page_url = page.url or ""
    candidates = pager_candidates(page.parse(), page, Pager()).candidates
    targets = Counter(label for label, _ in {(found.control.label, found.control.url) for found in candidates})
    for found in candidates:
        control = found.control
        is_in_each_record = targets[control.label] > _MAX_TARGETS
        if found.score < 0 or control.numbers or is_in_each_record or not (request := request_for_click(control)):
            continue
        target = f"{request.url.partition('?')[0]}?{urlencode(request.parameters())}"
        if may_act(control.element) or command_segments(target) - command_segments(page_url):
            continue
        parameter = _changing_parameter(page_url, target)
        # A POST may change something, so its label is not enough.
        has_hint = request.method == "GET" and (_points_forward(found) or _CURSOR.search(parameter or ""))
        is_numbered_in_path = urls.same_list(page_url, target) and urls.advance(page_url, target) == 1
        goes_on = (parameter or is_numbered_in_path) and _keeps_the_search(page_url, target)
        if (goes_on and (has_hint or urls.advance(page_url, target) == 1)) or (
            has_hint and _is_second(page_url, target)
        ):
            means: Means = "link" if control.url else "form"
            pager = Pager(means=means, label=control.label, selector=_selector_of(control.element), parameter=parameter)
            if next_request(pager, page) == request:
                yield pager
    for control in _links_to_a_second_page(page):
        yield Pager(means="link", label=control.label, selector=_selector_of(control.element))
    for position in urls.positions(page_url):  # A list may have no control at all, as a script's fragment has none.
        if not position.is_offset:
            yield Pager(means="parameter", parameter=position.name)


def _links_to_a_second_page(page: Page) -> Iterator[PagerControl]:
    """Links below a list that add a word in any language and a 2 to its path. Subcategories have other numbers too."""
    below = re.compile(rf"{re.escape(urlsplit(page.url or '').path.rstrip('/'))}/[^/]+/(\d+)/?")
    links = (PagerControl(element, page) for element in page.parse().select("a[href]"))
    numbers = {link: found[1] for link in links if link.url and (found := below.fullmatch(urlsplit(link.url).path))}
    for link in numbers if set(numbers.values()) == {"2"} else ():
        acts = may_act(link.element) or command_segments(link.url or "") - command_segments(page.url or "")
        if link.label and link.follows_a_list and not acts and _is_second(page.url or "", link.url or ""):
            yield link


def _points_forward(found: NextCandidate) -> bool:
    """A menu's links have arrow icons too, beside their names."""
    return bool(found.signals & _FORWARD_SIGNALS) or ("arrow icon" in found.signals and not found.control.label)


def _keeps_the_search(page_url: str, target_url: str) -> bool:
    """Another category or tab has other rows too. Its URL changes a parameter that is no position, or drops most."""
    before, after = urls.parameters(page_url), urls.parameters(target_url)
    search = {name: value for name, value in before.items() if not (urls.position_kind(name) or _CURSOR.search(name))}
    kept = search.keys() & after.keys()
    is_in_list = urls.same_list(page_url, target_url) or target_url.startswith(f"{page_url.partition('?')[0]}/")
    return is_in_list and 2 * len(kept) >= len(search) and all(after[name] == search[name] for name in kept)


def _is_second(page_url: str, target_url: str) -> bool:
    """A form may answer at one path and have its later pages at another, with the search or in the session."""
    has_number = urls.advance(page_url, target_url) == 1 or _SECOND.search(urlsplit(target_url).path) is not None
    has_search = all(value in unquote_plus(target_url) for value in urls.parameters(page_url).values())
    return has_number and has_search and urls.same_origin(page_url, target_url)


def pager_for_control(page: Page, tag: int) -> Pager:
    """The pager whose Next is the link or button with its start tag at this offset in `page.data`."""
    control = _control_at(page, tag)
    wanted = request_for_click(control)
    learned = learn_pager([page])
    if wanted is None:
        if learned.means == "script" and learned.label == control.label:
            return learned
        raise LearningError(f"only a script knows where {control.label!r} leads. Point at a link or a form's button.")
    if learned.means in ("link", "form") and next_request(learned, page) == wanted:
        return learned
    pager = Pager(means="link" if control.url else "form", label=None if control.numbers else control.label)
    for selector in _selectors(control):
        pointed = replace(pager, selector=selector)
        if next_request(pointed, page) == wanted:
            return pointed
    raise LearningError(f"{control.label!r} does not lead to the page after this one. Point at the link that does.")


def _control_at(page: Page, tag: int) -> PagerControl:
    """The parser's offsets differ from ours, so the tag is marked with an attribute before the page is parsed."""
    if name := _TAG_NAME.match(page.data, tag):
        data = b"%b %b %b" % (page.data[: name.end()], _POINTED.encode(), page.data[name.end() :])
        marked = Page(data, page.url, "utf-8")
        if element := marked.parse().select_one(f"[{_POINTED}]"):
            return PagerControl(element.closest("a, button") or element, marked)
    raise LearningError("there is no link at that place. Point at the link to the next page.")


def _selectors(control: PagerControl) -> Iterator[str]:
    """CSS selectors, narrowest first so that a last page's other links do not match. Position is the last resort."""
    last = control.element.tag if control.numbers else _selector_of(control.element)
    path = " > ".join([*map(_selector_of, reversed(control.ancestors[:3])), last])
    yield path
    yield f"{path}:last-of-type"
    yield control.element.css_path()


def _selector_of(element: Element) -> str:
    stable = [name for name in (element.attr("class") or "").split() if _STABLE_CLASS.fullmatch(name)]
    return ".".join([element.tag if element.tag.isalnum() else "*", *stable[:2]])


def _next_candidate(page: Page) -> tuple[NextCandidate, Means] | None:
    """The control that leads to the next page, and how. One in the body is preferred to a `link` in the head."""
    likely = pager_candidates(page.parse(), page, Pager()).likely
    for candidate in sorted(likely, key=lambda candidate: candidate.control.element.tag == "link"):
        if request_for_click(candidate.control):
            return candidate, "link" if candidate.control.url else "form"
    return (likely[0], "script") if likely else None


def _changing_parameter(page_url: str, target_url: str) -> str | None:
    before = urls.parameters(page_url)
    changed = [name for name, value in urls.parameters(target_url).items() if before.get(name) != value]
    counting = [position.name for position in urls.positions(target_url) if position.name in changed]
    counting += filter(_CURSOR.search, changed)
    return next(iter(counting or changed), None)


def _parameter_pager(pages: Sequence[Page]) -> Pager:
    """With no visible pager, two URLs that differ only in a page or offset parameter still make a chain."""
    visited = [page.url for page in pages if page.url]
    if len(visited) < 2:
        return Pager()
    before = {position.name: position.value for position in urls.positions(visited[0])}
    for name, value, is_offset in urls.positions(visited[1]):
        step = value - before.get(name, int(not is_offset))
        if step > 0 and urls.same_page(urls.with_parameter(visited[0], name, value), visited[1]):
            return Pager(means="parameter", parameter=name, step=step if is_offset else 1)
    return Pager()


def _block_rules(chosen: NextCandidate) -> Iterator[Step]:
    """Rules for ever wider elements that contain Next and the numbers; then a rule for the text of Next."""
    element = chosen.control.element
    containers = [node for node in (element, *element.ancestors) if isinstance(node, Element)]
    if chosen.row:
        around_numbers = {chosen.row.element, *chosen.row.element.ancestors}
        containers = [container for container in containers if container in around_numbers]
    for container in containers[:_MAX_LEVELS]:
        if len("".join(container.stripped_strings)) <= _MAX_TEXT:
            yield from (Step("Each", (tag,)) for tag in _landmarks(container))
    if not chosen.control.numbers and (words := next(element.stripped_strings, None)):
        yield Step("Around", (Words(words, leading=True),), containers[0 if chosen.row else 1].tag)


def _landmarks(element: Element) -> list[StartTag]:
    """Landmarks for the element, pager-like names first. Names with digits are left out: they may count pages."""
    tags = [StartTag(element.tag, "class", "~=", name) for name in (element.attr("class") or "").split()]
    tags += [
        StartTag(element.tag, name, "=", value)
        for name in ("id", "aria-label", "role")
        if (value := element.attr(name))
    ]
    stable = [tag for tag in tags if not any(map(str.isdigit, tag.value))]
    return sorted(stable, key=lambda tag: not NAMED_PAGER.search(name_words(tag.value)))


def _agrees(pager: Pager, page: Page, chosen: NextCandidate) -> bool:
    """Whether the block alone gives the same next URL as the whole page, and has few other controls."""
    block = read_block(pager, page)
    if block is None or len(block.candidates) > _MAX_CONTROLS:
        return False
    return (
        next((candidate.control.url for candidate in block.likely if candidate.control.url), None) == chosen.control.url
    )
