"""Making a wrapper's profile from the pages that it was learned on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.maintenance.verification.fingerprint import names_in, phrases_in
from pagelet.maintenance.verification.health import Health
from pagelet.maintenance.verification.page_types import PageType, page_types
from pagelet.maintenance.verification.value_context import LONGEST_LABEL, ContextReader, ValueContext, label_form
from pagelet.maintenance.verification.value_patterns import digests, pattern_of
from pagelet.page import Page
from pagelet.page.text import markup_text
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Fanout
from pagelet.wrapper.profile import Counts, FieldProfile, PageProfile
from pagelet.wrapper.site_markers import frame_of, page_text
from pagelet.wrapper.soft_errors import says_no_results
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace import NodeMatch, flattened, trace

MOST_PAGES = 24  # Of each kind.
MOST_ITEMS = 30  # Of each page.
MOST_DIGESTS = 40
MOST_NAMES = 500
MOST_COUNTED = 12  # Patterns or tags of one field.
STEADY = 0.7  # The share of a field's values that have its label.

_CLASS = re.compile(rb"""class=(?:"[^"<>]{1,60}"|'[^'<>]{1,60}'|[\w-]{1,60})""")


def profiled(
    blueprint: WrapperFile, pages: Iterable[Page], behind: Callable[[str], Page | None] = lambda url: None
) -> WrapperFile:
    """The wrapper with a profile of these first pages. `behind` gives a link's page, if that is at hand.

    A kind of page of which none is at hand keeps the profile that it had.
    """
    kinds = page_types(blueprint)
    found: dict[int, list[Page]] = defaultdict(list, {id(None): list(pages)})
    for kind in kinds:
        for page in spread(found[id(kind.fanout)], MOST_PAGES):
            for node, _, _, hits, _ in flattened(trace(kind.nodes, page, 1000)):
                if isinstance(node.definition, Fanout) and hits and (detail := behind(hits[0].value)):
                    found[id(node.definition)].append(detail)
    return with_profiles(blueprint, [found[id(kind.fanout)] for kind in kinds])


def accepting(blueprint: WrapperFile, health: Health, pages: Sequence[tuple[Page, Fanout | None]]) -> WrapperFile:
    """The wrapper with a profile of pages that the user vouches for, each with the fanout that leads to it."""
    kinds = page_types(blueprint)
    accepted = with_profiles(blueprint, [[page for page, own in pages if own is kind.fanout] for kind in kinds])
    if health.status in ("blocked", "empty") or not any(field.filled for field in health.fields):
        raise UsageError("these pages have no values to accept. Give pages with results.")
    return accepted


def with_profiles(blueprint: WrapperFile, pages: Sequence[Sequence[Page]]) -> WrapperFile:
    """As `profiled`, given the pages of each kind."""
    profile = (_page_profile(kind, own) or kind.profile for kind, own in zip(page_types(blueprint), pages, strict=True))
    return replace(blueprint, profile=tuple(profile))


def _page_profile(kind: PageType, given: Sequence[Page]) -> PageProfile | None:
    finds: dict[str, list[NodeMatch]] = defaultdict(list)
    pages = []
    for page in spread(list(dict.fromkeys(given)), MOST_PAGES):
        own = list(flattened(trace(kind.nodes, page, MOST_ITEMS)))
        if any(find.hits for find in own if kind.results in (None, find.node)):
            pages.append(page)
            for find in own:
                finds[find.node.path].append(find)
    if not pages:
        return None
    surveyors = {page: ContextReader(page) for page in pages}
    values = {label_form(hit.value) for own in finds.values() for find in own for hit in find.hits}
    fields = {path: _field_profile(own, surveyors, values) for path, own in finds.items()}
    records = {(find.page, find.parent) for own in finds.values() for find in own if find.node is not kind.results}
    names = {name for page, span in records for name in names_in(page, span)}
    known = digests(names) if len(names) <= MOST_NAMES else ""
    # One page's title is that of its record or its query.
    frame = tuple(scrap for scrap in frame_of(pages, 24) if pages[1:] or not scrap.startswith("<title"))
    size = min(len(page_text(page)) for page in spread(pages, 4))
    profile = PageProfile(seen=len(pages), frame=frame, names=known, size=size, fields=fields)
    if kind.results:
        return _with_results(profile, pages, finds[kind.results.path])
    return replace(profile, phrases=_template([phrases_in(page) for page in pages]))


def _with_results(profile: PageProfile, pages: list[Page], lists: list[NodeMatch]) -> PageProfile:
    """A result page is its records, and the frame that an empty result has too."""
    outside, sizes = [], []
    for _, page, _, hits, _ in lists:
        start, end = hits[0].span.opening, hits[-1].span.end
        outside.append(phrases_in(page, 0, start + 1) + phrases_in(page, end))
        sizes.append(len(page_text(page)) - len(markup_text(page.data[start:end])))
    page, spans = pages[0], [hit.span for hit in lists[0].hits]
    rest = page.data[: spans[0].opening] + page.data[spans[-1].end :]
    records = [page.data[span.opening : span.end] for span in spans]
    scraps = [one for one in dict.fromkeys(_CLASS.findall(records[0])) if all(one in record for record in records)]
    return replace(
        profile,
        phrases=_template(outside),
        bare=max(sizes),
        record=sum(len(markup_text(page.data[span.start : span.end])) for span in spans) // len(spans),
        record_frame=tuple(scrap.decode(errors="replace") for scrap in scraps if scrap not in rest)[:MOST_COUNTED],
        says_empty=any(says_no_results(page_text(page)) for page in pages),
    )


def _template(phrases: list[list[str]]) -> str:
    """What every page says. With few pages that takes in their data, which is less at the top and the bottom."""
    everywhere = set(phrases[0]).intersection(*phrases)
    common = [phrase for phrase in phrases[0] if phrase in everywhere]
    if len(phrases) < 3 and len(common) > MOST_DIGESTS:
        common = common[: MOST_DIGESTS // 2] + common[-MOST_DIGESTS // 2 :]
    return digests(spread(common, MOST_DIGESTS))


def _field_profile(finds: list[NodeMatch], surveyors: dict[Page, ContextReader], all_values: set[str]) -> FieldProfile:
    filled = [find for find in finds if find.hits]
    profile = FieldProfile(seen=len(finds), filled=len(filled))
    if not filled or filled[0].node.children:
        return profile
    values = [hit.value for find in filled for hit in spread(find.hits, 3)]
    around: list[ValueContext] = [
        surveyors[page].around(parent, hits[0].span, hits[-1].span) for _, page, parent, hits, _ in filled
    ]
    # Text that was seen once may be the record's own, unless it is set off as a label.
    labels = [one.label * (one.label not in all_values and (one.is_labelled or len(around) > 1)) for one in around]
    return replace(
        profile,
        lengths=(min(map(len, values)), max(map(len, values))),
        patterns=_counted(pattern_of(value, filled[0].node.is_link) for value in values),
        label=_steady(labels),
        heading=_steady([one.heading * (one.heading not in all_values) for one in around]),
        holders=_counted(one.holder for one in around),
        leads=_counted(one.lead for one in around),
        tails=_counted(one.tail for one in around),
        vocabulary=digests(spread(list(dict.fromkeys(values)), MOST_DIGESTS)),
    )


def _counted(things: Iterable[str]) -> Counts:
    return dict(Counter(things).most_common(MOST_COUNTED))


def _steady(texts: list[str]) -> str | None:
    text, count = Counter(texts).most_common(1)[0]
    return text if 0 < len(text) <= LONGEST_LABEL and count >= STEADY * len(texts) else None
