"""The studio's state. It is kept in the server, so reloading the browser loses nothing."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from pagelet import Settings
from pagelet.api.discovery import discover
from pagelet.api.site import Site
from pagelet.api.wrapper import Wrapper
from pagelet.errors import PageletError, UsageError
from pagelet.learning.assign_types_and_keys import as_text
from pagelet.learning.learner import pager_of
from pagelet.page import Page
from pagelet.repository import DEFAULT_PATH, Repository
from pagelet.studio import edit_catalog
from pagelet.studio.annotate import Annotator, DraftUpdate
from pagelet.studio.background_run import BackgroundRun
from pagelet.studio.build_wrapper import build_wrapper
from pagelet.studio.draft import Draft, Kind
from pagelet.studio.relearn import relearn
from pagelet.studio.site_pages import SitePages
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.storage import WrapperFile

MAX_UNDO_STEPS = 200


class StudioSession:
    """`path` is the wrapper file to edit, if there is one already."""

    def __init__(
        self, entry: Entry, settings: Settings, path: Path | None = None, repository: Path = Path(DEFAULT_PATH)
    ) -> None:
        self.entry, self.settings, self.path, self.repository = entry, settings, path, repository
        self.lock = asyncio.Lock()
        self.scratch = TemporaryDirectory(prefix="pagelet-studio-")
        self.saved = storage.load(path) if path else None
        self.draft = self._saved_draft = Draft.of(self.saved.catalog) if self.saved else Draft()
        self.suggestion = Draft()
        self.past: list[Draft] = []
        self.future: list[Draft] = []
        self.pages: list[tuple[Kind, Page]] = []  # A page's number is its index in this list.
        self.shown: dict[Kind, Page] = {}  # The latest page of each type. The last one is displayed.
        self.running: BackgroundRun | None = None
        self.repaired: WrapperFile | None = None  # It awaits the user's review.
        self.trouble: str | None = None  # Why the first page could not be opened.
        self._site_pages: SitePages | None = None
        self._saved_entry = entry

    @property
    def site(self) -> Site:
        return Site(self.entry, self.settings)

    @property
    def is_open(self) -> bool:
        return self._site_pages is not None

    @property
    def site_pages(self) -> SitePages:
        if self._site_pages is None:
            raise UsageError("No page is open. Enter an address first.")
        return self._site_pages

    @property
    def working(self) -> Draft:
        """The draft or, until the user has picked something, the discovered suggestion."""
        return self.draft if self.draft.parts else self.suggestion

    @property
    def is_saved(self) -> bool:
        return not self.draft.elements or (self.draft is self._saved_draft and self.entry == self._saved_entry)

    @property
    def kind(self) -> Kind:
        known = {None, *(part.id for part in self.draft.parts if not part.name)}
        return next(kind for kind in reversed(self.shown) if kind in known)

    @property
    def page(self) -> Page:
        return self.shown[self.kind]

    @property
    def shown_number(self) -> int | None:
        return self.number(self.kind, self.page) if self.is_open else None

    def annotator(self, draft: Draft) -> Annotator:
        site_pages = self.site_pages
        return Annotator(draft, self.kind, site_pages.outline(self.page), self.suggestion)

    def number(self, kind: Kind, page: Page) -> int:
        if (kind, page) not in self.pages:
            self.pages.append((kind, page))
        return self.pages.index((kind, page))

    async def begin(self) -> None:
        try:
            if self.entry.sources:
                await self.open(self.entry)
        except PageletError as error:
            self.trouble = str(error)

    async def close(self) -> None:
        if self.running:
            await self.running.stop()
        if self._site_pages:
            await self._site_pages.close()
        self.scratch.cleanup()

    async def open(self, entry: Entry, settings: Settings | None = None, draft: Draft | None = None) -> None:
        """Opens an entry and keeps the fields. If its page cannot be fetched, the old page stays open."""
        site_pages = await SitePages.begin(entry, settings or self.settings)
        if self._site_pages:
            await self._site_pages.close()
        self._site_pages, self.entry, self.settings, self.trouble = site_pages, entry, settings or self.settings, None
        self.settings = self.with_secrets(self.site.mask.sent)  # The next entry may be a URL that names one.
        if draft:
            self.commit(draft)
        self.shown = {None: site_pages.pages[None][0]}
        if (pager := pager_of(self.draft.catalog().children)) and pager.selector:
            await site_pages.rechain(pager, site_pages.pages[None][0])
        await self.show(None, site_pages.pages[None][0])
        await self.suggest()

    async def suggest(self, choice: int | None = None) -> None:
        """Suggests fields by discovery. A result with no record list is used only if there are several sources."""
        site_pages, self.suggestion = self.site_pages, Draft()
        with suppress(PageletError):  # A login or search page has no records.
            wrapper = await asyncio.to_thread(discover, site_pages.pages[None], choice=choice)
            found = Draft.of(wrapper.blueprint.catalog)
            if found.records:
                self.suggestion = edit_catalog.chained(found, None, site_pages.pager)
            elif site_pages.session.web.starts[1:]:
                self.suggestion = found

    async def show(self, kind: Kind, page: Page) -> None:
        await self.site_pages.fetch_details(self.draft, kind, [page])
        self.shown.pop(kind, None)
        self.shown[kind] = page

    async def learn(self, update: DraftUpdate) -> None:
        """Relearns the updated part and commits the draft. If no rules fit, nothing changes."""
        draft, id = update
        kind = draft.kind(id)
        draft = await asyncio.to_thread(relearn, draft, id, self.site_pages.outlines(draft, kind))
        await self.site_pages.fetch_details(draft, kind, [self.shown.get(kind, self.page)])
        self.commit(edit_catalog.settle(draft, self.sample(draft)))

    def sample(self, draft: Draft) -> list[Record]:
        return self.site_pages.sample(as_text(draft.catalog()))

    def commit(self, draft: Draft) -> None:
        self.past, self.future, self.draft = [*self.past[-MAX_UNDO_STEPS:], self.draft], [], draft

    def step(self, back: bool) -> None:
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if source:
            target.append(self.draft)
            self.draft = source.pop()

    async def blueprint(self) -> WrapperFile:
        if self.saved and self.draft.elements and self.is_saved:
            return structs.replace(self.saved, entry=structs.replace(self.saved.entry, sources=self.entry.sources))
        if not self.working.elements:
            raise UsageError("There is no field yet. Click a value on the page and name it.")
        return await build_wrapper(self.working, self.site_pages, self.saved)

    async def save(self, path: Path) -> None:
        blueprint = await self.blueprint()
        if self.is_uploaded:  # Uploaded pages are deleted when the studio ends.
            blueprint = structs.replace(blueprint, entry=structs.replace(blueprint.entry, sources=()))
        Wrapper(blueprint).save(path)
        if not self.draft.parts:
            self.commit(self.suggestion)
        self._note_saved(path, blueprint)

    async def rescue(self) -> Path | None:
        """Saves unsaved work to a new file, never overwriting one."""
        if self.is_saved or not self.is_open:
            return None
        name = Path(self.file_name)
        paths = (name.with_suffix(f".unsaved{number or ''}.json") for number in count())
        await self.save(next(path for path in paths if not path.exists()))
        return self.path

    async def load(self, path: Path) -> None:
        """Loads a wrapper file and opens the site's current pages. Undo restores the previous rules."""
        blueprint = storage.load(path)
        entry = blueprint.entry if blueprint.entry.sources else self.entry
        await self.open(entry, draft=Draft.of(blueprint.catalog))
        self._note_saved(path, blueprint)

    def _note_saved(self, path: Path, blueprint: WrapperFile) -> None:
        self.path, self.saved = path, blueprint
        self._saved_draft, self._saved_entry = self.draft, self.entry

    def would_lose(self, path: Path) -> bool:
        """Whether saving here would overwrite something that the studio did not last read or write."""
        with suppress(PageletError):
            if self.saved and path == self.path and storage.encode(storage.load(path)) == storage.encode(self.saved):
                return False
        return path.exists()

    @property
    def wrapper_file(self) -> Path:
        if self.path is None:
            raise UsageError("Save the wrapper first.")
        return self.path

    @property
    def is_uploaded(self) -> bool:
        return any(source.startswith(self.scratch.name) for source in self.entry.sources)

    @property
    def file_name(self) -> str:
        """The wrapper's file name, or a suggestion based on the site's name."""
        if self.path:
            return str(self.path)
        source = next(iter(self.entry.sources), "")
        site = self.site.host_name or Path(source).stem
        has_letters = site and not self.is_uploaded and re.search("[a-z]", site)
        return f"{re.sub(r'[^a-z0-9]+', '-', str(site).lower()) if has_letters else 'wrapper'}.json"

    def history(self) -> Repository:
        return Repository(self.repository, create=False)

    def with_secrets(self, secrets: dict[str, str]) -> Settings:
        return replace(self.settings, secrets={**self.settings.secrets, **secrets})
