"""Runs a wrapper on a response from Scrapy, requests or httpx, without importing any of them."""

from typing import Any

from pagelet.api.wrapper import Wrapper
from pagelet.errors import PageError, UsageError
from pagelet.page import Page
from pagelet.web.response_body_checks import charset_in
from pagelet.wrapper.catalog import Record


def extract(wrapper: Wrapper, response: Any) -> list[Record]:
    """Extract the records of this page only. Fields behind links are None."""
    return wrapper.extract(page_of(response))


def page_of(response: Any) -> Page:
    """Convert a response to a page, for `learn`, `check`, `next_link` and the rest. An error status raises."""
    if hasattr(response, "status_code"):
        # The `text` of requests and httpx ignores the page's <meta charset>.
        charset = charset_in(response.headers.get("Content-Type", ""))
        status, page = response.status_code, Page(response.content, str(response.url), charset, response.headers)
    elif hasattr(response, "status") and hasattr(response, "body"):
        # A Scrapy middleware that renders pages encodes them anew, and only `text` knows how.
        status, page = response.status, Page(getattr(response, "text", response.body), response.url)
    else:
        raise UsageError(f"A {type(response).__name__} is not a response of Scrapy, requests or httpx.")
    if status >= 300:
        advice = "Let the client follow redirects." if status < 400 else "Check the address, or try again later."
        raise PageError(f"{page.name}: the site answered {status}. {advice}")
    page.require_text()
    return page
