import pytest
from support.loopback import Reply, redirect
from support.shop import CODE, LOGIN, SEARCH, Shop, blueprint, expected, framed, results, values

from pagelet.errors import PageletError, UsageError
from pagelet.web import FetchError, Query, Settings, crawl, read_queries
from pagelet.web.entry_secrets import split_login
from pagelet.wrapper.site_markers import SiteMarkers

ANN = {"user": "ann", "password": "env:PAGELET_PASSWORD"}
SECRET = Settings(secrets={"PAGELET_PASSWORD": "s3cret"})


class Members:
    """The shop behind a login whose sessions last for so many requests."""

    def __init__(self, life=10_000, stranger=None):
        self.shop, self.life, self.logins, self.left = Shop(), life, 0, 0
        self.stranger = stranger or (lambda ask: redirect("/login"))

    def __call__(self, ask):
        if ask.path == "/robots.txt":
            return None
        if ask.path == "/login":
            if ask.values != {"csrf": "t0ken", "user": "ann", "password": "s3cret"}:
                return framed(LOGIN)
            self.logins, self.left = self.logins + 1, self.life
            return redirect("/", Set_Cookie=f"session={self.logins}")
        if ask.headers["Cookie"] != f"session={self.logins}" or self.left <= 0:
            return self.stranger(ask)
        self.left -= 1
        return self.shop(ask)


def test_a_search_spans_two_forms(serve):
    def app(ask):
        if ask.path == "/first":
            return framed(
                '<form method="post" action="/second">Make <select name="m"><option value="7">Ford</select></form>'
            )
        return framed(SEARCH) if ask.values == {"m": "7"} else Shop()(ask)

    run = crawl(blueprint(f"{serve(app).url}/first", fill={"Words": "5", "make": "ford"}))
    assert values(run) == expected([5, 15, 25])


def test_an_unknown_name_lists_the_controls(serve):
    with pytest.raises(UsageError, match=r"has a control 'query'. The controls are: q \(Words\)\.$"):
        list(crawl(blueprint(serve(Shop()).url, fill={"query": "5"})))


def test_a_source_given_later_is_a_result_page_with_no_form_before_it(serve):
    site = serve(Shop())
    assert values(crawl(blueprint(site.url, fill={"q": "5"}), f"{site.url}/search?q=9")) == expected([9, 19])


def test_each_query_tags_its_records_and_a_record_found_twice_is_written_once(serve):
    wrapper = blueprint(serve(Shop()).url, fill={"q": "0"}, signs=SiteMarkers(total="{total} results"))
    run = crawl(wrapper, queries=[Query({"q": "5"}), Query({"q": "none"}), Query({"q": "25"}), Query({"q": "9"})])
    found = [(record["code"], record["_query"]) for record in run]
    assert found == [("C5", "q=5"), ("C15", "q=5"), ("C25", "q=5"), ("C9", "q=9"), ("C19", "q=9")]
    assert (run.report.duplicates, run.report.complete) == (1, True)


def test_terms_that_are_accepted_once_hold_for_every_query(serve):
    def app(ask):
        if ask.values.get("terms"):
            return redirect("/", 303, Set_Cookie="terms=yes")
        terms = framed('<form method="post"><input type="submit" name="terms" value="Ja"></form>')
        return Shop()(ask) if ask.headers["Cookie"] else terms

    wrapper = blueprint(serve(app).url, fill={"terms": "Ja"})
    run = crawl(wrapper, settings=Settings(concurrency=1), queries=[Query({"q": "9"}), Query({"q": "8"})])
    assert (values(run), run.report.reasons) == (expected([9, 19, 8, 18]), [])


def test_a_query_that_the_form_does_not_take_is_named_and_the_others_run(serve):
    site = serve(lambda ask: Shop()(ask) and Shop()(ask).replace('name="q"', 'name="q" type="number"'))
    run = crawl(blueprint(site.url), queries=[Query({"q": "1,000"}), Query({"Q": "9"})])
    assert values(run) == expected([9, 19])
    assert run.report.reasons == [f"{site.url}: the form does not take a value for q=1,000"]


@pytest.mark.parametrize(
    "saved",
    [
        'make,town\nŠkoda,"Ash, Elm"\nFord,\n'.encode(),
        "\ufeffmake;town\r\nŠkoda;Ash, Elm\r\n;\r\nFord;\r\nFord;\r\n".encode(),
        "make\ttown\r\nŠkoda\tAsh, Elm\r\nFord\r\n".encode("utf-16"),
        "sep=;\nmake;town;\nŠkoda ; Ash, Elm;\nFord;;\n".encode("cp1252"),
        '```csv\n# Exported: today, 9:00\nmake,town\nŠkoda\0,"Ash, Elm"\nFord,\n```\n'.encode(),
        'My searches,\n\nmake,town\nŠkoda,"Ash, Elm"\nFord,'.encode(),
    ],
)
def test_queries_are_read_as_spreadsheets_save_them(tmp_path, saved):
    (tmp_path / "q.csv").write_bytes(saved)
    wanted = [Query({"make": "Škoda", "town": "Ash, Elm"}), Query({"make": "Ford", "town": ""})]
    assert read_queries(tmp_path / "q.csv") == wanted


def test_decimal_commas_do_not_outweigh_the_semicolons_of_the_header(tmp_path):
    (tmp_path / "q.csv").write_text("low;high\n1,5;2,5\n3,5;4,5\n5,5;6,5\n")
    assert read_queries(tmp_path / "q.csv")[0] == Query({"low": "1,5", "high": "2,5"})


def test_one_column_of_queries_may_hold_commas(tmp_path):
    (tmp_path / "q.csv").write_text('town\nAsh, Elm\n"Oak, Yew"\nFir; Bay\n')
    assert [query.values["town"] for query in read_queries(tmp_path / "q.csv")] == ["Ash, Elm", "Oak, Yew", "Fir; Bay"]


@pytest.mark.parametrize(
    ("text", "cause"), [("make\n", "no queries"), ("a,a\n1,2", "same name"), ("a,b\n1,2,3", "Line 2")]
)
def test_a_doubtful_queries_file_is_refused(tmp_path, text, cause):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_queries(tmp_path / "q.csv")


@pytest.mark.parametrize(
    "stranger",
    [None, lambda ask: framed(LOGIN), lambda ask: Reply(framed(LOGIN), 403)],
    ids=["redirect", "in place", "403"],
)
def test_a_login_that_lapses_is_renewed(serve, stranger):
    members = Members(life=9, stranger=stranger)
    run = crawl(blueprint(serve(members).url, login=ANN, fill={"q": ""}), settings=SECRET)
    assert (values(run), run.report.complete) == (expected(range(1, 26)), True)
    assert 3 < members.logins < 8


@pytest.mark.parametrize("without_search", [range(100, 125), []], ids=["everything", "nothing"])
def test_a_search_that_was_kept_in_a_lapsed_session_is_made_again(serve, without_search):
    members, searches = Members(), {}

    def shop(ask):
        if ask.path == "/":
            return framed(SEARCH)
        if "q" in ask.values:
            searches[members.logins] = range(1, 26)
        found, page = searches.get(members.logins, without_search), int(ask.values.get("page", 1))
        members.left *= (members.logins, page) != (1, 2)
        return results(found[page * 10 - 10 : page * 10], f"/search?page={page + 1}" if found[page * 10 :] else None)

    members.shop = shop
    run = crawl(blueprint(serve(members).url, fields=(CODE,), login=ANN, fill={"q": "tools"}), settings=SECRET)
    assert ([record["code"] for record in run], run.report.complete) == ([f"C{n}" for n in range(1, 26)], True)


def test_pages_that_no_login_opens_are_named_and_cost_few_logins(serve):
    members = Members()
    site = serve(lambda ask: redirect("/login") if ask.path.startswith("/item/1") else members(ask))
    run = crawl(blueprint(f"{site.url}/search", login=ANN), settings=SECRET)
    assert sum(record["maker"] is None for record in run) == len(run.report.skipped) == 11
    assert members.logins < 12


def test_the_login_is_found_behind_a_link_or_at_its_own_address(serve):
    site = serve(Members(stranger=lambda ask: framed('<a href="/login">Sign in</a>')))
    assert len(list(crawl(blueprint(f"{site.url}/search", login=ANN), settings=SECRET))) == 25

    site = serve(Members(stranger=lambda ask: framed("Welcome")))
    with pytest.raises(FetchError, match="`login_url`"):
        list(crawl(blueprint(f"{site.url}/search", login=ANN), settings=SECRET))
    wrapper = blueprint(f"{site.url}/search", login=ANN, login_url=f"{site.url}/login")
    assert len(list(crawl(wrapper, settings=SECRET))) == 25


def test_a_basic_challenge_is_answered(serve):
    shop, challenge = Shop(2), Reply("Who?", 401, {"WWW-Authenticate": 'Basic realm="shop"'})
    site = serve(lambda ask: shop(ask) if ask.headers["Authorization"] == "Basic YW5uOnMzY3JldA==" else challenge)
    assert values(crawl(blueprint(f"{site.url}/search", login=ANN), settings=SECRET)) == expected([1, 2])


def test_a_wrong_password_is_tried_once_and_not_quoted(serve, monkeypatch):
    monkeypatch.setenv("PAGELET_PASSWORD", "wr0ng")
    site = serve(Members())
    with pytest.raises(FetchError, match="refused the login") as failure:
        list(crawl(blueprint(f"{site.url}/search", f"{site.url}/search?q=1", login=ANN)))
    assert "wr0ng" not in str(failure.value)
    assert [ask.method for ask in site.asked].count("POST") == 1


@pytest.mark.parametrize(
    ("password", "cause"), [("env:PAGELET_UNSET", "Set the environment variable"), ("env:HOME", "begins with PAGELET_")]
)
def test_a_wrapper_reads_only_pagelets_own_variables(serve, password, cause):
    with pytest.raises(PageletError, match=cause):
        list(crawl(blueprint(serve(Members()).url, login={"user": "ann", "password": password})))


def test_a_password_never_goes_to_another_host(serve):
    other = serve(Members())
    apps = [
        lambda ask: framed(LOGIN.replace("/login", f"{other.url}/login")),
        lambda ask: redirect(f"{other.url}/login"),
        lambda ask: redirect(f"{other.url}/login", 307) if ask.body else framed(LOGIN),
    ]
    for app in apps:
        with pytest.raises(FetchError):
            list(crawl(blueprint(serve(app).url, login=ANN), settings=SECRET))
    with pytest.raises(FetchError, match="login form"):
        list(crawl(blueprint(serve(Shop()).url, login=ANN), f"{other.url}/search", SECRET))
    assert not any(ask.body for ask in other.asked)


def test_a_wrapper_keeps_a_user_name_and_no_secret():
    kept, secrets = split_login({"e-mail": "ann", "user_pin": "123", "otp": None, "密码": "x", "key": "env:PAGELET_K"})
    assert list(kept.values()) == [
        "ann",
        "env:PAGELET_USER_PIN",
        "env:PAGELET_OTP",
        "env:PAGELET_E5AF86E7A081",
        "env:PAGELET_K",
    ]
    assert secrets == {"PAGELET_USER_PIN": "123", "PAGELET_E5AF86E7A081": "x"}


def test_fill_refuses_a_password(serve):
    with pytest.raises(UsageError, match="Give it with `login`"):
        list(crawl(blueprint(serve(Members()).url, fill={"password": "s3cret"})))


@pytest.mark.parametrize(
    ("table", "count"),
    [
        ("q,most\na,40\nb,65\nTotal,105\n", 2),
        ("q;most\na;1.000,50\nb;2,25\nc;1\nYhteensä;1.003,75\n", 3),
        ("q,most\na,10\nb,20\nc,30\n", 3),
        ("q,most\na,40\nb,65\nTotal,35\n", 3),
        ("low,high\n1,2\n2,3\n3,4\n6,7\n", 4),
        ("q,most\n,-\na,1\n", 1),
        ("q\nShell\nTotal\n", 2),
    ],
)
def test_a_total_row_is_no_query(tmp_path, table, count):
    (tmp_path / "q.csv").write_text(table, encoding="utf-8")
    assert len(read_queries(tmp_path / "q.csv")) == count


def test_queries_are_sent_as_typed_text_and_a_spreadsheets_damage_is_named(tmp_path, caplog):
    (tmp_path / "q.csv").write_text("q\nCafe\u0301\xa0noir\n4.00638E+12\n", "utf-8")
    assert read_queries(tmp_path / "q.csv")[0] == Query({"q": "Café noir"})
    assert "Line 3" in caplog.text


@pytest.mark.parametrize("has_button", [False, True])
def test_a_postback_link_sends_a_form_that_has_no_button(serve, has_button):
    link = """<a href="javascript:__doPostBack('{0}','')">{0}</a>""".format
    controls = f"""{link("Esci")}<input type=hidden name=__EVENTTARGET><input name=q>{link("Reset")}{link("Cerca")}"""
    form = f"<form method=post>{controls}{'<button>Vai</button>' * has_button}</form>"
    site = serve(lambda ask: results([1]) if ask.values else form)
    list(crawl(blueprint(site.url, fill={"q": "rosa"})))
    sent = next(ask.values for ask in site.asked if ask.values)
    assert sent.get("__EVENTTARGET", "") == ("" if has_button else "Cerca")
