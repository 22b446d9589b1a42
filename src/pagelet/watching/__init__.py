"""Watching a search: run it, store the run, and tell what is worth telling."""

from pagelet.watching.search import Search, search_name
from pagelet.watching.watcher import Outcome, Watcher

__all__ = ["Outcome", "Search", "Watcher", "search_name"]
