"""`pagelet studio`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.terminal import say

if TYPE_CHECKING:
    from pagelet.studio import StudioSession


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, metavar="[WRAPPER] [SOURCE]...")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on 127.0.0.1.  [default: any free port]",
)
@click.option("--no-open", is_flag=True, help="Print the URL and open no browser.")
@options.repository
@fetch_options
def studio(sources: tuple[str, ...], port: int, no_open: bool, repository: Path, site_options: FetchOptions) -> None:
    """Make a wrapper by clicking on values, in your browser.

    Begin with nothing, with a SOURCE (a URL, a URL list, saved pages or an archive), or with a WRAPPER to edit and
    watch. The studio's address goes to standard output. Ctrl-C ends it. Unsaved work is always kept in a file.
    """
    import asyncio

    from pagelet.api.site import Site
    from pagelet.studio import StudioSession, names_a_wrapper

    path = Path(sources[0]) if sources and names_a_wrapper(sources[0]) else None
    stored = pagelet.load(path).blueprint.entry if path else None
    site = Site.of(sources[1:] if path else sources, site_options, stored)
    asyncio.run(_serve(StudioSession(site.entry, site.settings, path, repository), port, not no_open))


async def _serve(session: StudioSession, port: int, opens: bool) -> None:
    import asyncio
    import signal
    import webbrowser
    from threading import Thread

    from pagelet.studio import serving

    ended, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in signal.Signals:
        # A closed terminal sends SIGHUP, which `nohup` ignores and Windows lacks.
        is_hangup = number.name == "SIGHUP" and signal.getsignal(number) != signal.SIG_IGN
        if is_hangup or number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(ended.set))
    async with serving(session, port) as url:
        click.echo(url)
        say("The studio is at this address until you press Ctrl-C.")
        if opens:  # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        await ended.wait()
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if kept := session.draft_file.path:
        say(f"Your unsaved work is in {kept}. To go on with it: pagelet studio {kept}")
