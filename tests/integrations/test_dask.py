import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import pairwise

import polars
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from distributed import Client
from support import shop
from support.loopback import Reply, redirect, serving

import pagelet
from pagelet import PageletError, Wrapper
from pagelet.cli import main
from pagelet.integrations.dask import batches, extract
from pagelet.integrations.dask.output_folder import Dataset
from pagelet.web import Query
from pagelet.wrapper.site_markers import SiteMarkers

LISTED = shop.FIELDS[:3]


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    with subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(file):
    return started("distributed.cli.dask_worker", "--scheduler-file", file, "--no-nanny", "--nthreads", 1)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers, of which one test kills one."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    with (
        started("distributed.cli.dask_scheduler", "--scheduler-file", file, "--port", 0),
        worker(file),
        worker(file),
        Client(scheduler_file=str(file), set_as_default=False, timeout=120) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client


@pytest.fixture
def folder(tmp_path):
    (pages := tmp_path / "saved pages").mkdir()
    for page in range(6):
        (pages / f"{page}.html").write_text(shop.results(range(page * 5, page * 5 + 5), link="item/{}.html"))
    return pages


def wrapper(*sources, **more):
    return Wrapper(shop.blueprint(*sources, **more))


def lines(output):
    return [json.loads(line) for part in sorted(output.glob("*.jsonl")) for line in part.read_text().splitlines()]


def here(wrapper, *sources):
    return [record | {"_Id": record["code"]} for record in wrapper.crawl(sources)]


@pytest.mark.parametrize("spelled", [str, lambda path: f"file://{path}"], ids=["sent", "shared"])
def test_a_folder_gives_the_records_of_one_machine_in_parts(cluster, folder, tmp_path, spelled):
    output, listed = tmp_path / "out.parquet", wrapper(fields=LISTED)
    report = extract(listed, spelled(folder), spelled(output), cluster, batch_size=2)
    assert (report.complete, report.records, report.result_pages) == (True, 30, 6)
    assert sorted(path.stem for path in output.iterdir()) == ["_SUCCESS", "part-000000", "part-000001", "part-000002"]
    assert pq.read_table(output).to_pylist() == polars.read_parquet(output).to_dicts() == here(listed, folder)
    assert set(tmp_path.iterdir()) == {folder, output}


def test_a_folder_stays_together_where_records_have_detail_pages(cluster, folder, tmp_path):
    (folder / "item").mkdir()
    for number in range(30):
        (folder / "item" / f"{number}.html").write_text(shop.detail(number))
    assert extract(wrapper(), folder, tmp_path / "out.jsonl", cluster, batch_size=2).complete
    assert lines(tmp_path / "out.jsonl") == here(wrapper(), folder)


def counts(report):
    return report.records, report.duplicates, report.total, +report.filled, report.result_pages, report.complete


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_overlapping_recordings_give_the_records_and_counts_of_one_machine(cluster, tmp_path, format, monkeypatch):
    app, archives = shop.Shop(size=2), [tmp_path / f"{name}.warc.gz" for name in "abc"]
    prices = iter(["$1", "$9", "$9"])

    def repricing(ask):
        return (page := app(ask)) and page.replace("$1", price)

    with serving(repricing) as site:
        for archive, app.numbers in zip(archives, [[1, 2, 3, 4], [5, 4, 1, 6], [1, 6]], strict=True):
            price = next(prices)
            list(wrapper().crawl(f"{site.url}/search", warc=archive))
    run = wrapper().crawl(archives)
    expected = [record | {"_Id": record["code"]} for record in run]
    assert [record["code"] for record in expected] == [f"C{n}" for n in range(1, 7)]

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    output = tmp_path / f"out.{format}"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Dataset, "finish", interrupt)
        extract(wrapper(), archives, output, cluster)
    for resume in (True, False):
        assert counts(extract(wrapper(), archives, output, cluster, resume=resume)) == counts(run.report)
        if format == "jsonl":
            assert lines(output) == expected
        else:
            assert pq.read_table(output).to_pylist() == polars.read_parquet(output).to_dicts() == expected


@pytest.mark.parametrize("size", [1, 2])
def test_a_redesign_gives_the_records_and_problems_of_one_machine(cluster, folder, tmp_path, size):
    first, *others = (pagelet.Page(page.read_bytes()) for page in sorted(folder.iterdir()))
    learned = pagelet.learn(
        [(first, [{"title": f"Item {n}", "code": f"C{n}", "price": f"${n}"} for n in (1, 2)])], others
    )
    for page in folder.iterdir():
        page.write_text(re.sub("<i class.*?</i>", "", page.read_text()))
    expected = shop.values(run := learned.crawl(folder))
    report = extract(learned, folder, output := tmp_path / "out.jsonl", cluster, batch_size=size)
    assert shop.values(line for line in lines(output) if "_partial" not in line) == expected
    assert (
        [problem.field for problem in report.health.problems]
        == [problem.field for problem in run.report.health.problems]
        != []
    )
    assert not report.complete
    assert "pagelet-" not in str(report.health)


@pytest.mark.parametrize(("lacking", "size", "complete"), [(range(10), 10, True), (range(30), 2, False)])
def test_too_few_values_are_judged_over_all_batches(cluster, tmp_path, lacking, size, complete):
    (folder := tmp_path / "pages").mkdir()
    for n in range(30):
        (folder / f"{n:02}.html").write_text(shop.detail(n).replace("<p", f"<b>Code C{n}</b> <i>${n}</i><p"))
    learned = pagelet.teach(folder, {"name": "Item 1", "code": "Code C1", "price": "$1", "maker": "Maker 1"})
    for page in (folder / f"{n:02}.html" for n in lacking):
        page.write_text(re.sub("<p.*?</p>", "", page.read_text()))
    list(run := learned.crawl(folder))
    report = extract(learned, folder, output := tmp_path / "out.jsonl", cluster, batch_size=size)
    assert (report.complete, run.report.complete, "_partial" not in lines(output)[-1]) == (complete,) * 3
    assert [problem.reason for problem in report.health.problems] == [
        problem.reason for problem in run.report.health.problems
    ]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_record_that_two_batches_of_saved_pages_have_is_written_once(cluster, folder, tmp_path, format):
    (folder / "9.html").write_text(shop.results([3, 30, 14]))
    report = extract(wrapper(fields=LISTED), folder, output := tmp_path / f"out.{format}", cluster, batch_size=2)
    written = lines(output) if format == "jsonl" else pq.read_table(output).to_pylist()
    assert (written, report.records, report.duplicates) == (here(wrapper(fields=LISTED), folder), 31, 2)


@pytest.mark.parametrize("code", [shop.CODE, shop.element("code", "b")], ids=["identifier", "none"])
def test_overlapping_queries_give_the_records_and_total_of_one_machine(cluster, tmp_path, code):
    queries = [Query({"q": words}) for words in "12"]
    with serving(shop.Shop()) as site:
        listed = wrapper(site.url, fields=(shop.TITLE, code), signs=SiteMarkers(total="{total} results"))
        expected = shop.values(run := listed.crawl(queries=queries))
        report = extract(listed, (), tmp_path / "out.jsonl", cluster, queries=queries, batch_size=1)
    assert shop.values(lines(tmp_path / "out.jsonl")) == expected
    assert counts(report) == counts(run.report)
    assert (report.total, report.duplicates) == (20, 2)


def test_a_found_request_is_sent_by_the_workers_with_tokens_of_their_own(cluster, tmp_path):
    with serving(shop.token_api()) as site:
        found, queries = Wrapper(shop.token_api_blueprint(site.url)), [{"q": "3"}, {"q": "2"}]
        expected = shop.values(run := found.crawl(queries=queries))
        report = extract(found, (), tmp_path / "out.jsonl", cluster, queries=queries, batch_size=1)
    assert (shop.values(lines(tmp_path / "out.jsonl")), counts(report)) == (expected, counts(run.report))
    assert (report.records, report.complete) == (10, True)


def test_a_bad_archive_among_many_makes_the_run_partial(cluster, tmp_path):
    with serving(shop.Shop()) as site:
        for name in "35":
            list(wrapper().crawl(f"{site.url}/search?q={name}", warc=tmp_path / f"{name}.warc.gz"))
    (tmp_path / "9.warc.gz").write_text("not an archive")
    report = extract(wrapper(), tmp_path / "*.warc.gz", output := tmp_path / "out.jsonl", cluster)
    *records, last = lines(output)
    assert shop.values(records) == shop.expected([3, 13, 23, 5, 15, 25])
    assert [skip.url for skip in report.skipped] == [str(tmp_path / "9.warc.gz")]
    assert last == {"_partial": report.reasons}
    assert not (output / "_SUCCESS").exists()


def test_a_hosts_pace_holds_across_the_cluster(cluster, tmp_path):
    queries = [Query({"q": words}) for words in "6789"]
    with serving(shop.Shop()) as site:
        listed = wrapper(site.url, fields=LISTED)
        extract(listed, (), tmp_path / "out.jsonl", cluster, queries=queries, batch_size=1, delay=0.05)
    assert [ask.path for ask in site.asked] == ["/robots.txt", "/", "/search"] * 4
    assert all(after.time - before.time >= 0.05 for before, after in pairwise(site.asked) if before.path == "/search")


def test_a_site_that_asks_for_a_long_pause_gets_no_further_batch(cluster, tmp_path):
    def tiring(ask):
        return Reply("", 429, {"Retry-After": 3600}) if ask.values.get("q") == "7" else shop.Shop()(ask)

    queries = [Query({"q": words}) for words in "6789"]
    with serving(tiring) as site:
        report = extract(wrapper(site.url), (), tmp_path / "out.jsonl", cluster, queries=queries, batch_size=1)
    assert site.asked[-1].target == "/search?q=7"
    assert (report.records, [skip.url[-3:] for skip in report.skipped]) == (2, ["q=7", "q=8", "q=9"])


def test_a_login_takes_its_secret_from_the_client_and_a_wrong_one_is_tried_in_one_batch(cluster, tmp_path, monkeypatch):
    def members_only(ask):
        if ask.path == "/login" and ask.values.get("password") == "right":
            return redirect("/", Set_Cookie="in=1")
        return shop.Shop()(ask) if ask.headers["Cookie"] else shop.framed(shop.LOGIN)

    output, queries = tmp_path / "out.jsonl", [Query({"q": words}) for words in "678"]
    with serving(members_only) as site:
        member = wrapper(site.url, fields=LISTED, login={"user": "ann", "password": "env:PAGELET_WORD"})
        monkeypatch.setenv("PAGELET_WORD", "wrong")
        with pytest.raises(PageletError, match="login"):
            extract(member, (), output, cluster, queries=queries, batch_size=1)
        assert (len(site.paths("/login")), list(tmp_path.iterdir())) == (1, [])
        monkeypatch.setenv("PAGELET_WORD", "right")
        assert extract(member, (), output, cluster, queries=queries, batch_size=1).records == 6


def test_a_broken_run_leaves_the_earlier_output_and_can_be_resumed(cluster, folder, tmp_path, monkeypatch):
    output, listed, keep, kept = tmp_path / "out.jsonl", wrapper(fields=LISTED), Dataset.keep, []
    extract(listed, folder / "0.html", output, cluster)

    def keep_two(*arguments):
        if len(kept) == 2:
            raise KeyboardInterrupt
        kept.append(keep(*arguments))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Dataset, "keep", keep_two)
        extract(listed, folder, output, cluster, batch_size=1)
    assert len(lines(output)) == 5
    with pytest.raises(PageletError, match="other sources"):
        extract(listed, folder / "1.html", output, cluster, resume=True)
    report = extract(listed, folder, output, cluster, batch_size=1, resume=True)
    assert (report.resumed, lines(output)) == (10, here(listed, folder))


def test_a_run_that_reads_nothing_fails_and_leaves_the_earlier_output(cluster, folder, tmp_path):
    extract(wrapper(fields=LISTED), folder, output := tmp_path / "out.jsonl", cluster)
    (tmp_path / "bad.warc").write_text("not an archive")
    with pytest.raises(PageletError, match=r"bad\.warc"):
        extract(wrapper(), tmp_path / "bad.warc", output, cluster)
    assert len(lines(output)) == 30


def test_the_command(cluster, folder, tmp_path):
    saved = shop.save(shop.blueprint(fields=LISTED), tmp_path / "shop.json")
    arguments = ["extract", saved, folder, "--dask", cluster.scheduler.address, "-o", tmp_path / "parts"]
    for _ in range(2):
        result = CliRunner().invoke(main, list(map(str, arguments)))
        assert (result.exit_code, result.stderr.split(" in ")[0]) == (0, "30 records from 6 pages")
    assert pq.read_table(tmp_path / "parts").num_rows == 30


@pytest.mark.parametrize(
    ("source", "output", "more", "message"),
    [
        ("saved pages", "out.csv", {}, "does not write csv"),
        ("saved pages", "saved pages", {"format": "jsonl"}, r"holds .\.html, which would be lost"),
        ("saved pages", "saved pages/0.html", {"format": "jsonl"}, "is a file"),
        ("missing", "out.jsonl", {}, "no pages or WARC files"),
        ("saved pages", "out.jsonl", {"max_pages": 1}, "`max_pages` does not work"),
        ("saved pages", "out.jsonl", {"queries": [Query({"q": "a"})]}, "Queries need a site"),
    ],
)
def test_what_cannot_work_is_refused_at_once(cluster, folder, tmp_path, source, output, more, message):
    with pytest.raises(PageletError, match=message):
        extract(wrapper(), tmp_path / source, tmp_path / output, cluster, **more)


def test_too_much_to_send_is_refused(cluster, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "MAX_SENT", 1_000)
    with pytest.raises(PageletError, match="give its URL"):
        extract(wrapper(), folder, tmp_path / "out.jsonl", cluster)


def test_killing_a_worker_loses_and_repeats_nothing(cluster, tmp_path):
    app, once = shop.Shop(), threading.Lock()
    workers = cluster.run(os.getpid)

    def deadly(ask):
        if ask.path == "/item/23" and once.acquire(blocking=False):  # Amid the second batch.
            (busy,) = (address for address, tasks in cluster.processing().items() if tasks)
            os.kill(workers[busy], signal.SIGKILL)
        return app(ask)

    queries = [Query({"q": words}) for words in "13245"]
    with serving(deadly) as site:
        report = extract(wrapper(site.url), (), tmp_path / "out.jsonl", cluster, queries=queries, batch_size=1)
    assert len(cluster.nthreads()) == len(workers) - 1
    assert site.paths("/search").count("/search?q=3") == 2
    wanted = [number for number in range(1, 26) if set(str(number)) & set("12345")]
    found = sorted(shop.values(lines(tmp_path / "out.jsonl")), key=lambda record: int(record["code"][1:]))
    assert (found, report.records, report.complete) == (shop.expected(wanted), len(wanted), True)
