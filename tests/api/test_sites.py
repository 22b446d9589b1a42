import asyncio
import json
import pickle
from pathlib import Path

import pytest
from lxml import html
from msgspec.structs import replace

import pagelet


def cells(shown):
    """The text of each cell, by row."""
    rows = html.fromstring(shown._repr_html_()).xpath("//tbody/tr")
    return [[cell.text_content() for cell in row] for row in rows]


@pytest.mark.parametrize("options", [{}, {"journal": "progress"}])
def test_a_crawl_resumes_and_then_deletes_its_journal(wrapper, options):
    journal = Path(options.get("journal", "cars.json.journal"))
    first = list(wrapper.crawl(resume=True, max_pages=2, **options))
    assert journal.exists()
    run = wrapper.crawl(resume=True, **options)
    assert list(run) == list(wrapper.crawl())
    assert (run.report.resumed, journal.exists()) == (len(first), False)


def test_the_journal_outlives_a_failed_write(wrapper):
    list(wrapper.crawl(resume=True, max_pages=2))
    with pytest.raises(pagelet.FormatError):
        pagelet.write(wrapper.crawl(resume=True), "missing/cars.csv")
    assert Path("cars.json.journal").exists()


def test_a_crawl_fills_the_form(wrapper, site):
    run = wrapper.crawl(site.url, fill={"make": "Jaguar"})
    assert [record["title"] for record in run] == [car.title for car in site.search(make="Jaguar")]


def test_queries_are_dicts_or_a_file_and_are_written_with_their_records(wrapper, site):
    Path("makes.csv").write_text("make\nJaguar\nAcura\n")
    pagelet.write(wrapper.crawl(site.url, queries="makes.csv"), "cars.csv")
    assert "_query" in Path("cars.csv").read_text().splitlines()[0]
    run = wrapper.crawl(site.url, queries=[{"make": "Jaguar"}, pagelet.Query({"make": "Acura"})])
    assert {record["_query"] for record in run} == {"make=Jaguar", "make=Acura"}


def test_a_missing_secret_is_asked_for_and_stays_out_of_the_entry(wrapper):
    run = wrapper.crawl(login={"user": "ann", "pin": None}, ask_secret=lambda control: f"my {control}")
    assert run.blueprint.entry.login == {"user": "ann", "pin": "env:PAGELET_PIN"}
    assert run.settings.secrets == {"PAGELET_PIN": "my pin"}


def test_discovery_on_a_site_reaches_every_record_and_its_detail_page(site, url):
    records = list(pagelet.crawl(url))
    assert [record["title"] for record in records] == [car.title for car in site.search("ford")]
    assert "1FTWW33F62" in records[0].values()
    assert "1FTWW33F62" not in next(iter(pagelet.discover(url, details=False).crawl(max_records=1))).values()


def test_check_and_accept_read_the_site(wrapper):
    assert (wrapper.check().status, wrapper.check().pages > 3) == ("fits", True)
    accepted = pagelet.Wrapper(replace(wrapper.blueprint, profile=())).accept()
    assert len(accepted.blueprint.profile) == len(wrapper.blueprint.profile)
    assert accepted.check().ok


def test_explain_follows_a_record_to_its_detail_page(wrapper):
    [page] = wrapper.explain(field="vin", record=1)
    assert [list(explanation.values) for explanation in page.explanations] == [["1FTWW33F62"]]


def test_drop_and_rename_return_new_wrappers(wrapper):
    changed = wrapper.drop("price").rename({"title": "car"})
    [record] = changed.crawl(max_records=1)
    assert (record["car"], "price" in record, "price" in str(wrapper)) == ("2002 Ford F350", False, True)


def test_teaching_reads_an_examples_file_inside_a_running_event_loop(url, tmp_path):
    (tmp_path / "examples.json").write_text(json.dumps([{"title": "2002 Ford F350"}]))

    async def in_a_notebook():
        return pagelet.teach(url, tmp_path / "examples.json", concurrency=2)

    assert asyncio.run(in_a_notebook()).preview[0]["title"] == "2002 Ford F350"


def test_a_doubt_is_answered_in_the_session(tmp_path):
    prices = enumerate([(9, 9), (30, 25), (14, 12)])
    rows = "".join(f"<li><h2>Lamp {n}</h2><s>${old}</s> <b>${new}</b></li>" for n, (old, new) in prices)
    (tmp_path / "shop.html").write_text(f"<ul>{rows}</ul>")
    for answer, expected in (("$25", ["$9", "$25", "$12"]), ("$30", ["$9", "$30", "$14"])):
        with pagelet.TeachingSession(tmp_path / "shop.html", {"name": "Lamp 0", "price": "$9"}) as session:
            wrapper = session.answer(session.learn().doubts[0], answer)
        assert [record["price"] for record in wrapper.preview] == expected


def test_forms_and_content_take_sources(site):
    assert "make" in [control.name for form in pagelet.forms(site.url) for control in form.controls]
    with pytest.warns(pagelet.PartialRunWarning, match="404"):
        [text] = pagelet.content([f"{site.url}/cars/{site.cars[0].number}", f"{site.url}/gone"])
    assert site.cars[0].description in text


def test_several_searches_are_watched_and_a_repair_reads_their_repository(wrapper):
    wrapper.drop("vin").save("short.json")
    outcomes = pagelet.Watch(["cars.json", "short.json"], "runs.db").once()
    assert [(outcome.run.search, outcome.run.count) for outcome in outcomes] == [("cars", 57), ("short", 57)]
    assert pagelet.propose_repair(wrapper, known="runs.db").changes == ()
    wrapper.save("other.json")
    with pytest.raises(pagelet.UsageError, match="no search of the wrapper 'other'"):
        pagelet.repair(wrapper, known="runs.db")


def test_extracted_records_are_a_list_that_shows_as_an_escaped_table():
    names = ["Lamp", "<script>alert(1)</script>", "Stool"]
    page = pagelet.Page("<ul>" + "".join(f"<li><b>{name.replace('<', '&lt;')}</b></li>" for name in names) + "</ul>")
    wrapper = pagelet.learn([(page, [{"name": "Lamp"}, {"name": "Stool"}])])
    records = wrapper.extract(page)
    assert isinstance(records, list)
    assert json.loads(json.dumps(records)) == pickle.loads(pickle.dumps(records)) == records
    assert [row[0] for row in cells(records)] == names
    assert not html.fromstring(wrapper._repr_html_()).xpath("//script | //li | //b")


def test_a_wrapper_shows_each_field_with_its_key_and_rule(wrapper):
    [(_, key, rule)] = [row for row in cells(wrapper) if row[0].endswith("vin")]
    assert "identifier" in key.lower()
    assert rule and rule in str(wrapper)


def test_a_run_shows_a_preview_until_it_is_iterated(wrapper):
    run = wrapper.crawl(resume=True)
    preview = cells(run)
    assert (len(preview), run.report.pages, Path("cars.json.journal").exists()) == (20, 0, False)
    assert len(list(run)) == 57
    assert cells(run) == preview
    assert "The first 20 records of 57" in run._repr_html_()


def test_a_diff_is_written_as_a_delta_that_patches(tmp_path):
    old, new = ([{"sku": "A", "price": price}, {"sku": "B", "price": "$2"}] for price in ("$1", "$3"))
    pagelet.write(pagelet.diff(old, new, id="sku"), tmp_path / "delta.xml")
    assert [record["price"] for record in pagelet.patch(old, tmp_path / "delta.xml")] == ["$3", "$2"]
