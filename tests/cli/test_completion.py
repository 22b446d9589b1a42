import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete

from pagelet.cli import main


def offered(line):
    *words, typed = line.split(" ")
    return ShellComplete(main, {}, "pagelet", "_PAGELET_COMPLETE").get_completions(words, typed)


@pytest.mark.parametrize(
    ("line", "words"),
    [("ex", ["explain", "extract"]), ("extract --da", ["--dask"]), ("extract --format x", ["xml", "xlsx"])],
)
def test_commands_options_and_formats_complete(line, words):
    assert [item.value for item in offered(line)] == words


@pytest.mark.parametrize("line", ["extract ca", "extract cars.json sa", "learn sa", "diff a b -o ch"])
def test_the_shell_is_told_to_complete_file_names(line):
    assert [item.type for item in offered(line)] == ["file"]


def test_completing_a_command_loads_no_large_library():
    program = "import sys, pagelet.cli as c; [c.main.get_command(None, n) for n in c.main.list_commands(None)]"
    done = subprocess.run([sys.executable, "-c", f"{program}; print(*sys.modules)"], capture_output=True, text=True)
    loaded = set(done.stdout.split())
    assert "pagelet.cli.commands.extract" in loaded
    assert not loaded & {"aiohttp", "lxml", "msgspec", "rich", "turbohtml"}
