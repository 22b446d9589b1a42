"""The real command, on a site that misbehaves, stopped in every way."""

import json
import random
import resource
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from support.loopback import Reply, reset, stall, truncated
from support.shop import Shop, blueprint, expected, save, values

from pagelet.web import FetchError, Settings, crawl
from pagelet.wrapper.site_markers import SiteMarkers

COUNT = 60
# The command with next to no pause before a retry, and a journal that commits at every chance.
PAGELET = """import pagelet.web.http.retry, pagelet.web.http.throttle, pagelet.web.crawling.resume_journal, pagelet.cli
pagelet.web.http.retry.backoff = lambda attempt: 0.005
pagelet.web.http.throttle._FIRST_GAP = pagelet.web.http.throttle._LONGEST_GAP = 0
pagelet.web.crawling.resume_journal._COMMIT_EVERY = 0
pagelet.cli.main()"""


class Unreliable:
    """A share of the answers is spoilt. Which ones depends on the seed, the address and the try, and not on timing."""

    def __init__(self, seed, share=0.2):
        self.seed, self.share, self.shop = seed, share, Shop(COUNT)
        self.tries, self.lock = Counter(), threading.Lock()
        self.countdown, self.then = 0, None

    def __call__(self, ask):
        with self.lock:
            self.tries[ask.target] += 1
            chance = random.Random(f"{self.seed} {ask.target} {self.tries[ask.target]}")
            self.countdown -= 1
            if self.countdown == 0:
                self.then()
        page = self.shop(ask)
        if chance.random() >= self.share:
            return page
        return chance.choice([reset, stall, truncated(page or "Not here"), Reply("", 429), Reply("", 500)])


class Job:
    def __init__(self, folder, site):
        self.site, self.output = site, folder / "out.jsonl"
        self.wrapper = save(blueprint(f"{site.url}/search"), folder / "shop.json")
        self.output.write_text("earlier\n")

    def run(self, *options, stop_after=0, by=signal.SIGKILL, **more):
        """The exit code and the messages. The site stops the process as its request number `stop_after` arrives."""
        command = [sys.executable, "-c", PAGELET, "extract", self.wrapper, "-o", self.output, *options]
        with self.site.app.lock:
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **more)
            self.site.app.countdown, self.site.app.then = stop_after, lambda: process.send_signal(by)
        messages = process.communicate()[1]
        return process.returncode, messages

    def records(self):
        return [json.loads(line) for line in self.output.read_text().splitlines()]


def assert_whole_or_named(records, reasons):
    """Each record once and in order; and for whatever is missing, the page that would have had it is named."""
    assert len(records) == COUNT or any(f"/search?q=&page={len(records) // 10 + 1}: " in one for one in reasons)
    for number, (record, right) in enumerate(zip(values(records), expected(range(1, COUNT + 1)), strict=False), 1):
        is_named = any(f"/item/{number}: " in reason for reason in reasons)
        assert record == (right | {"maker": None} if is_named else right)
    assert bool(reasons) == (values(records) != expected(range(1, COUNT + 1)))


@pytest.mark.parametrize("seed", range(6))
def test_a_run_that_gives_up_names_each_missing_page(serve, seed, monkeypatch):
    monkeypatch.setattr("pagelet.web.http.throttle._LONGEST_GAP", 0)
    site = serve(Unreliable(seed))
    wrapper = blueprint(f"{site.url}/search", signs=SiteMarkers(total="{total} results" if seed % 2 else None))
    run = crawl(wrapper, settings=Settings(retries=seed % 2, timeout=0.2, obey_robots=False))
    try:
        records = list(run)
    except FetchError as error:
        assert (error.url, run.report.complete) == (f"{site.url}/search", False)
    else:
        assert_whole_or_named(records, run.report.reasons)
        assert run.report.complete == (not run.report.reasons)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_run_that_is_killed_again_and_again_ends_with_each_record_once(serve, tmp_path, seed):
    job, chance = Job(tmp_path, serve(Unreliable(seed))), random.Random(seed)
    options = ["--resume", "--timeout=0.3", "--retries=2", "--concurrency=4"]
    for _ in range(3):
        before = job.output.read_bytes()
        code, _ = job.run(*options, stop_after=chance.randint(2, 30))
        assert code in (0, 3) or job.output.read_bytes() == before
    code, messages = job.run(*options)
    if code != 1:
        *records, last = job.records()
        reasons = last.get("_partial", [])
        assert_whole_or_named(records if reasons else [*records, last], reasons)
        assert code == (3 if reasons else 0), messages

    job.site.app.share = 0
    assert code == 0 or job.run("--resume")[0] == 0
    assert values(job.records()) == expected(range(1, COUNT + 1))
    assert not job.output.with_suffix(".jsonl.journal").exists()


@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_an_interrupt_stops_cleanly_and_says_how_to_go_on(serve, tmp_path, by):
    site = serve(Unreliable(0, share=0))
    job, shop = Job(tmp_path, site), site.app.shop
    site.app.shop = lambda ask: stall if ask.path == f"/item/{COUNT}" else shop(ask)
    code, messages = job.run("--concurrency=1", stop_after=50, by=by)
    assert (code, messages.count("\n"), "run it again with --resume" in messages) == (130, 1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "out.jsonl.journal", "shop.json"]
    assert job.output.read_text() == "earlier\n"

    site.app.shop = shop
    assert job.run("--resume")[0] == 0
    assert (values(job.records()), len(site.paths("/item/1"))) == (expected(range(1, COUNT + 1)), 11)


@pytest.mark.parametrize("recorded", [False, True])
def test_a_full_disk_loses_nothing(serve, tmp_path, recorded):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    site = serve(Unreliable(0, share=0))
    site.app.shop = lambda ask: (page := Shop(COUNT)(ask)) and page + " " * 3_000
    job, options = Job(tmp_path, site), ["--warc", tmp_path / "shop.warc"] * recorded
    code, messages = job.run(*options, preexec_fn=limit_files)
    assert (code, messages.count("\n"), job.output.read_text()) == (1, 1, "earlier\n")
    assert "space" in messages

    assert job.run("--resume", *options)[0] == 0
    assert values(job.records()) == expected(range(1, COUNT + 1))
    if recorded:
        assert values(crawl(blueprint(tmp_path / "shop.warc"))) == expected(range(1, COUNT + 1))
