import json
import os
import pty
import subprocess
import sys
import termios
import time

import pytest
from click.testing import CliRunner
from support.loopback import redirect, serving
from support.shop import CODE, LOGIN, Shop, blueprint, expected, framed, results, save, values

import pagelet
from pagelet.cli import main
from pagelet.demo import DemoSite


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(Shop()) as site:
        save(blueprint(site.url, fill={"q": "5"}), tmp_path / "shop.json")
        save(blueprint(f"{site.url}/search", fields=(CODE,)), tmp_path / "codes.json")
        yield site


def run(*arguments, **more):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **more)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def read_until(terminal, text):
    shown = b""
    while text not in shown:
        shown += os.read(terminal, 10_000)
    return shown


def test_records_go_to_stdout_and_the_summary_to_stderr(site):
    done = run("extract", "shop.json")
    assert (done.exit_code, values(records(done.stdout))) == (0, expected([5, 15, 25]))
    assert done.stderr.startswith("3 records from 1 result page and 3 detail pages")
    assert run("extract", "shop.json", "--quiet").stderr == ""


def test_fill_runs_another_query_and_a_file_runs_several(site, tmp_path):
    assert values(records(run("extract", "shop.json", "--fill", "q=9").stdout)) == expected([9, 19])
    (tmp_path / "queries.csv").write_text("q\n9\n19\n25\n")
    assert run("extract", "shop.json", "--queries", "queries.csv", "-o", "out.csv").exit_code == 0
    header, *rows = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert [row.split(",")[header.split(",").index("_query")] for row in rows] == ["q=9", "q=9", "q=25"]


def test_a_page_may_come_on_standard_input(site):
    done = run("extract", "codes.json", "-", input=results([7, 8]))
    assert (done.exit_code, [record["code"] for record in records(done.stdout)], site.asked) == (0, ["C7", "C8"], [])
    assert "larger than 100 bytes" in run("extract", "codes.json", "-", "--max-bytes=100", input=results([7])).stderr


def test_with_no_wrapper_the_records_are_found(site):
    done = run("extract", f"{site.url}/search")
    assert (done.exit_code, len(records(done.stdout)), "pagelet discover" in done.stderr) == (0, 25, True)
    assert "Item 9" in records(run("extract", "-", input=results(range(1, 10))).stdout)[-1].values()


def test_a_partial_run_says_why_even_when_quiet_and_keeps_its_journal(site, tmp_path):
    site.app = lambda ask: None if ask.path == "/item/15" else Shop()(ask)
    done = run("extract", "shop.json", "-q", "-o", "out.jsonl")
    assert (done.exit_code, f"{site.url}/item/15" in done.stderr, "--resume" in done.stderr) == (3, True, True)
    site.app = Shop()
    assert run("extract", "shop.json", "-o", "out.jsonl", "--resume").exit_code == 0
    assert (len(site.paths("/item")), list(tmp_path.glob("*.journal"))) == (4, [])


@pytest.mark.parametrize("method", ["get", "post"])
def test_verbose_tells_each_request_and_nothing_holds_a_secret(site, tmp_path, method):
    def app(ask):
        if ask.values.get("password") == "s3cret":
            return redirect("/", Set_Cookie="session=t1cket")
        if ask.path == "/item/15":
            return None
        return Shop()(ask) if ask.headers["Cookie"] else framed(LOGIN.replace("post", method))

    site.app = app
    secrets = ["--login=user=ann", "--login=password=s3cret", "--header=X-Key: s3cret"]
    done = run("extract", "shop.json", "-v", "-o", "out.xml", "--warc", "out.warc", *secrets)
    assert done.exit_code == 3
    assert f"GET {site.url}/item/5 → 200" in done.stderr
    assert f"{method.upper()} {site.url}/login → 302" in done.stderr
    for written in (done.stderr.encode(), *(path.read_bytes() for path in tmp_path.iterdir())):
        assert b"s3cret" not in written
        assert b"t1cket" not in written


def test_a_terminal_is_asked_for_the_password_without_an_echo(site):
    site.app = lambda ask: (
        redirect("/", Set_Cookie="in=1")
        if ask.values.get("password") == "s3cret"
        else (Shop()(ask) if ask.headers["Cookie"] else framed(LOGIN))
    )
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pagelet", "extract", "shop.json", "-q", "--login=user=ann", "--login=password"]
    with subprocess.Popen(
        command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        shown = read_until(ours, b"password")
        while termios.tcgetattr(theirs)[3] & termios.ECHO:
            time.sleep(0.01)
        os.write(ours, b"s3cret\n")
        assert values(records(process.stdout.read())) == expected([5, 15, 25])
    os.write(theirs, b"end")
    assert b"s3cret" not in shown + read_until(ours, b"end")
    os.close(theirs)
    os.close(ours)


def test_a_wrapper_that_no_longer_fits_is_partial_and_cannot_be_resumed(site, tmp_path):
    pagelet.teach(f"{site.url}/search", expected([1, 2])).save("learned.json")
    site.app = lambda ask: (Shop()(ask) or "").replace('<i class="price">', "<i hidden></i><u>").replace("$", "EUR ")
    done = run("extract", "learned.json", "-o", "out.jsonl")
    assert (done.exit_code, "pagelet repair" in done.stderr, list(tmp_path.glob("*.journal"))) == (3, True, [])
    assert run("extract", "learned.json", "--no-verify").exit_code == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "shop.json"], "also an input"),
        (["--resume"], "Give it with -o"),
        (["--login", "password=env:HOME"], "begins with PAGELET_"),
        (["--header", "no colon"], "NAME: VALUE"),
        (["--proxy", "socks5://127.0.0.1"], "must be an HTTP one"),
        (["-o", "codes.json"], "is a wrapper, and would be lost"),
        (["codes.json"], "Put it first"),
        (["out.csv"], "put -o before it"),
        (["localhost:8000/search"], "write http://localhost:8000/search"),
        (["shop.test/search"], "write https://shop.test/search"),
        (["--warc", "notes.txt"], "must end in .warc"),
    ],
)
def test_wrong_usage_is_refused_before_any_request(site, options, cause):
    done = run("extract", "shop.json", *options)
    assert (done.exit_code, cause in done.stderr, site.asked) == (2, True, [])


def test_a_closed_pipe_ends_the_run_quietly(site):
    site.app = Shop(100_000, size=500)
    command = [sys.executable, "-m", "pagelet", "extract", "codes.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["code"] == "C1"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert len(site.asked) < 100


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colour_unless_it_is_declined(site, no_colour):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pagelet", "extract", "codes.json", "-o", "out.json"]
    subprocess.run(command, stderr=theirs, env=os.environ | {"NO_COLOR": no_colour}, check=True)
    os.close(theirs)
    shown = read_until(ours, b"Complete")
    os.close(ours)
    assert (b"\x1b[32m" in shown) == (not no_colour)


def test_forms_shows_the_names_to_fill():
    with DemoSite() as demo:
        lines = run("forms", demo.url).stdout.splitlines()
    assert lines[0] == f"Form 1: GET {demo.url}/search"
    assert {"q", "make", "max_price"} <= {line.split()[0] for line in lines[1:]}
