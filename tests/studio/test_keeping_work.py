"""Work is on disk after every change, and what is shown is what runs and is saved."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from support.dealer import NAMED
from support.loopback import Reply

import pagelet

TITLES = [car["title"] for car in NAMED.stock]
REDESIGNED = NAMED.but(layout="cards", prefix="x-")


def fields(path):
    return [name for name in pagelet.load(path).extract(NAMED.result_pages()[0])[0] if name[0] != "_"]


def taught(url, name="cars.json"):
    pagelet.teach(url, NAMED.truth(("title", "town"))[:2]).save(name)
    return Path(name)


def encoded(pages):
    return {name: b64encode(html.encode()).decode() for name, html in pages.items()}


def test_the_draft_is_on_disk_after_each_change_until_it_is_saved(serve, call):
    studio = call(serve(NAMED).url)
    assert list(Path().iterdir()) == []
    studio.name(TITLES[0], "title")
    assert fields("wrapper.unsaved.json") == ["title"]
    studio.do("rename", part=studio.id("title"), name="car")
    assert fields("wrapper.unsaved.json") == ["car"]
    studio.do("save", path="cars.json")
    assert list(Path().iterdir()) == [Path("cars.json")]


def test_saving_waits_neither_for_the_site_nor_for_another_action(serve, stack, call):
    server, asked, released = serve(NAMED), Event(), Event()
    studio = call(server.url)
    studio.name(TITLES[0], "title")
    link = studio.link(TITLES[0])

    def hanging(ask):
        asked.set()
        released.wait()
        return NAMED(ask)

    server.app = hanging
    pool = stack.enter_context(ThreadPoolExecutor())
    stack.callback(released.set)
    following = pool.submit(studio.act, "follow", spot=link)
    asked.wait()
    assert studio.do("save", path="cars.json")["saved"]
    assert fields("cars.json") == ["title"]
    assert not following.done()


def test_opening_another_wrapper_leaves_the_unsaved_edits_on_disk(serve, call):
    url = serve(NAMED).url
    studio = call(wrapper=taught(url))
    studio.do("rename", part=studio.id("town"), name="place")
    assert "cars.unsaved.json" in studio.do("open", source=str(taught(url, "other.json")))["notice"]
    studio.do("save", path="other.json")
    assert fields("cars.unsaved.json") == ["title", "place"]


def test_an_accepted_repair_is_shown_even_if_the_site_then_fails(serve, call):
    server = serve(NAMED)
    studio = call(wrapper=taught(server.url), retries=0)
    studio.records()
    studio.do("rename", part=studio.id("town"), name="place")
    server.app = REDESIGNED
    studio.do("repair")
    server.app = lambda ask: Reply("Down", 503) if ask.path == "/" else None
    notice = studio.do("accept")["notice"]
    assert [words in notice for words in ("cars.old.json", "cars.unsaved.json", "503")] == [True] * 3
    assert json.dumps(studio.part("town")["rules"][0], ensure_ascii=False) in Path("cars.json").read_text("utf-8")
    assert fields("cars.unsaved.json") == ["title", "place"]


def test_a_failed_run_leaves_the_last_complete_one(serve, call):
    server = serve(NAMED)
    studio = call(server.url, retries=0)
    studio.name(TITLES[0], "title")
    studio.records()
    server.app = lambda ask: Reply("Down", 503) if ask.path == "/" else None
    assert [studio.run()["state"] for _ in range(2)] == ["failed", "failed"]
    assert studio.do("view")["lastComplete"]["records"] == len(TITLES)
    assert [json.loads(line)["title"] for line in studio.get("records.jsonl?last-complete")[1].splitlines()] == TITLES


def test_saved_pages_do_not_replace_the_wrappers_address(serve, call):
    url = serve(NAMED).url
    studio = call(wrapper=taught(url))
    studio.do("upload", files=encoded({"page.html": NAMED.results(2)}))
    assert studio.view["saved"]
    studio.name(NAMED.stock[8]["seller"], "seller")
    studio.do("save", path="cars.json")
    assert studio.view["command"] == "pagelet extract cars.json PAGES -o records.csv"
    assert [record["seller"] for record in pagelet.load("cars.json").crawl()] == [car["seller"] for car in NAMED.stock]


def test_a_new_address_replaces_the_wrappers_search(demo, call):
    car = demo.search(make="Ford")[0].shown()
    pagelet.teach(demo.url, {"title": car["title"], "color": car["color"]}, fill={"make": "Ford"}).save("cars.json")
    studio = call(f"{demo.url}/search?make=Toyota", wrapper=Path("cars.json"))
    toyotas = [car.shown()["title"] for car in demo.search(make="Toyota")]
    assert [record["title"] for record in studio.records()] == toyotas
    studio.do("save", path="cars.json")
    assert [record["title"] for record in pagelet.load("cars.json").crawl()] == toyotas


def test_a_run_is_out_of_date_after_a_change_until_that_is_undone(serve, call):
    studio = call(serve(NAMED).url)
    studio.name(TITLES[0], "title")
    assert studio.run()["isCurrent"]
    assert not studio.do("rename", part=studio.id("title"), name="car")["run"]["isCurrent"]
    assert studio.do("undo")["run"]["isCurrent"]


def test_an_uploaded_wget_folder_is_complete_and_named_as_uploaded(demo, call):
    studio = call()
    paths = {"search": "/search"} | {f"search?page={number}": f"/search?page={number}" for number in (2, 3, 4)}
    paths |= {car.path[1:]: car.path for car in demo.cars}
    studio.do(
        "upload",
        files=encoded(
            {f"localhost:8765/{name}": studio.get(demo.url + path)[1].decode() for name, path in paths.items()}
        ),
    )
    studio.name("2002 Ford F350", "title")
    assert len(studio.records()) == len(demo.cars)
    studio.do("follow", spot=studio.link("2002 Ford F350"))
    studio.name("1FTWW33F62", "vin")
    run = studio.run()
    assert (run["state"], run["records"], run["notes"]) == ("complete", len(demo.cars), [])
    assert "pagelet-studio" not in f"{studio.view}{studio.get('records.jsonl')[1]}"


def test_an_unknown_home_folder_is_named(call):
    studio = call()
    assert "unknown user" in studio.act("open", source="~nouser/x.html")["error"]
    assert "unknown user" in studio.act("save", path="~nouser/x.json")["error"]


def test_a_type_or_key_that_the_values_do_not_fit_is_pointed_out(call):
    rows = [("Route 9 Cars", "red", "1.250"), ("Route 66 Cars", "red", "2.500"), ("Pier 7 Cars", "tan", "3.750")]
    items = "".join(f"<li><b>{dealer}</b> <i>{colour}</i> <u>{weight}</u></li>" for dealer, colour, weight in rows)
    Path("page.html").write_text(f"<ul>{items}</ul>")
    studio = call("page.html")
    for text, name in zip(rows[0], ("dealer", "colour", "weight"), strict=True):
        studio.name(text, name)
    studio.do("type", part=studio.id("dealer"), type="integer")
    studio.do("role", part=studio.id("colour"), role="identifier")
    studio.do("type", part=studio.id("weight"), type="decimal:.")
    assert [studio.part(name)["warning"] for name in ("dealer", "colour", "weight")] == [
        "Only the number is kept: “Route 9 Cars” becomes 9.",
        "1 of 3 values repeat, such as “red”, so it does not identify a record.",
        None,
    ]


def test_a_run_gives_its_evidence_or_its_faults_and_downloads_files(demo, serve, call):
    studio = call(f"{demo.url}/search")
    studio.do("keep")
    photos = next(part["path"] for part in studio.work["parts"] if part.get("isLink") and part["name"] == "image")
    run = studio.run(download=[photos], into="photos")
    assert (run["evidence"], run["files"]) == ("the site states 37 results", len(list(Path("photos").glob("*.svg"))))
    assert "--download image --into photos" in studio.do("view")["command"]

    server = serve(lambda ask: Reply("Broken", 500) if ask.path == "/car/20" else NAMED(ask))
    studio = call(server.url, retries=0)
    studio.name(TITLES[0], "title")
    studio.do("follow", spot=studio.link(TITLES[0]))
    studio.name(NAMED.stock[0]["vin"], "vin")
    assert [(fault["url"], fault["rows"]) for fault in studio.run()["faults"]] == [(f"{server.url}/car/20", [20])]


def test_the_whole_database_is_got_from_one_search(demo, call):
    studio = call(demo.url)
    studio.do("submit", values={"make": "Ford"})
    studio.name("2002 Ford F350", "title")
    run = studio.run(all=True)
    assert (run["state"], run["records"]) == ("complete", len(demo.cars))
    assert " --all " in studio.do("view")["command"]
