from collections import Counter
from itertools import count

import pytest
from support.database import FORM, NAVIGATION, Database
from support.loopback import Reply, redirect, serving

from pagelet import Page, PageletError, Summary, sample
from pagelet.sampling.search_box import search_box

QUICK = {"retries": 0}


def sampled(app, **options):
    with serving(app) as site:
        return sample(site.url, settings=QUICK, **options), site


def test_a_whole_sample_has_the_true_frequencies():
    database = Database(count=20)
    summary, _ = sampled(database, documents=20)
    texts = [[*" ".join(text).split(), str(number)] for number, text in database.texts.items()]
    assert {term: counts.occurrences for term, counts in summary.terms.items()} == Counter(w for t in texts for w in t)
    assert {term: counts.documents for term, counts in summary.terms.items()} == Counter(
        w for t in texts for w in set(t)
    )
    assert summary.top(2) == ["time", "data"]


def test_navigation_words_are_counted_only_if_templates_are_kept():
    assert not NAVIGATION & sampled(Database(), documents=10)[0].terms.keys()
    kept, _ = sampled(Database(), documents=10, keep_templates=True)
    assert {kept.documents_with(term) for term in NAVIGATION} == {10}


def test_it_fetches_only_documents_and_each_once():
    summary, site = sampled(Database(), documents=14)
    fetched = [path for path in site.paths() if path != "/" and not path.startswith("/search")]
    assert summary.documents == len(set(fetched)) == len(fetched) == 14
    assert all(path.startswith("/doc/") for path in fetched)
    assert not any("year" in path for path in site.paths("/search"))


def test_the_seed_decides_the_queries():
    first, again, other = (sampled(Database(), documents=15, seed=seed)[1].paths("/search") for seed in (1, 1, 2))
    assert first == again != other


def test_it_stops_at_the_budget_of_queries_and_when_the_database_is_spent():
    summary, _ = sampled(Database(), terms="time", queries=1, per_query=3)
    assert (summary.queries, summary.documents) == (1, 3)
    summary, _ = sampled(Database(count=3))
    assert (summary.documents, summary.partial) == (3, ())


def test_a_posted_form_is_sent_with_a_fresh_token_and_the_other_values():
    database, tokens, good = Database(), count(), set()

    def app(ask):
        if ask.path == "/":
            good.add(token := str(next(tokens)))
            controls = f"<input type=hidden name=token value={token}><select name=in><option>a<option>b</select>"
            return f"<form method=post action=/search>{controls}<input name=q><button>Go</button></form>"
        if ask.path == "/search":
            good.remove(ask.values["token"])
            assert (ask.method, ask.values["in"]) == ("POST", "b")
        return database(ask)

    summary, _ = sampled(app, documents=8, fill={"in": "b"})
    assert (summary.documents, summary.partial) == (8, ())


@pytest.mark.parametrize("suffix", ["?highlight={query}", "?back=q%3D{query}", "?session={token}", "#{query}"])
def test_a_document_with_many_addresses_counts_once(suffix):
    database, tokens = Database(count=4), count()

    def hit(number, query):
        return f'<li><a href="/doc/{number}{suffix.format(query=query, token=next(tokens))}">Paper {number}</a>'

    database.hit = hit
    assert sampled(database, terms="time", queries=6)[0].documents == 4


def test_links_that_act_are_not_followed():
    database = Database()
    database.hit = lambda n, _: f'<li><a href="/doc/{n}">{n}</a> <b><a href="/doc/{n}/delete">Drop paper {n}</a></b>'
    summary, site = sampled(database, documents=6)
    assert summary.documents == 6
    assert not any("delete" in path for path in site.paths())


def test_a_search_that_goes_straight_to_a_document_gives_that_document():
    database = Database()
    summary, _ = sampled(
        lambda ask: redirect("/doc/7") if ask.values.get("q") == "seven" else database(ask), terms="seven", documents=1
    )
    assert set(database.texts[7][1].split()) <= summary.terms.keys()


def test_no_results_may_come_with_status_404():
    database = Database()

    def app(ask):
        is_empty = ask.path == "/search" and not database.matching(ask.values["q"])
        return Reply("<title>Page not found</title>Nothing", 404) if is_empty else database(ask)

    summary, _ = sampled(app, documents=5, terms=["absent", "time"])
    assert (summary.documents, summary.partial) == (5, ())


@pytest.mark.parametrize(
    ("path", "reply", "reason"),
    [
        ("/doc/1", None, "404"),
        ("/doc/1", "<title>Just a moment</title>Checking your browser", "challenge"),
        ("/robots.txt", "User-agent: *\nDisallow: /doc/1$", "robots.txt"),
    ],
)
def test_a_document_that_cannot_be_had_makes_the_summary_partial(path, reply, reason):
    database = Database()
    summary, _ = sampled(lambda ask: reply if ask.path == path else database(ask), terms="time", documents=6)
    (why,) = summary.partial
    assert summary.documents == 6
    assert "/doc/1" in why
    assert reason in why


def test_it_gives_up_on_a_site_whose_documents_all_fail():
    database = Database()
    with serving(lambda ask: None if ask.path.startswith("/doc") else database(ask)) as site:
        with pytest.raises(PageletError, match=r"No document could be had.*404"):
            sample(site.url, settings=QUICK, per_query=10)
        assert len(site.paths("/doc")) == 10


def test_a_box_that_changes_nothing_is_an_error_and_links_can_be_named():
    database = Database()

    def app(ask):
        return database.results("time") if ask.path == "/search" else database(ask)

    with pytest.raises(PageletError, match="led to no document"):
        sampled(app)
    assert sampled(app, links="ol li > a", documents=5)[0].documents == 5


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ("<form><input name=user><input type=password name=p></form>" + FORM, "q"),
        ("<header><form><input name=q></form></header><form><input name=query></form>", "query"),
        ("<form><input name=zip><label>Keywords <input name=f7></label></form>", "f7"),
        ("<form><input name=f1><input type=submit value=Suchen></form>", "f1"),
    ],
)
def test_the_search_box_is_found(html, name):
    assert search_box(Page(html)) == name


@pytest.mark.parametrize(
    "html",
    [
        "<form method=post><input name=address><button>Subscribe</button></form>",
        "<form method=post><input name=text><textarea name=body></textarea><button>Post</button></form>",
        "<p>Nothing",
    ],
)
def test_words_are_sent_to_no_other_kind_of_form(html):
    with pytest.raises(PageletError, match="has no search box"):
        search_box(Page(html))


def test_a_summary_is_saved_with_its_format_and_without_a_password(tmp_path):
    with serving(Database()) as site:
        summary = sample(site.url.replace("//", "//ann:hunter2@"), documents=3)
    summary.save(path := tmp_path / "summary.json")
    assert Summary.load(path) == summary
    assert "hunter2" not in path.read_text()
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(PageletError, match="has format 2"):
        Summary.load(path)


@pytest.mark.parametrize(("url", "options"), [("saved.html", {}), ("http://site.test/", {"documents": 0})])
def test_bad_arguments_are_refused_before_any_request(url, options):
    with pytest.raises(PageletError, match="needs"):
        sample(url, **options)


def test_controls_in_another_language_are_not_followed():
    database = Database()
    database.hit = lambda n, _: f'<li><a href="/votar/{n}">Votar a favor</a> <a href="/doc/{n}">Texto {n}</a>'
    summary, site = sampled(database, documents=6)
    assert (summary.documents, site.paths("/votar")) == (6, [])
