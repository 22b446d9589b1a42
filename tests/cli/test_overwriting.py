"""A slip in a file's name costs no work."""

import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from pagelet import load
from pagelet.cli import main
from pagelet.demo import DemoSite

TITLE = "title='2002 Ford F350'"


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stderr


@pytest.fixture(scope="module")
def site():
    with DemoSite(count=12) as running:
        yield running


@pytest.fixture
def url(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAGELET_API_KEY", "s3cret")
    address = f"{site.url}/search?api_key=s3cret"
    run(f"learn {address} {TITLE} color=Red -o cars.json")
    run("extract cars.json -o monday.xml")
    run("watch cars.json")
    return address


@pytest.mark.parametrize(
    "line",
    [
        f"learn URL {TITLE} -o monday.xml",
        "sample URL -o cars.json",
        "content URL -o cars.json",
        "content URL --save-templates cars.json",
        "diff monday.xml monday.xml --format jsonl -o cars.json",
        "history --export -o cars.json",
        "history --wrapper -o monday.xml",
        "watch cars.json --feed monday.xml",
    ],
)
def test_a_file_of_another_kind_is_not_replaced(url, line):
    before = {name: Path(name).read_bytes() for name in ("cars.json", "monday.xml")}
    assert "would be lost" in run(line.replace("URL", url), 2)
    assert before == {name: Path(name).read_bytes() for name in before}


def test_a_forgotten_update_keeps_the_earlier_wrapper(url):
    before = Path("cars.json").read_bytes()
    assert "cars.old.json" in run(f"learn {url} {TITLE} seller='Harbor Auto' -o cars.json")
    assert Path("cars.old.json").read_bytes() == before


def test_the_same_command_with_one_more_field_leaves_no_copy(url):
    run(f"learn {url} {TITLE} color=Red seller='Harbor Auto' -o cars.json")
    assert not Path("cars.old.json").exists()


def test_a_wrapper_is_no_page_to_learn_from(url):
    assert "--update -o cars.json" in run(f"learn cars.json {url} {TITLE} -o new.json", 2)


def test_a_stored_wrapper_leaves_the_file_its_own_address(url):
    assert "cars.old.json" in run("history --wrapper -o cars.json")
    assert load("cars.json").blueprint.entry.sources == (url.replace("s3cret", "env:PAGELET_API_KEY"),)
