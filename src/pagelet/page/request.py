"""What a link or a submitted form asks of a site."""

from typing import NamedTuple


class Request(NamedTuple):
    url: str
    method: str = "GET"
    body: bytes | None = None
    content_type: str | None = None
