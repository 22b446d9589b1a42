"""Sites that scripts build: finding their request, and what stays in the browser."""

import gzip
import json

import pytest
from click.testing import CliRunner
from support.loopback import Reply, redirect

import pagelet
from pagelet.cli.commands.show import show
from pagelet.errors import LearningError
from pagelet.web.browser.chromium import find_browser

pytestmark = pytest.mark.skipif(not find_browser(), reason="Chromium is not installed")

TREES = ["Ahorn", "Birke", "Eiche", "Fichte", "Linde", "Pappel", "Ulme"]
WAYS = [
    {"nr": 700 + n * 3, "name": f"{TREES[n % 7]}{('weg', 'steig')[n % 2]} {n + 21}", "ort": f"{TREES[n * 3 % 7]}dorf"}
    | {"wart": f"Frau {TREES[-n % 7]}mann-{n}"}
    for n in range(14)
]
DRAW = """const liste = document.querySelector('#liste'), mehr = document.querySelector('#mehr');
const zeile = w => `<div class="weg"><h2>${w.name}</h2><i>${w.ort}</i></div>`;
const zeige = (wege, rest) => { liste.innerHTML += wege.map(zeile).join(''); mehr.hidden = !rest };
const hole = async (...what) => (await fetch(...what)).json();"""
LIST = '<div id="liste"></div><button id="mehr" hidden>Mehr laden</button>'
GZIP = {"Content-Encoding": "gzip"}
NO_BROWSER = {"browser_path": "/nonexistent"}


def shell(script, body=LIST, head=""):
    return f"<html><head>{head}</head><body>{body}<script>{DRAW}{script}</script></body></html>"


def as_json(data):
    return Reply(json.dumps(data), headers={"Content-Type": "application/json"})


def pick(ways, *names):
    return [{name: way[name] for name in names or ("name", "ort")} for way in ways]


def records(wrapper, *sources, **options):
    run = wrapper.crawl(sources, **options)
    found = [{name: value for name, value in record.items() if not name.startswith("_")} for record in run]
    assert run.report.complete, run.report.reasons
    return found


class Search:
    """A form POST with a select, a cookie's token in a header, and a script's token in the body."""

    def __init__(self):
        self.path, self.key, self.session = "/suche", "results", 0

    def __call__(self, ask):
        if ask.path == "/":
            self.session += 1
            script = f"""window.cfg = {{nonce: "n0nce{self.session:08}ab"}}; let ab = 0;
            async function lade() {{
              const body = new URLSearchParams({{wort: q.value, art: art.value, n: cfg.nonce, ...(ab && {{ab}})}});
              const headers = {{'X-Schutz': decodeURIComponent(document.cookie.split('=')[1])}};
              const wege = (await hole('{self.path}?_=' + Date.now(), {{method: 'POST', body, headers}})).{self.key};
              ab += 3; zeige(wege, wege.length == 3);
            }}
            mehr.onclick = lade; document.forms[0].onsubmit = e => {{ e.preventDefault(); lade() }};"""
            form = """<form><input id="q" name="q"><select id="art" name="art"><option value="0">Wege</option>
            <option value="1">Steige</option></select><button>Suchen</button></form>"""
            return Reply(shell(script, form + LIST), headers={"Set-Cookie": f"schutz=c00kie{self.session:08}%3D"})
        if ask.path != self.path:
            return None
        sent = ask.values
        if ask.headers["X-Schutz"] != f"c00kie{sent['n'][5:-2]}=" or int(sent["n"][5:-2]) < self.session - 8:
            return Reply("Nein", 403)
        found = [way for way in WAYS[int(sent["art"]) :: 2] if sent["wort"].lower() in way["name"].lower()]
        return as_json({self.key: pick(found)[int(sent.get("ab", 0)) :][:3]})


def test_a_search_is_replayed_with_fresh_tokens_and_found_again_after_it_moves(serve, tmp_path):
    site = serve(app := Search())
    wrapper = pagelet.teach(site.url, pick(WAYS[:1]), fill={"q": "weg", "art": "Wege"}, id="name")
    wrapper.save(path := tmp_path / "w.json")
    assert not any(text in path.read_text() for text in ("n0nce", "c00kie", "?_="))
    assert f"Requests POST {site.url}/suche" in CliRunner().invoke(show, [str(path)]).output
    app.session += 100
    assert records(wrapper, **NO_BROWSER) == pick(WAYS[::2])
    assert records(wrapper, fill={"q": "", "art": "Steige"}, **NO_BROWSER) == pick(WAYS[1::2])
    assert records(wrapper, fill={"q": "nichts"}, **NO_BROWSER) == []

    with pytest.raises(LearningError, match=r"reads .*/suche, and not the page"):
        pagelet.teach(examples={"name": WAYS[0]["name"], "knopf": "Mehr laden"}, base=wrapper)

    app.path, app.key = "/v2/suche", "treffer"
    with pytest.raises(pagelet.PageletError, match="repair"):
        list(wrapper.crawl())
    repaired = pagelet.repair(wrapper)
    assert records(repaired, **NO_BROWSER) == pick(WAYS[::2])
    assert repaired.crawl().schema == wrapper.crawl().schema


class CappedSearch:
    """A script's GET with a select and a token. It sends at most 10 of the ways, and their number."""

    def __init__(self, options):
        self.options = options
        self.ways = [
            {"name": f"{TREES[n % 7]}weg {n + 21}", "ort": f"{TREES[n * 3 % 7]}dorf", "art": "abc"[n % 3]}
            for n in range(27)
        ]

    def __call__(self, ask):
        if ask.path != "/suche":
            script = """document.forms[0].onsubmit = async e => { e.preventDefault(); liste.innerHTML = '';
            const k = document.querySelector('meta').content;
            zeige((await hole(`/suche?wort=${q.value}&art=${art.value}&k=${k}`)).wege) };"""
            select = f'<select id="art" name="art">{self.options}</select>'
            form = f'<form><input id="q" name="q">{select}<button>Los</button>'
            return shell(script, f"{form}</form>{LIST}", '<meta content="t0ken000000001ab" name="k">')
        sent = ask.values
        found = [way for way in self.ways if sent.get("art", "") in way["art"] and sent.get("wort", "") in way["name"]]
        return as_json({"anzahl": len(found), "wege": pick(found[:10])})


@pytest.mark.parametrize("blank", ["", '<option value="">Alle'])
def test_a_found_request_is_harvested_by_its_select_and_watched(serve, tmp_path, blank):
    app = CappedSearch(f'{blank}<option value="a">Leicht<option value="b">Mittel<option value="c">Schwer')
    wrapper = pagelet.teach(serve(app).url, pick(app.ways[1:2]), fill={"q": "weg", "art": "Mittel"}, id="name")
    wrapper.save(path := tmp_path / "w.json")
    assert sorted(records(wrapper, all=True, **NO_BROWSER), key=str) == sorted(pick(app.ways), key=str)
    assert records(wrapper, all=True, fill={"art": "Schwer"}, **NO_BROWSER) == pick(app.ways[2::3])

    def watched():
        return [
            pagelet.watch(path, tmp_path / "runs.db", all=is_all, **NO_BROWSER).run.summary for is_all in (False, True)
        ]

    watched()
    app.ways[1]["ort"] = "Neudorf"
    del app.ways[4], app.ways[2]
    assert watched() == ["1 changed, 1 gone", "1 changed, 2 gone"]


def test_a_watched_request_that_has_moved_is_found_again(serve, tmp_path):
    site = serve(app := Search())
    wrapper = pagelet.teach(site.url, pick(WAYS[:1]), fill={"q": "weg", "art": "Wege"}, id="name")
    wrapper.save(path := tmp_path / "w.json")
    assert pagelet.watch(path, tmp_path / "runs.db", **NO_BROWSER).run.count == 7
    app.path, app.key = "/v2/suche", "treffer"
    outcome = pagelet.watch(path, tmp_path / "runs.db")
    assert (outcome.run.count, outcome.run.summary) == (7, "no changes")
    assert pagelet.watch(path, tmp_path / "runs.db", **NO_BROWSER).run.count == 7


def test_behind_a_login_a_token_in_the_query_is_renewed_and_kept_out_of_the_records(serve):
    sessions, lapsing = [], []
    script = """let seite = 0; (mehr.onclick = async () => {
      const k = document.querySelector('meta').content, wege = await hole(`/alle?k=${k}&seite=${seite++}`);
      zeige(wege, wege.length == 5); })()"""

    def app(ask):
        if ask.values.get("seite") == "2" and lapsing:
            sessions.append(lapsing.pop())
        if ask.values.get("password") == "geheim":
            sessions.append(len(sessions) + 1)
            return redirect("/", Set_Cookie=f"s={sessions[-1]}")
        is_in = bool(sessions) and ask.headers["Cookie"] == f"s={sessions[-1]}"
        token = f"t0ken{len(sessions):09}"
        if ask.path == "/alle":
            is_valid = is_in and ask.values["k"] == token
            return as_json(WAYS[int(ask.values["seite"]) * 5 :][:5]) if is_valid else Reply("Nein", 401)
        form = '<form method="post"><input name="user"><input type="password" name="password"><button>Login</button>'
        return shell(script, head=f'<meta content="{token}" name="k">') if is_in else form

    options = {"secrets": {"PAGELET_PASSWORD": "geheim"}}
    wrapper = pagelet.teach(serve(app).url, pick(WAYS[:1]), login={"user": "ada", "password": None}, **options)
    lapsing.append(0)
    run = wrapper.crawl(**options, **NO_BROWSER)
    found = list(run)
    assert (pick(found), run.report.complete, lapsing) == (pick(WAYS), True, [])
    assert "t0ken" not in json.dumps(found)


def test_a_search_value_inside_a_filter_is_bound_and_a_placeholder_is_null(serve):
    script = """q.oninput = async () => { liste.innerHTML = '';
      zeige((await hole('/wege?name=' + `like.*${q.value}*`)).map(w => ({...w, ort: w.ort ?? 'unbekannt'}))) };"""
    ways = [way | {"ort": None} if way["nr"] % 5 == 2 else way for way in WAYS]

    def app(ask):
        if ask.path != "/wege":
            return shell(script, f'<input id="q">{LIST}')
        return as_json([way for way in ways if ask.values["name"][6:-1] in way["name"].lower()])

    wrapper = pagelet.teach(serve(app).url, pick(ways[:1]), fill={"q": "weg"})
    assert records(wrapper, fill={"q": "steig"}, **NO_BROWSER) == pick(ways[1::2])
    assert "ort is null where the page shows 'unbekannt'." in wrapper.notes


def test_a_later_round_starts_the_browser_for_a_value_that_a_script_adds(serve):
    rows = "".join(f'<div class="weg"><h2>{way["name"]}</h2><i>{way["ort"]}</i><u></u></div>' for way in WAYS)
    script = "hole('/warte').then(w => document.querySelectorAll('u').forEach((u, n) => u.textContent = w[n]))"
    site = serve(lambda ask: as_json([way["wart"] for way in WAYS]) if ask.path == "/warte" else shell(script, rows))
    first = pagelet.teach(site.url, pick(WAYS[:1]), **NO_BROWSER)
    second = pagelet.teach(examples=pick(WAYS[1:2], "name", "wart"), base=first)
    assert (first.blueprint.entry.browser, second.blueprint.entry.browser) == (False, True)
    assert records(second) == pick(WAYS, "name", "ort", "wart")


def test_a_request_is_not_kept_if_the_script_filters_its_answer(serve):
    script = "hole('/alle').then(wege => zeige(wege.filter(w => w.nr % 4), false))"
    site = serve(lambda ask: as_json(WAYS) if ask.path == "/alle" else shell(script))
    shown = pick([way for way in WAYS if way["nr"] % 4])
    wrapper = pagelet.teach(site.url, shown[:1])
    assert wrapper.blueprint.entry.browser
    assert records(wrapper) == shown


def test_details_by_post_are_replayed_and_the_sources_query_is_bound(serve):
    script = """const frage = body => hole('/rpc', {method: 'POST', body: JSON.stringify(body)});
    const nr = location.pathname.split('/')[2], text = new URLSearchParams(location.search).get('s');
    if (nr) frage({op: 'eins', nr: +nr}).then(w => liste.innerHTML = `<h1>${w.name}</h1><p>Wart: <b>${w.wart}</b>`);
    else frage({op: 'alle', text}).then(wege => liste.innerHTML =
      wege.map(w => `<p><a href="/weg/${w.nr}">${w.name}</a> <i>${w.ort}</i></p>`).join(''));"""

    def app(ask):
        if ask.path != "/rpc":
            return shell(script)
        sent = json.loads(ask.body or "{}")
        if sent.get("op") == "alle":
            return as_json(pick([way for way in WAYS[:8] if sent["text"] in way["name"].lower()], "nr", "name", "ort"))
        return next((as_json(way) for way in WAYS if way["nr"] == sent.get("nr")), None)

    url, expected = serve(app).url, pick(WAYS[:8], "name", "ort", "wart")
    wrapper = pagelet.teach(f"{url}/?s=weg", expected[:1])
    assert records(wrapper, **NO_BROWSER) == expected[::2]
    assert records(wrapper, f"{url}/?s=steig", **NO_BROWSER) == expected[1::2]


@pytest.mark.parametrize("trigger", ["mehr.onclick", "window.onscrollend"])
def test_a_served_first_page_with_scripted_fragments_is_read_from_the_fragments(serve, trigger):
    def rows(number):
        return "".join(f"<tr><td>{way['name']}</td><td>{way['ort']}</td></tr>" for way in WAYS[number * 8 :][:8])

    script = (
        f"let n = 0; {trigger}"
        + """ = async () => {
      const html = await (await fetch('/zeilen?blatt=' + ++n)).text();
      liste.insertAdjacentHTML('beforeend', html); mehr.hidden = !html; };"""
    )
    body = f'<table height="3000"><tbody id="liste">{rows(0)}</tbody></table>'
    body += '<button id="mehr">Load more</button>' if "click" in trigger else '<p id="mehr"></p>'
    site = serve(lambda ask: rows(int(ask.values.get("blatt", 0))) if ask.path == "/zeilen" else shell(script, body))
    assert records(pagelet.teach(site.url, pick(WAYS[:1])), **NO_BROWSER) == pick(WAYS)


def test_discovery_takes_the_scripts_list_and_not_the_served_teasers(serve, tmp_path):
    teasers = "".join(
        f'<div><h4><a href="/tipp/{tree}">Wandern im {tree}wald</a></h4><p>Was Sie unter einer {tree} finden.</p></div>'
        for tree in TREES[:5]
    )
    page = shell("hole('/alle').then(zeige)", f"<main>{LIST}</main><section>{teasers}</section>")
    site = serve(lambda ask: as_json(WAYS) if ask.path == "/alle" else page)
    wrapper = pagelet.discover(site.url, warc=tmp_path / "a.warc")
    for found in (records(wrapper, **NO_BROWSER), records(wrapper, tmp_path / "a.warc")):
        assert [list(record.values()) for record in found] == [[way["name"], way["ort"]] for way in WAYS]


def test_robots_txt_holds_for_the_request_and_a_missing_browser_is_named(serve):
    pages = {"/robots.txt": "User-agent: *\nDisallow: /alle", "/": shell("hole('/alle').then(zeige)")}
    site = serve(lambda ask: pages.get(ask.path) or as_json(WAYS))
    with pytest.raises(LearningError, match="Install Chromium"):
        pagelet.teach(site.url, pick(WAYS[:1]), **NO_BROWSER)
    with pytest.raises(pagelet.PageletError, match=r"robots\.txt") as refusal:
        pagelet.teach(site.url, pick(WAYS[:1]), browser=True)
    assert "browser=True" not in str(refusal.value)
    assert not site.paths("/alle")


def test_a_click_opens_each_rows_details_and_nothing_else_is_clicked(serve):
    script = """let offen; document.querySelectorAll('.auf').forEach((knopf, n) => knopf.onclick = () => {
      offen?.remove(); knopf.closest('tr').after(offen = document.createElement('tr'));
      offen.innerHTML = `<td colspan=3>Länge: <b>${n * 7 + 11} km</b></td>`; });"""
    buttons = """<button onclick="fetch('/weg')">Verwerfen</button><button class="auf">Mehr</button>"""
    rows = "".join(f"<tr><td>{way['name']}</td><td>{way['ort']}</td><td>{buttons}</td></tr>" for way in WAYS[:5])
    site = serve(lambda ask: shell(script, f"<table>{rows}</table>"))
    expected = [way | {"km": f"{n * 7 + 11} km"} for n, way in enumerate(pick(WAYS[:5]))]
    assert records(pagelet.teach(site.url, expected[1:2])) == expected
    assert not site.paths("/weg")


def test_a_frame_with_nested_shadow_roots_and_slots_is_read(serve):
    script = f"""const root = liste.attachShadow({{mode: 'open'}});
    for (const w of {json.dumps(pick(WAYS[:6]))}) {{
      const karte = root.appendChild(document.createElement('weg-karte'));
      karte.innerHTML = `<span slot="ort">${{w.ort}}</span>`;
      karte.attachShadow({{mode: 'open'}}).innerHTML = `<h3>${{w.name}}</h3><p><slot name="ort"></slot></p>`;
    }}"""
    site = serve(lambda ask: shell(script) if ask.path == "/innen" else '<h1>Wege</h1><iframe src="/innen"></iframe>')
    assert records(pagelet.teach(site.url, pick(WAYS[:1]))) == pick(WAYS[:6])


def test_enter_does_not_leave_the_hits_that_typing_brought_up(serve):
    script = f"""const wege = {json.dumps(WAYS)}, q = document.querySelector('input');
    q.onkeyup = () => liste.innerHTML = wege.filter(w => w.name.includes(q.value)).map(w =>
      `<p><a href="/weg/${{w.nr}}?h=${{q.value}}">${{w.name}}</a> <i>${{w.ort}}</i></p>`).join('');
    q.onkeydown = e => {{ if (e.key == 'Enter') {{ e.preventDefault(); liste.querySelector('a').click() }} }};"""
    site = serve(lambda ask: shell(script, '<form><input name="q"></form>' + LIST) if ask.path == "/" else "<h1>Weg")
    assert records(pagelet.teach(site.url, pick(WAYS[1:2]), fill={"q": "steig"}, browser=True)) == pick(WAYS[1::2])


def test_a_select_that_a_postback_fills_needs_no_browser(serve):
    def app(ask):
        land, tal = ask.values.get("land"), ask.values.get("tal")
        valleys = '<option value="7">Ötztal</option>' * (land == "t")
        rows = "".join(f"<li><b>{way['name']}</b> <i>{way['ort']}</i></li>" for way in WAYS[:5])
        return f"""<form method="post"><select name="land" onchange="this.form.submit()"><option value="">-</option>
        <option value="t" {"selected" * (land == "t")}>Tirol</option></select>
        <select name="tal" {"disabled" * (not land)}><option value="">-</option>{valleys}</select>
        <input type="submit" name="los" value="Suchen"></form><ul>{rows * (tal == "7" and "los" in ask.values)}</ul>"""

    wrapper = pagelet.teach(serve(app).url, pick(WAYS[:1]), fill={"tal": "Ötztal", "land": "Tirol"}, **NO_BROWSER)
    assert records(wrapper) == pick(WAYS[:5])


def test_html_inside_json_is_replayed_with_the_cursor_beside_it(serve):
    def app(ask):
        if ask.path == "/":
            script = """let ab = ''; async function lade() { const {data} = await hole('/mehr?ab=' + ab);
            liste.innerHTML += data.html; mehr.hidden = !(ab = data.weiter) }; mehr.onclick = lade; lade();"""
            return shell(script)
        start = int(ask.values.get("ab", "")[1:] or 0)
        html = "".join('<div class="weg"><h2>{name}</h2><i>{ort}</i></div>'.format(**way) for way in WAYS[start:][:4])
        return as_json({"data": {"html": html, "weiter": f"k{start + 4}" if start < 10 else None}})

    assert records(pagelet.teach(serve(app).url, pick(WAYS[:1])), **NO_BROWSER) == pick(WAYS)


def test_a_button_whose_url_is_an_endpoint_is_clicked_and_its_jsonp_replayed(serve):
    def app(ask):
        if ask.path == "/":
            script = """let n = 0; window.da = wege => zeige(wege, wege.length == 5); mehr.onclick = () =>
            document.head.append(Object.assign(document.createElement('script'), {src: mehr.dataset.url + ++n}));
            mehr.onclick();"""
            return shell(script, LIST.replace("hidden", 'data-url="/teil?n="'))
        return Reply(f"da({json.dumps(pick(WAYS)[int(ask.values.get('n', 0)) * 5 - 5 :][:5])});")

    assert records(pagelet.teach(serve(app).url, pick(WAYS[:1])), **NO_BROWSER) == pick(WAYS)


@pytest.mark.parametrize("is_cut", [True, False])
def test_the_browser_tells_a_compressed_page_that_breaks_off_from_one_with_no_end_tag(serve, is_cut):
    body = "<html><body>" + "".join('<div class="weg"><h2>{name}</h2><i>{ort}</i></div>'.format(**way) for way in WAYS)
    wrapper = pagelet.teach(serve(lambda ask: body).url, pick(WAYS[:1]))
    packed = gzip.compress(body.encode())
    site = serve(lambda ask: Reply(packed[: -30 if is_cut else None], headers=GZIP) if ask.path == "/" else None)
    if is_cut:
        with pytest.raises(pagelet.PageletError, match="broke off"):
            records(wrapper, site.url, browser=True, retries=0)
    else:
        assert records(wrapper, site.url, browser=True) == pick(WAYS)


def test_a_button_in_an_unknown_language_is_tried_and_a_short_token_read_again(serve):
    tokens = ["k3J9x0Qm"]

    def app(ask):
        if ask.path == "/":
            script = """let page = 0; mehr.onclick = async () => {
            const wege = await hole('/w?page=' + ++page, {headers: {'X-Avain': liste.dataset.avain}});
            zeige(wege, wege.length == 5) }; mehr.onclick();"""
            return shell(script, f'<div id="liste" data-avain="{tokens[-1]}"></div><button id="mehr">Loput</button>')
        found = pick(WAYS)[int(ask.values.get("page", 1)) * 5 - 5 :][:5]
        return as_json(found) if ask.headers["X-Avain"] == tokens[-1] else None

    wrapper = pagelet.teach(serve(app).url, pick(WAYS[:1]))
    tokens.append("Zp07Lw2c")
    assert records(wrapper, **NO_BROWSER) == pick(WAYS)


@pytest.mark.parametrize("action", ["location = '/kassa'", "fetch('/kassa', {method: 'POST'})"])
def test_a_button_that_is_only_tried_can_neither_leave_the_page_nor_post(serve, action):
    body = f'<div id="liste"></div><button id="mehr" onclick="{action}">Kassalle</button>'
    site = serve(lambda ask: shell(f"zeige({json.dumps(WAYS)}, true)", body) if ask.path == "/" else None)
    assert records(pagelet.teach(site.url, pick(WAYS[:1]), browser=True)) == pick(WAYS)
    assert not site.paths("/kassa")


def test_no_button_is_tried_with_the_users_credentials(serve):
    body = """<div id="liste"></div><button id="mehr" onclick="fetch('/tyhjenna')">Tyhjennä</button>"""
    site = serve(lambda ask: shell(f"zeige({json.dumps(WAYS)}, true)", body) if ask.path == "/" else None)
    pagelet.teach(site.url, pick(WAYS[:1]), browser=True, headers={"Authorization": "Bearer k3J9x0Qm"})
    assert site.paths("/")
    assert not site.paths("/tyhjenna")
