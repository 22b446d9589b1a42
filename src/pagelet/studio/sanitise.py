"""A page as the studio shows it: it looks the same, does nothing, and says where each piece is in the source.

Every tag is written anew from the outline, so the browser meets no markup but ours. An element carries its offset
in `data-pl`, and a run of text follows a comment with its own. Unlike an element, a comment changes no style.
"""

import re
from collections.abc import Callable, Iterator
from heapq import merge
from html import escape

from pagelet.page import tags
from pagelet.page.outline import ElementNode, Outline, TextNode

Detour = Callable[[str], str]
"""From a resource's address, as written, to the studio's address for it."""

_DROPPED = tags.names("animate applet base embed frame meta object param script set source template track")
_RENAMED = {"plaintext": "pre", "xmp": "pre", "noembed": "noscript", "noframes": "div", "frameset": "div"}
_TEXT_ONLY = frozenset({"title", "iframe"})
# The parser moves text out of these, and would leave its comment behind.
_NO_TEXT = frozenset({"", "html", "head", "table", "thead", "tbody", "tfoot", "tr", "colgroup"})
_ACTIVE = re.compile(
    r"on.*|data-pl.*|(.*:)?href|(image)?srcset|src(doc)?|(form)?(action|target)|ping|download|data|poster|background"
    r"|autofocus|autoplay|contenteditable|integrity|crossorigin|referrerpolicy|manifest|popovertarget|commandfor"
)
_NAME = re.compile(r"[a-z][a-z0-9:_.-]*")
_LAZY_SOURCES = ("data-src", "data-original", "data-lazy-src")
_CSS_ADDRESS = re.compile(
    r"""(?i)\burl\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^()\s]*+))\s*+\)|(@import\s*+)["']([^"']*+)["']"""
)
_OWN_STYLE = "<style>*{user-select:text!important;scroll-behavior:auto!important}noscript{display:none}</style>"


def sanitise(outline: Outline, detour: Detour) -> str:
    return "".join(_pieces(outline, lambda address: _routed(address, outline.page.absolute, detour))) + _OWN_STYLE


def restyled(css: str, detour: Detour) -> str:
    """A style sheet whose images, fonts and imports come through the studio."""

    def routed(found: re.Match[str]) -> str:
        address = found[1] or found[2] or found[3] or found[5] or ""
        if not address or address.startswith(("#", "data:")):
            return found[0]
        return f'{found[4] or ""} url("{detour(address)}")'

    return _CSS_ADDRESS.sub(routed, css)


def image_source(node: ElementNode) -> str:
    """Scripts do not run, so an image that would load late is given its real address at once."""
    return next(filter(None, map(node.get, (*_LAZY_SOURCES, "src"))), "").strip()


def _routed(address: str, absolute: Detour, detour: Detour) -> str:
    return address if address.startswith("data:image/") else detour(absolute(address))


def _pieces(outline: Outline, detour: Detour) -> Iterator[str]:
    data, done = outline.page.data, 0
    in_order: Iterator[ElementNode | TextNode] = merge(outline.nodes, outline.runs, key=_offset)
    for piece in in_order:
        yield from _between(outline, done, _offset(piece))
        if isinstance(piece, TextNode):
            yield _run(piece, _text(data[piece.start : piece.end]))
            done = piece.end
            continue
        is_opaque = piece.name.encode() in tags.OPAQUE
        done = piece.end if is_opaque else piece.start
        yield _start_tag(piece, detour)
        if piece.name == "style":
            css = re.sub(r"<!--|-->", " ", data[piece.start : piece.end].decode(errors="replace"))
            yield restyled(css, detour).replace("<", "\\3c ")
        elif piece.name == "textarea":
            yield _text(data[piece.start : piece.end])
    yield from _between(outline, done, len(data))


def _offset(piece: ElementNode | TextNode) -> int:
    return piece.tag if isinstance(piece, ElementNode) else piece.start


def _text(source: bytes) -> str:
    return source.decode(errors="replace").replace("<", "&lt;").replace("\ufeff", "")


def _run(run: TextNode, text: str) -> str:
    if any(node.name in _TEXT_ONLY for node in (run.parent, run.parent.parent) if node):
        return text
    marked = f"<!--{run.start}-->{text}"
    holder = next(node for node in run.parent.lineage() if node.name != "form")  # In a table, a form is left empty.
    return f"<span>{marked}</span>" if holder.name in _NO_TEXT else marked


def _between(outline: Outline, start: int, end: int) -> Iterator[str]:
    """White space, end tags and the doctype, which decides on quirks mode. Comments go."""
    page = outline.page
    for found in tags.MARKUP.finditer(page.folded, start, end):
        yield _text(page.data[start : found.start()])
        start = found.end()
        if found[1] and (name := _shown_name(found[2].decode(errors="replace"))) not in ("", "body", "html"):
            yield f"</{name}>"
        elif found[0].startswith(b"<!doctype"):
            yield "<" + _text(page.data[found.start() + 1 : found.end()])
    yield _text(page.data[start:end])


def _shown_name(name: str) -> str:
    return _RENAMED.get(name, name) if _NAME.fullmatch(name) and name.encode() not in _DROPPED else ""


def _start_tag(node: ElementNode, detour: Detour) -> str:
    name = _shown_name(node.name)
    if not name or (name == "link" and node.get("rel").lower().split() != ["stylesheet"]):
        return ""
    kept = {key: node.get(key) for key in node.attributes if _NAME.fullmatch(key) and not _ACTIVE.fullmatch(key)}
    kept |= _addresses(node, detour) | {"data-pl": str(node.tag)}
    written = "".join(f' {key}="{escape(value)}"' for key, value in kept.items())
    return f"<{name}{written}{'/' * node.page.data.endswith(b'/>', 0, node.start)}>"


def _addresses(node: ElementNode, detour: Detour) -> dict[str, str]:
    """The attributes that name a resource, rewritten. A link keeps its look, and leads nowhere."""
    found = {}
    href = (node.get("href") or node.get("xlink:href")).strip()
    if "style" in node.attributes:
        found["style"] = restyled(node.get("style"), detour)
    if node.get("background"):
        found["background"] = detour(node.get("background"))
    if node.name in ("img", "input") and (source := image_source(node)):
        found["src"] = detour(source)
    if node.name in ("link", "image") and href:
        found["href"] = detour(href)
    elif "href" in node.attributes or href:
        found["href"] = href if node.name not in ("a", "area") and href.startswith("#") else "#"
    return found
