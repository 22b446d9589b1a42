"""`pagelet show`."""

import click


@click.command()
@click.argument("wrapper", type=click.Path(dir_okay=False))
def show(wrapper: str) -> None:
    """Show a wrapper's tree and its rules."""
    from pagelet.cli.run_summary import plain
    from pagelet.cli.wrapper_output import console, show_tree
    from pagelet.wrapper.storage import load

    blueprint, screen = load(wrapper), console(stderr=False)
    entry = blueprint.entry
    entry_to_store = {
        "Starts at": ", ".join(entry.sources),
        "Logs in at": entry.login_url,
        "Logs in with": ", ".join(f"{name}={value}" for name, value in entry.login.items()),
        "Fills in": ", ".join(f"{name}={value}" for name, value in entry.fill.items()),
        "Also goes to": ", ".join(entry.hosts),
        "Runs scripts": "in Chromium" * entry.browser,
    }
    for heading, text in entry_to_store.items():
        if text:
            screen.print(plain(f"{heading} {text}"), soft_wrap=True)
    screen.print()
    show_tree(screen, blueprint.catalog)
