"""The Watch screen runs each search as the terminal does."""

from datetime import date
from pathlib import Path

from playwright.sync_api import expect
from support.dealer import NAMED, cars
from support.loopback import Reply
from support.pointer import NARROW

import pagelet


def taught(url, names=("title", "price", "town")):
    pagelet.teach(url, NAMED.truth(names)[:2]).save("cars.json")
    return Path("cars.json")


def choose(user, search):
    user.window.get_by_label("Search").select_option(search)
    user.settle()


def test_every_search_is_listed_and_runs_with_its_own_settings(demo, studio):
    pagelet.teach(f"{demo.url}/search", {"title": "2002 Ford F350", "price": "$36,999"}).save("cars.json")
    pagelet.watch("cars.json", queries=[{"make": "Ford"}, {"make": "Toyota"}])
    pagelet.watch("cars.json", fill={"make": "Ford"})
    pagelet.watch("cars.json", all=True, fill={"make": "Toyota"})
    pagelet.watch("cars.json", name="toyotas", sources=f"{demo.url}/search?make=Toyota", ignore="price")
    pagelet.watch("cars.json", name="with key", headers={"X-Key": "k3y"})
    names = ["cars", "cars all make=Toyota", "cars make=Ford", "toyotas"]
    user = studio(wrapper=Path("cars.json"))
    window = user.window
    user.press("Watch")
    expect(window.get_by_label("Search").locator("option")).to_have_text([*names, "with key"])
    expect(window.locator("button.run")).to_contain_text(str(date.today().year))
    for name in names:
        choose(user, name)
        assert user.compare() == "No changes"
    expect(window.locator("#watch code")).to_contain_text(
        f"--name toyotas --source '{demo.url}/search?make=Toyota' --ignore price"
    )
    choose(user, "with key")
    expect(window.locator(".runs .notice")).to_contain_text("was watched with `headers`")
    expect(window.get_by_role("button", name="Run and compare")).to_be_disabled()

    user.press("Teach")
    user.open(f"{demo.url}/search?make=Acura")
    user.save("cars.json")
    user.press("Watch")
    expect(window.get_by_label("Search")).to_have_value("cars 2")
    assert user.compare() == "First run"
    expect(window.locator("button.run")).to_contain_text(f"{len(demo.search(make='Acura'))} records")


def test_the_terminals_repair_is_used_and_health_follows_the_site(serve, studio):
    server = serve(NAMED)
    pagelet.watch(taught(server.url, ("title", "price", "vin")))
    server.app = redesigned = NAMED.but(layout="cards", prefix="x-")
    assert pagelet.watch("cars.json").run.is_repaired
    user = studio(wrapper=Path("cars.json"), retries=0)
    health = user.window.locator(".health")
    user.press("Watch")
    expect(health).to_contain_text("This search uses a repair that a run made")
    for status in (200, 429):
        limit = Reply("<h1>Too many requests</h1><p>Please slow down.</p>", status)
        server.app = lambda ask, limit=limit: limit if ask.path.startswith("/car/") else redesigned(ask)
        user.press("Check again")
        expect(health).to_contain_text("The site refuses or limits requests")
        expect(health.get_by_role("button", name="Review a repair")).to_have_count(0)
    server.app = redesigned
    assert user.compare() == "No changes"
    expect(health).to_contain_text("The wrapper fits")
    expect(user.window.locator("button.run").first).not_to_contain_text("repaired")


def test_new_records_cannot_be_told_after_a_partial_start_and_cheap_watching_is_remembered(serve, studio):
    server = serve(NAMED)
    wrapper = taught(server.url, ("title", "price", "vin"))
    server.app = lambda ask: Reply("Broken", 500) if ask.values.get("page") == "3" else NAMED(ask)
    pagelet.watch(wrapper, retries=0)
    server.app = NAMED
    user = studio(wrapper=wrapper)
    window = user.window
    user.press("Watch")
    user.click(window.get_by_label("Open only the detail pages"))
    user.compare()
    expect(window.locator(".changes")).to_contain_text("New ones can be told from the next run on")
    window.reload()
    expect(window.locator(".health")).to_contain_text("The wrapper fits")
    expect(window.locator("#watch code")).to_contain_text("--details changed")
    server.asked.clear()
    assert user.compare() == "No changes"
    expect(window.locator(".health")).to_contain_text("The wrapper fits")
    assert server.paths("/car/") == []


def test_every_change_can_be_reached_and_a_run_stopped_after_a_reload(serve, hang, studio):
    stock = [
        car | {"title": f"Car {n} {'with extras ' * 12}".strip(), "price": f"£{1000 + n}"}
        for n, car in enumerate(cars(130))
    ]
    server = serve(NAMED.but(stock=stock))
    pagelet.teach(server.url, server.app.truth(("title", "price", "vin"))[:2]).save("cars.json")
    pagelet.watch("cars.json", retries=0)
    dearer = NAMED.but(stock=[car | {"price": car["price"].replace("£1", "£2")} for car in stock[:-3]])
    server.app = dearer
    pagelet.watch("cars.json")
    server.app = lambda ask: None if ask.path[:-1] == "/car/5" else NAMED.but(stock=stock[:-3])(ask)
    pagelet.watch("cars.json", retries=0)
    server.app = dearer
    user = studio(wrapper=Path("cars.json"))
    window = user.window
    user.press("Watch")
    expect(window.locator(".health")).to_contain_text("The wrapper fits")
    user.click(window.locator(".changes summary"))
    assert window.locator(".changes .scroller").bounding_box()["height"] > 150
    user.click(window.locator("button.run").nth(1))
    user.press("Next changes")
    expect(window.locator(".changes .turning")).to_have_text("101–130 of 130")
    user.press("Gone")
    expect(window.locator(".change")).to_have_count(3)
    assert user.download("html").count(b"Car 129 ") > 0
    user.resize(NARROW)
    history = window.get_by_role("button", name="History").first
    history.scroll_into_view_if_needed()
    expect(history).to_be_in_viewport(ratio=1)
    assert user.fits()
    window.get_by_label("Find a record").fill("£1007")
    user.key("Enter")
    expect(window.locator(".change b")).to_contain_text(["Car 7 "])

    server.app = hang
    user.press("Run and compare")
    window.reload()
    expect(window.locator(".health")).to_contain_text("Running the search")
    user.press("Stop")
    expect(window.get_by_role("button", name="Run and compare")).to_be_visible()
    expect(window.locator("button.run")).to_have_count(3)
