"""`crawl(all=True)` on forms whose names and words say nothing in English."""

import json
import subprocess
import sys

import pytest
from support.capped_site import FIELDS, FORMS, ZONES, CappedSite, box, iso, plants, price_of, select
from support.loopback import Reply, redirect

import pagelet
from pagelet.web.browser.chromium import find_browser

SELECTS = select("a", ZONES) + select("b", FORMS)
BY_SELECTS = {"a": lambda plant, text: plant["zone"] == text, "b": lambda plant, text: plant["form"] == text}
PRICES = box("x", "number") + box("y", "number")
BY_PRICE = {
    "x": lambda plant, text: price_of(plant) >= float(text),
    "y": lambda plant, text: price_of(plant) <= float(text),
}
CELL = {"a": "Heide", "b": "Baum"}
STATUSES = {
    "total": "Treffer: {}".format,
    "remark": lambda count: "Es werden nur die ersten Treffer angezeigt." * (count > 30),
    "silent": lambda count: "",
    "capped total": lambda count: f"Treffer: {min(count, 30)}",
}


def silent(count):
    return ""


@pytest.fixture
def learn(serve):
    def learned(site, fill, app=None, fields=FIELDS, **options):
        server = serve(app or site)
        examples = [{name: plant[name] for name in fields} for plant in site.found(fill)[:2]]
        wrapper = pagelet.teach(f"{server.url}/", examples, fill=fill, **{"id": "code"} | options)
        server.asked.clear()
        return wrapper, server

    return learned


def codes(records):
    return sorted(record["code"] for record in records)


def assert_exact(wrapper, expected, **options):
    run = wrapper.crawl(all=True, **options)
    assert codes(run) == codes(expected)
    assert run.report.reasons == []
    return run.report


def assert_exact_or_partial(wrapper, expected):
    run = wrapper.crawl(all=True)
    found = codes(run)
    assert len(found) == len(set(found))
    assert run.report.complete == (found == codes(expected)), run.report.reasons
    return run.report


@pytest.mark.parametrize("status", STATUSES)
def test_selects_cover_the_form_however_the_cap_shows(learn, status):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS, STATUSES[status])
    wrapper, server = learn(site, CELL)
    report = assert_exact(wrapper, site.plants)
    assert [evidence.kind for evidence in report.evidence] == ["total" if status == "total" else "searches"]
    assert len(server.paths("/")) < 2.6 * 30


def test_a_silent_cap_that_is_no_round_number_is_found(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS, silent, cap=32)
    assert_exact(learn(site, CELL)[0], site.plants)


@pytest.mark.parametrize("status", ["total", "silent"])
def test_a_site_with_no_cap_is_read_once(learn, status):
    site = CappedSite(plants(203), SELECTS, BY_SELECTS, STATUSES[status], cap=1000)
    assert assert_exact(learn(site, CELL)[0], site.plants).searches <= 2


@pytest.mark.parametrize("status", ["total", "silent"])
def test_an_empty_cell_is_told_from_a_refusal(learn, status):
    kept = [plant for plant in plants(300) if (plant["zone"], plant["form"]) != ("Marsch", "Strauch")]
    for refuses in False, True:
        site = CappedSite(kept, SELECTS, BY_SELECTS, STATUSES[status], refuses=refuses)
        assert_exact(learn(site, CELL)[0], kept)


def test_radio_buttons_by_post_with_a_default_that_means_any(learn):
    radios = "".join(f"<label><input type=radio name=a value={n}>{zone}</label>" for n, zone in enumerate(ZONES, 1))
    controls = f"<label><input type=radio name=a value=0 checked>Alle</label>{radios}{select('b', FORMS)}"
    tests = BY_SELECTS | {"a": lambda plant, text: text == "0" or plant["zone"] == ZONES[int(text) - 1]}
    site = CappedSite(plants(300), controls, tests, method="post")
    assert_exact(learn(site, {"a": "3", "b": "Baum"})[0], site.plants)


@pytest.mark.parametrize("status", ["total", "silent"])
def test_selects_with_no_empty_option_and_one_that_only_sorts(learn, status):
    controls = select("s", ["auf", "ab"], None) + select("a", ZONES, None) + select("b", FORMS, None)
    site = CappedSite(plants(300), controls, BY_SELECTS, STATUSES[status])
    site.order = lambda found, values: found[:: -1 if values.get("s") == "ab" else 1]
    assert assert_exact(learn(site, CELL)[0], site.plants).searches < 45


def test_a_checkbox_that_brings_in_more_records(learn):
    site = CappedSite(plants(300), f"{SELECTS}<input type=checkbox name=c>", BY_SELECTS)
    site.order = lambda found, values: [plant for plant in found if "c" in values or plant["code"][-1] != "7"]
    assert_exact(learn(site, CELL)[0], site.plants)


@pytest.mark.parametrize("status", ["total", "silent"])
def test_values_outside_the_options_make_it_partial(learn, status):
    site = CappedSite(plants(300), select("a", ZONES[:-1]) + select("b", FORMS), BY_SELECTS, STATUSES[status])
    assert not assert_exact_or_partial(learn(site, CELL)[0], site.plants).complete


def test_a_total_that_only_capped_searches_state_shows_a_missing_record(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS, lambda count: f"Die ersten von {count} Treffern" * (count > 30))
    site.plants[-1] |= {"zone": "Moor", "form": "Moos"}
    report = assert_exact_or_partial(learn(site, CELL)[0], site.plants)
    assert [skip.reason for skip in report.skipped] == ["the widest search has 300 results, of which 299 were reached"]


def test_another_control_reaches_what_a_select_leaves_out(learn):
    site = CappedSite(plants(300), select("a", ZONES[:-1]) + PRICES, BY_SELECTS | BY_PRICE)
    assert_exact(learn(site, {"a": "Heide", "y": "150"})[0], site.plants)


@pytest.mark.parametrize("status", ["total", "silent"])
def test_records_with_no_value_for_a_range_make_it_partial(learn, status):
    def priced(test):
        return lambda plant, text: plant["price"] != "–" and test(plant, text)

    site = CappedSite(plants(300), PRICES, {name: priced(test) for name, test in BY_PRICE.items()}, STATUSES[status])
    for plant in site.plants[5::20]:
        plant["price"] = "–"
    assert not assert_exact_or_partial(learn(site, {"x": "100", "y": "115"})[0], site.plants).complete


@pytest.mark.parametrize("status", ["total", "silent"])
@pytest.mark.parametrize(("lower", "upper"), [("__ge__", "__le__"), ("__ge__", "__lt__"), ("__gt__", "__lt__")])
def test_dates_typed_as_text_with_either_kind_of_end(learn, status, lower, upper):
    tests = {
        "x": lambda plant, text: getattr(iso(plant["sown"]), upper)(iso(text)),
        "y": lambda plant, text: getattr(iso(plant["sown"]), lower)(iso(text)),
    }
    site = CappedSite(plants(300), box("x") + box("y"), tests, STATUSES[status])
    assert_exact(learn(site, {"y": "01.10.2024", "x": "20.10.2024"})[0], site.plants)


@pytest.mark.parametrize("kind", ["cheapest first", "dearest first", "field not learned", "refuses", "silent"])
def test_a_number_range(learn, kind):
    site = CappedSite(plants(300), PRICES, BY_PRICE, STATUSES.get(kind, STATUSES["total"]), refuses=kind == "refuses")
    if "first" in kind:
        site.plants.sort(key=price_of, reverse=kind == "dearest first")
    fields = ("code", "name") if kind == "field not learned" else FIELDS
    wrapper, server = learn(site, {"x": "100", "y": "115"}, fields=fields)
    assert_exact(wrapper, site.plants)
    assert len(server.paths("/")) < 3.5 * 30


def test_a_range_made_of_two_selects(learn):
    steps = range(0, 1500, 10)
    site = CappedSite(plants(200), select("x", steps) + select("y", steps), BY_PRICE)
    assert assert_exact(learn(site, {"x": "100", "y": "120"})[0], site.plants).searches < 40


@pytest.mark.parametrize("letters", ["abdeik", "абвгде"])
def test_prefixes_reach_a_stated_total(learn, letters):
    tests = {"n": lambda plant, text: plant["name"].lower().startswith(text.lower())}
    site = CappedSite(plants(300, letters=letters), box("n"), tests)
    assert_exact(learn(site, {"n": letters[:2]})[0], site.plants)


@pytest.mark.parametrize("words", [str.split, str])
def test_keywords_reach_a_stated_total(learn, words):
    site = CappedSite(plants(150), box("w"), {"w": lambda plant, text: text in words(plant["note"])})
    assert_exact(learn(site, {"w": site.plants[0]["note"].split()[0]})[0], site.plants)


@pytest.mark.parametrize("letters", ["abdeik", "山川田中村木林森"])
def test_a_box_for_any_part_of_a_name(learn, letters):
    site = CappedSite(
        plants(150, letters=letters), box("n"), {"n": lambda plant, text: text.lower() in plant["name"].lower()}
    )
    assert_exact(learn(site, {"n": letters[:2]})[0], site.plants)


def test_keywords_with_no_total_give_an_estimate(learn):
    site = CappedSite(plants(300), box("w"), {"w": lambda plant, text: text in plant["note"].split()}, silent)
    run = learn(site, {"w": site.plants[0]["note"].split()[0]})[0].crawl(all=True)
    assert len(codes(run)) > 285
    assert "by keywords, which reached about 9" in run.report.reasons[0]


def test_a_search_that_cannot_be_narrowed_is_named(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS)
    site.plants += [
        plant | {"zone": "Alpen", "form": "Farn", "code": f"Q-{n}"} for n, plant in enumerate(plants(40, 2))
    ]
    report = assert_exact_or_partial(learn(site, CELL)[0], site.plants)
    count = len(site.found({"a": "Alpen", "b": "Farn"}))
    assert [skip.reason for skip in report.skipped] == [
        f"the search for a=Alpen; b=Farn has {count} results, of which 30 were reached"
    ]


def test_records_that_share_a_placeholder_for_their_identifier_stay_apart(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS, silent)
    wrapper, _ = learn(site, CELL)
    for plant in site.plants[::4]:
        plant["code"] = "P-0"
    assert sorted(record["name"] for record in wrapper.crawl(all=True)) == sorted(one["name"] for one in site.plants)


def test_fill_pins_a_control_and_the_limit_stops_the_run(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS)
    wrapper, _ = learn(site, CELL)
    assert_exact(wrapper, site.found({"a": "Alpen"}), fill={"a": "Alpen"})
    run = wrapper.crawl(all=True, max_searches=3)
    assert len(list(run)) < 300
    assert (run.report.searches, [skip.kind for skip in run.report.skipped]) == (3, ["limit"])
    with pytest.raises(pagelet.UsageError, match="no queries"):
        list(wrapper.crawl(all=True, queries=[CELL]))


def test_a_plain_crawl_that_meets_a_cap_suggests_all(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS)
    run = learn(site, CELL)[0].crawl(fill={"b": ""})
    assert len(list(run)) == 30
    assert "all=True" in run.report.skipped[0].advice


@pytest.mark.parametrize("identifier", ["code", ()])
def test_each_detail_page_is_fetched_once_and_resume_repeats_no_search(learn, tmp_path, identifier):
    site, is_down = CappedSite(plants(200), SELECTS, BY_SELECTS, has_details=True), False

    def app(ask):
        return Reply("", 500) if is_down and ask.values.get("a") == "Alpen" else site(ask)

    wrapper, server = learn(site, CELL, app, id=identifier)
    is_down, options = True, {"journal": tmp_path / "journal", "retries": 0}
    run = wrapper.crawl(all=True, **options)
    assert len(list(run)) < 200
    assert not run.report.complete
    is_down, details = False, server.paths("/pflanze")
    server.asked.clear()
    run = wrapper.crawl(all=True, resume=True, **options)
    assert sorted(record["note"] for record in run) == sorted(plant["note"] for plant in site.plants)
    assert run.report.complete
    assert len(details + server.paths("/pflanze")) == 200
    assert {ask.values["a"] for ask in server.asked if ask.path == "/suche"} == {"Alpen"}


def test_a_wrapper_learned_from_a_result_url_uses_the_form_on_that_page(serve):
    site = CappedSite(plants(200), SELECTS, BY_SELECTS)
    wrapper = pagelet.teach(f"{serve(site).url}/suche?a=Heide&b=", site.found({"a": "Heide"})[:2], id="code")
    assert_exact(wrapper, site.plants)


def test_a_site_that_wants_at_least_one_value(learn):
    site = CappedSite(plants(200), box("w") + SELECTS, BY_SELECTS | {"w": lambda plant, text: text in plant["note"]})
    site.order = lambda found, values: found * any(values.get(name) for name in "wab")
    assert_exact(learn(site, CELL)[0], site.plants)


def test_a_range_that_wants_both_ends(learn):
    site = CappedSite(plants(200), PRICES, BY_PRICE)
    site.order = lambda found, values: found * all(values.get(name) for name in "xy")
    assert_exact(learn(site, {"x": "100", "y": "115"})[0], site.plants)


def test_an_outage_ends_the_run_as_partial(learn):
    site = CappedSite(plants(300), SELECTS, BY_SELECTS, silent)

    def app(ask):
        if len(asked) > 25 and ask.path == "/suche":
            return site(ask).split("<p>")[0] + "<p>Der Dienst ist vorübergehend gestört.</p></body></html>"
        return site(ask)

    asked = []
    wrapper, server = learn(site, CELL, app)
    asked = server.asked
    assert not assert_exact_or_partial(wrapper, site.plants).complete


def test_the_search_values_of_a_json_request_stand_for_a_form(serve):
    site, fill = CappedSite(plants(200), "", BY_PRICE), {"x": "100", "y": "115"}

    def app(ask):
        found = site.found(ask.values)
        return Reply(json.dumps({"anzahl": len(found), "liste": found[:30]}), 200, {"Content-Type": "application/json"})

    url = f"{serve(app).url}/api?x=100&y=115"
    assert_exact(pagelet.teach(url, site.found(fill)[:2], fill=fill, id="code"), site.plants)
    with pytest.raises(pagelet.UsageError, match="has no form"):
        list(pagelet.teach(url, site.found(fill)[:2], id="code").crawl(all=True))


@pytest.mark.skipif(not find_browser(), reason="Chromium is not installed")
def test_a_form_in_the_browser(learn):
    site = CappedSite(plants(60), select("b", FORMS), BY_SELECTS, size=30)
    assert_exact(learn(site, {"b": "Baum"}, browser=True)[0], site.plants)


def test_the_command_counts_its_searches(learn, tmp_path):
    learn(CappedSite(plants(100), SELECTS, BY_SELECTS), CELL)[0].save(tmp_path / "w.json")
    command = [sys.executable, "-m", "pagelet", "extract", tmp_path / "w.json", "--all"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 100
    assert " searches in " in done.stderr
    assert "Complete: the site states 100 results." in done.stderr


def test_a_login_that_lapses_is_renewed(learn):
    site, visits = CappedSite(plants(200), SELECTS, BY_SELECTS), {}

    def app(ask):
        if ask.path == "/login" and ask.values.get("kennwort") == "geheim123":
            visits[cookie := f"s={len(visits)}"] = 0
            return redirect("/", Set_Cookie=cookie)
        if ask.path == "/login":
            return "<form method=post><input name=user><input type=password name=kennwort><button>OK</button></form>"
        if visits.get(ask.headers["Cookie"], 99) > 15:
            return redirect("/login")
        visits[ask.headers["Cookie"]] += 1
        return site(ask)

    login = {"user": "ida", "kennwort": "geheim123"}
    assert_exact(learn(site, CELL, app, login=login)[0], site.plants, login=login)
    assert len(visits) > 2


def test_watch_reports_changes_beyond_the_cap(learn, tmp_path):
    site = CappedSite(plants(200), SELECTS, BY_SELECTS)
    wrapper, _ = learn(site, CELL)
    assert pagelet.watch(wrapper, tmp_path / "runs.db", all=True).run.count == 200
    site.plants[150]["name"] = "Anders"
    del site.plants[180]
    outcome = pagelet.watch(wrapper, tmp_path / "runs.db", all=True)
    assert sorted(change.change for change in outcome.changes if change.change != "move") == ["delete", "update"]
    assert outcome.run.search.endswith(" all")


def test_checkboxes_that_are_alternatives_are_not_combined(learn):
    names = {f"z{n}": zone for n, zone in enumerate(ZONES)}
    controls = "".join(f"<input type=checkbox name={name}>" for name in names)

    def ticked(found, values):
        zones = [zone for name, zone in names.items() if name in values] or ZONES
        return [plant for plant in found if plant["zone"] in zones]

    site = CappedSite(plants(140), controls, {}, order=ticked)
    report = assert_exact_or_partial(learn(site, {"z0": "on"})[0], site.plants)
    assert [reason.count("=on; ") for reason in report.reasons] == [0, 0] and report.searches < 20


def test_a_search_that_was_taken_for_whole_is_split_once_the_cap_is_known(learn):
    controls = select("a", ZONES, None) + select("b", FORMS)
    site = CappedSite(plants(250), controls, BY_SELECTS, STATUSES["capped total"])
    assert_exact(learn(site, CELL)[0], site.plants)
