"""The interface keeps what the user typed, fits a narrow window, and shows how its records were got."""

import json

from playwright.sync_api import expect
from support.dealer import NAMED
from support.loopback import Reply
from support.pointer import NARROW, TWO_FRAMES

import pagelet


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
    user.pick(".seller", "seller")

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
    expect(window.locator("[data-part=colour] .caution")).to_contain_text("does not identify a record")
    window.get_by_label("Type of seller").select_option("integer")
    expect(window.locator("[data-part=seller] .caution")).to_contain_text("“Route 9 Cars” becomes 9")
    window.get_by_label("Type of price").select_option("decimal:.")
    expect(window.get_by_label("Type of price")).to_have_value("decimal")

    user.resize(NARROW)
    user.point(".seller")
    left, right, middle = user.place(".seller")
    menu = user.menu.bounding_box()
    assert not (
        menu["y"] < middle < menu["y"] + menu["height"] and menu["x"] < right and left < menu["x"] + menu["width"]
    )
    assert user.fits()


def test_a_late_answer_keeps_what_is_being_typed_and_changes_stay_in_order(serve, studio):
    user = studio(serve(NAMED).url)
    window, held = user.window, []
    user.pick("td a", "title")
    user.pick(".seller", "seller")
    user.tab("Catalog")
    window.route("**/act?*", lambda route: held.append(route), times=1)
    window.get_by_label("Name of title").fill("car")
    window.get_by_label("Name of seller").focus()
    window.get_by_label("Name of title").fill("model")
    window.get_by_label("Name of seller").fill("deal")
    while not held:
        window.evaluate(TWO_FRAMES)
    held[0].continue_()
    user.settle()
    window.keyboard.type("er")
    user.key("Enter")
    user.tab("Records")
    assert list(user.table()) == ["model", "dealer"]


def test_results_show_their_evidence_their_faults_and_their_age(serve, studio):
    server = serve(NAMED)
    user = studio(server.url, retries=0)
    window = user.window
    user.press("Keep these fields")
    user.follow("td a")
    user.pick(".vin", "vin")
    user.run()
    expect(window.locator("#run .notice.good")).to_contain_text("The run is complete, since")
    server.app = lambda ask: Reply("Broken", 500) if ask.path == "/car/20" else NAMED(ask)
    user.press("Run")
    expect(window.locator("#run .notice.bad a")).to_have_attribute("href", f"{server.url}/car/20")
    user.press("Row 21")
    expect(window.locator("tr.faulty")).to_be_in_viewport()
    user.resize(NARROW)
    assert user.fits()
    user.press("Show the last complete run, with 24 records")
    expect(window.locator("#run .state")).to_have_text("Complete")
    assert [record["vin"] for record in user.records()] == [car["vin"] for car in NAMED.stock]
    user.key("Control+z")
    expect(window.locator("#run")).to_contain_text("from before your latest change")
    expect(window.locator("#run code")).to_have_count(0)


def test_a_scripts_data_request_replaces_the_browser(serve, studio):
    page = """<ul></ul><script>fetch("/api/cars").then(answer => answer.json()).then(({ hits }) => {
        const items = hits.map(car => `<li><h2>${car.title}</h2><p>${car.vin}</p></li>`);
        document.querySelector("ul").innerHTML = items.join("");
    })</script>"""
    hits = [{"title": car["title"], "vin": car["vin"]} for car in NAMED.stock[:8]]
    answer = Reply(json.dumps({"hits": hits}), headers={"Content-Type": "application/json"})
    user = studio(serve(lambda ask: {"/": page, "/api/cars": answer}.get(ask.path)).url)
    expect(user.window.locator("#toast")).to_contain_text("Scripts build this page")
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


def test_only_the_pages_that_scripts_build_come_through_the_browser(serve, studio):
    def app(ask):
        if not ask.path.startswith("/car/"):
            return NAMED.but(stock=NAMED.stock[:3])(ask)
        html = NAMED(ask).partition("<body>")[2].encode().hex()
        return f"<body><script>document.body.innerHTML = decodeURIComponent('{html}'.replace(/../g, '%$&'))</script>"

    user = studio(serve(app).url)
    scripts = user.window.get_by_role("button", name="Scripts")
    expect(scripts).to_have_attribute("aria-pressed", "false")
    user.follow("td a")
    expect(scripts).to_have_attribute("aria-pressed", "true")
    user.pick(".vin", "vin")
    assert user.table()["vin"] == [car["vin"] for car in NAMED.stock[:3]]
    user.press("Scripts")
    expect(user.site.locator(".vin")).to_have_count(0)
