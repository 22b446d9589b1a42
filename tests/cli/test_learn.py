"""`learn`, `show`, `explain` and `demo`, as they are typed."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from support.bookshop import Bookshop
from support.loopback import serving

from pagelet import load
from pagelet.cli import main
from pagelet.demo import DemoSite

F350 = "title='2002 Ford F350' price='$36,999' vin=1FTWW33F62"


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def site():
    with DemoSite(count=40) as running:
        yield running


@pytest.fixture
def url(site):
    return f"{site.url}/search"


def run(line, code=0, typed=None):
    result = CliRunner().invoke(main, shlex.split(line), input=typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def extracted(wrapper="w.json"):
    records = map(json.loads, run(f"extract {wrapper}").stdout.splitlines())
    return [{name: value for name, value in record.items() if not name.startswith("_")} for record in records]


def truth(site, *names):
    return [{name: car.shown()[name] for name in names} for car in site.cars]


def test_one_typed_record_gives_every_record_as_keyed_xml(site, url):
    said = run(f"learn {url} {F350} --id vin --facilitator title -o w.json")
    assert said.stdout == ""
    assert all(text in said.stderr for text in ("fanout", "vin  identifier", "2001 Ford Mustang", "1FAFP42X51"))
    run("extract w.json -o cars.xml")
    keys = [(record.get("Id"), record.get("F_1")) for record in ElementTree.parse("cars.xml").getroot()]
    assert keys == [(car.vin, car.title) for car in site.cars]


@pytest.mark.parametrize(
    "typed",
    [
        "title=' 2002  ford\u00a0f350 ' price='$36,999'",
        "'title = 2002 Ford F350' 'price = $36,999'",
        "title='2002 Ford F350' price='$36,999' + title='1998 Ford Explorer' price= +",
    ],
)
def test_values_are_taken_as_people_type_them(site, url, typed):
    run(f"learn {url} {typed} -o w.json")
    assert extracted() == truth(site, "title", "price")


@pytest.mark.parametrize(
    "typed",
    [
        "title='2002 Ford F350' features='Cruise control' features='Tow hitch'",
        "title='1998 Ford Explorer' features[]=Sunroof",
    ],
)
def test_a_list_is_typed_by_repeating_its_field_or_with_brackets(site, url, typed):
    run(f"learn {url} {typed} -o w.json")
    assert extracted() == truth(site, "title", "features")


def test_a_price_that_the_shell_has_eaten_is_refused(url):
    assert "single quotes" in run(f"learn {url} title='2002 Ford F350' price=,999 -o w.json", 2).stderr
    assert not Path("w.json").exists()


def test_a_wrapper_is_not_written_where_records_were_meant(url):
    assert "pagelet extract site.json -o cars.csv" in run(f"learn {url} {F350} -o cars.csv", 2).stderr


@pytest.mark.parametrize("example", [F350, "title='2002 Ford F350' price='$36,999'"])
def test_an_extracted_line_is_an_example_however_far_down_the_results(site, url, example):
    run(f"learn {url} {example} -o w.json")
    line = json.loads(run("extract w.json").stdout.splitlines()[-1])
    Path("line.jsonl").write_text(json.dumps(line | {"seller": site.cars[-1].shown()["seller"]}))
    run("learn --update --examples line.jsonl -o w.json")
    assert [record["seller"] for record in extracted()] == [car.shown()["seller"] for car in site.cars]
    assert "no longer" not in run("learn --update --id title -o w.json").stderr


def test_a_value_without_a_field_is_told_how_to_get_one(url):
    assert "FIELD=VALUE" in run(f"learn {url} '2002 Ford F350' -o w.json", 2).stderr


def test_a_search_with_one_result_teaches_the_list(site, url):
    said = run(f"learn {url}?q=2001+mustang+navy title='2001 Ford Mustang' price='$14,500' vin=1FAFP42X51 -o w.json")
    assert "a list of one" in said.stderr
    assert [car["vin"] for car in load("w.json").crawl([url])] == [car.vin for car in site.cars]


def test_keys_are_proposed_and_said_when_none_is_named(url):
    assert "vin is proposed as the identifier" in run(f"learn {url} {F350} -o w.json").stderr


def test_attributes_and_types_reach_the_output(url):
    options = "--id vin --only-attribute vin --attribute color --type price=price --type mileage=integer"
    run(f"learn {url} {F350} color=Red mileage=22,361 {options} -o w.json")
    first = ElementTree.fromstring(run("extract w.json --format xml").stdout_bytes)[0]
    assert (first.get("Id"), first.get("color"), first.find("vin")) == ("1FTWW33F62", "Red", None)
    assert (first.findtext("price"), extracted()[0]["mileage"]) == ("36999", 22361)


def test_a_type_that_does_not_fit_stays_text_and_says_why(url):
    assert "title stays text" in run(f"learn {url} {F350} --type title=date -o w.json").stderr


def test_a_wildcard_is_kept_and_can_be_used_in_rules(site, url):
    run(f"learn {url} {F350} year=2002 --wildcard 'Year=(19|20)\\d\\d' -o w.json")
    assert "wildcard Year" in run("show w.json").stdout
    assert [record["year"] for record in extracted()] == [str(car.year) for car in site.cars]


def test_rounds_add_correct_rename_and_drop(site, url):
    run(f"learn {url} {F350} + title='1998 Ford Explorer' price='Call the seller' -o w.json")
    run("learn --update 'price!=Call the seller' + color=Navy title='2001 Ford Mustang' -o w.json")
    assert extracted() == truth(site, "title", "price", "vin", "color")
    run("learn --update --drop vin --rename color=paint -o w.json")
    run("learn --update engine='4.6L V8' title='2002 Ford F350' -o w.json")
    assert extracted()[0] == {"title": "2002 Ford F350", "price": "$36,999", "paint": "Red", "engine": "4.6L V8"}


def test_a_file_spells_out_the_catalog_and_gives_examples_on_several_pages():
    def element(name, **more):
        return {"node": "element", "name": name, **more}

    reviews = {"node": "list", "name": "reviews", "children": [element("reader"), element("verdict")]}
    key = {"type": "identifier", "is_only_attribute": True}
    fanout = {"node": "fanout", "children": [element("title"), element("isbn", semantic=key), reviews]}
    books = {"node": "list", "name": "book", "children": [element("price"), fanout]}
    catalog = {"name": "books", "children": [{"node": "chain", "children": [element("motto"), books]}]}
    shop = Bookshop()
    expected = [record | {"motto": "Inkwell, since 1981"} for record in shop.truth("price", "title", "isbn", "reviews")]
    records = [expected[0], expected[16] | {"_page": "books-page4.html"}]
    Path("course.json").write_text(json.dumps({"catalog": catalog, "records": records}))
    with serving(shop) as server:
        run(f"learn {server.url}/books.html --examples course.json -o w.json")
        assert extracted() == expected
        root = ElementTree.fromstring(run("extract w.json --format xml").stdout_bytes)
    assert (root.tag, root[0].tag, root[0].get("Id")) == ("books", "book", expected[0]["isbn"])


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("{url} title='2002 Ford F351'", 1, "nearest text is '2002 Ford F350'"),
        ("{url} title='2002 Ford F350' vin=1FTWW33F63", 1, "nearest text is '1FTWW33F62'"),
        ("{home} title='2002 Ford F350'", 1, "--fill"),
        ("{dead} title=x --retries 0", 1, "does not accept"),
        ("empty.html title=x", 1, "empty"),
        ("picture.html title=x", 1, "binary"),
        ("{url} --update --examples missing.json", 2, "missing.json"),
        ("{url} title=2002 Ford F350", 2, "quotes"),
        ("{url} =Red", 2, "names no field"),
        ("{url} _color=Red", 2, "cannot be named"),
        ("{url}", 2, "no example"),
        ("title=x", 2, "nowhere to start"),
        ("{url} color=Red --id vin", 2, "no field 'vin'"),
        ("{url} color=Red --type color", 2, "NAME=VALUE"),
        ("{url} color=Red --wildcard 'Year=('", 2, "regular expression"),
        ("{url} color=Red --drop color", 2, "--update"),
        ("w.json color=Red", 2, "not a page"),
        ("{url} --examples w.json", 2, "also an input"),
    ],
)
def test_a_failure_is_one_line_and_leaves_the_earlier_wrapper(site, url, line, code, message):
    Path("empty.html").touch()
    Path("picture.html").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(300))
    wrapper = {"format": 1, "catalog": {"children": [{"node": "element", "name": "a", "rules": ["Text"]}]}}
    Path("w.json").write_text(json.dumps(wrapper))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        said = run(f"learn {line.format(url=url, home=site.url, dead=dead)} -o w.json", code).stderr
    assert said.count("\n") == 1
    assert message in said
    assert json.loads(Path("w.json").read_text()) == wrapper
    assert len(list(Path().iterdir())) == 3


@pytest.fixture
def offers():
    """Some records show a second price, and the example cannot tell which of the two is meant."""
    prices = [[f"£{number}.50", f"£{number}.10"][: 1 + (number % 4 == 0)] for number in range(11, 23)]
    rows = (
        f'<li class="item"><h2>Lamp no. {number}</h2><p>{"".join(f"<b>{record}</b> " for record in own)}</p></li>'
        for number, own in enumerate(prices)
    )
    Path("lamps.html").write_text(f"<h1>Lamps</h1><ul>{''.join(rows)}</ul>", "utf-8")
    return prices


LAMP = "learn lamps.html name='Lamp no. 0' price=£11.50 -o w.json"


def test_doubts_are_listed_off_a_terminal(offers):
    said = run(LAMP).stderr
    assert "“Lamp no. 1”" in said.partition("Unsure of these")[2]
    assert "--update --ask" in said


@pytest.mark.parametrize(("reply", "place"), [("=£12.50", 0), ("£12.10", -1)])
def test_an_answer_is_learned_and_kept(offers, reply, place):
    run(f"{LAMP} --ask", typed=f"{reply}\n")
    assert [record["price"] for record in extracted()] == [own[place] for own in offers]
    assert "Unsure of these" not in run("learn --update -o w.json").stderr
    assert [record["price"] for record in extracted()] == [own[place] for own in offers]


@pytest.mark.parametrize("typed", ["\n", "", "=no such text\n\n"])
def test_the_wrapper_is_saved_however_the_questions_end(offers, typed):
    run(f"{LAMP} --ask", typed=typed)
    assert len(load("w.json").blueprint.examples) == 1


def test_show_gives_the_way_in_and_the_rules(site):
    run(f"learn {site.url} --fill q=ford {F350} -o w.json")
    shown = run("show w.json").stdout
    assert all(text in shown for text in (f"Starts at {site.url}", "Fills in q=ford", "RightChain", '"VIN"'))


@pytest.mark.parametrize("verb", ["show", "explain"])
def test_a_damaged_wrapper_is_named(verb):
    Path("w.json").write_text('{"format": 1, "catalog": ')
    assert "w.json is damaged" in run(f"{verb} w.json", 1).stderr


def test_explain_tells_what_fired_and_what_was_not_found(site, url):
    run(f"learn {url} {F350} -o w.json")
    told = run("explain w.json --record 7").stdout
    assert all(text in told for text in ("title  1998 Ford Explorer", "fired at line", "price  –", "found nothing"))
    assert f"On {site.url}/cars/7\nvin  1FNBTBRCCR" in told
    assert "Mustang" not in told
    vins = [line for line in run("explain w.json --field vin").stdout.splitlines() if line.startswith("vin")]
    assert vins == [f"vin  {car.vin or '–'}" for car in site.cars[:10]]
    assert "vin  1FAFP42X51" in run(f"explain w.json {site.url}/cars/2").stdout
    assert "no record 50" in run("explain w.json --record 50", 2).stderr


def test_the_demo_shows_its_commands_a_record_and_the_changes():
    shown = subprocess.check_output(
        [sys.executable, "-m", "pagelet", "demo"], stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert all(text in shown for text in ("$ pagelet learn", 'Id="1FTWW33F62"', "1 new, 2 changed, 1 gone")), shown
    assert list(Path().iterdir()) == []


def test_the_other_fields_are_offered_if_one_cannot_be_learned(offers):
    assert "leave out maker" in run(f"{LAMP} maker=Nobody", 1).stderr
    assert not Path("w.json").exists()
    assert "maker cannot be learned" in run(f"{LAMP} maker=Nobody --id maker --ask", typed="y\n\n").stderr
    assert len(extracted()) == len(offers)
    assert "maker" not in extracted()[0]
