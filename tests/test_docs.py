"""Runs the examples of each page of the docs: in order, in one empty folder, against the demo site.

The `python` blocks of a page share their names. The `$ ` lines of one `console` block share a shell, and each must
exit with 0. A command goes on past a line that ends in a backslash, and through a here-document.

Where a command's output is shown, the command must print just that, on standard output and error together. Dates with
a time, and durations, may differ. `…` stands for any text within a line, or on a line of its own for any lines.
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
# The program prints a command's output between ASCII's "start of text" and "end of text".
PRINTED = re.compile("\x02(.*?)\x03", re.DOTALL)
TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d|(?<= in )[\d.]+ s\b")


def commands_of(code):
    """Each command of a console block, with the output that is shown for it."""
    commands = list(COMMAND.finditer(code))
    ends = [command.start() for command in commands[1:]] + [len(code)]
    return [(command[1], code[command.end() : end]) for command, end in zip(commands, ends, strict=False)]


def program_of(text):
    """The page as one Python program with the page's own line numbers, so that a traceback points into the page."""
    program = ""
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n"))
        if language == "python":
            program += code
        elif language == "console":
            # `bash -e` ignores the status of `! command` and `a && b`, so the status is tested after each command.
            script = "".join(f"printf '\\2'\n{one}\n[ $? = 0 ]\nprintf '\\3'\n" for one, _ in commands_of(code))
            program += f"__import__('subprocess').check_call(['bash', '-eo', 'pipefail', '-c', {script!r}])\n"
    return program


def normalized(output):
    output = re.sub("─{4,}", "────", TIME.sub("TIME", output))  # A table with URLs is as wide as the port is long.
    return "".join(f"{line.rstrip()}\n" for line in output.strip("\n").splitlines())


def matches(shown, printed):
    lines = normalized(shown).splitlines(keepends=True)
    parts = (r"(?:.*\n)*" if line.strip() == "…" else ".*".join(map(re.escape, line.split("…"))) for line in lines)
    return bool(re.fullmatch("".join(parts), normalized(printed)))


@pytest.mark.parametrize(
    ("shown", "printed", "same"),
    [
        ("57 records in 0.1 s", "57 records in 12 s  \n", True),
        ("57 records in 0.1 s", "56 records in 0.1 s", False),
        ("2027-01-02 06:00  run 1", "2031-11-30 23:59  run 1", True),
        ("a\n…\nd", "a\nb\nc\nd", True),
        ("a …", "a b c", True),
        ("a …", "a b\nc", False),
        ("a", "a\nb", False),
    ],
)
def test_only_times_and_ellipses_may_differ(shown, printed, same):
    assert matches(shown, printed) == same


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with DemoSite() as site:
        text = page.read_text("utf-8").replace(f"127.0.0.1:{USUAL_PORT}", f"127.0.0.1:{site.port}")
        done = subprocess.run(
            [sys.executable, "-u", "-c", program_of(text)],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1", "COLUMNS": "120"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
    assert done.returncode == 0, f"{page.name} ends with:\n{done.stdout[-4000:]}"
    commands = [one for language, code in BLOCK.findall(text) if language == "console" for one in commands_of(code)]
    differences = [
        f"$ {command}\n--- {page.name} shows:{shown}--- It prints:\n{printed}"
        for (command, shown), printed in zip(commands, PRINTED.findall(done.stdout), strict=True)
        if shown.strip() and not matches(shown, printed)
    ]
    if differences:
        pytest.fail("\n".join(differences), pytrace=False)
