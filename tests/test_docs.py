"""Checks that the docs are complete, and runs each page's examples in order, in an empty folder, on the demo site.

The `python` blocks of a page share their names. The `$ ` lines of one `console` block share a shell, and each must
exit with 0. A command goes on past a line that ends in a backslash, and through a here-document.

Where a command's output is shown, the command must print just that, on standard output and error together. Dates with
a time, and durations, may differ. `…` stands for any text within a line, or on a line of its own for any lines.
"""

import ast
import inspect
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

import pagelet
from pagelet.cli import main
from pagelet.cli.commands.demo import USUAL_PORT
from pagelet.demo import DemoSite

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BENCHMARKS = ROOT / "docs" / "benchmarks.md"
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
            script = "".join(f"printf '\\2'\n{line}\n[ $? = 0 ]\nprintf '\\3'\n" for line, _ in commands_of(code))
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
    commands = [pair for language, code in BLOCK.findall(text) if language == "console" for pair in commands_of(code)]
    differences = [
        f"$ {command}\n--- {page.name} shows:{shown}--- It prints:\n{printed}"
        for (command, shown), printed in zip(commands, PRINTED.findall(done.stdout), strict=True)
        if shown.strip() and not matches(shown, printed)
    ]
    if differences:
        pytest.fail("\n".join(differences), pytrace=False)


@pytest.mark.parametrize("name", main.list_commands(click.Context(main)))
def test_each_command_is_in_the_manual_and_has_help_for_each_option(name):
    assert any(f"pagelet {name}" in page.read_text("utf-8") for page in PAGES[1:])
    command = main.get_command(click.Context(main), name)
    assert command.help
    assert [option.name for option in command.params if isinstance(option, click.Option) and not option.help] == []


def test_each_public_name_has_a_docstring_and_is_in_the_reference():
    listed = re.findall(r"^::: pagelet\.(\w+)$", (ROOT / "docs/reference/python.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == pagelet.__all__
    # `__doc__` will not do, since dataclasses and named tuples get one that is made up.
    definitions = {name: ast.parse(inspect.getsource(getattr(pagelet, name))).body[0] for name in listed}
    assert [name for name, definition in definitions.items() if not ast.get_docstring(definition)] == []


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_the_links_of_the_pages_outside_the_site_lead_somewhere(name):
    """MkDocs checks the links of the other pages."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", (ROOT / name).read_text("utf-8")):
        assert (ROOT / path).is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (ROOT / path).read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readmes_figures_are_on_the_benchmarks_page():
    number = re.compile(r"\d+(?:[.,]\d+)*×?")
    table = re.findall(r"^\|.*?\|(.*)", PAGES[0].read_text("utf-8").split("## Figures")[1].split("##")[0], re.MULTILINE)
    quoted = set(number.findall(" ".join(table)))
    assert quoted and quoted <= set(number.findall(BENCHMARKS.read_text("utf-8")))


@pytest.fixture(scope="module")
def runner():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "run.py")))


def test_the_benchmark_runner_rewrites_each_section_and_nothing_else(runner):
    page = BENCHMARKS.read_text("utf-8")
    for name in ["machine", *runner.SECTIONS]:
        page = runner.with_section(page, name, f"New {name}.")
    assert re.findall(r"^New (.*)\.$", page, re.MULTILINE) == re.findall(r"<!-- (\w.*) -->", page)
    assert "\n|" not in page
    assert re.findall("\n#+ .*", page) == re.findall("\n#+ .*", BENCHMARKS.read_text("utf-8"))


def test_one_run_of_the_scorer_gives_the_held_out_fifth_too(runner):
    lines = [f"site-{index:<29} f1 {index / 10:.3f}  seconds 1.000" for index in range(10)]
    lines.insert(3, "site-3: TimeoutError: over 60 s")
    lines += ["model-labelled, 10 sites: f1 0.450  seconds 1.000", "detail, 10 sites: f1 0.450  seconds 1.000"]
    scores = runner.scores("\n".join(lines), held_out=4)
    assert scores["all"] == scores["model"] == {"f1": 0.45, "seconds": 1, "sites": 10}
    assert scores["held out"] == {"f1": pytest.approx(0.65), "seconds": 1, "sites": 2}
