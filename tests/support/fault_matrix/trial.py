"""Serves a site with one fault at a time, and judges each run against the records of the sound site."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from html import unescape
from itertools import pairwise
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urljoin

import pagelet
from pagelet.page import Page
from pagelet.wrapper.extraction import Extractor
from support.fault_matrix.faults import CONTROLS, FAULTS, SHOP_FAULTS
from support.fault_matrix.shop import ALL, Shop

_CONTROL = re.compile(r'(?s)<a\s[^<>]*?href="([^"]*)".*?</a>|<link\s[^<>]*?href="([^"]*)"[^<>]*>')


class Result(NamedTuple):
    change: str
    at: int | None  # The index of the faulty page. None for a sound run.
    verdict: str  # "right", "flagged", "silent" or "false change".
    detail: str
    requests: int = 0

    @property
    def is_failure(self):
        return self.verdict != "right" and (self.at is None or self.verdict != "flagged")


class ResultPage(NamedTuple):
    target: str
    html: str
    head: str
    rows: list[str]  # Each lacks its end tag, which is in the gap after it.
    gaps: list[str]
    tail: str

    def with_rows(self, rows):
        """As many rows as before keep what stood between them, such as the headings of groups."""
        gaps = self.gaps if len(rows) == len(self.rows) else [self.separator] * (len(rows) - 1)
        return self.head + "".join(row + gap for row, gap in zip(rows, [*gaps, ""], strict=False)) + self.tail

    @property
    def separator(self):
        return min(self.gaps, key=len, default="")

    def without_rows(self, text):
        return self.head + text + re.sub(r"^</\w+>", "", self.tail)


class Trial:
    """The app to serve. Faults replace the site's answers, which are known by their bodies."""

    def __init__(self, site, words, *, states_total=False, is_numbered=False):
        self.site, self.words, self.states_total, self.is_numbered = site, words, states_total, is_numbered
        self.options = {"retries": 0, **getattr(site, "options", {})}
        self.replies, self.before, self.answered = {}, {}, []
        self.query, self.optional, self.empty_page = None, [], None

    @property
    def shop(self):
        return self.site if isinstance(self.site, Shop) else None

    def __call__(self, ask):
        reply = self.site(ask)
        if isinstance(reply, str) and (event := self.before.pop(reply, None)):
            event()
            reply = self.site(ask)
        self.answered.append((ask.target, reply))
        return self.replies.get(reply, reply) if isinstance(reply, str) else reply

    def prepare(self, wrapper, url, expected=None):
        """Reads the sound site, to know its pages. Without `expected`, its records are taken as the truth."""
        self.wrapper, self.url, self.answered = wrapper, url, []
        records = list(wrapper.crawl(**self.options))
        self.fields = [name for name in records[0] if name[0] != "_"]
        self.expected = self.records_of(records) if expected is None else self.records_of(expected)
        self.is_learned = self.records_of(records) == self.expected
        bodies = {reply: target for target, reply in reversed(self.answered) if isinstance(reply, str)}
        by_url = {urljoin(url, target): html for html, target in bodies.items()}
        self.pages, size = [], 0
        for html in dict.fromkeys(reply for _, reply in self.answered if isinstance(reply, str)):
            page = self._result_page(bodies[html], html, records[size]) if size < len(records) else None
            if page and (len(page.rows) > 1 or size == len(records) - 1):
                self.pages.append(page)
                size += len(page.rows)
        has_details = len({record["_url"] for record in records}) == len(records)
        self.details = [by_url.get(record["_url"]) for record in records] if has_details else []
        self._sound = deepcopy(self.shop), self.expected

    def results(self, *, watches=False) -> Iterator[Result]:
        """Each fault at the first, a middle and the last page, and then each control."""
        for name, change in (FAULTS | (SHOP_FAULTS if self.shop else {})).items():
            for at in sorted({0, len(self.pages) // 2, len(self.pages) - 1}):
                if result := (self.watched if watches else self.crawled)(name, at, change):
                    yield result
        if not watches:
            yield self.crawled("unchanged", None, lambda _: None)
            for name, change in CONTROLS.items() if self.shop else ():
                if result := self.crawled(name, None, change):
                    yield result

    def crawled(self, name, at, change):
        self._restore()
        if (change(self) if at is None else change(self, at)) is False:
            return None
        run = self.wrapper.crawl(**self.options, **({"fill": {"q": self.query}} if self.query else {}))
        try:
            got = Counter(self.records_of(run))
        except pagelet.PageletError as error:
            return Result(name, at, "flagged", str(error), len(self.answered))
        if not run.report.complete:
            return Result(name, at, "flagged", run.report.reasons[0], len(self.answered))
        missing, wrong = Counter(self.expected) - got - Counter(self.optional), got - Counter(self.expected)
        detail = f"{missing.total()} missing, {wrong.total()} wrong: {run.report.grounds}"
        return Result(name, at, "silent" if missing or wrong else "right", detail, len(self.answered))

    def watched(self, name, at, change):
        """A sound run, a faulty one and a sound one again. No record has changed, unless the fault removes one."""
        self._restore()
        if change(self, at) is False or self.expected != self._sound[1] or self.optional:
            return None
        told = []
        with TemporaryDirectory() as folder:
            for is_faulty in (False, True, False):
                self._restore()
                if is_faulty:
                    change(self, at)
                told += pagelet.watch(self.wrapper, f"{folder}/runs.db", **self.options).told
        return Result(f"watch: {name}", at, "false change" if told else "right", str(told[:1]))

    def replace(self, at, reply):
        self.replies[self.pages[at].html] = reply

    def replace_detail(self, at, reply_for):
        """Replaces the detail page of the first record of a result page."""
        index = sum(len(page.rows) for page in self.pages[:at])
        if not (self.details and self.details[index]):
            return False
        self.replies[self.details[index]] = reply_for(index)
        return None

    def message_page(self, text):
        """The site's frame around a message."""
        if self.shop:
            return self.shop.framed(f"<h1>{self.words.search}</h1><p>{text}</p>")
        page = self.pages[0]
        return self._without_controls(page.without_rows(f"<p>{text}</p>"))

    def without_pager(self, at):
        html = self.pages[at].html
        return re.sub('<div class="pages">.*?</div>', "", html) if self.shop else self._without_controls(html)

    def records_of(self, items):
        return [tuple(item.get(name) for name in self.fields) for item in items]

    def _without_controls(self, html):
        urls = {urljoin(self.url, page.target) for page in self.pages[1:]}
        base = urljoin(self.url, self.pages[0].target)
        return _CONTROL.sub(lambda it: "" if urljoin(base, unescape(it[1] or it[2] or "")) in urls else it[0], html)

    def _restore(self):
        shop, self.expected = self._sound
        self.site = deepcopy(shop) or self.site
        self.replies, self.before, self.answered, self.query, self.optional = {}, {}, [], None, []

    def _result_page(self, target, html, first):
        page, extractor = (
            Page(html.encode(), urljoin(self.url, target), "utf-8"),
            Extractor(self.wrapper.blueprint.catalog),
        )
        result = extractor.read(page)
        records = extractor.records(result.values)
        if not records or any(value and first[name] != value for name, value in records[0].items() if name[0] != "_"):
            return None
        return split_page(target, page, [result.spans[id(record)] for record in records])


def split_page(target, page, spans):
    def text(start, end):
        return page.data[start:end].decode(errors="replace")

    rows = [text(span.opening, span.end) for span in spans]
    gaps = [text(first.end, other.opening) for first, other in pairwise(spans)]
    return ResultPage(target, text(0, None), text(0, spans[0].opening), rows, gaps, text(spans[-1].end, None))


def shop_trial(shop):
    is_exact = shop.total in ("total", "positions")
    return Trial(shop, shop.words, states_total=is_exact, is_numbered=shop.is_numbered and shop.method != "post pager")


def teach_shop(trial, url, teach=pagelet.teach):
    """Learns the served shop through its form, and prepares the trial."""
    shop = trial.shop
    login = {"login_url": f"{url}/login"} if shop.access == "login" else {}
    wrapper = teach(f"{url}/", shop.examples(), fill={"q": ALL}, **shop.options, **login)
    trial.prepare(wrapper, url, shop.items)
    trial.empty_page = shop.empty_page()
