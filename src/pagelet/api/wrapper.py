"""The wrapper as programs use it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pagelet.page import Page
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import WrapperFile

if TYPE_CHECKING:
    from pagelet.learning.cotesting import Doubt
    from pagelet.maintenance.verification import Health
    from pagelet.web import Run
    from pagelet.wrapper.explain import Explanation

FilePath = str | PathLike[str]


class Wrapper:
    """A catalog with its rules and the way into the site. `doubts` and `notes` come from learning and are not saved."""

    def __init__(self, blueprint: WrapperFile, doubts: Sequence["Doubt"] = (), notes: Sequence[str] = ()) -> None:
        self.blueprint = blueprint
        self.doubts = doubts
        self.notes = notes
        self._extractor = Extractor(blueprint.catalog)

    def __reduce__(self) -> tuple[Any, ...]:
        return Wrapper, (self.blueprint,)

    def __str__(self) -> str:
        from pagelet.wrapper.tree_view import draw

        return "\n".join("".join(text for text, _ in line) for line in draw(self.blueprint.catalog))

    def extract(self, page: Page) -> list[Record]:
        """The records on this page alone, with no network. Fields behind links are None."""
        return self._extractor.extract(page)

    def crawl(self, sources: FilePath | Iterable[FilePath] = (), **settings: Any) -> "Run":
        """Every record, through chain and fanout, for `for` or `async for`. Afterwards, see `run.report.complete`.

        With no sources it starts where learning did. The `settings` are those of `pagelet.Settings`.
        """
        from pagelet import web

        return web.crawl(self.blueprint, sources, web.Settings(**settings))

    def check(self, pages: Page | Iterable[Page]) -> "Health":
        """Whether it still fits these result or detail pages: see `ok`, and else `problems`. It uses no network."""
        from pagelet.maintenance.verification import check

        return check(self.blueprint, [pages] if isinstance(pages, Page) else pages)

    def explain(self, page: Page, field: str | None = None) -> list["Explanation"]:
        """For each field of each record on the page: which rule fired and where, or which landmark was not found."""
        from pagelet.wrapper.explain import explain

        return explain(self.blueprint.catalog, page, field)

    def save(self, path: FilePath) -> None:
        from pagelet.formats import replacing

        with replacing(None if path == "-" else Path(path)) as file:
            file.write(storage.encode(self.blueprint))


def load(path: FilePath) -> Wrapper:
    """Read a wrapper file. It is data: loading it runs no code."""
    return Wrapper(storage.load(path))
