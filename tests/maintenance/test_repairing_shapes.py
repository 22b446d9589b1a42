"""Repair of wrappers whose records are grouped, behind categories, or in a tree of pages."""

import re

import pytest

import pagelet

NAMES = ["Aneto", "Bachimala", "Canigó", "Posets", "Mulhacén", "Veleta", "Almanzor", "Peñalara", "Teide", "Moncayo"]
PEAKS = [
    {"zone": ("Norte", "Centro", "Sur")[n // 7], "name": f"{NAMES[n % 10]} {('Alto', 'Chico', 'Viejo')[n // 10]}"}
    | {"height": f"{1900 + n * 37} m", "code": f"ES-{4100 + n * 13}"}
    for n in range(21)
]
ZONES = list(dict.fromkeys(peak["zone"] for peak in PEAKS))
ROW = '<tr class="pico"><td class="n"><a href="/pico/{code}">{name}</a></td><td class="h">{height}</td></tr>'
RENAMED = {r'class="(\w+)"': r'class="v2-\1"'}
REBUILT = {
    '<tr class="pico"><td class="n">(.*?)</td><td class="h">(.*?)</td></tr>': r"<div><em>\2</em><h4>\1</h4></div>",
    '<tr class="zona"><th colspan=2>(.*?)</th></tr>': r"<h2>\1</h2>",
    '<tr class="dir"><td class="n">(.*?)</td><td class="h">-</td></tr>': r"<aside>\1</aside>",
    "table": "section",
}
NEW_MENU = {'<li class="zona">(.*?)</li>': r"<p><span>\1</span></p>", r"\bul>": "div>"}


def rows(peaks):
    return "".join(ROW.format(**peak) for peak in peaks)


def in_zone(zone):
    return [peak for peak in PEAKS if peak["zone"] == zone]


def grouped(ask):
    groups = (f'<tr class="zona"><th colspan=2>{zone}</th></tr>{rows(in_zone(zone))}' for zone in ZONES)
    return f"<table>{''.join(groups)}</table>" if ask.path == "/" else None


def categories(ask):
    if ask.path == "/":
        return "<ul>" + "".join(f'<li class="zona"><a href="/zona/{zone}">{zone}</a></li>' for zone in ZONES) + "</ul>"
    if ask.path.startswith("/pico/"):
        peak = next(peak for peak in PEAKS if ask.path.endswith(peak["code"]))
        return '<h1>{name}</h1><p>Ficha: <b class="code">{code}</b></p>'.format(**peak)
    peaks, start = in_zone(ask.path.removeprefix("/zona/")), int(ask.values.get("desde", 0))
    more = "" if start else '<div class="pager"><a href="?desde=4">Siguiente</a></div>'
    return f"<table>{rows(peaks[start : start + 4])}</table>{more}" if peaks else None


def tree(ask):
    folders = ["/", "/a/", "/a/c/", "/a/c/e/", "/a/d/", "/b/", "/b/f/"]
    if ask.path not in folders:
        return None
    below = (path for path in folders if re.fullmatch(f"{ask.path}./", path))
    links = (
        f'<tr class="dir"><td class="n"><a href="{path}">{path[-2:]}</a></td><td class="h">-</td></tr>'
        for path in below
    )
    return f"<table>{''.join(links)}{rows(PEAKS[3 * folders.index(ask.path) :][:3])}</table>"


class Redesignable:
    def __init__(self, app):
        self.app, self.edits = app, {}

    def __call__(self, ask):
        body = self.app(ask)
        for old, new in self.edits.items():
            body = body and re.sub(old, new, body)
        return body and f'<!doctype html><title>Cumbres</title><div id="top">Club de montaña</div>{body}<hr>Aviso legal'


def values(wrapper):
    run = wrapper.crawl()
    records = [{name: value for name, value in record.items() if name[0] != "_"} for record in run]
    return records, run.report.reasons


@pytest.mark.parametrize("has_known", [False, True])
@pytest.mark.parametrize(
    ("app", "names", "examples", "edits"),
    [
        (grouped, "zone name height", [0], RENAMED),
        (grouped, "zone name height", [0], REBUILT),
        (categories, "zone name height", [0], RENAMED),
        (categories, "zone name height", [0], NEW_MENU),
        (categories, "zone name height", [0], REBUILT),
        (categories, "zone name height code", [0], RENAMED | {"Siguiente": "Página siguiente"}),
        (categories, "zone name height code", [0], REBUILT | NEW_MENU),
        (categories, "name height", [0], REBUILT | NEW_MENU),
        (tree, "name height", [0, 7], RENAMED),
        (tree, "name height", [0, 7], REBUILT),
        (tree, "name height", [0, 7], {'"dir"': '"carpeta"'}),
    ],
)
def test_a_repaired_wrapper_gives_every_record_again(serve, app, names, examples, edits, has_known):
    site, expected = Redesignable(app), [{name: peak[name] for name in names.split()} for peak in PEAKS]
    wrapper = pagelet.teach(serve(site).url, [expected[index] for index in examples])
    known = list(wrapper.crawl()) if has_known else ()
    assert values(wrapper) == (expected, [])
    assert pagelet.repair(wrapper).blueprint == wrapper.blueprint
    site.edits = edits
    assert wrapper.check().needs_repair
    repaired = pagelet.repair(wrapper, known=known)
    assert values(repaired) == (expected, [])
    assert repaired.crawl().schema == wrapper.crawl().schema


def test_a_pager_that_is_no_longer_recognised_leaves_the_run_partial(serve):
    wrapper = pagelet.teach(serve(site := Redesignable(categories)).url, PEAKS[0])
    site.edits = RENAMED | {"Siguiente": "Otras cumbres"}
    assert "has more records" in values(pagelet.repair(wrapper))[1][0]


def test_a_tree_whose_links_down_are_lost_is_partial_unless_it_starts_at_a_leaf(serve):
    url = serve(site := Redesignable(tree)).url
    wrapper = pagelet.teach(url, [{"name": peak["name"], "height": peak["height"]} for peak in (PEAKS[0], PEAKS[7])])
    site.edits = {'"dir"': '"carpeta"'}
    assert "pages below this one" in values(wrapper)[1][0]
    assert len(list(run := wrapper.crawl(f"{url}/b/f/"))) == 3
    assert run.report.complete
    with pytest.raises(pagelet.PageletError, match="Give a URL"):
        pagelet.repair(wrapper, pagelet.fetch(url))


@pytest.mark.parametrize("app", [grouped, categories])
@pytest.mark.parametrize("height", [r"<s>\1 m</s> <b>1\1 m</b>", "sin dato"], ids=["outdated", "gone"])
def test_a_field_that_is_outdated_or_gone_is_refused(serve, app, height):
    url = serve(site := Redesignable(app)).url
    wrapper = pagelet.teach(url, {name: PEAKS[0][name] for name in ("zone", "name", "height")})
    known = list(wrapper.crawl())
    site.edits = REBUILT | {r"(\d+) m\b": height}
    with pytest.raises(pagelet.PageletError, match="cannot repair"):
        pagelet.repair(wrapper, known=known)
