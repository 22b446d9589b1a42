"""Telling a page from what is none."""

import re

from pagelet.page import Page
from pagelet.web.errors import RefusedError

_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w.:-]+)""")


def charset_in(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return match[1] if match else None


def too_large(url: str, max_bytes: int) -> RefusedError:
    return RefusedError(url, f"it is larger than {max_bytes:,} bytes", "To read it, raise --max-bytes.")


def readable(page: Page) -> Page:
    data = page.data
    if not data or data.isspace():
        raise RefusedError(page.url or "the page", "the page is empty", "Check that a browser shows something there.")
    if data.startswith(b"%PDF-") or b"\0" in data[:512]:
        raise RefusedError(page.url or "the page", "it is a binary file, not a page", "Give an HTML page.")
    return page
