"""The HTML change report: one self-contained page, with no scripts or external resources."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import Any

from pagelet.changes import Change, Diff, FieldChange
from pagelet.changes.models import LABELS
from pagelet.formats.reports.describe import TextFragment, details, diff_words, one_line, title

POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def html_lines(diff: Diff, heading: str) -> Iterator[str]:
    style = files("pagelet.formats.reports").joinpath("report.css").read_text("utf-8")
    yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
    yield f"<title>{escape(heading)}: {diff.summary}</title>\n<style>\n{style}</style>"
    yield f"<header><h1>{escape(heading)}</h1><nav>"
    counts = diff.counts
    for kind, label in LABELS.items():
        checkbox = f'<input type="checkbox" id="{kind}" checked>'
        yield f'<label class="{kind}">{checkbox} <b>{counts[kind]:,}</b> {label}</label>'
    yield f"<span><b>{diff.unchanged:,}</b> the same</span></nav>"
    yield from (f'<p class="note">{escape(note)}</p>' for note in diff.notes)
    yield "</header><main>"
    yield from (change_html(change) for kind in LABELS for change in diff if change.change == kind)
    yield "</main></html>" if diff else "<p>No changes.</p></main></html>"


def change_html(change: Change) -> str:
    name = title(change)
    identifier = f" <code>{escape(change.id)}</code>" if change.id and change.id != name else ""
    url = (change.item.get("_link") or change.item.get("_url")) if isinstance(change.item, dict) else None
    if change.change == "update":
        rows = [(edit.field, _edit(edit)) for edit in change.fields]
    else:
        rows = [(key, _value(value)) for key, value in details(change.item)]
    table = "".join(f"<dt>{escape(key)}</dt><dd>{cell}</dd>" for key, cell in rows)
    head = f"<h2><small>{LABELS[change.change]}</small> {_link(name, url)}{identifier}</h2>"
    return f'<article class="{change.change}">{head}{table and f"<dl>{table}</dl>"}</article>'


def _edit(edit: FieldChange) -> str:
    if edit.items:
        return "".join(map(change_html, edit.items))
    old, new = diff_words(one_line(edit.old), one_line(edit.new))
    return f"<span>{_marks(old, 'del')}</span> <i>→</i> <span>{_marks(new, 'ins')}</span>"


def _marks(fragments: Sequence[TextFragment], tag: str) -> str:
    parts = (f"<{tag}>{escape(text)}</{tag}>" if changed else escape(text) for text, changed in fragments)
    return "".join(parts) or "<i>none</i>"


def _value(value: Any) -> str:
    if isinstance(value, list) and isinstance(value[0], dict):
        return "<br>".join(escape(one_line(item)) for item in value)
    return _link(one_line(value), value)


def _link(text: str, url: object) -> str:
    """Links only to HTTP URLs, so that a `javascript:` URL from a page stays text."""
    if isinstance(url, str) and url.startswith(("http://", "https://")):
        return f'<a href="{escape(url)}" rel="noreferrer">{escape(text)}</a>'
    return escape(text)
