"""A searchable shop whose language, markup, form, total and pager are chosen by a seed."""

from dataclasses import dataclass, field
from itertools import count
from random import Random
from urllib.parse import quote

from support.fault_matrix.wordings import SITE_LANGUAGES, WORDINGS
from support.loopback import Ask, redirect

ALL = "stock"  # The keyword that finds every item.
LOGIN = {"user": "ann", "password": "made-up-phrase"}
MARKUPS = [  # The list, and a row.
    ('<ul class="hits">{}</ul>', '<li class="hit"><h3><a href="{url}">{name}</a></h3><b class="cost">{price}</b></li>'),
    (
        '<table id="t"><thead><tr><th>#</th><th>¤</th></tr></thead><tbody>{}</tbody></table>',
        '<tr class="r"><td class="n"><a href="{url}">{name}</a></td><td class="cost">{price}</td></tr>',
    ),
    (
        '<section class="grid">{}</section>',
        '<article class="tile"><div class="in"><a class="t" href="{url}">{name}</a>'
        '<div><span class="cost">{price}</span></div></div></article>',
    ),
    ("<div>{}</div>", '<p class="e"><a href="{url}"><b>{name}</b></a><br><i class="cost">{price}</i></p>'),
    ('<ol class="l">{}</ol>', '<li class="x"><span class="cost">{price}</span> · <a href="{url}">{name}</a></li>'),
]
DETAILS = [
    '<h1>{name}</h1><p>{label} <b class="code">{code}</b></p>',
    '<div class="item"><h2>{name}</h2><dl><dt>{label}</dt><dd>{code}</dd></dl></div>',
    '<table class="facts"><tr><th>*</th><td>{name}</td></tr><tr><th>{label}</th><td>{code}</td></tr></table>',
]
FRAMES = [
    '<!doctype html><html lang="{lang}"><head><title>{title}</title></head><body><header>{menu}</header>{aside}'
    "<main>{content}</main><footer><p>© 2019 {title}</p></footer></body></html>",
    '<html><head><title>{title}</title></head><body><table class="layout"><tr><td class="side">{menu}{aside}</td>'
    '<td class="body">{content}</td></tr></table><address>{title}, 4711</address></body></html>',
    '<!doctype html><title>{title}</title><div id="top">{menu}</div><div id="page">{content}</div>{aside}'
    '<div id="end"><small>{title}</small></div>',
]


@dataclass
class Shop:
    seed: int
    language: str = "en"
    size: int = 5
    records: int = 23
    method: str = "get"  # "post" sends the keyword by POST, and "post pager" the page number too.
    total: str | None = None  # The field of `Wording` that states it.
    paging: str = "page"  # Or "offset", or "path".
    is_numbered: bool = False
    has_endless_next: bool = False  # Each full page has a Next, the last one too.
    has_details: bool = False
    access: str | None = None  # "login" or "cookie".
    has_facets: bool = False
    # These change after learning.
    cap: int | None = None
    states_cap: bool = False
    has_suggestions: bool = False
    has_banner: bool = False
    pinned: int = 0  # The first items, which head every page.
    lapses_at: int | None = None  # The result page at which the session ends.
    items: list = field(default_factory=list)
    can_grow = True

    @classmethod
    def random(cls, seed, **fixed):
        rng = Random(seed)
        size = rng.choice([5, 5, 10])
        chosen = {
            "language": list(WORDINGS)[seed % len(WORDINGS)],
            "size": size,
            "records": size * rng.choice([3, 4]) + rng.randint(2, size - 1),
            "method": rng.choice(["get", "get", "get", "post", "post pager"]),
            "total": rng.choice([None, None, "total", "positions"]),
            "paging": rng.choice(["page", "page", "offset", "path"]),
            "is_numbered": rng.random() < 0.5,
            "has_endless_next": rng.random() < 0.25,
            "has_details": rng.random() < 0.35,
            "access": rng.choice([None, None, None, None, "login", "cookie"]),
            "has_facets": rng.random() < 0.4,
        }
        return cls(seed, **chosen | fixed)

    def __post_init__(self):
        rng = self._rng = Random(-self.seed)
        self.words, self._language = WORDINGS[self.language], SITE_LANGUAGES[self.language]
        self._list, self._row = rng.choice(MARKUPS)
        self._detail, self._frame = rng.choice(DETAILS), rng.choice(FRAMES)
        self._title, self._label, self._numbers = self._name(2), self._name(1), count(300)
        self._facets, self._is_total_below = [self._name(1) for _ in range(3)], rng.random() < 0.3
        self._sessions, self._logins = {"sid=0"}, count(1)
        self.items = [self.new_item() for _ in range(self.records)]

    def new_item(self):
        names, number = {item["name"] for item in self.items}, next(self._numbers)
        name = next(name for name in iter(lambda: self._name(4), None) if name not in names)
        price = self._language.price.format(self._rng.randint(3, 99), self._rng.randint(10, 99))
        return {"name": name, "price": price, "code": f"QX-{number * 13}", "url": f"/item/{number}"}

    @property
    def fields(self):
        return ["name", "price", *["code"] * self.has_details]

    @property
    def options(self):
        return {"login": {"login": LOGIN}, "cookie": {"headers": {"Cookie": "sid=0"}}}.get(self.access, {})

    def examples(self):
        return [{name: item[name] for name in self.fields} for item in self.items[1:3]]

    def found(self, query):
        return [item for item in self.items if query == ALL or query.casefold() in item["name"].casefold()]

    def __call__(self, ask: Ask):
        values, path = ask.values, ask.path
        if path == "/login":
            return self._log_in(ask)
        number = int(path.partition("/page/")[2] or values.get("page") or int(values.get("from", 0)) // self.size + 1)
        if path.startswith("/find") and number == self.lapses_at:
            self._sessions, self.lapses_at = set(), None
        is_member = not self.access or ask.headers["Cookie"] in self._sessions
        if path.startswith("/find"):
            return self._results(values.get("q", ""), number, is_member)
        if path == "/":
            voucher = self._detail.format(name=self._title, label=self._facets[0], code="QX-2031")
            return self.framed(f'<div class="welcome">{self._form()}{voucher}</div>', is_member)
        item = next((item for item in self.items if path in (item["url"], item["url"] + "/")), None)
        if item and item.get("has_moved") and not path.endswith("/"):
            return redirect(path + "/", 301)
        detail = self._detail.format(label=self._label, **item | {"code": item["code"] or ""}) if item else None
        return detail and self.framed(detail, is_member)

    def empty_page(self):
        return self._results(ALL, 1_000, is_member=True)

    def framed(self, content, is_member=True, aside=""):
        target, text = ("/logout", self.words.log_out) if is_member else ("/login", self.words.log_in)
        menu = f'<a href="/">{self._title}</a>' + f' <a href="{target}">{text}</a>' * bool(self.access)
        banner = f'<p class="promo">{self.words.banner}</p>' * self.has_banner
        return self._frame.format(
            lang=self.language, title=self._title, menu=menu, aside=aside, content=banner + content
        )

    def listed(self, items, is_member=True):
        hidden = {} if is_member else {"price": self.words.members}
        return self._list.format("\n".join(self._row.format(**item | hidden) for item in items))

    def _results(self, query, number, is_member):
        found = self.found(query)
        reachable, start = found[self.pinned : self.cap], (number - 1) * self.size
        shown, heading = reachable[start : start + self.size], f"<h1>{self.words.search}</h1>{self._form(query)}"
        if not shown:
            others = f"<h2>{self.words.suggestions}</h2>{self.listed(self.items[6:9])}" * self.has_suggestions
            return self.framed(
                f'{heading}<p class="none">{self.words.nothing.format(query=query)}</p>{others}', is_member
            )
        stated = round(len(found), -1) if self.total == "estimate" and len(found) > 20 else len(found)
        total = getattr(self.words, self.total or "", "").format(total=stated, first=start + 1, last=start + len(shown))
        total = self.words.single if len(found) == 1 and self.total == "total" else total
        total = f'<p class="count">{total}</p>' * bool(total)
        is_capped = self.states_cap and len(found) > self.cap
        notice = f'<p class="note">{self.words.cap.format(cap=self.cap)}</p>' * is_capped
        pages = -(-len(reachable) // self.size)
        links = [self._control(query, n, n) if n != number else f"<b>{n}</b>" for n in range(1, pages + 1)]
        links = links if self.is_numbered and pages > 1 else []
        if number < pages or (self.has_endless_next and len(shown) == self.size):
            links.append(self._control(query, number + 1, self._language.label("next")))
        above, below = ("", total) if self._is_total_below else (total, "")
        rows = self.listed(found[: self.pinned] + shown, is_member)
        facets = "".join(f"<li>{name} ({len(found) * (n + 2) // 4})</li>" for n, name in enumerate(self._facets))
        content = f'{heading}{above}{notice}{rows}{below}<div class="pages">{" ".join(links)}</div>'
        return self.framed(content, is_member, f'<ul class="facets">{facets}</ul>' * self.has_facets)

    def _control(self, query, number, text):
        if self.method == "post pager":
            hidden = f'<input type="hidden" name="q" value="{query}"><input type="hidden" name="page" value="{number}">'
            return f'<form method="post" action="/find">{hidden}<button>{text}</button></form>'
        position = {"page": f"?page={number}&amp;", "offset": f"?from={(number - 1) * self.size}&amp;"}
        return f'<a href="/find{position.get(self.paging, f"/page/{number}?")}q={quote(query)}">{text}</a>'

    def _form(self, query=""):
        controls = f'<input name="q" value="{query}"><button>{self.words.search}</button>'
        return f'<form action="/find" method="{self.method.split()[0]}">{controls}</form>'

    def _log_in(self, ask):
        if ask.method == "POST":
            self._sessions.add(session := f"sid={next(self._logins)}")
            return redirect("/", 303, Set_Cookie=f"{session}; Path=/")
        controls = f'<input name="user"><input type="password" name="password"><button>{self.words.log_in}</button>'
        return self.framed(f'<form method="post" action="/login">{controls}</form>', is_member=False)

    def _name(self, words):
        return self._language.words(self._rng, words).capitalize()
