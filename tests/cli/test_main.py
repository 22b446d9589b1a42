import os
import subprocess
import sys

from click.testing import CliRunner
from msgspec.structs import replace
from support.results import cards, learned, listed, records

import pagelet
from pagelet.cli import main


def test_a_mistyped_command_names_the_nearest():
    result = CliRunner().invoke(main, ["extrct"])
    assert (result.exit_code, "Did you mean 'extract'?" in result.output) == (2, True)


def test_output_is_utf_8_in_any_locale(tmp_path):
    learned(listed(cards()), records()[0]).save(tmp_path / "cars.json")
    command = [sys.executable, "-m", "pagelet", "show", tmp_path / "cars.json"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "└─" in done.stdout.decode()


def test_show_names_the_page_that_gets_the_password(tmp_path):
    blueprint = learned(listed(cards()), records()[0]).blueprint
    entry = replace(blueprint.entry, login={"pw": "env:PAGELET_PW"}, login_url="http://elsewhere.test/in")
    pagelet.Wrapper(replace(blueprint, entry=entry)).save(tmp_path / "cars.json")
    assert (
        "Logs in at http://elsewhere.test/in" in CliRunner().invoke(main, ["show", str(tmp_path / "cars.json")]).output
    )
