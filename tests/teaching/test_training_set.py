"""The examples file."""

import json

import pytest

from pagelet import PageletError
from pagelet.teaching import read_examples_file

RECORDS = [{"title": "Café “Zoë”", "tags": ["a", "b"], "isbn": None}, {"title": "Second"}]
TEXT = json.dumps(RECORDS, ensure_ascii=False, indent=1)


@pytest.fixture
def read(tmp_path):
    def records(content):
        path = tmp_path / "examples.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [one.record for one in read_examples_file(path).examples]

    return records


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps({"records": RECORDS}),
        "\n".join(map(json.dumps, RECORDS)) + "\n\n",
        json.dumps([record | {"_Id": "1"} for record in RECORDS]),
    ],
    ids=["array", "Notepad", "PowerShell", "sections", "lines", "earlier output"],
)
def test_a_file_gives_the_same_records_however_it_was_saved(read, content):
    assert read(content) == RECORDS


def test_a_number_keeps_its_spelling(read):
    assert read('{"price": 46.920, "year": 2002}') == [{"price": "46.920", "year": "2002"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not JSON"),
        ('[{"title": "a"}\n {"title": "b"}]', "line 2, column 2"),
        ('[{"title": "a"},\n]', "comma"),
        ("title,price\na,1", "is not JSON"),
        ('{"title": "a", "title": "b"}', "'title' twice"),
        ('["a"]', "must be a record"),
        ('{"sold": true}', "text that the page shows"),
        ('{"title": "a", "_page": 2}', "_page"),
        ('{"records": [], "catalog": {"children": [{"node": "leaf"}]}}', "catalog .* not valid"),
        ('{"records": [], "catalogue": {}}', "'catalogue'"),
        ("[" * 100_000, "nested too deeply"),
        (b'{"title": "Caf\xe9"}', "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(PageletError, match=message):
        read(content)
