"""Reads a response's charset, and rejects content that is empty, binary or too large."""

import re

from pagelet.errors import PageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.web.errors import RefusedError

_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w.:-]+)""")


def charset_in(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return match[1] if match else None


def too_large(url: str, max_bytes: int) -> RefusedError:
    return RefusedError(url, f"it is larger than {max_bytes:,} bytes", f"To read it, raise {option('max_bytes')}.")


def readable(page: Page) -> Page:
    try:
        page.require_text()
    except PageError:
        reason = "it is a binary file, not HTML" if page.data.strip() else "the page is empty"
        raise RefusedError(page.name, reason, "Check what a browser shows there.") from None
    return page
