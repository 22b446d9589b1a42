"""Ways to redesign a saved page that leave its data as it is. Each takes the page and the wrapper that reads it."""

import codecs
import re
from itertools import pairwise
from zlib import crc32

from pagelet.maintenance.verification.wrapper_page_types import page_types
from pagelet.page import Page
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.wrapper.trace_spans import all_nodes, flattened, trace

NAMES = re.compile(rb"""(?i)(\s(?:class|id|itemprop|data-testid)=)(["'])([^"'<>]*)\2""")
TABLE_TAG = re.compile(rb"(?i)<(/?)(table|tbody|thead|tr|td|th|dl|dt|dd|ul|li)(?=[\s>])")
CARD_TAGS = {b"table": b"section", b"tr": b"article", b"ul": b"section", b"li": b"article", b"th": b"h5", b"dt": b"h5"}


def unnamed(page, blueprint):
    """No class or id is left."""
    return NAMES.sub(b"", page.data)


def one_name(page, blueprint):
    """Only the classes and ids in the last field's rules are new."""
    rules = " ".join(list(all_nodes(page_types(blueprint)[0].nodes))[-1].definition.rules).encode()
    used = {name for value in re.findall(rb'="([^"]*)"', rules) for name in value.split()}

    def renamed(found):
        names = (b"n%x" % crc32(name) if name in used else name for name in found[3].split())
        return found[1] + found[2] + b" ".join(names) + found[2]

    return NAMES.sub(renamed, page.data)


def cards(page, blueprint):
    """Tables and lists become blocks."""
    outline, edits = Outline(page), []
    for node in outline.nodes:
        if TABLE_TAG.match(page.data, node.tag):
            name = CARD_TAGS.get(node.name.encode(), b"div")
            closer = re.compile(rb"</%s *>|" % node.name.encode()).match(page.folded, node.end)
            edits += [(node.tag, node.tag + 1 + len(node.name), b"<" + name), (*closer.span(), b"</%s>" % name)]
    return edited(page.data, edits)


def reworded(page, blueprint):
    """Every label and column heading of a field has other words."""
    fields = blueprint.profile[0].fields.values()
    labels = {text for field in fields for text in (field.label, field.heading) if text}
    values = [hit.span for find in finds(page, blueprint) for hit in find.hits]
    edits = [
        (run.start, run.end, codecs.encode(run.text, "rot13").encode())
        for run in Outline(page).runs
        if re.sub(r"[\W\d_]+", " ", run.text.lower()).strip() in labels
        and not any(span.start <= run.start < span.end for span in values)
    ]
    return edited(page.data, edits)


def reordered(page, blueprint):
    """The blocks that hold the last two fields change places. In a table's rows, so do their columns."""
    outline, pairs, by_parent = Outline(page), {}, {}
    for find in finds(page, blueprint):
        by_parent.setdefault(find.parent, []).append(find.hits)
    for hits in by_parent.values():
        nodes = [outline.node_at(own[0].span.tag) or outline.holder(*own[0].span[1:]) for own in hits[-2:] if own]
        if len(nodes) == 2 and (top := common_ancestor(*nodes)) not in nodes:
            first, other = (list(node.lineage(top))[-1] for node in nodes)
            rows = [row for row in outline.nodes if row.name == "tr" and table_of(row) is table_of(top)]
            for row in rows if top.name == "tr" and len(by_parent) > 1 else [top]:
                cells, places = children(row), [children(top).index(node) for node in (first, other)]
                if len(cells) == len(children(top)):
                    pairs[row] = [whole(cells[place]) for place in places]
    edits = [(*first, page.data[slice(*other)]) for pair in pairs.values() for first, other in (pair, pair[::-1])]
    return edited(page.data, edits)


def finds(page, blueprint):
    return [find for find in flattened(trace(page_types(blueprint)[0].nodes, page, 1000)) if not find.node.children]


def children(node):
    return [child for child in node.children if isinstance(child, ElementNode)]


def table_of(node):
    return next((ancestor for ancestor in node.lineage() if ancestor.name == "table"), None)


def whole(node):
    return node.tag, re.compile(rb"</%s *>|" % node.name.encode()).match(node.page.folded, node.end).end()


def edited(data, edits):
    edits = [(0, 0, b""), *sorted(edits, key=lambda edit: edit[:2]), (len(data), len(data), b"")]
    return b"".join(data[before[1] : start] + new for before, (start, _, new) in pairwise(edits))


def redesigned(redesign, page, blueprint):
    return Page(redesign(page, blueprint), page.url, "UTF-8")


REDESIGNS = (unnamed, one_name, cards, reworded, reordered)
