"""Proposes the control in a record that a click may open its details by."""

import json
from collections.abc import Iterator

from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import occurrences_by_field, record_row
from pagelet.page.commands import COMMAND, is_marked_as_action
from pagelet.page.element_tree import ElementNode
from pagelet.page.semantics import link_target
from pagelet.teaching.link_guard import READS
from pagelet.wrapper.entry import DetailClick


def detail_clicks(page: Parent, example: Example) -> Iterator[DetailClick]:
    """As with links: a control that says it reads, else the record's only one, and then the record's own name."""
    seen = occurrences_by_field(page, example)
    if not seen or len(seen) == len(example.names) or not (row := record_row(page, example, seen)):
        return
    record = Parent(page.outline, row.span)
    texts = {node: " ".join(run.text for run in page.outline.runs_in(node.start, node.end)) for node in record.nodes}
    controls = [node for node in record.nodes if _is_control(node)]
    words = {node: " ".join([texts[node], *map(node.get, ("title", "aria-label", "class"))]) for node in controls}
    unsafe = [node for node in controls if COMMAND.search(words[node]) or is_marked_as_action(node) or _submits(node)]
    name = next((place.node for places in row.occurrences.values() for place in places if place.runs), None)
    has_link = any(map(link_target, record.nodes))
    for node in controls:
        says_so = READS.search(words[node]) or not {"aria-expanded", "aria-haspopup"}.isdisjoint(node.attributes)
        if node not in unsafe and (says_so or (controls == [node] and not has_link)):
            is_label = sum(run.text == texts[node] for run in page.runs) > 1
            yield _click(node, row.node, texts[node] if is_label else None)
    if (
        name
        and not has_link
        and not any(node in controls or link_target(node) or node.name == "label" for node in name.lineage())
    ):
        yield _click(name, row.node, None)


def _is_control(node: ElementNode) -> bool:
    is_clickable = node.name in ("button", "summary", "a") or "onclick" in node.attributes
    return (is_clickable or node.get("role") == "button") and not link_target(node)


def _submits(node: ElementNode) -> bool:
    is_in_form = any(outer.name == "form" for outer in node.lineage())
    return node.name == "button" and is_in_form and node.get("type") != "button"


def _click(control: ElementNode, record: ElementNode, label: str | None) -> DetailClick:
    """Without a label, the control is known by its place among its siblings."""
    steps, node = [], control
    while node is not record and node.parent:
        alike = [other for other in node.parent.children if isinstance(other, ElementNode) and other.name == node.name]
        steps.append(node.name if label else f"{node.name}:nth-of-type({alike.index(node) + 1})")
        node = node.parent
    depth, container = len(steps), record.parent
    steps.append(record.name)
    while container and container.name != "html" and container.parent:
        first_class = container.get("class").split()[:1]
        steps.append(
            container.name + "".join(f"[class~={json.dumps(word, ensure_ascii=False)}]" for word in first_class)
        )
        container = None if first_class or container.name == "body" else container.parent
    return DetailClick(selector=" > ".join(reversed(steps)), label=label, depth=depth)
