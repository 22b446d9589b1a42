"""Watches searches: runs each one, stores the run, and sends notices of the changes that meet its conditions."""

from pagelet.watching.search import Search, search_name
from pagelet.watching.watcher import Outcome, Watcher

__all__ = ["Outcome", "Search", "Watcher", "search_name"]
