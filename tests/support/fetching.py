"""Fetches single pages through a session, from servers with scripted replies."""

from pagelet.page import Request
from pagelet.web import Session, Settings, run_sync
from pagelet.wrapper.entry import Entry


def fetch(*urls, **settings):
    """The last of these pages, in a visit that starts at the first."""

    async def session():
        async with Session(Entry(sources=urls[:1]), Settings(**settings)) as session:
            return [await session.fetch(Request(url)) for url in urls][-1]

    return run_sync(session())


def in_turn(*replies):
    """Each reply once, and the last from then on."""
    left = list(replies)
    return lambda ask: None if ask.path == "/robots.txt" else left.pop(0) if left[1:] else left[0]
