"""Makes a whole page of the fragment that a "load more" control fetches, so that it is read like the first page."""

import re

from pagelet.page import Page
from pagelet.page.element_tree import ElementNode, Outline, elements_in

_WHOLE_PAGE = re.compile(rb"<(?:!doctype|html|head|body)\b")


def completed(following: Page, page: Page) -> Page:
    """If `following` is a fragment: `page`, with the fragment in place of the elements of the same kinds."""
    if following.is_document or _WHOLE_PAGE.search(following.folded) or not _WHOLE_PAGE.search(page.folded):
        return following
    parts = elements_in(Outline(following).root)
    if not any(map(elements_in, parts)):  # A bare paragraph or heading is more likely an error message than a row.
        return following
    kinds = {(node.name, node.get("class")) for node in parts if elements_in(node) or node.classes}
    groups = (
        [child for child in elements_in(node) if (child.name, child.get("class")) in kinds]
        for node in Outline(page).nodes
    )
    rows = max(groups, key=lambda group: sum(row.end - row.tag for row in group), default=[])
    if not rows:
        return following
    whole = Page(page.data[: rows[0].tag] + following.data + _after(rows[-1]), following.url, "utf-8")
    whole.request, whole.redirected_from = following.request, following.redirected_from
    return whole


def _after(node: ElementNode) -> bytes:
    """The rest of the page. The element's end tag may be left out."""
    end_tag = f"</{node.name}>".encode()
    return node.page.data[node.end + len(end_tag) * node.page.folded.startswith(end_tag, node.end) :]
