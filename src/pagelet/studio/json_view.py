"""Serialises the session for the browser. `static/types.d.ts` describes the same shapes."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache

from pagelet.errors import PageletError
from pagelet.formats import FORMATS
from pagelet.formats.reports.describe import one_line
from pagelet.page.element_tree import Outline
from pagelet.page.forms.fill import has_password_input
from pagelet.page.text import markup_text, squeeze
from pagelet.page.urls import is_web
from pagelet.pagination import next_control, next_request
from pagelet.rules import Hit, Span
from pagelet.studio.draft import Draft, DraftNode
from pagelet.studio.edit_catalog import dotted, target_lists
from pagelet.studio.matches import MatchedItem, matched_items
from pagelet.studio.runs.run_view import LONGEST_CELL, View, cells, runs_view
from pagelet.studio.session import StudioSession
from pagelet.wrapper.catalog import Chain, Element, Pager, Record
from pagelet.wrapper.entry import names_a_user
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.output_schema import record_nodes

MAX_ROWS = 500
MAX_DOUBTS = 5


def view(session: StudioSession) -> View:
    entry = session.site.mask.entry
    shown = {
        "source": "" if session.is_uploaded else session.site.start,
        "browser": entry.browser,
        "browserDetails": entry.browser_details,
        "fill": {
            name: one_line(list(value)) if isinstance(value, tuple) else value for name, value in entry.fill.items()
        },
        "user": next((entry.login[name] for name in entry.login if names_a_user(name)), "") if entry.login else None,
        "request": entry.request and entry.request.url,
        "openError": session.open_error,
        "notice": session.notice,
        "canRestore": session.side_effects is not None,
        "draftFile": session.draft_file.path and str(session.draft_file.path),
        "file": session.file_name,
        "hasFile": session.path is not None,
        "hasRepository": session.repository.exists(),
        "saved": session.is_saved,
        "canUndo": bool(session.past),
        "canRedo": bool(session.future),
        "formats": FORMATS,
        **runs_view(session),
    }
    return shown | {"work": _work(session) if session.is_open else None}


def _work(session: StudioSession) -> View:
    draft, kind, page = session.working, session.kind, session.page
    sample = session.sample(draft)
    return {
        "page": {"number": session.shown_number, "url": session.scratch.relative(page.name), "kind": kind},
        "asksLogin": has_password_input(page),
        "home": session.number(None, session.shown[None]),
        "siblings": [session.number(kind, sibling) for sibling in session.site_pages.pages.get(kind, ())],
        "suggested": not session.draft.parts and bool(draft.parts),
        "parts": [_part(draft, part, sample) for part in draft.below(None)],
        **_highlights(session, draft),
        "extents": _extents(session),
        **_table(session, draft),
        "next": _next(session, draft),
        "doubts": _doubts(session, draft),
    }


def _part(draft: Draft, part: DraftNode, sample: list[Record]) -> View:
    node = part.node
    shown: View = {"id": part.id, "parent": part.parent, "name": part.name, "node": type(node).__name__.lower()}
    if isinstance(node, Chain):
        return shown | {"rules": [node.pager.describe()]}
    shown["rules"] = node.rules
    if not isinstance(node, Element):
        return shown
    values = values_at(sample, tuple(dotted(draft, part).split(".")) if "." not in part.name else (part.name,))
    role = node.semantic.type if node.semantic else ""
    proposed = bool(node.semantic and node.semantic.proposed)
    return shown | {
        "colour": part.colour,
        "repeated": node.repeated,
        "path": dotted(draft, part),
        "isLink": all(is_web(value) for value in values) and bool(values),
        "type": node.conversion.type if node.conversion else "text",
        "role": "" if proposed else role,
        "proposal": role if proposed else "",
        "warning": _warning(node, values),
        "values": len(values),
        "distinct": len(set(map(one_line, values))),
        "homes": [target.id for target in target_lists(draft, part)],
        "inList": bool(draft.lists_around(part.id)),
    }


def _warning(node: Element, values: list[str]) -> str | None:
    """What the sample says against the field's type or key."""
    if node.semantic and node.semantic.type == "identifier" and (repeats := len(values) - len(set(values))):
        most = Counter(values).most_common(1)[0][0]
        return f"{repeats} of {len(values)} values repeat, such as “{most[:40]}”, so it does not identify a record."
    if node.conversion is None or node.conversion.type == "url":
        return None
    converted = {text: node.conversion.apply(text) for text in values}
    kept = [text for text in values if converted[text] == text]
    is_number = node.conversion.type in ("integer", "decimal")
    cut = [text for text in values if is_number and converted[text] != text and any(map(str.isalpha, text))]
    warnings = [f"Only the number is kept: “{text[:40]}” becomes {converted[text]}." for text in cut[:1]]
    warnings += [f"{len(kept)} of {len(values)} values stay text, such as “{text[:40]}”." for text in kept[:1]]
    return " ".join(warnings) or None


def _highlights(session: StudioSession, draft: Draft) -> View:
    outline = session.site_pages.outline(session.page)
    top = matched_items(draft, session.kind, session.page)
    picks = (pick for pick in draft.picks if pick.page is session.page and not pick.implied)
    picked = {(pick.part, mark.at) for pick in picks for mark in pick.marks}
    hits = dict.fromkeys(top.all_hits())  # A group's heading is a match of each of its records.
    highlights = [{"part": id, **_highlight(outline, hit)} for id, hit in hits]
    return {
        "highlights": [
            highlight | {"picked": (highlight["part"], highlight["at"]) in picked} for highlight in highlights
        ],
        "items": [_offsets(match.span) for match in top.walk() if match is not top],
    }


def _extents(session: StudioSession) -> list[View]:
    """The ranges of the discovered values. A click inside one is taken to mean the whole value."""
    if session.kind is not None:
        return []
    outline, top = session.site_pages.outline(session.page), matched_items(session.suggestion, None, session.page)
    return [
        {"start": runs[0].start, "end": runs[-1].start + 1, "name": session.suggestion[id].name}
        for id, hit in top.all_hits()
        if not is_web(hit.value) and (runs := outline.runs_in(hit.span.start, hit.span.end))
    ]


def _offsets(span: Span) -> View:
    return {"start": span.opening, "end": span.end}


def _highlight(outline: Outline, hit: Hit) -> View:
    """A visible value is highlighted by its text nodes, and any other value by its element."""
    page, runs = outline.page, outline.runs_in(hit.span.start, hit.span.end)
    if runs and squeeze(hit.value) in squeeze(markup_text(page.data[runs[0].start : runs[-1].end])):
        first = next((run for run in runs if run.text[-20:] in hit.value or hit.value[:20] in run.text), runs[0])
        return {"at": first.start, "first": runs[0].start, "last": runs[-1].start, "text": hit.value}
    return {"at": hit.span.opening, "first": hit.span.opening, "last": None, "text": hit.value}


def _table(session: StudioSession, draft: Draft) -> View:
    """The records of the latest result page, each with its offsets and its detail link."""
    catalog, result_page, site_pages = draft.catalog(), session.shown[None], session.site_pages
    names = [node.name for node in record_nodes(catalog)]
    owner = draft.records.id if draft.records else None
    items = [match for match in matched_items(draft, None, result_page).walk() if match.owner == owner]
    if draft.records_kind is not None:  # The records are on other pages.
        items = [MatchedItem(owner, Span(0, 0, 0))] * MAX_ROWS
    rows = []
    records = site_pages.session.records(catalog, result_page)[:MAX_ROWS] if names else []
    for (record, is_complete), item in zip(records, items, strict=False):
        links = item.links(draft).values()
        failure = next(filter(None, map(site_pages.page_cache.failures.get, links)), None)
        rows.append(
            {
                "cells": cells(session.scratch.relative(record), names),
                "link": next(iter(links), None),
                "unread": None if is_complete else failure.reason if failure else "",
                "current": any(site_pages.page_cache.seen(link) is session.page for link in links),
                **_offsets(item.span),
            }
        )
    parts = {dotted(draft, part): part for part in draft.parts if part.name}
    columns = [{"id": parts[name].id, "behind": draft.kind(parts[name].id) is not None} for name in names]
    return {"columns": columns, "rows": rows}


def _next(session: StudioSession, draft: Draft) -> View | None:
    """The displayed page's next-page control, located by tag offsets or else by a CSS path."""
    chains = [part.node for part in draft.children(session.kind) if isinstance(part.node, Chain)]
    if not chains and (draft.parts or session.kind is not None):
        return None
    page, pager = session.page, chains[0].pager if chains else session.site_pages.pager
    return _control(session.site_pages.outline(page), pager)


@lru_cache(maxsize=4)  # Searching for the control takes as long as learning a field.
def _control(outline: Outline, pager: Pager) -> View:
    page, request = outline.page, None
    with suppress(PageletError):  # The control needs JavaScript.
        if (request := next_request(pager, page)) is None:
            return {"url": None, "tags": [], "path": None}
    links = (node for node in outline.nodes if node.name == "a" and request and request.method == "GET")
    tags = [node.tag for node in links if request and page.absolute(node.get("href")).partition("#")[0] == request.url]
    return {"url": request.url if request else "", "tags": tags, "path": None if tags else next_control(page)}


def _doubts(session: StudioSession, draft: Draft) -> list[View]:
    found = [(id, index, doubt) for id, doubts in draft.doubts.items() for index, doubt in enumerate(doubts)]
    return [
        {
            "part": id,
            "index": index,
            "page": session.number(draft.kind(id), doubt.page),
            "near": doubt.near.text[:LONGEST_CELL] if doubt.near else None,
            "ofRecord": doubt.field is None,
            "readings": [one_line(reading)[:LONGEST_CELL] or None for reading in doubt.readings],
            **_offsets(doubt.span),
        }
        for id, index, doubt in sorted(found, key=lambda entry: -entry[2].doubt)[:MAX_DOUBTS]
    ]
