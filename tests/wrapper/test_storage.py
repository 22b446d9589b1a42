import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support.bookshop import Bookshop
from support.loopback import serving

import pagelet
from pagelet.wrapper import storage

PUBLISHED = Path(__file__).parents[2] / "docs" / "wrapper.schema.json"
SCHEMA = Draft202012Validator(json.loads(storage.json_schema()))


@pytest.fixture(scope="module")
def text():
    """A wrapper with every kind of node, a key, a type and a profile."""
    shop = Bookshop()
    examples = shop.truth("title", "price", "isbn", "country", "reviews")[:2]
    with serving(shop) as server:
        wrapper = pagelet.teach(server.url + "/books.html", examples, id="isbn", types={"price": "price"})
    return storage.encode(wrapper.blueprint).decode()


def test_a_learned_wrapper_is_valid_and_loads_as_it_was_saved(text):
    Draft202012Validator.check_schema(SCHEMA.schema)
    SCHEMA.validate(json.loads(text))
    assert len(storage.decode(text).profile) == 3
    assert storage.encode(storage.decode(text)).decode() == text


def test_the_published_schema_is_current():
    assert PUBLISHED.read_bytes() == storage.json_schema(), "Write it anew, as docs/wrapper.md shows."


def test_a_wrapper_may_name_its_schema(text):
    named = {"$schema": "wrapper.schema.json"} | json.loads(text)
    SCHEMA.validate(named)
    assert storage.decode(json.dumps(named)).schema == "wrapper.schema.json"


@pytest.mark.parametrize(
    ("old", "new"),
    [('"rules"', '"rule"'), ('"node": "list"', '"node": "table"'), ('"seen": ', '"seen": -'), ('"format": 2,', "")],
)
def test_the_schema_and_the_loader_refuse_the_same_damage(text, old, new):
    damaged = text.replace(old, new, 1)
    assert not SCHEMA.is_valid(json.loads(damaged))
    with pytest.raises(pagelet.PageletError, match="is damaged or is no wrapper"):
        storage.decode(damaged)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "Upgrade pagelet"),
        ('"filled": ', '"filled": 99', "does not agree"),
        ('"name": "price"', '"name": "title"', "two fields are named 'title'"),
        ("SkipTo(", "SkipTo((", "cannot be used"),
    ],
)
def test_the_loader_refuses_what_the_schema_cannot_say(text, old, new, message):
    with pytest.raises(pagelet.PageletError, match=message):
        storage.decode(text.replace(old, new, 1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_wrapper_loads_however_an_editor_saved_it(text, encoding, tmp_path):
    (tmp_path / "books.json").write_text(text, encoding, newline="\r\n")
    assert storage.load(tmp_path / "books.json") == storage.decode(text)
