"""Finds the next page of a chain."""

from pagelet.pagination.next_page import ScriptedChainError, next_control, next_link, next_request

__all__ = ["ScriptedChainError", "next_control", "next_link", "next_request"]
