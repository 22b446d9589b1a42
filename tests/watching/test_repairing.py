from pathlib import Path

import pytest
from click.testing import CliRunner

from pagelet import watch
from pagelet.cli import main
from pagelet.repository import Repository

pytestmark = pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it.

REDESIGN = {
    '<li class="item">': '<div class="card">',
    "</li>": "</div>",
    '<b class="code">': '<span class="sku">',
    "</b>": "</span>",
    'class="price"': 'class="cost"',
    'class="maker"': 'class="brand"',
}


@pytest.fixture
def learned(site):
    """A wrapper that was learned, and so has a profile, after its first run."""
    site.numbers, site.size = list(range(1, 25)), 8
    example = ["title=Item 2", "code=C2", "price=$2", "maker=Maker 2", "--id", "code"]
    result = CliRunner().invoke(main, ["learn", f"{site.url}/search", *example, "-o", "learned.json", "--no-ask"])
    assert result.exit_code == 0, result.output
    assert watch("learned.json").run.count == 24
    return Path("learned.json")


def test_a_redesign_is_repaired_once_and_told_and_changes_nothing(site, learned, webhook):
    hook, taught = webhook(), learned.read_bytes()
    site.edits = REDESIGN
    outcome = watch(learned, notify=hook.url, when="new")
    assert (outcome.run.status, outcome.run.is_repaired, outcome.run.count) == ("complete", True, 24), outcome
    assert (list(outcome.changes), hook.titles) == ([], ["learned: wrapper repaired"])
    site.numbers.append(25)
    later = watch(learned, keep=1).run
    assert (later.summary, later.is_repaired, learned.read_bytes()) == ("1 new", False, taught)


def test_without_repair_a_redesign_fails_and_what_is_known_stays(site, learned):
    site.edits = REDESIGN
    assert watch(learned, repair=False).run.status == "failed"
    with Repository() as repository:
        assert len(repository.known("learned")) == 24


def test_another_sites_pages_fail_loudly_and_give_no_values(site, learned, webhook):
    hook = webhook()
    posts = "".join(
        f"<article><h2>On bees, part {n}</h2><p>{'Hives hum all day. ' * 9}</p></article>" for n in range(12)
    )
    site.instead = f"<html><head><title>A blog</title></head><body><main>{posts}</main></body></html>"
    outcome = watch(learned, notify=hook.url)
    assert (outcome.run.status, list(outcome.changes)) == ("failed", [])
    assert "could not be repaired" in hook.notices[0]["message"]
