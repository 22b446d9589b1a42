"""Reads a response's charset, and rejects content that is partial, empty, binary or too large."""

import re

from pagelet.errors import PageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.web.errors import EmptyPageError, NetworkError, RefusedError

_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w.:-]+)""")


def charset_in(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return match[1] if match else None


def too_large(url: str, max_bytes: int) -> RefusedError:
    return RefusedError(url, f"it is larger than {max_bytes:,} bytes", f"To read it, raise {option('max_bytes')}.")


def broken_stream(url: str) -> NetworkError:
    return NetworkError(url, "its compressed body broke off or is garbled", "Try again later.")


def partial_content_error(url: str, status: int, content_range: str) -> NetworkError | None:
    """The error for a 206 whose range is less than the whole (RFC 9110, section 15.3.7)."""
    if status != 206:
        return None
    found = re.fullmatch(r"(?i)bytes[ =]0-(\d{1,18})/(\d{1,18})", content_range.strip())
    if found and int(found[1]) + 1 == int(found[2]):
        return None
    return NetworkError(url, "the site sent only a part of it (206 Partial Content)", "Try again later.")


def readable(page: Page) -> Page:
    try:
        page.require_text()
    except PageError:
        advice = "Check what a browser shows there."
        if page.data.strip():
            raise RefusedError(page.name, "it is a binary file, not HTML", advice) from None
        raise EmptyPageError(page.name, "the page is empty", advice) from None
    return page
