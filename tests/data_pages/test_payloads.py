import json
import re
from base64 import b64encode
from html import escape
from urllib.parse import quote

import pytest
from support.api import BIRDS, ROWS, plain, rows_from, whole

import pagelet
from pagelet.page import Page
from pagelet.page.data.payloads import find_payloads


def framed(body):
    return f'<html><head><title>Vogelwarte</title></head><body><nav><a href="/">Start</a></nav>{body}</body></html>'


def streamed(props):
    """Two chunks, with a text row and a reference to it."""
    text = "Grüße\n$1"
    stream = (
        f'1:I[7,[],""]\n2:T{len(text.encode()):x},{text}3:'
        + json.dumps(["$", "$L1", None, props | {"gruss": ["$2"]}])
        + "\n"
    )
    return "".join(
        f"<script>self.__next_f.push([1,{json.dumps(part)}])</script>" for part in (stream[:90], stream[90:])
    )


def flattened(data):
    values = [["Reactive", 1]]

    def index_of(value):
        values.append(value)
        index = len(values) - 1
        if isinstance(value, dict):
            values[index] = {key: index_of(inner) for key, inner in value.items()}
        elif isinstance(value, list):
            values[index] = list(map(index_of, value))
        return index

    index_of(data)
    return f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(values)}</script>'


def literal(data):
    return re.sub(r'"(\w+)":', r"\1:", json.dumps(data))


def from_a_function(data):
    rings = [json.dumps(row["ring"]) for row in data["treffer"]]
    state = literal(data)
    for name, ring in zip("abcde", rings, strict=False):
        state = state.replace(ring, name)
    return f"<script>window.__NUXT__=(function(a,b,c,d,e){{return {state}}}({','.join(rings)}));</script>"


def with_references(data):
    cache = {f"Art:{row['nr']}": {"__typename": "Art", **row["art"]} for row in data["treffer"]}
    cache |= {f"Tier:{row['nr']}": row | {"art": {"__ref": f"Art:{row['nr']}"}} for row in data["treffer"]}
    return f"<script>window.__APOLLO_STATE__ = {json.dumps(cache)}</script>"


EMBEDDINGS = {
    "a function's result": from_a_function,
    "an argument": lambda data: f"<script>kit.start(app, {{at: new Date(7), /* ok */ data: {literal(data)}}})</script>",
    "pushes": lambda data: f"<script>{''.join(f'orte.push({literal(row)});' for row in data['treffer'])}</script>",
    "percent-encoding": lambda data: f'<script>S = JSON.parse(unescape("{quote(json.dumps(data))}"))</script>',
    "Base64": lambda data: f'<script>window.S = "{b64encode(json.dumps(data).encode()).decode()}"</script>',
    "Angular's escapes": lambda data: '<script id="s">{}</script>'.format(json.dumps(data).replace('"', "&q;")),
    "an array's elements": lambda data: "<script>{}</script>".format(
        "".join(f"d[{n}] = {literal(row)};" for n, row in enumerate(data["treffer"]))
    ),
    "options beside code": lambda data: f"<script>t({{f: function () {{ go(); }}, {literal(data)[1:]})</script>",
    "a literal in an attribute": lambda data: f'<div x-data="{escape(literal(data))}"></div>',
    "a comment": lambda data: f'<script type="application/json"><!--{json.dumps(data)}--></script>',
    "a textarea": lambda data: f'<textarea id="s" hidden>{escape(json.dumps(data))}</textarea>',
    "references": with_references,
    "a script of its own": lambda data: f'<script id="daten" type="application/json">{json.dumps(data)}</script>',
    "a variable": lambda data: (
        f'<script>var a = 1; window["__APP__"] = {json.dumps(data)[:-1]}, "u": undefined}};</script>'
    ),
    "JSON.parse": lambda data: f"<script>window.S = JSON.parse({json.dumps(json.dumps(data))})</script>",
    "a literal": lambda data: "<script>const state = {}</script>".format(
        re.sub(r'"(\w+)":', r"\1:", json.dumps(data)).replace('"', "'").replace("}]", ",ok:!0},]")
    ),
    "an attribute": lambda data: f'<div data-page="{escape(json.dumps(data))}"></div>',
    "a flattened array": flattened,
    "a stream": streamed,
    "a pre": lambda data: f"<pre><b>HTTP 200 OK</b>\n\n{escape(json.dumps(data, indent=2))}</pre>",
    "a graph": lambda data: (
        f'<script type="application/ld+json">{json.dumps({"@graph": [{"@type": "ItemList", **data}]})}</script>'
    ),
}


@pytest.mark.parametrize("embedding", EMBEDDINGS)
def test_a_list_in_a_payload_is_read_and_paged(serve, embedding):
    def app(ask):
        rows = rows_from(int(ask.values.get("page", 1)) * 5 - 5)
        return framed(f'<div id="app"></div>{EMBEDDINGS[embedding]({"total": 23, "treffer": rows})}')

    url = f"{serve(app).url}/v"
    wrapper = pagelet.teach(url, BIRDS[0])
    assert whole(wrapper) == BIRDS
    assert wrapper.check().ok
    assert [record["ring"] for record in whole(pagelet.discover(url))] == [bird["ring"] for bird in BIRDS]


@pytest.mark.parametrize("embedding", ["a variable", "a stream"])
@pytest.mark.parametrize("link", ['<a href="/tier/{nr}">{titel}</a>', "{titel}"])
def test_cards_are_joined_to_a_payload_in_another_order(serve, embedding, link):
    expected = [{**bird, "weight": f"{bird['weight']} g".replace(".", ",")} for bird in BIRDS]
    cards = "".join(
        f'<li class="tier"><h3>{link.format(**row, **row["art"])}</h3><b>{bird["weight"]}</b></li>'
        for row, bird in zip(ROWS, expected, strict=True)
    )
    site = serve(lambda ask: framed(f"<ul>{cards}</ul>{EMBEDDINGS[embedding]({'treffer': ROWS[::-1]})}"))
    assert whole(pagelet.teach(f"{site.url}/v", expected[0])) == expected


@pytest.mark.parametrize("embedding", ["a stream", "a pre"])
def test_a_detail_page_has_a_value_in_its_payload(serve, embedding):
    def app(ask):
        if ask.path.startswith("/tier/"):
            row = ROWS[int(ask.path[6:]) - 300]
            return framed(f"<h1>{row['art']['titel']}</h1>{EMBEDDINGS[embedding]({'tier': row})}")
        return framed("".join(f'<p><a href="/tier/{row["nr"]}">{row["art"]["titel"]}</a></p>' for row in ROWS))

    assert whole(pagelet.teach(f"{serve(app).url}/v", BIRDS[0])) == BIRDS


def test_a_wrapper_for_a_payload_leaves_the_given_page_as_it_is():
    markup = framed(EMBEDDINGS["a script of its own"]({"treffer": ROWS}))
    wrapper = pagelet.learn([(pagelet.Page(markup), [BIRDS[0]])])
    page = pagelet.Page(markup)
    assert plain(wrapper.extract(page)) == BIRDS
    assert page.data == markup.encode()


def test_discovery_prefers_a_visible_list_to_an_unrelated_payload():
    cards = "".join(
        f"<li><h3>{bird['name']}</h3><p>Ring {bird['ring']}, {bird['weight']} Gramm schwer</p></li>" for bird in BIRDS
    )
    offers = [{"id": n, "text": f"Jetzt Mitglied werden und {n} Monate sparen " * 9, "ziel": "/abo"} for n in range(9)]
    page = pagelet.Page(framed(f"<ul>{cards}</ul>{EMBEDDINGS['a variable']({'werbung': offers})}"))
    assert len(pagelet.discover([page]).extract(page)) == len(BIRDS)


@pytest.mark.parametrize(
    ("shown", "data"), [(23, ROWS[::-1]), (23, {row["nr"]: {"ring": row["ring"]} for row in ROWS}), (6, ROWS)]
)
def test_cards_give_the_order_unless_the_payload_has_many_more(serve, shown, data):
    cards = "".join(
        f"<li data-id={row['nr']}><h3>{row['art']['titel']}</h3><i>{row['gewicht']}</i></li>" for row in ROWS[:shown]
    )
    site = serve(lambda ask: framed(f"<ul>{cards}</ul>{EMBEDDINGS['a variable']({'tiere': data})}"))
    assert whole(pagelet.teach(f"{site.url}/v", BIRDS[0])) == BIRDS


def test_an_entity_in_an_applications_state_stays_as_it_is():
    def page(note):
        state = json.dumps({"flat": {"note": note}})
        return pagelet.Page(f'<h1>Flat</h1><script id="state" type="application/json">{state}</script>')

    wrapper = pagelet.learn([(page("Quiet street"), {"note": "Quiet street"})])
    assert wrapper.extract(page("Spelled R&amp;D"))[0]["note"] == "Spelled R&amp;D"


def test_a_relative_link_joins_a_card_to_the_payloads_url(serve):
    def app(ask):
        data = [{"url": f"{site.url}/t/{row['nr']}", "ring": row["ring"]} for row in ROWS[::-1]]
        cards = "".join(f'<li><a href="/t/{row["nr"]}">{row["art"]["titel"]}</a></li>' for row in ROWS)
        return framed(f"<ul>{cards}</ul><script>var d = {json.dumps(data)}</script>") if ask.path == "/" else None

    site = serve(app)
    expected = [{"name": bird["name"], "ring": bird["ring"]} for bird in BIRDS]
    assert whole(pagelet.teach(f"{site.url}/", expected[0])) == expected


@pytest.mark.parametrize(
    "script", ["x=" + "(function(a){return{}}" * 3000, '{"a":"' + '[{\\"a\\":' * 30_000 + '"}'], ids=["calls", "text"]
)
def test_deep_nesting_in_one_script_does_not_hide_the_next(script):
    page = Page(f'<script>{script}</script><script>shop = {{"name": "Oak"}}</script>')
    assert find_payloads(page.data, page.folded)[0]["shop"] == {"name": "Oak"}
