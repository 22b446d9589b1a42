"""Finding the next page of a chain."""

from pagelet.wrapper.paging.turning import next_control, next_link, next_request

__all__ = ["next_control", "next_link", "next_request"]
