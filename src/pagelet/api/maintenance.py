"""Repairing a wrapper after a redesign."""

from collections.abc import Iterable, Mapping
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from pagelet.api.wrapper import FilePath, Wrapper
from pagelet.formats import replacing
from pagelet.maintenance.repair.wrapper import repair as repair_wrapper
from pagelet.page import Page
from pagelet.wrapper import storage
from pagelet.wrapper.storage import WrapperFile


def repair(
    wrapper: Wrapper,
    pages: Page | Iterable[Page] | None = None,
    known: FilePath | Iterable[Mapping[str, Any]] = (),
    **settings: Any,
) -> Wrapper:
    """A new wrapper that fits these pages, with what was changed in its `notes`. Raises if it cannot be sure.

    `known` are records that the wrapper gave before the redesign, or a file of them. With no `pages` it visits the
    site, with the `settings` of `pagelet.Settings`.
    """
    if isinstance(known, str | PathLike):
        from pagelet.formats.read_records import read

        known = read(known).records
    if pages is None:
        from pagelet.teaching.repair_site import repair_at_site
        from pagelet.web import Settings

        done = repair_at_site(wrapper.blueprint, known, Settings(**settings))
    elif settings:
        raise TypeError(f"unexpected keyword argument {min(settings)!r}")
    else:
        done = repair_wrapper(wrapper.blueprint, [pages] if isinstance(pages, Page) else pages, known)
    return Wrapper(done.blueprint, notes=[done.summary, *(f"{one.name}: {one.evidence}." for one in done.changes)])


def replace_wrapper(path: FilePath, blueprint: WrapperFile) -> Path:
    """Write a wrapper over an older one, which is kept beside it. Returns where."""
    file = Path(path)
    names = (file.with_name(f"{file.stem}.old{number if number > 1 else ''}{file.suffix}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    with replacing(kept) as stream:
        stream.write(storage.read_json_text(file, "Check the path").encode())
    Wrapper(blueprint).save(file)
    return kept
