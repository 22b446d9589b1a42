import json

import pytest
from support.api import BIRDS, ROWS, answer, plain, rows_from, whole
from support.loopback import Reply

import pagelet
from pagelet.wrapper.catalog import Catalog, Element, List
from pagelet.wrapper.extraction import Extractor

LANGUAGE = ' xml:lang="de"'


def read(data, *examples):
    page = pagelet.Page(data if isinstance(data, str | bytes) else json.dumps(data), "https://birds.example/v")
    return plain(pagelet.learn([(page, list(examples))]).extract(page))


def test_text_is_never_decoded_as_html_and_numbers_keep_their_spelling():
    texts = ["a &amp; b", "<script>x</script><!--", '<p class="$.n">1</p>', "&lt;", '<i data-cfemail="0a6b">x']
    source = ", ".join(f'{{"t": {json.dumps(text)}, "n": {n}.50e1}}' for n, text in enumerate(texts))
    assert read(f"[{source}]", {"t": texts[0], "n": "0.50e1"}) == [
        {"t": text, "n": f"{n}.50e1"} for n, text in enumerate(texts)
    ]


def test_a_missing_value_is_null_and_never_that_of_a_nested_or_similar_key():
    rows = [{"owner": {"title": f"O{n}"}, "Title": f"U{n}", "title": f"T{n}", "n": f"N{n}"} for n in range(6)]
    rows[2]["title"] = None
    rows[3] = {"owner": {"title": "O3"}, "n": "N3"}
    found = read(rows, {"n": "N0", "title": "T0"})
    assert [record["title"] for record in found] == ["T0", "T1", None, None, "T4", "T5"]


def test_rows_may_be_arrays():
    rows = [[bird["ring"], None if n % 3 == 1 else bird["name"], bird["weight"]] for n, bird in enumerate(BIRDS)]
    expected = [dict(zip(("ring", "name", "weight"), row, strict=True)) for row in rows]
    data = {"columns": ["ring", "name", "weight"], "rows": rows}
    assert read(data, expected[0]) == expected
    page = pagelet.Page(json.dumps(data))
    assert plain(pagelet.discover([page]).extract(page)) == expected


def test_records_may_be_keyed_by_id():
    assert read({"pages": {str(row["nr"]): row for row in ROWS}}, BIRDS[1]) == BIRDS


@pytest.mark.parametrize(
    "source",
    [
        f"/**/ cb_1({json.dumps({'rows': ROWS})});\n",
        "".join(f"{json.dumps(row)}\r\n" for row in ROWS),
        json.dumps({"d": json.dumps(ROWS)}),
        json.dumps({name: [bird[name] for bird in BIRDS] for name in BIRDS[0]}),
    ],
    ids=["JSONP", "JSON Lines", "JSON in a string", "columns"],
)
def test_json_may_be_wrapped(source):
    assert read(source, BIRDS[0]) == BIRDS


def test_included_resources_are_joined_to_their_records():
    data = [{**row, "art": None, "relationships": {"art": {"data": {"type": "a", "id": row["nr"]}}}} for row in ROWS]
    included = [{"type": "a", "id": row["nr"], "attributes": row["art"]} for row in ROWS[::-1]]
    assert read({"data": data, "included": included}, BIRDS[0]) == BIRDS


def test_the_fields_of_marcxml_are_told_apart_by_their_tags():
    expected = [bird | {"ring": None} if n % 3 == 1 else bird for n, bird in enumerate(BIRDS)]
    field = '<datafield tag="{}"><subfield code="a">{}</subfield></datafield>'.format
    records = ("".join(field(100 + n, text) for n, text in enumerate(bird.values()) if text) for bird in expected)
    source = f'<?xml version="1.0"?><collection><record>{"</record><record>".join(records)}</record></collection>'
    assert read(source, expected[0]) == expected


def test_a_pair_is_found_by_its_name_and_a_coordinate_by_its_position():
    pairs = [[{"k": "Ring", "v": bird["ring"]}, {"k": "Gewicht", "v": bird["weight"]}] for bird in BIRDS]
    rows = [
        {"t": bird["name"], "ort": [n + 0.5, n + 50.5], "merkmale": pairs[n][:: (1, -1)[n % 2]]}
        for n, bird in enumerate(BIRDS)
    ]
    expected = [{**bird, "lat": str(n + 50.5)} for n, bird in enumerate(BIRDS)]
    assert read(rows, expected[0]) == expected


def test_a_pair_is_found_by_its_name_if_only_other_records_have_several():
    chip = {"k": "Chip", "v": "7731"}
    rows = [
        {"t": bird["name"], "marken": [chip] * (n % 4 == 3) + [{"k": "Ring", "v": bird["ring"]}]}
        for n, bird in enumerate(BIRDS)
    ]
    pages = [pagelet.Page(json.dumps(row)) for row in rows[:9]]
    expected = [{"name": bird["name"], "ring": bird["ring"]} for bird in BIRDS[:9]]
    wrapper = pagelet.learn([(pages[0], expected[0])], pages)
    assert plain(record for page in pages for record in wrapper.extract(page)) == expected


def test_a_flat_example_of_grouped_records_gives_each_record_its_group(serve):
    groups = [{"revier": f"Revier {'ABCDE'[start // 5]}", "tiere": rows_from(start)} for start in range(0, 23, 5)]
    expected = [{"area": f"Revier {'ABCDE'[n // 5]}", **bird} for n, bird in enumerate(BIRDS)]
    assert whole(pagelet.teach(serve(lambda ask: answer(groups)).url, expected[0])) == expected


def test_a_nested_list_is_learned():
    rows = [
        {"t": bird["name"], "funde": [{"ort": f"Ort {n}{k}", "jahr": 1990 + k} for k in range(n % 3)]}
        for n, bird in enumerate(BIRDS)
    ]
    expected = [
        {"t": row["t"], "finds": [{"place": find["ort"], "year": str(find["jahr"])} for find in row["funde"]]}
        for row in rows
    ]
    assert read(rows, expected[2]) == expected


@pytest.mark.parametrize("link", [{}, {"_links": {"like": {"href": "/like?v={}"}, "self": {"href": "/tier/{}"}}}])
def test_details_are_behind_a_url_or_the_id(serve, link):
    def app(ask):
        if ask.path == "/api/v":
            links = (json.loads(json.dumps(link).replace("{}", str(row["nr"]))) if link else {} for row in ROWS)
            return answer([{"nr": row["nr"], "art": row["art"], **own} for row, own in zip(ROWS, links, strict=True)])
        folder, _, number = ask.path.rpartition("/")
        if folder == ("/tier" if link else "/api/v"):
            return answer({"fehler": "weg"} if int(number) in lost else ROWS[int(number) - 300])
        return None

    site, lost = serve(app), []
    wrapper = pagelet.teach(f"{site.url}/api/v", BIRDS[0])
    assert whole(wrapper) == BIRDS
    assert not site.paths("/like")
    lost.append(307)
    run = wrapper.crawl()
    assert plain(run)[7] == {**BIRDS[7], "ring": None, "weight": None}
    assert not run.report.complete


def feed(birds):
    items = "".join(
        f"<item><title{LANGUAGE * (n % 2)}><![CDATA[{bird['name']} <ä>]]></title><link>https://b.example/{n}</link>"
        f"<dc:creator>{bird['ring']}</dc:creator>{'<category>Singvogel</category>' * (n < 2)}"
        f"{'<category>Zugvogel</category>' * (n < 1)}</item>"
        for n, bird in enumerate(birds)
    )
    head = '<?xml version="1.0" encoding="ISO-8859-1"?><rss xmlns:dc="http://purl.org/dc/elements/1.1/">'
    return f"{head}<channel><title>Vögel</title><link>https://b.example/</link>{items}</channel></rss>".encode(
        "latin-1"
    )


def test_an_rss_feed_is_read_with_one_item_or_none(serve):
    tags = [["Singvogel", "Zugvogel"], ["Singvogel"], [], []]
    expected = [
        {"title": f"{bird['name']} <ä>", "link": f"https://b.example/{n}", "by": bird["ring"], "tags": tags[n]}
        for n, bird in enumerate(BIRDS[:4])
    ]
    shown = BIRDS[:4]
    site = serve(lambda ask: Reply(feed(shown), headers={"Content-Type": "application/rss+xml"}))
    wrapper = pagelet.teach(f"{site.url}/feed", expected[0])
    for count in (4, 1, 0):
        del shown[count:]
        assert whole(wrapper) == expected[:count]


def test_an_archived_feed_is_followed_back_to_its_oldest_entries(serve):
    def archive(ask):
        number = int(ask.path.rpartition("/")[2] or 0)
        older = f'<link rel="prev-archive" href="/archive/{number + 1}"/>' * (number < 2)
        entries = "".join(f"<entry><title>Ring {n}</title><id>urn:{n}</id></entry>" for n in range(number, 12, 3))
        return Reply(f'<feed xmlns="http://www.w3.org/2005/Atom">{older}{entries}</feed>')

    wrapper = pagelet.teach(serve(lambda ask: None if "." in ask.path else archive(ask)).url + "/", {"title": "Ring 0"})
    assert {record["title"] for record in whole(wrapper)} == {f"Ring {n}" for n in range(12)}


def test_xml_reads_no_file(tmp_path):
    (tmp_path / "own.txt").write_text("private words")
    entity = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "own.txt").as_uri()}">]>'
    assert b"private" not in pagelet.Page(f'<?xml version="1.0"?>{entity}<rss><a>&x;</a></rss>').data


def test_rules_for_markup_still_read_a_feed_as_markup():
    catalog = Catalog(children=(Element(name="by", rules=("SkipTo(<dc:creator>) Inside",)),))
    assert Extractor(catalog).extract(pagelet.Page(feed(BIRDS))) == [{"by": BIRDS[0]["ring"]}]


def test_deep_nesting_and_long_keys_are_bounded():
    assert not pagelet.Page("[" * 100_000 + "]" * 100_000).is_document
    page = pagelet.Page(json.dumps({"k" * 100_000: list(range(1000))}))
    assert len(page.data) < 200_000


def test_discovery_names_the_fields_by_their_keys_and_refuses_an_error():
    page = pagelet.Page(json.dumps({"facets": [{"v": "a"}, {"v": "b"}], "edges": [{"node": row} for row in ROWS]}))
    first = plain(pagelet.discover([page]).extract(page))[0]
    assert first == {"nr": "300", "art_titel": "Amsel vom Moor", "ring": "DE-7100", "gewicht": "20.00"}
    with pytest.raises(pagelet.LearningError):
        pagelet.discover([pagelet.Page('{"status": 429, "message": "Slow down"}')])


def test_renamed_keys_fail_the_check_and_are_repaired(serve):
    site = serve(lambda ask: answer({"treffer": ROWS}))
    wrapper = pagelet.teach(f"{site.url}/v", BIRDS[0])
    known = list(wrapper.crawl())
    assert wrapper.check().ok
    assert wrapper.explain(field="ring")
    renamed = [{"species": bird["name"], "band": {"code": bird["ring"]}, "grams": bird["weight"]} for bird in BIRDS]
    site.app = lambda ask: answer({"data": {"hits": renamed}})
    assert not wrapper.check().ok
    assert whole(pagelet.repair(wrapper, known=known)) == BIRDS


def test_a_folder_of_saved_answers_is_read(tmp_path):
    for start in range(0, len(ROWS), 5):
        (tmp_path / f"{start}.json").write_text(json.dumps({"treffer": rows_from(start)}))
    assert whole(pagelet.teach(tmp_path, BIRDS[0])) == BIRDS


def test_the_fast_paths_find_what_the_general_steps_do():
    data = [
        {"g": [{"a": {"b": {"c": n}, "d": [{}, {"c": "<div>"}]}, "v": n or None} for n in range(k)]} for k in range(5)
    ]
    fast, general = pagelet.Page(json.dumps(data)), pagelet.Page(pagelet.Page(json.dumps(data)).data)
    fields = [Element(name=key, rules=(f'SkipTo(<p class="$.g.{key}">) Inside',)) for key in ("a.b.c", "a.d.c", "v")]
    items = List(name="g", rules=('Each(<div class="$.g">)',), children=tuple(fields))
    extractor = Extractor(Catalog(records="g", children=(items,)))
    found, expected = extractor.read(fast), extractor.read(general)
    assert not general.is_document
    assert len(found.spans) == 10
    assert (found.values, list(found.spans.values())) == (expected.values, list(expected.spans.values()))


def test_an_unusual_value_at_its_own_path_is_no_gap(serve):
    rows = [
        {"t": f"{BIRDS[n % 23]['name']} {n}", "g": f"{n}.50", "ort": {"name": "Am alten Deich"}} for n in range(200)
    ]
    rows[120] |= {"t": "1984", "g": "unbekannt", "ort": None}
    rows[130] = {"g": "7.50"}
    rows[140] |= {"t": "Gewicht:", "g": None, "alt": "12.50"}
    for row in rows[160:]:
        del row["ort"]

    def app(ask):
        start = int(ask.values.get("offset", 0))
        return answer({"treffer": rows[start : start + 20], "neu": rows[:3], "total": 200})

    expected = [{"t": row.get("t"), "g": row["g"], "ort": (row.get("ort") or {}).get("name")} for row in rows]
    assert whole(pagelet.teach(f"{serve(app).url}/v?offset=0", expected[0])) == expected


def test_a_key_that_one_record_has_renamed_is_a_gap(serve):
    rows = list(ROWS)
    wrapper = pagelet.teach(serve(lambda ask: answer(rows)).url, BIRDS[0])
    rows[9] = {key.replace("ring", "band"): value for key, value in ROWS[9].items()}
    run = wrapper.crawl()
    assert plain(run)[9] == {**BIRDS[9], "ring": None}
    assert not run.report.complete


def test_an_array_of_strings_is_a_list(serve):
    names = [{"name": bird["name"]} for bird in BIRDS]
    assert whole(pagelet.teach(serve(lambda ask: answer([bird["name"] for bird in BIRDS])).url, names[0])) == names


def test_a_list_after_its_envelope_is_discovered():
    page = pagelet.Page(json.dumps([{"page": 1, "total": 23}, BIRDS]))
    assert plain(pagelet.discover([page]).extract(page)) == BIRDS


def test_another_list_at_the_same_path_gives_no_records():
    menu = [{"name": name, "url": f"/{name}"} for name in ("Start", "Hilfe", "Karte")]
    assert read({"queries": [{"data": menu}, {"data": BIRDS}]}, BIRDS[0]) == BIRDS
