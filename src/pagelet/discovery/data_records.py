"""Discovers the records of a JSON or XML document, or of a page's payload. The keys name the fields."""

import re
from collections import defaultdict
from collections.abc import Sequence

from pagelet.discovery.columns.naming import unused_name
from pagelet.page import Page
from pagelet.page.data.markup import HEADERS, ROOT, scalars
from pagelet.page.data.nodes import is_item, path_of, scalar_of
from pagelet.page.data.payloads import find_payloads
from pagelet.page.data.structure import RecordArray, envelope, is_wording, main_list, record_lists
from pagelet.page.element_tree import ElementNode, Outline
from pagelet.page.text import markup_text, tidy
from pagelet.rules import StartTag, Step, written
from pagelet.wrapper.catalog import Element, List

MAX_FIELDS = 200
MAX_RECORDS = 300
MIN_PAYLOAD_RECORDS = 3
MIN_VALUES = 3  # In a payload's record. A menu's item has a label and a link.
SHELL_TEXT = 1000  # Characters. A page with fewer has only a header and a footer.
SHOWN = 0.25  # The share of a payload's texts that the HTML must show, to be read in its place.


def has_records_in_payload(page: Page) -> bool:
    """Whether the page is a shell: it has little text, and does not show the list in its payload."""
    if page.is_document:
        return False
    payloads = find_payloads(page.data, page.folded)
    if len((listed := main_list(payloads.values)).items) < MIN_PAYLOAD_RECORDS:
        return False
    shown = markup_text(page.data)
    if listed.path.startswith(f"{ROOT}.pre"):
        return 2 * sum(end - start for start, end in payloads.shown) > len(shown)
    values = [tidy(text) for _, _, text in scalars(listed.items[:MAX_RECORDS])]
    is_menu = len(values) < MIN_VALUES * len(listed.items[:MAX_RECORDS]) or ".BreadcrumbList." in listed.path
    texts = set(filter(is_wording, values))
    if is_menu or len(shown) > SHELL_TEXT or len(texts) < MIN_PAYLOAD_RECORDS:
        return False
    return sum(text in shown for text in texts) < SHOWN * len(texts)


def data_lists(page: Page) -> list[RecordArray]:
    """The lists that may be the records, likeliest first. There is none if the document is itself one record."""
    lists = record_lists(page.document or {})
    if not lists or not page.is_document:
        return lists
    own = envelope(page.document).values()
    texts = sum(map(is_wording, own))
    listed = sum(1 for _ in scalars(lists[0].items[:MAX_RECORDS]))
    return lists if texts < 2 or listed > len(own) else []


def list_node(outlines: Sequence[Outline], path: str, name: str) -> List:
    items = [node for outline in outlines for node in outline.nodes if is_item(node) and path_of(node) == path]
    rule = written((Step("Each", (StartTag("div", "class", "=", path),)),))
    return List(name=name, rules=(rule,), children=elements_of(items[:MAX_RECORDS], path, outlines))


def elements_of(records: Sequence[ElementNode], path: str, outlines: Sequence[Outline]) -> tuple[Element, ...]:
    """One field for each path, or for each cell of a row. A value in a list is repeated."""
    by_page = {outline.page: outline for outline in outlines}
    repeated: defaultdict[str, bool] = defaultdict(bool)
    containers, width = set(), 0
    for record in records:
        for node in by_page[record.page].nodes_in(record.start, record.end):
            if node.parent is record and path_of(node).endswith("[]"):
                width = max(width, len(record.children))
            elif node.name == "p" and path_of(node).startswith(path):
                repeated[path_of(node)] |= any(above.name == "ol" or is_item(above) for above in node.lineage(record))
            elif node.name == "div" and not any(map(scalar_of, _own_text(node))):
                containers.add(path_of(node))  # Where such an object is null, there is no further field.
    paths = [inner for inner in repeated if inner not in containers and not inner.startswith(HEADERS)]
    headings = _headings(outlines[0].page, width)
    rules = {heading: (f"Child(<*>, {number})", False) for number, heading in enumerate(headings, 1)}
    for name, inner in zip(_names(paths, path), paths, strict=True):
        tag = StartTag("p", "class", "=", inner)
        steps = (Step("Each", (tag,)),) if repeated[inner] else (Step("SkipTo", (tag,)), Step("Inside"))
        rules[unused_name(name, rules)] = written(steps), repeated[inner]
    found = (Element(name=name, rules=(rule,), repeated=is_repeated) for name, (rule, is_repeated) in rules.items())
    return tuple(found)[:MAX_FIELDS]


def _own_text(node: ElementNode) -> list[ElementNode]:
    return [child for child in node.children if isinstance(child, ElementNode) and path_of(child) == path_of(node)]


def _headings(page: Page, width: int) -> list[str]:
    """Rows may come with a list of as many names."""
    lists = defaultdict(list)
    for path, position, text in scalars(page.document or {}) if width else ():
        if len(position) == 1 and not path.endswith("[]"):
            lists[path].append(_identifier(text))
    names = (texts for texts in lists.values() if len(set(texts)) == len(texts) == width and all(texts))
    return next(names, [f"column_{number}" for number in range(1, width + 1)])


def _names(paths: Sequence[str], root: str) -> list[str]:
    """The keys below the record, less those that all the paths begin with."""
    keys = [path.removeprefix(root).strip(".").split(".") for path in paths]
    while keys[1:] and all(parts[1:] and parts[0] == keys[0][0] for parts in keys):
        keys = [parts[1:] for parts in keys]
    return [_identifier("_".join(parts)) or "value" for parts in keys]


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"%[0-9A-F]{2}", " ", text)))
