"""The Repository (Kovalev et al., section 5.1): one SQLite file that keeps wrappers, runs, records and changes."""

from pagelet.repository.database import RepositoryError
from pagelet.repository.models import Gap, Moment, Notice, SavedSearch, Status, StoredRun
from pagelet.repository.repository import DEFAULT_PATH, Repository

__all__ = [
    "DEFAULT_PATH",
    "Gap",
    "Moment",
    "Notice",
    "Repository",
    "RepositoryError",
    "SavedSearch",
    "Status",
    "StoredRun",
]
