"""The studio in a real browser, by mouse and keyboard."""

import csv
import io
from pathlib import Path
from threading import Event

from playwright.sync_api import expect
from support.loopback import Reply, redirect

import pagelet

FRUIT = ["Apple", "Banana", "Cherry", "Damson", "Elder", "Fig", "Grape", "Hazel"]


def fruit_list(names, after=""):
    rows = "".join(
        f'<li class="fruit"><h2>{name}</h2><p>Ref {100 + FRUIT.index(name)}, from Kent</p></li>' for name in names
    )
    return f"<!doctype html><title>Fruit</title><ul>{rows}</ul>{after}"


def test_the_whole_walk_gives_the_sites_database_and_then_its_changes(demo, studio):
    user = studio()
    window = user.window
    window.get_by_label("Address").fill(demo.url.removeprefix("http://"))
    user.key("Enter")
    user.site.locator("#make").select_option("Ford")
    user.point("form button", menu=False)
    fords = [car.shown() for car in demo.search(make="Ford")]
    expect(window.locator(".offer")).to_contain_text("Found 10 records")
    assert user.site.locator("pagelet-highlights .item").count() == 10
    assert user.site.locator("li img").first.evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert user.site.locator(".masthead").evaluate("bar => getComputedStyle(bar).display") == "flex"

    user.pick("h2 a", "title")
    for name in ("price", "mileage", "color", "seller"):
        user.point(f".{name}")
        expect(user.menu.get_by_label("Field name")).to_have_value(name)
        user.key("Enter")
    assert user.table()["price"] == [car["price"] for car in fords[:10]]
    assert user.lit("title") == 10
    expect(user.site.locator("pagelet-highlights .next")).not_to_have_count(0)

    user.follow("h2 a")
    user.pick("th:text('VIN') + td", "vin")
    user.pick("th:text('Engine') + td", "engine")
    user.point(".features li")
    user.click(window.get_by_label("All 2 like it"))
    user.name("features")
    user.pick(".description", "description")
    table = user.table()
    window.reload()
    expect(user.site.locator('[data-field="vin"]')).to_have_count(1)
    assert user.table() == table

    user.tab("Catalog")
    user.click(window.locator("[data-part=vin]").get_by_text("Suggested identifier"))
    expect(window.get_by_label("Key of vin")).to_have_value("identifier")
    user.run()
    assert user.records() == fords
    assert [row["title"] for row in csv.DictReader(io.StringIO(user.download("csv").decode("utf-8-sig")))] == [
        car["title"] for car in fords
    ]
    assert f'Id="{fords[0]["vin"]}"'.encode() in user.download("xml")
    user.save("cars.json")
    user.press("Copy")
    user.wait_until("await navigator.clipboard.readText() === 'pagelet extract cars.json -o records.csv'")

    user.press("Watch")
    expect(window.locator(".health")).to_contain_text("The wrapper fits")
    user.press("Run and compare")
    expect(window.locator(".changes h2")).to_have_text("First run")
    reduced = next(car for car in demo.next_day().reduced if car.make == "Ford")
    user.press("Run and compare")
    expect(window.locator(".changes h2")).to_have_text("1 new, 2 changed, 1 gone")
    expect(window.locator(".chart :is(.insert, .update, .delete)")).to_have_count(3)
    user.press("History", window.locator(".change.update", has_text=reduced.vin))
    expect(window.locator(".change .kind")).to_have_text(["Changed", "First seen"])
    expect(window.locator(".change.update dd")).to_contain_text(f"→ {reduced.shown()['price']}")


def test_matches_are_corrected_by_clicking_and_undone(demo, studio):
    user = studio(f"{demo.url}/search")
    prices = [car.shown()["price"] for car in demo.cars[:10]]
    asked = ["Call the seller" if price is None else price for price in prices]
    user.pick(".price", "price")
    user.point("li img")
    user.name("photo")
    user.point("h2 a")
    user.press("Link")
    expect(user.menu.locator("blockquote")).to_have_text(f"{demo.url}/cars/1")
    user.name("page")
    assert user.table() == {
        "price": prices,
        "photo": [f"{demo.url}/photos/{car.number}.svg" for car in demo.cars[:10]],
        "page": [demo.url + car.path for car in demo.cars[:10]],
    }

    user.point(".enquire")
    user.press("price", user.menu)
    assert user.table()["price"] == asked
    user.point(".enquire")
    user.press("Wrong match")
    assert user.table()["price"] == prices
    user.key("Control+z")
    assert user.table()["price"] == asked
    user.press("Redo")
    assert user.table()["price"] == prices


def test_a_doubtful_record_is_brought_up_and_the_answer_learned(serve, studio):
    facts = dict.fromkeys(FRUIT[:5], '<p class="one two">red</p>') | {
        "Cherry": '<p class="one">big</p><p class="two">tan</p>'
    }
    rows = "".join(f"<li><h2>{name}</h2>{fact}</li>" for name, fact in facts.items())
    user = studio(serve(lambda ask: f"<ul>{rows}</ul>").url)
    user.pick("h2", "name")
    user.pick("li p", "colour")
    other = "big" if user.table()["colour"][2] == "tan" else "tan"
    user.press("Decide")
    doubt = user.window.locator(".doubt", has_text="Cherry").filter(has_text="colour")
    user.press("Show", doubt)
    expect(user.site.locator("pagelet-highlights .chosen")).to_have_count(1)
    user.press(other, doubt)
    expect(doubt).to_have_count(0)
    user.tab("Records")
    assert user.table()["colour"] == ["red", "red", other, "red", "red"]


def test_a_saved_wrapper_opens_again_and_its_tree_can_be_edited(demo, studio):
    pagelet.teach(f"{demo.url}/search", {"title": "2002 Ford F350", "price": "$36,999", "color": "Red"}).save(
        "cars.json"
    )
    user = studio(wrapper=Path("cars.json"))
    window = user.window
    assert user.lit("title") == 10
    user.pick(".mileage", "miles")
    user.tab("Catalog")
    window.get_by_label("Name of title").fill("car")
    user.key("Enter")
    window.get_by_label("Type of miles").select_option("integer")
    window.get_by_label("Key of color").select_option("facilitator")
    user.settle()
    user.press("Rules and more for price")
    expect(window.locator(".details code").first).to_contain_text("price")
    user.press("Delete")
    user.press("Rules and more for miles")
    user.press("Earlier")
    user.save("cars.json")

    first = next(iter(pagelet.load("cars.json").crawl()))
    assert [(name, first[name]) for name in first if name[0] != "_"] == [
        ("car", "2002 Ford F350"),
        ("miles", 22361),
        ("color", "Red"),
    ]
    assert "color  facilitator" in str(pagelet.load("cars.json"))


def test_login_selection_keyboard_and_a_pointed_next_link(serve, studio):
    def app(ask):
        if ask.values.get("password") == "sesame":
            return redirect("/", Set_Cookie="in=1")
        if "in=1" not in ask.headers.get("Cookie", ""):
            return '<form method="post"><input name="user"><input type="password" name="password"></form>'
        if ask.path == "/zq":
            return fruit_list(FRUIT[4:], '<p><a class="about" href="/about">About</a></p>')
        return fruit_list(
            FRUIT[:4], '<p><a class="about" href="/about">About</a> <a class="on" href="/zq">Yonder</a></p>'
        )

    user = studio(serve(app).url)
    expect(user.window.locator("#side")).to_contain_text("This page has a login")
    user.enter("[name=user]", "ann")
    user.enter("[name=password]", "sesame")
    user.key("Enter")
    user.window.locator("#frame").focus()
    user.key("ArrowRight")
    user.key("Enter")
    expect(user.menu.locator("blockquote")).to_have_text("Apple")
    user.name("name")
    user.select("li p", "100")
    user.name("ref")
    user.press("Point at it")
    user.point("a.on", menu=False)
    expect(user.window.locator("#footing")).to_contain_text("Next page found")
    user.run()
    assert user.records() == [{"name": name, "ref": str(100 + index)} for index, name in enumerate(FRUIT)]
    user.save("fruit.json")
    assert "sesame" not in Path("fruit.json").read_text() + user.window.content()
    expect(user.window.locator("#run .terminal code")).to_contain_text("PAGELET_PASSWORD=… pagelet extract fruit.json")


def test_a_stopped_run_keeps_its_records_and_says_that_it_is_partial(serve, stack, studio):
    released = Event()

    def app(ask):
        number = int(ask.values.get("page", 1))
        if number == 4:
            released.wait()
        return fruit_list(FRUIT[2 * number - 2 : 2 * number], f'<a rel="next" href="/?page={number + 1}">Next</a>')

    user = studio(serve(app).url)
    stack.callback(released.set)
    user.pick("h2", "name")
    user.press("Run")
    expect(user.window.locator(".figures b").first).to_have_text("6")
    user.press("Stop")
    expect(user.window.locator("#run .state")).to_have_text("Stopped early")
    assert b"stopped before its end" in user.download("xml")
    assert [record["name"] for record in user.records() if record] == FRUIT[:6]


def test_a_redesign_is_shown_and_its_repair_reviewed(serve, studio):
    looks = {"page": fruit_list(FRUIT)}
    user = studio(serve(lambda ask: Reply(looks["page"])).url)
    user.pick("h2", "name")
    user.pick("li p", "origin")
    user.save("fruit.json")
    user.press("Watch")
    user.press("Run and compare")
    expect(user.window.locator(".changes")).to_contain_text("8 records")
    for old, new in {
        "<ul>": "<main>",
        "</ul>": "</main>",
        'li class="fruit"': 'div class="c"',
        "/li": "/div",
        "h2": "b",
    }.items():
        looks["page"] = looks["page"].replace(old, new)
    user.press("Check again")
    user.press("Review a repair")
    expect(user.window.locator(".edits")).to_contain_text("Apple")
    user.press("Accept the repair")
    expect(user.window.locator(".health")).to_contain_text("The wrapper fits")
    assert [record["name"] for record in pagelet.load("fruit.json").crawl()] == FRUIT
    user.press("Teach")
    assert user.table()["name"] == FRUIT


def test_a_click_marks_its_own_value_in_an_uploaded_page_with_a_legacy_encoding_and_broken_markup(studio):
    names = ["東京", "大阪", "京都", "札幌"]
    rows = "".join(f"<tr><td><b><font>{name}<td class=a>同じ<td class=b><i>同じ</b>\r\n" for name in names)
    Path("old.html").write_bytes(
        f"<meta charset=shift_jis>先頭<table><form>迷子{rows}</table></body>末尾".encode("shift_jis")
    )
    user = studio()
    with user.window.expect_file_chooser() as chooser:
        user.press("Open saved pages")
    chooser.value.set_files("old.html")
    expect(user.site.locator("pagelet-highlights")).to_be_attached()
    for words in ("先頭", "迷子", "末尾"):
        user.point("body", words=words)
        expect(user.menu.locator("blockquote")).to_have_text(words)
        user.key("Escape")
    user.pick("font", "city")
    user.pick("td.b", "second", nth=1)
    assert user.table()["city"] == names
    lights = user.site.locator('[data-field="second"]').all()
    assert len(lights) == 4
    assert all(light.bounding_box()["x"] > user.place("td.a")[1] - 3 for light in lights)


def test_nothing_in_a_page_or_its_values_runs(serve, studio):
    markup = '<img src=x onerror="top.ran=1"><script>top.ran=1</script>'
    shown = markup.replace("&", "&amp;").replace("<", "&lt;")
    rows = "".join(
        f"""<li onclick="top.ran=1" onmouseover="top.ran=1"><h2><a href="javascript:top.ran=1" target="_top">
        {name}</a></h2><p>{name} {shown}</p></li>"""
        for name in FRUIT[:4]
    )
    hostile = f"""<!doctype html><meta http-equiv="refresh" content="1;url=/ran"><!--{"x" * 2000}-->
    <title><!--</title>{markup}--></title><link rel="prefetch" href="/ran"><script src="/ran"></script>
    <body onload="top.ran=1">{markup}<svg onload="top.ran=1"><style>{markup}</style></svg>
    <iframe src="/ran" srcdoc="<script>top.ran=1</script>"></iframe><object data="/ran"></object><embed src="/ran">
    <noscript><p title='</noscript>{markup}'></p></noscript><video src="/ran" poster="/ran" autoplay></video>
    <input autofocus onfocus="top.ran=1"><form action="/ran"><button formaction="/ran">Buy</button></form>
    <ul>{rows}</ul><footer>{"A page with this much text is not fetched with a browser. " * 20}</footer>"""
    site = serve(lambda ask: hostile if ask.path == "/" else None)
    user = studio(site.url)
    user.point("button")
    user.key("Escape")
    user.pick("h2 a", markup)
    user.pick("li p", "text")
    assert user.table() == {markup: FRUIT[:4], "text": [f"{name} {markup}" for name in FRUIT[:4]]}
    user.tab("Catalog")
    user.run()
    expect(user.window.locator("#run tbody")).to_contain_text(markup)

    assert user.window.evaluate("window.ran") is None
    assert site.paths("/ran") == []
    assert user.window.locator("main img").count() == 0
    assert user.site.locator("script, [onclick], [onerror], [onload], [srcdoc], [href^=javascript]").count() == 0
