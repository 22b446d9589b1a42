import gzip
import json
import os
import subprocess
import sys

import pytest
from support import shop
from support.loopback import Reply, redirect, serving

# Scrapy's reactor starts only once in a process, so one process runs every case.
PROGRAM = """
import json, sys
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import IgnoreRequest
from pagelet.integrations.scrapy import WrapperSpider

class Stamp:
    def process_request(self, request):
        request.headers["X-Stamp"] = "scrapy"

def turn_away(request):
    if request.url.endswith("/item/4"):
        raise IgnoreRequest

process = AsyncCrawlerProcess({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "LOG_LEVEL": "WARNING"})
crawlers = {}
for name, settings in json.loads(sys.argv[1]).items():
    settings |= {"FEEDS": {f"{name}.jsonl": {"format": "jsonlines"}}, "DOWNLOADER_MIDDLEWARES": {Stamp: 1}}
    crawlers[name] = process.create_crawler(type("Spider", (WrapperSpider,), {"custom_settings": settings}))
    if name == "faulty":
        crawlers[name].signals.connect(turn_away, signals.request_scheduled)
    process.crawl(crawlers[name], wrapper=f"{name}.json")
process.start()
print(json.dumps({name: crawler.stats.get_stats() for name, crawler in crawlers.items()}, default=str))
"""


def members_only(ask):
    if ask.path == "/login" and ask.method == "POST":
        return redirect("/", Set_Cookie="in=1")
    return shop.Shop()(ask) if ask.headers["Cookie"] else shop.framed(shop.LOGIN)


def faulty(elsewhere):
    failed = []

    def app(ask):
        if ask.path == "/item/5" and not failed:
            failed.append(ask)
            return Reply("Busy", 503)
        faults = {
            "/robots.txt": "User-agent: *\nDisallow: /item/2",
            "/item/1": None,
            "/item/7": Reply(
                gzip.compress(b'<p class="maker">Maker 7</p>')[:-10], headers={"Content-Encoding": "gzip"}
            ),
            "/item/3": redirect(f"{elsewhere}/item/3"),
        }
        return faults.get(ask.path, shop.Shop(7)(ask))

    return app


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scrapy")
    with (
        serving(members_only) as whole,
        serving(shop.Shop()) as other,
        serving(faulty(other.url)) as bad,
        serving(shop.Shop(5_000)) as long,
        serving(shop.token_api()) as api,
    ):
        login = {"user": "ann", "password": "secret"}
        shop.save(shop.blueprint(whole.url, fill={"q": ""}, login=login), folder / "whole.json")
        shop.save(shop.blueprint(f"{bad.url}/search"), folder / "faulty.json")
        shop.save(shop.blueprint(f"{bad.url}/gone"), folder / "gone.json")
        shop.save(shop.blueprint(f"{long.url}/search"), folder / "stopped.json")
        shop.save(shop.token_api_blueprint(api.url), folder / "request.json")
        cases = {
            "whole": {},
            "request": {},
            "faulty": {},
            "gone": {},
            "stopped": {"CLOSESPIDER_ITEMCOUNT": 5},
            "job": {"JOBDIR": "j"},
        }
        command = [sys.executable, "-c", PROGRAM, json.dumps(cases)]
        # Scrapy's cookie middleware would download the public suffix list.
        offline = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "TLDEXTRACT_CACHE": str(folder)}
        done = subprocess.run(command, cwd=folder, env=offline, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    feeds = {name: list(map(json.loads, (folder / f"{name}.jsonl").read_text().splitlines())) for name in cases}
    return {"stats": json.loads(done.stdout), "feeds": feeds, "log": done.stderr, "whole": whole, "other": other}


def test_login_form_chain_and_fanout_go_through_scrapy(runs):
    stats, asked = runs["stats"]["whole"], runs["whole"].asked
    assert shop.values(runs["feeds"]["whole"]) == shop.expected(range(1, 26))
    assert (stats["finish_reason"], stats["pagelet/detail_pages"]) == ("finished", 25)
    assert stats["scheduler/dequeued"] == len(runs["whole"].paths())
    assert {ask.headers["X-Stamp"] for ask in asked} == {"scrapy"}


def test_a_found_request_goes_through_scrapy_with_the_token_of_a_cookie(runs):
    assert runs["stats"]["request"]["finish_reason"] == "finished", runs["log"]
    assert shop.values(runs["feeds"]["request"]) == shop.expected(range(1, 26))


def test_pages_that_are_missing_forbidden_cut_elsewhere_or_turned_away_make_it_partial(runs):
    stats = runs["stats"]["faulty"]
    assert [record["maker"] for record in runs["feeds"]["faulty"]] == [None] * 4 + ["Maker 5", "Maker 6", None]
    assert (stats["finish_reason"], stats["pagelet/skipped"], stats["retry/count"]) == ("partial", 5, 1)
    assert "Forbidden by robots.txt" in runs["log"]
    assert runs["other"].asked == []


def test_a_run_that_cannot_start_fails_with_a_message(runs):
    assert [runs["stats"][name]["finish_reason"] for name in ("gone", "job")] == ["failed"] * 2
    assert "/gone: the site answered 404" in runs["log"]
    assert "JOBDIR cannot resume" in runs["log"]


def test_scrapy_can_stop_it_cleanly(runs):
    assert runs["stats"]["stopped"]["finish_reason"] == "closespider_itemcount"
    assert 5 <= len(runs["feeds"]["stopped"]) < 5_000
    assert not any(sign in runs["log"] for sign in ("Traceback", "[asyncio]")), runs["log"]
