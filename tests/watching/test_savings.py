"""Conditional requests, reused details and runs that look only for new records."""

import json
import re
import sqlite3
import zlib
from contextlib import closing
from datetime import timedelta

import pytest
from click.testing import CliRunner
from support import shop
from support.loopback import Reply

from pagelet import Repository, UsageError, Wrapper, teach, watch
from pagelet.cli import main
from pagelet.repository.migrations import MIGRATIONS
from pagelet.wrapper.catalog import Element

TOKEN = "a8F3k2m9x7q1w5e4"
DATE = "Mon, 01 Jan 2024 00:00:00 GMT"


class Store(shop.Shop):
    def __init__(self):
        super().__init__(count=9, size=3)
        self.edits, self.headers, self.broken, self.sent, self.wrapper = {}, {}, (), [], None
        self.validator, self.condition = "ETag", "If-None-Match"

    def __call__(self, ask):
        page = None if ask.target in self.broken else super().__call__(ask)
        for old, new in self.edits.items():
            page = page and page.replace(old, new)
        if page is None:
            return None
        tag = f'W/"{zlib.crc32(page.encode())}"' if self.validator == "ETag" else DATE
        if ask.headers[self.condition] == tag:
            return Reply("", 304)
        self.sent.append(ask.target)
        return Reply(page, headers={self.validator: tag} | self.headers)

    def watch(self, fields=shop.FIELDS, **options):
        self.sent.clear()
        self.server.asked.clear()
        wrapper = self.wrapper or Wrapper(shop.blueprint(f"{self.server.url}/search", fields=fields))
        return watch(wrapper, name="shop", **options)

    def learn_total(self):
        self.wrapper = teach(f"{self.server.url}/search", {"title": "Item 1", "code": "C1"}, id="code")


@pytest.fixture
def store(serve):
    store = Store()
    store.server = serve(store)
    return store


def told(outcome):
    return sorted((change.change, change.item["title"]) for change in outcome.changes)


def stored_pages():
    with closing(sqlite3.connect("pagelet.db")) as database:
        return database.execute("SELECT count(*) FROM pages").fetchone()[0]


@pytest.mark.parametrize("headers", [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def test_pages_that_are_not_modified_give_a_complete_run(store, headers):
    store.validator, store.condition = headers
    store.watch()
    outcome = store.watch()
    assert (outcome.run.status, outcome.run.count, told(outcome), store.sent) == ("complete", 9, [], [])
    assert outcome.saved.not_modified == len(store.server.paths())
    assert not store.watch(conditional=False).saved.not_modified


def test_a_stored_page_is_verified_again(store):
    store.learn_total()
    store.edits = {"9 results": "12 results"}
    assert store.watch().run.reasons == store.watch().run.reasons != ()


@pytest.mark.parametrize("details", ["all", "changed"])
def test_an_edited_wrapper_reuses_no_old_values(store, details):
    store.watch()
    outcome = store.watch((*shop.FIELDS[:3], shop.link(shop.element("name", "h1"))), details=details)
    with Repository() as repository:
        assert repository.records(outcome.run.number).records[0]["name"] == "Item 1"
    assert store.sent == []


@pytest.mark.parametrize(
    ("text", "headers", "options"),
    [
        ("hunter2-token9", {}, {"headers": {"Authorization": "Bearer hunter2-token9"}}),
        (f'<input type="hidden" value="{TOKEN}">', {}, {"headers": {"Authorization": "Bearer hunter2-token9"}}),
        ('<a href="/help;jsessionid=A1">Hilfe</a>', {}, {}),
        ("", {"Cache-Control": "private, no-store"}, {}),
        ("", {"Vary": "*"}, {}),
    ],
)
def test_no_page_with_a_secret_is_stored(store, text, headers, options):
    store.edits, store.headers = {"Open daily": text}, headers
    assert (store.watch(**options).run.status, stored_pages()) == ("complete", 0)


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        (TOKEN, {"Set-Cookie": f"visit={TOKEN}"}),
        (f'<input name="jeton" type="hidden" value="{TOKEN}">', {}),
        (f'<script>user = {{"apiKey": "{TOKEN}"}}</script>', {}),
        (f'<meta name="csrf-token" content="{TOKEN}+/=="><a href="/rate?csrf={TOKEN}%2B%2F%3D%3D">Rate</a>', {}),
    ],
)
def test_a_detail_page_is_stored_without_the_sites_token(store, text, headers):
    store.edits, store.headers = {"Open daily": text}, headers
    store.watch()
    outcome = store.watch()
    assert (outcome.run.status, told(outcome)) == ("complete", [])
    assert "/search" in store.sent and not any(target.startswith("/item") for target in store.sent)
    with closing(sqlite3.connect("pagelet.db")) as database:
        assert not any(TOKEN.encode() in zlib.decompress(body) for [body] in database.execute("SELECT body FROM pages"))


def test_a_token_that_the_wrapper_reads_is_never_blanked(store):
    store.edits = {"Open daily": f'<input type="hidden" value="{TOKEN}">'}
    store.watch()
    fields = (*shop.FIELDS[:3], shop.link(Element(name="key", rules=("SkipTo(<input>) Attribute(value)",))))
    for _ in range(2):
        outcome = store.watch(fields)
        with Repository() as repository:
            assert repository.records(outcome.run.number).records[0]["key"] == TOKEN


def test_pages_that_the_search_no_longer_has_are_dropped(store):
    store.watch()
    store.numbers = [1, 2]
    store.watch()
    assert stored_pages() == 3


def test_only_new_and_changed_records_have_their_details_read(store):
    store.watch()
    store.numbers, store.edits = [10, *range(1, 9)], {"$4": "$44", "Maker 4": "Werk 4"}
    outcome = store.watch(details="changed")
    assert told(outcome) == [("delete", "Item 9"), ("insert", "Item 10"), ("update", "Item 4")]
    assert (sorted(store.server.paths("/item")), outcome.saved.detail_pages) == (["/item/10", "/item/4"], 7)
    store.edits = {"Maker 4": "Usine 4"}  # The listing is as it was at first, and the details are not.
    assert [change.item["maker"] for change in store.watch(details="changed").changes] == ["Usine 4"]


@pytest.mark.parametrize(
    ("age", "options", "runs"),
    [("{} hours ago", {}, 2), ("{} godz. temu", {"ignore": "age"}, 2), ("{} tuntia sitten", {}, 4)],
)
def test_an_age_on_the_result_page_is_stored_afresh_and_opens_no_detail_page(store, age, options, runs):
    fields = (*shop.FIELDS, shop.element("age", "u"))
    for hours in range(1, runs + 1):
        store.edits = {"</li>": f'<u class="age">{age.format(hours)}</u></li>', "$4": f"$4{hours}"}
        outcome = store.watch(fields, details="changed", **options)
    with Repository() as repository:
        records = repository.records(outcome.run.number).records
    assert store.server.paths("/item") == ["/item/4"]
    assert [(record["age"], record["maker"]) for record in records] == [
        (age.format(runs), f"Maker {n}") for n in range(1, 10)
    ]


def test_new_only_knows_a_record_with_no_identifier_whose_age_has_grown(store):
    for hours in (1, 2):
        store.edits = {"</li>": f'<u class="age">{hours} hours ago</u></li>'}
        store.watch((shop.TITLE, shop.element("age", "u")), new_only=True)
    assert len(store.server.paths("/search")) == 1


def test_details_are_read_again_when_they_are_old_or_have_failed(store):
    store.broken = ["/item/2"]
    store.watch(details="changed")
    store.broken, store.edits = (), {"Maker 5": "Werk 5"}
    assert (told(store.watch(details="changed")), store.server.paths("/item")) == ([], ["/item/2"])
    assert told(store.watch(details="changed", reread=timedelta(microseconds=1))) == [("update", "Item 5")]
    with pytest.raises(UsageError, match="needs details='changed'"):
        store.watch(reread=timedelta(days=1))


@pytest.mark.parametrize("fields", [shop.FIELDS, (shop.TITLE, shop.FIELDS[3]), (shop.TITLE,)])
def test_new_only_stops_at_known_records_and_reports_nothing_as_gone(store, fields):
    store.watch(fields, new_only=True)
    store.numbers = [11, 10, 1, 3, 4, 5, 6, 7, 8, 9]
    outcome = store.watch(fields, new_only=True)
    assert (outcome.run.status, told(outcome)) == ("complete", [("insert", "Item 10"), ("insert", "Item 11")])
    assert len(store.server.paths("/search")) == 2
    with Repository() as repository:
        assert not repository.compare(1, 2).counts["delete"]
    assert told(store.watch(fields)) == [("delete", "Item 2")]


def test_new_only_reads_past_what_a_broken_run_saw(store):
    store.watch()
    store.numbers[:0], store.broken = [13, 12, 11, 10], ["/search?q=&page=2"]
    assert store.watch(new_only=True).run.status == "partial"
    store.broken = ()
    assert told(store.watch(new_only=True)) == [("insert", "Item 10")]


def test_new_only_is_complete_on_a_site_that_caps_its_results(store):
    store.learn_total()
    store.edits = {"9 results": "90 results"}
    assert store.watch().run.status == "partial"
    for number in (10, 11):
        store.numbers = [number, *store.numbers[:-1]]
        outcome = store.watch(new_only=True)
        assert (outcome.run.status, told(outcome)) == ("complete", [("insert", f"Item {number}")])


def test_the_command_tells_its_savings_and_each_request(store):
    Wrapper(shop.blueprint(f"{store.server.url}/search")).save("shop.json")
    for _ in range(2):
        said = CliRunner().invoke(main, ["watch", "shop.json", "--details", "changed", "--reread", "7d", "-v"]).stderr
    assert "/search → 304" in said
    # Three full pages, the one after them, and the first once more to see that the list has not moved.
    assert said.count("→ 304") == 5
    assert "Saved 9 requests for detail pages. Saved 5 transfers" in said


def test_a_list_of_urls_may_grow(store, tmp_path):
    Wrapper(shop.with_root("-", shop.element("title", "h1"), shop.element("maker", "p"))).save("items.json")
    store.edits = {'"name"': '"title"'}
    for count in (3, 4):
        (tmp_path / "urls.txt").write_text("\n".join(f"{store.server.url}/item/{n}" for n in range(count)))
        outcome = watch("items.json", sources="urls.txt")
    assert told(outcome) == [("insert", "Item 3")]


def test_a_repository_from_before_the_cache_is_migrated(store):
    with Repository() as repository:
        repository.add("shop", shop.blueprint(), shop.expected(range(1, 9)))
    tables = re.findall(r"CREATE TABLE (\w+)", MIGRATIONS["fetch cache"])
    with closing(sqlite3.connect("pagelet.db")) as older:
        older.executescript(
            "".join(f"DROP TABLE {table};" for table in tables)
            + "ALTER TABLE searches DROP COLUMN options; DELETE FROM migrations WHERE rowid > 3; "
            + "PRAGMA user_version = 3"
        )
    assert told(store.watch(details="changed")) == [("insert", "Item 9")]
    assert store.watch(details="changed").saved.detail_pages == 9
    with Repository() as repository:
        repository.forget("shop")
    assert stored_pages() == 0


def test_json_with_typed_values_is_unchanged_after_a_304(serve):
    body = json.dumps({"artikel": [{"name": f"Lampe {n}", "preis": f"{n}.50"} for n in range(1, 6)]})
    headers = {"Content-Type": "application/json", "ETag": '"1"'}
    server = serve(lambda ask: Reply("", 304) if ask.headers["If-None-Match"] else Reply(body, headers=headers))
    wrapper = teach(f"{server.url}/api", {"name": "Lampe 1", "preis": "1.50"}, types={"preis": "decimal"})
    watch(wrapper)
    outcome = watch(wrapper)
    assert (outcome.run.status, outcome.run.unchanged, bool(outcome.saved.not_modified)) == ("complete", 5, True)
