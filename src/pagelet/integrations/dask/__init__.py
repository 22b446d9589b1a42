"""A wrapper over many archives, folders or queries, on a Dask cluster that is already running."""

from pagelet.errors import MissingExtraError

try:
    from pagelet.integrations.dask.job import extract
except ModuleNotFoundError as error:
    raise MissingExtraError("A run on a cluster", "dask") from error

__all__ = ["extract"]
