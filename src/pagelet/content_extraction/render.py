"""Renders a page's content as plain text, as Markdown, or highlighted in the page."""

import re
from collections.abc import Sequence
from html import escape
from itertools import groupby

from turbohtml import Element, Text

from pagelet.content_extraction.segments import Segment, SegmentedPage

# The view keeps the page's appearance, but nothing in it can run, submit or navigate by itself.
_POLICY = "default-src 'none'; img-src * data:; style-src * 'unsafe-inline'; font-src * data:; form-action 'none'"
_SCRIPT_URL = re.compile(r"(?i)\s*(?:javascript|vbscript|data):")  # Rendered Markdown would make it a live link.
_STYLE = """
.pagelet-template { opacity: .3 !important; filter: grayscale(1) !important; }
.pagelet-own { background: #fff3b0 !important; color: #111 !important; }
"""
FRAMES_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="referrer" content="no-referrer">
<title>pagelet content</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 1rem 2rem; color: #1c1c1c; background: #f6f6f4; }
h2 { font-size: 1rem; margin: 1.5rem 0 .5rem; overflow-wrap: anywhere; }
small { font-weight: normal; color: #595959; margin-left: .5em; }
mark { background: #fff3b0; }
iframe { width: 100%; height: 82vh; border: 1px solid #ccc; background: #fff; }
</style>
<p>Each page's <mark>own text</mark> is marked. The rest is greyed out.</p>
"""


def plain(document: SegmentedPage, kept: Sequence[int]) -> str:
    """A line for each segment, or for each table row, with tabs. Preformatted text keeps its own lines."""
    lines = groupby((document.segments[at] for at in kept), key=_row)
    return "\n".join(["\t".join(map(_lines, segments)) for _, segments in lines])


def _row(segment: Segment) -> object:
    return segment.region if segment.region.element.tag == "tr" else segment


def _lines(segment: Segment) -> str:
    is_preformatted = segment.element.tag == "pre"
    return "".join(node.text for node in segment.nodes).strip("\n") if is_preformatted else segment.text


def markdown(document: SegmentedPage, kept: Sequence[int]) -> str:
    """The kept segments as Markdown. This modifies the document's tree, so it cannot be used again."""
    kept_set = set(kept)
    for at, segment in enumerate(document.segments):
        if at not in kept_set:
            for node in segment.nodes:
                node.extract()
    body = document.regions[0].element
    with_text = {ancestor for at in kept for ancestor in document.segments[at].nodes[0].ancestors}
    for element in body.select("a, img, hr, li, ul, ol, dl, table, blockquote, h1, h2, h3, h4, h5, h6"):
        is_illustration = element.tag == "img" and element.parent in with_text and element.parent != body
        if not is_illustration and not element.text.strip():
            element.extract()
    for layout in body.select("table:has(table, p, div)"):
        for part in (layout, *layout.select("tbody, tr, td")):
            if part is layout or part.closest("table") is None:
                part.tag = "div"
    body.rewrite_links(document.page.absolute)
    for link in body.select("a[href]"):
        if _SCRIPT_URL.match(link.attr("href") or ""):
            link.unwrap()
    return body.to_markdown().strip()


def greyed_out(document: SegmentedPage, kept: Sequence[int]) -> str:
    """The page with all but the kept segments greyed out. This modifies the document's tree too."""
    kept_set = set(kept)
    for at, segment in enumerate(document.segments):
        name = "pagelet-own" if at in kept_set else "pagelet-template"
        for node in segment.nodes:
            if isinstance(node, Element):
                node.add_class(name)
            else:
                node.wrap(Element("span", {"class": name}))
    tree = document.tree
    tree.remove("script, template, base, meta, frameset, link:not([rel~=stylesheet i])")
    tree.rewrite_links(document.page.absolute)
    if head := tree.select_one("head"):
        head.insert(0, Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}))
        head.insert(0, Element("meta", {"charset": "utf-8"}))
        head.append(Element("style", None, [Text(_STYLE)]))
    return tree.html


def framed(name: str, caption: str, view: str) -> str:
    """One page's part of a document that begins with `FRAMES_HEAD`. The sandbox keeps the pages apart."""
    frame = f'<iframe sandbox loading="lazy" title="{escape(name)}" srcdoc="{escape(view)}"></iframe>'
    return f"<section><h2>{escape(name)} <small>{escape(caption)}</small></h2>{frame}</section>\n"
