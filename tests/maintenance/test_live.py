import json
import re
from contextlib import chdir

import pytest
from click.testing import CliRunner
from support.bookshop import Bookshop
from support.dealer import PLAIN, REDESIGNS, cars
from support.loopback import serving
from support.shop import CHALLENGE, values

import pagelet
from pagelet.cli import main

OLD, NEW = REDESIGNS["everything"]


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def extracted():
    done = run("extract", "cars.json")
    assert done.exit_code == 0, done.stderr
    return values(map(json.loads, done.stdout.splitlines()))


@pytest.fixture(scope="module")
def taught():
    with serving(OLD) as server:
        yield server, pagelet.teach(server.url + "/", OLD.truth()[:2], id="vin")


@pytest.fixture
def site(taught, tmp_path):
    """The old site, in a folder with its wrapper and an earlier output."""
    server, wrapper = taught
    server.app = OLD
    with chdir(tmp_path):
        wrapper.save("cars.json")
        assert run("extract", "cars.json", "-o", "before.xml").exit_code == 0
        server.asked.clear()
        yield server


def test_check_shows_each_field_of_a_site_that_fits(site):
    done = run("check", "cars.json")
    assert done.exit_code == 0
    assert re.search(r"✓ price +21 of 24 +88% +£", done.stdout)
    assert "Checked 15 pages. The wrapper fits." in done.stdout


def test_a_redesign_is_noticed_repaired_and_leaves_an_empty_diff(site, tmp_path):
    old_file = (tmp_path / "cars.json").read_bytes()
    site.app = NEW.but(path="/vehicles/", pager='<nav class="more"><a href="{}">Older cars »</a></nav>')
    assert run("extract", "cars.json").exit_code in (1, 3)
    checked = run("check", "cars.json", "--json")
    assert (checked.exit_code, json.loads(checked.stdout)["status"]) == (3, "redesign")

    repaired = run("repair", "cars.json", "--known", "before.xml")
    assert repaired.exit_code == 0, repaired.output
    assert re.search(r"^price  gives \d+ known values.*\n  - .*\n  \+ .*\n    – +→ +£", repaired.stdout, re.MULTILINE)
    assert "the chain" in repaired.stdout
    assert (tmp_path / "cars.old.json").read_bytes() == old_file
    assert run("extract", "cars.json", "-o", "after.xml").exit_code == 0
    assert run("diff", "before.xml", "after.xml", "--format", "jsonl").stdout == ""


def test_a_moved_link_is_found_without_opening_one_that_deletes(site):
    site.app = OLD.but(
        actions='<td><a href="/car/{0}/delete">✕</a> <a href="/compare/{0}">⇄</a></td>', stock=cars(seed=7)
    )
    assert run("extract", "cars.json").exit_code == 3
    assert run("check", "cars.json").exit_code == 3
    assert run("repair", "cars.json").exit_code == 0
    assert not [path for path in site.paths() if "delete" in path]
    assert extracted() == site.app.truth()


def test_a_next_link_with_unknown_words_is_noticed_and_found_by_its_parameter(site):
    site.app = OLD.but(pager='<p><a href="{}">Show me other cars</a></p>')
    done = run("extract", "cars.json")
    assert (done.exit_code, "the chain does not follow them" in done.stderr) == (3, True)
    assert "Repaired the chain." in run("repair", "cars.json").stderr
    assert extracted() == OLD.truth()


@pytest.mark.parametrize("url", [None, "file:///home/ada/saved/cars.html", "https://mirror.test/?page=1"])
def test_links_are_no_alarm_wherever_the_page_came_from(taught, url):
    assert taught[1].check(pagelet.Page(OLD.results(1), url)).status == "fits"


def test_a_disabled_next_link_is_no_alarm(site):
    last = '<div class="pager"><span class="disabled"><a href="/?page=2">Next</a></span></div></body>'
    site.app = lambda ask: OLD.but(stock=cars(8))(ask).replace("</body>", last) if ask.path == "/" else OLD(ask)
    assert len(extracted()) == 8


def test_a_misread_field_is_emptied_and_the_run_is_partial(tmp_path):
    with serving(PLAIN) as server:
        wrapper = pagelet.teach(server.url + "/", PLAIN.truth()[:2])
        server.app = REDESIGNS["two columns swapped"][1]
        records = list(crawl := wrapper.crawl())
    assert [(one["title"], one["town"]) for one in records] == [(car["title"], None) for car in PLAIN.stock]
    assert crawl.report.health.needs_repair
    assert "town is now read under 'seller'" in crawl.report.reasons[0]


def test_a_redesign_late_in_a_run_is_noticed(site):
    stock = cars(120)
    long = OLD.but(stock=stock)

    def half_way(ask):
        is_late = ask.path.startswith("/car/") and int(ask.path[5:]) >= 90
        return long(ask).replace('<p class="notes">', '<div class="story">') if is_late else long(ask)

    site.app = half_way
    done = run("extract", "cars.json")
    assert done.exit_code == 3
    assert "otes has no value in the last" in done.stderr


def test_a_refusal_changes_nothing(site, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    site.app = NEW.but(facts=("vin", "colour"))
    done = run("repair", "cars.json", "--known", "before.xml")
    assert (done.exit_code, "cannot repair engine" in done.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_dry_run_and_another_output_leave_the_wrapper(site, tmp_path):
    old_file, site.app = (tmp_path / "cars.json").read_bytes(), NEW
    assert "Nothing was saved" in run("repair", "cars.json", "--dry-run").stderr
    assert run("repair", "cars.json", "-o", "new.json").exit_code == 0
    assert run("repair", "cars.json", "--known", "before.xml", "-o", "before.xml").exit_code == 2
    assert (tmp_path / "cars.json").read_bytes() == old_file
    assert run("check", "new.json").exit_code == 0


def test_the_repository_gives_the_known_records(site):
    assert run("watch", "cars.json").exit_code == 0
    site.app = NEW
    assert re.search(r"gives [12]\d known values", run("repair", "cars.json").stdout)
    assert extracted() == NEW.truth()


def test_saved_pages_repair_a_wrapper_that_then_goes_to_its_site(site, tmp_path):
    site.app = NEW
    folder = tmp_path / "saved"
    folder.mkdir()
    for number, page in enumerate(NEW.result_pages()[:2] + NEW.detail_pages()[:10]):
        (folder / f"{number:02}.html").write_bytes(page.body)
    done = run("repair", "cars.json", "saved", "--known", "before.xml")
    assert done.exit_code == 0, done.output
    assert extracted() == NEW.truth()


def test_a_blocked_site_is_neither_repaired_nor_accepted(site):
    site.app = lambda ask: CHALLENGE
    assert json.loads(run("check", "cars.json", "--json").stdout)["status"] == "blocked"
    assert "challenge page" in run("repair", "cars.json").stderr
    assert run("check", "cars.json", "--accept").exit_code == 2


def test_links_that_lead_nowhere_are_a_problem(site):
    site.app = lambda ask: OLD(ask) if ask.path == "/" else None
    assert "the detail pages cannot be had" in run("check", "cars.json").stdout


def test_accepting_a_change_ends_its_alarm(site):
    site.app = OLD.but(columns=("title", "price", "town"))
    assert run("check", "cars.json").exit_code == 3
    assert run("check", "cars.json", "--accept").exit_code == 0
    assert [record["seller"] for record in extracted()] == [None] * 24


def test_lists_chains_and_links_behind_a_link_are_repaired():
    shop = Bookshop()
    truth = shop.truth("title", "price", "isbn", "country", "reviews")

    def restyled(ask):
        page = re.sub(r'class="(\w+)"', lambda found: f'class="x{found[1][::-1]}"', shop(ask) or "")
        return re.sub(r"<(/?)li\b", r"<\1div", page) or None

    with serving(shop) as server:
        wrapper = pagelet.teach(server.url + "/books.html", [truth[0], truth[4]])
        known = list(wrapper.crawl())
        server.app = restyled
        assert list(pagelet.repair(wrapper, known=known).crawl()) == known
    assert values(known) == truth


@pytest.mark.parametrize(
    "moved",
    [
        {"columns": ("title", "town", "seller"), "facts": ("price", "vin", "colour", "engine")},
        {"columns": ("title", "price", "town", "seller", "engine"), "facts": ("vin", "colour")},
    ],
)
def test_repair_follows_a_field_between_the_result_page_and_the_detail_page(site, moved):
    site.app = NEW.but(**moved)
    assert run("repair", "cars.json", "--known", "before.xml").exit_code == 0
    assert extracted() == OLD.truth()
