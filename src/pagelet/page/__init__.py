"""A page's bytes, tokens and text. No I/O."""

from pagelet.page.page import Page
from pagelet.page.request import Request

__all__ = ["Page", "Request"]
