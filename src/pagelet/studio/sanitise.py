"""Makes an inert copy of a page that looks the same and carries each node's offset in the source.

Every tag is rewritten from the outline, so the browser sees only markup that we wrote. An element has its offset
in `data-pl`. A text node's offset is in a comment before it, because a wrapping element could change its style.
"""

import re
from collections.abc import Callable, Iterator
from heapq import merge
from html import escape

from pagelet.page import tags
from pagelet.page.element_tree import ElementNode, Outline, TextNode
from pagelet.page.semantics import image_attributes
from pagelet.page.urls import embedded_urls

UrlRewriter = Callable[[str], str]
"""Maps a resource's URL, as written, to the studio's URL for it."""

_DROPPED = tags.names("animate applet base embed frame meta object param script set source template track")
_RENAMED = {"plaintext": "pre", "xmp": "pre", "noembed": "noscript", "noframes": "div", "frameset": "div"}
# The parser moves text out of these, and would leave its comment behind.
_NO_TEXT = frozenset({"", "html", "head", "table", "thead", "tbody", "tfoot", "tr", "colgroup"})
_ACTIVE = re.compile(
    r"on.*|data-pl.*|(.*:)?href|(image)?srcset|src(doc)?|(form)?(action|target)|ping|download|data|poster|background"
    r"|autofocus|autoplay|contenteditable|integrity|crossorigin|referrerpolicy|manifest|popovertarget|commandfor"
)
_NAME = re.compile(r"[a-z][a-z0-9:_.-]*")
_CSS_URL = re.compile(r"""(?i)\burl\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^()\s]*+))\s*+\)|(@import\s*+)["']([^"']*+)["']""")
_STUDIO_STYLE = (
    "<style>*{user-select:text!important;scroll-behavior:auto!important}noscript{display:none}"
    "a::before,a::after{pointer-events:none!important}</style>"  # They may cover a card, and stop a selection in it.
)
# A value of a JSON or XML document is shown after its path.
_DATA_STYLE = (
    "<style>[class^='$']{margin:0;padding:0;font:14px/1.5 monospace}ol[class^='$']>div{border-top:1px solid #ccc;"
    "padding:.5em 0}p[class^='$']::before{content:attr(class) ': ';color:#666}</style>"
)


def sanitise(outline: Outline, rewrite: UrlRewriter) -> str:
    fragments = _fragments(outline, lambda url: _rewrite_url(url, outline.page.absolute, rewrite))
    return "".join(fragments) + _STUDIO_STYLE + _DATA_STYLE * (outline.page.document is not None)


def rewrite_css_urls(css: str, rewrite: UrlRewriter) -> str:
    """Rewrites a style sheet so that its images, fonts and imports are fetched through the studio."""

    def rewritten(found: re.Match[str]) -> str:
        url = found[1] or found[2] or found[3] or found[5] or ""
        if not url or url.startswith(("#", "data:")):
            return found[0]
        return f'{found[4] or ""} url("{rewrite(url)}")'

    return _CSS_URL.sub(rewritten, css)


def image_source(node: ElementNode) -> str:
    """The URL of its image or background. A lazy-loading attribute comes first, because no script runs."""
    background = embedded_urls(node.get("style")) if "url(" in node.get("style") else []
    return next(filter(None, (*map(node.get, image_attributes(node)), *background)), "").strip()


def _rewrite_url(url: str, absolute: UrlRewriter, rewrite: UrlRewriter) -> str:
    return url if url.startswith("data:image/") else rewrite(absolute(url))


def _fragments(outline: Outline, rewrite: UrlRewriter) -> Iterator[str]:
    data, done = outline.page.data, 0
    in_order: Iterator[ElementNode | TextNode] = merge(outline.nodes, outline.runs, key=_offset)
    for node in in_order:
        yield from _markup_between(outline, done, _offset(node))
        if isinstance(node, TextNode):
            yield _text_node(node, _text(data[node.start : node.end]))
            done = node.end
            continue
        is_opaque = node.name.encode() in tags.OPAQUE
        done = node.end if is_opaque else node.start
        yield _start_tag(node, rewrite)
        if node.name == "style":
            css = re.sub(r"<!--|-->", " ", data[node.start : node.end].decode(errors="replace"))
            yield rewrite_css_urls(css, rewrite).replace("<", "\\3c ")
        elif node.name == "textarea":
            yield _text(data[node.start : node.end])
    yield from _markup_between(outline, done, len(data))


def _offset(node: ElementNode | TextNode) -> int:
    return node.tag if isinstance(node, ElementNode) else node.start


def _text(source: bytes) -> str:
    return source.decode(errors="replace").replace("<", "&lt;").replace("\ufeff", "")


def _text_node(text_node: TextNode, text: str) -> str:
    if any(node.name == "title" for node in (text_node.parent, text_node.parent.parent) if node):
        return text
    marked = f"<!--{text_node.start}-->{text}"
    container = next(
        node for node in text_node.parent.lineage() if node.name != "form"
    )  # In a table, a form is left empty.
    return f"<span>{marked}</span>" if container.name in _NO_TEXT else marked


def _markup_between(outline: Outline, start: int, end: int) -> Iterator[str]:
    """Yields white space, end tags and the doctype, which selects quirks mode. Comments are dropped."""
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


def _start_tag(node: ElementNode, rewrite: UrlRewriter) -> str:
    name = _shown_name(node.name)
    if not name or (name == "link" and node.get("rel").lower().split() != ["stylesheet"]):
        return ""
    kept = {key: node.get(key) for key in node.attributes if _NAME.fullmatch(key) and not _ACTIVE.fullmatch(key)}
    kept |= _url_attributes(node, rewrite) | {"data-pl": str(node.tag)}
    written = "".join(f' {key}="{escape(value)}"' for key, value in kept.items())
    return f"<{name}{written}{'/' * node.page.data.endswith(b'/>', 0, node.start)}>"


def _url_attributes(node: ElementNode, rewrite: UrlRewriter) -> dict[str, str]:
    """The attributes that hold URLs, rewritten. A link keeps an `href` for its styling, but leads nowhere."""
    found = {}
    href = (node.get("href") or node.get("xlink:href")).strip()
    if "style" in node.attributes:
        found["style"] = rewrite_css_urls(node.get("style"), rewrite)
    if node.get("background"):
        found["background"] = rewrite(node.get("background"))
    if node.name in ("img", "input") and (source := image_source(node)):
        found["src"] = rewrite(source)
    if node.name in ("link", "image") and href:
        found["href"] = rewrite(href)
    elif "href" in node.attributes or href:
        found["href"] = href if href.startswith("#") else "#"
    return found
