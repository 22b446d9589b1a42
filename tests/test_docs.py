"""Runs the examples of each page of the docs: in order, in one empty folder, against the demo site.

The `python` blocks of a page share their names. The `$ ` lines of one `console` block share a shell, and each must
exit with 0. A command goes on past a line that ends in a backslash, and through a here-document.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pagelet.cli.commands.demo import USUAL_PORT
from pagelet.demo import DemoSite

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*<<'?(\w+)'?.*\n(?:.*\n)*?\2$|(?:.*\\\n)*.*)", re.MULTILINE)


def program_of(text):
    """The page as one Python program with the page's own line numbers, so that a traceback points into the page."""
    program = ""
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n"))
        if language == "python":
            program += code
        elif language == "console":
            script = "\n".join(command[1] for command in COMMAND.finditer(code))
            program += f"__import__('subprocess').check_call(['bash', '-exo', 'pipefail', '-c', {script!r}])\n"
    return program


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with DemoSite() as site:
        text = page.read_text("utf-8").replace(f"127.0.0.1:{USUAL_PORT}", f"127.0.0.1:{site.port}")
        done = subprocess.run(
            [sys.executable, "-u", "-c", program_of(text)],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
    assert done.returncode == 0, f"{page.name} ends with:\n{done.stdout[-4000:]}"
