import pytest
from support.catalogs import catalog, saved

from pagelet.formats import FormatError
from pagelet.formats.read_records import HEAD, read


def records(tmp_path, name, data):
    (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return read(path).records


@pytest.mark.parametrize(
    "text",
    [
        "title,price\nFée,5\n",
        "\ufefftitle;price\r\nFée;5\r\n;\r\n",
        "sep=;\ntitle;price\nFée;5",
        "\ntitle\tprice\t\n\nFée\t5\t\n",
        '"title", "price"\nFée , 5\n',
    ],
)
def test_csv_is_read_as_spreadsheets_save_it(tmp_path, text):
    assert records(tmp_path, "a.csv", text) == [{"title": "Fée", "price": "5"}]


def test_any_xml_gives_records_with_their_keys(tmp_path):
    text = """<Site><Total>1</Total><Cars>
      <Car Id="V1" F_1="2001" F_2="XJ8" kind="used"><Year> 2001 </Year><Tag>a</Tag><Tag>b</Tag></Car>
    </Cars></Site>"""
    keys = {"_tag": "Car", "_Id": "V1", "_F_1": "2001", "_F_2": "XJ8"}
    assert records(tmp_path, "a.xml", text.encode("utf-16")) == [
        {"Total": "1", "_tag": "Total"},
        {"Year": "2001", "Tag": ["a", "b"], "@F_2": "XJ8", "@kind": "used"} | keys,
    ]


def test_a_key_that_is_only_an_attribute_comes_back_as_a_field(tmp_path):
    marked = catalog("title", "vin", identifiers=["vin"], only_attributes=["vin"])
    path = saved(tmp_path / "a.xml", marked, [{"title": "a", "vin": "V1"}])
    assert read(path).records == [{"title": "a", "vin": "V1", "_Id": "V1"}]


def test_external_entities_are_not_loaded(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    with pytest.raises(FormatError, match="undefined entity"):
        records(tmp_path, "a.xml", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r><a>&e;</a></r>')


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xml", "<cars><car>", "no element found: line 1"),
        ("a.xml", "", "is empty"),
        ("a.xml", '<?pagelet {"format":9}?><r><a/></r>', "format 9"),
        ("a.xml", "<r>" + "<a>" * 5000 + "</a>" * 5000 + "</r>", "nested too deeply"),
        ("a.jsonl", '{"a":1}\n{"a":', "line 2"),
        ("a.json", "[1]", "record 1 is '1'"),
        ("a.json", "", "empty"),
        ("a.csv", "a,b\n1,2,3\n", "line 2 has 3 cells"),
        ("a.csv", "a,a\n1,2\n", "each column once"),
        ("a.csv", 'a,b\n"1,2\n', "unexpected end"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("a.json", '{\n  "format": 1\n}', "one JSON object"),
        pytest.param("a.csv", b"a\n" + b"x" * HEAD + "é,b\n".encode("cp1252"), "Save it as UTF-8", id="late"),
        ("a.xlsx", "PK", "not XML, JSON Lines"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, name, data, message):
    with pytest.raises(FormatError, match=message):
        records(tmp_path, name, data)


def test_titles_above_our_own_header_are_passed_over(tmp_path):
    text = "Cars, used\nSaved on;Monday\n\ntitle;price;_url\nFée;5;/1\n"
    assert records(tmp_path, "a.csv", text) == [{"title": "Fée", "price": "5", "_url": "/1"}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "seller\r\nMuñoz Motors"), ("a.jsonl", '{"seller": "Muñoz Motors"}')]
)
def test_files_are_read_as_windows_saves_them(tmp_path, name, text, encoding):
    assert records(tmp_path, name, text.encode(encoding)) == [{"seller": "Muñoz Motors"}]


def test_the_keys_of_a_header_in_capitals_are_still_keys(tmp_path):
    found = records(tmp_path, "a.csv", "TITLE,_URL,_ID\nFée,https://a.example/,7\n")
    assert found == [{"TITLE": "Fée", "_url": "https://a.example/", "_Id": "7"}]
