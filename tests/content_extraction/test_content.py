from random import Random

import pytest
from support.templated import generate, words

import pagelet
from pagelet import Page, PageletError
from pagelet.api.content import ContentReader
from pagelet.content_extraction.segments import text_segments
from pagelet.content_extraction.text_similarity import cosine, vector

MENU = "<div class=top><a href=/>Home</a> <a href=/news>News</a></div>"
FOOT = "<p class=small>Everything here is published without warranty, and may be copied for private study.</p>"


def prose(seed, count=30):
    return words(Random(seed), count)


def page(body, title="", url=None):
    return Page(f"<title>{title}</title>{MENU}{body}{FOOT}", url)


def story(number, extra=""):
    body = f"<div class=story><h1>Story {number}</h1><p>{prose(number)}</p>{extra}<p>{prose(-number - 99)}</p></div>"
    return page(body, f"Story {number} | The Site", f"http://site.test/{number}")


def own(number):
    return f"Story {number}\n{prose(number)}\n{prose(-number - 99)}"


def first_of(*extras, **options):
    return pagelet.content([story(number, extra) for number, extra in enumerate([*extras, "", ""])], **options)[0]


@pytest.mark.parametrize("layouts", [1, 2, 3, 4])
@pytest.mark.parametrize("pages", [10, 30])
def test_the_number_of_templates_is_exact(layouts, pages):
    for seed in range(12):
        site, reader = generate(seed, layouts, pages), ContentReader()
        read = list(reader.read(made.page for made in site))
        assert len(reader.templates.detected) == layouts
        assert len({(made.layout, content.template) for made, content in zip(site, read, strict=True)}) == layouts
        assert [content.text.split("\n") for content in read] == [made.own for made in site]
        assert sum(len(template.documents) for template in reader.templates.detected) == pages


def test_templates_keep_their_numbers_from_batch_to_batch():
    site, reader = generate(1, 3, 201), ContentReader()
    read = list(reader.read(made.page for made in site))
    assert len({(made.layout, content.template) for made, content in zip(site, read, strict=True)}) == 3
    assert read[-1].text.split("\n") == site[-1].own


def test_a_text_segment_has_its_adjacent_tags():
    document = text_segments(Page("<table></table>Links:<a>documentation</a>"))
    assert document.keys == [("</table><a>", "Links:"), ("<a></a>", "documentation")]


def test_cosine_weighs_terms_by_frequency():
    assert cosine(vector("a a b"), vector("A c")) == pytest.approx(2 / 10**0.5)


@pytest.mark.parametrize("method", ["blocks", "paper"])
def test_the_threshold_removes_text_that_is_only_similar(method):
    notices = [f"<p>This story was checked by our desk and has been read {count} times so far</p>" for count in (7, 8)]
    assert "checked" in first_of(*notices, method=method, threshold=1)
    assert "checked" not in first_of(*notices, method=method, threshold=0.8)


def test_a_single_page_gets_an_answer():
    (read,) = ContentReader().read([page(f"<article><h1>Alone</h1><p>{prose(1, 90)}</p></article>")])
    assert (read.template, read.text) == (None, f"Alone\n{prose(1, 90)}")


@pytest.mark.parametrize("difference", ["", "<span>Printed at 10:32</span>"])
def test_near_duplicates_do_not_erase_each_other(difference):
    texts = pagelet.content([story(1), story(2), story(3), story(1, difference)])
    assert texts[0] == own(1)
    assert prose(1) in texts[3]


@pytest.mark.parametrize(
    "extra",
    [
        "<p hidden>Unseen words</p>",
        "<noscript>Please turn scripts on</noscript>",
        "<p style='DISPLAY: none'>Unseen words</p>",
        "<script>var unseen</script><style>p {}</style>",
        "<aside><p>A box beside the text, with a sentence long enough to be taken for prose.</p></aside>",
        "<div><h4>More on this</h4><ul><li><a href=/a>Another story</a><li><a href=/b>And a third</a></ul></div>",
        "<form><p>Sign up and we will send you the best of our stories each morning.</p><input></form>",
    ],
)
def test_what_is_not_the_story_is_dropped(extra):
    assert first_of(extra) == own(0)


def test_comments_are_dropped_from_an_article_and_kept_on_a_forum():
    posts = "".join(f"<div class=comment><p>{prose(number)}</p></div>" for number in (50, 51))
    assert first_of(f"<section id=comments>{posts}</section>") == own(0)
    (thread,) = pagelet.content([page(f"<main class=forum><h1>Help</h1><p>{prose(52)}</p>{posts}</main>")])
    assert thread.split("\n") == ["Help", prose(52), prose(50), prose(51)]


def test_a_thread_that_is_served_only_in_noscript_is_read():
    posts = "".join(f"<div class=reply><p>{prose(number)}</p></div>" for number in (50, 51))
    thread = page(f"<noscript><h1>Help</h1><p>{prose(52)}</p>{posts}</noscript>", url="http://forum.site.test/t/1")
    assert pagelet.content([thread, story(1)])[0].split("\n") == ["Help", prose(52), prose(50), prose(51)]


def test_a_post_is_not_taken_for_its_authors_box():
    post = f"<div class='post author-ann'><p>{prose(1)}</p></div><div class=author-box><p>{prose(2)}</p></div>"
    assert pagelet.content([Page(post)]) == [prose(1)]


def test_a_heading_loses_its_permalink():
    assert "\nUsage\n" in first_of("<h2>Usage<a href=#usage>¶</a></h2>")


def test_the_headline_and_its_summary_are_restored():
    def manual(name):
        head = f"<div class=head><h1>{name}</h1><p>{name} - a tool that does one thing</p></div>"
        return page(f"{head}<div class=body><h2>OPTIONS</h2><p>{prose(name, 200)}</p></div>", name)

    lines = pagelet.content(map(manual, ["ls", "cp", "mv"]))[0].split("\n")
    assert lines[:2] == ["ls", "ls - a tool that does one thing"]


def test_a_page_of_data_keeps_its_labels_and_the_values_that_it_shares():
    def car(name, colour, feature):
        table = f"<table><tr><th>Colour<td>{colour}<tr><th>Stock<td>{name}-1</table>"
        return page(f"<main><h1>{name}</h1>{table}<p>{prose(name)}</p><ul><li>{feature}</ul></main>", name)

    cars = [car("A", "red", "Sunroof"), car("B", "red", "Sunroof"), car("C", "blue", "Radio"), car("D", "tan", "ABS")]
    assert pagelet.content(cars)[0] == f"A\nColour\tred\nStock\tA-1\n{prose('A')}\nSunroof"


def test_a_table_of_contents_is_its_links():
    links = "".join(f"<li><a href=/{number}>Chapter {prose(number, 3)}</a>" for number in range(9))
    index = page(f"<main><h1>Contents</h1><ul>{links}</ul></main>")
    assert pagelet.content([index, story(1), story(2)])[0].count("Chapter") == 9


def test_markdown_keeps_structure_and_makes_links_absolute():
    text = first_of(
        "<h2>Part</h2><p>See <a href=/x>this</a> <b>bold</b> claim, and more.</p><pre>a\n  b</pre>", markdown=True
    )
    assert text.startswith("# Story 0\n")
    assert "## Part\n\nSee [this](http://site.test/x) **bold** claim, and more.\n\n```\na\n  b\n```" in text
    assert "Home" not in text


def test_markdown_keeps_a_script_link_as_text():
    text = first_of('<p>See <a href=" JavaScript:alert(1)">this</a> bold claim, and more.</p>', markdown=True)
    assert "See this bold claim, and more." in text


def test_the_view_greys_the_template_out_and_has_no_scripts():
    read = next(ContentReader().read([story(1, "<script>alert(1)</script>"), story(2)]))
    view = Page(read.html()).parse()
    assert [element.text for element in view.select(".pagelet-own")] == own(1).split("\n")
    assert "Home" in view.select_one(".pagelet-template").text
    assert not view.select("script")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_templates_apply_to_a_stream(tmp_path, encoding):
    site, reader, path = generate(3, 2, 14), ContentReader(), tmp_path / "templates.json"
    learned = {
        made.layout: content.template
        for made, content in zip(site, reader.read(m.page for m in site[:10]), strict=False)
    }
    reader.save(path)
    path.write_text(path.read_text("utf-8"), encoding)
    remaining = iter(site[10:])
    first = next(ContentReader.load(path).read(made.page for made in remaining))
    assert (first.template, first.text.split("\n")) == (learned[site[10].layout], site[10].own)
    assert len(list(remaining)) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [("<html>", "does not hold templates"), ('{"format": 9}', "has format 9"), (None, "Cannot read")],
)
def test_a_file_that_is_not_templates_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "t.json").write_text(text)
    with pytest.raises(PageletError, match=message):
        ContentReader.load(tmp_path / "t.json")


@pytest.mark.parametrize("body", ["", "<p>", "<frameset><frame src=a></frameset>", "<script>x</script>"])
@pytest.mark.parametrize("markdown", [False, True])
def test_a_page_without_text_gives_none(body, markdown):
    assert pagelet.content([Page(body)], markdown=markdown) == [""]


def test_deep_nesting_is_read():
    assert pagelet.content([Page("<div>" * 20_000 + prose(1))]) == [prose(1)]


@pytest.mark.parametrize(
    ("pages", "options", "message"),
    [
        (["<p>a"], {}, "URL or a path, not markup"),
        ([Page(b"%PDF-1.7")], {}, "binary"),
        ([], {"threshold": 2}, "from 0 to 1"),
        ([], {"method": "magic"}, "no method"),
    ],
)
def test_bad_input_is_named(pages, options, message):
    with pytest.raises(PageletError, match=message):
        pagelet.content(pages, **options)


@pytest.mark.parametrize(
    "box",
    [
        "<form action=/korb><fieldset>{}<label>Menge</label><button>Kaufen</button></fieldset></form>",
        "<aside><div>{}</div></aside>",
        "<form>{}</form>",
    ],
)
def test_facts_in_a_form_or_an_aside_are_kept_and_teasers_are_not(box):
    def item(n):
        facts = box.format(f"<p>{n}9,90 €</p><ul><li>Artikel K-{n}</li><li>Noch {n % 3} auf Lager</li></ul>")
        teaser = f"<aside><h3><a href=/{n + 20}>Topf {n + 20}</a></h3><p>{n}5,00 €</p></aside>"
        text = f"<div class=text><p>{prose(n)}</p><p>{prose(n + 50)}</p></div>"
        return page(f"<main><div><h1>Topf {n}</h1>{text}</div>{facts}{teaser}</main>", f"Topf {n}")

    lines = pagelet.content([item(n) for n in range(1, 9)])[3].split("\n")
    assert lines == ["Topf 4", prose(4), prose(54), "49,90 €", "Artikel K-4", "Noch 1 auf Lager"]
