"""Watching the search, and the wrapper's health."""
