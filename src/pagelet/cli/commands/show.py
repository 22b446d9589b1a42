"""`pagelet show`."""

from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.terminal import echo
from pagelet.cli.wrapper_output import show_tree

if TYPE_CHECKING:
    from pagelet.wrapper.entry import EntryRequest


@click.command()
@click.argument("wrapper", type=options.FILE)
def show(wrapper: str) -> None:
    """Show a wrapper's tree and its rules."""

    blueprint = pagelet.load(wrapper).blueprint
    entry = blueprint.entry
    descriptions = {
        "Starts at": ", ".join(entry.sources),
        "Logs in at": entry.login_url,
        "Logs in with": ", ".join(f"{name}={value}" for name, value in entry.login.items()),
        "Fills in": ", ".join(f"{name}={value}" for name, value in entry.fill.items()),
        "Also goes to": ", ".join(entry.hosts),
        "Requests": entry.request and _described(entry.request),
        "Requests details by": entry.request and entry.request.detail and _described(entry.request.detail),
        "Runs scripts": "in Chromium" * entry.browser,
        "Clicks in each record": entry.click and (entry.click.label or entry.click.selector),
    }
    for heading, text in descriptions.items():
        if text:
            echo(f"{heading} {text}")
    echo()
    show_tree(blueprint.catalog)


def _described(request: "EntryRequest") -> str:
    lines = [
        f"{request.method} {request.url or 'the source'}",
        *(f"{name}: {value}" for name, value in request.headers.items()),
        *filter(None, [request.body]),
        *(f"{name} goes into {parameter or 'the path'}" for name, parameter in request.parameters.items()),
    ]
    for name, token in request.tokens.items():
        place = f"the cookie {token.cookie}" if token.cookie else f"{token.before}…{token.after}"
        lines.append(f"{name} is read from {place} at {token.url or 'the source'}")
    return "\n  ".join(lines)
