"""Learning a chain node."""

from collections.abc import Sequence

from pagelet.page import Page
from pagelet.wrapper.pager import Pager


def learn_pager(pages: Sequence[Page]) -> Pager:
    """The pager of a chain, from its first one to three pages."""
    return Pager()
