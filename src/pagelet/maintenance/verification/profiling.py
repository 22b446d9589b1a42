"""Builds a wrapper's profile from the pages that it was learned on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.maintenance.verification import known_text
from pagelet.maintenance.verification.fingerprint import frame_of, names_in, phrases_in
from pagelet.maintenance.verification.health import Health
from pagelet.maintenance.verification.nesting import nesting_around
from pagelet.maintenance.verification.page_kinds import closing_of
from pagelet.maintenance.verification.records.garbled_text import GARBLED, is_garbled
from pagelet.maintenance.verification.records.record_checks import with_accepted
from pagelet.maintenance.verification.value_context import LONGEST_LABEL, ContextReader, ValueContext, label_form
from pagelet.maintenance.verification.value_patterns import digests, pattern_of
from pagelet.maintenance.verification.wrapper_page_types import PageType, page_types
from pagelet.page import Page
from pagelet.page.text import markup_text
from pagelet.page.text_lines import TextAround, page_text
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Fanout
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.profile import Counts, FieldProfile, PageProfile
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import NodeMatch, flattened, trace

MAX_PAGES = 24  # Of each page type.
MAX_ITEMS = 30  # Of each page.
MAX_DIGESTS = 40
MAX_NAMES = 500
MAX_COUNTED = 12  # Patterns or tags of one field.
MAX_NESTINGS = 5
USUAL_LABEL = 0.7  # The share of a field's values that have its label.

_CLASS = re.compile(rb"""class=(?:"[^"<>]{1,60}"|'[^'<>]{1,60}'|[\w-]{1,60})""")


def profiled(
    blueprint: WrapperFile, pages: Iterable[Page], behind: Callable[[str], Page | None] = lambda url: None
) -> WrapperFile:
    """The wrapper with a profile of these start pages. `behind` gives a link's page, if it is available.

    A page type with no available page keeps its old profile.
    """
    types = page_types(blueprint)
    found: dict[int, list[Page]] = defaultdict(list, {id(None): list(pages)})
    for page_type in types:
        for page in spread(found[id(page_type.fanout)], MAX_PAGES):
            for node, _, _, hits, _ in flattened(trace(page_type.nodes, page, 1000)):
                if isinstance(node.definition, Fanout) and hits and (detail := behind(hits[0].value)):
                    found[id(node.definition)].append(detail)
    return with_profiles(blueprint, [found[id(page_type.fanout)] for page_type in types])


def accepting(blueprint: WrapperFile, health: Health, pages: Sequence[tuple[Page, Fanout | None]]) -> WrapperFile:
    """The wrapper with a profile of pages that the user accepts, each with the fanout that leads to it.

    A result page with no records is accepted as the site's no-results page.
    """
    types, (page, fanout) = page_types(blueprint), pages[0]
    if blueprint.catalog.records and health.status == "empty" and not fanout:
        terms = known_text.search_terms(page, blueprint.entry.fill.values())
        markers = known_text.with_no_results_page(blueprint.entry.signs, TextAround.of(page), terms)
        return replace(blueprint, entry=replace(blueprint.entry, signs=markers))
    by_type = [[page for page, fanout in pages if fanout is page_type.fanout] for page_type in types]
    if health.status in ("blocked", "empty") or not any(field.filled for field in health.fields):
        raise UsageError("these pages have no values to accept. Give pages with results.")
    return with_accepted(with_profiles(blueprint, by_type), by_type, everything=True)


def with_profiles(blueprint: WrapperFile, pages: Sequence[Sequence[Page]]) -> WrapperFile:
    """Like `profiled`, given the pages of each page type."""
    profile = (
        _page_profile(page_type, given) or page_type.profile
        for page_type, given in zip(page_types(blueprint), pages, strict=True)
    )
    blueprint = with_accepted(replace(blueprint, profile=tuple(profile)), pages, everything=False)
    return _with_result_text(blueprint, pages)


def _with_result_text(blueprint: WrapperFile, pages: Sequence[Sequence[Page]]) -> WrapperFile:
    """Brings the site's markers up to date with these pages."""
    markers, extractor, lines = blueprint.entry.signs, Extractor(blueprint.catalog), set[str]()
    for page in spread(pages[0], 4) if blueprint.catalog.records else ():
        if (result := extractor.read(page)).spans:
            lines |= known_text.line_digests(
                known_text.text_around(page, result).lines, known_text.search_terms(page, blueprint.entry.fill.values())
            )
    home = tuple(part for part in markers.home if not any(part.encode() in page.data for own in pages for page in own))
    markers = replace(
        markers, result_text=known_text.stored(lines) or markers.result_text, home=home if home == markers.home else ()
    )
    return replace(blueprint, entry=replace(blueprint.entry, signs=markers))


def _page_profile(page_type: PageType, given: Sequence[Page]) -> PageProfile | None:
    matches: dict[str, list[NodeMatch]] = defaultdict(list)
    pages = []
    for page in spread(list(dict.fromkeys(given)), MAX_PAGES):
        page_matches = list(flattened(trace(page_type.nodes, page, MAX_ITEMS)))
        if any(match.hits for match in page_matches if page_type.results in (None, match.node)):
            pages.append(page)
            for match in page_matches:
                matches[match.node.path].append(match)
    if not pages:
        return None
    context_readers = {page: ContextReader(page) for page in pages}
    every = [match for node_matches in matches.values() for match in node_matches]
    values = {label_form(hit.value) for match in every for hit in match.hits}
    fields = {path: _field_profile(node_matches, context_readers, values) for path, node_matches in matches.items()}
    records = {(match.page, match.parent) for match in every if match.node is not page_type.results}
    names = {name for page, span in records for name in names_in(page, span)}
    known = digests(names) if len(names) <= MAX_NAMES else ""
    # One page's title is that of its record or its query.
    template = tuple(fragment for fragment in frame_of(pages, 24) if pages[1:] or not fragment.startswith("<title"))
    size = min(len(page_text(page)) for page in spread(pages, 4))
    profile = PageProfile(
        seen=len(pages), frame=template, names=known, size=size, closing=closing_of(pages), fields=fields
    )
    accepted = set(page_type.profile.accepted.split())
    if any(is_garbled(page, (hit.value for it in every if it.page is page for hit in it.hits)) for page in pages):
        accepted.add(GARBLED)
    profile = replace(profile, accepted=" ".join(sorted(accepted)))
    if page_type.results:
        return _with_results(profile, pages, matches[page_type.results.path])
    return replace(profile, phrases=_template_phrases([phrases_in(page) for page in pages]))


def _with_results(profile: PageProfile, pages: list[Page], lists: list[NodeMatch]) -> PageProfile:
    """Profiles a result page's records apart from its template, which an empty result has too."""
    outside, sizes = [], []
    for _, page, _, hits, _ in lists:
        start, end = hits[0].span.opening, hits[-1].span.end
        outside.append(phrases_in(page, 0, start + 1) + phrases_in(page, end))
        sizes.append(len(page_text(page)) - len(markup_text(page.data[start:end])))
    page, spans = pages[0], [hit.span for hit in lists[0].hits]
    rest = page.data[: spans[0].opening] + page.data[spans[-1].end :]
    records = [page.data[span.opening : span.end] for span in spans]
    fragments = [tag for tag in dict.fromkeys(_CLASS.findall(records[0])) if all(tag in record for record in records)]
    own = [fragment for fragment in fragments if fragment not in rest]
    return replace(
        profile,
        phrases=_template_phrases(outside),
        bare=max(0, *sizes),
        record=sum(len(markup_text(page.data[span.start : span.end])) for span in spans) // len(spans),
        record_frame=tuple(fragment.decode(errors="replace") for fragment in own[:MAX_COUNTED]),
    )


def _template_phrases(phrases: list[list[str]]) -> str:
    """The phrases that every page has. With few pages these include data, so the top and bottom are preferred."""
    everywhere = set(phrases[0]).intersection(*phrases)
    common = [phrase for phrase in phrases[0] if phrase in everywhere]
    if len(phrases) < 3 and len(common) > MAX_DIGESTS:
        common = common[: MAX_DIGESTS // 2] + common[-MAX_DIGESTS // 2 :]
    return digests(spread(common, MAX_DIGESTS))


def _field_profile(
    matches: list[NodeMatch], context_readers: dict[Page, ContextReader], all_values: set[str]
) -> FieldProfile:
    filled = [match for match in matches if match.hits]
    profile = FieldProfile(seen=len(matches), filled=len(filled))
    if not filled or filled[0].node.children:
        return profile
    values = [hit.value for match in filled for hit in spread(match.hits, 3)]
    contexts: list[ValueContext] = [
        context_readers[page].context_of(parent, hits[0].span, hits[-1].span) for _, page, parent, hits, _ in filled
    ]
    places = [(page, parent, hits[0].span) for _, page, parent, hits, _ in filled]
    displays = (
        context_readers[page].display_of(parent, hits[0].span, hits[0].value) for _, page, parent, hits, _ in filled
    )
    # Text that was seen once may be the record's own, unless it is set off as a label.
    labels = [
        context.label * (context.label not in all_values and (context.is_labelled or len(contexts) > 1))
        for context in contexts
    ]
    return replace(
        profile,
        lengths=(min(map(len, values)), max(map(len, values))),
        patterns=_counted(pattern_of(value, filled[0].node.is_link) for value in values),
        label=_usual_text(labels),
        heading=_usual_text([context.heading * (context.heading not in all_values) for context in contexts]),
        holders=_counted(context.container for context in contexts),
        leads=_counted(context.lead for context in contexts),
        tails=_counted(context.tail for context in contexts),
        nestings=tuple(dict.fromkeys(nesting_around(*place) for place in spread(places, MAX_NESTINGS))),
        displays=_counted(display.state for display in displays),
        vocabulary=digests(spread(list(dict.fromkeys(values)), MAX_DIGESTS)),
    )


def _counted(traits: Iterable[str]) -> Counts:
    return dict(Counter(traits).most_common(MAX_COUNTED))


def _usual_text(texts: list[str]) -> str | None:
    text, count = Counter(texts).most_common(1)[0]
    return text if 0 < len(text) <= LONGEST_LABEL and count >= USUAL_LABEL * len(texts) else None
