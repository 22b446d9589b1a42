"""Work is on disk after every change, and what is shown is what runs and is saved."""

import signal
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from support.dealer import NAMED
from support.loopback import Reply
from support.pointer import PATIENCE, text

import pagelet

TITLES = [car["title"] for car in NAMED.stock]
sends_signals = pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")


def fields(path):
    return [name for name in pagelet.load(path).extract(NAMED.result_pages()[0])[0] if name[0] != "_"]


def taught(url, name="cars.json", names=("title", "town")):
    pagelet.teach(url, NAMED.truth(names)[:2]).save(name)
    return Path(name)


def down(ask):
    return Reply("Down", 503) if ask.path == "/" else None


@sends_signals
def test_save_and_ctrl_c_do_not_wait_for_a_site_that_hangs(serve, hang, command):
    server = serve(NAMED)
    process, user = command(server.url)
    assert list(Path().iterdir()) == []
    user.pick("td a", "title")
    assert fields("wrapper.unsaved.json") == ["title"]
    server.app = hang
    user.point("td a")
    user.menu.get_by_role("button", name="Follow the link").click()
    expect(user.window.locator("#waiting")).to_have_text("Following…")
    user.window.get_by_role("button", name="Save", exact=True).click()
    user.window.get_by_label("File", exact=True).fill("cars.json")
    user.window.keyboard.press("Enter")
    expect(user.window.locator(".filed")).to_have_text("cars.jsonSaved")
    expect(user.window.locator("#waiting")).to_have_text("Following…")
    process.send_signal(signal.SIGINT)
    output, messages = process.communicate()
    assert (process.returncode, output, "Traceback" in messages) == (0, "", False)
    assert (list(Path().iterdir()), fields("cars.json")) == ([Path("cars.json")], ["title"])
    expect(user.window.locator("#toast")).to_contain_text("The studio has stopped")


@sends_signals
def test_closing_the_terminal_ends_a_watch_that_hangs_and_keeps_the_edits(serve, hang, command, studio):
    server = serve(NAMED)
    Path("cars.unsaved.json").write_text("earlier")
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under `nohup`, the studio would ignore it too.
    process, user = command(str(taught(server.url)))
    signal.signal(signal.SIGHUP, inherited)
    server.app = hang
    user.press("Watch")
    user.press("Run and compare")
    user.press("Teach")
    user.rename("town", "place")
    process.send_signal(signal.SIGHUP)
    _, messages = process.communicate(timeout=60)  # The watch's own process would keep the pipe open.
    assert "pagelet studio cars.unsaved1.json" in messages
    assert Path("cars.unsaved.json").read_text() == "earlier"
    server.app = NAMED
    assert list(studio(wrapper=Path("cars.unsaved1.json")).table()) == ["title", "place"]


def test_another_wrapper_and_saved_pages_lose_neither_edits_nor_the_address(serve, studio):
    url = serve(NAMED).url
    user = studio(wrapper=taught(url))
    user.rename("town", "place")
    user.open(str(taught(url, "other.json")))
    expect(user.window.locator("#toast")).to_contain_text("cars.unsaved.json")
    Path("page.html").write_text(NAMED.results(2), "utf-8")
    user.upload("Open saved pages", "page.html")
    expect(user.window.locator(".filed")).to_have_text("other.jsonSaved")
    user.pick(".seller", "seller")
    user.save("other.json")
    assert fields("cars.unsaved.json") == ["title", "place"]
    assert [car["seller"] for car in pagelet.load("other.json").crawl()] == [car["seller"] for car in NAMED.stock]
    user.run()
    expect(user.window.locator("#run code")).to_have_text("pagelet extract other.json PAGES -o records.csv")


def test_a_repair_after_a_redesign_with_a_sale_is_shown_even_if_the_site_then_fails(serve, hang, studio):
    server = serve(NAMED)
    user = studio(wrapper=taught(server.url, names=("title", "price", "town")), retries=0)
    window = user.window
    user.run()
    server.app = down
    user.run("Failed")
    expect(window.locator("#run .notice.bad")).to_have_count(1)
    server.app = hang
    user.press("Run")
    user.press("Stop")
    user.press("Show the last complete run, with 24 records")
    assert [record["title"] for record in user.records()] == TITLES
    user.press("Teach")
    user.rename("town", "place")

    reduced = [car["price"] and f"£{int(car['price'][1:].replace(',', '')) * 9 // 10:,}" for car in NAMED.stock]
    stock = [
        car | {"price": new and f"<s>{car['price']}</s> <em>{new}</em>"}
        for car, new in zip(NAMED.stock, reduced, strict=True)
    ]
    server.app = sale = NAMED.but(stock=stock, layout="cards", prefix="x-")
    user.press("Watch")
    user.press("Review a repair")
    expect(window.locator(".edits article", has_text="price").locator(".insert")).to_contain_text(reduced[0])
    server.app = down
    user.press("Accept the repair")
    for words in ("cars.old.json", "cars.unsaved.json", "503"):
        expect(window.locator("#toast")).to_contain_text(words)
    assert fields("cars.unsaved.json") == ["title", "price", "place"]
    user.press("Teach")
    user.tab("Catalog")
    user.press("Rules and more for town")
    assert window.locator(".details code").first.inner_text() in str(pagelet.load("cars.json"))
    server.app = sale
    assert [record["price"] for record in pagelet.load("cars.json").crawl()] == reduced


def test_a_new_address_replaces_the_wrappers_search(demo, studio):
    car = demo.search(make="Ford")[0].shown()
    pagelet.teach(demo.url, {"title": car["title"], "color": car["color"]}, fill={"make": "Ford"}).save("cars.json")
    user = studio(f"{demo.url}/search?make=Toyota", wrapper=Path("cars.json"))
    toyotas = [car.shown()["title"] for car in demo.search(make="Toyota")]
    user.run()
    assert [record["title"] for record in user.records()] == toyotas
    user.save("cars.json")
    assert [record["title"] for record in pagelet.load("cars.json").crawl()] == toyotas
    user.press("Teach")
    user.open(f"{demo.url}/search?make=Ford")
    user.press("Results")
    expect(user.window.locator("#run")).to_contain_text("from before your latest change")


def test_an_uploaded_wget_folder_is_complete_and_named_as_uploaded(demo, studio):
    paths = ["search", *(f"search?page={number}" for number in (2, 3, 4)), *(car.path[1:] for car in demo.cars)]
    folder = Path("localhost:8765")
    (folder / "cars").mkdir(parents=True)
    for path in paths:
        with urlopen(f"{demo.url}/{path}") as response:
            (folder / path).write_bytes(response.read())
    user = studio()
    user.open("~nouser/x.html")
    assert "unknown user" in user.complaint()
    user.upload("Open a folder", folder)
    user.pick("h2 a", "title")
    user.follow("h2 a")
    user.pick(text("1FTWW33F62"), "vin")
    assert "pagelet-studio" not in user.window.get_by_label("Address").last.input_value()
    user.run()
    expect(user.window.locator("#run .notice:not(.good)")).to_have_count(0)
    lines = user.download("jsonl").decode().splitlines()
    assert len(lines) == len(demo.cars)
    assert "pagelet-studio" not in f"{lines}{user.window.content()}"

    user.press("Teach")
    user.press("Undo")
    user.upload("Open saved pages", [(folder / path).rename(f"{'abcd'[n]}.html") for n, path in enumerate(paths[:4])])
    user.run()
    expect(user.window.locator(".figures b").first).to_have_text(str(len(demo.cars)))
    expect(user.window.locator("#run .notice:not(.good)")).to_have_count(0)


def test_the_whole_database_and_its_files_are_got_from_one_search(demo, studio, monkeypatch):
    # A run begins without the site's stated total if learning that takes longer.
    monkeypatch.setattr("pagelet.studio.actions.run_and_save.PROBE_SECONDS", PATIENCE / 1000)
    user = studio(demo.url)
    window = user.window
    user.site.locator("#make").select_option("Ford")
    user.point("form button", menu=False)
    user.press("Keep these fields")
    user.run()
    fords = len(demo.search(make="Ford"))
    expect(window.locator("#run .notice.good")).to_contain_text(f"the site states {fords} results")
    window.get_by_label("Field with the links").select_option("image")
    window.get_by_label("Folder").fill("photos")
    user.run(button="Run and download")
    assert len(list(Path("photos").glob("*.svg"))) == fords
    expect(window.locator("#run code")).to_contain_text("--download image --into photos")
    user.run(button="Get the whole database")
    assert len(user.records()) == len(demo.cars)
    expect(window.locator("#run code")).to_contain_text(" --all ")
