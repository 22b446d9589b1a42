"""Finds the searches that the Watch screen lists, and what each one runs."""

from contextlib import AbstractContextManager, nullcontext

from pagelet.api.stored_searches import Search, search_of_file, stored_search, with_settings
from pagelet.errors import UsageError
from pagelet.repository import Repository, SavedSearch
from pagelet.studio.session import StudioSession


def opened(session: StudioSession) -> AbstractContextManager[Repository | None]:
    """The repository, if it exists yet."""
    return session.history() if session.repository.exists() else nullcontext()


def search_names(session: StudioSession, repository: Repository | None) -> list[str]:
    """Every stored search. The open wrapper's own comes first, even if it has no run yet."""
    own = [search_of_file(repository, session.path).name] if session.path else []
    return list(dict.fromkeys([*own, *_stored(repository)]))


def search_named(session: StudioSession, repository: Repository | None, name: str | None) -> Search:
    """The search as it would run now, with only its own site's headers and secrets. None is the first."""
    name, saved = name or next(iter(search_names(session, repository)), None), _stored(repository)
    if repository and name in saved:
        search = stored_search(repository, name)
    elif (search := search_of_file(repository, session.wrapper_file)).name != name:
        raise UsageError(f"There is no search {name!r}. Reload the studio.")
    return with_settings(search, saved.get(search.name), session.credentials.site_for(search.blueprint.entry).settings)


def is_of_open_wrapper(session: StudioSession, search: Search) -> bool:
    return bool(search.path and session.path and search.path.resolve() == session.path.resolve())


def _stored(repository: Repository | None) -> dict[str, SavedSearch]:
    return {search.name: search for search in repository.searches()} if repository else {}
