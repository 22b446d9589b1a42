"""Tells an empty search from an error, in JSON or XML. Both may come with status 200."""

import json
import re

from pagelet.page import Page
from pagelet.page.data.documents import looks_like_json
from pagelet.wrapper.trace_spans import CompiledNode

_ITEM_PATH = re.compile(r'Each\(<div class="(\$[^"]*)">\)')


def stated_error(page: Page) -> str | None:
    """What a document says has gone wrong, under the keys of GraphQL, JSON:API and JSON-RPC. It may have data too."""
    document = page.document
    if not page.is_document or not isinstance(document, dict):
        return None
    # A record may have such a field of its own.
    is_envelope = "data" in document or "result" in document or len(document) == 1
    errors = (document.get(key) for key in ("errors", "error") if is_envelope)
    return next((json.dumps(error, ensure_ascii=False) for error in errors if error and type(error) is not str), None)


def has_empty_list(page: Page, results: CompiledNode) -> bool:
    """Whether the list is there and has no items. XML has no arrays, so there its parent element will do."""
    if isinstance(page.document, dict) and any(page.document.get(key) is False for key in ("ok", "success")):
        return False
    for path in _ITEM_PATH.findall(" ".join(results.definition.rules)):
        parent = path.rpartition(".")[0]
        if not looks_like_json(page.body):
            empties = [f'<div class="{parent}">', f'<p class="{parent}"></p>']
        elif path.endswith("*"):
            empties = [f'<div class="{parent}"></div>', f'<ol class="{parent}"></ol>']
        else:
            empties = [f'<ol class="{path}"></ol>']
        if any(markup.encode() in page.data for markup in empties):
            return True
    return False
