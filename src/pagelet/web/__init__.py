"""All the fetching: HTTP, the browser, saved pages and archives, and the crawl over them."""

from pagelet.web.crawling.extract_and_verify import ExtractedPage
from pagelet.web.crawling.hw_transform import Run, crawl
from pagelet.web.crawling.report import Evidence, Report, Skip
from pagelet.web.errors import FetchError
from pagelet.web.event_loop import run_sync
from pagelet.web.queries_file import Query, read_queries
from pagelet.web.session import Session
from pagelet.web.settings import Settings

__all__ = [
    "Evidence",
    "ExtractedPage",
    "FetchError",
    "Query",
    "Report",
    "Run",
    "Session",
    "Settings",
    "Skip",
    "crawl",
    "read_queries",
    "run_sync",
]
