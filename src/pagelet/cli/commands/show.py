"""`pagelet show`."""

import click

import pagelet


@click.command()
@click.argument("wrapper", type=click.Path(dir_okay=False))
def show(wrapper: str) -> None:
    """Show a wrapper's tree and its rules."""
    from pagelet.cli.progress_and_summary import plain
    from pagelet.cli.wrapper_output import console, show_tree

    blueprint, screen = pagelet.load(wrapper).blueprint, console(stderr=False)
    entry = blueprint.entry
    descriptions = {
        "Starts at": ", ".join(entry.sources),
        "Logs in at": entry.login_url,
        "Logs in with": ", ".join(f"{name}={value}" for name, value in entry.login.items()),
        "Fills in": ", ".join(f"{name}={value}" for name, value in entry.fill.items()),
        "Also goes to": ", ".join(entry.hosts),
        "Runs scripts": "in Chromium" * entry.browser,
    }
    for heading, text in descriptions.items():
        if text:
            screen.print(plain(f"{heading} {text}"), soft_wrap=True)
    screen.print()
    show_tree(screen, blueprint.catalog)
