"""Actions that get to the results: opening a URL or saved pages, logging in and submitting the search form."""

import re
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from msgspec import structs

from pagelet.api.site import Site
from pagelet.errors import UsageError
from pagelet.page.urls import is_web
from pagelet.studio.actions.base import Action
from pagelet.studio.draft import Draft
from pagelet.studio.selection_to_mark import Selection, mark_at
from pagelet.studio.session import StudioSession
from pagelet.wrapper.entry import FROM_ENVIRONMENT, Entry, names_a_user, stored_login

_SCHEMELESS_URL = re.compile(r"(?i)(?:(localhost|[\d.]+)|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?].*)?")
_FILE_NAME = re.compile(r"(?i)[^/]*\.(?:x?html?|warc|gz|json)")


class ViewAction(Action):
    async def apply(self, session: StudioSession) -> None:
        """Changes nothing, so that the response is the current view."""


class OpenAction(Action):
    source: str
    browser: bool = False

    async def apply(self, session: StudioSession) -> None:
        source = _with_scheme(self.source.strip())
        if not is_web(source) and source.lower().endswith(".json"):
            return await session.load(Path(source).expanduser())
        return await session.open(structs.replace(_entry_for(session, source), browser=self.browser))


class UploadAction(Action):
    files: dict[str, bytes]  # By their paths inside the chosen folder.

    async def apply(self, session: StudioSession) -> None:
        folder = Path(mkdtemp(dir=session.scratch.name))
        for name, body in self.files.items():
            inside = PurePosixPath(name.replace("\\", "/"))
            if inside.is_absolute() or ".." in inside.parts or not inside.name or re.search("[\0:]", name):
                raise UsageError(f"{name!r} cannot name a saved page. Rename the file.")
            (folder / inside).parent.mkdir(parents=True, exist_ok=True)
            (folder / inside).write_bytes(body)
        archives = sorted(str(path) for path in folder.glob("*.warc*"))
        await session.open(Entry(sources=tuple(archives or [str(folder)])))


class GoAction(Action):
    """Makes a link's target the start page."""

    uses_offsets = True
    spot: Selection

    async def apply(self, session: StudioSession) -> None:
        url = mark_at(session.site_pages.outline(session.page), self.spot).text
        # A page must not lead to a local file or a private address, so its link is first followed as a crawl would.
        page = await session.site_pages.follow(url, session.page)
        await session.open(_entry_for(session, page.url or url))


class SubmitAction(Action):
    """Submits a form that the user filled in. A form with `passwords` is the login."""

    values: dict[str, str | tuple[str, ...]]
    passwords: tuple[str, ...] = ()

    async def apply(self, session: StudioSession) -> None:
        entry = session.entry
        if not is_web(session.page.url or "") or session.kind is not None:
            raise UsageError("Forms work on a site's first pages only, not on saved pages or detail pages.")
        if not self.passwords:
            return await session.open(structs.replace(entry, fill=entry.fill | self.values))
        values = {name: value for name, value in self.values.items() if isinstance(value, str)}
        if not entry.login and set(values) == set(self.passwords):  # The form before this one asked for the user.
            values = {name: value for name, value in entry.fill.items() if isinstance(value, str)} | values
            entry = structs.replace(entry, fill={})
        hidden = [*self.passwords, *(name for name in values if not names_a_user(name))]
        kept = {name: stored_login(name, None) for name in hidden}
        secrets = {reference.removeprefix(FROM_ENVIRONMENT): values.get(name, "") for name, reference in kept.items()}
        login_url = session.page.url if session.page.url in entry.sources else None
        entry = structs.replace(entry, login=values | kept, login_url=login_url)
        return await session.open(entry, session.with_secrets(secrets))


class UnfillAction(Action):
    """Stops filling in one control of the search form. With no name, forgets the login."""

    name: str | None = None

    async def apply(self, session: StudioSession) -> None:
        fill = {name: value for name, value in session.entry.fill.items() if name != self.name}
        entry = structs.replace(session.entry, fill=fill)
        await session.open(entry if self.name else structs.replace(entry, login={}, login_url=None))


class ShowAction(Action):
    page: int

    async def apply(self, session: StudioSession) -> None:
        if self.page not in range(len(session.pages)):
            raise UsageError("There is no such page. Reload the studio.")
        await session.show(*session.pages[self.page])


class ScriptsAction(Action):
    """Sets whether pages of the displayed type are fetched with a browser."""

    run: bool

    async def apply(self, session: StudioSession) -> None:
        kind, url = session.kind, session.page.url or ""
        if kind is None:
            return await session.open(structs.replace(session.entry, browser=self.run))
        await session.open(structs.replace(session.entry, browser_details=self.run))
        page = await session.site_pages.follow(url, session.page)
        session.site_pages.keep(kind, [page])
        return await session.show(kind, page)


class ClearAction(Action):
    async def apply(self, session: StudioSession) -> None:
        session.commit(Draft())


def _entry_for(session: StudioSession, source: str) -> Entry:
    """The entry for a new source. The login and form values are kept only on the same site."""
    is_same_site = bool(Site.of(source, {}).hosts & session.site.hosts)
    entry = session.entry if is_same_site or not session.entry.sources else Entry(browser=session.entry.browser)
    return Site.of(source, {}, entry).entry


def _with_scheme(source: str) -> str:
    """Adds the scheme to a URL that was typed without one."""
    if source in ("", "-"):
        raise UsageError("Enter the address of a search, or the path of a saved page.")
    bare = _SCHEMELESS_URL.fullmatch(source)
    if not bare or _FILE_NAME.fullmatch(source) or Path(source.partition("/")[0][:200]).exists():
        return source
    return f"{'http' if bare[1] else 'https'}://{source}"
