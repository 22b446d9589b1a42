"""Serialises the session for the browser. `static/types.d.ts` describes the same shapes."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pagelet import Settings
from pagelet.errors import PageletError
from pagelet.formats import FORMATS
from pagelet.formats.reports.describe import one_line
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.form_fill import has_password_input
from pagelet.page.text import markup_text, squeeze
from pagelet.pagination import next_control, next_request
from pagelet.rules import Hit, Span
from pagelet.studio.draft import Draft, DraftNode
from pagelet.studio.edit_catalog import dotted, target_lists
from pagelet.studio.matches import matched_items
from pagelet.studio.session import StudioSession
from pagelet.wrapper.catalog import Chain, Element, Pager, Record
from pagelet.wrapper.entry import variable_in
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.output_schema import record_nodes

MAX_ROWS = 500
MAX_DOUBTS = 5
LONGEST_CELL = 300

View = dict[str, Any]


def view(session: StudioSession) -> View:
    entry = session.site.mask.entry
    shown = {
        "source": "" if session.is_uploaded else session.site.start,
        "browser": entry.browser,
        "browserDetails": entry.browser_details,
        "fill": {
            name: one_line(list(value)) if isinstance(value, tuple) else value for name, value in entry.fill.items()
        },
        "user": next((value for value in entry.login.values() if not variable_in(value)), "") if entry.login else None,
        "trouble": session.trouble,
        "file": session.file_name,
        "hasFile": session.path is not None,
        "saved": session.is_saved,
        "canUndo": bool(session.past),
        "canRedo": bool(session.future),
        "formats": FORMATS,
        "command": command(session, "extract", "-o", "records.csv"),
        "run": run_view(session),
    }
    return shown | {"work": _work(session) if session.is_open else None}


def _work(session: StudioSession) -> View:
    draft, kind, page = session.working, session.kind, session.page
    sample = session.sample(draft)
    return {
        "page": {"number": session.shown_number, "url": _display_url(session, page), "kind": kind},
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


def _display_url(session: StudioSession, page: Page) -> str:
    return Path(urlsplit(page.name).path).name if session.is_uploaded else page.name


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
        "type": node.conversion.type if node.conversion else "text",
        "role": "" if proposed else role,
        "proposal": role if proposed else "",
        "values": len(values),
        "distinct": len(set(map(one_line, values))),
        "homes": [target.id for target in target_lists(draft, part)],
        "inList": bool(draft.lists_around(part.id)),
    }


def _highlights(session: StudioSession, draft: Draft) -> View:
    outline = session.site_pages.outline(session.page)
    top = matched_items(draft, session.kind, session.page)
    picked = {
        (pick.part, mark.at)
        for pick in draft.picks
        if pick.page is session.page and pick.label and not pick.implied
        for mark in pick.label.marks or ()
    }
    highlights = [
        {"part": id, **_highlight(outline, hit)}
        for match in top.walk()
        for id, hits in match.hits.items()
        for hit in hits
    ]
    return {
        "lights": [highlight | {"picked": (highlight["part"], highlight["at"]) in picked} for highlight in highlights],
        "items": [{"part": match.owner, **_offsets(match.span)} for match in top.walk() if match is not top],
    }


def _extents(session: StudioSession) -> list[View]:
    """The ranges of the discovered values. A click inside one is taken to mean the whole value."""
    if session.kind is not None:
        return []
    outline, top = session.site_pages.outline(session.page), matched_items(session.suggestion, None, session.page)
    highlights = (_highlight(outline, hit) for match in top.walk() for hits in match.hits.values() for hit in hits)
    return [
        {"start": highlight["first"], "end": highlight["last"] + 1}
        for highlight in highlights
        if highlight["last"] is not None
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
    rows = []
    for (record, is_complete), item in zip(
        site_pages.rows(catalog, result_page)[:MAX_ROWS] if names else (), items, strict=False
    ):
        links = item.links(draft).values()
        failure = next(filter(None, map(site_pages.page_cache.failures.get, links)), None)
        rows.append(
            {
                "cells": cells(record, names),
                "link": next(iter(links), None),
                "unread": None if is_complete else failure.reason if failure else "",
                "current": any(site_pages.page_cache.seen(link) is session.page for link in links),
                **_offsets(item.span),
            }
        )
    parts = {dotted(draft, part): part for part in draft.parts if part.name}
    columns = [{"id": parts[name].id, "behind": draft.kind(parts[name].id) is not None} for name in names]
    return {"columns": columns, "rows": rows}


def cells(record: Record, names: list[str]) -> list[str | None]:
    return [one_line(record.get(name))[:LONGEST_CELL] or None for name in names]


def _next(session: StudioSession, draft: Draft) -> View | None:
    """The displayed page's next-page control, located by tag offsets or else by a CSS path."""
    chains = [part.node for part in draft.children(session.kind) if isinstance(part.node, Chain)]
    if not chains and (draft.parts or session.kind is not None):
        return None
    page, pager = session.page, chains[0].pager if chains else session.site_pages.pager
    return {"how": pager.describe(), **_control(session.site_pages.outline(page), pager)}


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


def run_view(session: StudioSession) -> View | None:
    if (running := session.running) is None:
        return None
    report, names = running.report, [node.name for node in record_nodes(running.blueprint.catalog)]
    ending = (
        "failed" if running.error else "complete" if report.complete else "partial" if report.finished else "stopped"
    )
    return {
        "state": ending if running.is_over else "running",
        "records": running.count,
        "total": report.total,
        "pages": report.pages,
        "seconds": running.seconds,
        "reasons": [running.error] if running.error else [str(skip) for skip in report.skipped[:20]],
        "notes": report.notes,
        "names": names,
        "rows": [cells(record, names) for record in running.preview],
    }


def command(session: StudioSession, verb: str, *options: str) -> str:
    """The command line that runs the saved wrapper with the studio's settings. It contains no secrets."""
    settings, defaults = session.settings, Settings()
    name = session.file_name
    words = ["pagelet", verb, f"./{name}" if name.startswith("-") else name, *["PAGES"] * session.is_uploaded]
    words += ["--ignore-robots"] * (not settings.obey_robots)
    words += [word for host in settings.allow_hosts for word in ("--allow-host", host)]
    for option in ("cookies", "concurrency", "delay", "timeout", "retries", "max_wait", "max_bytes", "max_redirects"):
        if (value := getattr(settings, option)) != getattr(defaults, option):
            words += [f"--{option.replace('_', '-')}", str(value)]
    variables = filter(None, map(variable_in, session.entry.login.values()))
    return "".join(f"{variable}=… " for variable in variables) + shlex.join([*words, *options])
