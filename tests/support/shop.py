"""A shop site with a search form, pagination and detail pages, and a fixed wrapper for it, for tests of crawling."""

from msgspec.structs import replace

from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Pager, Semantic
from pagelet.wrapper.entry import Entry, EntryRequest, Token
from pagelet.wrapper.storage import FORMAT, WrapperFile
from support.loopback import Reply

SEARCH = """<form action="/search"><label>Words <input name="q"></label><button>Search</button></form>"""
CHALLENGE = "<html><head><title>Just a moment...</title></head><body><h1>Checking your browser</h1></body></html>"
LOGIN = """<form method="post" action="/login"><input type="hidden" name="csrf" value="t0ken">
<input name="user"><input type="password" name="password"><button>Log in</button></form>"""


def framed(content):
    return f"""<!doctype html><html><head><title>Shop</title></head><body>
<div id="top" class="masthead">The shop</div><div id="content">{content}</div><div id="bottom">Open daily</div>
</body></html>"""


def row(number, link="/item/{}"):
    return (
        f'<li class="item"><a href="{link.format(number)}">Item {number}</a> <b class="code">C{number}</b>'
        f' <i class="price">${number % 7}</i></li>'
    )


def results(numbers, following=None, total=None, link="/item/{}"):
    stated = "" if total is None else f"<p>{total} results</p>"
    pager = f'<div class="pager"><a rel="next" href="{following}">Next</a></div>' if following else ""
    return framed(f"{stated}<ul>{''.join(row(number, link) for number in numbers)}</ul>{pager}")


def detail(number):
    return framed(f'<h1 class="name">Item {number}</h1><p class="maker">Maker {number}</p>')


class Shop:
    def __init__(self, count=25, size=10):
        self.numbers = list(range(1, count + 1))
        self.size = size

    def __call__(self, ask):
        if ask.path == "/":
            return framed(SEARCH)
        if ask.path == "/search":
            words, page = ask.values.get("q", ""), int(ask.values.get("page", 1))
            found = [number for number in self.numbers if words in str(number)]
            following = f"/search?q={words}&page={page + 1}" if page * self.size < len(found) else None
            return results(found[(page - 1) * self.size : page * self.size], following, len(found))
        return detail(ask.path.removeprefix("/item/")) if ask.path.startswith("/item/") else None


def element(name, tag, **more):
    return Element(name=name, rules=(f'SkipTo(<{tag} class="{name}">) Inside',), **more)


def link(*children):
    return Fanout(rules=("SkipTo(<a href>) Attribute(href) Link",), children=children)


TITLE = Element(name="title", rules=("SkipTo(<a>) Inside",))
CODE = element("code", "b", semantic=Semantic(type="identifier"))
FIELDS = (TITLE, CODE, element("price", "i"), link(element("maker", "p")))


def blueprint(*sources, fields=FIELDS, pager=None, **entry):
    items = List(name="item", rules=('Each(<li class="item">)',), children=fields)
    catalog = Catalog(records="item", children=(Chain(pager=pager or Pager(), children=(items,)),))
    return WrapperFile(format=FORMAT, entry=Entry(sources=tuple(map(str, sources)), **entry), catalog=catalog)


def token_api():
    """The shop behind a script's request, which needs one token from a cookie and another from the home page."""

    def app(ask):
        if ask.path == "/":
            return Reply(framed('<script>key = "k3y-of-page"</script>'), headers={"Set-Cookie": "xsrf=c00kie%3D"})
        sent = ask.headers["Cookie"], ask.headers["X-Xsrf"], ask.headers["X-Key"]
        return Shop()(ask) if sent == ("xsrf=c00kie%3D", "c00kie=", "k3y-of-page") else Reply("No", 403)

    return app


def token_api_blueprint(url):
    tokens = {"TOKEN-1": Token(cookie="xsrf"), "TOKEN-2": Token(before='key = "', after='"')}
    headers = {"X-Xsrf": "TOKEN-1", "X-Key": "TOKEN-2"}
    return blueprint(f"{url}/", request=EntryRequest(url=f"{url}/search?q=", headers=headers, tokens=tokens))


def with_root(source, *children, records=None):
    return replace(blueprint(source), catalog=Catalog(records=records, children=children))


def expected(numbers):
    return [{"title": f"Item {n}", "code": f"C{n}", "price": f"${n % 7}", "maker": f"Maker {n}"} for n in numbers]


def values(records):
    return [{name: value for name, value in record.items() if name[0] != "_"} for record in records]


def save(wrapper, path):
    path.write_bytes(storage.encode(wrapper))
    return path
