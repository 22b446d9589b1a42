"""All the fetching: HTTP, the browser, saved pages and archives, and the crawl over them."""

from pagelet.web.errors import FetchError
from pagelet.web.inspection import Sighting
from pagelet.web.loop import run_sync
from pagelet.web.queries import Query, read_queries
from pagelet.web.report import Report, Skip
from pagelet.web.run import Run, crawl
from pagelet.web.settings import Settings
from pagelet.web.visit import Visit

__all__ = [
    "FetchError",
    "Query",
    "Report",
    "Run",
    "Settings",
    "Sighting",
    "Skip",
    "Visit",
    "crawl",
    "read_queries",
    "run_sync",
]
