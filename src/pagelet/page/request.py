"""The HTTP request that a link or a submitted form makes."""

from typing import NamedTuple


class Request(NamedTuple):
    url: str
    method: str = "GET"
    body: bytes | None = None
    content_type: str | None = None
