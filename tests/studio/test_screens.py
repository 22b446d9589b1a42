"""The interface keeps what the user typed, fits a narrow window, and leads to every run and change."""

import json
from pathlib import Path
from threading import Event

from playwright.sync_api import expect
from support.dealer import NAMED, cars
from support.loopback import Reply

import pagelet

NARROW = {"width": 400, "height": 700}


def fits(user):
    """Whether each control of the header, and the screen below it, is inside the window."""
    return user.window.evaluate(
        """[...document.querySelectorAll("#header :is(a, button), #menu, .card")]
            .map(one => one.getBoundingClientRect()).every(box => box.left >= 0 && box.right <= innerWidth)"""
    )


def test_typed_names_and_the_click_after_them_are_kept(demo, studio):
    user = studio(f"{demo.url}/search")
    window = user.window
    user.point("h2 a")
    window.keyboard.type("car")
    user.key("ArrowUp")
    expect(user.menu.locator("blockquote")).to_contain_text("Harbor Auto")
    user.key("ArrowDown")
    expect(user.menu.locator("blockquote")).to_have_text("2002 Ford F350")
    user.key("Enter")
    user.pick(".color", "colour")
    user.pick(".price", "price")
    user.point(".price", nth=1)
    user.press("Wrong match")
    expect(window.locator("#toast .warning")).to_contain_text("That also changed")
    user.press("Undo")

    user.tab("Catalog")
    window.get_by_label("Name of car").fill("title")
    window.get_by_label("Rules and more for colour").hover()
    with window.expect_response(lambda response: "rename" in (response.request.post_data or "")) as renamed:
        window.mouse.down()
    renamed.value.finished()
    window.evaluate("new Promise(requestAnimationFrame)")
    window.mouse.up()
    user.settle()
    expect(window.locator("[data-part=colour] .details")).to_be_visible()
    expect(window.get_by_label("Name of title")).to_be_visible()
    window.get_by_label("Key of colour").select_option("identifier")
    expect(window.locator(".caution")).to_contain_text("does not identify a record")
    window.get_by_label("Type of price").select_option("price:.")
    expect(window.get_by_label("Type of price")).to_have_value("price")

    window.set_viewport_size(NARROW)
    user.point(".seller")
    left, right, middle = user.place(".seller")
    menu = user.menu.bounding_box()
    assert not (
        menu["y"] < middle < menu["y"] + menu["height"] and menu["x"] < right and left < menu["x"] + menu["width"]
    )
    assert fits(user)


def test_results_show_their_evidence_their_faults_and_their_age(serve, studio):
    server = serve(NAMED)
    user = studio(server.url, retries=0)
    window = user.window
    user.press("Keep these fields")
    user.follow("td a")
    user.pick(".vin", "vin")
    user.run()
    expect(window.locator("#run .notice.good")).to_contain_text("These are all")
    server.app = lambda ask: Reply("Broken", 500) if ask.path == "/car/20" else NAMED(ask)
    user.press("Run")
    expect(window.locator("#run .notice.bad a")).to_have_attribute("href", f"{server.url}/car/20")
    user.press("Row 21")
    expect(window.locator("tr.faulty")).to_be_in_viewport()
    window.set_viewport_size(NARROW)
    assert fits(user)
    user.press("Show the last complete run, with 24 records")
    expect(window.locator("#run .state")).to_have_text("Complete")
    assert [record["vin"] for record in user.records()] == [car["vin"] for car in NAMED.stock]
    user.key("Control+z")
    expect(window.locator("#run")).to_contain_text("from before your latest change")
    expect(window.locator("#run code")).to_have_count(0)


def test_every_change_can_be_reached_and_a_run_stopped_after_a_reload(serve, stack, studio):
    stock = [
        car | {"title": f"Car {n} {'with extras ' * 12}".strip(), "price": f"£{1000 + n}"}
        for n, car in enumerate(cars(130))
    ]
    server, released = serve(NAMED.but(stock=stock)), Event()
    pagelet.teach(server.url, server.app.truth(("title", "price", "vin"))[:2]).save("cars.json")
    pagelet.watch("cars.json", name="other")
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
    expect(window.get_by_label("Search").locator("option")).to_have_text(["cars", "other"])
    assert window.locator(".changes .scroller").bounding_box()["height"] > 150
    user.click(window.locator("button.run").nth(1))
    user.press("Next changes")
    expect(window.locator(".changes .turning")).to_have_text("101–130 of 130")
    user.press("Gone")
    expect(window.locator(".change")).to_have_count(3)
    assert user.download("html").count(b"Car 129 ") > 0
    window.set_viewport_size(NARROW)
    history = window.get_by_role("button", name="History").first
    history.scroll_into_view_if_needed()
    expect(history).to_be_in_viewport(ratio=1)
    assert fits(user)

    stack.callback(released.set)
    server.app = lambda ask: released.wait() and None
    user.press("Run and compare")
    window.reload()
    expect(window.locator(".health")).to_contain_text("Running the search")
    user.press("Stop")
    expect(window.get_by_role("button", name="Run and compare")).to_be_visible()
    expect(window.locator("button.run")).to_have_count(3)


def test_a_scripts_data_request_replaces_the_browser(serve, studio):
    page = """<ul></ul><script>fetch("/api/cars").then(answer => answer.json()).then(({ hits }) => {
        const items = hits.map(car => `<li><h2>${car.title}</h2><p>${car.vin}</p></li>`);
        document.querySelector("ul").innerHTML = items.join("");
    })</script>"""
    hits = [{"title": car["title"], "vin": car["vin"]} for car in NAMED.stock[:8]]
    answer = Reply(json.dumps({"hits": hits}), headers={"Content-Type": "application/json"})
    user = studio(serve(lambda ask: {"/": page, "/api/cars": answer}.get(ask.path)).url, browser=True)
    user.pick("h2", "title")
    user.press("Find the data")
    expect(user.window.locator(".chip.request")).to_be_visible()
    user.point("p[class$=vin]")
    expect(user.menu.get_by_label("Field name")).to_have_value("vin")
    user.key("Enter")
    user.run()
    assert user.records() == hits
    user.save("cars.json")
    assert not pagelet.load("cars.json").blueprint.entry.browser
