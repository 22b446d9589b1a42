import json

import pytest
from msgspec.structs import replace
from support.api import BIRDS, ROWS, SIZE, answer, plain, rows_from, start_of, token_after, whole
from support.loopback import Reply, redirect

import pagelet
from pagelet.page import Request
from pagelet.wrapper.entry import EntryRequest


def number(ask, name, default=0):
    return int(ask.values.get(name, default))


def by_url(ask):
    start = number(ask, "ab")
    onward = f"/v?ab={start + SIZE}" if token_after(start) else None
    return answer({"verweise": {"ende": "/v?ab=20", "weiter": onward}, "treffer": rows_from(start)})


def by_relation(ask):
    start = start_of(ask.values.get("k"))
    links = [{"rel": "self", "href": ask.target}, {"rel": "next", "href": f"/v?k={token_after(start)}"}]
    return answer({"links": links[: 1 + bool(token_after(start))], "treffer": rows_from(start)})


def by_header(ask):
    start = start_of(ask.values.get("k"))
    onward = f', </v?k={token_after(start)}>; title="a, b"; rel="next last"' * bool(token_after(start))
    return answer(rows_from(start), Link=f"</v>; rel=first{onward}", X_Total_Count="23")


def by_cursor(key, parameter):
    def app(ask):
        start = start_of(ask.values.get(parameter))
        return answer({"treffer": rows_from(start), "meta": {key: token_after(start)}})

    return app


def by_header_cursor(ask):
    start = start_of(ask.values.get("cursor"))
    return answer(rows_from(start), X_Next_Cursor=token_after(start) or "")


def by_last_id(ask):
    start = number(ask, "starting_after", 299) - 299
    return answer({"data": [{"id": row["nr"], **row} for row in rows_from(start)], "has_more": start < 20})


def with_ids(after):
    return [{"id": row["nr"], **row} for row in ROWS if row["nr"] > after][:SIZE]


def by_number(name, first, step=SIZE):
    return lambda ask: answer({"anzahl": 23, "treffer": rows_from((number(ask, name, first) - first) * step)})


def refusing_past_the_end(ask):
    return answer(rows) if (rows := rows_from(number(ask, "page", 1) * SIZE - SIZE)) else Reply("{}", 400)


def by_fhir_link(ask):
    start = start_of(ask.values.get("k"))
    links = [{"relation": "next", "url": f"/weiter?k={token_after(start)}"}] * bool(token_after(start))
    return answer({"link": links, "entry": rows_from(start)})


def by_last_key(ask):
    start = number(ask, "letzte", 299) - 299
    return answer({"treffer": rows_from(start), "letzte": rows_from(start)[-1]["nr"] if start < 20 else None})


def by_protocol_offset(name, first):
    return lambda ask: answer({"numberOfRecords": 23, "treffer": rows_from(number(ask, name, first) - first)})


def by_number_in_path(ask):
    return answer({"anzahl": 23, "treffer": rows_from(int(ask.path[3:-5]) * SIZE - SIZE)})


def oai_pmh(ask):
    if len(ask.values) != 2:
        return Reply('<?xml version="1.0"?><OAI-PMH><error code="badArgument"/></OAI-PMH>')
    start = start_of(ask.values.get("resumptionToken"))
    records = "".join(
        "<r><n>{name}</n><c>{ring}</c><w>{weight}</w></r>".format(**bird) for bird in BIRDS[start:][:SIZE]
    )
    token = f'<resumptionToken cursor="{start}">{token_after(start) or ""}</resumptionToken>'
    return Reply(f'<?xml version="1.0"?><OAI-PMH><ListRecords>{records}{token}</ListRecords></OAI-PMH>')


def html_in_json(ask):
    birds = BIRDS[number(ask, "page") * SIZE - SIZE :][:SIZE]
    rows = ("<li><b>{name}</b><i>{ring}</i><u>{weight}</u></li>".format(**bird) for bird in birds)
    return answer({"html": "".join(rows)})


def in_a_batch(ask):
    start = start_of(ask.values.get("cursor"))
    found = {"treffer": rows_from(start), "next": token_after(start)}
    return answer([{"data": {"arten": [{"n": 1}]}}, {"data": found}])


def by_accepted_type(ask):
    return by_url(ask) if "f" in ask.values or ask.headers["Accept"].startswith("application/json") else "<p>HTML</p>"


CHAINS = {
    "HTML in a string": (html_in_json, "?page=1"),
    "a cursor in a batch of queries": (in_a_batch, ""),
    "a link that leaves out the format": (by_accepted_type, "?f=json"),
    "the last id in an unknown parameter": (lambda ask: answer(with_ids(number(ask, "seit"))), "?seit=0"),
    "the links of FHIR": (by_fhir_link, ""),
    "a key of the last record": (by_last_key, ""),
    "a cursor that is spelled otherwise": (by_cursor("NextContinuationToken", "continuation-token"), ""),
    "a cursor to start at": (by_cursor("next_cursor", "start_cursor"), ""),
    "an offset named like the page size": (by_number("seite[skip]", 0, 1), "?seite[take]=5"),
    "the offset of ArcGIS": (by_protocol_offset("resultOffset", 0), ""),
    "an offset from 1": (by_protocol_offset("startRecord", 1), ""),
    "a number in the path": (by_number_in_path, "/1.json"),
    "a token that replaces the search": (oai_pmh, "?verb=ListRecords&metadataPrefix=oai_dc"),
    "a URL beside that of the last page": (by_url, ""),
    "a list of links": (by_relation, ""),
    "a Link header": (by_header, ""),
    "a cursor in a header": (by_header_cursor, ""),
    "a bare array with an unknown page number": (
        lambda ask: answer(rows_from(number(ask, "blatt", 1) * 5 - 5)),
        "?blatt=1",
    ),
    "a page token": (by_cursor("nextPageToken", "pageToken"), ""),
    "a cursor in another language": (by_cursor("curseur_suivant", "curseur"), ""),
    "the last record's id": (by_last_id, ""),
    "a page number from 0 that is left out": (by_number("page", 0), ""),
    "a page number with an unknown name": (by_number("blatt", 1), "?blatt=1"),
    "an offset with an unknown name": (by_number("ab", 0, 1), "?ab=0"),
    "a 400 past the end": (refusing_past_the_end, "?page=1"),
}


@pytest.mark.parametrize("chain", CHAINS)
def test_a_chain_is_learned_by_trial(serve, chain):
    app, query = CHAINS[chain]
    assert whole(pagelet.teach(f"{serve(app).url}/v{query}", BIRDS[0])) == BIRDS


def test_a_number_that_chooses_a_category_is_no_page_number(serve):
    site = serve(lambda ask: answer(rows_from(number(ask, "gruppe") * SIZE - SIZE) if ask.values else ROWS))
    assert whole(pagelet.teach(f"{site.url}/v?gruppe=1", BIRDS[0])) == BIRDS[:SIZE]


def test_a_list_that_only_fills_its_limit_is_partial(serve):
    site = serve(lambda ask: answer(ROWS[: number(ask, "hoechstens")]))
    wrapper = pagelet.teach(f"{site.url}/v?hoechstens=10", BIRDS[0])
    run = wrapper.crawl()
    assert plain(run) == BIRDS[:10] and "as 'hoechstens=10' asks for" in run.report.reasons[0]
    assert whole(wrapper, f"{site.url}/v?hoechstens=30") == BIRDS


@pytest.mark.parametrize(
    ("text", "name", "changed"),
    [("q=a%20b&page=0", "page", "q=a%20b&page=1"), ('{"page":0}', "page", '{"page":1}'), ("a=1&q=", "q", "a=1&q=1")],
)
def test_a_parameter_inside_a_string_is_named_by_its_path(text, name, changed):
    request = Request("https://birds.example/v", "POST", json.dumps({"r": [{"params": text}]}).encode())
    moved = request.with_parameter(f"r.0.params.{name}", 1)
    assert json.loads(moved.body) == {"r": [{"params": changed}]}
    assert moved.parameters()[f"r.0.params.{name}"] == "1"


def test_the_count_of_a_page_is_no_total_beside_a_cursor_that_cannot_be_sent(serve):
    site = serve(lambda ask: answer({"data": ROWS[:7], "meta": {"result_count": 7, "next_token": "k81z"}}))
    run = pagelet.teach(f"{site.url}/v", BIRDS[0]).crawl()
    assert plain(run) == BIRDS[:7] and "next_token says" in run.report.reasons[0]


def test_the_parameters_of_a_multipart_body_are_read_and_set():
    body = b'--x\r\nContent-Disposition: form-data; name="q"\r\n\r\na=b&c\r\n--x--\r\n'
    request = Request("https://birds.example/v", "POST", body)
    assert request.parameters() == {"q": "a=b&c"}
    assert request.with_parameter("q", "d").with_parameter("p", 2).parameters() == {"p": "2", "q": "d"}


def graphql(ask):
    variables = json.loads(ask.body)["variables"]
    rows, start = [row for row in ROWS if variables["wort"] in row["art"]["titel"]], start_of(variables.get("nach"))
    about = {"endCursor": f"k{(start + SIZE) * 7919:x}z", "hasNextPage": start + SIZE < len(rows)}
    return answer({"data": {"v": {"edges": [{"node": row} for row in rows[start : start + SIZE]], "pageInfo": about}}})


def test_graphql_is_paged_and_searched_through_its_variables(serve, tmp_path):
    body = {"query": "query($wort: String, $nach: String) { v }", "variables": {"wort": " "}}
    pagelet.teach(f"{serve(graphql).url}/graphql", BIRDS[0], post=body).save(tmp_path / "w.json")
    wrapper = pagelet.load(tmp_path / "w.json")
    assert whole(wrapper, warc=tmp_path / "run.warc") == BIRDS
    assert whole(wrapper, tmp_path / "run.warc") == BIRDS
    assert whole(wrapper, fill={"variables.wort": "Fink"}) == [bird for bird in BIRDS if "Fink" in bird["name"]]
    assert whole(wrapper, fill={"variables.wort": "Dodo"}) == []
    with pytest.raises(pagelet.UsageError, match=r"no parameter 'wort'.*variables\.wort"):
        whole(wrapper, fill={"wort": "Fink"})


def test_a_secret_in_a_body_is_sent_and_not_stored(serve, tmp_path, monkeypatch):
    def app(ask):
        return answer(rows_from(number(ask, "start"))) if ask.values["api_key"] == "s3cr3tv4lue" else Reply("No", 403)

    pagelet.teach(f"{serve(app).url}/v", BIRDS[0], post="start=0&api_key=s3cr3tv4lue").save(tmp_path / "w.json")
    assert "s3cr3t" not in (tmp_path / "w.json").read_text()
    monkeypatch.setenv("PAGELET_API_KEY", "s3cr3tv4lue")
    assert whole(pagelet.load(tmp_path / "w.json")) == BIRDS


def test_a_stored_request_keeps_its_headers_to_its_own_origin(serve):
    other = serve(by_header)
    site = serve(lambda ask: redirect(other.url + ask.target) if ask.values else by_header(ask))
    wrapper = pagelet.teach(f"{site.url}/v", BIRDS[0], allow_hosts=[other.url])
    request = EntryRequest(url=f"{site.url}/v", headers={"X-App": "7"})
    entry = replace(wrapper.blueprint.entry, request=request, sources=(f"{site.url}/app",))
    site.asked.clear()
    assert whole(pagelet.Wrapper(replace(wrapper.blueprint, entry=entry)), allow_hosts=[other.url]) == BIRDS
    assert {ask.headers["X-App"] for ask in site.asked if ask.path == "/v"} == {"7"}
    assert {ask.headers["X-App"] for ask in other.asked} == {None}


def test_fill_sets_the_query_of_a_json_search(serve):
    site = serve(lambda ask: answer([row for row in ROWS if ask.values["q"] in row["art"]["titel"]]))
    wrapper = pagelet.teach(f"{site.url}/v?q=Moor", BIRDS[0])
    assert whole(wrapper, fill={"q": "Deich"}) == BIRDS[1::5]


@pytest.mark.parametrize(
    ("request_", "name", "value", "sent"),
    [
        (Request("/v?a=%7e&p=1"), "p", 2, "/v?a=%7e&p=2"),
        (Request('/v?variables={"n":1}'), "variables.n", "2", "/v?variables=%7B%22n%22%3A2%7D"),
        (Request("/v?p=1", "POST", b"a=1"), "p", 2, "/v?p=2a=1"),
        (Request("/v", "POST", b"a=1&q=x"), "q", "b&c", "/va=1&q=b%26c"),
        (Request("/v", "POST", b'{"r":[{"p":0,"q":"7"}]}'), "r.0.q", "8", '/v{"r":[{"p":0,"q":"8"}]}'),
        (Request("/v", "POST", b'{"a.b":null}'), "a.b", 'x"', '/v{"a.b":"x\\""}'),
    ],
)
def test_a_parameter_is_set_where_it_is(request_, name, value, sent):
    changed = request_.with_parameter(name, value)
    assert changed.url + (changed.body or b"").decode() == sent
    assert changed.parameters()[name] == str(value)


FAULTS = {
    "an error object": lambda: answer({"fehler": "Zu viele Anfragen"}),
    "an empty object": lambda: answer({}),
    "an empty list with a remark": lambda: answer({"treffer": [], "meldung": "Datenbank nicht erreichbar"}),
    "records with errors": lambda: answer({"data": None, "treffer": rows_from(10), "errors": [{"message": "x"}]}),
    "a cut-off body": lambda: Reply(answer({"treffer": rows_from(10)}).body[:200], headers=answer({}).headers),
    "a cut-off body as HTML": lambda: Reply(answer({"treffer": rows_from(10)}).body[:200]),
    "an HTML page": lambda: Reply("<html><body><h1>Wartung</h1></body></html>"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_answer_with_status_200_is_a_gap(serve, fault):
    site = serve(lambda ask: answer({"treffer": rows_from(number(ask, "offset"))}))
    wrapper, sound = pagelet.teach(f"{site.url}/v?offset=0", BIRDS[0]), site.app
    site.app = lambda ask: FAULTS[fault]() if number(ask, "offset") == 10 else sound(ask)
    run = wrapper.crawl()
    assert plain(run) == BIRDS[:10]
    assert not run.report.complete
    site.app = lambda ask: sound(ask) if ask.path == "/robots.txt" else FAULTS[fault]()
    with pytest.raises(pagelet.PageletError):
        list(wrapper.crawl())
    site.app = lambda ask: answer({"treffer": []})
    assert whole(wrapper) == []


@pytest.mark.parametrize("sign", [{"total": 80}, {"truncated": True}, {"next_cursor": "x91"}])
def test_a_cap_is_a_gap(serve, sign):
    site = serve(lambda ask: answer({"treffer": ROWS, **sign}))
    run = pagelet.teach(f"{site.url}/v", BIRDS[0]).crawl()
    assert plain(run) == BIRDS
    assert not run.report.complete


def test_a_total_with_an_unknown_name_is_learned_by_counting(serve):
    site = serve(by_number("page", 1))
    wrapper, sound = pagelet.teach(f"{site.url}/v?page=1", BIRDS[0]), site.app
    site.app = lambda ask: answer({"anzahl": 23, "treffer": []}) if number(ask, "page") > 3 else sound(ask)
    run = wrapper.crawl()
    assert len(list(run)) == 15
    assert "states 23" in run.report.skipped[0].reason


def test_a_larger_list_of_facets_is_neither_paged_nor_discovered(serve):
    facets = [{"wert": f"f{n}", "anzahl": n} for n in range(40)]
    site = serve(lambda ask: answer({"facetten": facets, "treffer": rows_from(number(ask, "offset"))}))
    assert whole(pagelet.teach(f"{site.url}/v?offset=0", BIRDS[0])) == BIRDS
    assert [row["ring"] for row in whole(pagelet.discover(f"{site.url}/v?offset=0"))] == [row["ring"] for row in ROWS]


@pytest.mark.parametrize("code", [0, 503])
def test_a_null_list_after_a_full_page_is_the_end_unless_the_envelope_differs(serve, code):
    def app(ask):
        rows = ROWS[:20][number(ask, "page") * SIZE - SIZE :][:SIZE]
        return answer({"code": 0 if rows else code, "data": rows or None})

    run = pagelet.teach(f"{serve(app).url}/v?page=1", BIRDS[0]).crawl()
    assert (plain(run), run.report.complete) == (BIRDS[:20], not code)


@pytest.mark.parametrize("status", [200, 204])
def test_an_empty_body_after_a_full_page_is_the_end_only_with_status_204(serve, status):
    def app(ask):
        rows = ROWS[:20][number(ask, "page") * SIZE - SIZE :][:SIZE]
        return answer(rows) if rows else Reply("", status)

    run = pagelet.teach(f"{serve(app).url}/v?page=1", BIRDS[0]).crawl()
    assert (plain(run), run.report.complete) == (BIRDS[:20], status == 204)
