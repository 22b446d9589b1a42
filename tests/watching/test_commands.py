import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import shop
from support.loopback import redirect

from pagelet import diff, watch
from pagelet.api.wrapper import Wrapper, load
from pagelet.cli import main


def pagelet(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def three_runs(site):
    for price in ("$2", "$8", "$9"):
        site.edits = {"$2": price}
        pagelet("watch shop.json")


def test_cron_hears_only_of_changes_and_trouble(site):
    assert pagelet("watch shop.json -q").output == pagelet("watch shop.json -q").output == ""
    site.edits = {"$2": "$1"}
    assert pagelet("watch shop.json -q").stdout == "~ Item 2  C2\n    price: $2 → $1\n"
    site.blocks = lambda ask: "page=2" in ask.target
    assert "page=2" in pagelet("watch shop.json -q", code=3).stderr
    site.blocks = lambda ask: True
    assert "run 5 failed" in pagelet("watch shop.json -q", code=1).stderr


def test_an_interval_runs_until_it_is_stopped_and_outlives_a_failure(site, monkeypatch):
    pauses = []

    def pause(seconds):
        pauses.append(seconds)
        site.blocks = lambda ask: len(pauses) == 1
        if len(pauses) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("pagelet.api.watching.sleep", pause)
    pagelet("watch shop.json --every 1h", code=130)
    assert [run["status"] for run in objects(pagelet("history --format jsonl"))] == ["complete", "failed", "complete"]
    assert all(3_000 < seconds <= 3_600 for seconds in pauses)


def test_several_searches_are_kept_apart_and_one_failure_stops_no_other(site):
    Wrapper(shop.blueprint(f"{site.url}/missing")).save("broken.json")
    pagelet("watch broken.json shop.json", code=1)
    site.numbers.append(7)
    [change] = objects(pagelet("watch broken.json shop.json --format jsonl", code=1))
    assert (change["search"], change["run"], change["id"]) == ("shop", 4, "C7")


def test_other_form_values_are_another_search(site):
    Wrapper(shop.blueprint(site.url, fill={"q": "1"})).save("form.json")
    assert pagelet("watch form.json").stdout == pagelet("watch form.json --fill q=2").stdout == ""
    assert [run["search"] for run in objects(pagelet("history --format jsonl"))] == ["form", "form q=2"]


def test_another_search_under_the_same_name_is_refused(site):
    pagelet("watch shop.json")
    assert "--name" in pagelet(f"watch shop.json --source {site.url}/search?q=1", code=2).stderr
    assert "- Item 2" in pagelet(f"watch shop.json --source {site.url}/search?q=1 --name shop").stdout


def test_a_run_that_a_fresher_one_overtook_is_dropped(site):
    def overtake(ask):
        if ask.path == "/item/6":
            site.blocks = lambda ask: False
            watch("shop.json")

    site.blocks = overtake
    assert "dropped" in pagelet("watch shop.json").stderr
    assert len(objects(pagelet("history --format jsonl"))) == 1


def test_passwords_and_headers_stay_out_of_the_repository(serve):
    def guarded(ask):
        if ask.values.get("password") == "hunter2-x":
            return redirect("/search", Set_Cookie="in=c00kie-x")
        return shop.Shop(3)(ask) if ask.headers["Cookie"] else shop.LOGIN

    Wrapper(shop.blueprint(f"{serve(guarded).url}/search")).save("shop.json")
    result = pagelet("watch shop.json --login user=ann --login password=hunter2-x --header 'X-Key: t0ken-x'")
    assert "3 records" in result.stderr
    assert not [one for one in (b"hunter2-x", b"t0ken-x", b"c00kie-x") if one in Path("pagelet.db").read_bytes()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--when 'prize fell'", "Did you mean 'price'"),
        ("--ignore makr", "Did you mean 'maker'"),
        ("--ignore price --when 'price fell'", "is ignored"),
        ("--every soon", "no length of time"),
        ("--feed shop.json", "would be lost"),
        ("shop.json", "Two searches"),
        ("other.json --header 'X-Key: k'", "several sites"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_fetched(site, serve, options, message):
    other = serve(shop.Shop())
    Wrapper(shop.blueprint(other.url)).save("other.json")
    site.blocks = lambda ask: other.asked.append(ask)
    assert message in pagelet(f"watch shop.json {options}", code=2).stderr
    assert not other.asked


@pytest.mark.usefixtures("three_runs")
def test_history_shows_runs_changes_and_one_record():
    assert [line.split()[-1] for line in pagelet("history").stdout.splitlines()] == ["found", "run", *["changed"] * 2]
    assert "price: $8 → $9" in pagelet("history shop 3").stdout
    assert "price: $2 → $9" in pagelet("history shop 1 3").stdout
    assert [one["new"]["price"] for one in objects(pagelet("history --record C2 --format jsonl"))] == ["$2", "$8", "$9"]
    assert "#2" in pagelet("history --record Item", code=1).stderr
    assert "no search 'cars'" in pagelet("history cars", code=1).stderr


@pytest.mark.usefixtures("three_runs")
def test_history_exports_and_prunes():
    pagelet("history 1 --export -o first.xml")
    pagelet("history --export -o last.csv")
    assert diff("first.xml", "last.csv").summary == "1 changed"
    pagelet("history --wrapper -o used.json")
    assert load("used.json").blueprint == load("shop.json").blueprint
    pagelet("history --export --format csv -o pagelet.db", code=2)
    assert "Pruned 0 runs" in pagelet("history --keep-for 1d").stderr
    assert "Pruned 2 runs" in pagelet("history --keep 1").stderr
    pagelet("history shop --forget")
    assert objects(pagelet("history --format jsonl")) == []


def test_a_partial_crawl_that_is_compared_directly_gives_no_deletes(site):
    wrapper = load("shop.json")
    before = list(wrapper.crawl())
    site.blocks, site.edits = lambda ask: "page=2" in ask.target, {"$2": "$9"}
    assert [(one.change, one.id) for one in diff(before, wrapper.crawl())] == [("update", "C2")]
