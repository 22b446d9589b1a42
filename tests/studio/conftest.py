import json
import subprocess
import sys
from contextlib import ExitStack
from threading import Event
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect, sync_playwright
from support.loopback import serving
from support.pointer import PATIENCE, Pointer, studio_at

from pagelet.demo import DemoSite
from pagelet.web.browser.chromium import find_browser


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def demo(stack):
    return stack.enter_context(DemoSite(count=37))


@pytest.fixture
def serve(stack):
    return lambda app, context=None: stack.enter_context(serving(app, context))


@pytest.fixture
def hang(stack):
    """A site that answers no request until the test ends."""
    released = Event()
    yield lambda ask: released.wait() and None
    released.set()


@pytest.fixture(scope="package")
def chromium():
    """Playwright holds this thread's event loop, so it must be gone before other folders' tests run."""
    if not find_browser():
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def browse(stack, chromium):
    def start(address):
        size = {"width": 1440, "height": 900}
        context = stack.enter_context(
            chromium.new_context(viewport=size, permissions=["clipboard-read", "clipboard-write"])
        )
        context.set_default_timeout(PATIENCE)
        return Pointer(context.new_page(), address)

    return start


@pytest.fixture
def studio(stack, browse):
    return lambda *sources, **options: browse(stack.enter_context(studio_at(*sources, **options)))


@pytest.fixture
def command(stack, browse):
    """Runs `pagelet studio` as a process of its own, and gives that and its window."""

    def start(*words):
        words = [sys.executable, "-m", "pagelet", "studio", *words, "--no-open"]
        process = stack.enter_context(
            subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(process.terminate)
        return process, browse(process.stdout.readline().strip())

    return start


class Caller:
    """Speaks to the server as its page does, for what needs no browser."""

    def __init__(self, address):
        self.address = address
        self.view = {}
        self.act("view")

    def get(self, path, body=None, **headers):
        url = path if "://" in path else self.address + path
        try:
            response = urlopen(Request(url, body, headers))
        except HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read(), response.headers

    def act(self, do, **more):
        page = self.work["page"]["number"] if self.view.get("work") else ""
        answer = json.loads(self.get(f"act?page={page}", json.dumps({"do": do, **more}).encode())[1])
        self.view = answer if "work" in answer else self.view
        return answer

    def do(self, do, **more):
        answer = self.act(do, **more)
        assert "error" not in answer
        return answer

    @property
    def work(self):
        return self.view["work"]

    @property
    def frame(self):
        return self.get(f"pages/{self.work['page']['number']}")[1].decode()

    def at(self, text, nth=0):
        before = self.frame.split(f"-->{text}")[nth]
        return int(before.rpartition("<!--")[2])

    def text(self, text, nth=0):
        return {"kind": "text", "at": self.at(text, nth)}

    def link(self, text, nth=0):
        before = self.frame.split(f"-->{text}")[nth]
        return {"kind": "link", "at": int(before.rpartition('data-pl="')[2].partition('"')[0])}

    def name(self, text, name, **more):
        return self.do("name", spot=self.text(text), name=name, **more)

    def part(self, name):
        return next(part for part in self.work["parts"] if name in (part["name"], part["node"]))

    def id(self, name):
        return self.part(name)["id"]

    def table(self):
        names = {part["id"]: part["name"] for part in self.work["parts"]}
        columns = enumerate(self.work["columns"])
        return {names[column["id"]]: [row["cells"][index] for row in self.work["rows"]] for index, column in columns}

    def run(self, **options):
        run = self.do("run", **options)["run"]
        while run["state"] == "running":
            run = self.do("progress")["run"]
        return run

    def records(self):
        run = self.run()
        assert (run["state"], run["error"], run["faults"]) == ("complete", None, [])
        lines = map(json.loads, self.get("records.jsonl")[1].splitlines())
        return [{name: value for name, value in line.items() if not name.startswith("_")} for line in lines]


@pytest.fixture
def call(stack):
    return lambda *sources, **options: Caller(stack.enter_context(studio_at(*sources, **options)))


@pytest.fixture
def caller():
    return Caller
