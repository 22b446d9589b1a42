"""`content` and `sample`, as they are typed."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.database import Database
from support.loopback import serving
from support.templated import generate

from pagelet import Page
from pagelet.cli import main

SITE = generate(0, 2)


@pytest.fixture(autouse=True)
def _saved_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pages").mkdir()
    for number, made in enumerate(SITE):
        Path(f"pages/{number}.html").write_bytes(made.page.body)


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_several_pages_each_get_a_heading_with_their_template():
    result = run("content pages")
    assert "/pages/0.html (template 1) <==\n" + "\n".join(SITE[0].own) + "\n\n==> " in result.stdout
    assert "10 pages with 2 templates" in result.stderr


def test_saved_templates_clean_a_single_page():
    run("content pages --save-templates t.json -o all.jsonl")
    records = [json.loads(line) for line in Path("all.jsonl").read_text().splitlines()]
    assert [record["text"].split("\n") for record in records] == [made.own for made in SITE]
    run("content pages/3.html --templates t.json -o one.md")
    assert Path("one.md").read_text() == "# " + "\n\n".join(SITE[3].own) + "\n" == records[3]["markdown"] + "\n"


def test_the_html_view_keeps_each_page_in_a_sandbox():
    Path("pages/0.html").write_text('<p onclick="x()">"></iframe><script>x()</script><h6>Loose')
    view = Page(run("content pages --format html").stdout).parse()
    assert [frame.attr("sandbox") for frame in view.select("iframe")] == [""] * 10
    assert not view.select("script, h6, [onclick]")


def test_a_page_that_fails_makes_the_run_partial_and_all_failing_is_an_error():
    with serving(Database()) as site:
        result = run(f"content {site.url}/doc/1 {site.url}/gone {site.url}/doc/2", 3)
        assert result.stdout.count("==>") == 2
        assert f"{site.url}/gone" in result.stderr
        Path("out.txt").write_text("earlier")
        assert "404" in run(f"content {site.url}/gone -o out.txt", 1).stderr
        assert Path("out.txt").read_text() == "earlier"


@pytest.mark.parametrize(
    "line",
    [
        "content pages/1.html -o pages/1.html",
        "content pages -o pages/1.html",
        "content pages --save-templates pages/1.html",
    ],
)
def test_no_output_replaces_a_page(line):
    assert "would be lost" in run(line, 2).stderr
    assert Path("pages/1.html").read_bytes() == SITE[1].page.body


def test_summaries_are_written_shown_ranked_and_categorised():
    for name, topic in {"cars": "engine wheel time", "plants": "leaf root time"}.items():
        with serving(Database(topic=topic)) as site:
            assert "in 12 documents" in run(f"sample {site.url} --documents 12 -o {name}.json").stderr
    assert json.loads(Path("cars.json").read_text())["terms"]["engine"]["documents"] == 12
    assert run("sample plants.json --top 1").stdout.splitlines()[-1].split()[:2] == ["leaf", "12"]
    ranking = run("sample cars.json plants.json --rank 'a leaf'").stdout.splitlines()
    assert [line.split()[1] for line in ranking] == ["plants.json", "cars.json"]
    Path("botany.txt").write_text("A leaf and a root.", "utf-16")
    lines = run("sample cars.json plants.json --category vehicles=engine --category botany=@botany.txt").stdout
    assert [line.split()[:2] for line in lines.splitlines()] == [["cars.json", "vehicles"], ["plants.json", "botany"]]


def test_a_partial_sample_is_written_and_says_so():
    database = Database()
    with serving(lambda ask: None if ask.path == "/doc/2" else database(ask)) as site:
        summary = json.loads(run(f"sample {site.url} --term time --documents 5", 3).stdout)
    assert (summary["documents"], len(summary["partial"])) == (5, 1)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("sample pages/1.html", 1, "does not hold a summary"),
        ("sample example.test -o s.json", 2, "needs a URL"),
        ("sample http://site.test --rank x", 2, "one URL at a time"),
        ("content pages --templates t.json --method paper", 2, "as they were saved"),
    ],
)
def test_misuse_is_explained(line, code, message):
    assert message in run(line, code).stderr
