import csv
import json
import os
import re
import threading
from datetime import date
from decimal import Decimal
from random import Random

import pytest
from lxml import etree
from support.catalogs import catalog, element, items, saved
from support.edits import content

from pagelet import formats
from pagelet.errors import UsageError
from pagelet.formats.csv_records import UNFINISHED
from pagelet.formats.read_records import read
from pagelet.wrapper.output_schema import schema_of

TEXT_FORMATS = ["xml", "jsonl", "json", "csv"]
PIECES = [*"aé霧🙂<>&\"',;=+-@\\\n\r\t *", "]]>", "?>", "--", "&amp;", "5", "1.5", "# partial run: ", "[1", "\x85"]
NAMES = [
    "price (€)",
    "price",
    "1st",
    "a b",
    "a_b",
    "=x",
    "名前",
    "a:b",
    "xmlns",
    "Id",
    "F_1",
    "car",
    "cars",
    "€",
    "x--y",
]
TITLED = catalog("title")


def valid_xml(path):
    return etree.parse(path, etree.XMLParser(dtd_validation=True)).getroot()


def rows(path):
    with path.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines))


def random_fields(rng, depth=0):
    return [
        items(name, *random_fields(rng, depth + 1))
        if depth < 2 and rng.random() < 0.25
        else element(name, repeated=rng.random() < 0.2)
        for name in rng.sample(NAMES, rng.randint(2, 5))
    ]


def random_record(rng, shape):
    def value(field):
        return (
            random_record(rng, field)
            if field.fields
            else "".join(rng.choices(PIECES, k=rng.randint(0, 3))).lstrip(" ") + rng.choice("a5")
        )

    return {
        field.name: [value(field) for _ in range(rng.randint(0, 3))]
        if field.repeated
        else rng.choice([None, value(field), value(field)])
        for field in shape.fields
    }


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_any_records_come_back_as_they_were_written(tmp_path, format):
    for seed in range(60):
        rng = Random(seed)
        fields = random_fields(rng)
        leaves = [field.name for field in fields if not hasattr(field, "children")]
        marked = catalog(*fields, identifiers=leaves[:1], facilitators=leaves[1:2], attributes=leaves[2:])
        records = [random_record(rng, schema_of(marked).record) | {"_url": "/?a&b"} for _ in range(rng.randint(0, 4))]
        reasons = rng.choice([(), ("page 2 failed ?> -- <", "é")])
        path = saved(tmp_path / f"out.{format}", marked, records, reasons)
        if not path.stat().st_size:  # JSON Lines with no records, which is refused.
            continue
        back = read(path)
        assert list(map(content, back.records)) == list(map(content, records))
        assert back.partial == ((UNFINISHED,) if reasons and format == "csv" else reasons)
        if format == "xml":
            assert len(valid_xml(path)) == len(records)


def test_control_characters_and_odd_names_give_valid_xml(tmp_path):
    marked = catalog("price (€)", "note", identifiers=["note"])
    (car,) = valid_xml(saved(tmp_path / "out.xml", marked, [{"price (€)": "a]]>b", "note": "x\0\x1b\ufffe\ny"}]))
    assert [(child.tag, child.text) for child in car] == [("price", "a]]>b"), ("note", "x\ufffd\ufffd\ufffd\ny")]
    assert car.get("Id") == "x\ufffd\ufffd\ufffd\ny"


def test_the_dtd_declares_fields_and_keys_as_in_figure_18(tmp_path):
    marked = catalog("model", "year", "vin", identifiers=["vin"], facilitators=["year"], only_attributes=["vin"])
    declarations = re.findall("<!([EA].*?)>", saved(tmp_path / "out.xml", marked, []).read_text())
    assert declarations[:4] == [
        "ELEMENT cars (car)*",
        "ELEMENT car (model?, year?)",
        "ATTLIST car F_1 CDATA #REQUIRED",
        "ATTLIST car Id CDATA #IMPLIED",
    ]


def test_formulas_are_inert_in_csv_and_raw_elsewhere(tmp_path):
    texts = ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-5", "-5.25"]
    records = [{"=name": text} for text in texts]
    cells = [row[0] for row in rows(saved(tmp_path / "out.csv", catalog("=name"), records))]
    assert cells == ["'=name", "'=1+1", "'+1", "'-2+3", "'@SUM(A1)", "' =1", "'\t=1", "-5", "-5.25"]
    assert json.loads(saved(tmp_path / "out.json", catalog("=name"), records).read_text()) == records
    assert [car[0].text for car in valid_xml(saved(tmp_path / "out.xml", catalog("=name"), records))] == texts


def test_the_csv_header_has_a_field_that_the_first_record_lacks(tmp_path):
    path = saved(tmp_path / "out.csv", catalog("title", "price"), [{"title": "a"}, {"title": "b", "price": "5"}])
    assert rows(path) == [["title", "price", "_url"], ["a", "", ""], ["b", "5", ""]]


def test_typed_values_are_written_as_such_and_unconverted_text_stays_text(tmp_path):
    typed = catalog(element("price", "price"), element("day", "date"), element("doors", "integer"))
    records = [
        {"price": Decimal("-21.50"), "day": date(2024, 3, 5), "doors": 4},
        {"price": "1.234", "day": "soon", "doors": None},
    ]
    assert saved(tmp_path / "out.jsonl", typed, records).read_text().splitlines() == [
        '{"price":-21.50,"day":"2024-03-05","doors":4}',
        '{"price":"1.234","day":"soon","doors":null}',
    ]
    assert [row[0] for row in rows(saved(tmp_path / "out.csv", typed, records))] == ["price", "-21.50", "'1.234"]
    assert read(saved(tmp_path / "out.xml", typed, records)).records == records
    assert len(valid_xml(tmp_path / "out.xml")) == 2


@pytest.mark.parametrize("format", formats.FORMATS)
def test_an_earlier_file_stays_until_the_new_one_is_whole(tmp_path, format):
    path = tmp_path / f"out.{format}"
    path.write_text("earlier")
    with pytest.raises(ConnectionError), formats.writer(path, None, schema_of(TITLED)) as writer:
        writer.write([{"title": "a"}])
        raise ConnectionError
    with formats.writer(path, None, schema_of(TITLED)) as writer:
        writer.write([{"title": "never finished"}])
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(path, "earlier")]


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    real, link = tmp_path / "real.jsonl", tmp_path / "link.jsonl"
    real.touch(0o600)
    link.symlink_to(real)
    saved(link, TITLED, [{"title": "a"}])
    assert (real.read_text(), real.stat().st_mode & 0o777) == ('{"title":"a"}\n', 0o600)


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "out.jsonl")
    feeder = threading.Thread(target=saved, args=(pipe, TITLED, [{"title": "a"}]))
    feeder.start()
    assert read(pipe).records == [{"title": "a"}]
    feeder.join()


def test_a_bad_place_or_ending_is_named(tmp_path):
    with pytest.raises(formats.FormatError, match="No such file or directory"):
        saved(tmp_path / "nowhere" / "out.xml", TITLED, [])
    with pytest.raises(UsageError, match="xml, jsonl"):
        saved(tmp_path / "out.doc", TITLED, [])
