"""Records that are spread over several lists or pages: categories, trees, and groups that go on over a page."""

from urllib.parse import quote, unquote

import pytest
from support.loopback import Reply, serving

import pagelet

WORDS = [
    "Ahorn",
    "Birke",
    "Eiche",
    "Erle",
    "Esche",
    "Fichte",
    "Kiefer",
    "Lärche",
    "Linde",
    "Pappel",
    "Tanne",
    "Ulme",
    "Weide",
    "Zeder",
    "Buche",
    "Eibe",
]
TREES = [{"name": word, "height": f"{11 + 3 * n} m", "code": f"B-{7100 + 17 * n}"} for n, word in enumerate(WORDS)]
REGIONS = {"Norden": TREES[:7], "Osten": TREES[7:8], "Süden": TREES[8:12], "Westen": TREES[12:]}


def page(body):
    return (
        f'<!doctype html><meta charset="utf-8"><title>Forst</title><div id="top">Forstamt</div>{body}<p>Impressum</p>'
    )


def paged(rows, ask, size):
    number = int(ask.values.get("s", 1))
    query = "".join(f"{name}={value}&" for name, value in ask.values.items() if name != "s")
    more = f'<a href="?{query}s={number + 1}">Weiter</a>' if number * size < len(rows) else ""
    shown = "".join(rows[(number - 1) * size : number * size])
    return page(f"<table>{shown}</table><div class=pager>{more}</div>")


class Forest:
    def __init__(self):
        self.broken = None
        self.countries = False

    def __call__(self, ask):
        if ask.target == self.broken:
            return Reply("Nicht gefunden", 404)
        if ask.path == "/" and self.countries:
            return page('<ol><li><a href="/land/0">Hessen</a><li><a href="/land/1">Bayern</a></ol>')
        if ask.path == "/" or ask.path.startswith("/land/"):
            numbers = range(4) if ask.path == "/" else [2 * int(ask.path[-1]), 2 * int(ask.path[-1]) + 1]
            cards = (f'<div class=r><a href="/liste?r={n}">{list(REGIONS)[n]}</a></div>' for n in numbers)
            return page(f"<section>{''.join(cards)}</section>")
        if ask.path == "/liste" and ask.values.get("r", "").isdigit():
            trees = list(REGIONS.values())[int(ask.values["r"])]
            row = '<tr><td><a href="/baum/{at}">{name}</a></td><td>{height}</td></tr>'
            return paged([row.format(**tree, at=TREES.index(tree)) for tree in trees], ask, 3)
        if ask.path.startswith("/baum/"):
            return page("<h1>{name}</h1><p><b>Nummer:</b> {code}</p>".format(**TREES[int(ask.path[6:])]))
        return None


def flat(*names):
    records = ({"region": region, **tree} for region, trees in REGIONS.items() for tree in trees)
    return [{name: record[name] for name in names} for record in records]


@pytest.mark.parametrize(
    ("names", "example"),
    [
        (("region", "name", "height"), 0),
        (("region", "name", "height"), 4),
        (("region", "name", "height"), 7),
        (("region", "name", "height", "code"), 9),
        (("region", "name", "code"), 1),
        (("name", "height"), 0),
    ],
)
def test_each_category_gives_all_of_its_list(crawled, tmp_path, names, example):
    with serving(Forest()) as server:
        pagelet.teach(server.url, [flat(*names)[example]]).save(tmp_path / "w.json")
        wrapper = pagelet.load(tmp_path / "w.json")
        assert crawled(wrapper) == flat(*names)
        assert wrapper.check().status == "fits"


def test_categories_of_two_levels(crawled):
    forest, expected = Forest(), flat("region", "name", "height")
    forest.countries = True
    expected = [{"land": "Hessen" if n < 8 else "Bayern", **record} for n, record in enumerate(expected)]
    with serving(forest) as server:
        assert crawled(pagelet.teach(server.url, [expected[0]])) == expected


def test_a_later_round_adds_a_field_to_the_list_behind_the_categories(crawled):
    with serving(Forest()) as server:
        first = pagelet.teach(server.url, [flat("region", "name", "height")[0]])
        second = pagelet.teach(examples=[flat("name", "code")[1]], base=first)
        assert crawled(second) == flat("region", "name", "height", "code")


def test_a_lost_page_of_one_category_makes_the_run_partial_and_is_resumed(tmp_path):
    forest, expected = Forest(), flat("region", "name", "height")
    with serving(forest) as server:
        wrapper = pagelet.teach(server.url, [expected[0]])
        forest.broken = "/liste?r=0&s=2"
        run = wrapper.crawl(journal=tmp_path / "journal")
        assert [record["name"] for record in run] == WORDS[:3] + WORDS[7:]
        assert not run.report.complete
        forest.broken, server.asked[:] = None, []
        run = wrapper.crawl(journal=tmp_path / "journal", resume=True)
        assert [(record["region"], record["name"]) for record in run] == [(r["region"], r["name"]) for r in expected]
        assert run.report.complete
        assert "/liste?r=2" not in server.paths()


def test_a_limit_stops_before_the_later_categories_are_fetched():
    with serving(Forest()) as server:
        wrapper = pagelet.teach(server.url, [flat("region", "name", "height")[0]])
        server.asked.clear()
        assert len(list(wrapper.crawl(max_records=2))) == 2
        assert server.paths("/liste") == ["/liste?r=0"]


def test_a_record_with_no_detail_field_knows_its_own_link():
    with serving(Forest()) as server:
        url = f"{server.url}/liste?r=0"
        wrapper = pagelet.teach(url, [flat("name", "height")[0]])
        server.asked.clear()
        records = list(wrapper.crawl())
        assert [record["_link"] for record in records] == [f"{server.url}/baum/{n}" for n in range(7)]
        assert records[0]["_url"] == url
        assert not server.paths("/baum")


def test_a_group_goes_on_over_the_next_page(crawled):
    rows, expected = [], []
    for half, regions in {"Oben": ["Norden", "Osten"], "Unten": ["Süden", "Westen"]}.items():
        heading = f"<tr><th class=half colspan=2>{half}</th></tr>"
        for region in regions:
            heading += f"<tr><th class=region colspan=2>{region}</th></tr>"
            for tree in REGIONS[region]:
                rows.append("{}<tr><td>{name}</td><td>{height}</td></tr>".format(heading, **tree))
                expected.append({"half": half, "region": region, "name": tree["name"], "height": tree["height"]})
                heading = ""
    with serving(lambda ask: paged(rows, ask, 3) if ask.path == "/l" else None) as server:
        assert crawled(pagelet.teach(f"{server.url}/l", [expected[0]])) == expected


FILES = ["a.txt", "LIESMICH", "x/b.txt", "x/c.txt", "x/y/z/d.txt", "x/y/z/e.txt", "x/y/z/w/f.txt", "ü ö/g.txt", "leer/"]


def size(path):
    return f"{13 + 41 * FILES.index(path)}K"


def paths_below(folder):
    return [path[len(folder) :] for path in FILES if path.startswith(folder)]


def directory(by_query):
    def link(path):
        return f"/pub?dir={quote(path)}" if by_query else f"/pub/{quote(path)}"

    def app(ask):
        folder = ask.values.get("dir", "") if by_query else unquote(ask.path).removeprefix("/pub/")
        below = paths_below(folder)
        if (
            not ask.path.startswith("/pub")
            or (by_query and ask.path != "/pub")
            or not below
            or (folder and not folder.endswith("/"))
        ):
            return None
        row = '<tr><td><img src="/{}.gif"></td><td><a href="{}">{}</a></td><td>{}</td></tr>'
        up = link(folder[: folder[:-1].rfind("/") + 1]) if folder else "/"
        rows = [row.format("back", up, "Übergeordnetes Verzeichnis", "-")]
        for name in dict.fromkeys(path.split("/")[0] for path in below if "/" in path):
            rows.append(row.format("folder", link(f"{folder}{name}/"), name, "-"))
        for name in (path for path in below if path and "/" not in path):
            rows.append(row.format("text", f"/pub/{quote(folder + name)}", name, size(folder + name)))
        return page(f'<table><tr><th></th><th><a href="?C=N">Name</a></th><th>Größe</th></tr>{"".join(rows)}</table>')

    return app


@pytest.mark.parametrize("by_query", [False, True])
def test_a_tree_is_read_to_any_depth_and_not_above_its_start(crawled, by_query):
    expected = [{"name": path.rpartition("/")[2], "size": size(path)} for path in FILES[:-1]]
    with serving(directory(by_query)) as server:
        wrapper = pagelet.teach(f"{server.url}/pub" + "/" * (not by_query), [expected[0], expected[2]])
        server.asked.clear()
        assert crawled(wrapper) == expected
        assert len(server.paths()) == len(set(server.paths("/pub"))) == 7


@pytest.mark.parametrize(
    ("around", "line"),
    [
        ("<pre>{}</pre>", '<img src="/i.gif"> <a href="{href}">{name}</a>   2024-03-01 10:12   {size}\n'),
        ("<ul>{}</ul>", '<li><a href="{href}">{name}</a> <small>{size}</small></li>'),
    ],
)
def test_a_tree_whose_folders_differ_only_by_a_slash(crawled, around, line):
    def app(ask):
        folder = unquote(ask.path).removeprefix("/pub/")
        below = paths_below(folder)
        if not below or not ask.path.endswith("/"):
            return None
        entries = {"../": "-"} | {path.split("/")[0] + "/": "4K" for path in below if "/" in path}
        entries |= {name: size(folder + name) for name in below if name and "/" not in name}
        lines = (line.format(href=quote(name), name=name, size=shown) for name, shown in entries.items())
        return page(f"<h1>Index von /pub/{folder}</h1>" + around.format("".join(lines)))

    expected = [{"name": path.rpartition("/")[2], "size": size(path)} for path in FILES[:-1]]
    with serving(app) as server:
        wrapper = pagelet.teach(f"{server.url}/pub/", [expected[0], expected[4]])
        assert crawled(wrapper) == expected
        assert crawled(pagelet.teach(examples=[expected[1]], base=wrapper)) == expected


def test_an_empty_folder_that_learning_never_saw_is_no_fault(crawled):
    folders = {"/": ["a.txt", "b.txt", "oud/"], "/oud/": ["c.txt", "d.txt"]}

    def app(ask):
        if ask.path not in folders:
            return None
        lines = (f'<li><a href="{name}">{name}</a> <i>{ord(name[0])} kB</i></li>' for name in folders[ask.path])
        return page(f"<h1>Inhoud van {ask.path}</h1><ul>{''.join(lines)}</ul>")

    expected = [{"name": f"{name}.txt", "size": f"{ord(name)} kB"} for name in "abcd"]
    with serving(app) as server:
        wrapper = pagelet.teach(f"{server.url}/", [expected[0], expected[2]])
        folders |= {"/oud/": [*folders["/oud/"], "leeg/"], "/oud/leeg/": []}
        assert crawled(wrapper) == expected


@pytest.mark.parametrize("names", [("A4", "Quattro"), ("100", "Avant", "Coupé")])
def test_a_middle_level_of_a_few_bare_links_is_a_list(crawled, names):
    brands = {"Audi": names, "Opel": ("Astra", "Corsa"), "Fiat": ("Panda", "Punto", "Tipo")}
    models = [(brand, model) for brand, own in brands.items() for model in own]
    cars = [
        {
            "brand": brand,
            "model": model,
            "town": WORDS[(3 * n + k) % len(WORDS)],
            "price": f"{4100 + 310 * n + 70 * k} €",
        }
        for n, (brand, model) in enumerate(models)
        for k in range(3)
    ]

    def site(ask):
        path = [unquote(part) for part in ask.path.split("/") if part]
        if len(path) == 2:
            rows = (car for car in cars if [car["brand"], car["model"]] == path)
            return page("".join("<div class=car><h3>{town}</h3><i>{price}</i></div>".format(**car) for car in rows))
        links = brands.get(path[0], ()) if path else brands
        return page("<ul>" + "".join(f'<li><a href="{"/".join(["", *path, n])}">{n}</a></li>' for n in links) + "</ul>")

    with serving(site) as server:
        assert crawled(pagelet.teach(server.url, [cars[0]])) == cars
