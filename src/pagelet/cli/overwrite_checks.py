"""Refuses an output that would overwrite an input, or a file of another kind."""

import json
from collections.abc import Iterable
from contextlib import suppress
from os.path import isfile
from pathlib import Path
from typing import Literal

from pagelet.errors import PageletError, UsageError

_FEED_HEAD = 200  # Bytes, within which an Atom feed's root element begins.


def check_output(
    output: str | Path | None,
    inputs: Iterable[str | Path | None] = (),
    kind: Literal["wrapper", "feed", "other"] = "other",
) -> None:
    """`kind` is what the command writes."""
    if not output:
        return
    if any(path and Path(path).resolve() == Path(output).resolve() for path in inputs):
        raise UsageError(f"{output} is also an input, and would be lost. Choose another file to write.")
    if kind == "other" and is_wrapper(output):
        raise UsageError(f"{output} is a wrapper, and would be lost. Choose another file to write, or delete it first.")
    if kind == "wrapper" and _has_content(output) and not is_wrapper(output):
        raise UsageError(f"{output} is no wrapper, and would be lost. Choose another file for -o, or delete it first.")
    if kind == "feed" and _has_content(output):
        with suppress(OSError), Path(output).open("rb") as file:
            if b"<feed" not in file.read(_FEED_HEAD):
                raise UsageError(f"{output} is no feed, and would be lost. Choose another file for --feed.")


def is_wrapper(path: str | Path) -> bool:
    """Looks only at the top-level keys, so that a wrapper with a mistake in a rule counts too."""
    from pagelet.wrapper.storage import read_json_text

    if not _has_content(path):
        return False
    try:
        stored = json.loads(read_json_text(path, ""))
    except (PageletError, ValueError, RecursionError):
        return False
    return isinstance(stored, dict) and {"format", "catalog"} <= stored.keys()


def _has_content(path: str | Path) -> bool:
    """False for a pipe or a device, which must not be read."""
    return isfile(path) and Path(path).stat().st_size > 0  # noqa: PTH113 (Path raises on a long URL)
