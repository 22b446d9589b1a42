"""Actions that get to the results: opening a URL or saved pages, logging in and submitting the search form."""

import re
from pathlib import Path

from msgspec import structs

from pagelet import Settings
from pagelet.api.session import with_data_request
from pagelet.api.site import Site
from pagelet.errors import UsageError
from pagelet.page.forms.fill import find
from pagelet.page.forms.form import form_controls
from pagelet.page.urls import is_web
from pagelet.studio.actions.base import Action
from pagelet.studio.draft import Draft
from pagelet.studio.edit_catalog import chosen_options
from pagelet.studio.files import names_a_wrapper, typed_path
from pagelet.studio.selection_to_mark import Selection, mark_at
from pagelet.studio.session import StudioSession
from pagelet.wrapper.entry import FROM_ENVIRONMENT, Entry, names_a_user, stored_login
from pagelet.wrapper.secret_references import REFERENCE

_SCHEMELESS_URL = re.compile(r"(?i)(?:(localhost|[\d.]+)|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?].*)?")
MAX_EXAMPLES = 2
_CHOICES = ("checkbox", "radio", "select")
_FILE_NAME = re.compile(r"(?i)[^/]*\.(?:x?html?|warc|gz|json)")


class ViewAction(Action):
    async def apply(self, session: StudioSession) -> None:
        """Changes nothing, so that the response is the current view."""


class OpenAction(Action):
    source: str
    browser: bool | None = None  # None keeps what the site had.

    async def apply(self, session: StudioSession) -> None:
        source = _with_scheme(self.source.strip())
        if names_a_wrapper(source):
            return await session.load(typed_path(source))
        source = source if "://" in source else str(typed_path(source))
        entry = _entry_for(session, source)
        return await session.open(entry if self.browser is None else structs.replace(entry, browser=self.browser))


class UploadAction(Action):
    files: dict[str, bytes]  # By their paths inside the chosen folder.

    async def apply(self, session: StudioSession) -> None:
        await session.open(Entry(sources=session.scratch.upload(self.files)))


class GoAction(Action):
    """Makes a link's target the start page."""

    uses_offsets = True
    spot: Selection

    async def apply(self, session: StudioSession) -> None:
        url = mark_at(session.site_pages.outline(session.page), self.spot).text
        # A page must not lead to a local file or a private address, so its link is first followed as a crawl would.
        page = await session.site_pages.follow(url, session.page)
        url = page.url or url
        if not set(REFERENCE.findall(url)) <= set(session.site.mask.sent if _is_same_site(session, url) else ()):
            raise UsageError("That link names one of your secrets. If you trust it, enter its address yourself.")
        await session.open(_entry_for(session, url))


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
        controls = form_controls(session.page.parse())
        # A ticked box or a chosen option is no secret.
        typed = [name for name in values if not any(control.kind in _CHOICES for control in find(controls, name))]
        # The login begins at the start page, unless that only redirected here.
        login_url = None if session.page.redirected_from and not entry.fill else entry.sources[0]
        if not entry.login and set(typed) == set(self.passwords):  # The form before this one asked for the user.
            first = {name: value for name, value in entry.fill.items() if isinstance(value, str)}
            values, typed, entry = first | values, [*first, *typed], structs.replace(entry, fill={})
        hidden = [*self.passwords, *(name for name in typed if not names_a_user(name))]
        kept = {name: stored_login(name, None) for name in hidden}
        secrets = {reference.removeprefix(FROM_ENVIRONMENT): values.get(name, "") for name, reference in kept.items()}
        return await session.open(structs.replace(entry, login=values | kept, login_url=login_url), secrets)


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
        if session.kind is None:
            await session.open(structs.replace(session.entry, browser=self.run), as_is=True)
        else:
            await session.render_details(self.run)


class RequestAction(Action):
    """Learns the fields again from the request that the page's script gets them with, so that runs need no browser."""

    async def apply(self, session: StudioSession) -> None:
        draft = session.working
        if not (records := session.sample(draft)[:MAX_EXAMPLES]):
            raise UsageError("There is no record yet. Click a value on the page and name it.")
        found = await with_data_request(session.site, records, chosen_options(draft))
        if found is None:
            raise UsageError("No plain request gives what the page shows, so each run starts Chromium.")
        await session.open(found.entry, draft=Draft.of(found.catalog))
        session.past = []  # The earlier rules do not fit the request's answer.
        kept = session.draft_file.release()
        session.notice = "The fields are now read from the site's data request, so runs need no browser." + (
            f" The rules for the page are kept in {kept}." if kept else ""
        )


class ClearAction(Action):
    async def apply(self, session: StudioSession) -> None:
        session.clear()


def _entry_for(session: StudioSession, source: str) -> Entry:
    """The entry for a new source. The login and the use of a browser are kept only on the same site."""
    entry = session.entry if _is_same_site(session, source) or not session.entry.sources else Entry()
    return Site.of(source, {}, entry).entry


def _is_same_site(session: StudioSession, source: str) -> bool:
    return bool(Site(Entry(sources=(source,)), Settings()).hosts & session.site.hosts)


def _with_scheme(source: str) -> str:
    """Adds the scheme to a URL that was typed without one."""
    if source in ("", "-"):
        raise UsageError("Enter the address of a search, or the path of a saved page.")
    bare = _SCHEMELESS_URL.fullmatch(source)
    if not bare or _FILE_NAME.fullmatch(source) or Path(source.partition("/")[0][:200]).exists():
        return source
    return f"{'http' if bare[1] else 'https'}://{source}"
