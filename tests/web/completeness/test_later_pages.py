"""Lists whose fourth page shows what learning did not see, and sound lists among numbers or adverts."""

from dataclasses import dataclass, field
from random import Random

import pytest

import pagelet

WORDS = ["Żółty", "Dom", "Ogród", "Łąka", "Stary", "Młyn", "Cichy", "Brzeg", "Wysoki", "Sad", "Nowy", "Dwór"]
TOWNS = ["Łódź", "Kraków", "Gdańsk", "Toruń"]
SIZE = 10
LATER = (33, 36, 44)  # Learning reads three pages.


def item(number):
    rng = Random(number)
    return {
        "url": f"/item/{700 + number}",
        "name": " ".join(rng.sample(WORDS, 4)),
        "seller": " ".join(rng.sample(WORDS, 2)),
        "town": TOWNS[number % 4],
        "date": f"{rng.randint(10, 28)}.0{rng.randint(1, 9)}.2026",
        "price": f"{rng.randint(100, 800)},{rng.randint(10, 99)} zł",
        "code": f"KT-{4000 + number * 7}",
    }


@dataclass
class Site:
    row: str = '<div class="hit"><a href="{url}">{name}</a><b>{price}</b></div>'
    later_row: str | None = None
    frame: str = "<main>{}</main>"
    rows: str = "<section>{}</section>"
    detail: str = "<h1>{name}</h1>"
    later_detail: str | None = None
    count: int = 53
    shown: int | None = None  # The pages after these records are empty.
    adverts: list = field(default_factory=list)  # One for each page.

    def __post_init__(self):
        self.items = list(map(item, range(self.count)))

    def __call__(self, ask):
        if ask.path.startswith("/item/"):
            number = int(ask.path[6:]) - 700
            content = ((number in LATER and self.later_detail) or self.detail).format(**item(number))
        elif ask.path == "/list":
            page = int(ask.values.get("page", 1))
            numbers = range(self.shown or self.count)[(page - 1) * SIZE : page * SIZE]
            rows = [((n in LATER and self.later_row) or self.row).format(**self.items[n]) for n in numbers]
            rows[2:2] = [self.row.format(**advert) for advert in self.adverts[page - 1 : page]]
            content = self.rows.format("".join(rows))
            content += f'<a rel="next" href="/list?page={page + 1}">Dalej</a>' * (page * SIZE < self.count)
        else:
            return None
        return f"<html><body><header>Ogłoszenia</header>{self.frame.format(content)}</body></html>"

    def learn(self, serve, *names):
        self.url = f"{serve(self).url}/list"
        return pagelet.teach(self.url, {name: self.items[1][name] for name in names})


def columns(records, *names):
    return [tuple(record[name] for name in names) for record in records]


def crawl(wrapper, *names):
    run = wrapper.crawl()
    return columns(run, *names), " ".join(run.report.reasons)


@pytest.mark.parametrize(
    "frame",
    [
        "<main>{}</main><div>ul. Długa 1450, Łódź</div>",
        "<div>{}</div><div>© 2026 Giełda</div><div>KRS 482913</div>",
        "<div>{}</div><div>Infolinia 22-123-4567</div>",
    ],
)
def test_a_number_in_the_footer_is_no_sign_of_a_cap(serve, frame):
    site = Site(frame=frame, count=50)
    assert crawl(site.learn(serve, "name"), "name") == (columns(site.items, "name"), "")


def test_an_empty_page_before_the_linked_last_one_is_a_gap(serve):
    site = Site(frame='<main id="list" class="wide">{}</main>', count=83)
    last = '<a href="/list?page=9">Ostatnia</a></main>'
    url = serve(lambda ask: site(ask) and site(ask).replace("</main>", last)).url
    wrapper = pagelet.teach(f"{url}/list", {"name": site.items[1]["name"]})
    assert crawl(wrapper, "name") == (columns(site.items, "name"), "")
    site.shown = 40
    assert "though the pager lists it" in crawl(wrapper, "name")[1]


def test_a_heading_that_is_built_like_the_rows_is_no_lost_record(serve):
    row = '<li><span><a href="{url}">{name}</a></span><span>{town}</span><span>{seller}</span><span>{price}</span></li>'
    heading = "".join(f"<span>{text}</span>" for text in ("Nazwa", "Miasto", "Sprzedawca", "Cena"))
    site, names = Site(row, rows=f'<ul><li class="top">{heading}</li>{{}}</ul>'), ("name", "town", "seller", "price")
    assert crawl(site.learn(serve, *names), *names) == (columns(site.items, *names), "")


def test_adverts_that_repeat_results_leave_a_run_complete(serve):
    site = Site(frame="<main><h1>Znaleziono 53</h1>{}</main>", adverts=list(map(item, (25, 41, 3, 12, 7, 31))))
    records, reasons = crawl(site.learn(serve, "name", "price"), "name", "price")
    assert (sorted(records), reasons) == (sorted(columns(site.items, "name", "price")), "")


def test_adverts_that_are_no_results_exceed_the_total(serve):
    site = Site(frame="<main><h1>Znaleziono 53</h1>{}</main>", adverts=list(map(item, range(100, 106))))
    assert "states 53 results, and its pages gave 59" in crawl(site.learn(serve, "name", "price"), "name")[1]


@pytest.mark.parametrize(
    ("town", "neighbour", "names"),
    [
        ('<p><i class="i pin"></i> {town}</p>', '<p><i class="i user"></i> {seller}</p>', ("town", "seller")),
        ("<p>{town}</p>", "<p>{date}</p>", ("town",)),
    ],
    ids=["another field", "a text that is no field"],
)
def test_an_absent_field_does_not_take_its_neighbours_value(serve, town, neighbour, names):
    row = '<div class="hit"><a href="{url}">{name}</a>%s</div>'
    site = Site(row % (town + neighbour), row % neighbour)
    wrapper = site.learn(serve, "name", *names)
    expected = [values | {"town": None} if number in LATER else values for number, values in enumerate(site.items)]
    assert crawl(wrapper, *names) == (columns(expected, *names), "")


@pytest.mark.parametrize(
    ("row", "later_row", "rows"),
    [
        (
            "<li><span>{name}</span><span>{town}</span><span>{price}</span></li>",
            "<li><span>Polecane</span><span>{name}</span><span>{town}</span><span>{price}</span></li>",
            "<ul>{}</ul>",
        ),
        (
            "<tr><td>{name}</td><td>{town}</td><td>{seller}</td><td>{price}</td></tr>",
            "<tr><td>{name}</td><td>{seller}</td><td>{price}</td></tr>",
            "<table><tr><th>Nazwa</th><th>Miasto</th><th>Sprzedawca</th><th>Cena</th></tr>{}</table>",
        ),
    ],
    ids=["a badge", "a missing cell"],
)
def test_a_shift_within_one_record_gives_no_wrong_value(serve, row, later_row, rows):
    site = Site(row, later_row, rows=rows)
    towns, reasons = crawl(site.learn(serve, "name", "town", "price"), "town")
    assert {town for (town,) in towns} == {*TOWNS, None}
    assert "town is left empty" in reasons


def test_a_badge_among_plain_texts_is_not_taken_for_the_name(serve):
    row = "<li>%s<span>{name}</span><span>{town}</span><span>{price}</span></li>"
    site = Site(row % "", row % "<span>Polecane</span>", rows="<ul>{}</ul>")
    assert ("Polecane",) not in crawl(site.learn(serve, "name", "town", "price"), "name")[0]


@pytest.mark.parametrize("field", ["{price}", "{name}"])
def test_a_placeholder_is_no_value(serve, field):
    site = Site(later_row=Site.row.replace(field, "{{{{ item.value }}}}"))
    assert "a script should have filled in" in crawl(site.learn(serve, "name", "price"), "name")[1]


def test_a_detail_page_of_another_template_is_a_gap(serve):
    detail = '<h1>{name}</h1><ul class="facts"><li><span>Numer</span><b>{code}</b></li></ul>'
    site = Site(detail=detail, later_detail='<div class="new"><h1>{name}</h1><em class="chip">#{code}</em></div>')
    assert "the page has other markup" in crawl(site.learn(serve, "name", "code"), "code")[1]


def test_a_second_template_needs_an_example_of_each_field(serve):
    site = Site(
        detail="<h1>{name}</h1><table><tr><th>Firma</th><td>{seller}</td></tr><tr><th>Numer</th><td>{code}</td></table>",
        later_detail="<h1>{name}</h1><dl><dt>Numer</dt><dd>{code}</dd><dt>Firma</dt><dd>{seller}</dd></dl>",
    )
    url, later = f"{serve(site).url}/list", site.items[LATER[0]]
    examples = [{name: site.items[1][name] for name in ("name", "seller", "code")}]
    examples.append({"name": later["name"], "code": later["code"], "_page": f"{url}?page=4"})
    sellers, reasons = crawl(pagelet.teach(url, examples), "seller")
    assert sellers == columns(site.items, "seller") or "seller is left empty" in reasons


@pytest.fixture
def sale(serve):
    site = Site(later_row=Site.row.replace("{price}", "<del>999,00 zł</del> <ins>{price}</ins>"))
    return site, site.learn(serve, "name", "price")


def test_a_sale_on_a_later_page_is_repaired_from_that_page(sale):
    site, wrapper = sale
    assert crawl(pagelet.repair(wrapper, f"{site.url}?page=4"), "price") == (columns(site.items, "price"), "")


def test_a_watch_repairs_from_the_later_page_by_itself(sale, tmp_path):
    site, wrapper = sale
    wrapper.save(tmp_path / "sale.json")
    run = pagelet.watch(tmp_path / "sale.json", repository=tmp_path / "runs.db").run
    assert (run.status, run.count) == ("complete", site.count)


@pytest.mark.parametrize(
    "template",
    [
        '<h1>{name}</h1>SELLER<div class="text">Sprzedam tanio {name} w bardzo dobrym stanie.</div>',
        "<h1>{name}</h1><h4>Opis</h4><p>Sprzedam tanio {name} w bardzo dobrym stanie.</p><h4>Kontakt</h4>SELLER",
    ],
)
@pytest.mark.parametrize("is_notice", [False, True])
def test_a_detail_page_may_lack_its_only_field_unless_it_is_a_notice(serve, template, is_notice):
    notice = "<h1>{name}</h1><p>Ta oferta została wycofana przez sprzedawcę i nie można jej już obejrzeć ani kupić.</p>"
    site = Site(
        detail=template.replace("SELLER", '<p class="seller">Sprzedaje: {seller}</p>'),
        later_detail=notice if is_notice else template.replace("SELLER", ""),
    )
    sellers, reasons = crawl(site.learn(serve, "name", "price", "seller"), "seller")
    assert sellers == [(None if at in LATER else values["seller"],) for at, values in enumerate(site.items)]
    assert bool(reasons) == is_notice
