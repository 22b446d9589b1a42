"""Tells an empty search from an error, in JSON or XML. Both may come with status 200."""

import json
import re
from functools import lru_cache

from pagelet.page import Page
from pagelet.page.data.documents import looks_like_json
from pagelet.page.data.markup import scalars
from pagelet.rules import Span
from pagelet.wrapper.trace_spans import CompiledNode

_PATH = re.compile(r'<p class="(\$[^"]*)">')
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


def is_stated_as_null(page: Page, span: Span, node: CompiledNode) -> bool:
    """Whether the field, or an object or list around it, is there and empty. Its value has then not moved."""
    return any(page.data.find(markup, span.start, span.end) >= 0 for markup in _empty_markup(node.definition.rules))


@lru_cache(maxsize=256)
def _empty_markup(rules: tuple[str, ...]) -> list[bytes]:
    paths = [path.split(".") for path in _PATH.findall(" ".join(rules))]
    prefixes = {".".join(keys[:length]) for keys in paths for length in range(len(keys), 1, -1)}
    return [f'<{name} class="{path}"></{name}>'.encode() for path in prefixes for name in ("p", "ol", "div")]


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
            # Go writes an empty list as null. Beside another value, such as an error's code, null may be a failure.
            is_bare = all(text in ("", "0") for _, _, text in scalars(page.document or {}))
            empties = [f'<ol class="{path}"></ol>', *[f'<p class="{path}"></p>'] * is_bare]
        if any(markup.encode() in page.data for markup in empties):
            return True
    return False
