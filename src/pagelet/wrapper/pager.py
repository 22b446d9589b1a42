"""How a chain gets from one page to the next."""

from typing import Literal

from pagelet.wrapper.part import Part


class Pager(Part, frozen=True, kw_only=True):
    chain_type: Literal["LeftChain", "RightChain"] | None = None
