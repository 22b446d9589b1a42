"""Fetching over HTTP, with one crawl policy in each module."""
