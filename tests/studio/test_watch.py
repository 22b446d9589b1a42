"""The Watch screen runs each search as the terminal does."""

import json
from pathlib import Path
from threading import Event

import pytest
from support.dealer import NAMED, cars
from support.loopback import Reply

import pagelet


def taught(url, names=("title", "price", "town")):
    pagelet.teach(url, NAMED.truth(names)[:2]).save("cars.json")
    return Path("cars.json")


def test_every_search_is_listed_and_runs_with_its_own_settings(demo, call):
    pagelet.teach(f"{demo.url}/search", {"title": "2002 Ford F350", "price": "$36,999"}).save("cars.json")
    pagelet.watch("cars.json", queries=[{"make": "Ford"}, {"make": "Toyota"}])
    pagelet.watch("cars.json", fill={"make": "Ford"})
    pagelet.watch("cars.json", all=True, fill={"make": "Toyota"})
    pagelet.watch("cars.json", name="toyotas", sources=f"{demo.url}/search?make=Toyota", ignore="price")
    pagelet.watch("cars.json", name="with key", headers={"X-Key": "k3y"})
    studio = call(wrapper=Path("cars.json"))
    *names, private = studio.do("runs")["searches"]
    assert names == ["cars", "cars all make=Toyota", "cars make=Ford", "toyotas"]
    for name in names:
        answer = studio.watch(name)
        first, second = answer["runs"]
        assert (second["summary"], second["records"]) == ("no changes", first["records"])
    assert f"--name toyotas --source '{demo.url}/search?make=Toyota' --ignore price" in answer["command"]
    assert "was watched with `headers`" in studio.act("watch", search=private)["error"]


def test_a_changed_address_is_a_new_search_beside_the_old(demo, call):
    studio = call(f"{demo.url}/search")
    studio.name("2002 Ford F350", "title")
    studio.do("save", path="cars.json")
    pagelet.watch("cars.json")
    studio.do("open", source=f"{demo.url}/search?make=Toyota")
    studio.do("save", path="cars.json")
    answer = studio.watch()
    assert (answer["searches"], answer["runs"][0]["records"]) == (["cars 2", "cars"], len(demo.search(make="Toyota")))
    assert studio.watch("cars")["runs"][1]["summary"] == "no changes"


def test_the_terminals_repair_is_used_and_health_follows_it(serve, call):
    server = serve(NAMED)
    pagelet.watch(taught(server.url))
    server.app = NAMED.but(layout="cards", prefix="x-")
    assert pagelet.watch("cars.json").run.is_repaired
    studio = call(wrapper=Path("cars.json"))
    last = studio.watch()["runs"][-1]
    assert (last["status"], last["repaired"]) == ("complete", False)
    health = studio.do("check")
    assert (health["status"], health["isRepaired"], health["canRepair"]) == ("fits", True, True)


@pytest.mark.parametrize("status", [200, 429])
def test_a_rate_limit_is_no_redesign(serve, call, status):
    server = serve(NAMED)
    studio = call(wrapper=taught(server.url, ("title", "vin")), retries=0)
    limit = Reply("<h1>Too many requests</h1><p>Please slow down.</p>", status)
    server.app = lambda ask: limit if ask.path.startswith("/car/") else NAMED(ask)
    health = studio.do("check")
    assert (health["status"], health["canRepair"]) == ("blocked", False)


def test_many_changes_are_paged_filtered_and_downloaded_and_old_values_are_found(serve, call):
    stock = [car | {"title": f"Car {number}", "price": f"£{1000 + number}"} for number, car in enumerate(cars(130))]
    server = serve(NAMED)
    wrapper = taught(server.url)
    server.app = NAMED.but(stock=stock)
    pagelet.watch(wrapper)
    server.app = NAMED.but(stock=[car | {"price": car["price"].replace("£1", "£2")} for car in stock[:-3]])
    run = pagelet.watch(wrapper).run.number
    studio = call(wrapper=wrapper)
    assert [studio.do("changes", run=run, start=start)["left"] for start in (0, 100)] == [30, 0]
    assert [change["kind"] for change in studio.do("changes", run=run, kind="delete")["changes"]] == ["delete"] * 3
    lines = studio.get(f"runs/{run}/changes.jsonl")[1].splitlines()
    assert sum("change" in json.loads(line) for line in lines) == 130
    assert [change["title"] for change in studio.do("find", search="cars", text="£1007")["changes"]] == ["Car 7"]


def test_cheap_watching_opens_no_known_detail_page_and_is_remembered(serve, call):
    server = serve(NAMED)
    studio = call(wrapper=taught(server.url, ("title", "price", "vin")))
    studio.watch(changed_details=True)
    server.asked.clear()
    answer = studio.watch()
    assert (answer["runs"][-1]["summary"], server.paths("/car/")) == ("no changes", [])
    assert answer["command"].endswith("--details changed")


def test_a_run_in_progress_is_known_after_a_reload_and_can_be_stopped(serve, stack, call):
    server, asked, released = serve(NAMED), Event(), Event()
    studio = call(wrapper=taught(server.url))
    stack.callback(released.set)
    server.app = lambda ask: asked.set() or (released.wait() and None)
    studio.do("watch")
    asked.wait()
    assert studio.do("runs")["running"] == "cars"
    studio.do("unwatch")
    answer = studio.do("runs")
    assert (answer["running"], answer["runs"], answer["problem"]) == (None, [], None)
