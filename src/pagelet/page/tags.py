"""HTML's tags as bytes: their syntax, their kinds, and which of them end which (HTML Standard, section 13.2).

Everything here reads a page's `folded` bytes, where letters are lower case and all white space is a space.
"""

import re
from functools import cache

from pagelet.page.simd import find

NAME = rb"[a-z][^ />]*+"
VALUE = rb"""(?:"[^"]*+"|'[^']*+'|[^ >]*+)"""
REST = rb"(?:[^>=]++|= *+" + VALUE + rb")*+(?:>|\Z)"  # An unfinished tag takes the rest, so no scan repeats.
COMMENT = rb"<!--(?:-?>|[^-]*+(?:-(?!-!?>)[^-]*+)*+(?:--!?>)?)"
DECLARATION = rb"<[!?][^>]*+>?"

TAG = re.compile(rb"<(/?)(" + NAME + rb")" + REST)
MARKUP = re.compile(rb"<(/?)(" + NAME + rb")" + REST + rb"|" + COMMENT + rb"|" + DECLARATION)
ATTRIBUTE = re.compile(rb"""([^ />][^ />=]*+)(?: *+= *+(?:"([^"]*+)"|'([^']*+)'|([^ >]*+)))?""")


def names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


VOID = names("area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr")
# Their content is not the page's markup. A template's is, but nothing shows it.
OPAQUE = names("script style template textarea")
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
"""A reader sees a gap where one of these begins or ends."""
SELF_CLOSING = names("circle ellipse g line math path polygon polyline rect stop svg use")

_BEYOND_P = STRUCTURE - {b"p"} | {b"button"}
_BEYOND_ITEM = STRUCTURE - names("address div p")
# A start tag: (the open elements that it ends, the open elements past which it does not look).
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
ENDING_OTHERS = frozenset(_IMPLIED)
DEEPEST = 512  # Chromium too stops nesting here, and it bounds each look up the open elements.


def left_open_by_start(name: bytes, opened: list[bytes]) -> int:
    """How many of the open elements stay open when this start tag comes. It must be in ENDING_OTHERS."""
    ended, barrier = _IMPLIED[name]
    depth = len(opened)
    for index in range(depth - 1, -1, -1):
        if opened[index] in ended:
            depth = index
        elif opened[index] in barrier:
            break
    return depth


def left_open_by_end(name: bytes, opened: list[bytes]) -> int:
    """How many stay open when this end tag comes; -1 if it is for an element above them all."""
    barrier = () if name == b"table" else (b"table",) if name in TABLE_PARTS else TABLE_PARTS
    for index in range(len(opened) - 1, -1, -1):
        if opened[index] == name or (name in HEADINGS and opened[index] in HEADINGS):
            return index
        if opened[index] in barrier:
            return len(opened)
    return -1


def is_empty(name: bytes, folded: bytes, tag_end: int) -> bool:
    """Whether this start tag is the whole element."""
    return name in VOID or (name in SELF_CLOSING and folded[tag_end - 2] == ord("/"))


def opaque_end(name: bytes, folded: bytes, start: int) -> int:
    """Where the content of a script or the like ends."""
    closer = b"</" + name
    while (start := find(folded, closer, start)) >= 0:
        if folded[start + len(closer) : start + len(closer) + 1] in b" />":
            return start
        start += 1
    return len(folded)


@cache
def with_attribute(attribute: bytes) -> re.Pattern[bytes]:
    """Matches a whole start tag that has the attribute. Group 1 is the tag's name; the last group is the value."""
    wanted = re.escape(attribute) + rb"(?![^ />=])"
    other = rb"[ /]*+(?!" + wanted + rb")[^ />][^ />=]*+(?: *+= *+" + VALUE + rb")?"
    value = rb"""(?: *+= *+(?:"([^"]*+)"|'([^']*+)'|([^ >]*+))|())"""
    return re.compile(rb"<(" + NAME + rb")(?:" + other + rb")*+[ /]*+" + wanted + value + REST)
