"""Starts the studio and drives it with mouse events in Chromium."""

import asyncio
import json
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread

from playwright.sync_api import expect

from pagelet.api.site import Site
from pagelet.studio import StudioSession, serving
from pagelet.wrapper.storage import load

NARROW = {"width": 400, "height": 700}
# The middle of the first line of a text, or of some words in it, in the frame's own pixels.
PLACE = """(element, words) => {
  element.scrollIntoView({ block: "center", inline: "center" });
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  range.selectNode(element);
  for (let node; (node = walker.nextNode()); ) {
    const text = words ?? node.nodeValue.trim(), at = node.nodeValue.indexOf(text);
    if (!text || at < 0) continue;
    range.setStart(node, at);
    range.setEnd(node, at + text.length);
    break;
  }
  const { left, right, top, height } = [...range.getClientRects()].find(box => box.width);
  return [left, right, top + height / 2];
}"""
# A resize observer runs after the callbacks of the next frame, so its work shows in the frame after that.
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
# A link changes the address at once, and the screen only when the event comes.
NOTE_DRAWN_HASH = "window.drawnHash = location.hash; addEventListener('hashchange', () => drawnHash = location.hash)"
IS_SETTLED = "location.hash === drawnHash && !document.querySelector('[aria-busy]')"
PATIENCE = 60_000  # Milliseconds. Nothing waits this long unless it fails.


@contextmanager
def studio_at(*sources, wrapper=None, **settings):
    """Gives the address of a studio that runs on a thread of its own."""
    site = Site.of(sources, settings, load(wrapper).entry if wrapper else None)
    started = SimpleQueue()

    async def serve():
        ended = asyncio.Event()
        async with serving(StudioSession(site.entry, site.settings, wrapper)) as address:
            started.put((address, asyncio.get_running_loop(), ended))
            await ended.wait()

    thread = Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    address, loop, ended = started.get(timeout=PATIENCE / 1000)
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(ended.set)
        thread.join()


def text(words):
    """The selector of the elements that have just this text."""
    return f':text-is("{words}")'


class Pointer:
    def __init__(self, window, address):
        self.window = window
        self.site = window.frame_locator("#frame")
        self.menu = window.locator("#menu")
        self.faults = []
        window.on("pageerror", lambda error: self.faults.append(error.stack))
        window.add_init_script(NOTE_DRAWN_HASH)
        window.goto(address)
        window.locator("#header .brand").wait_for()
        self.settle()

    def wait_until(self, condition):
        """Playwright's `wait_for_function` polls with `eval`, which the studio's security policy forbids."""
        assert self.window.evaluate(
            f"""async () => {{
              const deadline = performance.now() + {PATIENCE};
              while (!({condition}) && performance.now() < deadline) await new Promise(requestAnimationFrame);
              return {condition};
            }}"""
        ), condition

    def settle(self):
        self.wait_until(IS_SETTLED)
        assert not self.faults

    def click(self, locator):
        locator.click()
        self.settle()

    def press(self, name, within=None):
        within = within or self.window
        buttons = within.get_by_role("button", name=name, exact=True)
        self.click(buttons.or_(within.get_by_role("link", name=name, exact=True)))

    def key(self, key):
        self.window.keyboard.press(key)
        self.settle()

    def tab(self, name):
        self.click(self.window.locator(".tabs a", has_text=name))
        expect(self.window.locator(".tabs [aria-current]")).to_contain_text(name)

    def enter(self, selector, text):
        self.point(selector, menu=False)
        self.window.keyboard.type(text)

    def resize(self, size):
        self.window.set_viewport_size(size)
        self.wait_until(f"innerWidth === {size['width']}")
        self.window.evaluate(TWO_FRAMES)

    def place(self, selector, nth=0, words=None):
        """Waits until the text has stopped moving, as Playwright does before its own clicks."""
        self.wait_until("document.querySelector('#frame').contentDocument.readyState === 'complete'")
        before, now = None, self._measure(selector, nth, words)
        while now != before:
            self.window.evaluate(TWO_FRAMES)
            before, now = now, self._measure(selector, nth, words)
        return now

    def _measure(self, selector, nth, words):
        left, right, middle = self.site.locator(selector).nth(nth).evaluate(PLACE, words)
        frame = self.window.locator("#frame")
        box, width = frame.bounding_box(), frame.evaluate("frame => frame.offsetWidth")
        scale = box["width"] / width
        return box["x"] + left * scale, box["x"] + right * scale, box["y"] + middle * scale

    def point(self, selector, nth=0, words=None, menu=True):
        left, right, y = self.place(selector, nth, words)
        self.window.mouse.click((left + right) / 2, y)
        if menu:
            expect(self.menu).to_be_visible()
        self.settle()

    def select(self, selector, words, nth=0):
        left, right, y = self.place(selector, nth, words)
        # Playwright's own drag waits for a timer in each frame, and none fires in a frame without scripts.
        devtools = self.window.context.new_cdp_session(self.window)
        for type, x in (("mousePressed", left + 1), ("mouseMoved", right - 1), ("mouseReleased", right - 1)):
            devtools.send("Input.dispatchMouseEvent", {"type": type, "x": x, "y": y, "button": "left", "clickCount": 1})
        expect(self.menu).to_be_visible()

    def name(self, name):
        self.menu.get_by_label("Field name").fill(name)
        self.key("Enter")
        assert self.complaint() == ""

    def pick(self, selector, name, nth=0):
        self.point(selector, nth)
        self.name(name)

    def follow(self, selector, nth=0):
        self.point(selector, nth)
        self.press("Follow the link to its detail page")

    def open(self, address):
        self.window.get_by_role("textbox", name="Address").fill(address)
        self.key("Enter")

    def upload(self, button, path):
        with self.window.expect_file_chooser() as chooser:
            self.press(button)
        with self.window.expect_response(lambda response: "/act" in response.url):
            chooser.value.set_files(path)
        self.settle()

    def rename(self, old, new):
        self.tab("Catalog")
        self.window.get_by_label(f"Name of {old}").fill(new)
        self.key("Enter")

    def nest(self, field, new_list):
        self.tab("Catalog")
        self.press(f"Rules and more for {field}")
        self.window.get_by_label("Name of a new list").fill(new_list)
        self.press("Nest")
        self.press(f"Rules and more for {field}")
        self.tab("Records")

    def complaint(self):
        return "".join(self.window.locator("#toast .bad").all_inner_texts()).strip()

    def table(self):
        """Each column by its name, with None for no value."""
        names, *rows = self.window.locator("#side table").evaluate(
            """table => [...table.rows].map(row =>
                [...row.cells].slice(1).map(cell => cell.matches(".nothing") ? null : cell.textContent))"""
        )
        return {name: [row[index] for row in rows] for index, name in enumerate(names)}

    def fits(self):
        """Whether each control of the header, and the screen below it, is inside the window."""
        return self.window.evaluate(
            """[...document.querySelectorAll("#header :is(a, button), #menu, .card")]
                .map(shown => shown.getBoundingClientRect()).every(box => box.left >= 0 && box.right <= innerWidth)"""
        )

    def lit(self, field):
        return self.site.locator(f'pagelet-highlights [data-field="{field}"]').count()

    def run(self, state="Complete", button="Run"):
        self.press(button)
        expect(self.window.locator("#run .state")).not_to_have_text("Running…")
        assert self.window.locator("#run .state").inner_text() == state

    def compare(self):
        """Runs the watched search once more, and gives the heading of its changes."""
        runs = self.window.locator("button.run")
        count = runs.count()
        self.press("Run and compare")
        expect(runs).to_have_count(count + 1)
        self.settle()
        return self.window.locator(".changes h2").inner_text()

    def download(self, format):
        with self.window.expect_download() as download:
            self.press(format.upper())
        return download.value.path().read_bytes()

    def records(self):
        lines = map(json.loads, self.download("jsonl").splitlines())
        return [{name: value for name, value in line.items() if not name.startswith("_")} for line in lines]

    def save(self, name):
        self.press("Save")
        self.window.get_by_label("File", exact=True).fill(name)
        self.key("Enter")
        expect(self.window.locator(".filed")).to_have_text(f"{name}Saved")
