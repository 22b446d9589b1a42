"""What the browser sent and got while a page was learned. This module can be imported without Playwright."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pagelet.page import Page, Request


@dataclass(frozen=True, eq=False)
class Exchange:
    """A request that the browser made, and its answer. Secrets in it are not masked."""

    kind: Literal["document", "script", "data"]
    request: Request
    response: Page
    cookies: frozenset[str]  # The names of those that the answer set.


class SentControl(NamedTuple):
    name: str
    values: list[str]
    choices: dict[str, str]  # The value of each option, by its text.
    is_text: bool
