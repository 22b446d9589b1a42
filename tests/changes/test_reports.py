import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import html

from pagelet.cli import main

NOTES = "One careful owner, who had it serviced every year by the main dealer in town and kept it in a garage. {} dent."
OLD = [
    {"title": "Alder Comet", "price": "$900", "notes": NOTES.format("A small"), "_Id": "A1"},
    {"title": "Borel Haze", "price": "$700", "_Id": "B2"},
]
NEW = [
    {"title": "Alder Comet", "price": "$850", "notes": NOTES.format("No"), "_Id": "A1"},
    {"title": "<script>\x1b[2JCorvo", "link": "javascript:go()", "_Id": "C3"},
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    for name, records in {"old": OLD, "new": NEW, "partial": [*NEW, {"_partial": ["page 2 was refused"]}]}.items():
        Path(f"{name}.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))


def diff(options="", new="new.jsonl", code=0, **environment):
    result = CliRunner().invoke(main, ["diff", "old.jsonl", new, *options.split()], env=environment, color=True)
    assert result.exit_code == code, result.output
    return result


def test_the_terminal_view_shows_each_change_and_nothing_that_a_terminal_acts_on():
    assert diff().stdout.splitlines() == [
        "~ Alder Comet  A1",
        "    price: $900 → $850",
        "    notes:",
        "        … and kept it in a garage. A small dent.",
        "      → … and kept it in a garage. No dent.",
        "+ <script> [2JCorvo  C3",
        "    link: javascript:go()",
        "- Borel Haze  B2",
        "",
        "1 new, 1 changed, 1 gone",
    ]
    assert "\x1b[1;32m$850" in diff(FORCE_COLOR="1", NO_COLOR="").stdout


def test_the_html_report_marks_changed_words_and_loads_and_runs_nothing():
    diff("-o report.html")
    page = html.parse("report.html")
    assert page.xpath("//del/text() | //ins/text()") == ["$900", "$850", "A small", "No"]
    assert page.xpath("//script | //link | //*[@src] | //a") == []


def test_json_lines_have_a_change_each_and_say_that_a_run_was_partial():
    result = diff("--format jsonl", "partial.jsonl")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["change"], line["old"], line["new"], line["partial"]) for line in lines] == [
        ("update", OLD[0], NEW[0], True),
        ("insert", None, NEW[1], True),
    ]
    assert "page 2 was refused" in result.stderr


def test_the_exit_code_tells_of_changes_only_when_asked():
    diff("--exit-code", code=1)
    diff("--exit-code --only update --ignore price --ignore notes")
    assert "Did you mean 'price'" in diff("--ignore prize", code=2).stderr
    assert "also an input" in diff("-o new.jsonl", code=2).stderr
