"""What the elements of a document's markup stand for."""

from pagelet.page.data.markup import ANY_KEY, ROOT
from pagelet.page.element_tree import ElementNode
from pagelet.page.text import plain_text


def path_of(node: ElementNode) -> str:
    """The empty string for an element of an HTML page."""
    path = node.attributes.get("class", "") if node.page.document is not None else ""
    return path if path.startswith(ROOT) else ""


def is_item(node: ElementNode) -> bool:
    """Whether it is an object or a row in a list."""
    if node.name != "div" or not node.parent or not (path := path_of(node)):
        return False
    return node.parent.name == "ol" or path.endswith((ANY_KEY, "[]"))


def scalar_of(node: ElementNode) -> str:
    """The text of a string, a number or a boolean, and else the empty string."""
    return plain_text(node.page.data[node.start : node.end]) if node.name == "p" and path_of(node) else ""
