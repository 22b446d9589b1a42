import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random

import pytest
from msgspec.structs import replace
from support import shop
from support.catalogs import saved
from support.edits import content

from pagelet.errors import UsageError
from pagelet.repository import Gap, RepositoryError, SavedSearch
from pagelet.wrapper.type_conversion import Conversion

SHOP = shop.blueprint("https://shop.example/search")
BLOCKED = ["https://shop.example/search?page=2: the site sent a challenge"]


def items(*numbers, **values):
    return [
        record | {"_url": f"https://shop.example/item/{record['code']}"} | values for record in shop.expected(numbers)
    ]


def found(repository, *run, **more):
    changes = repository.changes(repository.add("shop", SHOP, *run, **more).number)
    return [(change.change, change.item["title"], *(edit.field for edit in change.fields)) for change in changes]


def count(repository, table):
    with closing(sqlite3.connect(repository.path)) as reader:
        return reader.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_the_first_run_has_no_changes_and_the_second_has_the_sites(repository):
    assert found(repository, items(1, 2, 3)) == []
    changes = found(repository, items(4, 1) + items(2, price="$9"))
    assert changes == [("insert", "Item 4"), ("update", "Item 2", "price"), ("delete", "Item 3")]
    assert [run.summary for run in repository.runs()] == ["first run", "1 new, 1 changed, 1 gone"]
    assert list(repository.compare(1, 2)) == list(repository.changes(2))


def test_an_unchanged_record_is_stored_once_even_if_it_moves_to_another_page(repository):
    for page in range(3):
        repository.add("shop", SHOP, items(1, 2, 3, _url=f"https://shop.example/search?page={page}"))
    assert (count(repository, "records"), count(repository, "wrappers")) == (3, 1)
    assert repository.records(2).records[0]["_url"].endswith("page=1")


@pytest.mark.parametrize("blocked", [None, [], items(1)])
def test_a_blocked_run_deletes_nothing_and_the_next_tells_only_what_really_changed(repository, blocked):
    found(repository, items(1, 2, 3))
    assert found(repository, blocked, BLOCKED) == []
    assert found(repository, items(1, 2, 4)) == [("insert", "Item 4"), ("delete", "Item 3")]


def test_what_a_partial_run_found_is_told_once(repository):
    found(repository, items(1, 2))
    partial = items(3) + items(1, price="$9", maker=None)
    assert found(repository, partial, BLOCKED) == [("insert", "Item 3"), ("update", "Item 1", "price")]
    assert content(repository.known("shop")) == content(items(2, 3) + items(1, price="$9"))
    assert found(repository, items(2, 3) + items(1, price="$9")) == []


def test_what_a_partial_first_run_missed_is_not_new(repository):
    found(repository, items(1), BLOCKED)
    assert found(repository, items(1, 2, 3)) == []
    assert "nothing is reported as new" in repository.changes(2).notes[0]
    assert found(repository, items(1, 2, 3, 4)) == [("insert", "Item 4")]


def test_a_search_that_always_has_the_same_gap_still_has_new_records(repository):
    def capped(total):
        return Gap(f"2 of {total}", "https://shop.example/search", "total")

    found(repository, items(1, 2), [capped(5_000)])
    assert found(repository, items(3, 1), [capped(5_001)]) == [("insert", "Item 3")]


def test_a_page_of_one_record_that_falls_short_of_its_total_hides_records(repository):
    url = "https://shop.example/search"
    found(repository, items(1, _url=url), [Gap("1 of 3", url, "total")])
    assert found(repository, items(1, 2, 3, _url=url)) == []


def test_a_record_whose_page_failed_at_first_is_new_only_once(repository):
    def unread(number):
        [record] = items(number)
        return [record | {"code": None, "maker": None}], [Gap("it timed out", record["_url"])]

    (first, why), (second, why_again) = unread(3), unread(4)
    found(repository, items(1, 2) + first, why)
    assert found(repository, items(1, 2, 3) + second, why_again) == [("insert", "Item 4")]
    assert found(repository, items(1, 2, 3, 4)) == []


def test_changes_add_up_through_any_mix_of_runs(repository):
    """Whoever applies each change as it is told has the site's records after each complete run."""
    rng, prices = Random(1), dict.fromkeys(range(1, 9), "$0")
    mirror = {f"C{number}": price for number, price in prices.items()}
    repository.add("shop", SHOP, items(*prices, price="$0"))
    for step in range(1, 60):
        prices[rng.randrange(1, 15)] = f"${step}"
        prices.pop(rng.randrange(1, 15), None)
        site = [record for number, price in prices.items() for record in items(number, price=price)]
        records, reasons = rng.choice([(site, []), (site[: len(site) // 2], BLOCKED), (None, BLOCKED)])
        for change in repository.changes(repository.add("shop", SHOP, records, reasons).number):
            assert mirror.pop(change.id, None) == (change.old and change.old["price"])
            mirror |= {change.id: change.new["price"]} if change.new else {}
        assert reasons or mirror == {record["code"]: record["price"] for record in site}


def test_a_record_has_one_history_even_if_it_leaves_and_comes_back(repository):
    for records in (items(1, 2), items(2) + items(1, price="$9"), items(2), items(1, 2)):
        repository.add("shop", SHOP, records)
    [thread] = repository.find("shop", "C1")
    steps = [(run.number, change.change, change.item["price"]) for run, change in repository.timeline("shop", thread)]
    assert steps == [(1, "insert", "$1"), (2, "update", "$9"), (3, "delete", "$9"), (4, "insert", "$1")]


def test_records_are_found_by_any_value_after_they_are_gone(repository):
    repository.add("shop", SHOP, items(1, 12, 2))
    repository.add("shop", SHOP, items(2))
    assert [list(repository.find("shop", text)) for text in ("item 1", "tem 1", "#3", "x")] == [[1], [1, 2], [3], []]


def test_a_field_is_noise_only_if_it_changes_in_every_run(repository):
    for step, price in enumerate(["$1", "$1", "$2"]):
        run = repository.add("shop", SHOP, items(1, 2, 3, 4, maker=f"{step} views", price=price))
    assert (set(run.churn), run.noise) == ({"maker", "price"}, ("maker",))
    repository.save_search(SavedSearch("shop", ignore=("maker",)))
    assert found(repository, items(1, 2, 3, 4, maker="9 views", price="$2")) == []


def test_a_field_that_the_wrapper_gains_is_no_change_of_the_site(repository):
    narrow = shop.blueprint(fields=shop.FIELDS[:3])
    repository.add(
        "shop", narrow, [{name: record[name] for name in ("title", "code", "price")} for record in items(1, 2)]
    )
    assert found(repository, items(1) + items(2, price="$9")) == [("update", "Item 2", "price")]
    assert "maker" in repository.run(2).notes[0]


@pytest.mark.parametrize("format", ["xml", "jsonl", "json", "csv"])
def test_a_past_run_is_exported_as_it_was_extracted(repository, tmp_path, format):
    typed = [replace(shop.element(kind, "i"), conversion=Conversion(type=kind)) for kind in ("price", "date")]
    wrapper = shop.blueprint(fields=(shop.CODE, *typed))
    records = [
        {"code": "A", "price": Decimal("21.50"), "date": date(2024, 3, 5), "_url": "https://shop.example/a"},
        {"code": "B", "price": Decimal(5), "date": "soon", "_url": "https://shop.example/b"},
    ]
    repository.add("shop", wrapper, records, BLOCKED)
    repository.add("shop", wrapper, [])
    repository.export(1, tmp_path / f"a.{format}")
    direct = saved(tmp_path / f"b.{format}", wrapper.catalog, records, BLOCKED).read_bytes()
    assert (tmp_path / f"a.{format}").read_bytes() == direct


def test_pruning_frees_old_records_and_keeps_what_the_next_run_needs(repository):
    repository.add("other", SHOP, items(1))
    for price in ("$7", "$8", "$9"):
        repository.add("shop", SHOP, items(1, 2, price=price))
    repository.add("shop", SHOP, None, BLOCKED)
    assert repository.prune("shop", keep=1) == 2
    assert ([run.number for run in repository.runs()], count(repository, "records")) == ([1, 4, 5], 5)
    assert found(repository, items(1, price="$9")) == [("delete", "Item 2")]
    repository.forget("shop")
    assert (count(repository, "records"), count(repository, "changes")) == (1, 0)


def test_pruning_by_age_keeps_the_recent_runs(repository):
    now = datetime.now(UTC)
    for days in (9, 5, 2, 1):
        repository.add("shop", SHOP, items(1), started=now - timedelta(days))
    assert repository.prune(before=now - timedelta(3)) == 2
    with pytest.raises(UsageError):
        repository.prune(keep=0)
    with pytest.raises(RepositoryError, match="has no run 1"):
        repository.records(1)
