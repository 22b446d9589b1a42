"""The type of an argument that names a file."""

from os import PathLike

FilePath = str | PathLike[str]
