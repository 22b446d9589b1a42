import csv
import io
import json
import signal
import subprocess
import sys
import threading

import pandas
import pytest
from support import shop
from support.catalogs import catalog, saved
from support.loopback import serving

from pagelet import diff, formats
from pagelet.formats import FormatError
from pagelet.formats.read_records import read
from pagelet.wrapper.output_schema import schema_of

TEXT = ["jsonl", "json", "csv", "xml"]
CATALOG = catalog("title", "code", identifiers=["code"])
RECORDS = [{"title": f"Thing, {n}", "code": f"C{n}00", "_url": f"https://shop.example/{n}"} for n in range(3)]


def is_whole(path):
    try:
        return not read(path).partial
    except FormatError:
        return False


@pytest.mark.parametrize("format", TEXT)
def test_standard_output_is_whole_only_once_it_is_finished(tmp_path, capsysbinary, format):
    path, output = tmp_path / f"out.{format}", b""
    with formats.writer(None, format, schema_of(CATALOG)) as writer:
        for record in RECORDS:
            path.write_bytes(output := output + capsysbinary.readouterr().out)
            assert not is_whole(path)
            writer.write([record])
        path.write_bytes(output := output + capsysbinary.readouterr().out)
        assert not is_whole(path)
        writer.finish()
    path.write_bytes(output := output + capsysbinary.readouterr().out)
    assert is_whole(path)
    assert output == saved(tmp_path / f"file.{format}", CATALOG, RECORDS).read_bytes()


@pytest.mark.parametrize("format", TEXT)
def test_a_run_that_fails_on_standard_output_keeps_its_records_and_is_partial(tmp_path, capsysbinary, format):
    def failing():
        yield RECORDS[:2]
        raise ConnectionError

    with pytest.raises(ConnectionError):
        formats.write_records(failing(), None, format, schema_of(CATALOG), list)
    (path := tmp_path / f"out.{format}").write_bytes(capsysbinary.readouterr().out)
    assert (len(read(path).records), is_whole(path)) == (2, False)


@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_command_that_gets_a_signal_leaves_no_whole_output(tmp_path, by):
    released = threading.Event()

    def stalling(ask):
        if ask.values.get("page") == "2":
            released.wait(60)
        return shop.Shop()(ask)

    with serving(stalling) as site:
        wrapper = shop.save(shop.blueprint(f"{site.url}/search", fields=shop.FIELDS[:3]), tmp_path / "w.json")
        command = [sys.executable, "-m", "pagelet", "extract", wrapper]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            first = process.stdout.readline()
            process.send_signal(by)
            (tmp_path / "out.jsonl").write_bytes(first + process.stdout.read())
        released.set()
    assert json.loads(first)["code"] == "C1"
    assert not is_whole(tmp_path / "out.jsonl")


@pytest.mark.parametrize("count", [0, 2])
def test_a_partial_csv_has_only_records_and_stays_partial_in_a_copy(tmp_path, count):
    path = saved(tmp_path / "a.csv", CATALOG, RECORDS[:count], ["page 2 failed"])
    assert len(pandas.read_csv(path)) == len(list(csv.reader(io.StringIO(path.read_text())))) - 1 == count
    (tmp_path / "copy.csv").write_text(path.read_text())
    assert read(tmp_path / "copy.csv").partial
    assert len(read(tmp_path / "copy.csv").records) == count


@pytest.mark.parametrize("format", TEXT)
def test_a_file_that_is_cut_inside_a_line_gives_no_change(tmp_path, format):
    whole, cut = saved(tmp_path / f"a.{format}", CATALOG, RECORDS), tmp_path / f"cut.{format}"
    data = whole.read_bytes()
    # JSON Lines may lack its last line break, and a CSV file is ours only from `_url` on.
    for end in range(data.index(b"_url") + 4, len(data)):
        if data[end - 1] not in b"\r\n" and (format, data[end : end + 1]) != ("jsonl", b"\n"):
            cut.write_bytes(data[:end])
            try:
                assert not diff(whole, cut), data[:end]
            except FormatError:
                continue


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "title,code\nA,1"), ("a.jsonl", '{"title": "A"}'), ("a.jsonl", "[]")]
)
def test_a_file_of_the_users_own_needs_no_last_line_break(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert is_whole(tmp_path / name)


@pytest.mark.parametrize("format", ["json", "csv", "xml"])
def test_a_complete_run_with_no_records_deletes_all(tmp_path, format):
    assert diff(RECORDS, saved(tmp_path / f"a.{format}", CATALOG, [])).summary == "3 gone"
