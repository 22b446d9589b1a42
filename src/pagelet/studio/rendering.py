"""Decides whether a page must be shown as the browser renders it, because scripts build its content."""

from collections.abc import Collection
from dataclasses import replace

from msgspec import structs

from pagelet.errors import PageletError
from pagelet.page import Page
from pagelet.page.forms.form import form_controls
from pagelet.page.script_signs import looks_script_built
from pagelet.page.text import markup_text
from pagelet.page.urls import is_web
from pagelet.studio.matches import matched_items
from pagelet.studio.site_pages import SitePages

RENDERED = "Scripts build this page, so it is fetched with a browser. Press Scripts to see it as it is served."


async def rendered_if_needed(served: SitePages) -> tuple[SitePages, str | None]:
    """The pages to show, and what to tell the user about them. The other pages are closed."""
    site = served.session.site
    if site.entry.browser or site.entry.request or not _may_need_rendering(served.first):
        return served, None
    try:
        rendered = await SitePages.begin(replace(site, entry=structs.replace(site.entry, browser=True)))
    except PageletError as error:
        return served, f"Scripts seem to build this page, but the browser did not open it. {error}"
    hits = matched_items(await rendered.discovered(), None, rendered.first).all_hits()
    values = {hit.value for _, hit in hits if not is_web(hit.value)}
    # A plain search page has little text too, and a cookie notice is no reason to start a browser in every run.
    if not values and not form_controls(served.first.parse()):
        values = {run.text for run in rendered.outline(rendered.first).runs}
    is_needed = _are_mostly_new(values, served.first)
    await (served if is_needed else rendered).close()
    return (rendered, RENDERED) if is_needed else (served, None)


async def detail_needs_rendering(site_pages: SitePages, page: Page, referrer: Page) -> bool:
    if site_pages.page_cache.renders_details or not _may_need_rendering(page):
        return False
    try:
        rendered = await site_pages.page_cache.fetch(page.url or "", referrer, anywhere=True, render=True)
    except PageletError:  # Pressing Scripts gives the reason.
        return False
    if rendered is None:
        return False
    # The template's own texts are on the result page too.
    texts = site_pages.page_cache.parent(rendered).texts - site_pages.page_cache.parent(referrer).texts
    return _are_mostly_new(texts, page)


def _may_need_rendering(page: Page) -> bool:
    return is_web(page.url or "") and looks_script_built(page)


def _are_mostly_new(texts: Collection[str], served: Page) -> bool:
    known = markup_text(served.data)
    return 2 * sum(text not in known for text in texts) > len(texts)
