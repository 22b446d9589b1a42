import pytest
from msgspec.structs import replace
from support.fault_matrix.faults import FAULTS, SHOP_FAULTS
from support.fault_matrix.shop import ALL, Shop
from support.fault_matrix.trial import shop_trial, teach_shop
from support.loopback import Reply

import pagelet
from pagelet.wrapper.site_markers import SiteMarkers


@pytest.fixture
def learned(serve):
    def learn(**shape):
        trial = shop_trial(Shop(3, "fi", **shape))
        teach_shop(trial, serve(trial).url)
        trial.answered.clear()
        return trial

    return learn


def names(records):
    return [record["name"] for record in records]


def without_markers(wrapper):
    return pagelet.Wrapper(replace(wrapper.blueprint, entry=replace(wrapper.blueprint.entry, signs=SiteMarkers())))


@pytest.mark.parametrize(
    ("shape", "keyword", "kind"),
    [
        ({"total": "total"}, ALL, "total"),
        ({}, ALL, "no next page"),
        ({"records": 20, "has_endless_next": True}, ALL, "empty page"),
        ({}, "anvil", "no results"),
    ],
)
def test_the_report_says_what_complete_rests_on(learned, shape, keyword, kind):
    trial = learned(**shape)
    run = trial.wrapper.crawl(fill={"q": keyword})
    assert names(run) == names(trial.shop.found(keyword))
    assert run.report.complete
    assert [evidence.kind for evidence in run.report.evidence] == [kind]


@pytest.mark.parametrize("method", ["get", "post", "post pager"])
def test_a_list_that_loses_a_record_is_read_again(learned, method):
    trial = learned(method=method)
    trial.before[trial.pages[2].html] = lambda: trial.shop.items.pop(1)
    everything, run = names(trial.shop.items), trial.wrapper.crawl()
    assert sorted(names(run)) == sorted(everything)
    assert run.report.complete
    assert "read 2 times" in run.report.notes[0]


def test_resuming_after_a_shift_misses_no_record(learned, tmp_path):
    trial = learned(total="total")
    trial.replace(3, Reply("Forbidden", 403))
    assert len(list(trial.wrapper.crawl(journal=tmp_path / "journal"))) == 15
    trial.replies.clear()
    trial.shop.items = trial.shop.items[3:] + [trial.shop.new_item() for _ in range(3)]
    run = trial.wrapper.crawl(journal=tmp_path / "journal", resume=True)
    assert names(run) == names(trial.shop.items)
    assert run.report.complete


def test_a_login_that_lapses_to_the_guest_view_is_renewed(learned):
    trial = learned(access="login")
    trial.shop.lapses_at = 3
    run = trial.wrapper.crawl(**trial.options)
    assert trial.records_of(run) == trial.expected
    assert run.report.complete


def test_a_cookie_that_lapses_ends_the_run_before_the_guest_view(learned):
    trial = learned(access="cookie")
    trial.shop.lapses_at = 3
    run = trial.wrapper.crawl(**trial.options)
    assert trial.records_of(run) == trial.expected[:10]
    assert "the session seems to have ended" in run.report.reasons[0]


def test_accepting_a_no_results_page_teaches_it(serve):
    shop, is_empty = Shop(3, "fi"), False
    site = serve(lambda ask: shop.framed("<p>Ei mitään.</p>") if is_empty else shop.framed(shop.listed(shop.items)))
    wrapper, is_empty = pagelet.teach(f"{site.url}/all", shop.examples()), True
    with pytest.raises(pagelet.PageletError, match="not known as its no-results page"):
        list(wrapper.crawl())
    run = wrapper.accept().crawl()
    assert list(run) == []
    assert run.report.complete


def test_a_wrapper_without_markers_proves_a_total_that_it_falls_short_of(learned):
    trial = learned(total="total", size=10)
    trial.shop.cap = 13
    run = without_markers(trial.wrapper).crawl()
    assert len(list(run)) == 13
    assert "the site states 23 results, and its pages gave 13" in run.report.reasons[0]


def test_a_wrapper_without_markers_doubts_rows_that_nonsense_gets_too(learned):
    trial = learned()
    trial.shop.has_suggestions = True
    run = without_markers(trial.wrapper).crawl(fill={"q": "anvil"})
    assert len(list(run)) == 3
    assert "probably suggestions" in run.report.reasons[0]


@pytest.mark.parametrize("has_endless_next", [False, True])
def test_many_sound_searches_take_two_extra_requests_at_most(learned, has_endless_next):
    trial = learned(records=20, has_endless_next=has_endless_next)
    run = trial.wrapper.crawl([f"{trial.url}/find?q={ALL}&shop={n}" for n in range(6)], fill={})
    assert len(list(run)) >= 20
    assert run.report.complete
    assert len([target for target, _ in trial.answered if target.startswith("/find")]) <= 6 * (4 + has_endless_next) + 2


def test_watch_looks_again_before_a_record_is_gone(learned, tmp_path):
    trial = learned()
    assert not pagelet.watch(trial.wrapper, tmp_path / "runs.db").told
    trial.replace(4, trial.pages[4].with_rows(trial.pages[4].rows[1:]))

    def heal():
        trial.before[trial.pages[1].html] = trial.replies.clear

    trial.before[trial.pages[4].html] = heal
    assert not pagelet.watch(trial.wrapper, tmp_path / "runs.db").told
    assert not trial.replies
    gone = trial.shop.items.pop(-2)
    told = pagelet.watch(trial.wrapper, tmp_path / "runs.db").told
    assert [(change.change, change.old["name"]) for change in told] == [("delete", gone["name"])]


@pytest.mark.parametrize("language", ["ja", "ar", "de"])
def test_a_wrapper_without_markers_proves_a_total_that_advertisements_or_a_cap_miss(serve, language):
    trial = shop_trial(Shop(201, language, total="total"))
    teach_shop(trial, serve(trial).url)
    trial.wrapper = without_markers(trial.wrapper)
    for at in (0, 4):
        assert "states 23 results, and its pages gave 24" in trial.crawled("", at, FAULTS["sponsored row"]).detail
    assert trial.crawled("", 0, SHOP_FAULTS["cap with vague total"]).verdict == "flagged"
    assert trial.crawled("", None, lambda _: None).verdict == "right"


@pytest.mark.parametrize("shape", [{"has_facets": True}, {"method": "post pager"}])
def test_an_estimate_in_unknown_words_is_no_exact_total(serve, shape):
    trial = shop_trial(Shop(107, "zh", records=41, total="estimate", **shape))
    teach_shop(trial, serve(trial).url)
    for wrapper in (trial.wrapper, without_markers(trial.wrapper)):
        run = wrapper.crawl()
        assert len(list(run)) == 41
        assert run.report.complete


def test_the_total_of_a_search_that_is_capped_during_learning_is_learned(learned):
    run = learned(total="total", size=10, records=37, cap=10).wrapper.crawl()
    assert len(list(run)) == 10
    assert "the site states 37 results, and its pages gave 10" in run.report.reasons[0]


def test_a_listed_page_that_is_empty_after_a_round_count_suggests_splitting_the_search(learned):
    trial = learned(is_numbered=True)
    trial.replace(2, trial.empty_page)
    trial.replace(3, trial.empty_page)
    run = trial.wrapper.crawl()
    assert len(list(run)) == 10
    assert "all=True" in run.report.skipped[0].advice


def test_a_total_is_learned_where_a_full_last_page_offers_next(learned):
    trial = learned(total="total", records=20, has_endless_next=True)
    assert "states 20 results" in trial.crawled("", 2, FAULTS["sponsored row"]).detail


@pytest.mark.parametrize("seed", [302, 502])
def test_a_short_new_remark_that_a_narrower_search_gets_too_is_a_cap(serve, seed):
    trial = shop_trial(Shop.random(seed))
    teach_shop(trial, serve(trial).url)
    assert "seems to show only 10" in trial.crawled("", 0, SHOP_FAULTS["cap with notice"]).detail


def test_a_cookie_that_lapses_before_a_page_of_one_record_is_noticed(learned):
    trial = learned(access="cookie", records=21)
    assert "the session seems to have ended" in trial.crawled("", 4, SHOP_FAULTS["lapsed session"]).detail


@pytest.mark.parametrize(("wording", "is_complete"), [("Noin {total}", True), ("Yli {total}", False)])
def test_a_list_that_ends_at_its_estimate_is_whole_only_if_small_counts_have_the_same_wording(
    serve, wording, is_complete
):
    shop = Shop(3, "fi", records=41, total="estimate")

    def app(ask):
        is_rounded = len(shop.found(ask.values.get("q", ""))) > 20
        shop.words = shop.words._replace(estimate=(wording if is_rounded else "Noin {total}") + " hakutulosta")
        return shop(ask)

    wrapper = pagelet.teach(f"{serve(app).url}/find?q={ALL}", shop.examples())
    shop.cap, shop.items = 30, shop.items[: 30 if is_complete else 34]
    run = wrapper.crawl()
    assert len(list(run)) == 30
    assert run.report.complete == is_complete


def test_a_last_page_whose_only_row_is_not_read_is_no_empty_page(serve):
    def app(ask):
        number = int(ask.values.get("p", 1))
        kind, count = ("lot-featured", 1) if number == 3 else ("lot", 5 * (number < 3))
        rows = (
            f'<li class="{kind}"><a href="/lot/{n}">Vase {chr(65 + n)}</a> <i>{40 + 7 * n} €</i></li>'
            for n in range(5 * number, 5 * number + count)
        )
        more = f'<a href="/?p={number + 1}">Next</a>' * (number < 3)
        return f'<html><body><h1>Lots</h1><ul><li class="top"><b>#</b></li>{"".join(rows)}</ul>{more}</body></html>'

    url = serve(app).url
    learned = pagelet.teach(url, {"name": "Vase F", "price": "75 €"})
    run = with_list_rule(without_markers(learned), 'Each(<li class~="lot">)').crawl()
    assert len(list(run)) == 10
    assert not run.report.complete


def with_list_rule(wrapper, rule):
    catalog = wrapper.blueprint.catalog
    (chain,) = catalog.children
    children = (replace(chain, children=(replace(chain.children[0], rules=(rule,)),)),)
    return pagelet.Wrapper(replace(wrapper.blueprint, catalog=replace(catalog, children=children)))


def test_a_repeated_row_does_not_make_an_estimate_exact(learned):
    trial = learned(records=41, total="estimate")
    trial.wrapper = without_markers(trial.wrapper)
    assert trial.crawled("", 2, FAULTS["unstable sort"]).verdict != "silent"


def test_a_cap_that_is_stated_above_many_column_headings_is_noticed(serve):
    shop = Shop(3, "fi")
    listed, headings = shop.listed, "".join(f"<div>Sarake {letter}</div>" for letter in "ABCDEFGHIJ")
    shop.listed = lambda *arguments, **options: headings + listed(*arguments, **options)
    trial = shop_trial(shop)
    teach_shop(trial, serve(trial).url)
    assert "seems to show only" in trial.crawled("", 2, SHOP_FAULTS["cap with notice"]).detail
