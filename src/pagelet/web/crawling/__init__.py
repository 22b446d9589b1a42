"""The crawl: from a wrapper and its sources to a stream of records."""
