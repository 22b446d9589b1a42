"""`pagelet demo`."""

import shlex
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import click

from pagelet.cli import main, options
from pagelet.cli.terminal import say

USUAL_PORT = 8765
_EXAMPLE = ("title=2002 Ford F350", "price=$36,999", "color=Red", "seller=Harbor Auto", "vin=1FTWW33F62")


@click.command()
@options.flag("--serve", "Only start the site, and leave it up.")
@options.text(
    "--port", "N", f"The port.  [default: {USUAL_PORT} with --serve, else a free one]", type=click.IntRange(0, 65535)
)
def demo(serve: bool, port: int | None) -> None:
    """Try pagelet on a bundled used-car site.

    It learns the site from one car, extracts every car, and tells what changed a day later. It leaves no file behind.
    """
    from pagelet.demo import DemoSite

    if port is None:
        port = USUAL_PORT if serve else 0
    with DemoSite(port) as site:
        if serve:
            say(f"The demo site is at {site.url}. Stop it with Ctrl-C.")
            with suppress(KeyboardInterrupt):
                Event().wait()
            return
        with TemporaryDirectory() as folder, chdir(folder):
            _explain("Show it one car. The VIN is only on the car's own page, and pagelet finds that out.")
            _run("learn", f"{site.url}/search?q=ford", *_EXAMPLE, "--id", "vin", "-o", "cars.json", "--no-ask")
            _explain("Get every car, from every result page and behind every link.")
            _run("extract", "cars.json", "-o", "monday.xml")
            _show_first_record(Path("monday.xml"))
            site.next_day()
            _explain("A day later, the dealer has bought, sold and cut prices. What changed?")
            _run("extract", "cars.json", "-o", "tuesday.xml", "--quiet")
            _run("diff", "monday.xml", "tuesday.xml")
    say("\nTo type these commands yourself, start the site with: pagelet demo --serve")


def _explain(text: str) -> None:
    say(f"\n# {text}", "cyan")


def _run(*arguments: str) -> None:
    say(f"$ pagelet {' '.join(map(_as_typed, arguments))}", "yellow")
    main(arguments, standalone_mode=False)


def _as_typed(argument: str) -> str:
    if argument not in _EXAMPLE:
        return shlex.quote(argument)
    field, value = argument.split("=")
    return f"{field}={shlex.quote(value)}"


def _show_first_record(path: Path) -> None:
    text = path.read_text("utf-8")
    start, end = text.index("<record "), text.index("</record>")
    say(f"\nThe first record of {path}:")
    click.echo(f"  {text[start:end]}</record>")
