import pytest

import pagelet


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("concurrency", 0),
        ("concurrency", "4"),
        ("max_pages", 1.5),
        ("retries", None),
        ("delay", float("nan")),
        ("timeout", 0),
        ("verify", "no"),
        ("allow_hosts", "example.test"),
        ("headers", "Authorization: s3cret"),
        ("fill", "q=ford"),
        ("login", {"pin": 1234}),
        ("queries", ["ford"]),
    ],
)
def test_a_wrong_value_is_named_and_text_is_not_quoted(wrapper, name, value):
    with pytest.raises(pagelet.UsageError, match=f"`{name}` must be") as raised:
        wrapper.crawl(**{name: value})
    assert "s3cret" not in str(raised.value)


def test_a_misspelt_keyword_names_the_nearest(wrapper, url):
    calls = [pagelet.teach, pagelet.discover, pagelet.crawl, pagelet.fetch, pagelet.sample, pagelet.watch]
    for call in (*calls, wrapper.crawl, wrapper.check, wrapper.explain):
        with pytest.raises(TypeError, match=r"'concurency'\. Did you mean 'concurrency'"):
            call(url, concurency=2)


@pytest.mark.parametrize("markup", [b"<p>Ford</p>", "<p>Ford</p>"])
def test_markup_is_neither_a_page_nor_a_source(wrapper, markup):
    for call in (wrapper.extract, wrapper.crawl, wrapper.check, wrapper.explain, pagelet.discover, pagelet.content):
        with pytest.raises(pagelet.UsageError, match=r"pagelet\.Page\(body, url\)"):
            call(markup)


def test_pages_take_no_network_options(wrapper):
    with pytest.raises(TypeError, match="'delay'"):
        wrapper.check(pagelet.Page("<p>Ford</p>"), delay=1)


def test_resume_needs_a_journal_or_a_saved_wrapper(taught):
    with pytest.raises(pagelet.UsageError, match="`journal`"):
        taught.crawl(resume=True)
