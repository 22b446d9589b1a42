import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import shop

from pagelet.repository import Repository, RepositoryError, SavedSearch
from pagelet.repository.migrations import MIGRATIONS

SHOP = shop.blueprint("https://shop.example/search")
DIES_WHILE_WRITING = """
import os, sys
from support import shop
from pagelet.repository import Repository
repository = Repository(sys.argv[1])
with repository.transaction(writes=True):
    repository.add("shop", shop.blueprint(), shop.expected(range(20_000)))
    os._exit(9)
"""


def test_a_process_that_dies_while_writing_leaves_nothing(repository):
    repository.add("shop", SHOP, shop.expected([1]))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING, repository.path], env=environment).returncode == 9
    assert repository.add("shop", SHOP, shop.expected([1, 2])).summary == "1 new"
    assert len(repository.runs()) == 2


def test_a_reader_neither_blocks_a_writer_nor_sees_half_a_run(repository):
    repository.add("shop", SHOP, shop.expected([1]))
    with Repository(repository.path) as reader, reader.transaction():
        assert len(reader.runs()) == 1
        repository.add("shop", SHOP, shop.expected([2]))
        repository.prune(keep=1)
        assert reader.records(1).records[0]["code"] == "C1"


def test_writers_that_start_together_tell_each_change_once(tmp_path):
    def store(_):
        with Repository(tmp_path / "new.db") as repository:
            repository.add("shop", SHOP, shop.expected([1]), ["https://shop.example/: it broke"])
            return repository.add("shop", SHOP, shop.expected([1, 2]), ["https://shop.example/: it broke"]).inserts

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(store, range(6))) == 1


def test_an_older_repository_is_migrated_with_its_runs(tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        for name in reversed(list(MIGRATIONS)[1:]):  # They are put back in the opposite order.
            older.delitem(MIGRATIONS, name)
        older.setattr(Repository, "search", lambda _, name: SavedSearch(name))  # Its options have no column yet.
        with Repository(tmp_path / "a.db") as repository:
            repository.add("shop", SHOP, shop.expected([1]))
    with Repository(tmp_path / "a.db") as repository:
        assert (len(repository.known("shop")), repository.outbox.unsent("shop")) == (1, [])
    with closing(sqlite3.connect(tmp_path / "a.db")) as reader:
        assert [name for name, _ in reader.execute("SELECT * FROM migrations ORDER BY rowid")] == list(MIGRATIONS)


def test_a_newer_repository_is_refused(repository):
    with closing(sqlite3.connect(repository.path)) as newer:
        newer.execute("PRAGMA user_version = 99")
    with pytest.raises(RepositoryError, match="schema version 99"):
        Repository(repository.path)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE runs (mine)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, cause in [("notes.txt", "not a database"), ("other.db", "not a pagelet"), ("none.db", "no repository")]:
        with pytest.raises(RepositoryError, match=cause):
            Repository(tmp_path / name, create=False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_address_that_names_a_record_is_stored_as_it_is(repository):
    records = [{"title": link} for link in ("https://house.example/?session_id=42", "ssh://git@code.example/a")]
    repository.add("shop", SHOP, records)
    assert repository.known("shop") == records


def test_no_secret_is_stored(repository):
    wrapper = shop.blueprint(
        "https://ann:hunter2@shop.example/search?api_key=hunter2&q=red",
        login={"user": "ann", "password": "hunter2"},
        fill={"q": "red", "apikey": "hunter2"},
    )
    links = ["https://shop.example/1;jsessionid=hunter2?id=1", "https://shop.example/2?k=env:PAGELET_K&id=2"]
    records = [{"title": "The password: open", "maker": link, "_url": link} for link in links]
    repository.add("shop", wrapper, records, [f"{links[1]}: it timed out"])
    stored = repository.records(1)
    assert "hunter2" not in repr(stored)
    assert stored.partial == ("https://shop.example/2?k=***&id=2: it timed out",)
    assert stored.records[0]["title"] == "The password: open"
    assert repository.wrapper(1).entry.login == {"user": "ann", "password": "env:PAGELET_PASSWORD"}
    files = b"".join(path.read_bytes() for path in repository.path.parent.iterdir())
    assert b"hunter2" not in files


def test_an_old_sqlite_is_named_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(RepositoryError, match=r"needs SQLite 3\.35"):
        Repository(tmp_path / "runs.db")
    assert list(tmp_path.iterdir()) == []
