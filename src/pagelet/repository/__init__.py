"""The Repository (Kovalev et al., section 5.1): one SQLite file that keeps wrappers, runs, records and changes."""

from pagelet.repository.add_runs import DEFAULT_PATH, Repository
from pagelet.repository.database import RepositoryError
from pagelet.repository.models import Gap, Notice, SavedSearch, StoredRun, TimelineEntry

__all__ = [
    "DEFAULT_PATH",
    "Gap",
    "Notice",
    "Repository",
    "RepositoryError",
    "SavedSearch",
    "StoredRun",
    "TimelineEntry",
]
