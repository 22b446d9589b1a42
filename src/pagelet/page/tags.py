"""HTML tags as bytes: their syntax, their categories and implied end tags (HTML Standard, section 13.2).

Everything here reads a page's `folded` bytes, where letters are lower case and all white space is a space.
"""

import re
from collections.abc import Set
from functools import lru_cache

from pagelet.page.byte_search import find

SPACES = bytes.maketrans(b"\t\n\f\r", b"    ")
FOLD = SPACES.lower()
NEVER = b"\n"  # Never occurs in a folded page.


def repeated(pattern: bytes) -> bytes:
    """A possessive repetition. Before Python 3.11.5, a bare `(?:…)*+` keeps part of a failed attempt."""
    return rb"(?>" + pattern + rb")*+"


NAME = rb"[a-z][^ />]*+"
VALUE = rb"""(?:"[^"]*+"|'[^']*+'|[^ >]*+)"""
# An unfinished tag consumes the rest of the page, so no scan repeats. The usual `="…"` comes first, for speed.
REST = rb"""[^>=]*+(?:=(?:"[^"]*+"| *+""" + VALUE + rb")[^>=]*+)*+(?:>|\Z)"
COMMENT = rb"<!--(?>-?>|[^-]*+" + repeated(rb"-(?!-!?>)[^-]*+") + rb"(?:--!?>)?)"
DECLARATION = rb"<[!?][^>]*+>?"

_REST = re.compile(REST)
_TEMPLATE = re.compile(rb"<(/?)template(?![^ />])")
TAG = re.compile(rb"<(/?)(" + NAME + rb")" + REST)
MARKUP = re.compile(rb"<(/?)(" + NAME + rb")" + REST + rb"|" + COMMENT + rb"|" + DECLARATION)
ATTRIBUTE = re.compile(rb"""([^ />][^ />=]*+)(?: *+= *+(?:"([^"]*+)"|'([^']*+)'|([^ >]*+)))?""")


def names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


def any_of(choices: Set[bytes]) -> bytes:
    """A pattern for a whole tag name."""
    return rb"(?:" + b"|".join(map(re.escape, sorted(choices))) + rb")(?![^ />])"


# A script's content (sections 13.2.5.15 to 13.2.5.31). After `<!--`, an inner `<script>` takes the next end tag.
_SCRIPT = any_of({b"script"})
_ESCAPED = rb"[^<-]++|-(?!->)|<(?!/%b)" % _SCRIPT
_DOUBLE_ESCAPED = rb"<%b%b(?:</%b)?" % (_SCRIPT, repeated(_ESCAPED), _SCRIPT)
SCRIPT_DATA = repeated(rb"[^<]++|<!(?=--)%b|<(?!/%b)" % (repeated(_DOUBLE_ESCAPED + b"|" + _ESCAPED), _SCRIPT))
_SCRIPT_DATA = re.compile(SCRIPT_DATA)

VOID = names("area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr")
# Their content is not markup. A template's is, but it is not rendered.
OPAQUE = names("iframe noembed noframes script style template textarea")
ENDLESS = names("body html")  # Content after their end tags still belongs to them.
CELLS = names("td th")
ROW_GROUPS = names("tbody tfoot thead")
TABLE_PARTS = CELLS | ROW_GROUPS | names("caption table tr")
HEADINGS = names("h1 h2 h3 h4 h5 h6")
SECTIONS = HEADINGS | names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer header"
    " hgroup li main menu nav ol p pre search section summary ul"
)
STRUCTURE = SECTIONS | TABLE_PARTS
"""Their end tags also end whatever was left open inside them."""
BREAKS = STRUCTURE | names("body br form head hr html legend option title")
"""The rendered text has a break where one of these begins or ends."""
SELF_CLOSING = names("circle ellipse g line math path polygon polyline rect stop svg use")

_BEYOND_P = STRUCTURE - {b"p"} | {b"button"}
_BEYOND_ITEM = STRUCTURE - names("address div p")
# For each start tag: (the open elements that it ends, the open elements that stop the search for those).
_IMPLIED = dict.fromkeys(SECTIONS | names("form hr table"), (names("p"), _BEYOND_P)) | {
    b"li": (names("li p"), _BEYOND_ITEM),
    **dict.fromkeys(names("dd dt"), (names("dd dt p"), _BEYOND_ITEM)),
    **dict.fromkeys(CELLS, (CELLS | {b"caption"}, names("table tr"))),
    b"tr": (CELLS | names("caption tr"), ROW_GROUPS | {b"table"}),
    **dict.fromkeys(ROW_GROUPS, (TABLE_PARTS - {b"table"}, names("table"))),
    b"option": (names("option"), STRUCTURE | {b"select"}),
    b"body": (names("head"), STRUCTURE),
    b"a": (names("a"), STRUCTURE),
}
# For each end tag: the open elements that stop the search for its start tag.
_END_BARRIERS = dict.fromkeys(TABLE_PARTS, names("table")) | {b"table": names(""), b"li": TABLE_PARTS | names("ol ul")}
LEFT_OPEN_IN_CELLS = names("a b big center div em font i p small span strong u")
"""Old pages leave these unclosed, so the next cell ends them."""
DEEPEST = 512  # Chromium also stops nesting here. It bounds each search of the open elements.


def left_open_by_start(name: bytes, opened: list[bytes]) -> int:
    """How many of the open elements stay open when this start tag comes."""
    depth = len(opened)
    if name not in _IMPLIED:
        return depth
    ended, barrier = _IMPLIED[name]
    for index in range(depth - 1, -1, -1):
        if opened[index] in ended:
            depth = index
        elif opened[index] in barrier:
            break
    return depth


def enders(name: bytes) -> frozenset[bytes]:
    """The start tags that can end an open element of this name."""
    implied = frozenset(starting for starting, (ended, _) in _IMPLIED.items() if name in ended)
    return implied | CELLS if name in LEFT_OPEN_IN_CELLS else implied


def left_open_by_end(name: bytes, opened: list[bytes]) -> int:
    """How many of the open elements stay open after this end tag; -1 if it ends an ancestor of them all."""
    if name in ENDLESS:
        return len(opened)
    if opened and opened[-1] == name:
        return len(opened) - 1
    # An inline end tag does not end the blocks that were opened inside its element.
    barrier = _END_BARRIERS.get(name, TABLE_PARTS if name in STRUCTURE else STRUCTURE)
    for index in range(len(opened) - 1, -1, -1):
        if opened[index] == name or (name in HEADINGS and opened[index] in HEADINGS):
            return index
        if opened[index] in barrier:
            return len(opened)
    return -1


def name_at(folded: bytes, tag: int) -> bytes:
    """The name of the tag that begins at this offset, or nothing."""
    found = TAG.match(folded, tag) if tag >= 0 else None
    return found[2] if found else b""


def tag_end(folded: bytes, at: int) -> int:
    """The end of a tag, given its start or an offset between its attributes."""
    return _REST.match(folded, at).end()  # type: ignore[union-attr]  # The page's end ends any tag.


def past_markup(folded: bytes, at: int) -> int:
    """The offset after the markup that starts here, and after its content too if it is an `OPAQUE` element."""
    if not (markup := MARKUP.match(folded, at)):
        return at + 1
    closing, name = markup.groups()
    return opaque_end(name, folded, markup.end()) if name in OPAQUE and not closing else markup.end()


def sure_closer(name: bytes) -> bytes:
    """The end tag that ends such an element if it is the first tag in it."""
    return NEVER if name in VOID or name in SELF_CLOSING or name in ENDLESS else b"</%b>" % name


def is_empty(name: bytes, folded: bytes, after_tag: int) -> bool:
    """Whether this start tag is the whole element."""
    return name in VOID or (name in SELF_CLOSING and folded[after_tag - 2] == ord("/"))


def opaque_end(name: bytes, folded: bytes, start: int) -> int:
    """Where the content of an `OPAQUE` element ends."""
    if name == b"template":
        return _template_end(folded, start)
    closer, at = b"</" + name, start
    while (at := find(folded, closer, at)) >= 0:
        if folded[at + len(closer) : at + len(closer) + 1] in b" />":
            if name == b"script" and find(folded, b"<!--", start, at) >= 0:
                return _SCRIPT_DATA.match(folded, start).end()  # type: ignore[union-attr]  # It always matches.
            return at
        at += 1
    return len(folded)


def _template_end(folded: bytes, start: int) -> int:
    depth = 1
    for tag in _TEMPLATE.finditer(folded, start):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.start()
    return len(folded)


@lru_cache(1024)
def with_attribute(attribute: bytes, name: bytes = b"", whole: bool = False) -> re.Pattern[bytes]:
    """Matches a start tag, of this name if one is given, `whole` or as far as the attribute.

    The last group is its value.
    """
    wanted = re.escape(attribute) + rb"(?![^ />=])"
    other = rb"[ /]*+(?!" + wanted + rb""")[^ />][^ />=]*+(?:="[^"]*+"| *+= *+""" + VALUE + rb"|)"
    value = rb"""(?: *+= *+(?:"([^"]*+)"|'([^']*+)'|([^ >]*+))|())"""
    opening = any_of({name}) if name else NAME
    return re.compile(rb"<" + opening + repeated(other) + rb"[ /]*+" + wanted + value + REST * whole)
