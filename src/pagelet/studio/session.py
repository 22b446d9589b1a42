"""The studio's state. It is kept in the server, so reloading the browser loses nothing."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import structs

from pagelet import Settings
from pagelet.api.site import Site
from pagelet.api.wrapper import Wrapper
from pagelet.errors import PageletError, UsageError
from pagelet.learning.assign_types_and_keys import as_text
from pagelet.learning.learner import pager_of
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.repository import DEFAULT_PATH, Repository
from pagelet.studio import edit_catalog
from pagelet.studio.annotate import Annotator, DraftUpdate
from pagelet.studio.build_wrapper import build_wrapper
from pagelet.studio.credentials import Credentials
from pagelet.studio.draft import Draft, Kind, Snapshot
from pagelet.studio.files import DraftFile, ScratchFolder
from pagelet.studio.relearn import relearn
from pagelet.studio.rendering import rendered_if_needed
from pagelet.studio.runs.background_run import BackgroundRun
from pagelet.studio.runs.background_watch import BackgroundWatch
from pagelet.studio.side_effects import SideEffects
from pagelet.studio.site_pages import SitePages
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Fanout, Record
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.storage import WrapperFile

MAX_UNDO_STEPS = 200
SAVE_SECONDS = 2


class StudioSession:
    """`path` is the wrapper file to edit, if there is one already."""

    def __init__(
        self, entry: Entry, settings: Settings, path: Path | None = None, repository: Path = Path(DEFAULT_PATH)
    ) -> None:
        self.credentials = Credentials(Site(entry, settings))
        self.entry, self.path, self.repository = self.credentials.site_for(entry).entry, path, repository
        self.credentials.remember(self.credentials.site_for(entry))
        self.lock = asyncio.Lock()
        self.scratch = ScratchFolder()
        self.draft_file = DraftFile()
        self.saved = storage.load(path) if path else None
        self.draft = Draft.of(self.saved.catalog) if self.saved else Draft()
        self.suggestion = Draft()
        self.past: list[Draft] = []
        self.future: list[Draft] = []
        self.pages: list[tuple[Kind, Page]] = []  # A page's number is its index in this list.
        self.shown: dict[Kind, Page] = {}  # The latest page of each type. The last one is displayed.
        self.running: BackgroundRun | None = None
        self.last_complete: BackgroundRun | None = None  # It is kept until a later run is complete too.
        self.watching: BackgroundWatch | None = None
        self.repaired: WrapperFile | None = None  # It awaits the user's review.
        self.open_error: str | None = None  # Why the site could not be opened.
        self.notice: str | None = None  # What the user should know about the latest action.
        self.side_effects: SideEffects | None = None  # Those of the latest change to the draft.
        self._site_pages: SitePages | None = None
        # The site that the fields were learned on. The file keeps it while saved pages are open.
        self._live_entry = self.saved.entry if self.saved and _is_live(self.saved.entry) else None
        self._in_file = Snapshot(self.draft, self.saved.entry if self.saved else entry)
        self._on_disk = Snapshot(self.draft, self.entry_to_save)

    @property
    def site(self) -> Site:
        return self.credentials.site_for(self.entry)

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
    def snapshot(self) -> Snapshot:
        return Snapshot(self.working, self.entry)

    @property
    def entry_to_save(self) -> Entry:
        return self._live_entry if self._live_entry and not _is_live(self.entry) else self.entry

    @property
    def is_saved(self) -> bool:
        return not self.draft.elements or self._in_file == (self.draft, self.entry_to_save)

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
        return Annotator(draft, self.kind, self.site_pages.outline(self.page), self.suggestion)

    def number(self, kind: Kind, page: Page) -> int:
        if (kind, page) not in self.pages:
            self.pages.append((kind, page))
        return self.pages.index((kind, page))

    async def begin(self) -> None:
        try:
            if self.entry.sources:
                await self.open(self.entry)
        except PageletError as error:
            self.open_error = str(error)

    async def close(self) -> None:
        await asyncio.gather(*(job.stop() for job in (self.running, self.watching) if job))
        if self._site_pages:
            await self._site_pages.close()
        self.scratch.close()

    async def open(
        self, entry: Entry, secrets: Mapping[str, str] | None = None, draft: Draft | None = None, *, as_is: bool = False
    ) -> None:
        """Opens an entry and keeps the fields. If its page cannot be fetched, the old page stays open.

        Until there are fields, a page that scripts build is opened in the browser, unless it is wanted `as_is`.
        """
        site_pages, previous = await SitePages.begin(self.credentials.site_for(entry, secrets)), self._site_pages
        if not (as_is or draft or self.draft.parts):
            site_pages, self.notice = await rendered_if_needed(site_pages)
        site = site_pages.session.site
        self.credentials.remember(site)
        if _is_live(self.entry):
            self._live_entry = self.entry if self.draft.elements else None
        self._site_pages, self.entry, self.open_error = site_pages, site.entry, None
        if draft:
            self.commit(draft)
        self.shown, self.suggestion = {None: site_pages.first}, Draft()
        if previous:
            await previous.close()
        if (pager := pager_of(self.draft.catalog().children)) and pager.selector:
            await site_pages.rechain(pager, site_pages.first)
        await self.show(None, site_pages.first)
        self.suggestion = await site_pages.discovered()

    async def follow(self, fanout: int, page: Page) -> None:
        self.site_pages.keep(fanout, [page])
        await self.show(fanout, page)

    async def show(self, kind: Kind, page: Page) -> None:
        await self.site_pages.fetch_details(self.draft, kind, [page])
        self.shown.pop(kind, None)
        self.shown[kind] = page

    async def render_details(self, renders: bool) -> None:
        """Fetches the displayed detail page and the others again, with the browser or without."""
        site_pages, kind = self.site_pages, self.kind
        cache, before = site_pages.page_cache, site_pages.page_cache.renders_details
        cache.renders_details = renders
        try:
            page = await site_pages.follow(self.page.url or "", self.page)
        except PageletError:
            cache.renders_details = before
            raise
        self.entry = structs.replace(self.entry, browser_details=renders)
        site_pages.pages = {None: site_pages.pages[None], kind: [page]}
        await site_pages.fetch_details(self.draft, None, [self.shown[None]])
        await self.show(kind, page)

    async def learn(self, update: DraftUpdate) -> None:
        """Relearns the updated part and commits the draft. If no rules fit, nothing changes."""
        draft, id = update
        kind = draft.kind(id)
        draft = await asyncio.to_thread(relearn, draft, id, self.site_pages.outlines(draft, kind))
        self.commit(draft)
        if any(isinstance(part.node, Fanout) and draft.kind(part.id) == kind for part in draft.parts):
            self.autosave()  # The site may hang.
            await self.site_pages.fetch_details(draft, kind, [self.shown.get(kind, self.page)])
        self.draft = edit_catalog.settle(draft, self.sample(draft))

    def sample(self, draft: Draft) -> list[Record]:
        return self.site_pages.sample(as_text(draft.catalog()))

    def commit(self, draft: Draft) -> None:
        self.side_effects = None
        self.past, self.future, self.draft = [*self.past[-MAX_UNDO_STEPS:], self.draft], [], draft

    def clear(self) -> None:
        self.commit(Draft())
        self._live_entry = None

    def step(self, back: bool) -> None:
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if source:
            self.side_effects = None
            target.append(self.draft)
            self.draft = source.pop()

    async def probed(self, seconds: float | None) -> WrapperFile | None:
        """What further requests show about the site, or None if that is not known within `seconds`."""
        if not self._needs_probe:
            return None
        task = self.site_pages.probe(self.working.catalog())
        await asyncio.wait([task], timeout=seconds)
        return task.result() if task.done() and not task.cancelled() else None

    @property
    def _needs_probe(self) -> bool:
        has_markers = self.saved and self.working == self._in_file.draft and self.saved.entry.signs != SiteMarkers()
        return self.is_open and bool(self.working.elements) and not has_markers

    def blueprint(self, probed: WrapperFile | None = None, profiled: bool = True) -> WrapperFile:
        """The fields and the entry that are on screen, as a wrapper. It needs no network."""
        if not self.working.elements:
            raise UsageError("There is no field yet. Click a value on the page and name it.")
        if self.saved and self.working == self._in_file.draft and probed is None:
            blueprint = self.saved
        else:
            blueprint = build_wrapper(self.working, self.site_pages, self.saved, probed, profiled)
        known = self.saved.entry if self.saved and self._in_file.entry == self.entry else self.entry
        hosts = {*known.hosts, *(() if blueprint is self.saved else blueprint.entry.hosts)}
        entry = structs.replace(self.entry, signs=(probed.entry if probed else known).signs, hosts=tuple(sorted(hosts)))
        return structs.replace(blueprint, entry=entry)

    def _blueprint_to_save(self, probed: WrapperFile | None, profiled: bool = True) -> WrapperFile:
        blueprint = self.blueprint(probed, profiled)
        entry = blueprint.entry if self.entry_to_save is self.entry else self.entry_to_save
        if self.saved and not _is_live(self.entry) and self._in_file.entry == self._live_entry:
            entry = self.saved.entry
        # Uploaded pages are deleted when the studio ends.
        sources = tuple(source for source in Site(entry, Settings()).stored_sources if not self.scratch.holds(source))
        return structs.replace(blueprint, entry=structs.replace(entry, sources=sources))

    async def save(self, path: Path) -> None:
        """Writes the file within `SAVE_SECONDS`. If the site is slower, what it shows is added when it answers."""
        before = self.snapshot
        probe = self.site_pages.probe(before.draft.catalog()) if self._needs_probe else None
        probed = await self.probed(SAVE_SECONDS)
        self._write(path, probed if self.snapshot == before else None)
        if probe and not probe.done():
            probe.add_done_callback(partial(self._save_late, path, before))

    def _save_late(self, path: Path, snapshot: Snapshot, probe: asyncio.Task[WrapperFile | None]) -> None:
        if probe.cancelled() or self.snapshot != snapshot or self.would_lose(path):
            return
        with suppress(PageletError):
            self._write(path, probe.result())

    def _write(self, path: Path, probed: WrapperFile | None) -> None:
        blueprint = self._blueprint_to_save(probed)
        Wrapper(blueprint).save(path)
        if not self.draft.parts:
            self.commit(self.suggestion)
        if self.draft_file.path and self.draft_file.path.resolve() == path.resolve():
            self.draft_file.release()
        self.draft_file.delete()
        self._note_saved(path, blueprint)

    def autosave(self, is_last: bool = False) -> None:
        """Writes unsaved work to the draft's file. Only the last write profiles new rules, since that is slow."""
        now = Snapshot(self.draft, self.entry_to_save)
        if not self.is_open or (now == self._on_disk and not (is_last and self.draft_file.path)):
            return
        self._on_disk = now
        try:
            if self.is_saved:
                self.draft_file.delete()
            else:
                self.draft_file.write(self._blueprint_to_save(None, is_last), Path(self.file_name))
        except (PageletError, OSError) as error:
            self.notice = f"This change is not on disk. Save the wrapper in another folder. {error}"

    async def load(self, path: Path) -> None:
        """Loads a wrapper file and opens the site's current pages. Undo restores the previous rules."""
        blueprint = storage.load(path)
        entry = blueprint.entry if blueprint.entry.sources else self.entry
        await self.open(entry, draft=Draft.of(blueprint.catalog))
        self._adopt(path, blueprint)

    async def accept(self, repaired: WrapperFile) -> Path:
        """Replaces the wrapper's file and the draft by a repair, whether or not the site then opens.

        Returns the path at which the old file is kept.
        """
        kept = Wrapper(repaired).save_over(self.wrapper_file)
        self.commit(Draft.of(repaired.catalog))
        self.entry = repaired.entry if repaired.entry.sources else self.entry
        self._adopt(self.wrapper_file, repaired)
        self.shown = {kind: page for kind, page in self.shown.items() if kind is None}
        await self.begin()
        return kept

    def _adopt(self, path: Path, blueprint: WrapperFile) -> None:
        """Notes that the draft is now this file's. Unsaved edits of the earlier draft stay on disk."""
        if kept := self.draft_file.release():
            self.notice = f"Your unsaved edits are kept in {kept}. Undo also brings them back."
        self._live_entry = None
        self._note_saved(path, blueprint)

    def _note_saved(self, path: Path, blueprint: WrapperFile) -> None:
        self.path, self.saved = path, blueprint
        self._in_file = self._on_disk = Snapshot(self.draft, self.entry_to_save)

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
        return any(map(self.scratch.holds, self.entry.sources))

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


def _is_live(entry: Entry) -> bool:
    return any(map(is_web, entry.sources))
