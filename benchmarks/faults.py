"""The fault matrix: does a run on a faulty site ever pass as complete, or a sound one as partial?

    python benchmarks/faults.py shops FIRST LAST [--released SRC]   generated sites, by seed
    python benchmarks/faults.py corpus FOLDER FIRST LAST            the rows and frames of corpus pages, by index
    python benchmarks/faults.py site URL EXAMPLES.json [--total]    a running application's search, through a proxy

`labelled.py` says what a corpus is. SRC is the `src` folder of an earlier version, which then learns every fourth
wrapper. `--watch` runs `watch` through each fault instead, and `--only TEXT` keeps the changes with that in their name.
"""

import argparse
import json
import os
import pickle
import re
import subprocess
import sys
from collections import Counter, defaultdict
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from crawl import row, table
from labelled import pick, sites
from msgspec.structs import replace

import pagelet
from pagelet.page import Page
from pagelet.wrapper.extraction import Extractor

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.fault_matrix import faults
from support.fault_matrix.shop import Shop
from support.fault_matrix.trial import Trial, shop_trial, split_page, teach_shop
from support.fault_matrix.wordings import WORDINGS
from support.loopback import Reply, serving

TEACH = "import pagelet, pickle, sys; a, k = pickle.load(sys.stdin.buffer); pagelet.teach(*a, **k).save(sys.argv[1])"
# A corpus page must not lead a crawl to its real site.
ACTIVE = re.compile(r"(?is)<script\b.*?</script>|<(?:base|link|meta|/?form|/?iframe)\b[^<>]*>")
HOST = re.compile(r"""(?i)(?<=["'=(\s])(?:https?:)?//(?=[\w.-]+\.\w)""")


def teach_released(source: str, *arguments, **options) -> pagelet.Wrapper:
    with TemporaryDirectory() as folder:
        command, environment = [sys.executable, "-c", TEACH, f"{folder}/w.json"], os.environ | {"PYTHONPATH": source}
        subprocess.run(command, input=pickle.dumps((arguments, options)), env=environment, check=True)
        return pagelet.load(f"{folder}/w.json")


def teach_on_saved(trial: Trial, *arguments, **options) -> pagelet.Wrapper:
    """Learns from a recording's result pages, so that learning can make no request of its own."""
    live = pagelet.teach(*arguments, **options)
    with TemporaryDirectory() as folder:
        list(live.crawl(warc=f"{folder}/pages.warc", **trial.options))
        saved = pagelet.teach(f"{folder}/pages.warc", arguments[1]).blueprint
    return pagelet.Wrapper(replace(saved, entry=replace(live.blueprint.entry, signs=saved.entry.signs)))


def shops(options):
    for seed in range(options.first, options.last + 1):
        shop = Shop.random(seed, **({"total": "estimate", "records": 41} if seed % 10 == 7 else {}))
        trial, teach, origin = shop_trial(shop), pagelet.teach, "live"
        if seed % 4 == 1 and options.released and not shop.access:
            teach, origin = partial(teach_released, options.released), "released"
        elif seed % 8 == 3 and shop.method == "get" and not shop.access:
            teach, origin = partial(teach_on_saved, trial), "saved"
        yield f"{seed} {origin} {shop.language} {shop.method} {shop.total}", trial, partial(teach_shop, teach=teach)


class CorpusShop(Shop):
    """A shop with a corpus page's frame and rows. That page's own links and forms lead nowhere."""

    can_grow = False

    def fill(self, page, records):
        self.page, self.names = page, [name for name in records[0] if name[0] != "_"]
        self.items = [
            record | {"row": row, "url": "", "name": " ".join(map(str, record.values()))}
            for record, row in zip(records, page.rows, strict=True)
        ]

    def framed(self, content, is_member=True, aside=""):
        above, _, rest = content.partition("\0")
        rows, _, below = rest.partition("\0")
        html = self.page.with_rows([rows]) if rows else self.page.without_rows("")
        head, tail = html[: len(self.page.head)], html[len(self.page.head) :]
        # The text goes just outside the element that holds the rows.
        start = max(0, *(head.lower().rfind(tag) for tag in ("<table", "<ul", "<ol", "<div", "<section")))
        end = re.compile(r"(?i)</(?:table|ul|ol|div|section)>|$").search(tail, len(rows) + 8 * bool(rows)).end()
        banner = f'<p class="promo">{self.words.banner}</p>' * self.has_banner
        return head[:start] + banner + above + head[start:] + tail[:end] + below + tail[end:]

    def listed(self, items, is_member=True):
        return "\0" + self.page.separator.join(item["row"] for item in items) + "\0"

    def examples(self):
        return [{name: item[name] for name in self.names if item[name]} for item in self.items[:2]]


def corpus(options):
    for index, site in islice(enumerate(sites(options.folder, "listing")), options.first, options.last + 1):
        truths = [{name: truth[name] for name in truth if name not in ("link", "image")} for truth in site.truths[0]]
        if not 10 <= len(truths) <= 60 or len(site.pages[0].data) > 150_000:
            continue
        html = HOST.sub("/away/", ACTIVE.sub("", site.pages[0].data.decode(errors="replace")))
        page, examples = Page(html.encode(), "http://127.0.0.1/", "utf-8"), pick(site, truths, 2, None).values()
        try:
            named = [{f"its_{name}": value for name, value in example.items()} for example in examples]
            extractor = Extractor(pagelet.learn([(page, named)]).blueprint.catalog)
        except pagelet.PageletError:
            continue
        result = extractor.read(page)
        records = extractor.records(result.values)
        is_flat = all(not isinstance(value, list) for record in records for value in record.values())
        if len(records) != len(truths) or not is_flat or len(set(map(str, records))) < len(records):
            continue
        parts = split_page("/", page, [result.spans[id(record)] for record in records])
        head, tail = (re.sub(r"(?i)\bhref=", "data-was=", side) for side in (parts.head, parts.tail))
        declared = re.search(r'(?i)<html[^<>]*lang="(\w\w)', html)
        language = {"language": declared[1].lower()} if declared and declared[1].lower() in WORDINGS else {}
        size = max(4, len(records) // 4)
        shop = CorpusShop.random(index, size=size, has_details=False, access=None, has_facets=False, **language)
        shop.fill(parts._replace(head=head, tail=tail), records)
        yield f"{index} {site.name} {shop.method} {shop.total}", shop_trial(shop), teach_shop


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


class Replay:
    """Asks a running application once for each page."""

    def __init__(self, origin: str) -> None:
        self.origin, self.replies = origin, {}
        self.opener = build_opener(ProxyHandler({}), _NoRedirects)

    def __call__(self, ask):
        key = ask.target, ask.body or None
        if key not in self.replies:
            try:
                answer = self.opener.open(Request(self.origin + ask.target, ask.body or None))
            except HTTPError as error:
                answer = error
            with answer:
                own = partial(re.sub, re.escape(self.origin), f"http://{ask.headers['Host']}")
                text, place = own(answer.read().decode(errors="replace")), answer.headers["Location"]
                reply = Reply(text, answer.status, {"Location": own(place)} if place else {})
            self.replies[key] = text if reply.status == 200 else reply
        return self.replies[key]


def site(options):
    parts = urlsplit(options.url)
    origin = f"{parts.scheme}://{parts.netloc}"

    def teach(trial, url):
        wrapper = pagelet.teach(url + options.url.removeprefix(origin), json.loads(options.examples.read_text("utf-8")))
        trial.empty_page = next((reply for target, reply in trial.answered if "qzxvjkw" in target), None)
        trial.prepare(wrapper, url)

    yield options.url, Trial(Replay(origin), WORDINGS["de"], states_total=options.total), teach


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--watch", action="store_true")
    parser.add_argument("--only", default="")
    commands = parser.add_subparsers(required=True)
    for source, arguments in {
        shops: {"first": {"type": int}, "last": {"type": int}, "--released": {}},
        corpus: {"folder": {"type": Path}, "first": {"type": int}, "last": {"type": int}},
        site: {"url": {}, "examples": {"type": Path}, "--total": {"action": "store_true"}},
    }.items():
        command = commands.add_parser(source.__name__)
        command.set_defaults(source=source)
        for name, settings in arguments.items():
            command.add_argument(name, **settings)
    options = parser.parse_args()
    for changes in (faults.FAULTS, faults.SHOP_FAULTS, faults.CONTROLS):
        for name in [name for name in changes if not re.search(options.only, name)]:
            del changes[name]
    counts, learned = defaultdict(Counter), Counter()
    for name, trial, teach in options.source(options):
        with serving(trial) as server:
            try:
                teach(trial, server.url)
            except pagelet.PageletError as error:
                print(f"{name}: not learned: {error}")
                learned["not learned"] += 1
                continue
            if not trial.is_learned:
                print(f"{name}: not learned: the sound site gives other records")
                learned["not learned"] += 1
                continue
            learned["sites"] += 1
            for result in trial.results(watches=options.watch):
                for key in (result.change, "All sound runs" if result.at is None else "All faulty runs"):
                    counts[key][result.verdict] += 1
                if result.is_failure:
                    print(
                        f"{name}: {result.change} at {result.at}: {result.verdict}: {result.detail[:230]}", flush=True
                    )
    verdicts = ("right", "flagged", "silent", "false change")
    table(", ".join(f"{count} {name}" for name, count in learned.items()), *verdicts)
    for change in sorted(counts, key=lambda change: change.startswith("All")):
        row(change, *(counts[change][verdict] for verdict in verdicts))


if __name__ == "__main__":
    main()
