"""A site whose documents can be reached only through its search form, for tests of sampling."""

from html import escape
from random import Random

from support.templated import words

TEMPLATE = ".menu, .byline span, .also, .foot"
NAVIGATION = {"home", "archive", "contact", "posted", "reserved", "popular"}
FORM = '<form action="/search"><input name="q" value="{}"><button>Search</button></form>'


class Database:
    """An app for `loopback.serving`. Its words follow Zipf's law, and the `topic`'s are the commonest."""

    def __init__(self, count=40, topic="time data", form=FORM):
        rng = Random(topic)
        vocabulary = [*topic.split(), *words(rng, 10 * count).split()]
        weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
        self.form = form
        self.texts = {
            number: [" ".join(rng.choices(vocabulary, weights, k=length)) for length in (4, 30, 30)]
            for number in range(1, count + 1)
        }

    def __call__(self, ask):
        if ask.path == "/":
            return self.layout("Welcome", self.form.format(""))
        if ask.path == "/search":
            return self.results(ask.values.get("q", ""))
        number = ask.path.removeprefix("/doc/")
        return self.document(int(number)) if number.isdigit() else None

    def layout(self, title, body):
        return f"""<title>{title}</title>
<div class=menu><a href="/">Home</a> <a href="/archive">Archive</a> <a href="/contact">Contact</a></div>
<div class=page>{body}</div>
<div class=also><h3>Popular</h3><ul><li><a href="/popular/1">A long headline that every page shows</a></ul></div>
<p class=foot>All rights reserved by the keepers of this collection, wherever they may happen to be.</p>"""

    def matching(self, query):
        return [number for number, text in self.texts.items() if query in " ".join(text).split()]

    def hit(self, number, query):
        return f'<li><a href="/doc/{number}">{self.texts[number][0]}</a> <i><a href="/author/{number % 3}">Ann</a></i>'

    def results(self, query):
        hits = "".join(self.hit(number, query) for number in self.matching(query)[:10])
        facets = "".join(f'<a href="/search?q={query}&year={year}">Only from {year}</a>' for year in range(2001, 2030))
        listed = f"<ol>{hits}</ol><p>{facets}</p>" if hits else "<p>No results</p>"
        return self.layout("Results", self.form.format(escape(query)) + listed)

    def document(self, number):
        title, *paragraphs = self.texts[number]
        story = "".join(f"<p>{text}</p>" for text in paragraphs)
        byline = f"<div class=byline><span>Posted on </span>{number}</div>"
        return self.layout(title, f"<h1>{title}</h1>{byline}{story}")
