"""An output must not take an input's place."""

from collections.abc import Iterable
from pathlib import Path

import click


def refuse_to_overwrite(output: str | Path | None, inputs: Iterable[str | Path | None]) -> None:
    if output and any(one and Path(one).resolve() == Path(output).resolve() for one in inputs):
        raise click.UsageError(f"{output} is also an input, and would be lost. Choose another file to write.")
